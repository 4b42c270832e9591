"""Status files, curves, steering and sweeps, with live runs of the example host."""

import contextlib
import json
import os
import subprocess

import h5py
import numpy as np
import pytest

from conftest import PROGRAM, ROOT, launch
from plugin_hosts import FORTRAN_HOST, HOST, host, samples, started, wait_for
from remnant_files import GAMMA, KELVIN_PER_ERG_PER_GRAM, read_checkpoint
from live_runs import PHYSICS, SEDOV, ends, fed_run, reach, status, steer, table, until

REMNANT = PROGRAM.with_name("remnant")
PROBLEM = [ROOT / "examples/remnant/w49b.ini", "--set=grid.columns=18", "--set=grid.rows=24",
           "--set=tracers.source=4", "--set=tracers.medium=6", "--set=run.end=1e10"]


@contextlib.contextmanager
def live(folder, *words, **options):
    with started(*words, **options) as process:
        wait_for(folder / "live/status.ini", process)
        reach(folder, 0)
        yield process


def remnant_in(folder, *more):
    return [*PROBLEM, "--out", folder, f"--plugin=plugin.out={folder / 'tracers'}", *more]


def last_state(folder):
    state = read_checkpoint(max(folder.glob("checkpoint_*")))
    return state.time, state.cells.tobytes(), state.tracers.tobytes()


def files(folder):
    return {path.name: path.read_bytes() for pattern in ("*.h5", "*.fits")
            for path in folder.glob(pattern)}


def test_a_steered_host_is_repeated_from_its_log(tmp_path, refusal):
    first, store = tmp_path / "first", tmp_path / "first/tracers"
    with live(store, REMNANT, *remnant_in(first), ranks=2) as process:
        paused = steer(store, "pause")
        assert status(store)["state"] == "paused"
        listing = launch("steer", store).stdout
        assert "hydro: floors" in listing and "outflow or reflect" in listing
        for order, words in [("hydro.cfl=0.9", "from 0.01 to 0.5"), ("hydro.cfl=nan", "0.01"),
                             ("grid.boundary=wall", "outflow or reflect"), ("frame", "pause, "),
                             ("grid.rows=9", "cannot be steered"), ("hydro.cfl=", "needs a value"),
                             ("pause\nstop", "one line"), ("a.b=" + "1" * 20000, "bytes")]:
            assert words in refusal("steer", store, "hydro.cfl=0.3", order, status=2)
        assert steer(store, "hydro.CFL = 0.1", "grid.boundary=Reflect",
                     "hydro.temperature_floor=1e6", "hydro.density_floor=1e-23") == paused
        assert status(store, "parameter hydro.cfl")["value"] == "0.1"
        steer(store, "checkpoint", "resume")
        stopped = steer(store, "stop")
        ends(process)
    assert status(store)["state"] == "stopped" and int(status(store)["step"]) == stopped > paused
    assert "has stopped" in refusal("steer", store, "pause")
    density, *_, entropy = read_checkpoint(max(first.glob("checkpoint_*"))).cells.reshape(-1, 5).T
    assert density.min() >= 1e-23
    assert (entropy * density**(GAMMA - 2)).min() * KELVIN_PER_ERG_PER_GRAM > 0.999e6

    replay = f"--plugin=plugin.replay={store / 'live/steering.log'}"
    host(*remnant_in(tmp_path / "again", replay), program=REMNANT)
    assert last_state(tmp_path / "again") == last_state(first)
    for name in ("first", "again"):
        launch("run", tmp_path / name / "tracers", "--out", tmp_path / name / "result", *PHYSICS)
    assert files(tmp_path / "again/result") == files(first / "result")


def log_with(path, *orders):
    path.write_text("# iontrace steering 1\n" + "".join(
        f"{step}\t\t{initial}\t{order}\n" for step, initial, order in orders))
    return path


def test_a_restart_keeps_earlier_changes_and_undoes_later_ones(tmp_path):
    def evolve(name, *orders, more=()):
        log = log_with(tmp_path / "orders", *orders)
        host(*remnant_in(tmp_path / name, f"--plugin=plugin.replay={log}", "--set=run.end=3000",
                         *more), program=REMNANT)
        return last_state(tmp_path / name)

    def restart(*more):
        for path in sorted(folder.glob("checkpoint_*"))[1:]:
            path.unlink()
        host(*remnant_in(folder, "--set=run.end=3000", "--restart", folder / "checkpoint_000010",
                         *more), program=REMNANT)
        return last_state(folder)

    folder, early, mark = tmp_path / "bad", (5, 0.4, "hydro.cfl=0.2"), (10, "", "checkpoint")
    good = evolve("good", early)
    assert evolve("bad", early, mark, (15, "outflow", "grid.boundary=reflect")) != good
    assert restart() == good and status(folder / "tracers")["restart_step"] == "10"
    assert restart("--set=hydro.cfl=0.3") == evolve("edited", early, (10, 0.4, "hydro.cfl=0.3"))
    assert [row[3] for row in table(folder / "tracers", "steering.log")] == [
        "hydro.cfl=0.2", "checkpoint", "hydro.cfl=0.3"]


def test_a_fortran_host_changes_on_all_ranks_at_one_step(tmp_path):
    with live(tmp_path, FORTRAN_HOST, 0, 10**6, f"plugin.out={tmp_path}", ranks=2) as process:
        changed = steer(tmp_path, "gas.warming=7")
        assert 0 < float(status(tmp_path)["progress"]) == pytest.approx(changed / 10**6, abs=0.01)
        assert steer(tmp_path, "stop") > changed
        ends(process)
    for (step, tag), value in samples(tmp_path, "temperature").items():
        assert value == 1000 * tag + step + 7 * (step > changed)


def test_only_the_owner_steers_and_a_killed_run_shows_as_dead(tmp_path, refusal):
    store = tmp_path / "tracers"
    with live(store, REMNANT, *remnant_in(tmp_path)) as process:
        steer(store, "pause")
        inbox = store / "live/inbox"
        assert inbox.stat().st_mode & 0o777 == 0o700
        inbox.chmod(0o777)
        assert "only its owner" in refusal("steer", store, "stop")
        inbox.chmod(0o700)
        if os.geteuid() == 0:
            os.chown(inbox, 12345, -1)
            assert "only the run's owner" in refusal("steer", store, "stop")
            os.chown(inbox, 0, -1)
        (inbox / "draft").write_text("iontrace request 1\nhydro.cfl=7")
        (inbox / "draft").rename(inbox / "1.request")
        wait_for(inbox / "1.answer", process)
        assert (inbox / "1.answer").read_text().startswith("refused hydro.cfl must be")
        process.kill()
        process.wait()
    assert ": died" in launch("steer", store).stdout
    (store / "live/status.ini").write_text("[run]\nformat_version=1\nstate=running\n")
    assert "corrupt" in refusal("steer", store)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_another_user_cannot_steer_through_a_folder_that_all_may_write(tmp_path, refusal):
    def as_other(script):
        return subprocess.run(["/bin/sh", "-c", script], cwd=store / "live", user=12345,
                              group=12345, env={"PATH": os.defpath}).returncode == 0

    store, umask = tmp_path / "tracers", os.umask(0)
    try:
        with live(store, REMNANT, *remnant_in(tmp_path)) as process:
            steer(store, "pause")
            assert not as_other("echo > inbox/1.request") and not as_other("echo >> steering.log")
            assert as_other("mv inbox real && mkdir -m 700 inbox && "
                            "printf 'iontrace request 1\\nhydro.cfl=0.1' > inbox/1.request")
            until(lambda: not (store / "live/inbox/1.request").exists())  # the run has dropped it
            assert as_other("rmdir inbox && mv real inbox")
            steer(store, "stop")
            ends(process)
    finally:
        os.umask(umask)
    assert [row[3] for row in table(store, "steering.log")] == ["pause", "stop"]
    assert as_other("cp steering.log mine && mv -f mine steering.log")
    restarted = host(*remnant_in(tmp_path, "--restart", max(tmp_path.glob("checkpoint_*"))),
                     program=REMNANT, status=1)
    assert "steering.log: is another user's" in restarted.stderr


@pytest.mark.lengthy
def test_live_orders_to_a_run_on_three_ranks_are_repeated_from_its_log(tmp_path, refusal):
    out, always = tmp_path / "out", "when=max(temperature) > 0"
    options = ["--set=triggers.every=2", "--set=map.format=fits", "--set=map.pixels=32",
               f"--set=trigger.Old.{always}", "--set=trigger.Old.fire=while-true"]
    with fed_run(tmp_path / "flash", out, *options, ranks=3) as (process, feed):
        for order, words in [("map.quantities=di/Fe,di/Fee", "did you mean di/Fe?"),
                             ("map.where=temprature > 1", "did you mean temperature?"),
                             ("trigger.olt.when=", "no such trigger"),
                             ("trigger.old.action=", "needs a value")]:
            assert words in refusal("steer", out, order)
        assert 'did you mean "map.pixels"' in refusal("steer", out, "map.pixel=64", status=2)
        assert steer(out, "trigger.old.when=", f"trigger.new.{always}", "map") == 2
        assert steer(out, "map", "map.quantities=column/Fe", "map.project=z", "map.pixels=48") == 2
        feed(7)
        steer(out, "trigger.new.when=")
        steer(out, f"trigger.new.{always}", "trigger.new.action=map")
        feed(11)
        assert steer(out, "stop") == 11
        ends(process)
    assert set(files(out)) == {
        "final.h5", *(f"frame_{snapshot:06}.h5" for snapshot in (0, 2, 4, 8)),
        "frame_000002.map.di_Fe.fits", "frame_000002.map.column_Fe.fits",
        "frame_000008.map.column_Fe.fits"}
    assert json.loads((out / "summary.json").read_text())["map"]["drawn"] == 3
    launch("run", *SEDOV, "--out", tmp_path / "again", "--config", out / "config.ini")
    assert files(tmp_path / "again") == files(out)


@pytest.mark.lengthy
def test_a_follower_outwaits_a_paused_host_and_stops_between_frames(tmp_path, refusal):
    store, out = tmp_path / "tracers", tmp_path / "out"
    with live(store, HOST, "--steps=1000000", "--pause=1", f"plugin.out={store}",
              "store.every=0") as process:
        reach(store, 300)  # past its first block
        steer(store, "pause")
        with live(out, PROGRAM, "run", store, "--follow", "--set=follow.timeout=0", "--out", out,
                  *PHYSICS) as follower:
            assert "known to have positions" in refusal("steer", out, "frame")
            steer(out, "stop")
            ends(follower)
        assert status(out)["state"] == "stopped"
        steer(store, "stop")
        ends(process)
    launch("run", store, "--out", out, "--resume", *PHYSICS)
    launch("run", store, "--out", tmp_path / "plain", *PHYSICS)
    assert files(out) == files(tmp_path / "plain")


@pytest.mark.lengthy
def test_a_steered_listener_is_repeated_from_its_log(tmp_path, refusal):
    def jobs(name, *replay):
        out = tmp_path / name / "result"
        return out, ["listen", "--out", out, *PHYSICS], remnant_in(
            tmp_path / name, "--plugin=plugin.mode=insitu", f"--plugin=insitu.listener={out}",
            "--set=hydro.cfl=0.05", "--set=grid.boundary=reflect", *replay)

    out, listen, simulation = jobs("first")
    with started(REMNANT, *simulation, ranks=2) as sender, \
            live(out, PROGRAM, *listen, ranks=2) as listener:
        steer(out, "pause")
        assert "no dataset" in refusal("steer", out, "trigger.a.when=max(nothing) > 1")
        assert "map.range" in refusal("steer", out, "map.range=high")
        asked = steer(out, "frame")
        wait_for(out / f"frame_{asked:06}.h5", listener)
        assert status(out)["state"] == "paused"
        changed = steer(out, "output.every=101", "trigger.hot.when=max(temperature) > 0",
                        "trigger.hot.action=map", "map.format=fits", "map.pixels=64", "resume")
        reach(out, changed + 101)
        steer(out, "stop")
        ends(sender)
        ends(listener)
    last, tested = int(status(out)["step"]), (changed // 16 + 1) * 16
    assert {int(path.stem[6:]) for path in out.glob("frame_*.h5")} == {
        asked, tested, *range((changed // 101 + 1) * 101, last + 1, 101)}
    assert (out / f"frame_{tested:06}.map.di_Fe.fits").exists()

    log = tmp_path / "first/tracers/live/steering.log"
    again, listen, simulation = jobs("again", f"--plugin=plugin.replay={log}")
    with started(REMNANT, *simulation) as sender:
        launch(*listen, "--config", out / "config.ini")
        ends(sender)
    assert files(again) == files(out) and status(again)["derived_from"] == str(out)


def test_orders_give_the_frames_of_plain_settings_also_after_resuming(tmp_path):
    plain, out = tmp_path / "plain", tmp_path / "steered"
    launch("run", *SEDOV, "--out", plain, "--every", 1, *PHYSICS)
    log = log_with(tmp_path / "orders", (3, "", "frame"), (6, 0, "output.every=5"),
                   (6, "", "trigger.t.when=max(di/Fe) > -99"), (6, 16, "triggers.every=4"),
                   (17, "", "stop"))
    launch("run", *SEDOV, "--out", out, "--replay", log, *PHYSICS, ranks=2)
    assert status(out)["state"] == "stopped"
    assert files(out)["final.h5"] == files(plain)["frame_000017.h5"]
    launch("run", *SEDOV, "--out", out, "--resume", *PHYSICS)
    frames = [3, 8, 10, 15, 20, 25]
    names = ["final.h5", *(f"frame_{snapshot:06}.h5" for snapshot in frames)]
    assert files(out) == {name: files(plain)[name] for name in names}
    assert [status(out)[key] for key in ("state", "progress", "restart_step")] == [
        "finished", "1", "17"]

    curves = {(int(row[0]), row[2]): float(row[3]) for row in table(out, "curves.tsv")}
    for snapshot in frames:
        with h5py.File(out / f"frame_{snapshot:06}.h5") as frame:
            here = frame["time"][:] == frame.attrs["time"]
            mean = np.average(frame["mean_charge/Fe"][here], weights=frame["mass"][here])
            assert curves[snapshot, "mean(mean_charge/Fe)"] == pytest.approx(mean, rel=1e-6)
            if snapshot == 8:
                assert curves[8, "max(di/Fe)"] == pytest.approx(frame["di/Fe"][here].max())


def test_a_bad_log_is_refused_and_leaves_the_earlier_result(tmp_path, refusal):
    out, log = tmp_path / "out", tmp_path / "orders"
    run = ["run", *SEDOV[:3], "--out", out, "--force", "--replay", log, *PHYSICS]
    log_with(log, (0, "", "frame"))
    launch(*run)
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    for order, words in [("nei.elements=O", "cannot be steered"), ("output.every=-1", "from 0"),
                         ("trigger.a.when=max(x) > 1", "no dataset"), ("a\tb", "line 2")]:
        log_with(log, (1, "", order))
        assert words in refusal(*run)
    log_with(log, (-1, "", "frame"))
    assert "before snapshot 0" in refusal(*run)
    assert before == {path: path.read_bytes() for path in out.rglob("*.*")}


def test_a_sweep_runs_each_combination_on_one_sample(tmp_path, refusal):
    sweep = ["sweep", *SEDOV[:8], "--out", tmp_path / "all", "--quiet", "--sample", 0.25]
    assert "from 1e-100" in refusal(*sweep, "--vary", "input.density_unit=1,-1", status=2)
    launch(*sweep, "--vary", "input.density_unit=1,10", "--vary", "nei.elements=O,Fe;Si", ranks=2)
    members = sorted((tmp_path / "all").iterdir())
    assert len(members) == 4 and members[2].name == "003_input.density_unit=10,nei.elements=O,Fe"
    fine = tmp_path / "fine"
    launch("run", *SEDOV[:8], "--out", fine, "--config", members[2] / "config.ini", "--sample", 1)
    assert status(fine)["derived_from"] == str(members[2])
    with h5py.File(fine / "final.h5") as whole, h5py.File(members[2] / "final.h5") as part:
        chosen = np.isin(whole["tag"], part["tag"])
        assert 0.2 < chosen.mean() < 0.3  # 3.9 standard deviations for 1152 tracers
        assert np.array_equal(whole["ions/Fe"][chosen], part["ions/Fe"])
