"""`iontrace map`, on results whose fields are known everywhere."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from made_results import PC, YEAR, lattice, read_fits, write_result
from PIL import Image
from scipy import ndimage

GREY = (180, 180, 180)


def read_plot(path):
    """The colours inside a picture's frame, lowest row first."""
    colours = np.asarray(Image.open(path).convert("RGB"), int)[::-1]
    regions, _ = ndimage.label(colours.max(axis=2) > 40)
    return colours[ndimage.find_objects(regions)[regions[tuple(np.r_[regions.shape] // 2)] - 1]]


@pytest.fixture
def mapped(iontrace, tmp_path):
    """mapped(position, values, *options) maps a dataset "q", and reads the FITS file."""
    def make(position, values, *options, **result):
        path = write_result(tmp_path / "final.h5", position, {"q": values}, **result)
        iontrace("map", path, "--quantity", "q", "--pixels", 200, "--out", tmp_path / "q.fits",
                 "--force", *options)
        return read_fits(tmp_path / "q.fits")
    return make


@pytest.fixture
def remnant(tmp_path):
    """A result directory. DI is x in pc, and the gas above y = 2 pc was never heated."""
    x, y = lattice((-4, 4, 40), (-4, 4, 40)).T
    (tmp_path / "result").mkdir()
    datasets = {"di/Fe": x, "di/O": -x, "peak_electron_temperature": np.where(y > 2, 9e4, 2e5),
                "ions/H": np.c_[0.5 - x / 10, 0.5 + x / 10]}
    write_result(tmp_path / "result/final.h5", np.c_[x, y] * PC, datasets,
                 domain=[(-4 * PC, 4 * PC)] * 2)
    return tmp_path / "result"


def wave(x, y, z=0):
    return np.sin(x + 0.3) + 0.5 * np.cos(0.7 * y + 1) + 0.3 * z


@pytest.mark.parametrize("seed", range(4))
def test_random_tracers_give_a_linear_field_back(mapped, seed):
    random = np.random.default_rng(seed)
    size, centre = random.uniform(1, 2, 2), random.uniform(-9, 9, 2)
    slope = random.normal(size=2)
    place = centre + size * random.uniform(-1, 1, (400, 2))
    values, (x, y), _ = mapped(place * PC, place @ slope, "--scale", "linear", "--pixels", 800)
    inside = (abs(x - centre[0]) < 0.7 * size[0]) & (abs(y - centre[1]) < 0.7 * size[1])
    step = np.hypot(*slope) * np.sqrt(4 * size.prod() / len(place))  # from tracer to tracer
    error = abs(values - slope[0] * x - slope[1] * y)[inside] / step
    # Natural neighbours are exact here, but for the pixels; the nearest one is off by 0.3 steps.
    assert error.mean() < 0.02 and error.max() < 0.2
    assert np.nanmax(values) <= np.float32(place @ slope).max()


def test_header_gives_coordinates_units_and_time(mapped):
    place = lattice((1, 5, 8), (-1, 1, 4))
    values, (x, y), header = mapped(place * PC, np.full(32, 3e-24), unit="g/cm^3",
                                    domain=[(PC, 5 * PC), (-PC, PC)])
    assert values.shape == (100, 200) and (values == np.float32(3e-24)).all()
    assert (x.min(), x.max(), y.min(), y.max()) == pytest.approx((1.01, 4.99, -0.99, 0.99))
    assert (header["CTYPE1"], header["CTYPE2"], header["CUNIT1"]) == ("X", "Y", "pc")
    assert units.Unit(header["BUNIT"], format="fits") == units.g / units.cm**3
    assert header["TIME"] == 500 * YEAR


@pytest.mark.parametrize("size_cm, unit", [(3, "cm"), (1e7, "km"), (7e10, "Mm"), (1e15, "AU"),
                                           (1e19, "pc"), (1e22, "kpc"), (1e25, "Mpc")])
def test_lengths_get_a_fitting_unit(mapped, size_cm, unit):
    _, (x, _), header = mapped(lattice((0, 1, 4), (0, 1, 4)) * size_cm, np.ones(16),
                               domain=[(0, size_cm)] * 2)
    assert header["CUNIT1"] == unit and x.mean() * PC == pytest.approx(size_cm / 2)


def test_cylindrical_runs_are_mirrored_unless_asked_not_to(mapped):
    place = lattice((0, 3, 30), (-3, 3, 60))
    run = dict(geometry="cylindrical", domain=[(0, 3 * PC), (-3 * PC, 3 * PC)])
    for options, shape in [((), (200, 200)), (("--half",), (200, 100))]:
        values, (r, z), header = mapped(place * PC, wave(*place.T), *options, **run)
        assert values.shape == shape and (header["CTYPE1"], header["CTYPE2"]) == ("R", "Z")
        assert abs(values - wave(abs(r), z)).max() < 0.07  # the change over half a cell


def test_a_region_across_the_axis(mapped):
    place = lattice((0, 3, 60), (-3, 3, 120))
    values, (r, z), _ = mapped(place * PC, wave(*place.T), "--region", "-0.5pc, 1.5 pc,0,1PC",
                               geometry="cylindrical")
    assert (r.min(), r.max(), z.min(), z.max()) == pytest.approx((-0.495, 1.495, 0.005, 0.995))
    assert abs(values - wave(abs(r), z)).max() < 0.035


def test_spherical_rays_fill_their_shell(mapped):
    r, theta = lattice((1, 3, 300), (0, np.pi, 30)).T
    values, (x, z), _ = mapped(np.c_[r * PC, theta], wave(r * np.sin(theta), r * np.cos(theta)),
                               geometry="spherical", domain=[(PC, 3 * PC), (0, np.pi)])
    radius = np.hypot(x, z)
    assert np.isnan(values[(radius < 1) | (radius > 3)]).all()
    assert abs(values - wave(abs(x), z))[(radius > 1.1) & (radius < 2.8)].max() < 0.16


def test_a_polar_wedge_past_half_a_turn(mapped):
    r, phi = lattice((1, 3, 40), (2, 4, 80)).T
    values, (x, y), _ = mapped(np.c_[r * PC, phi], wave(r * np.cos(phi), r * np.sin(phi)),
                               geometry="polar", domain=[(PC, 3 * PC), (2, 4)])
    inside = (abs(np.hypot(x, y) - 2) < 1) & (abs(np.arctan2(y, x) % (2 * np.pi) - 3) < 1)
    assert (np.isfinite(values) == inside).all()
    assert abs(values - wave(x, y))[inside].max() < 0.05


@pytest.mark.parametrize("geometry", ["cartesian", "cylindrical", "spherical", "polar"])
@pytest.mark.parametrize("options, expected", [
    ((), lambda a, b: wave(a, b, 0)),
    (("--slice", "x=0.5pc"), lambda a, b: wave(0.5, a, b)),
    (("--slice", "Y = -1 pc"), lambda a, b: wave(a, -1, b))])
def test_slices(mapped, geometry, options, expected):
    x, y, z = np.random.default_rng(1).uniform(-2, 2, (3, 60000))
    cylinder, phi = np.hypot(x, y), np.arctan2(y, x)
    position = {"cartesian": np.c_[x, y, z] * PC,
                "cylindrical": np.c_[cylinder * PC, z * PC, phi],
                "polar": np.c_[cylinder * PC, phi, z * PC],
                "spherical": np.c_[np.hypot(cylinder, z) * PC, np.arctan2(cylinder, z), phi]}
    values, (a, b), _ = mapped(position[geometry], wave(x, y, z), *options, geometry=geometry)
    error = abs(values - expected(a, b))[(abs(a) < 1.8) & (abs(b) < 1.8)]
    assert error.mean() < 0.03 and error.max() < 0.15  # tracers are about 0.1 pc apart


def test_a_profile_interpolates_a_steep_quantity_in_its_logarithm(mapped):
    r = lattice((0, 4, 20))
    values, (at,), header = mapped(r * PC, 10**(2 * r[:, 0]), "--pixels", 2000,
                                   geometry="spherical")
    inside = (at > 0.1) & (at < 3.9)
    assert header["NAXIS"] == 1 and at.min() > 0
    assert values[inside] == pytest.approx(10**(2 * at[inside]), rel=0.02)  # linear: 11%


def test_unsampled_space_is_blank(mapped):
    place = lattice((-4, 4, 120), (-4, 4, 120))
    place = place[abs(np.hypot(*place.T) - 3) < 1]
    values, (x, y), _ = mapped(place * PC, np.ones(len(place)))
    depth = abs(np.hypot(x, y) - 3)
    assert (values[depth < 0.97] == 1).all() and np.isnan(values[depth > 1.2]).all()


def test_tracers_that_left_are_left_out(mapped):
    place = lattice((0, 1, 10), (0, 1, 10))
    left = np.arange(100) % 7 == 0
    place[left] = np.nan
    values, _, _ = mapped(place * PC, np.where(left, 1e9, 2))
    assert np.nanmin(values) == np.nanmax(values) == 2


@pytest.mark.parametrize("position", [[[0, 0]], [[1e18]], [[1, 2, 3]], [[5, 5]] * 40,
                                      [[x, 0] for x in range(40)], [[0, 0], [3e38, -3e38]]])
def test_degenerate_results_still_map(iontrace, mapped, tmp_path, position):
    values, _, _ = mapped(position, np.full(len(position), 7))
    assert np.nanmin(values) == np.nanmax(values) == 7
    iontrace("map", tmp_path, "--quantity", "q", "--pixels", 16, "--out", tmp_path / "q.png")
    assert min(Image.open(tmp_path / "q.png").size) > 500


def test_di_is_red_blue_and_grey(iontrace, remnant, tmp_path):
    iontrace("map", remnant, "--out", tmp_path / "fe.png")
    plot = read_plot(tmp_path / "fe.png")
    assert plot.shape[:2] == pytest.approx((1000, 1000), abs=4)
    assert (plot[760:990, 10:990] == GREY).all()
    red, _, blue = np.moveaxis(plot[10:740], 2, 0)
    assert (blue - red)[:, 10:400].min() > 40 and (red - blue)[:, 600:990].min() > 40
    lightness = plot[300, 25::50].sum(axis=1)
    assert (np.diff(lightness[:10]) > 0).all() and (np.diff(lightness[10:]) < 0).all()


@pytest.mark.parametrize("options, share", [((), lambda x: x / 7.8 + 0.5),
                                            (("--range", "-8,8"), lambda x: x / 16 + 0.5)])
def test_the_colour_bar_reads_true(iontrace, remnant, tmp_path, options, share):
    iontrace("map", remnant, "--out", tmp_path / "fe.png", *options)
    colours = np.asarray(Image.open(tmp_path / "fe.png").convert("RGB"), int)[::-1]
    vivid = ndimage.binary_closing(np.ptp(colours, axis=2) > 8, np.ones((60, 1)))
    regions = ndimage.find_objects(ndimage.label(vivid)[0])
    rows, columns = max(regions, key=lambda region: region[0].stop - region[0].start)
    bar = colours[rows, (columns.start + columns.stop) // 2]
    plot = read_plot(tmp_path / "fe.png")
    for x in (-3, -1, 0.5, 2.5):
        height = abs(bar - plot[300, int((x + 4) / 8 * 1000)]).sum(axis=1).argmin() / len(bar)
        assert height == pytest.approx(share(x), abs=0.01)


def test_only_di_is_grey_and_fits_keeps_the_values_beneath(iontrace, remnant, tmp_path):
    iontrace("map", remnant, "--quantity", "DI/o", "--pixels", 200, "--out", tmp_path / "o.fits")
    values, (x, y), _ = read_fits(tmp_path / "o.fits")
    assert abs(values + x).max() < 0.11
    assert (fits.getdata(tmp_path / "o.fits", "GREY") == (y > 2))[abs(y - 2) > 0.04].all()
    iontrace("map", remnant, "--quantity", "ions/H/1", "--pixels", 200,
             "--out", tmp_path / "h.fits")
    assert abs(read_fits(tmp_path / "h.fits")[0] - 0.5 - x / 10).max() < 0.011
    assert len(fits.info(tmp_path / "h.fits", output=False)) == 1


def test_pdf_holds_the_map_and_real_text(iontrace, remnant, tmp_path):
    iontrace("map", remnant, "--pixels", 123, "--out", tmp_path / "fe.PDF")
    pdf = (tmp_path / "fe.PDF").read_bytes()
    assert pdf.startswith(b"%PDF") and pdf.rstrip().endswith(b"%%EOF")
    assert b"/Width 123" in pdf and b"/Height 123" in pdf and b"/FontFile" in pdf


@pytest.mark.parametrize("name", ["100%n%s.png", "a%d.pdf", "!m[1](t).fits", "-.fits", "é ö.fits"])
def test_file_names_are_taken_literally(iontrace, remnant, tmp_path, name):
    iontrace("map", remnant, "--pixels", 16, f"--out={name}", cwd=tmp_path, env={"LC_ALL": "C"})
    assert {path.name for path in tmp_path.iterdir()} == {"result", name}


def test_titles_stay_text(iontrace, remnant, tmp_path):
    def ink(title):
        iontrace("map", remnant, "--pixels", 20, "--title", title, "--out", tmp_path / "t.png",
                 "--force")
        return (np.asarray(Image.open(tmp_path / "t.png").convert("L"))[:75] < 128).sum()

    plain = ink("x")
    for markup in ("#u", "#<bold/>", "<b></b>", "&", "%s"):
        assert ink(markup + "x") > plain + 100, markup
    assert ink("#" * 5000) > 0

    title = "Tycho's " + "very " * 30 + "hot / #u 100%"
    iontrace("map", remnant, "--pixels", 16, "--title", title + "\né", "--out", tmp_path / "t.fits")
    assert read_fits(tmp_path / "t.fits")[2]["OBJECT"] == title + " e"


def test_nothing_is_replaced_without_force(iontrace, refusal, remnant, tmp_path):
    out = tmp_path / "fe.png"
    out.write_text("mine")
    assert "--force" in refusal("map", remnant, "--out", out)
    refusal("map", remnant, "--out", out, "--force", "--quantity", "nothing")
    assert out.read_text() == "mine"
    done = iontrace("map", remnant, "--out", out, "--force", "--pixels", 16, ranks=2)
    assert done.stdout.count("Wrote") == 1 and Image.open(out).format == "PNG"


def test_unwritable_output_leaves_nothing(refusal, remnant, tmp_path):
    (tmp_path / "folder.png").mkdir()
    for out in (tmp_path / "absent/fe.fits", tmp_path / "folder.png"):
        message = refusal("map", remnant, "--out", out, "--force", "--pixels", 16)
        assert f"{out}: cannot be written" in message
    assert {path.name for path in tmp_path.iterdir()} == {"result", "folder.png"}


@pytest.mark.parametrize("options, status, words", [
    (("--quantity", "dI_Fe"), 1, 'did you mean "di/Fe"'),
    (("--quantity", "pressure"), 1, "di/{Fe,O}, ions/H, peak_electron_temperature"),
    (("--quantity", "di/Si"), 1, "Si among --elements"),
    (("--quantity", ""), 2, "--quantity: needs a value"),
    (("--quantity", "ions/H"), 1, "ions/H/0 to ions/H/1"),
    (("--quantity", "ions/H/2"), 1, "ions/H/0 to ions/H/1"),
    (("--out", "fe.jpg"), 2, ".png, .pdf, .fits or .csv"),
    (("--pixels", "100000"), 2, "from 16 to 4096"),
    (("--range", "3,1"), 2, "LOW below HIGH"),
    (("--range", "1,1.0000000000000002"), 2, "too narrow"),
    (("--range", "nan,1"), 2, "LOW below HIGH"),
    (("--range", "0,1", "--scale", "log"), 2, "above zero"),
    (("--scale", "sqrt"), 2, "linear or log"),
    (("--slice", "z"), 2, "only 3D"),
    (("--slice", "r=1pc"), 2, "x, y or z"),
    (("--slice", "z=1"), 2, "is not a length"),
    (("--region", "0,1pc"), 2, "needs 4 lengths"),
    (("--region", "1pc,0,0,1pc"), 2, "1pc is not below 0"),
    (("--region", "5pc,6pc,0,1pc"), 1, "-4 to 4 pc in x")])
def test_bad_options(refusal, remnant, tmp_path, options, status, words):
    out = () if "--out" in options else ("--out", "fe.png")
    assert words in refusal("map", remnant, *out, *options, status=status, cwd=tmp_path)


@pytest.mark.parametrize("position, options, words", [
    (None, (), "no tracer positions"),
    (np.full((2, 2), np.nan), (), "no tracer is in the domain"),
    (np.eye(2, 3) * PC, ("--slice", "z=9pc"), "misses the tracers"),
    (np.eye(2), ("--scale", "log"), "no positive value")])
def test_results_that_cannot_be_mapped(refusal, tmp_path, position, options, words):
    path = write_result(tmp_path / "final.h5", position, {"di/Fe": [-1, 0]})
    assert words in refusal("map", path, "--out", tmp_path / "fe.png", *options)


def test_files_that_are_no_results(refusal, remnant, tmp_path):
    whole = (remnant / "final.h5").read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[:len(whole) // 2])
    h5py.File(tmp_path / "other.h5", "w").close()
    for path in (tmp_path / "cut.h5", tmp_path / "other.h5", tmp_path / "absent", tmp_path):
        assert str(path) in refusal("map", path, "--out", tmp_path / "fe.png")


def test_the_sample_run_shows_its_cavity_and_cloud(iontrace, tmp_path):
    sample = Path(__file__).parent.parent / "examples/sedov/flash"
    iontrace("run", sample, "--elements", "Fe", "--out", tmp_path / "result",
             "--set", "electrons.temperature=gas")
    iontrace("map", tmp_path / "result", "--quantity", "density", "--pixels", 100,
             "--out", tmp_path / "density.fits")
    density, (r, z), _ = read_fits(tmp_path / "density.fits")
    ambient = 4.68e-24  # the cloud starts ten times denser, on the axis at z = 3 pc
    assert np.isfinite(density).all() and density == pytest.approx(density[:, ::-1], 0.1, 0)
    assert density[np.hypot(r, z) < 1].max() < 0.1 * ambient
    assert np.median(density[np.hypot(r, z - 3.4) < 0.6]) > 3 * ambient

    iontrace("map", tmp_path / "result", "--pixels", 100, "--out", tmp_path / "fe.fits")
    di = read_fits(tmp_path / "fe.fits")[0]
    assert di[np.hypot(r, z) < 1].max() < -10  # hot and thin gas lags far behind
    assert z.flat[di.argmax()] > 1.5 and di.max() > 0  # the cloud cools as it expands again
