"""Lines of all ions, fluorescence, widths and moving edges, and users' own tables."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from atomic_data import DATA_DIR, builtin_table, needs_data, seal
from made_spectra import ATOM_G, SYMBOLS, write_gas
from numpy.testing import assert_allclose
from scipy import constants
from scipy.integrate import quad
from scipy.special import ndtr
from spectrum_fixtures import KEV_PER_K, LIGHT, equilibrium, only

# Anders & Grevesse 1989, for the 14 elements of APEC 2.
ABUNDANCES = dict(H=12, He=10.99, C=8.56, N=8.05, O=8.93, Ne=8.09, Mg=7.58, Al=6.47, Si=7.55,
                  S=7.21, Ar=6.56, Ca=6.36, Fe=7.67, Ni=6.25)
APEC_BANDS = 0.3, 0.43, 0.52, 0.7, 0.9, 1.25, 1.6, 2.2, 3, 4.4, 6, 7.2


def moments(edges, photons):
    """The sum, the centroid and the standard deviation."""
    centres = (edges[1:] + edges[:-1]) / 2
    mean = photons @ centres / photons.sum()
    return photons.sum(), mean, np.sqrt(photons @ (centres - mean)**2 / photons.sum())


@needs_data
@pytest.mark.parametrize("kelvin", [2e6, 3e6, 5e6, 7e6, 1e7, 1.5e7, 2e7, 3e7, 5e7, 1e8])
def test_equilibrium_is_apecs(iontrace, state, rates, tmp_path, kelvin):
    """With `pytest -s` this prints the table in docs/emission.md. APEC's is per n_H^2."""
    with h5py.File(Path(DATA_DIR, "apec/apec_emissivity_v2.h5")) as file:
        row = np.argmin(np.abs(10**file["log_T"][:] - kelvin))
        kelvin, edges = 10**file["log_T"][row], file["E"][:]
        erg = (file["emissivity_primordial"][row] + file["emissivity_metals"][row]) / 1.2
    ions = {symbol: equilibrium(rates, symbol, kelvin)[symbol] * 10**(abundance - 12)
            for symbol, abundance in ABUNDANCES.items()}
    iontrace("spectrum", state(kelvin, ions), "--band", "0.1:100", "--bins", 150, "--log-bins",
             "--out", tmp_path / "s.txt")
    centres, photons = np.loadtxt(tmp_path / "s.txt").T
    starts = [np.argmin(np.abs(edges - energy)) for energy in APEC_BANDS]
    ours, theirs = (np.add.reduceat(density * np.diff(edges), starts)[:-1]
                    for density in (photons, erg / (centres * 1.602177e-9)))
    counts = theirs > 0.01 * theirs.sum()
    counts[-1] = kelvin > 9e6  # iron K
    print(f"| {kelvin / 1e6:.3g} |", *(f"{ratio:.2f} |" if shown else "|"
                                       for ratio, shown in zip(ours / theirs, counts)))
    assert_allclose(ours[counts], theirs[counts], rtol=0.25)


@pytest.mark.parametrize("symbol, alpha, beta", [
    ("Ca", 3.6905, 4.0127), ("Cr", 5.4117, 5.9467), ("Mn", 5.8951, 6.4905),
    ("Ni", 7.4724, 8.2647)])
def test_atoms_fluoresce_at_their_laboratory_energies(spectrum, state, symbol, alpha, beta):
    """Those of Cr and Mn are interpolated between other elements."""
    result = state(5e7, only(symbol, 0))
    found = [moments(*spectrum(result, energy - 0.2, energy + 0.2, 800, "lines"))
             for energy in (alpha, beta)]
    assert_allclose([found[0][1], found[1][1]], [alpha, beta], atol=0.002)
    assert 0.11 < found[1][0] / found[0][0] < 0.14


@pytest.mark.parametrize("symbol", ["Si", "S", "Ar", "Ca", "Cr", "Mn", "Fe", "Ni"])
def test_every_charge_has_its_own_k_alpha(iontrace, tmp_path, symbol):
    """It lies near the atom's while the L shell is full, and then rises with every charge."""
    z = SYMBOLS.index(symbol) + 1
    kelvin, atom = np.full(z - 2, 7e4 * z * z), 0.0102043 * (z - 1)**2  # Moseley's law
    result = write_gas(tmp_path / "gas.h5", {
        "electron_temperature": kelvin, "mass": np.full(z - 2, ATOM_G[symbol]),
        "velocity": np.zeros((z - 2, 3)), f"ions/{symbol}": np.eye(z + 1)[:z - 2]},
        mass_fractions=f"{symbol}:1")
    found = []
    for charge in [0, *range(z - 11, z - 2)]:
        iontrace("spectrum", result, "--band", f"{0.98 * atom}:{1.09 * atom}", "--bins", 300,
                 "--component", "lines", "--where", f"tag = {charge + 1}", "--force",
                 "--out", tmp_path / "s.txt")
        energy, density = np.loadtxt(tmp_path / "s.txt").T
        found.append((density.sum(), density @ energy / density.sum()))
    photons, centroids = np.transpose(found)
    assert_allclose(centroids[:3], atom, rtol=0.025)
    assert np.all((np.diff(centroids[2:]) > 0.01) & (np.diff(centroids[2:]) < 0.06))
    assert_allclose(photons[1:3], photons[0], rtol=0.15)


@pytest.mark.parametrize("kelvin", [1e7, 1e8])
def test_irons_fluorescence_is_its_yield_times_its_ionization(spectrum, state, kelvin):
    """The cross section is that of Bote et al. 2009, at the edge of Verner & Yakovlev 1995."""
    edge, kt = 7.124, kelvin * KEV_PER_K

    def integrand(u):
        q = 1 / (1 + u)
        fit = (0.00383 + 5.38e-5 * u - 0.00451 * q + 0.00429 * q**3 - 0.00451 * q**5) / u
        sigma = 4 * np.pi * (5.29177e-9 * 7.08348 / edge)**2 * (u - 1) * fit**2
        return sigma * u * (edge / kt)**2 * np.exp(-u * edge / kt)
    rate = LIGHT * np.sqrt(8 * kt / (np.pi * 510.999)) * quad(integrand, 1, 16, epsabs=0)[0]
    assert_allclose(spectrum(state(kelvin, only("Fe", 0)), 6.3, 6.5, 1, "lines")[1], 0.3039 * rate,
                    rtol=0.005)


@pytest.mark.parametrize("symbol", ["Cr", "Mn"])
def test_scaled_lyman_alpha_has_diracs_energy(spectrum, state, symbol):
    """The Lamb shift takes off another 3 eV."""
    z = SYMBOLS.index(symbol) + 1
    square = (z * constants.alpha)**2
    dirac = 510.99895 * (np.sqrt(1 - square / 4) - np.sqrt(1 - square))
    result = state(1e8, only(symbol, z - 1))
    edges, photons = spectrum(result, dirac - 0.1, dirac + 0.1, 400, "lines")
    assert edges[photons.argmax()] == pytest.approx(dirac - 0.003, abs=0.004)


def test_nickels_l_shell_has_no_holes(spectrum, state):
    """Ni XXII and XXIII are scaled from iron, and their neighbours have data of their own."""
    photons, centroids, _ = np.transpose([
        moments(*spectrum(state(1.5e7, only("Ni", charge)), 0.8, 2.4, 160, "lines"))
        for charge in range(19, 25)])
    assert np.all(np.diff(centroids[1:]) > 0)
    assert np.all((photons[2:4] < photons[0]) & (photons[2:4] > photons[-1]))


@pytest.mark.parametrize("log_t, published", [(6.2, 2.17e-11), (6.8, 2.92e-11), (7.25, 1.31e-11)])
def test_recombination_into_fe_xvii(spectrum, state, log_t, published):
    """Gu 2003 (ApJ 582, 1241), as in CHIANTI's fe_17.reclvl, for the levels 2, 3 and 5."""
    photons = spectrum(state(10**log_t, only("Fe", 17)), 0.724, 0.740, 8, "lines")[1]
    assert_allclose(photons[[0, 1, 7]].sum(), published, rtol=0.2)


def test_each_element_has_the_width_of_its_own_temperature(spectrum, tmp_path):
    """Iron's K alpha is a doublet, which adds 1%. Sulphur has only the mean temperature."""
    heat = {"Si": 4e9, "Fe": 3e10}
    result = write_gas(tmp_path / "gas.h5", {
        "electron_temperature": [2e7], "temperature": [1e9], "ion_temperature": [8e9],
        "mass": [1.0], "ions/Si": [only("Si", 4)["Si"]], "ions/Fe": [only("Fe", 8)["Fe"]],
        "ions/S": [only("S", 6)["S"]], "ion_temperatures/Si": [heat["Si"]],
        "ion_temperatures/Fe": [heat["Fe"]]}, mass_fractions="Si:0.3,S:0.2,Fe:0.5")
    for symbol, energy in ("Si", 1.743), ("S", 2.315), ("Fe", 6.397):
        _, centre, sigma = moments(*spectrum(result, 0.95 * energy, 1.05 * energy, 500, "lines",
                                             "--elements", symbol))
        speed = np.sqrt(1e7 * constants.k * heat.get(symbol, 8e9) / ATOM_G[symbol])
        assert sigma / centre == pytest.approx(speed / LIGHT, rel=0.012 if symbol == "Fe" else 2e-3)


def test_ions_that_an_explosion_left_too_hot_for_a_width_still_shine(spectrum, tmp_path):
    def photons(kelvin):
        result = write_gas(tmp_path / f"{kelvin:g}.h5", {
            "electron_temperature": [2e7], "mass": [1.0], "ions/Fe": [only("Fe", 8)["Fe"]],
            "ion_temperatures/Fe": [kelvin]}, mass_fractions="Fe:1")
        return spectrum(result, 1, 14, 50, "lines")[1].sum()
    assert photons(5e13) == pytest.approx(photons(1e10), rel=1e-3)


def bare_silicon(path, geometry, velocity):
    fields = {"electron_temperature": [3e6], "mass": [1.0], "velocity": [velocity],
              "position": [np.ones(len(velocity))], "ions/Si": [only("Si", 14)["Si"]]}
    return write_gas(path, fields, geometry, mass_fractions="Si:1")


@pytest.mark.parametrize("speed", [-9e8, 3e6, 5e8])
def test_a_recombination_continuum_moves_with_the_gas(spectrum, tmp_path, speed):
    result = bare_silicon(tmp_path / "gas.h5", "cartesian", [0, 0, speed])
    doppler = 1 + speed / LIGHT
    rest = spectrum(result, 2.1, 6.1, 200, "rrc")[1]
    moved = spectrum(result, 2.1 * doppler, 6.1 * doppler, 200, "rrc", "--project", "z")[1]
    assert_allclose(moved, rest, rtol=1e-3)


def test_an_expanding_shell_smears_its_edge(spectrum, tmp_path):
    result = bare_silicon(tmp_path / "gas.h5", "spherical", [6e8])
    edges, rest = spectrum(result, 2.4, 3.2, 8000, "rrc")
    coarse, smeared = spectrum(result, 2.5, 3, 50, "rrc", "--project", "z")
    shifts = 1 + 6e8 / LIGHT * np.linspace(-0.999, 0.999, 1000)
    below = np.interp(coarse[:, None] / shifts, edges, np.cumsum([0, *rest])).mean(axis=1)
    assert_allclose(smeared, np.diff(below), atol=2e-3 * smeared.max())


def varied_ejecta(rng, count):
    kelvin = 10**rng.uniform(6, 8, count)
    return {"electron_temperature": kelvin, "temperature": kelvin * 100**rng.random(count),
            "mass": rng.uniform(1, 9, count), "position": rng.random((count, 3)),
            "velocity": rng.uniform(-5e8, 5e8, (count, 3)),
            "ions/Fe": rng.dirichlet(np.full(27, 0.3), count)}


@pytest.mark.parametrize("options", [(), ("--project", "z")])
def test_many_tracers_of_iron_add_up(spectrum, tmp_path, options):
    """So many that their temperatures are shared out in the wider cells."""
    rng = np.random.default_rng(5)
    states, picks = varied_ejecta(rng, 12), rng.integers(12, size=12000)

    def light(rows):
        fields = {name: value[rows] for name, value in states.items()}
        result = write_gas(tmp_path / "gas.h5", fields, mass_fractions="Fe:1")
        return spectrum(result, 0.3, 10, 4000, "all", *options)[1]
    one_by_one = sum(count * light([row]) for row, count in enumerate(np.bincount(picks)))
    assert_allclose(light(picks), one_by_one, rtol=5e-3)


def test_bits_do_not_depend_on_threads(spectrum, tmp_path, monkeypatch):
    gas = varied_ejecta(np.random.default_rng(6), 1500)
    result = write_gas(tmp_path / "gas.h5", gas, mass_fractions="H:0.5,He:0.2,Fe:0.3")
    found = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(spectrum(result, 6, 7, 300, "all", "--project", "z")[1])
    assert np.array_equal(*found)


def test_a_users_own_table_is_used_and_checked(iontrace, refusal, spectrum, state, tmp_path,
                                               monkeypatch):
    """In this one, every line is twice as bright."""
    table, yields = builtin_table()
    yields["log_rate"] += np.log(2)
    table[:60] = b"CHIANTI 99".ljust(60, b"\0")
    seal(table)
    result, path = state(1e7, only("Fe", 16)), tmp_path / "own.bin"
    built_in = spectrum(result, 0.7, 1.2, 5, "lines")[1]
    monkeypatch.setenv("IONTRACE_EMISSION", str(path))
    assert "own.bin" in refusal("spectrum", result, "--out", tmp_path / "bad.txt")
    path.write_bytes(table)
    assert_allclose(spectrum(result, 0.7, 1.2, 5, "lines")[1], 2 * built_in, rtol=1e-5)
    assert "CHIANTI 99" in (tmp_path / "s.txt").read_text()
    for bad, cause in [(table[:-9], "damaged or cut off"), (b"", "is no emission table"),
                       (table[:60] + b"\1" + table[61:], "of format 1")]:
        path.write_bytes(bad)
        assert cause in refusal("map", result, "--quantity", "band/1-2", "--out",
                                tmp_path / "m.png")


def test_the_table_names_its_sources(iontrace):
    rows = iontrace("rates", "--emission", "--elements", "Fe,Ni,Mn").stdout.splitlines()
    origin = {" ".join(row.split()[:2]): row for row in rows}
    assert origin["Fe 16"].endswith("CHIANTI 7.1.4") and origin["Fe 24"].endswith("CHIANTI 10.1")
    assert "outer shells scaled from Fe" in origin["Ni 21"]
    assert origin["Mn 24"].endswith("  K shell scaled from Fe")


def test_lines_that_an_element_lacks_are_refused(refusal, state, tmp_path):
    assert "no data for such lines of H" in refusal(
        "map", state(1e5, only("H", 0)), "--quantity", "line/H/w", "--out", tmp_path / "m.png")


@pytest.mark.parametrize("swing_in_sigmas", [5.9, 6.1, 9, 60])
def test_a_ring_has_the_profile_of_its_parts(spectrum, tmp_path, swing_in_sigmas):
    """On both sides of the swing from which rings are no longer cut into points. O VII's forbidden
    line comes from recombination here, and so has no satellites."""
    kelvin, count = 2e5, 100
    sigma = np.sqrt(1e7 * constants.k * kelvin / ATOM_G["O"])
    gas = {"electron_temperature": np.full(count, 2e6), "temperature": np.full(count, kelvin),
           "mass": np.full(count, 1e28), "position": np.full((count, 2), 1e18),
           "velocity": np.tile([swing_in_sigmas * sigma, 0], (count, 1)),
           "ions/O": [only("O", 7)["O"]] * count}
    result = write_gas(tmp_path / "gas.h5", gas, "cylindrical", mass_fractions="O:1")
    kev, reach = 12.39841984 / 22.0977, (swing_in_sigmas + 6) * sigma / LIGHT
    edges, photons = spectrum(result, kev * (1 - reach), kev * (1 + reach), 500, "lines",
                              "--project", "90")
    speeds = swing_in_sigmas * np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)
    seen = LIGHT * (edges / kev - 1) / sigma
    expected = np.diff(ndtr(seen[:, None] - speeds).mean(axis=1))
    assert_allclose(photons / photons.sum(), expected, rtol=2e-3, atol=2e-6)
