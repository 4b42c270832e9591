"""Fixtures and constants for tests of spectra."""

import h5py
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


@pytest.fixture(scope="module")
def rates(iontrace, tmp_path_factory):
    """An element's ionization and recombination rates, as the solver has them."""
    path = tmp_path_factory.mktemp("rates") / "rates.h5"
    iontrace("rates", "--out", path)

    def at(symbol, kelvin):
        with h5py.File(path) as file:
            return [np.exp([np.interp(np.log10(kelvin), file["logT"], np.log(row + 1e-300))
                            for row in file[symbol][kind][:]])
                    for kind in ("ionization", "recombination")]
    return at


def equilibrium(rates, symbol, kelvin):
    up, down = rates(symbol, kelvin)
    fractions = np.cumprod([1, *(up / down)])
    return {symbol: fractions / fractions.sum()}
