"""Both solvers against analytic solutions, SciPy and published values, and what a run reports."""

import json
import shutil

import h5py
import numpy as np
import pytest
from conftest import ROOT
from runs import FIRST_PHYSICS
from scipy.integrate import solve_ivp, trapezoid

SOLVERS = ["fast", "cvode"]
SAMPLE = ROOT / "examples/sedov/flash"
GRAMS = {"H": 1.008, "O": 15.999, "Si": 28.085}
GRAMS = {symbol: weight * 1.66053907e-24 for symbol, weight in GRAMS.items()}


@pytest.fixture
def solve(iontrace, write_histories, tmp_path):
    """solve(options, time=..., ...) gives the open final result. 1D fields are one tracer's."""
    def run(options, **fields):
        fields = {name: np.reshape(values, (-1, 1))
                  if name not in ("time", "mass_fractions") and np.ndim(values) == 1 else values
                  for name, values in fields.items()}
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        iontrace("run", write_histories(out.with_suffix(".h5"), **fields), "--out", out, *options)
        return h5py.File(out / "final.h5")
    return run


def summary_of(result):
    with open(result.filename.replace("final.h5", "summary.json")) as file:
        return json.load(file)


def write_rates(path, log_t, **elements):
    with h5py.File(path, "w") as file:
        file["logT"] = log_t
        for symbol, (up, down) in elements.items():
            file[f"{symbol}/ionization"], file[f"{symbol}/recombination"] = up, down
    return path


@pytest.fixture
def hydrogen_rates(tmp_path):
    """S = 1e-10 (T / 1e6 K)^2 and a = 1e-12, for which the equations have closed solutions."""
    log_t = np.linspace(1, 8, 71)
    return write_rates(tmp_path / "rates.h5", log_t,
                       H=([1e-10 * 10 ** (2 * (log_t - 6))], [np.full(71, 1e-12)]))


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_two_state_atom_relaxes_exponentially(solve, hydrogen_rates, solver):
    ages = np.geomspace(1e7, 1e12, 11)
    result = solve(["--solver", solver, "--rates", hydrogen_rates, "--elements", "H"],
                   time=[0., 1, 2], temperature=np.outer([10, 1e6, 1e6], np.ones(11)),
                   electron_density=np.outer([0, 0, 2], ages))
    expected = 100 / 101 * -np.expm1(-1.01e-10 * ages)
    assert np.abs(result["ions/H"][:, 1] - expected).max() < 1e-4
    assert np.allclose(result["ionization_age"], ages, rtol=1e-6)
    assert np.allclose(result["di/H"], expected - 100 / 101, atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_neutral_hydrogen_runs_away_logistically(solve, hydrogen_rates, solver):
    exposures = np.linspace(1e9, 2e11, 40)
    result = solve(["--solver", solver, "--rates", hydrogen_rates, "--elements", "H",
                    "--set", "composition.mass_fractions=H:1", *FIRST_PHYSICS],
                   time=[0., 1, 2], temperature=np.outer([10, 1e6, 1e6], np.ones(40)),
                   density=np.outer([0, 0, 2], exposures * GRAMS["H"]))
    rate, settled, floor = 1.01e-10, 100 / 101, 1e-3
    start = -np.log1p(-floor / settled) / (rate * floor)  # of the runaway, on leaving the floor
    expected = np.where(
        exposures < start, settled * -np.expm1(-rate * floor * exposures),
        settled / (1 + (settled / floor - 1) * np.exp(-rate * settled * (exposures - start))))
    assert np.abs(result["ions/H"][:, 1] - expected).max() < 1e-4
    electrons = 2 * exposures * np.maximum(expected, floor)
    assert np.allclose(result["electron_density"], electrons, rtol=2e-3)
    assert np.allclose(result["ionization_age"], -np.log1p(-expected / settled) / rate, rtol=2e-3)


@pytest.mark.parametrize("solver, samples", [("fast", 400_000), ("cvode", 50_000)])
@pytest.mark.lengthy
def test_errors_do_not_pile_up_over_many_samples(solve, hydrogen_rates, solver, samples):
    phase = np.linspace(0, 1, samples)
    log_t = 6 + np.column_stack([0.1 * np.random.default_rng(1).standard_normal(samples),
                                 0.3 * np.sin(20 * phase), 1e-3 * phase])
    log_t[0] = 1
    temperature = (10 ** log_t).astype(np.float32)
    result = solve(["--solver", solver, "--rates", hydrogen_rates, "--elements", "H"], time=phase,
                   temperature=temperature, electron_density=np.full(log_t.shape, 1e10))

    # Each interval is so short that only its mean rates matter, and those are logarithmic means.
    log_up = np.log(1e-10 * (temperature.astype(float) / 1e6) ** 2)
    rise = np.diff(log_up, axis=0) + 1e-30
    up = np.exp(log_up[:-1]) * np.expm1(rise) / rise
    efolds = (up + 1e-12) * 1e10 / (samples - 1)
    later = efolds.sum(axis=0) - np.cumsum(efolds, axis=0)
    expected = (up / (up + 1e-12) * -np.expm1(-efolds) * np.exp(-later)).sum(axis=0)
    assert np.abs(result["ions/H"][:, 1] - expected).max() < 1e-4


def made_up_rates(z, log_t):
    """Smooth rates in the style of real ones, [link, temperature]."""
    charge = np.arange(1, z + 1)[:, None]
    barrier = 4e4 * charge ** 2 / 10 ** np.atleast_1d(log_t)
    return (2e-8 / charge ** 3 * np.exp(-barrier) / (1 + barrier),
            3e-13 * charge ** 2 * (10 ** np.atleast_1d(log_t) / 1e4) ** -0.6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_hydrogen_free_gas_matches_scipy(solve, tmp_path, solver):
    grid = np.linspace(3, 8, 1001)
    rates = write_rates(tmp_path / "rates.h5", grid, O=made_up_rates(8, grid),
                        Si=made_up_rates(14, grid))
    time = np.array([0, 1e9, 1.5e9, 4e9, 9e9, 2e10])
    log_t = np.array([3.2, 4.0, 7.1, 6.8, 6.9, 5.5])
    density = 1e-23 * np.array([1, 1.2, 4, 3.5, 2, 1])
    nuclei = np.repeat([0.6 / GRAMS["O"], 0.4 / GRAMS["Si"]], [9, 15])
    charges = np.concatenate([np.arange(9), np.arange(15)])
    exposure = np.pad(np.cumsum(np.diff(time) * (density[1:] + density[:-1]) / 2), (1, 0))

    def change(at, state):
        y, x = state[:-1], np.interp(at, exposure, log_t)
        up, down = (np.concatenate([o[:, 0], [0], si[:, 0]])
                    for o, si in zip(made_up_rates(8, x), made_up_rates(14, x)))
        electrons = max(nuclei @ (charges * y), 1e-3 * (nuclei[0] + nuclei[-1]))
        flux = np.pad(electrons * (up * y[:-1] - down * y[1:]), 1)
        return np.append(-np.diff(flux), electrons / 1e10)

    first = [np.append(1, np.cumprod(np.divide(*made_up_rates(z, log_t[0])))) for z in (8, 14)]
    state = np.concatenate([y / y.sum() for y in first] + [[0]])
    for span in zip(exposure, exposure[1:]):
        state = solve_ivp(change, span, state, "LSODA", rtol=1e-9, atol=1e-13).y[:, -1]

    result = solve(["--solver", solver, "--rates", rates, "--elements", "Si",
                    "--set", "composition.mass_fractions=O:0.6,Si:0.4", *FIRST_PHYSICS],
                   time=time, temperature=10 ** log_t, density=density)
    assert list(result["ions"]) == ["Si"]  # oxygen is solved for its electrons alone
    assert 2 < result["mean_charge/Si"][0] < 13
    assert np.abs(result["ions/Si"][0] - state[9:-1]).max() < 1e-4
    assert result["ionization_age"][0] == pytest.approx(state[-1] * 1e10, rel=1e-3)
    assert result["electron_density"][0] == pytest.approx(
        density[-1] * nuclei @ (charges * state[:-1]), rel=1e-3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_mean_charges_behind_a_shock_match_chianti_8(solve, solver):
    result = solve(["--solver", solver, "--elements", "O,Si"], time=[0., 1, 2],
                   temperature=np.outer([100, 1e7, 1e7], np.ones(4)),
                   electron_density=np.outer([0, 0, 2], [1e9, 1e10, 1e11, 1e12]))
    assert np.allclose(result["mean_charge/O"], [5.16, 6.54, 7.86, 7.99], atol=0.05)
    assert np.allclose(result["mean_charge/Si"], [6.63, 10.61, 12.07, 12.45], atol=0.1)


def test_ionized_electrons_are_those_of_bare_nuclei(solve):
    history = dict(time=[0., 1e9, 3e10], temperature=[1e4, 1e7, 3e6])
    density = np.array([1, 4, 2]) * 1e-24
    counted = solve(["--set", "electrons.density=ionized", "--set",
                     "composition.mass_fractions=O:1", *FIRST_PHYSICS], density=density, **history)
    given = solve([], electron_density=density * 8 / GRAMS["O"], **history)
    for name in "ions/Fe", "electron_density", "ionization_age":
        assert np.allclose(counted[name], given[name], rtol=1e-5, atol=2e-5)


def test_an_electron_temperature_in_the_input_is_used(solve):
    history = dict(time=[0., 1e9, 3e10], electron_density=[1., 4, 2])
    both = solve([], temperature=[1e4, 1e8, 1e8], electron_temperature=[1e4, 2e6, 3e6], **history)
    alone = solve([], temperature=[1e4, 2e6, 3e6], **history)
    for name in "ions/Fe", "di/Fe", "electron_temperature", "peak_electron_temperature":
        assert np.array_equal(both[name], alone[name])
    assert summary_of(both)["ionization"]["electron_temperature"] == "column"


def test_hot_starts_and_temperatures_outside_the_table_are_counted(solve):
    result = solve([], time=[0., 0], electron_density=np.ones((2, 4)),
                   temperature=[[1e4, 5e10, 2e8, 1], [1e4, 1e8, 2e8, 10]])
    ions = result["ions/Fe"][:]
    assert np.array_equal(ions[0], ions[1]) and ions[2, 26] > 0.5 and ions[3, 0] == 1
    summary = summary_of(result)["ionization"]
    assert (summary["hot_starts"], summary["samples_outside_rate_table"]) == (1, 2)


@pytest.mark.parametrize("physics", [FIRST_PHYSICS, ()], ids=["linear", "shocks"])
def test_sparse_snapshots_get_an_honest_estimate(iontrace, tmp_path, physics):
    files = sorted(SAMPLE.glob("*_part_*"))
    (tmp_path / "thin").mkdir()
    for index in np.linspace(0, len(files) - 1, 9).round().astype(int):
        shutil.copy(files[index], tmp_path / "thin")
    assert "too sparse" not in iontrace("run", SAMPLE, "--out", tmp_path / "a", *physics).stdout
    said = iontrace("run", tmp_path / "thin", "--out", tmp_path / "b", *physics).stdout
    assert "too sparse" in said
    with h5py.File(tmp_path / "a/final.h5") as full, h5py.File(tmp_path / "b/final.h5") as thin:
        shocked = full["peak_electron_temperature"][:] > 1e5
        in_domain = full["time"][:] == full.attrs["time"]
        error = np.abs(full["mean_charge/Fe"][:] - thin["mean_charge/Fe"][:])
        cadence = summary_of(thin)["ionization"]["cadence"]
        assert (thin["cadence_error"][:] > 0.5).sum() == cadence["unresolved_tracers"]
        estimate = thin["cadence_error"][:]
    assert 0.5 < estimate[shocked & in_domain].mean() / error[shocked & in_domain].mean() < 2
    if physics:
        assert 0.5 < cadence["mean_charge_error"] / error[shocked].mean() < 2
        assert 0.5 < cadence["largest_charge_error"] / error[in_domain].max() < 2


@pytest.mark.parametrize("options, status, words", [
    (["--tolerance", "1e-6"], 2, "--solver cvode"),
    (["--elements", "O,Xx"], 2, "Xx"),
    (["--set", "composition.mass_fractions=O:0.5"], 2, "sum to 0.5"),
])
def test_impossible_settings_are_refused(refusal, tmp_path, options, status, words):
    assert words in refusal("run", SAMPLE, "--out", tmp_path / "out", *options, status=status)


def test_rates_with_a_cliff_need_cvode(solve, refusal, tmp_path):
    log_t = np.linspace(4, 8, 401)
    rates = write_rates(tmp_path / "cliff.h5", log_t,
                        H=([np.where(log_t < 6, 0, 1e-9)], [np.full(401, 1e-12)]))
    options = ["--rates", rates, "--elements", "H", "--set", "electrons.density=ionized"]
    assert "--solver cvode" in refusal("run", SAMPLE, "--out", tmp_path / "out", *options)
    result = solve([*options, "--solver", "cvode"], time=[0., 1, 2], temperature=[1e5, 1e7, 1e7],
                   electron_density=[0, 0, 2e9])
    assert result["ions/H"][0, 1] == pytest.approx(-np.expm1(-1.001) / 1.001, abs=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_first_shock_is_timed(solve, solver):
    time = np.arange(150) * 1e8
    step = [np.where(np.arange(150) < at, 1., 4.) for at in (31, 32, 100, 149)]
    squeezed = np.geomspace(1, 1e4, 150)
    temperature = np.column_stack([
        *(1e4 * jump ** 5 for jump in step),
        1e4 * (step[0] * step[2]) ** 3,  # twice
        1e8 / squeezed * step[2] ** 5,  # hot at first
        np.geomspace(1e4, 1e7, 150),  # over many samples
        1e4 * squeezed ** (2 / 3), 10 * step[0] ** 5])  # neither is a shock
    electrons = np.column_stack([*step, step[0], squeezed ** -1.5, np.ones(150), squeezed, step[0]])
    result = solve(["--solver", solver, "--elements", "O"], time=time, temperature=temperature,
                   electron_density=electrons)
    first = [31, 32, 100, 149, 31, 100, 50]
    assert np.array_equal(result["shock_time"], [*time[first], np.nan, np.nan], equal_nan=True)
    ages = [trapezoid(electrons[at:, i], time[at:]) for i, at in enumerate(first)]
    assert np.allclose(result["shock_age"], [*ages, 0, 0], rtol=1e-5)
    assert np.allclose(result["ionization_age"], trapezoid(electrons, time, axis=0), rtol=1e-5)


def test_ionization_temperatures_are_those_of_equilibrium(solve):
    temperature = np.geomspace(2e4, 2e8, 57)
    result = solve([], time=[0., 0], temperature=[temperature, np.full(57, 1e6)],
                   electron_density=np.ones((2, 57)))
    assert np.allclose(result["ionization_temperature/Fe"], temperature, rtol=3e-3)
    hydrogen = result["ionization_temperature/H"][:]
    assert hydrogen[0] == pytest.approx(2e4, rel=3e-3) and 5e4 < hydrogen[-1] < 2e5


def test_gas_in_equilibrium_is_at_no_distance_from_it(solve):
    temperature = np.geomspace(1e3, 1e9, 2001)
    result = solve(["--set", "initial.max_temperature=1e10"], time=[0., 0],
                   temperature=[temperature, temperature], electron_density=np.ones((2, 2001)))
    for symbol in result["di"]:  # the table of equilibria is good to about 1e-5
        assert np.abs(result["di"][symbol][:]).max() < 3e-5, symbol
