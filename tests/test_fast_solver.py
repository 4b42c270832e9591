"""The fast solver against CVODE on hard random histories, and the sameness of its bits."""

import re
import subprocess

import hard_histories
import numpy as np
import pytest
from conftest import PROGRAM, TIMEOUT_S
from solver_inputs import GASES, GRAMS_PER_ELECTRON, SEED, fractions, instruction_sets, write_input

COULOMB = ["--set", "electrons.temperature=coulomb"]
HEATED = {"given": [*COULOMB, "--elements", "O,Si", "--set", "electrons.shock_ratio=0.05"],
          "iron": [*COULOMB, "--elements", "Fe", *GASES["iron"]],
          "light": [*COULOMB, "--elements", "H,He,O",
                    "--set", "composition.mass_fractions=H:0.73,He:0.26,O:0.01"]}


@pytest.fixture
def solve(iontrace, tmp_path):
    def run(source, *options, **launch):
        iontrace("run", source, "--out", tmp_path / "out", "--force", "--quiet",
                 "--set", "initial.max_temperature=1e10", *options, **launch)
        return fractions(tmp_path / "out")
    return run


def assert_tolerances_hold(solve, source, options, rounding=0):
    truth = solve(source, *options, "--solver", "cvode", "--tolerance", "1e-4")
    for instructions in instruction_sets():
        for tolerance in 1e-3, 1e-4, 1e-5:
            found = solve(source, *options, "--tolerance", tolerance,
                          "--set", f"nei.instructions={instructions}")
            error = np.abs(found - truth).max(axis=(0, 2))
            worst = f"{instructions}, tracer {error.argmax()}"
            assert error.max() <= max(tolerance, rounding), worst


@pytest.mark.parametrize("gas", GASES)
def test_tolerance_holds_at_every_frame(solve, write_histories, tmp_path, gas):
    history = hard_histories.generate([SEED, len(gas)], tracers=30, samples=80)
    source = write_input(write_histories, tmp_path / "in.h5", history, gas)
    assert_tolerances_hold(solve, source, [*GASES[gas], "--every", 6])


@pytest.mark.parametrize("gas", HEATED)
def test_tolerance_holds_with_heated_electrons(solve, write_histories, tmp_path, gas):
    history = hard_histories.generate([SEED, 4, len(gas)], tracers=30, samples=60,
                                      log_exposures=(6, 15))
    source = write_input(write_histories, tmp_path / "in.h5", history, gas)
    # docs/solver.md says what single precision does to neutral gas as it starts to ionize.
    assert_tolerances_hold(solve, source, [*HEATED[gas], "--every", 7], 2e-5 * (gas == "iron"))


@pytest.mark.parametrize("elements", ["all", "H", "Li,Zn"])
def test_tolerance_holds_for_any_elements(solve, write_histories, tmp_path, elements):
    history = hard_histories.generate([SEED, 1], tracers=10, samples=50)
    source = write_input(write_histories, tmp_path / "in.h5", history, "given")
    assert_tolerances_hold(solve, source, ["--elements", elements, "--every", 12])


@pytest.mark.parametrize("electrons_are", [[], COULOMB])
def test_tolerance_holds_for_tracers_of_their_own_composition(solve, write_histories, tmp_path,
                                                              electrons_are):
    time, temperature, electrons = hard_histories.generate([SEED, 2], tracers=20, samples=50)
    shares = np.random.default_rng(SEED).dirichlet([0.3] * 3, 20).T
    source = write_histories(tmp_path / "in.h5", time=time, temperature=temperature,
                             density=electrons * GRAMS_PER_ELECTRON,
                             mass_fractions=dict(zip(["H", "O", "Si"], shares)))
    assert_tolerances_hold(solve, source, ["--elements", "H,O,Si", "--every", 12, *electrons_are])


@pytest.mark.parametrize("instructions", instruction_sets())
@pytest.mark.parametrize("gas", ["given", "iron"])
@pytest.mark.parametrize("physics", [GASES, HEATED])
def test_bits_depend_on_a_tracers_own_history_alone(solve, write_histories, tmp_path, instructions,
                                                    gas, physics):
    time, *fields = hard_histories.generate([SEED, 3], tracers=70, samples=200)
    options = [*physics[gas], "--set", f"nei.instructions={instructions}"]
    source = write_input(write_histories, tmp_path / "in.h5", (time, *fields), gas)
    plain = solve(source, *options, "--threads", 1)[-1]
    other = solve(source, *options, "--every", 37, "--set", "run.block_snapshots=5", ranks=3)[-1]
    assert np.array_equal(plain, other)
    some = np.random.default_rng(SEED).permutation(70)[:23]
    source = write_input(write_histories, source, (time, *(a[:, some] for a in fields)), gas)
    assert np.array_equal(plain[some], solve(source, *options, "--threads", 2)[-1])


def test_extreme_exposures_and_temperatures_end_in_equilibrium(solve, write_histories, tmp_path):
    temperature = np.array([[1e-30] * 3, [3e38] * 3, [1e7] * 3, [1e7] * 3], np.float32)
    electrons = np.array([[1e-30, 1e20, 3e38]] * 4, np.float32)
    found = solve(write_histories(tmp_path / "in.h5", time=[0, 1e-3, 1, 1e10],
                                  temperature=temperature, electron_density=electrons))[-1]
    settled = solve(write_histories(tmp_path / "in.h5", time=[0.], temperature=[[10, 1e7, 1e7]],
                                    electron_density=[[1., 1, 1]]))[-1]
    assert np.abs(found - settled).max() < 1e-4


@pytest.mark.parametrize("instructions", instruction_sets())
def test_rare_ions_are_found_as_ions_pass_through_every_band(solve, write_histories, tmp_path,
                                                             instructions):
    """Tracers are heated and cooled again, and each gets ten times the exposure of the last."""
    time = np.linspace(0, 1, 41)
    temperature = 10 ** (4 + 4 * np.sin(np.pi * time))
    source = write_histories(tmp_path / "in.h5", time=time,
                             temperature=np.tile(temperature[:, None], 7),
                             electron_density=np.tile(np.geomspace(1e9, 1e15, 7), (41, 1)))
    options = "--elements", "He,O,Si,Ca,Fe,Zn", "--every", 2
    truth = solve(source, *options, "--solver", "cvode", "--tolerance", "1e-8")
    found = solve(source, *options, "--set", f"nei.instructions={instructions}")
    rare = (truth > 1e-6) & (truth < 1e-4)
    assert rare.sum() > 500 and np.abs(found - truth).max() < 1e-4
    assert np.percentile(np.abs(found[rare] / truth[rare] - 1), 99) < 0.05


def screen(*options):
    """What bench/screen.c prints, once it has found every history within the tolerance."""
    done = subprocess.run([PROGRAM.with_name("solver-screen"), "--seed", str(SEED), *options],
                          capture_output=True, text=True, timeout=TIMEOUT_S)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_tolerance_holds_for_every_kind_of_hard_history():
    printed = screen("--histories", "1024", "--cvode", "1")
    assert printed.count("1024 histories, 0 over the tolerance") == 3


def test_errors_between_two_shocks_do_not_stay_in_the_electrons_heat():
    """In history 172 of this round, iron is shocked again while it is still gaining electrons."""
    printed = screen("--seed", "1", "--electrons", "coulomb", "--histories", "256",
                     "--first-round", "18")
    assert "256 histories, 0 over the tolerance" in printed


def test_the_reference_takes_over_where_attempts_run_out():
    printed = screen("--electrons", "coulomb", "--histories", "256", "--first-round", "1",
                     "--attempts", "40")
    assert int(re.search(r"(\d+) rescued", printed)[1]) > 10


@pytest.mark.parametrize("temperature", ["gas", "coulomb"])
def test_free_expansion_ends_at_the_tightest_tolerance(solve, write_histories, tmp_path,
                                                       temperature):
    time = np.geomspace(100, 1e10, 60)
    gas = np.where(time < 1e9, np.maximum(1e9 * (100 / time), 100), 1e8)
    source = write_histories(tmp_path / "in.h5", time=time, temperature=gas[:, None],
                             density=50 * (100 / time[:, None]) ** 3)
    options = "--set", f"electrons.temperature={temperature}", "--set", "input.density_unit=g/cm^3"
    truth = solve(source, *options, "--solver", "cvode", "--tolerance", "1e-6")
    assert np.abs(solve(source, *options, "--tolerance", "1e-5") - truth).max() <= 1e-5
