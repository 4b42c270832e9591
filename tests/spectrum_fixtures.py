"""Fixtures and constants for tests of spectra."""

import numpy as np
import pytest
from made_spectra import SYMBOLS, write_ions
from numpy.testing import assert_allclose
from scipy import constants

KEV_PER_K = constants.k / constants.e / 1000
LIGHT = 100 * constants.c


def only(symbol, charge):
    return {symbol: np.eye(SYMBOLS.index(symbol) + 2)[charge]}


@pytest.fixture
def spectrum(iontrace, tmp_path):
    """The edges of even bins, and the photons/s in each."""
    def make(result, low, high, bins, component="all", *options):
        iontrace("spectrum", result, "--band", f"{low}:{high}", "--bins", bins, "--component",
                 component, *options, "--out", tmp_path / "s.txt", "--force")
        centres, density = np.loadtxt(tmp_path / "s.txt", ndmin=2).T
        edges = np.linspace(low, high, bins + 1)
        assert_allclose(centres, (edges[1:] + edges[:-1]) / 2, rtol=1e-10)
        return edges, density * (high - low) / bins
    return make


@pytest.fixture
def state(tmp_path):
    return lambda kelvin, ions: write_ions(tmp_path / "state.h5", kelvin, ions)
