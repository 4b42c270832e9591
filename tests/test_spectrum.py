"""`iontrace spectrum`, and brightness in maps."""

import subprocess

import h5py
import numpy as np
import pytest
from astropy.io import fits
from conftest import PROGRAM, ROOT
from made_results import PC, lattice, read_fits
from made_spectra import ATOM_G, SYMBOLS, write_gas
from numpy.testing import assert_allclose
from PIL import Image
from scipy import constants
from scipy.integrate import quad
from scipy.special import k0, ndtr
from spectrum_fixtures import KEV_PER_K, LIGHT, equilibrium, only

KEV_ANGSTROM = 12.39841984

# About where each He-like ion is brightest, and R = f / i at low density. The ratios are those in
# github.com/mauriceleutenegger/windprofile, which credits Porquet et al. 2001 (A&A 376, 1113) and,
# for S, Blumenthal, Drake & Tucker 1972.
TRIPLETS = {
    "C": (1e6, 11.0),
    "N": (1.4e6, 5.3),
    "O": (2e6, 3.7),
    "Ne": (4e6, 3.1),
    "Mg": (6.3e6, 2.7),
    "Si": (1e7, 2.3),
    "S": (1.6e7, 2.04),
    "Ca": (3e7, 1.33),
    "Fe": (6e7, 1.02),
}


@pytest.fixture
def brightness(iontrace, tmp_path):
    """The photons/s of a map's quantity, from all of a result."""
    def total(result, quantity):
        iontrace("distribution", result, "--quantity", quantity, "--over", "electron_temperature",
                 "--out", tmp_path / "total.csv", "--force")
        return np.nansum(np.genfromtxt(tmp_path / "total.csv", delimiter=",", ndmin=2)[1:, -1])
    return total


def mixed_gas(rng, count, dimensions=3, log_t=(6.5, 7.5)):
    kelvin = 10**rng.uniform(*log_t, count)
    return {"electron_temperature": kelvin, "temperature": kelvin * 10**rng.random(count),
            "electron_density": rng.uniform(1, 9, count), "mass": 1e28 * rng.random(count),
            "position": PC * rng.uniform(0.1, 1, (count, dimensions)),
            "velocity": rng.uniform(-2e8, 2e8, (count, dimensions)),
            "ions/O": rng.dirichlet(np.full(9, 0.3), count),
            "ions/Si": rng.dirichlet(np.full(15, 0.3), count)}


@pytest.fixture
def remnant(tmp_path):
    return write_gas(tmp_path / "remnant.h5", mixed_gas(np.random.default_rng(1), 300),
                     mass_fractions="O:0.7,Si:0.3")


@pytest.mark.parametrize("symbol, charge, edge", [
    ("O", 7, 0.739), ("O", 8, 0.871), ("Si", 13, 2.438), ("Si", 14, 2.673), ("Fe", 25, 8.828),
    ("Fe", 26, 9.278)])
def test_edges(spectrum, state, symbol, charge, edge):
    edges, photons = spectrum(state(3e6, only(symbol, charge)), 0.5, 10, 95000, "rrc")
    jump = photons[2:] / (photons[:-2] + 1e-99)
    assert edges[np.argmax(jump) + 2] == pytest.approx(edge, abs=6e-4)


@pytest.mark.parametrize("symbol, kelvin", [("H", 1e5), ("O", 1e7), ("Si", 3e7), ("Fe", 1e8)])
def test_continuum_of_a_nucleus_sums_to_its_recombination_rate(spectrum, state, rates, symbol,
                                                               kelvin):
    """Badnell's rate also has the shells above n = 5 or 6, which are some 3 to 6% here."""
    z = SYMBOLS.index(symbol) + 1
    _, photons = spectrum(state(kelvin, only(symbol, z)), 1e-5, 500, 7, "rrc")
    assert 0.92 < photons.sum() / rates(symbol, kelvin)[1][-1] < 1


def test_ground_level_continuum_is_that_of_the_exact_cross_section(spectrum, state):
    """Stobbe's formula for 1s, to which Verner's fit is good to a few parts in a thousand."""
    binding, kt = 0.013598, 1e4 * KEV_PER_K

    def photons(energy):
        k = np.sqrt(energy / binding - 1)
        sigma = 6.304e-18 * (binding / energy)**4 * np.exp(4 - 4 * np.arctan(k) / k)
        return (2 * np.sqrt(2 / np.pi) * LIGHT * (510.999 * kt)**-1.5 * energy**2 * sigma
                * np.exp((binding - energy) / kt) / -np.expm1(-2 * np.pi / k))
    _, ours = spectrum(state(1e4, only("H", 1)), 0.0135, 0.1, 1, "rrc")
    assert_allclose(ours, quad(photons, binding, 0.1)[0], rtol=0.01)


@pytest.mark.parametrize("kelvin, bins", [(3e5, 40), (1e7, 3), (1e7, 200), (1e9, 40)])
def test_bins_match_adaptive_quadrature(spectrum, state, kelvin, bins):
    result = state(kelvin, {symbol: [0] + [1] * z for z, symbol in enumerate(SYMBOLS, 1)})
    printed = subprocess.check_output(
        [PROGRAM.parent.parent / "bench/quadrature", *map(str, (kelvin, 0.05, 12, bins, 1))])
    assert_allclose(spectrum(result, 0.05, 12, bins, "rrc")[1], np.loadtxt(printed.splitlines()),
                    rtol=3e-6)


def test_free_free_has_the_born_limit(spectrum, state):
    """In hot hydrogen the Gaunt factor is sqrt(3) / pi exp(u / 2) K0(u / 2), within 4%, and its
    mean over frequency 2 sqrt(3) / pi."""
    edges, photons = spectrum(state(1e9, only("H", 1)), 0.01, 2000, 20000, "free-free")
    energy = (edges[1:] + edges[:-1]) / 2
    u = energy / (1e9 * KEV_PER_K)
    born = 6.84e-38 / 6.62607e-27 / np.sqrt(1e9) * np.sqrt(3) / np.pi * np.exp(-u / 2) * k0(u / 2)
    assert_allclose(photons[10:2000], (born * np.diff(edges) / energy)[10:2000], rtol=0.04)
    assert_allclose(photons @ energy * 1.602177e-9, 1.4254e-27 * np.sqrt(1e9) * 1.103, rtol=0.03)


def test_every_capture_above_the_ground_ends_in_a_lyman_line_or_a_pair(spectrum, state, rates):
    result = state(1e5, only("Si", 14))
    edges, pairs = spectrum(result, 1e-5, 2.0043, 100, "two-photon")
    assert_allclose(pairs[:50].sum(), pairs[50:].sum(), rtol=2e-3)
    ground = spectrum(result, 2.6, 4, 1, "rrc")[1].sum()
    lyman = spectrum(result, 1.9, 2.7, 1, "lines")[1].sum()
    assert_allclose(ground + lyman + pairs.sum() / 2, rates("Si", 1e5)[1][-1], rtol=0.04)


@pytest.mark.parametrize("component", ["rrc", "free-free", "two-photon", "lines"])
def test_totals_do_not_depend_on_the_bins(spectrum, remnant, component):
    coarse, *finer = (spectrum(remnant, 0.3, 10, bins, component, "--project", "x")[1]
                      for bins in (7, 700, 49000))
    for photons in finer:
        assert_allclose(photons.reshape(7, -1).sum(axis=1), coarse, rtol=1e-6)


@pytest.mark.parametrize("symbol", TRIPLETS)
def test_triplets_match_published_ratios(brightness, state, rates, symbol):
    """The atomic data differ; docs/spectra.md has the table."""
    kelvin, published = TRIPLETS[symbol]
    result = state(kelvin, equilibrium(rates, symbol, kelvin))
    r, i, f = (brightness(result, f"line/{symbol}/{name}") for name in "rif")
    assert f / i == pytest.approx(published, rel={"C": 0.4, "Ca": 0.2, "Fe": 0.2}.get(symbol, 0.15))
    assert 0.6 < (f + i) / r < 1.2


@pytest.mark.parametrize("symbol", ["O", "Si", "Fe"])
def test_triplets_tell_ionizing_from_recombining_gas(brightness, state, rates, symbol):
    kelvin = TRIPLETS[symbol][0]
    z = SYMBOLS.index(symbol) + 1

    def g_ratio(t, ions):
        result = state(t, ions)
        return brightness(result, f"line/{symbol}/f+i") / brightness(result, f"line/{symbol}/r")
    settled = equilibrium(rates, symbol, kelvin)
    heated, same, cooled = (g_ratio(factor * kelvin, settled) for factor in (4, 1, 0.05))
    assert 1.2 * heated < same < cooled / 3
    assert 3 < cooled < 6  # triplets have three times the singlets' weight, and no two-photon loss
    lithium_like = {symbol: only(symbol, z - 3)[symbol] + only(symbol, z - 2)[symbol]}
    assert g_ratio(4 * kelvin, lithium_like) > 1.3 * g_ratio(4 * kelvin, only(symbol, z - 2))


@pytest.mark.parametrize("geometry, dimensions, direction, out", [
    ("cartesian", 3, "y", (0, -1, 0)), ("cartesian", 3, "90", (0, -1, 0)),
    ("cartesian", 3, "60,0", (0.75**0.5, 0, 0.5)), ("cylindrical", 2, "60,0", (0.75**0.5, 0, 0.5)),
    ("spherical", 1, "z", None)])
def test_line_shapes(spectrum, tmp_path, geometry, dimensions, direction, out):
    """O VII's forbidden line, from tracers that differ only in mass, ion temperature and speed.
    It comes from recombination, since excitation would bring satellites with it."""
    gas = mixed_gas(np.random.default_rng(2), 5, dimensions)
    gas.update({"electron_temperature": np.full(5, 2e6), "ions/O": [only("O", 7)["O"]] * 5})
    gas["velocity"] /= 2
    result = write_gas(tmp_path / "gas.h5", gas, geometry, mass_fractions="O:1")
    edges, photons = spectrum(result, 0.557, 0.5638, 200, "lines", "--project", direction)
    along = (np.arange(4000) + 0.5) / 4000
    expected = np.zeros(200)
    for v, kelvin, weight in zip(gas["velocity"], gas["temperature"],
                                 gas["mass"] * gas["electron_density"]):
        speeds = (v[0] * (2 * along - 1) if dimensions == 1 else
                  v[0] * out[0] * np.cos(np.pi * along) + v[1] * out[2] if dimensions == 2 else
                  np.array([v @ out]))
        sigma = np.sqrt(1e7 * constants.k * kelvin / ATOM_G["O"])
        seen = LIGHT * (edges * 22.0977 / KEV_ANGSTROM - 1)
        expected += weight * np.diff(ndtr((seen[:, None] - speeds) / sigma).mean(axis=1))
    assert_allclose(photons / photons.sum(), expected / expected.sum(), rtol=2e-3, atol=2e-6)


@pytest.mark.parametrize("seed, log_t", [(3, (6.99, 7.01)), (4, (4, 9))])
def test_tracers_add_up(spectrum, tmp_path, seed, log_t):
    gas = mixed_gas(np.random.default_rng(seed), 24, log_t=log_t)
    result = write_gas(tmp_path / "gas.h5", gas, mass_fractions="O:0.7,Si:0.3")
    options = 0.3, 5, 3000, "all", "--project", "40,10"
    parts = [spectrum(result, *options, "--where", f"tag = {tag}")[1] for tag in range(1, 25)]
    assert_allclose(spectrum(result, *options)[1], np.sum(parts, axis=0), rtol=5e-3)


def test_elements_regions_and_components_add_up(spectrum, remnant):
    whole = spectrum(remnant, 0.3, 5, 300)[1]
    for parts in ([("all", "--elements", symbol) for symbol in ("O", "si")],
                  [("rrc,lines",), ("Free-Free, two-photon",)],
                  [("all", "--region", f"{sides},0,2pc") for sides in ("0,0.4pc", "0.4pc,2pc")]):
        assert_allclose(sum(spectrum(remnant, 0.3, 5, 300, *part)[1] for part in parts), whole,
                        rtol=1e-3)
    assert_allclose(spectrum(remnant, 0.3, 5, 300, "all", "--region", "0,2pc,0,0.5pc")[1],
                    spectrum(remnant, 0.3, 5, 300, "all", "--where", f"position/1 < {PC / 2}")[1])


def test_unsolved_elements(iontrace, spectrum, tmp_path):
    """Hydrogen and helium emit all the same, and the output names what is missing."""
    for name, elements in ("few", "O"), ("more", "H,He,O"):
        iontrace("run", ROOT / "examples/sedov/flash", "--elements", elements, "--out",
                 tmp_path / name)
    few = spectrum(tmp_path / "few", 1, 5, 10)[1]
    assert "left out: C N Ne Mg Si S Ar Ca Fe Ni\n" in (tmp_path / "s.txt").read_text()
    assert_allclose(few, spectrum(tmp_path / "more", 1, 5, 10)[1], rtol=0.01)


def test_table_model_follows_the_ogip_memo(iontrace, remnant, tmp_path):
    for name in "s.fits", "s.txt":
        iontrace("spectrum", remnant, "--log-bins", "--bins", 50, "--title", "Cas\nA ☉", "--out",
                 tmp_path / name)
    with fits.open(tmp_path / "s.fits") as file:
        file.verify("exception")
        primary, parameters, energies, spectra = file
        assert [(part.name, part.header["HDUCLAS2"]) for part in file[1:]] == [
            ("PARAMETERS", "PARAMETERS"), ("ENERGIES", "ENERGIES"), ("SPECTRA", "MODEL SPECTRA")]
        assert {(part.header["HDUCLASS"], part.header["HDUCLAS1"]) for part in file} == {
            ("OGIP", "XSPEC TABLE MODEL")}
        assert primary.header["ADDMODEL"] is True and primary.header["REDSHIFT"] is True
        assert max(len(primary.header[key]) for key in ("MODLNAME", "MODLUNIT")) <= 12
        assert "Holds two-photon" in str(primary.header["COMMENT"])
        assert (parameters.header["NINTPARM"], parameters.header["NADDPARM"]) == (1, 0)
        assert list(zip(parameters.columns.names, parameters.columns.formats)) == list(zip(
            "NAME METHOD INITIAL DELTA MINIMUM BOTTOM TOP MAXIMUM NUMBVALS VALUE".split(),
            "12A J E E E E E E J 2E".split()))
        assert_allclose(spectra.data["PARAMVAL"], parameters.data["VALUE"][0])
        edges = np.geomspace(0.3, 10, 51)
        assert_allclose(energies.data["ENERG_LO"], edges[:-1], rtol=1e-7)
        assert_allclose(energies.data["ENERG_HI"], edges[1:], rtol=1e-7)
        flux = np.loadtxt(tmp_path / "s.txt")[:, 1] * np.diff(edges) / (4 * np.pi * (1e3 * PC)**2)
        assert_allclose(spectra.data["INTPSPEC"], [flux, flux], rtol=1e-6)


@pytest.mark.parametrize("options", [(), ("--band", "1.8:2.1", "--component", "lines"),
                                     ("--bins", 3)])
def test_plot(iontrace, remnant, tmp_path, options):
    printed = iontrace("spectrum", remnant, *options, "--out", tmp_path / "s.png").stdout
    assert "Holds lines" in printed and "fluorescence" in printed
    inside = np.array(Image.open(tmp_path / "s.png").convert("L"))[120:-140, 160:-80]
    assert 0.001 < (inside < 200).mean() < 0.3


@pytest.mark.parametrize("low, high, element", [(0.5, 2, ""), (2.6, 4, "Si"), (0.1, 100, "O")])
def test_band_brightness_is_the_spectrums(spectrum, brightness, remnant, low, high, element):
    photons = spectrum(remnant, low, high, 1, "all", "--elements", element or "all")[1]
    ours = brightness(remnant, f"band/{low}-{high}/{element}".rstrip("/"))
    assert_allclose(ours, photons, rtol=2e-3 if element else 0.02)  # a line lies near 2 keV


@pytest.mark.parametrize("quantity, components", [
    ("band/0.5-2", ["rrc", "free-free", "two-photon", "lines"]), ("line/O/Lya:line/O/w", ["lines"]),
    ("line/O/w:band/0.5-2", ["rrc", "free-free", "two-photon", "lines"]), ("mass", [])])
def test_maps_list_their_processes(iontrace, remnant, tmp_path, quantity, components):
    for name in "m.csv", "m.fits":
        iontrace("map", remnant, "--quantity", quantity, "--pixels", 16, "--out", tmp_path / name)
    table = [line[2:] for line in (tmp_path / "m.csv").read_text().splitlines() if line[0] == "#"]
    for notes in table, fits.getheader(tmp_path / "m.fits").get("COMMENT", []):
        assert [note[6:].split(":")[0] for note in notes if note.startswith("Holds ")] == components
    assert ("inner-shell ionization" in " ".join(table)) == bool(components)


def test_maps_of_brightness_and_line_ratios(iontrace, spectrum, state, tmp_path):
    position = PC * lattice(*[(-1, 1, 12)] * 3)
    count, left, right = len(position), [0] * 7 + [0.9, 0.1], [0] * 6 + [0.5, 0.5, 0]
    result = write_gas(tmp_path / "gas.h5", {
        "position": position, "electron_temperature": np.full(count, 3e6),
        "mass": np.full(count, 1e30), "ions/O": np.where(position[:, :1] < 0, left, right)},
        mass_fractions="O:1")
    for name, quantity in ("band", "band/0.6-0.7"), ("ratio", "line/O/Lya:line/O/w"):
        iontrace("map", result, "--quantity", quantity, "--pixels", 64, "--out",
                 tmp_path / f"{name}.fits")
    values, _, header = read_fits(tmp_path / "band.fits")
    area = header["CDELT1"] * header["CDELT2"] * PC**2
    assert_allclose(np.nansum(values) * area, spectrum(result, 0.6, 0.7, 1)[1], rtol=0.01)
    ratios = read_fits(tmp_path / "ratio.fits")[0]
    for column, ions in (12, left), (52, right):
        lyman, w = (spectrum(state(3e6, {"O": ions}), *band, 1, "lines")[1]
                    for band in ((0.6531, 0.655), (0.573, 0.575)))
        assert_allclose(ratios[32, column], lyman / w, rtol=0.03)


@pytest.mark.parametrize("options, status, cause", [
    (("--band", "2:2"), 2, "the band is empty"), (("--band", "5:1"), 2, "the band is empty"),
    (("--band", "0:1"), 2, "must lie between"), (("--band", "1"), 2, "two energies in keV"),
    (("--band", "1:nan"), 2, "two energies"),
    (("--bins", 0), 2, "--bins: must be a whole number from 1"),
    (("--band", "1:1.0000001"), 2, "too narrow"), (("--component", "brems"), 2, '"brems" is none'),
    (("--elements", "Fe"), 1, "no ions of Fe"), (("--elements", "H"), 1, "hold none"),
    (("--where", "mass < 0"), 1, "selection is empty"),
    (("--region", "5pc,6pc,0,1pc"), 1, "lies in the region"),
    (("--region", "0,1pc"), 2, "needs 4 edges"),
    (("--band", "20:30", "--component", "lines"), 1, "band is empty of photons")])
def test_bad_requests(refusal, remnant, tmp_path, options, status, cause):
    assert cause in refusal("spectrum", remnant, *options, "--out", tmp_path / "s.png",
                            status=status)
    assert not list(tmp_path.glob("s.png*"))


@pytest.mark.parametrize("name, value, cause", [
    ("mass", None, "has no tracer masses"), ("mass", np.nan, "row 0 has no usable mass"),
    ("mass", 0, "nothing emits"), ("electron_temperature", None, "the ionization reducer"),
    ("electron_temperature", np.inf, "impossible"), ("temperature", np.nan, "impossible"),
    ("velocity", None, "no velocity"), ("velocity", 3e10, "speed of light"),
    ("ions/O", np.nan, "of ions/O holds no fractions")])
def test_unfit_results(refusal, remnant, tmp_path, name, value, cause):
    with h5py.File(remnant, "r+") as file:
        if value is None:
            del file[name]
        else:
            file[name][...] = value
    assert cause in refusal("spectrum", remnant, "--project", "z", "--out", tmp_path / "s.txt")


@pytest.mark.parametrize("quantity, status, cause", [
    ("band/2-1", 2, "the band is empty"), ("band", 2, "expected band/0.5-2"),
    ("line/O/Kc", 2, '"Kc" is none'), ("line/Cr/w", 1, "no ions of Cr"),
    ("band/1-2/Xx", 2, "no element")])
def test_bad_brightness(refusal, remnant, tmp_path, quantity, status, cause):
    assert cause in refusal("map", remnant, "--quantity", quantity, "--out", tmp_path / "m.png",
                            status=status)
