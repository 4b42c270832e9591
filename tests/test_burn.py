"""Burning, against published rates, statistical equilibrium and CVODE."""

import h5py
import numpy as np
import pytest
from scipy import constants
from scipy.optimize import brentq

from explosions import ISOTOPES, explosions, isotopes
from flash_files import usual_columns, write_dump, write_run
from runs import OFTEN, results, summary
from insitu_jobs import Jobs, ends

A = np.array([4, *range(12, 57, 4)])
BINDING_MEV = np.array([28.296, 92.162, 127.619, 160.645, 198.257, 236.537, 271.780, 306.717,
                        342.052, 375.475, 411.469, 447.701, 483.995])
PARTITION = {5e9: [1, 1, 1, 1.11, 1.21, 1.08, 1.03, 1.05, 1, 1.49, 2, 1.74, 1.01],
             7e9: [1, 1, 1, 1.34, 1.53, 1.27, 1.14, 1.22, 1.04, 2.35, 3, 2.51, 1.08]}
BURN = ("--reducers", "burn")
CARBON_OXYGEN = ("--set", "burn.initial=c12:0.5,o16:0.5")
UNSCREENED = ("--set", "burn.screening=no")


@pytest.fixture
def burn(iontrace, write_histories, tmp_path):
    """burn(*options, **datasets) gives the final mass fractions, and leaves tmp_path/out."""
    def run(*options, **datasets):
        iontrace("run", write_histories(tmp_path / "in.h5", **datasets), "--out", tmp_path / "out",
                 "--force", *BURN, *options)
        return isotopes(tmp_path / "out")
    return run


def held(temperature, density, seconds):
    temperature, density = np.broadcast_arrays(np.atleast_1d(temperature), density)
    return {"time": [0, seconds], "temperature": [temperature] * 2, "density": [density] * 2}


def ion_sphere_energy(temperature, density):
    """Each isotope's Coulomb free energy over kT, by Slattery, Doolen and DeWitt's (1982) fit."""
    radius_m = (4 * np.pi / 3 * density * 1e6 * constants.N_A / 2)**(-1 / 3)
    coupling = (A / 2)**(5 / 3) * constants.e**2 / (
        4 * np.pi * constants.epsilon_0 * radius_m * constants.k * temperature)
    return (-0.897744 * coupling + 3.80172 * coupling**0.25 - 0.75824 * coupling**-0.25
            - 0.81487 * np.log(coupling) - 2.5820)


def statistical_equilibrium(temperature, density):
    """Saha's equation, for a chemical potential that is proportional to A."""
    kt, mass_kg = constants.k * temperature, A * constants.atomic_mass
    quantum_per_m3 = (2 * np.pi * mass_kg * kt / constants.h**2)**1.5
    ln_x = (np.log(PARTITION[temperature] * quantum_per_m3 * mass_kg / (1e3 * density))
            + BINDING_MEV * 1e6 * constants.e / kt)
    potential = brentq(lambda mu: np.logaddexp.reduce(ln_x + mu * A), -100, 0, xtol=1e-14)
    return np.exp(ln_x + potential * A)


@pytest.mark.parametrize("solver", ["fast", "cvode"])
@pytest.mark.parametrize("fuel", ["c12:0.5,o16:0.5", "he4:1", "ni56:1"])
def test_it_relaxes_to_statistical_equilibrium(burn, solver, fuel):
    states = [(5e9, 1e7), (5e9, 1e9), (7e9, 1e7), (7e9, 3e8)]
    found = burn("--solver", solver, "--set", f"burn.initial={fuel}", *UNSCREENED,
                 **held(*np.transpose(states), 1000))
    expected = np.array([statistical_equilibrium(*state) for state in states])
    # Binding energies are rounded to 0.5 keV, and he4's counts 14 times in ni56: up to 1.6%.
    assert found == pytest.approx(expected, rel=0.02, abs=1e-30)
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fuel, product, flow, margin", [
    ("he4:1", "c12", 2.4358e-10 * 1e10 / 4**3 / 6, 1e-3),
    ("he4:0.5,c12:0.5", "o16", 7.1105e-2 * 1e5 / 8 / 24, 1e-3),
    ("he4:0.5,si28:0.5", "s32", 4.4737 * 1.22 * 1e5 / 8 / 56, 0.02),
    ("he4:0.5,fe52:0.5", "ni56", 3.9970e-6 * 2400 * 1e5 / 8 / 104, 0.3)])
def test_the_rates_are_reaclibs(burn, fuel, product, flow, margin):
    """REACLIB's values at 3e9 K. What the links add is quoted without partition functions."""
    made = burn("--set", f"burn.initial={fuel}", *UNSCREENED, **held(3e9, 1e5, 1e-10))[0]
    index = ISOTOPES.index(product)
    assert made[index] / A[index] / 1e-10 == pytest.approx(flow, rel=margin)


def test_strong_screening_follows_another_fit(burn):
    gas = held(6e8, 2e9, 1e-3)
    screened, bare = (burn("--set", "burn.initial=c12:1", *option, **gas)[0, 2:].sum()
                      for option in ((), UNSCREENED))
    energy = ion_sphere_energy(6e8, 2e9)
    assert 2 * energy[1] - energy[4] > 5
    assert np.log(screened / bare) == pytest.approx(2 * energy[1] - energy[4], rel=0.01)


def test_screening_shifts_the_equilibrium(burn):
    """Ratios such as fe52^2 / (cr48 ni56) do not depend on the chemical potential."""
    screened, bare = (np.log(burn(*CARBON_OXYGEN, *option, **held(7e9, 5e9, 1))[0, 6:])
                      for option in ((), UNSCREENED))
    assert np.diff(screened - bare, 2) == pytest.approx(
        -np.diff(ion_sphere_energy(7e9, 5e9)[6:], 2), rel=0.02)


def jumps(rng):
    """Samples that are unrelated to each other, and some beyond the table."""
    return {**explosions(rng, 4, 150), "time": [0, 1e-3, 0.1, 2],
            "temperature": 10**rng.uniform(7.5, 10.1, (4, 150)),
            "density": 10**rng.uniform(4, 9.5, (4, 150))}


def flashes(rng):
    """Fuel that is first seen far hotter than it can stand, and then cools."""
    return {**explosions(rng, 2, 300), "temperature": rng.uniform([[2e9], [1e9]], 4.5e9, (2, 300)),
            "density": 10**rng.uniform(7, 9.5, (2, 300))}


def ages(rng):
    return {**explosions(rng, 2, 40),
            **held(rng.uniform(1e9, 5e9, 40), 10**rng.uniform(7, 9.7, 40), 1e4)}


@pytest.mark.parametrize("make", [lambda rng: explosions(rng, 20, 80),
                                  lambda rng: explosions(rng, 400, 30), jumps, flashes, ages])
def test_the_solvers_agree_and_conserve_mass(burn, make):
    histories = make(np.random.default_rng(3))
    truth = burn("--solver", "cvode", "--tolerance", 1e-5, **histories)
    assert truth[:, -1].max() > 0.5
    for solver in "fast", "cvode":
        found = burn("--solver", solver, **histories)
        assert np.abs(found - truth).max() <= 1e-4
        assert np.abs(found.sum(axis=1) - 1).max() <= 1e-6 and found.min() >= 0


def test_logarithms_are_linear_between_samples(burn):
    def ramp(samples):
        part = np.linspace(0, 1, samples)
        return burn(*CARBON_OXYGEN, "--set", "burn.min_temperature=3e9", time=part,
                    temperature=5e9 * 0.2**part[:, None], density=1e8 * 0.01**part[:, None])
    assert ramp(2)[0, -1] > 0.1
    assert ramp(2) == pytest.approx(ramp(100), abs=1e-4)


def test_cold_tracers_keep_their_fuel_and_totals_add_up(burn, tmp_path):
    mass = np.array([1e30, 2e30, 3e30])
    found = burn(*CARBON_OXYGEN, "--set", "burn.min_temperature=2.5e9", mass=mass,
                 **held([2.4e9, 5e9, 2e10], 1e8, 1))
    assert found[0].tolist() == [0, 0.5, 0.5] + [0] * 10
    energy = (found - found[0]) @ (BINDING_MEV / A) * 1e13 * constants.e * constants.N_A
    with h5py.File(tmp_path / "out/final.h5") as result:
        assert result["nuclear_energy"][:] == pytest.approx(energy, rel=1e-3)
    totals = summary(tmp_path / "out")["burn"]
    assert [totals["yields_g"][name] for name in ISOTOPES] == pytest.approx(mass @ found)
    assert totals["energy_erg"] == pytest.approx(mass @ energy, rel=1e-3)
    assert (totals["hot_tracers"], totals["tracers_above_table"]) == (2, 1)


def test_totals_need_masses(burn, tmp_path):
    burn(*CARBON_OXYGEN, **held(3e9, 1e7, 1))
    assert "yields_g" not in summary(tmp_path / "out")["burn"]
    assert "have no masses" in (tmp_path / "out/summary.json").read_text()


@pytest.fixture(scope="module")
def flash(tmp_path_factory):
    """Particle files with species columns, whose tracers come and go."""
    rng, folder = np.random.default_rng(4), tmp_path_factory.mktemp("explosion")
    run = explosions(rng, 24, 70)
    for s, time in enumerate(run["time"]):
        rows = rng.permutation(min(70, 40 + 5 * s))[3:]
        species = {name: 0.9 * run[f"isotopes/{name}"][rows] for name in ISOTOPES[:7]}
        write_dump(folder / f"sn_hdf5_part_{s:04}", time, usual_columns(
            rows + 1, run["temperature"][s, rows], run["density"][s, rows], mass=1e30 + 1e28 * rows,
            ne22=0.04, fe56=0.06, **species), step=s + 1)
    return sorted(folder.iterdir())


@pytest.mark.parametrize("solver", ["fast", "cvode"])
def test_the_bits_do_not_depend_on_how_it_is_run(iontrace, flash, tmp_path, solver):
    def run(out, inputs, *options, ranks=None):
        iontrace("run", *inputs, "--out", tmp_path / out, *BURN, "--solver", solver, *options,
                 ranks=ranks)
        return results(tmp_path / out)["final.h5"]

    whole = run("whole", flash, "--threads", 1)
    assert run("threads", flash, "--threads", 3, "--set", "run.block_snapshots=5") == whole
    assert run("ranks", flash, "--every", 7, ranks=3) == whole
    run("resumed", flash[:9], *OFTEN)
    assert run("resumed", flash, "--resume", ranks=2) == whole
    assert summary(tmp_path / "resumed")["resumed_snapshots"] == 9
    iontrace("pack", *flash, "--out", tmp_path / "store")
    run("stored", [tmp_path / "store"])
    assert np.array_equal(isotopes(tmp_path / "stored"), isotopes(tmp_path / "whole"))


def test_a_hosts_isotopes_arrive_in_situ(tmp_path):
    """The host's gas is too cold to burn. It starts with 0.1 of ni56 and 0.01 of fe54."""
    with Jobs(tmp_path) as jobs:
        host, listener = jobs.host(steps=4), jobs.listen(*BURN)
        ends(host), ends(listener)
        with h5py.File(jobs.out / "final.h5") as result:
            assert np.median(result["isotopes/ni56"]) == pytest.approx(0.1)
            assert result["inert/Fe"][:] == pytest.approx(0.01, abs=1e-6)


def test_from_explosion_to_remnant(iontrace, write_histories, flash, tmp_path):
    remnant = write_histories(tmp_path / "remnant.h5", **held(np.full(70, 2e7), 1e-24, 1e10))
    iontrace("run", *flash, "--out", tmp_path / "yields", *BURN)
    iontrace("run", remnant, "--out", tmp_path / "result",
             "--set", f"composition.table={tmp_path}/yields")
    made = dict(zip(ISOTOPES, isotopes(tmp_path / "yields").T))
    assert sum(made.values()) == pytest.approx(0.9, abs=1e-6) and made["ni56"].max() > 0.5
    expected = {"Fe": made["ni56"] + 0.06, "Ne": made["ne20"] + 0.04, "Cr": made["fe52"],
                "Ti": made["cr48"], "Ca": made["ca40"] + made["ti44"], "O": made["o16"]}
    with h5py.File(tmp_path / "result/final.h5") as result:
        for element, fraction in expected.items():
            assert result["mass_fractions"][element][:] == pytest.approx(fraction, abs=1e-6)
        assert result["mass"][:] == pytest.approx(1e30 + 1e28 * np.arange(70))
        assert result["mean_charge/Fe"][:].min() > 5


def test_each_way_to_give_the_fuel(burn):
    gas, half = held(3e9, 1e7, 1e-3), {"c12": [0.5], "o16": [0.5]}
    expected = burn(*CARBON_OXYGEN, **gas)
    for options, own in [
            (("--set", "burn.initial= 12C = 5e-1; O-16 :0.5,"), None),
            (("--set", "composition.mass_fractions=C:0.5,O:0.5"), None),
            ((), half), ((), {"C": [0.5], "o16": [0.5]}), (CARBON_OXYGEN, {"he4": [1.0]}),
            (("--set", "region.all.where=tag>0", "--set", "region.all.mass_fractions=C:0.5,O:0.5"),
             {"he4": [1.0]})]:
        assert np.array_equal(burn(*options, mass_fractions=own, **gas), expected), options


@pytest.mark.parametrize("fuel, cause", [
    ("c12:0.5,o18:0.5", 'burn.initial: the isotope "o18" is unknown to the network, which has he4'),
    ("fe:1", '"fe" is unknown'), ("c12:0.5,c12:0.5", "c12 is given twice"),
    ("c12", "c12 needs a mass fraction"), ("c12:nan", "c12 needs a mass fraction"),
    ("c12:50,o16:50", "sum to 100"), ("", "the tracers have no species")])
def test_bad_fuel_is_refused(refusal, write_histories, tmp_path, fuel, cause):
    source = write_histories(tmp_path / "in.h5", **held(3e9, 1e7, 1))
    assert cause in refusal("run", source, "--out", tmp_path / "out", *BURN,
                            "--set", f"burn.initial={fuel}")


def test_it_needs_the_density(refusal, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", time=[0], temperature=[[3e9]],
                             electron_density=[[1e30]])
    assert "needs the density" in refusal("run", source, "--out", tmp_path / "out", *BURN,
                                          *CARBON_OXYGEN)


def test_given_fuel_burns_at_the_temperature_of_the_input(iontrace, tmp_path):
    """The default composition is solar, whose weight would cool this gas by 40%."""
    source = write_run(tmp_path / "in", [0, 0.1], np.full((2, 1), 4.5e9), 1e7,
                       parameters={"eos_singlespeciesa": 1.0})
    iontrace("run", source, "--out", tmp_path / "out", *BURN, *CARBON_OXYGEN)
    with h5py.File(tmp_path / "out/final.h5") as file:
        assert file["temperature"][0] == pytest.approx(4.5e9)
        assert file["isotopes/ni56"][0] > 0.1


def test_the_summary_names_the_given_fuel(iontrace, tmp_path):
    source = write_run(tmp_path / "in", [0, 0.1], np.full((2, 1), 1e9), 1e7)
    done = iontrace("run", source, "--out", tmp_path / "out", *BURN, *CARBON_OXYGEN)
    assert "burn.initial, c12:0.5,o16:0.5" in " ".join(done.stdout.split())
    assert "solar" not in done.stdout
