"""What each half of an in situ run says of the other, and of the orders that it has taken."""

import contextlib
import time

import pytest

from conftest import launch
from insitu_jobs import Jobs, ends
from live_runs import status, steer, table, until
from served import fake_status

ENDLESS = 10**7


@pytest.fixture
def jobs(tmp_path):
    with Jobs(tmp_path) as made:
        yield made


def said(folder):
    return launch("steer", folder).stdout.splitlines()[0]


def start_both(jobs, *options):
    """The listener and the host, once there are two frames."""
    listener = jobs.listen("--threads", 1, *options)
    host = jobs.host("--pause", 5, steps=ENDLESS)

    def has_frames():
        with contextlib.suppress(KeyError):
            return status(jobs.out)["state"] == "running" and int(status(jobs.out)["step"]) > 30

    until(has_frames)
    return listener, host


@pytest.mark.lengthy
def test_a_listener_says_that_its_host_has_gone_and_keeps_its_frames(jobs, refusal):
    earlier = jobs.listen()
    ends(jobs.host(steps=3))
    ends(earlier)
    listener, host = start_both(jobs, "--force", "--set", "listen.timeout_seconds=3")
    assert status(jobs.out)["provisional"] == "1"
    host.kill()
    until(lambda: status(jobs.out)["state"] != "running")
    assert status(jobs.out)["state"] == "waiting"
    assert "Its host has gone. Restart the host within 3 s" in status(jobs.out)["message"]
    refusal("steer", jobs.out, "output.every=3")
    ends(listener, 1)
    assert "failed" in said(jobs.out) and "listen again with --resume" in said(jobs.out)
    assert (jobs.out / "frame_000025.h5").exists() and not (jobs.out / "final.h5").exists()


def test_a_listener_without_frames_fails_in_plain_sight(jobs):
    listener, host = start_both(jobs, "--every", 0, "--set", "listen.timeout_seconds=0")
    host.kill()
    ends(listener, 1)
    assert "failed" in said(jobs.out) and "the host went away" in said(jobs.out)


def test_a_host_says_that_its_listener_has_gone(jobs):
    listener, host = start_both(jobs)
    assert float(status(jobs.store)["time_step"]) > 0
    listener.kill()
    until(lambda: "go to a store; `iontrace run" in status(jobs.store)["message"])
    steer(jobs.store, "stop")
    ends(host)
    assert "stopped" in said(jobs.store) and "--resume" in said(jobs.store)


@pytest.mark.parametrize("paused", ["host", "listener"])
def test_a_paused_half_is_named_and_does_not_block_a_stop(jobs, refusal, paused):
    processes = start_both(jobs)
    one, other = (jobs.store, jobs.out) if paused == "host" else (jobs.out, jobs.store)
    steer(one, "pause")
    assert "waiting" in said(other) and f"Its {paused} is paused" in said(other)
    assert f"resume {one} first" in refusal("steer", other, "checkpoint")
    steer(other, "stop")
    for process in processes:
        ends(process)


def test_a_suspended_half_is_named(tmp_path):
    host, listener = tmp_path / "tracers", tmp_path / "result"
    fake_status(host, listener=listener, updated=time.time() - 40)
    fake_status(listener, kind="listen", host=host)
    assert "Is its job suspended?" in said(host)
    assert "waiting" in said(listener) and "Its host shows no sign of life" in said(listener)
    fake_status(host, listener=tmp_path / "another", state="paused")
    assert "running" in said(listener) and "host" not in said(listener).split(": ", 1)[1]


def test_a_map_does_not_wait_for_a_cadence_and_says_why_it_is_missing(jobs):
    start_both(jobs, "--set", "map.pixels=16")
    steer(jobs.out, "pause")
    steer(jobs.out, "output.every=7", "trigger.hot.when=max(temperature) > 0")
    for orders, name in ([], "png"), (["map.where=temperature < 0"], "failed"):
        frame = steer(jobs.out, "map.quantities=di/O", *orders, "map")
        until((jobs.out / f"frame_{frame:06}.map.di_O.{name}").exists)
    until(lambda: [each.suffix for each in jobs.out.glob(f"frame_{frame:06}.map.*")] == [".failed"])
    assert "temperature < 0" in (jobs.out / f"frame_{frame:06}.map.di_O.failed").read_text()
    steps = {order: int(step) for step, _, _, order in table(jobs.out, "steering.log")}
    assert steps["map.where=temperature < 0"] <= frame
    steer(jobs.out, "resume")
    until(lambda: "The trigger hot fired at" in status(jobs.out)["notes"])
    assert "The trigger hot fired at" in launch("steer", jobs.out).stdout
