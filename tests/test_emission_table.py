"""The shipped emission table, against spectra computed here straight from CHIANTI's files.

These run only if $CHIANTI_DIR names a database."""

import filecmp
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.interpolate import CubicSpline, RegularGridInterpolator
from atomic_data import CHIANTI_DIR, DATA_DIR, builtin_table, needs_chianti, needs_data, seal
from spectrum_fixtures import KEV_PER_K, LIGHT, only

KEV_PER_WAVENUMBER, RYDBERG = 1.239841984e-7, 0.013605693
pytestmark = needs_chianti


def lines_of(name):
    lines = next(Path(CHIANTI_DIR).rglob(name)).read_text("latin-1").splitlines()
    return lines[:[*map(str.strip, lines), "-1"].index("-1")]


def integrals(function, edges, *arguments):
    return np.array([quad(function, *ends, arguments, epsabs=0, epsrel=1e-7, limit=500)[0]
                     for ends in zip(edges, edges[1:])])


@pytest.fixture(scope="module")
def patchwork(tmp_path_factory):
    """The database from which the built-in table is made."""
    folder = tmp_path_factory.mktemp("patchwork") / "chianti"
    shutil.copytree(CHIANTI_DIR, folder, copy_function=os.symlink)
    for inner in [folder, *folder.glob("*/"), *folder.glob("*/*/")]:
        if not inner.is_symlink():
            inner.chmod(0o755)
    subprocess.run(["tar", "-xf", Path(DATA_DIR, "lines/chianti-lines.tar.xz"), "-C", folder],
                   check=True)
    yield folder
    shutil.rmtree(folder)


@needs_data
def test_the_importer_makes_the_builtin_table(iontrace, spectrum, state, patchwork, tmp_path,
                                              monkeypatch):
    """And then, without the data of some ions, it scales others' to about the same lines."""
    for name in ("inner-shell/mewe_fluor_spex2025.dat", "inner-shell/bote_salvat.txt",
                 "atomic/cloudy/phfit.dat"):
        shutil.copy(Path(DATA_DIR, name), tmp_path)
    iontrace("rates", patchwork, "--emission", "--inner-shell", tmp_path, "--out", tmp_path / "all")
    assert filecmp.cmp(tmp_path / "all", ROOT / "data/emission.bin", shallow=False)

    for path in patchwork.glob("*/*/*.scups"):
        if path.stem not in ("fe_17", "fe_18", "fe_22", "fe_25"):
            path.unlink()
    iontrace("rates", patchwork, "--emission", "--out", tmp_path / "few")
    for symbol, charge, kelvin, low, high in [
            ("Ni", 18, 1e7, 0.8, 1.5), ("Ni", 19, 1.2e7, 0.8, 1.6), ("Ni", 23, 2e7, 0.8, 2),
            ("Cr", 22, 5e7, 5.3, 7.5), ("Fe", 8, 5e7, 6, 7.5)]:
        found = []
        for table in "all", "few":
            monkeypatch.setenv("IONTRACE_EMISSION", str(tmp_path / table))
            found.append(spectrum(state(kelvin, only(symbol, charge)), low, high, 1000, "lines"))
        (edges, own), (_, scaled) = found
        assert scaled.sum() == pytest.approx(own.sum(), rel=0.2)
        assert edges[scaled.argmax()] == pytest.approx(edges[own.argmax()], abs=0.007)


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
@pytest.mark.parametrize("symbol, z, charge, parent_weight", [("O", 8, 7, 2), ("Fe", 26, 24, 1)])
def test_recombination_continuum(spectrum, state, symbol, z, charge, parent_weight):
    kt = 5e6 * KEV_PER_K
    edges, ours = spectrum(state(5e6, only(symbol, charge)), 0.1, 4, 12, "rrc")
    ionization = next(row[2] for row in np.loadtxt(lines_of("chianti.ip"))
                      if (row[0], row[1]) == (z, charge))
    ell, _, e0, s0, ya, p, yw = next(row[3:] for row in np.loadtxt(lines_of("verner_short.txt"))
                                     if (row[0], row[1]) == (z, z - charge + 1))

    def ground(energy):
        y = 1000 * energy / e0
        return 1e-18 * s0 * ((y - 1)**2 + yw**2) * y**(p / 2 - 5.5 - ell) / (1 + (y / ya)**0.5)**p

    expected = 0
    for line in lines_of(f"{symbol.lower()}_{charge}.fblvl"):
        n, orbital, _, weight, observed, theory = line.split()[-6:]
        binding = KEV_PER_WAVENUMBER * (ionization - (float(observed) or float(theory)))
        gaunt = np.log(np.loadtxt(lines_of(f"klgfb_{n}.dat"))[::-1])

        def excited(energy):
            log_g = np.interp(np.log(energy / binding), gaunt[:, 0] - gaunt[0, 0],
                              gaunt[:, int(orbital) + 1])
            return 7.91e-18 * RYDBERG * binding**2 / (int(n) * energy**3) * np.exp(log_g)
        sigma = ground if line.split()[0] == "1" else excited
        expected += float(weight) / parent_weight * integrals(
            lambda e: e * e * sigma(e) * np.exp((binding - e) / kt), np.maximum(edges, binding))
    assert_allclose(ours, expected * np.sqrt(2 / np.pi) * LIGHT * (510.99895 * kt)**-1.5, rtol=1e-5)


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
@pytest.mark.parametrize("symbol, charge, kelvin", [("H", 1, 1e7), ("Fe", 24, 3e6)])
def test_free_free(spectrum, state, symbol, charge, kelvin):
    kt = kelvin * KEV_PER_K
    log_gamma = np.log10(charge**2 * RYDBERG / kt)
    table = np.loadtxt(lines_of("gffgu.dat")[5:-1])[:, 2].reshape(41, 81)
    log_u = np.linspace(-4, 4, 81)
    gaunt = RegularGridInterpolator((log_u[::2], log_u), table)([(log_gamma, u) for u in log_u])
    result = state(kelvin, only(symbol, charge))
    edges, ours = spectrum(result, 0.1, 5, 10, "free-free")
    expected = integrals(lambda e: np.interp(np.log10(e / kt), log_u, gaunt) * np.exp(-e / kt) / e,
                         edges)
    assert_allclose(ours, expected * 6.84e-38 / 6.62607015e-27 * charge**2 / kelvin**0.5, rtol=1e-5)

    start, *cubic = max((row for row in np.loadtxt(lines_of("gffint.dat")[4:-1])
                         if row[0] <= log_gamma), key=lambda row: row[0])
    edges, photons = spectrum(result, 1e-5, 20 * kt, 100000, "free-free")
    assert_allclose(photons @ (edges[1:] + edges[:-1]) / 2 * 1.602177e-9, 1.4254e-27 * charge**2
                    * kelvin**0.5 * np.polyval(cubic[::-1], log_gamma - start), rtol=0.01)


@pytest.mark.parametrize("symbol, charge, kelvin",
                         [("O", 6, 2e6), ("Si", 12, 8e6), ("C", 4, 1e6), ("Ne", 9, 4e7)])
def test_excitation_and_cascade(spectrum, state, symbol, charge, kelvin, tmp_path, monkeypatch):
    """By solving for the levels' populations at once. Satellites are dimmed, to leave them out."""
    table, yields = builtin_table()
    yields["log_rate"][yields["z"] - yields["electrons"] != yields["driver"]] = -200
    seal(table)
    (tmp_path / "emission.bin").write_bytes(table)
    monkeypatch.setenv("IONTRACE_EMISSION", str(tmp_path / "emission.bin"))
    ion, kt = f"{symbol.lower()}_{charge + 1}", kelvin * KEV_PER_K
    decays = np.genfromtxt(lines_of(f"{ion}.wgfa"), delimiter=[5, 5, 15, 15, 15])
    lower, upper = decays[:, :2].T.astype(int) - 1
    matrix, inflow = np.zeros((upper.max() + 1,) * 2), np.zeros(upper.max() + 1)
    np.add.at(matrix, (upper, upper), decays[:, 4])
    np.add.at(matrix, (lower, upper), -decays[:, 4])
    rows = [np.array(line.split(), float) for line in lines_of(f"{ion}.scups")]
    for (start, end, gap, *_, kind, c), x, y in zip(rows[::3], rows[1::3], rows[2::3]):
        e = kt / (gap * RYDBERG)
        place = 1 - np.log(c) / np.log(e + c) if kind in (1, 4) else e / (e + c)
        factor = [np.log(e + np.e), 1, 1 / (e + 1), np.log(e + c)][int(kind) - 1]
        strength = factor * CubicSpline(x, y, bc_type="natural")(place)
        inflow[int(end) - 1] += (start == 1) * 8.63e-6 * strength * np.exp(-1 / e) / kelvin**0.5
    inflow /= 2 * float(lines_of(f"{ion}.elvlc")[0][52:57]) + 1
    photons = np.linalg.solve(matrix[1:, 1:], inflow[1:])[upper - 1] * decays[:, 4]

    result = state(kelvin, only(symbol, charge))
    pairs = spectrum(result, 1e-6, 10, 1, "two-photon")[1]
    assert_allclose(pairs, 2 * photons[decays[:, 2] == 0].sum(), rtol=5e-3)
    for line in np.flatnonzero((lower == 0) & (decays[:, 2] != 0) & (photons > photons.max() / 50)):
        energy = 12.39841984 / np.abs(decays[:, 2] + 1e-30)
        near = np.abs(energy / energy[line] - 1) < 2e-3
        ours = spectrum(result, 0.998 * energy[line], 1.002 * energy[line], 1, "lines")[1]
        assert_allclose(ours, photons[near].sum(), rtol=0.02)  # the faintest are merged
