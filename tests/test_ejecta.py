"""From a 3D FLASH run of layered ejecta to an iron map. $EJECTA_TRACERS sets the run's size.

A uniform ball expands freely while a reverse shock runs into it and compresses it fourfold. A place
is a tracer's first position in units of the ball's radius.
"""

import os

import h5py
import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from coulomb_reference import (AMU_G, WEIGHTS, electrons_behind, integrate_mixture,
                               shocked_temperature)
from flash_files import usual_columns, write_dump

TRACERS = int(os.environ.get("EJECTA_TRACERS", 5000))
TIME = np.geomspace(1e10, 2.5e10, 40)
FRONT = np.linspace(1, 0.3, len(TIME))  # the radius of the shock's place
SPEED, MASS, FIRST_TEMPERATURE, INPUT_MU = 3e8, 6e33, 9e4, 0.61
SHOCK_SPEED = SPEED * (FRONT[0] - FRONT[-1]) / np.log(TIME[-1] / TIME[0])
FIRST_DENSITY = MASS / (4 / 3 * np.pi * (SPEED * TIME[0]) ** 3)

SPECIES = {"o16": ("O", 8), "si28": ("Si", 14), "ni56": ("Fe", 26)}
SYMBOLS, CHARGES = zip(*SPECIES.values())
LAYERS = np.array([[0, 0, 1], [0, 0.7, 0.3], [0.9, 0.1, 0]])  # mass fractions, from the inside out
NUCLEI = LAYERS / [WEIGHTS[symbol] for symbol in SYMBOLS]  # in one atomic mass unit
MU = 1 / (NUCLEI @ np.add(CHARGES, 1))
BEHIND = shocked_temperature("H", 1, SHOCK_SPEED) * MU / (WEIGHTS["H"] / 2)


def layer_at(place):
    """A plume of the core reaches out along x."""
    radius = np.linalg.norm(place, axis=-1)
    return np.where(place[..., 0] > 0.95 * radius, 0, np.digitize(radius, [0.5, 0.7]))


def first_shocked_snapshot(place):
    return np.searchsorted(-FRONT, -np.linalg.norm(place, axis=-1))


def write_ejecta(directory, place):
    radius, layer = np.linalg.norm(place, axis=1), layer_at(place)
    hit = first_shocked_snapshot(place)
    species = dict(zip(SPECIES, LAYERS[layer].T))
    hot = BEHIND[layer] * (TIME.take(hit, mode="clip") / TIME[0]) ** 2
    directory.mkdir()
    for s, (now, front) in enumerate(zip(TIME, FRONT)):
        shocked, growth = s >= hit, now / TIME[0]
        squeezed = np.where(shocked, np.cbrt(0.75 * front ** 3 + 0.25 * radius ** 3) / radius, 1)
        velocity = SPEED * squeezed * place.T
        temperature = np.where(shocked, hot, FIRST_TEMPERATURE) / growth ** 2
        columns = usual_columns(np.arange(len(place)) + 1, temperature * INPUT_MU / MU[layer],
                                FIRST_DENSITY * np.where(shocked, 4, 1) / growth ** 3,
                                velocity * now, velocity, **species)
        write_dump(directory / f"ejecta_hdf5_part_{s:04d}", now, columns, step=s + 1, dimensions=3,
                   domain=[(-1e19, 1e19)] * 3, parameters={"eos_singlespeciesa": INPUT_MU})
    return directory


def integrate_tracer(rates, layer, hit, shock_time):
    """The last ion fractions and electron temperature of a tracer that starts singly ionized."""
    shares = NUCLEI[layer] / NUCLEI[layer].sum()
    ions = {symbol: share * np.eye(z + 1)[1]
            for symbol, z, share in zip(SYMBOLS, CHARGES, shares) if share > 0}

    def cold(time):
        growth = time / TIME[0]
        return (FIRST_TEMPERATURE / growth ** 2,
                FIRST_DENSITY * NUCLEI[layer].sum() / AMU_G / growth ** 3)

    def hot(time):
        return BEHIND[layer] * (TIME[hit] / time) ** 2, 4 * cold(time)[1]

    ions, t_e = integrate_mixture(rates, ions, cold, TIME[[0, hit - 1]], FIRST_TEMPERATURE)
    if hit < len(TIME):
        # The snapshots do not resolve the shock, so it is a jump, as docs/equations.md says.
        ions, t_e = integrate_mixture(rates, ions, cold, (TIME[hit - 1], shock_time), t_e)
        ahead, behind = cold(shock_time), hot(TIME[hit])
        rest = ahead[0] * (behind[1] / ahead[1]) ** (2 / 3)
        speed = SHOCK_SPEED * np.cbrt(4 * ahead[1] / behind[1])  # from the rise of T / n^(2/3)
        t_e = electrons_behind(ions, behind[0], rest, (4e7 / speed) ** 2)
        ions, t_e = integrate_mixture(rates, ions, lambda time: np.add(behind, 0 * time),
                                      (shock_time, TIME[hit]), t_e, rest=rest / behind[0])
        ions, t_e = integrate_mixture(rates, ions, hot, TIME[[hit, -1]], t_e, rest=rest / behind[0])
    return {symbol: each / each.sum() for symbol, each in ions.items()}, t_e


@pytest.fixture(scope="module")
def place():
    random = np.random.default_rng(1)
    direction = random.normal(size=(TRACERS, 3))
    length = np.linalg.norm(direction, axis=1, keepdims=True)
    return direction / length * np.cbrt(random.random((TRACERS, 1)))


@pytest.fixture(scope="module")
def result(iontrace, place, tmp_path_factory):
    out = tmp_path_factory.mktemp("ejecta") / "result"
    iontrace("run", write_ejecta(out.with_name("flash"), place), "--out", out,
             "--elements", "O,Si,Fe", "--set", "initial.state=singly-ionized")
    iontrace("rates", "--out", out.with_name("rates.h5"))
    return out


@pytest.mark.parametrize("layer, hit", [
    (0, 3), (0, 30), (0, 40), (1, 18), (1, 27), (2, 2), (2, 15)])
def test_sampled_tracers_match_scipy(result, place, layer, hit):
    rows = np.flatnonzero((layer_at(place) == layer) & (first_shocked_snapshot(place) == hit))
    shock_time = TIME[hit - 1:hit + 1].mean()  # the dumps are one step apart, and so not timed
    ions, t_e = integrate_tracer(result.with_name("rates.h5"), layer, hit, shock_time)
    with h5py.File(result / "final.h5") as file:
        ion_error = max(abs(file["ions"][name][:][rows] - ions[name]).max() for name in ions)
        t_e_error = abs(file["electron_temperature"][:][rows] / t_e - 1).max()
        found_time = file["shock_time"][:][rows]
    print(f"{len(rows)} tracers: ions within {ion_error:.1e}, T_e within {t_e_error:.1e}")
    assert ion_error < 1e-3 and t_e_error < 1e-3  # most of it from the spacing of the snapshots
    assert found_time == pytest.approx(shock_time if hit < len(TIME) else np.nan, nan_ok=True)


def test_the_projected_map_holds_the_iron_and_shows_its_plume(iontrace, result, place):
    path = result.with_name("iron.fits")
    iontrace("map", result, "--quantity", "mass/Fe", "--project", "z", "--pixels", 200,
             "--out", path)
    column, header = fits.getdata(path, header=True)
    unit = units.Unit(header["CUNIT1"]).to("cm")
    pixels = np.nan_to_num(column) * header["CDELT1"] * header["CDELT2"] * unit ** 2
    x = header["CRVAL1"] + header["CDELT1"] * (np.arange(pixels.shape[1]) + 1 - header["CRPIX1"])
    with h5py.File(result / "final.h5") as file:
        iron = file["mass"][:] * LAYERS[layer_at(place), 2]
        centre = np.average(file["position"][:, 0] / unit, weights=iron)
    plume = (1 - 0.95) / 2
    truth = MASS * (plume + (1 - plume) * (0.5 ** 3 + 0.3 * (0.7 ** 3 - 0.5 ** 3)))
    print(f"the map holds {pixels.sum() / iron.sum():.5f} of the tracers' iron, "
          f"and {pixels.sum() / truth:.4f} of the ball's")
    assert pixels.sum() == pytest.approx(iron.sum(), rel=1e-3)
    assert pixels.sum() == pytest.approx(truth, rel=0.05)
    assert np.average(x, weights=pixels.sum(axis=0)) == pytest.approx(centre, rel=0.01)


@pytest.mark.parametrize("quantity", ["di/Fe", "mean_charge/Fe", "ions/Fe/24",
                                      "ionization_temperature/Fe", "mean_charge/Si:mean_charge/Fe"])
@pytest.mark.parametrize("view", [("--slice", "z"), ("--project", "z"), ("--profile",)])
def test_the_oxygen_layer_shows_no_iron(iontrace, result, tmp_path, quantity, view):
    def draw(name, *options):
        iontrace("map", result, "--quantity", quantity, *view, "--pixels", 40, *options,
                 "--out", tmp_path / name)
        return fits.getdata(tmp_path / name)
    element = quantity.split(":")[0].split("/")[1]
    weight = () if "--slice" in view else ("--weight", f"mass/{element}")
    values = draw("default.fits")
    assert np.isfinite(values).any()
    np.testing.assert_array_equal(
        values, draw("chosen.fits", "--where", "mass_fractions/Fe > 0", *weight))


def test_a_selection_takes_places_as_columns_of_position(iontrace, result, tmp_path):
    iontrace("map", result, "--quantity", "density", "--where", "position/1 > 0.5 pc",
             "--pixels", 40, "--out", tmp_path / "up.fits")
    values = fits.getdata(tmp_path / "up.fits")
    assert np.isnan(values[:20]).all() and np.isfinite(values[20:]).any()
