"""The example host: its hydrodynamics against analytic solutions, and its coupling to iontrace."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from conftest import PROGRAM, ROOT, launch
from remnant_files import (ELEMENTS, GAMMA, KELVIN_PER_ERG_PER_GRAM, PARSEC, SOLAR_MASS, YEAR,
                           read_checkpoint)

pytestmark = pytest.mark.lengthy

EXAMPLE = ROOT / "examples/remnant"
COARSE = {"grid.columns": 36, "grid.rows": 48, "tracers.source": 12, "tracers.medium": 24}


def remnant(problem, out, changes, *options, **how):
    settings = [f"--set={key}={value}" for key, value in changes.items()]
    return launch(EXAMPLE / f"{problem}.ini", "--out", out, *settings, *options,
                  program=PROGRAM.with_name("remnant"), **how)


def checkpoints(folder):
    return [read_checkpoint(path) for path in sorted(folder.glob("checkpoint_*"))]


def gas_of(state, grid_radius_pc, centre_pc):
    """Flat arrays over the cells."""
    rows, columns, _ = state.cells.shape
    size = grid_radius_pc * PARSEC / columns
    z, r = (np.mgrid[:rows, :columns].reshape(2, -1) + 0.5) * size
    z -= centre_pc * PARSEC
    density, *momentum, energy, entropy = state.cells.reshape(-1, 5).T
    return SimpleNamespace(
        radius=np.hypot(r, z), cosine=z / np.hypot(r, z),
        volume=2 * np.pi * r * size**2, density=density, speed=np.hypot(*momentum) / density,
        energy=energy, pressure=entropy * density**(GAMMA - 1))


def distance(tracers, centre_pc):
    return np.hypot(*(tracers["position"] - [0, centre_pc * PARSEC]).T)


def test_a_blast_follows_sedov(tmp_path):
    remnant("sedov", tmp_path, {"run.checkpoint_steps": 10**6}, "--no-plugin")
    first, last = checkpoints(tmp_path)
    start, gas = gas_of(first, 6, 6), gas_of(last, 6, 6)
    energy, density = 1e51, 2e-24
    assert start.energy @ start.volume == pytest.approx(energy, rel=0.01)
    assert gas.energy @ gas.volume == pytest.approx(start.energy @ start.volume, rel=1e-12)
    assert gas.density @ gas.volume == pytest.approx(start.density @ start.volume, rel=1e-12)

    def pressure_behind(radius):
        return 0.75 * 0.4**2 * 1.1517**5 * energy / radius**3

    # Sedov's constants for gamma = 5/3. A cell is 2% of the shock's radius.
    shock = 1.1517 * (energy * last.time**2 / density)**0.2
    for cosine in np.linspace(-0.9, 0.9, 10):
        shell = (abs(gas.cosine - cosine) < 0.1) & (gas.density > 1.5 * density)
        assert gas.radius[shell].max() == pytest.approx(shock, rel=0.03)
    inside = gas.pressure[gas.radius < shock / 3]
    assert inside / pressure_behind(shock) == pytest.approx(0.306, rel=0.05)

    # A tracer keeps the entropy that the shock gave it where it started.
    origin, tracers = distance(first.tracers, 6), last.tracers
    shocked = (origin > 0.5 * shock) & (origin < 0.8 * shock)
    entropy = tracers["temperature"] / KELVIN_PER_ERG_PER_GRAM / tracers["density"]**(GAMMA - 1)
    expected = pressure_behind(origin) / (4 * density)**GAMMA
    assert np.median((entropy / expected)[shocked]) == pytest.approx(1, abs=0.1)
    assert tracers["mass"].sum() == pytest.approx(gas.density @ gas.volume, rel=0.01)


def chevalier_and_clegg(radius):
    """The Mach number at radii in units of the cluster's, for gamma = 5/3."""
    slow, fast = np.geomspace(1e-3, 1, 4000), np.geomspace(1, 100, 4000)
    within = ((5 + slow**-2) / 6)**(-9 / 14) * ((1 + 3 * slow**-2) / 4)**(1 / 7)
    beyond = fast**1.5 * (1 + 3 * fast**-2) / 4
    return np.interp(radius, [*within, *beyond], [*slow, *fast])


def wind_errors(gas):
    """The mean relative errors of speed, density and pressure."""
    mass_rate = 1e-4 * SOLAR_MASS / YEAR
    mach = chevalier_and_clegg(gas.radius / PARSEC)
    speed = np.sqrt(2e45 / YEAR / mass_rate) * mach / np.sqrt(mach**2 + 3)
    flux = mass_rate * np.minimum(gas.radius / PARSEC, 1)**3 / (4 * np.pi * gas.radius**2)
    ratios = (gas.speed / speed, gas.density / (flux / speed),
              gas.pressure / (flux * speed / mach**2 / GAMMA))
    return np.array([abs(ratio - 1).mean() for ratio in ratios])


def test_a_cluster_wind_settles_to_chevalier_and_clegg(tmp_path):
    errors = []
    for cells in 32, 64:
        remnant("wind", tmp_path / str(cells), {"grid.columns": cells, "grid.rows": 2 * cells,
                                                "tracers.source": 8}, "--no-plugin")
        [state] = checkpoints(tmp_path / str(cells))
        gas = gas_of(state, 4, 4)
        errors.append(wind_errors(gas))
    # The slope is infinite at the cluster's edge, so errors fall only as the cell size does.
    assert (errors[1] < [0.01, 0.02, 0.06]).all() and (errors[1] < 0.6 * errors[0]).all()

    # The tracers that have not yet left weigh as much as the gas, but for the newest set's 6%.
    assert len(state.tracers) < state.tags_used / 2
    assert state.tracers["mass"].sum() == pytest.approx(gas.density @ gas.volume, rel=0.1)


def test_ejecta_stay_cold_until_they_are_shocked(tmp_path):
    remnant("w49b", tmp_path, {**COARSE, "grid.columns": 144, "grid.rows": 192, "run.end": 150,
                               "ring.contrast": 1}, "--no-plugin")
    [state] = checkpoints(tmp_path)
    gas, ejecta = gas_of(state, 9, 6.6), state.tracers[state.tracers["Fe"] > 0.01]
    assert gas.energy @ gas.volume == pytest.approx(1e51, rel=0.02)
    assert ejecta["mass"].sum() == pytest.approx(6 * SOLAR_MASS, rel=0.02)
    assert np.median(ejecta["temperature"]) < 1e4


@pytest.mark.parametrize("problem, end", [("w49b", 1500), ("wind", 4000)])
def test_ranks_and_restarts_change_no_bit(tmp_path, problem, end):
    changes = {**COARSE, "run.end": end, "run.checkpoint_steps": 40}
    remnant(problem, tmp_path / "alone", changes, "--no-plugin")
    remnant(problem, tmp_path / "three", changes, "--no-plugin", ranks=3)
    remnant(problem, tmp_path / "again", changes, "--no-plugin",
            "--restart", tmp_path / "three/checkpoint_000040", ranks=2)
    alone, *others = (checkpoints(tmp_path / name)[-1] for name in ("alone", "three", "again"))
    for other in others:
        assert other.cells.tobytes() == alone.cells.tobytes()
        assert other.tracers.tobytes() == alone.tracers.tobytes()


@pytest.mark.parametrize("changes, options, message", [
    ({"grid.colums": 8}, [], 'did you mean "grid.columns"'),
    ({"grid.rows": 5}, [], "at least 6 for 2 ranks"),
    ({}, ["--restart", EXAMPLE / "wind.ini"], "wind.ini: not a checkpoint of this grid"),
    ({}, ["--plugin", "plugin.mode=pigeon"], "pigeon")])
def test_bad_input_stops_all_ranks_with_one_message(tmp_path, changes, options, message):
    stderr = remnant("sedov", tmp_path, changes, *options, ranks=2, status=1, cwd=tmp_path).stderr
    assert message in stderr and stderr.count("\n") == 1


def post_process(iontrace, write_histories, host, out):
    """Reduce the host's checkpoints of every step, of the tracers that last to the end."""
    states = checkpoints(host)
    last = states[-1].tracers
    samples = np.array([state.tracers[np.isin(state.tracers["tag"], last["tag"])]
                        for state in states])
    histories = write_histories(
        host / "histories.h5", time=[state.time for state in states], tag=last["tag"].astype(int),
        temperature=samples["temperature"], density=samples["density"],
        mass_fractions={element: last[element] for element in ELEMENTS})
    iontrace("run", histories, "--out", out, "--set", "input.mu=0.61")
    return last


def assert_same_ions(result, reference, tracers):
    with h5py.File(result / "final.h5") as ours, h5py.File(reference / "final.h5") as theirs:
        rows = np.isin(ours["tag"][:], tracers["tag"])
        for element in ELEMENTS:
            assert np.array_equal(ours["ions"][element][:][rows], theirs["ions"][element][:])
        assert ours["mass"][:][rows] == pytest.approx(tracers["mass"], rel=1e-6)
        assert ours["position"][:][rows] == pytest.approx(tracers["position"], rel=1e-6)


def test_the_plugin_equals_post_processing_across_a_restart(iontrace, write_histories, tmp_path):
    remnant("w49b", tmp_path / "plain", {**COARSE, "run.checkpoint_steps": 1}, "--no-plugin")
    tracers = post_process(iontrace, write_histories, tmp_path / "plain", tmp_path / "dumps")

    host, changes = tmp_path / "host", {**COARSE, "run.checkpoint_steps": 20}
    store = f"--plugin=plugin.out={tmp_path / 'store'}"
    remnant("w49b", host, {**changes, "run.end": 1200}, store, ranks=2)
    remnant("w49b", host, changes, store, "--restart", host / "checkpoint_000020", ranks=3)
    iontrace("run", tmp_path / "store", "--out", tmp_path / "result")
    assert_same_ions(tmp_path / "result", tmp_path / "dumps", tracers)
    assert np.array_equal(checkpoints(host)[-1].cells, checkpoints(tmp_path / "plain")[-1].cells)


def test_in_situ_finds_iron_both_over_and_under_ionized(iontrace, write_histories, tmp_path):
    changes = {**COARSE, "grid.columns": 72, "grid.rows": 96}
    result = tmp_path / "result"
    with ThreadPoolExecutor() as pool:
        listener = pool.submit(iontrace, "listen", "--out", result, "--threads", 1)
        remnant("w49b", tmp_path, {**changes, "run.checkpoint_steps": 10**6},
                "--plugin=plugin.mode=insitu", ranks=2, cwd=tmp_path)
        listener.result()
    assert checkpoints(tmp_path)[0].tracers["temperature"].max() < 1e5
    with h5py.File(result / "final.h5") as file:
        shocked = file["di/Fe"][:][file["peak_electron_temperature"][:] > 1e6]
    assert (shocked > 2).mean() > 0.01 and (shocked < -2).mean() > 0.01

    remnant("w49b", tmp_path / "plain", {**changes, "run.checkpoint_steps": 1}, "--no-plugin")
    tracers = post_process(iontrace, write_histories, tmp_path / "plain", tmp_path / "dumps")
    assert_same_ions(result, tmp_path / "dumps", tracers)
