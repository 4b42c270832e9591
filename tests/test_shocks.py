"""The default physics: floors, the energy of shocks, ion temperatures, and timing."""

import shutil

import h5py
import numpy as np
import pytest
from conftest import PROGRAM, launch
from coulomb_reference import (AMU_G, BOLTZMANN, WEIGHTS, count, electrons_behind,
                               integrate_mixture, shocked_temperature)
from result_datasets import datasets
from runs import OFTEN, results, summary

SOLVERS = ["fast", "cvode"]
YEAR = 3.15576e7
CHARGES = {"H": 1, "He": 2, "O": 8, "Si": 14, "Fe": 26}
IRON = ("--set", "composition.mass_fractions=Fe:1", "--elements", "Fe")


@pytest.fixture(scope="module")
def rates(iontrace, tmp_path_factory):
    path = tmp_path_factory.mktemp("rates") / "rates.h5"
    iontrace("rates", "--out", path)
    return path


@pytest.fixture
def run(iontrace, write_histories, tmp_path):
    """run(time, temperature, density, *options) gives one tracer's results."""
    def solve(time, temperature, density, *options, out="out"):
        source = write_histories(tmp_path / "in.h5", time=np.array(time, float),
                                 temperature=np.reshape(temperature, (-1, 1)),
                                 density=np.reshape(density, (-1, 1)))
        iontrace("run", source, "--out", tmp_path / out, "--force", "--set", "input.time_unit=s",
                 "--set", "input.temperature_unit=K", *options)
        return {name: values[0] for name, values in datasets(tmp_path / out / "final.h5").items()}
    return solve


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("years, t_e", [(30, 4.2e6), (100, 1.3e7), (300, 2.8e7)])
def test_iron_keeps_the_energy_of_its_shock(run, solver, years, t_e):
    behind, density = shocked_temperature("Fe", 26, 5e8), 0.04 * WEIGHTS["Fe"] * AMU_G
    found = run([-1e10, 0, 0, years * YEAR], [100, 100, behind, behind],
                np.array([0.25, 0.25, 1, 1]) * density, *IRON, "--solver", solver,
                "--set", "electrons.shock_ratio=0")
    assert found["electron_temperature"] == pytest.approx(t_e, rel=0.02)
    kinetic = 3 / 16 * WEIGHTS["Fe"] * AMU_G * 5e8 ** 2 / BOLTZMANN
    assert found["ion_temperature"] + found["mean_charge/Fe"] * found["electron_temperature"] == (
        pytest.approx(kinetic, rel=1e-5))
    assert found["ion_temperature"] == pytest.approx(3.1e10, rel=0.02)


@pytest.mark.parametrize("nuclei, speed, ages", [
    ({"H": 0.92, "He": 0.0794, "O": 5e-4, "Fe": 1e-4}, 2e8, [3e9, 3e10, 1.5e11]),
    ({"H": 0.92, "He": 0.0794, "O": 5e-4, "Fe": 1e-4}, 8e8, [5e11, 4e12]),
    ({"O": 0.5, "Si": 0.3, "Fe": 0.2}, 4e8, [3e8, 2e9, 6e9]),
    ({"Si": 0.6, "Fe": 0.4}, 6e7, [1e7, 3e8, 1e11]),
    ({"O": 0.001, "Fe": 0.999}, 1e8, [1e7, 1e9, 1e11])],
    ids=["solar", "fast shock", "ejecta", "two partners", "trace"])
def test_mixtures_and_their_ion_temperatures_match_scipy(run, rates, nuclei, speed, ages):
    mass = sum(share * WEIGHTS[symbol] for symbol, share in nuclei.items())
    ions = {symbol: share * np.eye(CHARGES[symbol] + 1)[1] for symbol, share in nuclei.items()}
    z, rest = count(ions)[1], 100 * 4 ** (2 / 3)
    behind = 3 / 16 * mass * AMU_G / (1 + z) * speed ** 2 / BOLTZMANN
    t_e = electrons_behind(ions, behind, rest, (4e7 / speed) ** 2)
    own = {symbol: ((1 + z) * behind - t_e) * WEIGHTS[symbol] / mass for symbol in ions}
    composition = ",".join(f"{s}:{share * WEIGHTS[s] / mass:.9g}" for s, share in nuclei.items())
    for span in zip([0, *ages], ages):
        ions, t_e = integrate_mixture(rates, ions, lambda t: (behind + 0 * t, 1), span, t_e,
                                      rest=rest / behind, stays_ionized="H" not in ions,
                                      ion_temperatures=own)
        for solver, samples in ("fast", 2), ("fast", 200), ("cvode", 2):
            found = run([-1, 0, *np.linspace(0, span[1], samples)], [100, 100] + [behind] * samples,
                        np.array([0.25, 0.25] + [1] * samples) * mass * AMU_G, "--solver", solver,
                        "--elements", ",".join(ions),
                        "--set", f"composition.mass_fractions={composition}")
            assert found["electron_temperature"] == pytest.approx(t_e, rel=3e-4)
            for symbol, share in nuclei.items():
                assert np.abs(found[f"ions/{symbol}"] - ions[symbol] / share).max() < 1.5e-4
                assert found[f"ion_temperatures/{symbol}"] == pytest.approx(own[symbol], rel=0.1)


@pytest.mark.parametrize("nuclei, hot", [
    ({"H": 0.92, "He": 0.0794, "O": 5e-4, "Fe": 1e-4}, 1.4e7), ({"O": 0.5, "Fe": 0.5}, 1e8)],
    ids=["solar", "ejecta"])
@pytest.mark.parametrize("width, widths", [(3e9, -1), (3e9, 1), (3e9, 5), (1e8, 30)])
def test_ion_temperatures_level_while_a_wide_shock_heats(run, rates, nuclei, hot, width, widths):
    """A hydro code spreads a shock over an exposure in which heavy ions already cool."""
    mass = sum(share * WEIGHTS[symbol] for symbol, share in nuclei.items())
    ions = {symbol: share * np.eye(CHARGES[symbol] + 1)[1] for symbol, share in nuclei.items()}

    def flow(t):
        behind = 1 / (1 + np.exp(-t * count(ions)[1] / width))
        return 2e4 + hot * behind, 1 + behind

    time = np.linspace(-12, widths, 60) * width / count(ions)[1]
    temperature, density = flow(time)
    own = dict.fromkeys(ions, temperature[0])
    integrate_mixture(rates, ions, flow, time[[0, -1]], temperature[0], shock_ratio=0.05,
                      ion_temperatures=own)
    composition = ",".join(f"{s}:{share * WEIGHTS[s] / mass:.9g}" for s, share in nuclei.items())
    for solver in SOLVERS:
        found = run(time, temperature, density * mass * AMU_G, "--solver", solver,
                    "--elements", ",".join(ions), "--set", "initial.state=singly-ionized",
                    "--set", "input.between=linear", "--set", "electrons.shock_ratio=0.05",
                    "--set", f"composition.mass_fractions={composition}")
        for symbol in ions:
            assert found[f"ion_temperatures/{symbol}"] == pytest.approx(own[symbol], rel=0.1)


@pytest.mark.parametrize("floor", [100, 1e4])
@pytest.mark.parametrize("samples, noise", [(12, 0), (400, 0), (400, 0.02)])
@pytest.mark.parametrize("first", [1e5, 1e9], ids=["warm", "exploded"])
def test_ejecta_on_a_floor_stay_cold(run, floor, samples, noise, first):
    time = np.geomspace(1e4, 1e10, samples)
    shake = 1 + noise * np.random.default_rng(1).standard_normal(samples)
    found = run(time, np.maximum(first * (time / 1e4) ** -2, floor),
                1e-6 * (time / 1e4) ** -3 * shake, *IRON)
    assert np.isnan(found["shock_time"]) and found["shock_age"] == 0
    for name in "electron_temperature", "ion_temperature", "ion_temperatures/Fe":
        assert found[name] == pytest.approx(floor, rel=0.01)
    assert found["ions/Fe"][0] == 0 and 1 <= found["mean_charge/Fe"] < 2


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("speed, state, neutral", [
    (1e7, "auto", 1), (2e7, "auto", 0), (2e7, "equilibrium", 1)])
def test_a_fast_shock_ionizes_the_gas_ahead(run, solver, speed, state, neutral):
    found = run([0, 1], [100, shocked_temperature("H", 1, speed)], [1e-24, 4e-24],
                "--solver", solver, "--set", f"initial.state={state}")
    assert (found["ions/H"][0], found["ions/O"][0]) == pytest.approx((neutral, neutral), abs=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("exposure", [1e19, 1e23, 1e29])
@pytest.mark.parametrize("last", [1.5e4, 1e7])
def test_long_exposures_end_in_equilibrium(run, solver, exposure, last):
    found = run([0, 1, exposure / 2, exposure], [1e3, 1e8, 1e8, last], [5e-25, *[2e-24] * 3],
                "--solver", solver, "--elements", "H,O,Fe")
    assert found["electron_temperature"] == pytest.approx(found["ion_temperature"], rel=1e-3)
    assert max(abs(found[f"di/{symbol}"]) for symbol in ("H", "O", "Fe")) < 2e-3


def test_free_expansion_needs_only_two_samples(run):
    def expand(samples):
        growth = np.geomspace(1, 5, samples)
        return run(1e10 * growth, 5e7 / growth ** 2, 1e-22 / growth ** 3,
                   "--set", "initial.state=singly-ionized", "--set", "electrons.density=ionized",
                   "--set", "composition.mass_fractions=H:1")
    sparse, dense = expand(2), expand(2000)
    assert sparse["ionization_age"] == pytest.approx(1e-12 / (1.008 * AMU_G) * 0.48, rel=1e-4)
    assert np.abs(sparse["ions/Fe"] - dense["ions/Fe"]).max() < 3e-4


def test_an_earlier_result_hands_on_its_temperatures(run, tmp_path):
    options = "--set", "composition.mass_fractions=Si:0.5,Fe:0.5", "--elements", "Si,Fe"
    history = np.array([[0, 0, 2e9, 6e9], [100, 5e8, 5e8, 5e8], [1e-24, *[4e-24] * 3]])
    whole = run(*history, *options)
    run(*history[:, :3], *options, out="first")
    rest = run(*history[:, 2:], *options, "--set", f"initial.result={tmp_path}/first")
    assert whole["ion_temperatures/Fe"] > 1.2 * whole["ion_temperatures/Si"]
    assert np.abs(rest["ions/Fe"] - whole["ions/Fe"]).max() < 2e-4
    for name, within in (("electron_temperature", 3e-4), ("ion_temperature", 3e-4),
                         ("ion_temperatures/Si", 0.03), ("ion_temperatures/Fe", 0.03)):
        assert rest[name] == pytest.approx(whole[name], rel=within)


def write_kicks(write_histories, path, snapshots=10):
    """Tracers coast, each until its own shock, which turns it."""
    time, hit = np.arange(snapshots)[:, None] * 1e9, np.linspace(0.03e9, 8.9e9, 100)
    after = np.maximum(time - hit, 0)[..., None]
    kick = 1e8 * np.column_stack([np.cos(hit), np.sin(hit)])
    write_histories(path, time=time[:, 0], temperature=np.where(time > hit, 3e7, 1e4),
                    density=np.where(time > hit, 4e-24, 1e-24),
                    position=1e18 + 3e7 * time[..., None] + kick * after,
                    velocity=3e7 + kick * (after > 0))
    return path, hit


def test_shocks_are_timed_alike_however_they_are_run(iontrace, write_histories, tmp_path):
    source, hit = write_kicks(write_histories, tmp_path / "in.h5")
    options = "--elements", "O", "--set", "mass.source=none"
    iontrace("run", source, "--out", tmp_path / "plain", *options)
    expected = results(tmp_path / "plain")["final.h5"]
    after = -hit % 1e9 / 1e9
    np.testing.assert_allclose(datasets(tmp_path / "plain/final.h5")["shock_time"],
                               hit - 0.2e9 * after * (1 - after), atol=1e5)  # as the manual says

    iontrace("pack", source, "--out", tmp_path / "store", "--set", "store.block_snapshots=3",
             ranks=2)
    iontrace("run", tmp_path / "store", "--out", tmp_path / "stored", *options)
    iontrace("run", source, "--out", tmp_path / "moved", *options, "--every", 4,
             "--set", "run.balance=random", "--set", "run.block_snapshots=1", ranks=2)
    for snapshots in 5, 10:
        iontrace("run", write_kicks(write_histories, source, snapshots)[0], *options, *OFTEN,
                 "--out", tmp_path / "resumed", "--resume")
    assert summary(tmp_path / "resumed")["resumed_snapshots"] == 5
    for out in "stored", "moved", "resumed":
        assert results(tmp_path / out)["final.h5"] == expected, out


def test_17_snapshots_of_a_type_ia_remnant_are_enough(tmp_path):
    def iron(*options):
        shutil.rmtree(tmp_path / "tracers", ignore_errors=True)
        launch(*options, program=PROGRAM.parent / "type-ia", cwd=tmp_path)
        launch("run", "tracers", "--out", "result", "--force", "--elements", "Fe", cwd=tmp_path)
        with h5py.File(tmp_path / "result/final.h5") as result:
            shocked = np.isfinite(result["shock_time"][:]) & (result["tag"][:] <= 400)
            return result["mean_charge/Fe"][:], shocked

    full, shocked = iron()
    error = (iron("--intervals", 16, "--plugin", "store.every=1")[0] - full)[shocked]
    print(f"mean error {np.abs(error).mean():.3f}, bias {error.mean():.3f}")
    assert np.abs(error).mean() < 0.08 and abs(error.mean()) < 0.03
