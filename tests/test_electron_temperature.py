"""Where the electron temperature comes from, and `coulomb` against an independent integration."""

import json

import h5py
import hard_histories
import numpy as np
import pytest
from coulomb_reference import AMU_G, WEIGHTS, integrate, share_of, shocked_temperature

SOLVERS = ["fast", "cvode"]
CHARGES = {"H": 1, "Fe": 26}
COULOMB = ["--set", "electrons.temperature=coulomb"]


@pytest.fixture(scope="module")
def rates(iontrace, tmp_path_factory):
    path = tmp_path_factory.mktemp("rates") / "rates.h5"
    iontrace("rates", "--out", path)
    return path


@pytest.fixture
def run(iontrace, write_histories, tmp_path):
    """run(options, time=..., ...) gives one tracer's results, and the summary."""
    def solve(options, time, **fields):
        source = write_histories(tmp_path / "in.h5", time=np.array(time, float),
                                 **{name: np.reshape(a, (-1, 1)) for name, a in fields.items()})
        iontrace("run", source, "--out", tmp_path / "out", "--force", *options)
        with h5py.File(tmp_path / "out/final.h5") as file:
            names = []
            file.visit(names.append)
            found = {n: file[n][0] for n in names if isinstance(file[n], h5py.Dataset)}
        return {**found, "summary": json.loads((tmp_path / "out/summary.json").read_text())}
    return solve


@pytest.fixture
def pure(run):
    """A pure element that starts with one charge, along (time, temperature, nuclei/cm^3)."""
    def solve(solver, symbol, charge, time, temperature, nuclei, ratio="ghavamian"):
        return run([*COULOMB, "--solver", solver, "--elements", symbol,
                    "--set", "input.time_unit=s", "--set", f"electrons.shock_ratio={ratio}",
                    "--set", f"composition.mass_fractions={symbol}:1",
                    "--set", f"initial.fractions={symbol}+{charge}:1",
                    "--set", "initial.state=equilibrium"], time,
                   temperature=temperature, density=np.multiply(nuclei, WEIGHTS[symbol] * AMU_G))
    return solve


def assert_matches(found, symbol, expected, tolerance=1e-4):
    assert np.abs(found[f"ions/{symbol}"] - expected[0]).max() < tolerance
    assert found["electron_temperature"] == pytest.approx(expected[1], rel=2 * tolerance)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("symbol, charge, ratio, duration", [
    ("H", 1, "ghavamian", 1e9), ("H", 1, 0.3, 1e12), ("H", 0, 0, 1e10),
    ("Fe", 0, "ghavamian", 2e9), ("Fe", 0, 0.1, 1e10), ("Fe", 2, 0.01, 1e7), ("Fe", 1, 1, 1e9)])
def test_a_sharp_shock_matches_scipy(pure, rates, solver, symbol, charge, ratio, duration):
    ahead, behind = 100, shocked_temperature(symbol, CHARGES[symbol], 2e8)
    squeezed = ahead * 4 ** (2 / 3)
    share = share_of(0.04 if ratio == "ghavamian" else ratio, max(charge, 1e-3), CHARGES[symbol])
    expected = integrate(rates, symbol, lambda t: (behind + 0 * t, 4), (0, duration),
                         np.eye(CHARGES[symbol] + 1)[charge],
                         squeezed + share * (behind - squeezed), rest=squeezed / behind)
    for samples in 2, 300:
        found = pure(solver, symbol, charge, [-1e-9, *np.linspace(0, duration, samples)],
                     [ahead] + [behind] * samples, [1] + [4] * samples, ratio)
        assert_matches(found, symbol, expected)
        assert found["summary"]["ionization"]["electron_temperature"] == "coulomb"


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("symbol", CHARGES)
def test_free_expansion_after_a_shock_matches_scipy(pure, rates, solver, symbol):
    def flow(time):
        return 1e8 * (1 + time / 1e9) ** -2, 4 * (1 + time / 1e9) ** -3

    rest, share = 10 * 4 ** (2 / 3), share_of(0.02, 1, CHARGES[symbol])
    expected = integrate(rates, symbol, flow, (0, 9e9), np.eye(CHARGES[symbol] + 1)[1],
                         rest + share * (1e8 - rest), rest=rest / 1e8)
    assert expected[1] < 0.9 * flow(9e9)[0] * (1 + CHARGES[symbol]) / 2
    for samples, tolerance in (40, 3e-3), (400, 1e-4), (4000, 1e-4):
        time = np.geomspace(1e9, 1e10, samples) - 1e9
        temperature, nuclei = flow(time)
        found = pure(solver, symbol, 1, [-1e-9, *time], [10, *temperature], [1, *nuclei], 0.02)
        assert_matches(found, symbol, expected, tolerance)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("symbol", CHARGES)
def test_a_smeared_shock_matches_scipy(pure, rates, solver, symbol):
    def flow(time):
        front = 1 / (1 + np.exp((5e8 - time) / 3e7))
        return 1e4 + 5e7 * front, 1 + 3 * front

    expected = integrate(rates, symbol, flow, (0, 1e9), np.eye(CHARGES[symbol] + 1)[1],
                         flow(0)[0], shock_ratio=0.1)
    for samples, tolerance in (100, 3e-3), (2000, 1e-4):
        time = np.linspace(0, 1e9, samples)
        assert_matches(pure(solver, symbol, 1, time, *flow(time), 0.1), symbol, expected, tolerance)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("speed, ratio", [(3e7, 1), (8e7, 1 / 4), (4e8, 1 / 100)])
def test_the_law_holds_however_a_shock_is_smeared(pure, solver, speed, ratio):
    behind = shocked_temperature("H", 1, speed)
    for samples in 2, 7, 500:
        front = np.linspace(0, 1, samples)  # over a second, which leaves no time for collisions
        found = pure(solver, "H", 1, front, 100 + (behind - 100) * front ** 2, 1 + 3 * front)
        t_e = found["electron_temperature"]
        assert t_e / (2 * behind - t_e) == pytest.approx(ratio, rel=3e-4)
        assert found["peak_electron_temperature"] == pytest.approx(t_e, rel=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_shock_heats_but_noise_and_cooling_do_not(pure, solver):
    def ratio_after(temperature, nuclei):
        found = pure(solver, "H", 1, np.linspace(0, 1e-6, len(nuclei)), temperature, nuclei, 0.1)
        return found["electron_temperature"] / temperature[-1]

    noisy = 1e7 * (1 - 0.04 * (np.arange(201) % 2))
    assert ratio_after(noisy, np.ones(201)) == pytest.approx(1, rel=1e-4)
    assert ratio_after([1e7, 1e5], [1, 1]) == pytest.approx(1, rel=1e-4)
    old = 4 ** (2 / 3) / 100  # the share of the heat that each of these two shocks leaves as it was
    assert ratio_after([1e4, 1e6, 1e6, 1e8], [1, 4, 4, 16]) == pytest.approx(
        old ** 2 + (1 - old ** 2) * share_of(0.1, 1), rel=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_gas_with_an_electron_density_counts_as_ionized(run, rates, solver):
    expected = integrate(rates, "H", lambda t: (1e8 + 0 * t, 4), (0, 1e10), [0, 1],
                         1e8 * share_of(0.05, 1) + 25, rest=25 / 1e8)
    options = [*COULOMB, "--solver", solver, "--set", "electrons.shock_ratio=0.05",
               "--set", "composition.mass_fractions=H:1", "--elements", "O"]
    for more in {}, {"density": [1e-20, 4e-20, 4e-20]}:
        found = run(options, [-1e-9, 0, 1e10], temperature=[10, 1e8, 1e8],
                    electron_density=[1., 4, 4], **more)
        assert found["electron_temperature"] == pytest.approx(expected[1], rel=2e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_hot_start_is_a_shock(run, solver):
    found = run([*COULOMB, "--solver", solver, "--set", "electrons.shock_ratio=0.1",
                 "--set", "composition.mass_fractions=H:1"], [0], temperature=[1e10],
                electron_density=[1.])
    assert found["electron_temperature"] == pytest.approx(1e10 * share_of(0.1, 1), rel=1e-4)


def test_gas_can_be_chosen_over_a_column(run):
    history = dict(temperature=[1e4, 1e8], electron_temperature=[1e4, 2e6], density=[1e-24] * 2)
    for choice, expected in ("auto", 2e6), ("column", 2e6), ("gas", 1e8):
        found = run(["--set", f"electrons.temperature={choice}"], [0, 1e9], **history)
        assert found["electron_temperature"] == expected


@pytest.mark.parametrize("duration, young", [(1e10, True), (1e13, False)])
def test_the_summary_suggests_coulomb_for_young_gas(run, duration, young):
    summary = run([], [0, 1, duration], temperature=[1e4, 3e7, 3e7],
                  electron_density=[1., 4, 4])["summary"]
    assert summary["ionization"]["unequilibrated_tracers"] == young
    assert ("electrons.temperature=coulomb" in str(summary["messages"])) == young


@pytest.mark.parametrize("settings, status, words", [
    (["temperature=column"], 1, "no electron temperature"),
    (["temperature=coulomb", "shock_ratio=1.5"], 2, "from 0 to 1"),
    (["temperature=coulomb", "shock_ratio=nan"], 2, "from 0 to 1"),
    (["temperature=gas", "shock_ratio=0.1"], 2, "electrons.temperature = coulomb"),
])
def test_impossible_settings_are_refused(refusal, write_histories, tmp_path, settings, status,
                                         words):
    source = write_histories(tmp_path / "in.h5", time=[0.], temperature=[[1e4]], density=[[1e-24]])
    options = [word for setting in settings for word in ("--set", f"electrons.{setting}")]
    assert words in refusal("run", source, "--out", tmp_path / "out", *options, status=status)


@pytest.mark.parametrize("solver", SOLVERS)
def test_blocks_ranks_and_resuming_change_no_bit(iontrace, write_histories, tmp_path, solver):
    time, temperature, electrons = hard_histories.generate(5, 20, 110, log_exposures=(8, 13))
    oxygen = np.linspace(0, 1, 20)

    def solve(out, end, *options, **launch):
        source = write_histories(tmp_path / "in.h5", time=time[:end], temperature=temperature[:end],
                                 density=2e-24 * electrons[:end],
                                 mass_fractions={"O": oxygen, "He": 1 - oxygen})
        iontrace("run", source, "--out", out, *COULOMB, "--solver", solver, "--elements", "O",
                 *options, **launch)
        with h5py.File(out / "final.h5") as file:
            return [file[name][:].tobytes() for name in (
                "ions/O", "electron_temperature", "peak_electron_temperature", "shock_time",
                "shock_age", "ionization_age")]

    resuming = ["--resume", "--set", "run.block_snapshots=7", "--set", "checkpoint.seconds=1e-9"]
    solve(tmp_path / "parts", 61, *resuming, "--every", 9, ranks=3)
    assert solve(tmp_path / "parts", 110, *resuming, "--every", 9) == solve(tmp_path / "whole", 110)
    assert json.loads((tmp_path / "parts/summary.json").read_text())["resumed_snapshots"] == 61
