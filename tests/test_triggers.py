"""Triggers, against the same conditions worked out with numpy on every frame of a plain run."""

import json

import h5py
import numpy as np
import pytest

from flash_files import SEDOV
from insitu_jobs import Jobs, ends

FILES = sorted(SEDOV.iterdir())[:200:5]
PHYSICS = ("--elements", "Fe", "--set", "electrons.density=ionized")
SHOCKED = "mass_fraction(di/Fe < -0.5) > 10%"


def trigger(when, every=1, name="t", **more):
    settings = {"triggers.every": every, f"trigger.{name}.when": when,
                **{f"trigger.{name}.{key}": value for key, value in more.items()}}
    return [f"--set={key}={value}" for key, value in settings.items()]


def frames(out):
    return sorted(int(path.stem[6:]) for path in out.glob("frame_??????.h5"))


def summary(out):
    return json.loads((out / "summary.json").read_text())


@pytest.fixture
def run(iontrace, tmp_path):
    def reduce(*options, inputs=FILES, out="out", ranks=None):
        iontrace("run", *inputs, "--out", tmp_path / out, *PHYSICS, *options, ranks=ranks)
        return tmp_path / out
    return reduce


@pytest.fixture(scope="module")
def plain(iontrace, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    iontrace("run", *FILES, "--out", out, *PHYSICS, "--every", 1)
    return out


def holds_at(plain, test):
    """The snapshots at whose frames `test` holds, given the datasets of the tracers present."""
    found = []
    for snapshot in frames(plain):
        with h5py.File(plain / f"frame_{snapshot:06d}.h5") as frame:
            present = frame["time"][:] == frame.attrs["time"]
            if test(lambda name: frame[name][:][present].astype(float)):
                found.append(snapshot)
    assert 0 < len(found) < len(FILES)
    return found


def is_shocked(get):
    return get("mass")[get("di/Fe") < -0.5].sum() > 0.1 * get("mass").sum()


@pytest.mark.parametrize("when, test", [
    (SHOCKED, is_shocked),
    ("count() < 1152", lambda get: len(get("tag")) < 1152),
    ("5 Msun < MASS(temperature > 1e6 and position/1 > 0) <= 12 Msun",
     lambda get: 5 < get("mass")[(get("temperature") > 1e6) & (get("position")[:, 1] > 0)].sum()
     / 1.98841e33 <= 12),
    ("fraction(ions/Fe/16 > 0.1) >= 0.05", lambda get: (get("ions/Fe")[:, 16] > 0.1).mean() >= .05),
    ("max(ionization_age) > 1e11 or min(density) < 1e-26",
     lambda get: get("ionization_age").max() > 1e11 or get("density").min() < 1e-26),
    ("mean(mean_charge/Fe where temperature > 1e6) > 10 and time < 1 kyr",
     lambda get: get("time")[0] < 3.15576e10 and np.average(
         get("mean_charge/Fe"), weights=get("mass") * (get("temperature") > 1e6)) > 10),
])
def test_conditions_hold_where_numpy_says(run, plain, when, test):
    assert frames(run(*trigger(when, fire="while-true"))) == holds_at(plain, test)


def test_figures_and_curves_leave_out_gas_without_the_element(run, write_histories, tmp_path):
    iron, mass = np.array([0, 0.2, 1]), np.array([5, 2, 1])
    gas = write_histories(tmp_path / "gas.h5", {"Fe": iron, "O": 1 - iron}, time=[0, 1e9],
                          temperature=[[1e8, 1e7, 1e6]] * 2, density=np.full((2, 3), 1e-24),
                          mass=mass * 1e33)
    when = "mean(mean_charge/Fe) > 0 and max(mean_charge/Fe) > 0 and count(ions/Fe/0 < 2) > 0"
    out = run(*trigger(when.replace("mean(", "MEAN(")), inputs=[gas])
    with h5py.File(out / "final.h5") as result:
        charge = result["mean_charge/Fe"][:]
    rows = [line.split("\t") for line in (out / "live/curves.tsv").read_text().splitlines()[2:]]
    mean = np.average(charge, weights=mass * iron)
    assert {name: float(value) for _, _, name, value in rows} == pytest.approx({
        "mean(mean_charge/Fe)": mean, "MEAN(mean_charge/Fe)": mean,
        "max(mean_charge/Fe)": charge[1], "count(ions/Fe/0 < 2)": 2}, rel=1e-4)


@pytest.mark.parametrize("ranks, block", [(None, 0), (3, 2)])
def test_a_trigger_fires_once_and_changes_nothing(run, plain, ranks, block):
    first = next(snapshot for snapshot in holds_at(plain, is_shocked) if snapshot % 3 == 0)
    out = run(*trigger(SHOCKED, every=3), "--set", f"run.block_snapshots={block}", ranks=ranks)
    assert frames(out) == [first] == [summary(out)["triggers"]["t"]["first_snapshot"]]
    for name in f"frame_{first:06d}.h5", "final.h5":
        assert (out / name).read_bytes() == (plain / name).read_bytes()


@pytest.mark.parametrize("cut", [4, 6, 12])
def test_a_resumed_run_fires_at_the_same_snapshots(run, cut):
    options = [*trigger("2 < snapshot < 9 or snapshot > 20", fire="each-onset"),
               *trigger("snapshot > 4", name="once"), "--set", "checkpoint.seconds=1e-9"]
    run(*options, inputs=FILES[:cut])
    out = run(*options, "--resume", ranks=2)
    assert summary(out)["resumed_snapshots"] == cut and frames(out) == [3, 5, 21]
    assert summary(out)["triggers"]["t"]["firings"] == 2


@pytest.mark.parametrize("reducers, maps", [("ionization", 1), ("ionization,map", 2)])
def test_a_trigger_draws_a_map(run, reducers, maps):
    out = run(*trigger("snapshot > 17", every=10, action="map"), "--reducers", reducers,
              "--set", "map.pixels=64", ranks=2)
    assert (out / "frame_000020.map.di_Fe.png").read_bytes().startswith(b"\x89PNG")
    assert summary(out)["map"]["drawn"] == len(list(out.glob("*.png"))) == maps


def test_without_a_host_the_run_stops_and_can_go_on(run, plain):
    options, first = trigger(SHOCKED, action="stop"), holds_at(plain, is_shocked)[0]
    out = run(*options)
    assert summary(out)["snapshots"] == first + 1
    assert (out / "final.h5").read_bytes() == (plain / f"frame_{first:06d}.h5").read_bytes()
    run(*options, "--resume")
    assert (out / "final.h5").read_bytes() == (plain / "final.h5").read_bytes()


def test_a_store_needs_frames_only_for_what_uses_them(iontrace, refusal, run, plain, tmp_path):
    iontrace("pack", *FILES, "--out", tmp_path / "store")
    out = run(*trigger(SHOCKED, action="checkpoint"), inputs=[tmp_path / "store"])
    assert summary(out)["triggers"]["t"]["first_snapshot"] == holds_at(plain, is_shocked)[0]
    assert list(out.glob("checkpoint_*"))
    assert "which triggers.every 1 asks for" in refusal(
        "run", tmp_path / "store", "--out", tmp_path / "refused", *trigger(SHOCKED))


def test_the_host_is_asked_to_checkpoint_and_to_stop(tmp_path):
    with Jobs(tmp_path) as jobs:
        listener = jobs.listen(*trigger("snapshot > 5", 7, action="checkpoint, frame"),
                               *trigger("snapshot > 300 and max(mass_fractions/Fe) > 0", 7, "end",
                                        action="stop"), ranks=2)
        jobs.ports()
        printed = ends(jobs.host("--pause", 1, steps=100_000, ranks=2))
        ends(listener)
    last = int(printed.split("last step ")[1].split()[0])
    assert 301 <= last < 1000 and printed.count("checkpoint ") == 2
    assert 7 in frames(jobs.out) and summary(jobs.out)["snapshots"] == last + 1
    assert summary(jobs.out)["triggers"]["end"]["first_snapshot"] == 301


@pytest.mark.parametrize("when, more, cause", [
    ("", {}, "trigger.t.when is missing"),
    ("di/Fe > 0.5", {}, "is no figure of the whole run"),
    ("count(di/Fe > 0.5)", {}, "is no comparison"),
    ("count(di/Fe > 0.5 > 1", {}, "no partner"),
    ("count(di/Fe) > 1", {}, '"di/Fe" is no comparison'),
    ("max(di/Ti) > 1", {}, 'no dataset "di/Ti"'),
    ("max(temprature) > 1", {}, "did you mean temperature?"),
    ("max() > 1", {}, "needs a dataset"),
    ("max(ions/Fe/27) > 1", {}, "ions/Fe/0 to ions/Fe/26"),
    ("time > 1 pc", {}, '"pc" is not a unit'),
    ("time > 1", {"action": "explode"}, '"explode" is not one of'),
])
def test_a_malformed_trigger_names_its_cause(refusal, tmp_path, when, more, cause):
    assert cause in refusal("run", FILES[0], "--out", tmp_path, *trigger(when, **more))
