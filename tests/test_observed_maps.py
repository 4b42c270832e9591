"""Maps as an observer gets them, and line complexes as numbers, maps and series."""

import h5py
import numpy as np
import pytest
from astropy.io import fits
from made_responses import write_telescope
from made_results import PC, YEAR, lattice, read_csv, read_fits, write_result
from made_spectra import write_gas
from numpy.testing import assert_allclose
from PIL import Image

FAR = "--distance", "3kpc"


def write_cube(path, share_of_bare=0.2):
    """A cube of hydrogen and iron. On its right the iron is more ionized, and there is less."""
    position = lattice(*[(-1, 1, 8)] * 3)
    each, right = np.ones(len(position)), position[:, 0] > 0
    iron = np.zeros((len(each), 27))
    iron[:, 24], iron[:, 25] = 1 - share_of_bare - 0.5 * right, share_of_bare + 0.5 * right
    return write_gas(path, {
        "position": position * PC, "mass": 1e30 * each, "electron_temperature": 4e7 * each,
        "ions/Fe": iron, "ions/H": np.outer(each, [0, 1]),
        "mass_fractions/Fe": 0.02 - 0.01 * right, "mass_fractions/H": 0.98 + 0.01 * right})


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    return write_cube(tmp_path_factory.mktemp("cube") / "cube.h5")


@pytest.fixture
def image(iontrace, tmp_path):
    def make(result, quantity, *options):
        iontrace("map", result, "--quantity", quantity, "--project", "z", "--pixels", 64, *options,
                 "--out", tmp_path / "m.fits", "--force")
        return fits.getdata(tmp_path / "m.fits", header=True)
    return make


@pytest.mark.parametrize("options, units", [
    (("--nh", 2e22, "--redshift", 0.3), "photon/s/cm^2/arcsec^2"),
    (("--units", "energy", "--psf", "1arcmin"), "erg/s/cm^2/arcsec^2"),
    (("telescope", "--nh", 1e21, "--redshift", 0.1), "count/s/arcsec^2")])
def test_a_map_adds_up_to_the_spectrum(iontrace, image, cube, tmp_path, options, units):
    if options[0] == "telescope":
        options = *write_telescope(tmp_path), *options[1:]
    pixels, header = image(cube, "band/0.5-6", *FAR, *options)
    assert header["BUNIT"] == units
    unblurred = options[:2] if "--psf" in options else options
    iontrace("spectrum", cube, "--band", "0.5:6", *FAR, *unblurred, "--out", tmp_path / "s.txt")
    total = np.loadtxt(tmp_path / "s.txt")[:, 1].mean() * 5.5
    assert np.nansum(pixels) * (3600 * header["CDELT2"])**2 == pytest.approx(
        total, rel=5e-3, abs=0)


def test_an_exposure_gives_counts_in_pixels(image, cube, tmp_path):
    options = *FAR, *write_telescope(tmp_path)
    rate, header = image(cube, "band/0.5-6", *options)
    mean, counted = image(cube, "band/0.5-6", *options, "--exposure", "1Ms")
    assert_allclose(mean, np.nan_to_num(rate) * 1e6 * (3600 * header["CDELT2"])**2, rtol=1e-9)
    drawn, _ = image(cube, "band/0.5-6", *options, "--exposure", "1Ms", "--seed", 3)
    bright = mean > 3
    assert counted["BUNIT"] == "count" and (drawn[bright] % 1 == 0).all() and bright.sum() > 500
    assert ((drawn - mean)[bright]**2 / mean[bright]).mean() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("geometry, axes", [("cartesian", 3), ("spherical", 1)])
def test_a_psf_adds_its_variance_and_reaches_into_a_close_up(iontrace, tmp_path, geometry, axes):
    position = lattice(*[(-1 if axes == 3 else 0, 1, 10)] * axes)
    path = write_result(tmp_path / "r.h5", position * PC, {"mass": np.ones(len(position))},
                        geometry)

    def surface(*options):
        iontrace("map", path, "--quantity", "mass", *options,
                 "--out", tmp_path / "m.fits", "--force")
        pixels, (x, y), _ = read_fits(tmp_path / "m.fits")
        pixels = np.nan_to_num(pixels) * ((x[0, 1] - x[0, 0]) * PC)**2 / len(position)
        return pixels.sum(), (pixels * x**2).sum(), (pixels * y**2).sum()

    sharp = surface("--pixels", 200)
    for sigma in 0.6, 20:
        total, *variances = surface("--pixels", 200, "--psf", f"{2.35482 * sigma}pc")
        assert total == pytest.approx(1, rel=1e-3)
        assert np.subtract(variances, sharp[1:]) == pytest.approx(sigma**2, rel=0.03)
    # This square, of a twentieth of a sigma, lies one sigma away from the gas.
    total, *_ = surface("--pixels", 16, "--psf", "47.0964pc",
                        "--region", "19.5pc,20.5pc,-0.5pc,0.5pc")
    assert total == pytest.approx(np.exp(-0.5) / (2 * np.pi * 400), rel=0.02)


def test_a_psf_needs_a_projection(refusal, cube, tmp_path):
    assert "needs a projection" in refusal("map", cube, "--quantity", "electron_temperature",
                                           "--psf", "1pc", "--out", tmp_path / "m.png",
                                           status=2)


@pytest.fixture
def measured(iontrace, tmp_path):
    def measure(result, *options):
        iontrace("lines", result, "--band", "6.4:7.1", "--elements", "Fe", *options,
                 "--out", tmp_path / "l.csv", "--force")
        return read_csv(tmp_path / "l.csv")
    return measure


def test_a_line_complex_as_numbers(measured, spectrum, cube):
    edges, lines = spectrum(cube, 6.4, 7.1, 7000, "lines")
    continuum = spectrum(cube, 6.4, 7.1, 1)[1].sum() - lines.sum()
    ev = 500 * (edges[1:] + edges[:-1])
    centroid = np.average(ev, weights=lines)
    assert {key: value[0] for key, value in measured(cube).items()} == pytest.approx({
        "time (s)": 500 * YEAR, "luminosity (photon/s)": lines.sum(), "centroid (eV)": centroid,
        "width (eV)": np.average((ev - centroid)**2, weights=lines)**0.5,
        "equivalent_width (eV)": 700 * lines.sum() / continuum}, rel=1e-4)
    assert measured(cube, *FAR, "--units", "energy")["flux (erg/s/cm^2)"] == pytest.approx(
        lines @ ev * 1.602177e-12 / (4 * np.pi * (3000 * PC)**2), rel=1e-4, abs=0)


def test_maps_of_a_complex_agree_with_the_spectra_of_regions(measured, image, cube):
    for column, x in (14, -0.5), (-15, 0.5):
        half = measured(cube, "--box", f"{x}pc,0,1pc,3pc")
        for quantity, name, close in (("centroid", "centroid (eV)", 1e-4),
                                      ("ew", "equivalent_width (eV)", 5e-3)):
            pixels, header = image(cube, f"{quantity}/6.4-7.1/Fe")
            assert header["BUNIT"] == "eV"
            assert pixels[32, column] == pytest.approx(half[name][0], rel=close)
    pixels, header = image(cube, "lines/6.4-7.1/Fe")
    assert np.nansum(pixels) * (header["CDELT1"] * PC)**2 == pytest.approx(
        measured(cube)["luminosity (photon/s)"][0], rel=1e-3)


@pytest.mark.parametrize("composition, warns", [("Fe:1", False), ("O:0.5,Fe:0.5", True)])
def test_an_equivalent_width_says_if_its_continuum_lacks_elements(iontrace, tmp_path, composition,
                                                                  warns):
    result = write_gas(tmp_path / "gas.h5", {
        "electron_temperature": [5e7], "mass": [1.0], "ions/Fe": [np.eye(27)[24]]},
        mass_fractions=composition)
    assert ("equivalent width is too high" in iontrace("lines", result).stdout) == warns


def test_a_complex_against_time(iontrace, measured, tmp_path):
    """The first frame has no gas that the selection takes, and the last is the final state."""
    names = "frame_000000.h5", "frame_000005.h5", "final.h5"
    for name, years, bare in zip(names, (100, 200, 300), (0, 0.2, 0.4)):
        with h5py.File(write_cube(tmp_path / name, bare), "a") as frame:
            frame.attrs["time"] = years * YEAR
    (tmp_path / "frame_000010.h5").write_bytes((tmp_path / "final.h5").read_bytes())
    hot = "--where", "ions/Fe/25 > 0.6"
    series = measured(tmp_path, "--frames", *hot)
    assert series["time (s)"] / YEAR == pytest.approx([200, 300])
    assert list(series["centroid (eV)"]) == [
        measured(tmp_path / name, *hot)["centroid (eV)"][0] for name in names[1:]]
    said = iontrace("lines", tmp_path, "--frames", *hot, "--out", tmp_path / "l.png").stdout
    assert "Left out" in said and np.asarray(Image.open(tmp_path / "l.png")).std() > 10
