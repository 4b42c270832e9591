"""Projections, oblique slices, profiles, series and distributions, against analytic bodies."""

import json

import h5py
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from conftest import ROOT
from made_results import IRON_G, PC, lattice, read_csv, read_fits, write_result
from PIL import Image

RHO = 1e-24
SAMPLE = ROOT / "examples/sedov/flash"


def ball(kind):
    """Tracers of a uniform ball of 1 pc: geometry, position, mass, and Cartesian place in pc."""
    if kind == "shells":
        r = lattice((0, 1, 200))
        return "spherical", r * PC, RHO * PC**3 * 4 * np.pi * r[:, 0]**2 / 200, r * [1, 0, 0]
    if kind == "wedges":
        r, theta = lattice((0, 1, 80), (0, np.pi, 200)).T
        volume = 2 * np.pi * r**2 * np.sin(theta) / 80 * np.pi / 200
        place = np.c_[r * np.sin(theta), 0 * r, r * np.cos(theta)]
        return "spherical", np.c_[r * PC, theta], RHO * PC**3 * volume, place
    if kind == "rings":
        place = lattice((0, 1, 80), (-1, 1, 160))
        r, z = place[np.hypot(*place.T) < 1].T
        return "cylindrical", np.c_[r, z] * PC, RHO * PC**3 * 2 * np.pi * r / 80**2, \
            np.c_[r, 0 * r, z]
    place = lattice(*[(-1, 1, 60)] * 3)
    place = place[np.linalg.norm(place, axis=1) < 1]
    return "cartesian", place * PC, np.full(len(place), RHO * (PC / 30)**3), place


def write_ball(path, kind, **fields):
    """Iron and oxygen. `fields` are functions of the place, with "__" for "/" in their names."""
    geometry, position, mass, place = ball(kind)
    ions = np.zeros((len(mass), 27))
    ions[:, 24], ions[:, 25] = 0.6, 0.4
    datasets = {"mass": mass, "density": 0 * mass + RHO, "electron_density": 0 * mass + 2,
                "ions/Fe": ions}
    datasets.update({name.replace("__", "/"): field(*place.T) for name, field in fields.items()})
    write_result(path, position, datasets, geometry, mass_fractions="O:0.75,Fe:0.25")
    return mass.sum()


def chord(a, b):
    return 2 * np.sqrt(np.maximum(1 - a**2 - b**2, 0))


def basis(inclination, azimuth):
    """Right, up and toward the observer, with z as far up as it can be."""
    theta, phi = np.radians([inclination, azimuth])
    out = np.array([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)])
    right = np.cross([0, 0, 1], out) / np.sin(theta)
    return right, np.cross(out, right), out


def integral(values, header):
    return np.nansum(values) * (header["CDELT1"] * units.Unit(header["CUNIT1"]).to("cm"))**2


@pytest.fixture
def draw(iontrace, tmp_path):
    """draw(quantity, *options) maps tmp_path/final.h5, and reads the FITS file."""
    def make(quantity, *options):
        iontrace("map", tmp_path, "--quantity", quantity, "--pixels", 150, "--force",
                 "--out", tmp_path / "q.fits", *options)
        return read_fits(tmp_path / "q.fits")
    return make


@pytest.mark.parametrize("direction", ["y", "z", "37,20"])
@pytest.mark.parametrize("kind", ["shells", "rings", "wedges", "lumps"])
def test_a_uniform_ball_has_the_analytic_column(draw, tmp_path, kind, direction):
    total = write_ball(tmp_path / "final.h5", kind)
    values, (a, b), header = draw("mass", "--project", direction)
    error = abs(values / (RHO * PC) - chord(a, b))[np.hypot(a, b) < 0.9] / 2
    # The lattice's own surface is rough by half a cell: 1/60 of the radius in 3D.
    assert error.mean() < 0.005 and error.max() < 0.03
    assert integral(values, header) == pytest.approx(total, rel=1e-3)
    assert np.isnan(values[np.hypot(a, b) > 1.25]).all() and header["BUNIT"] == "g/cm^2"


@pytest.mark.parametrize("seed", range(9))
def test_any_tracers_keep_their_mass(draw, tmp_path, seed):
    random = np.random.default_rng(seed)
    axes, count = seed % 3 + 1, int(10**random.uniform(0, 3.5))
    place = random.normal(size=(count, axes)) * 10**random.uniform(-3, 0, (count, 1))
    place[:, 0] = abs(place[:, 0])
    mass = 10**random.uniform(28, 33, count)
    write_result(tmp_path / "final.h5", place * PC, {"mass": mass},
                 ["spherical", "cylindrical", "cartesian"][axes - 1])
    values, _, header = draw("mass", "--project", f"{random.uniform(0, 180)},{seed * 50}",
                             "--pixels", random.integers(16, 300))
    assert integral(values, header) == pytest.approx(mass.sum(), rel=0.01)
    assert np.nanmin(values) >= 0


@pytest.mark.parametrize("kind", ["shells", "rings", "lumps"])
def test_a_close_up_has_the_same_column(draw, tmp_path, kind):
    write_ball(tmp_path / "final.h5", kind)
    values, (a, b), _ = draw("volume", "--project", 70, "--region", "0.3pc,0.35pc,-0.52pc,-0.5pc")
    assert values / PC == pytest.approx(chord(a, b), rel=0.015)


@pytest.mark.parametrize("kind", ["shells", "rings", "lumps"])
def test_a_part_of_a_map_holds_its_share(draw, tmp_path, kind):
    """Whole maps are scaled to the total, so only a part shows that the smoothing keeps it."""
    total = write_ball(tmp_path / "final.h5", kind)
    values, _, header = draw("mass", "--project", 50, "--region", "0,1.5pc,-1.5pc,0")
    assert integral(values, header) == pytest.approx(total / 4, rel=2e-3)


def test_ions_give_columns_emission_measures_and_ratios(draw, tmp_path):
    total = write_ball(tmp_path / "final.h5", "shells")
    for quantity, expected in [("mass/Fe/24", 0.15), ("column/Fe/25", 0.1 / IRON_G),
                               ("em/fe", 0.5 / IRON_G)]:
        values, _, header = draw(quantity)
        assert integral(values, header) == pytest.approx(expected * total, rel=1e-3)
    for options in [("column/Fe/25:column/Fe/24",), ("ions/Fe/25:ions/Fe/24", "--project", "x"),
                    ("ions/Fe/25:ions/Fe/24", "--slice", "x")]:
        values, _, header = draw(*options)
        assert values[np.isfinite(values)] == pytest.approx(2 / 3) and "BUNIT" not in header


def test_weights_and_selections(draw, tmp_path):
    """The near half has a value of 1 and thrice the electrons; only the far half has iron."""
    write_ball(tmp_path / "final.h5", "lumps", q=lambda x, y, z: z > 0,
               electron_density=lambda x, y, z: 1 + 2 * (z > 0),
               mass_fractions__O=lambda x, y, z: 0 * z + 0.5,
               mass_fractions__Fe=lambda x, y, z: 0.5 * (z < 0))
    for options, mean in [((), 0.5), (("--weight", "em/O"), 0.75), (("--weight", "em/Fe"), 0),
                          (("--where", "position/2>0 AND density < 1"), 1)]:
        values, (a, b), _ = draw("q", "--project", "z", *options)
        assert values[np.hypot(a, b) < 0.9] == pytest.approx(mean, abs=0.005)


def test_means_of_ionization_follow_the_element(draw, refusal, tmp_path):
    """The near half has thrice the iron, and the side x > 0 has none."""
    write_ball(tmp_path / "final.h5", "lumps", mean_charge__Fe=lambda x, y, z: 10 + 4 * (z > 0),
               mass_fractions__Fe=lambda x, y, z: (0.1 + 0.2 * (z > 0)) * (x < 0))
    for options, mean in [((), 13), (("--weight", "mass"), 12)]:
        values, (a, b), _ = draw("mean_charge/Fe", "--project", "z", *options)
        grey, inside = fits.getdata(tmp_path / "q.fits", "GREY"), np.hypot(a, b) < 0.9
        assert values[inside & (a < 0)] == pytest.approx(mean, abs=0.02)
        assert grey[inside & (a > 0.2)].all() and np.isnan(values[a > 0.2]).all()
    assert "none of that element" in refusal("map", tmp_path, "--quantity", "mean_charge/Fe",
                                             "--where", "position/0 > 0",
                                             "--out", tmp_path / "none.png")


def test_unheated_gas_is_grey_and_dilutes_nothing(draw, tmp_path):
    write_ball(tmp_path / "final.h5", "shells", di__Fe=lambda r, y, z: -3 * (r < 0.5),
               peak_electron_temperature=lambda r, y, z: np.where(r < 0.5, 1e7, 1e4))
    values, (a, b), _ = draw("di/Fe", "--project", "x")
    grey, radius = fits.getdata(tmp_path / "q.fits", "GREY"), np.hypot(a, b)
    assert values[radius < 0.48] == pytest.approx(-3)
    assert grey[(radius > 0.55) & (radius < 1)].all() and not grey[radius > 1.1].any()


@pytest.mark.parametrize("kind, angles", [("lumps", (60, 45)), ("lumps", (140, 200)),
                                          ("rings", (60, 45)), ("wedges", (140, 200))])
def test_views_from_any_angle(draw, tmp_path, kind, angles):
    slope = np.array([0.5, -0.7, 1]) if kind == "lumps" else np.array([0, 0, 1])
    write_ball(tmp_path / "final.h5", kind, q=lambda *place: slope @ place)
    right, up, out = (slope @ axis for axis in basis(*angles))
    direction = "%d,%d" % angles
    values, (a, b), header = draw("q", "--project", direction)
    assert abs(values - right * a - up * b)[np.hypot(a, b) < 0.9].max() < 0.02
    assert (header["INCLIN"], header["AZIMUTH"], header["WEIGHT"]) == (*angles, "mass")
    values, (a, b), _ = draw("q", "--slice", direction + "=0.6pc")
    assert abs(values - right * a - up * b - out * 0.6)[np.hypot(a, b) < 0.7].max() < 0.03
    assert np.isnan(values[np.hypot(a, b) > 0.95]).all()


def test_a_tilted_ring_is_an_ellipse(draw, tmp_path):
    place = lattice((0.97, 1.03, 8), (0.47, 0.53, 8))
    write_result(tmp_path / "final.h5", place * PC, {"mass": np.ones(64)}, "cylindrical")
    values, (a, b), _ = draw("mass", "--project", 60)
    weights, middle = np.nan_to_num(values), 0.5 * np.sin(np.pi / 3)
    moments = [np.average(moment, weights=weights) for moment in (a, b, a**2, (b - middle)**2)]
    assert moments == pytest.approx([0, middle, 1 / 2, 1 / 8], abs=0.005)


def test_shells_are_sliced_off_centre(draw, tmp_path):
    write_ball(tmp_path / "final.h5", "shells", q=lambda r, y, z: r)
    values, (a, b), _ = draw("q", "--slice", "x=0.6pc", "--scale", "linear")
    assert abs(values - np.sqrt(a**2 + b**2 + 0.36))[np.hypot(a, b) < 0.75].max() < 0.003


@pytest.mark.parametrize("kind", ["shells", "rings", "lumps"])
def test_profiles(iontrace, draw, tmp_path, kind):
    write_ball(tmp_path / "final.h5", kind, q=lambda *place: np.linalg.norm(place, axis=0))
    values, (r,), _ = draw("q", "--profile")
    assert abs(values - r).max() < 0.5 * (r[1] - r[0])
    iontrace("map", tmp_path, "--quantity", "mass", "--profile", "--pixels", 240,
             "--out", tmp_path / "p.csv")
    table = read_csv(tmp_path / "p.csv")
    r, column = table["projected radius (pc)"], table["mass (g/cm^2)"] / (RHO * PC)
    assert column[r < 0.85] == pytest.approx(chord(r, 0)[r < 0.85], rel=0.015)


def test_sky_coordinates(iontrace, tmp_path):
    """A clump 2 pc right of the centre and 1 pc above it lies to the west and north."""
    clump = lattice(*[(-0.1, 0.1, 6)] * 3) + [3, 5, 1.5]
    write_result(tmp_path / "final.h5", clump * PC, {"mass": np.ones(216)})
    iontrace("map", tmp_path, "--quantity", "mass", "--project", "y", "--centre", "1pc,0,0.5pc",
             "--distance", "8kpc", "--sky", "287.78,-49.1", "--pixels", 99,
             "--out", tmp_path / "s.fits")
    values, header = fits.getdata(tmp_path / "s.fits", header=True)
    pixel = [np.average(at, weights=np.nan_to_num(values)) for at in np.indices(values.shape)[::-1]]
    east, north = SkyCoord(287.78, -49.1, unit="deg").spherical_offsets_to(
        WCS(header, fix=False).pixel_to_world(*pixel))
    assert (east.rad, north.rad) == pytest.approx((-2 / 8000, 1 / 8000), rel=1e-3)
    linear = WCS(header, key="A", fix=False)
    assert [length.to_value("pc") for length in linear.pixel_to_world(*pixel)] == \
        pytest.approx([2, 1], rel=1e-3)


def test_frames_share_one_scale_and_region(iontrace, tmp_path):
    place = lattice((-1, 1, 10), (-1, 1, 10))
    for name, size, value in [("frame_000000", 1, np.nan), ("frame_000005", 1, 3),
                              ("frame_000010", 3, 5), ("final", 2, 9)]:
        write_result(tmp_path / f"{name}.h5", place * size * PC, {"q": np.full(100, value)})
    options = ("map", tmp_path, "--quantity", "q", "--frames", "--pixels", 50, "--out")
    assert "Left out 1 of 4" in iontrace(*options, tmp_path / "q.png").stdout
    pictures = [np.asarray(Image.open(tmp_path / f"q_{name}.png").convert("RGB"), int)
                for name in ("000005", "000010", "final")]
    lightness = [picture[550, 650].sum() for picture in pictures]
    assert lightness[0] < 150 < lightness[1] < 600 < lightness[2]
    bars = np.array([picture[150:900, -150:] for picture in pictures])
    assert (bars == bars[0]).all()
    assert "q_000005.png: already exists" in iontrace(*options, tmp_path / "q.png", status=1).stderr
    iontrace(*options, tmp_path / "q.fits")
    assert read_fits(tmp_path / "q_000005.fits")[1].max() > 2.7


def test_the_reducer_draws_what_the_command_does(iontrace, tmp_path):
    out = tmp_path / "result"
    run = ("run", SAMPLE, "--out", out, "--elements", "Fe", "--reducers", "ionization,map",
           "--set", "map.pixels=32", "--set", "map.format=fits", "--force")
    iontrace(*run, "--every", 100, "--set", "map.quantities=di/Fe, ions/Fe/25:ions/Fe/24", ranks=2)
    assert len(list(out.glob("*.map.di_Fe.fits"))) == 4
    assert (out / "final.map.ions_Fe_25-ions_Fe_24.fits").exists()
    iontrace("map", out / "frame_000100.h5", "--pixels", 32, "--out", out / "mine.fits")
    assert (out / "mine.fits").read_bytes() == (out / "frame_000100.map.di_Fe.fits").read_bytes()

    message = iontrace(*run, "--every", 100, "--set", "map.quantities=di/Xx", ranks=2, status=1)
    assert '"Xx" is no element' in message.stderr and (out / "final.map.di_Fe.fits").exists()
    assert "could not be drawn" in iontrace(*run, "--set", "map.quantities=di/Xx").stdout
    assert json.loads((out / "summary.json").read_text())["map"] == {"drawn": 0, "failed": 1}
    assert [path.name for path in out.glob("*.fits")] == ["mine.fits"]


def test_a_run_that_draws_can_be_resumed(iontrace, tmp_path):
    files = sorted(SAMPLE.glob("*part*"))
    options = ("--out", tmp_path, "--elements", "H", "--reducers", "ionization,map", "--every", 10,
               "--set", "map.quantities=density", "--set", "map.pixels=16",
               "--set", "checkpoint.seconds=1e-9")
    iontrace("run", *files[:13], *options)
    iontrace("run", *files[:25], *options, "--resume", "--set", "map.pixels=20")
    assert len(list(tmp_path.glob("*.png"))) == 4
    assert json.loads((tmp_path / "summary.json").read_text())["frames"] == 3


@pytest.mark.parametrize("position, geometry", [
    ([[0]], "spherical"), ([[0, 0]], "cylindrical"), ([[5, 5]] * 40, "cylindrical"),
    ([[1e18, 2, 3]] * 2, "cartesian"), ([[0, 0], [3e38, -3e38]], "cylindrical")])
def test_degenerate_results_keep_their_mass(draw, tmp_path, position, geometry):
    ones = np.ones(len(position))
    write_result(tmp_path / "final.h5", position, {"mass": ones, "q": 7 * ones}, geometry)
    values, _, header = draw("mass", "--project", 30)
    assert integral(values, header) == pytest.approx(len(position))
    for view in [("--profile",), ("--profile", "--project", "x"), ("--project", "x")]:
        assert np.nanmax(draw("q", *view)[0]) == pytest.approx(7)


def test_gas_that_a_distribution_leaves_out_does_not_stretch_its_axes(iontrace, tmp_path):
    write_result(tmp_path / "final.h5", None, {
        "mass": [1.0, 1.0], "electron_temperature": [100, 2e7], "shock_age": [0, 2e10]})
    iontrace("distribution", tmp_path, "--quantity", "mass", "--out", tmp_path / "one.fits")
    assert fits.getdata(tmp_path / "one.fits").tolist() == [[0, 0, 0], [0, 1, 0], [0, 0, 0]]


def test_distributions_are_weighted_histograms(iontrace, tmp_path):
    random = np.random.default_rng(5)
    temperature, age, electrons, iron = np.float32(
        10**random.uniform([5, 9, -1, -2], [8, 12, 1, 0], (2000, 4))).T
    age[:500] = 0
    mass = random.uniform(1e30, 2e30, 2000)
    write_result(tmp_path / "final.h5", None, {
        "mass": mass, "electron_temperature": temperature, "shock_age": age,
        "electron_density": electrons, "mass_fractions/Fe": iron})
    measure = mass * electrons * iron / IRON_G
    options = ("distribution", tmp_path, "--quantity", "em/Fe", "--dex", 0.5, "--out")
    said = iontrace(*options, tmp_path / "both.fits").stdout
    assert f"Left out {100 * measure[:500].sum() / measure.sum():.3g}%" in said
    expected = np.histogram2d(np.log10(age[500:]), np.log10(temperature[500:]), 8,
                              [(8.5, 12.5), (4.5, 8.5)], weights=measure[500:])[0]
    values, header = fits.getdata(tmp_path / "both.fits", header=True)
    assert values == pytest.approx(expected, rel=1e-4)
    assert np.array(WCS(header, fix=False).pixel_to_world_values(0, 0)) == \
        pytest.approx([4.75, 8.75])
    iontrace(*options, tmp_path / "one.csv", "--over", "electron_temperature")
    centres, sums = read_csv(tmp_path / "one.csv").values()
    assert centres == pytest.approx(np.arange(4.75, 8.5, 0.5))
    assert sums == pytest.approx(
        np.histogram(np.log10(temperature), 8, (4.5, 8.5), weights=measure)[0], rel=1e-4)
    iontrace(*options, tmp_path / "both.png")
    assert len(Image.open(tmp_path / "both.png").getcolors(1 << 20)) > 300


@pytest.mark.parametrize("words, options, status", [
    ('"Xx" is no element', "map --quantity column/Xx/3", 1),
    ('"Iron" is no element', "map --quantity ions/Iron/3", 1),
    ('"27" is no ion of Fe; give a charge from 0 to 26', "map --quantity column/Fe/27", 1),
    ("O among --elements", "map --quantity column/O/7", 1),
    ("selection is empty: no tracer is left by \"density>1\", as density is from 1e-24",
     "map --quantity mass --where density>1", 1),
    ('"density>>1" is no condition', "map --quantity mass --where density>>1", 2),
    ("with any weight", "map --quantity density --project x --weight em/Si", 1),
    ("takes no weight", "map --quantity density --weight em", 2),
    ("projected, not sliced", "map --quantity mass --slice x", 2),
    ("two amounts", "map --quantity mass:density", 2),
    ("not both", "map --project x --slice y", 2),
    ("0 to 180 degrees", "map --project 200", 2),
    ("need a distance", "map --sky 1,2", 2),
    ("RA,DEC in degrees", "map --distance 1kpc --sky 19:11", 2),
    ("the centre must be there", "map --quantity mass --centre 0,0,1pc", 2),
    ("--every", "map --frames", 1),
    ("none of it has any Si emission measure", "distribution --quantity em/Si", 1),
    ("is no amount", "distribution --quantity density", 2),
    ("one quantity or two", "distribution --over a,b,c", 2)])
def test_refusals(refusal, tmp_path, words, options, status):
    write_ball(tmp_path / "final.h5", "shells")
    assert words in refusal(*options.split(), tmp_path, "--out", tmp_path / "q.png", status=status)


def test_means_need_masses(refusal, tmp_path):
    write_ball(tmp_path / "final.h5", "shells")
    with h5py.File(tmp_path / "final.h5", "a") as result:
        del result["mass"]
    assert "no tracer masses" in refusal("map", tmp_path, "--quantity", "density", "--project", "x",
                                         "--out", tmp_path / "q.png")


def test_profile_over_the_mass_coordinate(iontrace, refusal, tmp_path):
    """Shells of 3, 1 and 4 Msun from the inside out, stored in another order."""
    sun = units.Msun.to("g")
    path = write_result(tmp_path / "final.h5", np.array([[9], [1], [2]]) * PC,
                        {"mass": np.array([4, 3, 1]) * sun, "q": [30, 10, 20]}, "spherical")

    def profile(*options):
        iontrace("map", path, "--quantity", "q", "--profile", "--over", "mass", "--pixels", 16,
                 *options, "--out", tmp_path / "p.csv", "--force")
        return read_csv(tmp_path / "p.csv").values()

    mass, value = profile()
    assert mass == pytest.approx(np.arange(16) / 2 + 0.25, rel=1e-4)
    assert value == pytest.approx([10] * 6 + [20] * 2 + [30] * 8)
    mass, value = profile("--region", "2.95Msun,4.55Msun", "--where", "q < 25")
    assert value[:10] == pytest.approx([15] + [20] * 9, rel=1e-3) and np.isnan(value[11:]).all()
    assert "is not a mass" in refusal("map", path, "--profile", "--over", "mass", "--region",
                                      "0,1pc", "--out", tmp_path / "x.csv", status=2)
