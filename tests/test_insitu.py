"""The insitu mode and `iontrace listen`, against a store of the same host. All is on loopback."""

import contextlib
import resource
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest

from conftest import TIMEOUT_S
from runs import checkpoints, results, summary, terminate, wait_until
from insitu_jobs import STEPS, ends, read_until

SMALL_BUFFER = "insitu.buffer_megabytes=0.05"  # about a dozen snapshots


@pytest.mark.parametrize("hosts, listeners", [(None, None), (3, 2), (2, 3)])
def test_any_ranks_give_the_bits_of_a_store(jobs, truth, hosts, listeners):
    host, listener = jobs.host(ranks=hosts), jobs.listen(ranks=listeners)
    assert "warning" not in ends(host)
    assert results(jobs.out) == truth()
    ends(listener)
    assert not jobs.stored() and not jobs.address.exists()


def test_snapshots_that_take_several_messages(jobs):
    many = ("--tracers", 100_000, "--reducers", "stats")
    ends(jobs.host(*many[:2], "plugin.mode=serial", steps=4))
    ends(jobs.start("run", jobs.store, "--out", "truth", *many[2:]))
    listener = jobs.listen(*many[2:], "--every", 0)
    ends(jobs.host(*many[:2], "plugin.overwrite=yes", steps=4, ranks=2))
    ends(listener)
    assert results(jobs.out) == results(jobs.folder / "truth") and not jobs.stored()


@pytest.mark.parametrize("megabytes", [0, 0.05])
def test_a_host_asks_for_checkpoints_to_empty_its_buffer(jobs, truth, megabytes):
    listener = jobs.listen()
    ends(jobs.host(f"insitu.buffer_megabytes={megabytes}"))
    ends(listener)
    assert summary(jobs.out)["checkpoints"] >= (3 if megabytes else STEPS)
    assert results(jobs.out) == truth() and not jobs.stored()


def test_a_hosts_last_checkpoint_is_not_written_twice(jobs, truth):
    listener = jobs.listen()
    ends(jobs.host("--checkpoints", STEPS)), ends(listener)
    assert summary(jobs.out)["checkpoints"] == 2 and results(jobs.out) == truth()


def test_a_slow_listener_holds_the_host_back(jobs, truth):
    listener = jobs.listen()
    host = jobs.host("--dump", "steps", steps=400)
    wait_until((jobs.out / "frame_000000.h5").exists)
    listener.send_signal(signal.SIGSTOP)
    reduced = max(int(path.stem[6:]) for path in jobs.out.glob("frame*.h5")) + 25
    time.sleep(1)
    assert len(list((jobs.folder / "steps").iterdir())) <= reduced + 2 * 64 + 3
    listener.send_signal(signal.SIGCONT)
    ends(host), ends(listener)
    assert results(jobs.out) == truth(steps=400) and not jobs.stored()


def test_a_host_does_not_wait_for_its_first_snapshot_to_be_reduced(jobs, truth):
    listener = jobs.listen()
    host = jobs.host("--dump", "steps", "--pause", 50)
    wait_until((jobs.folder / "steps/0").exists)
    listener.send_signal(signal.SIGSTOP)
    wait_until((jobs.folder / "steps/16").exists)
    listener.send_signal(signal.SIGCONT)
    ends(host), ends(listener)
    assert results(jobs.out) == truth() and not jobs.stored()


def test_without_a_listener_the_host_writes_a_store(jobs, truth):
    printed = ends(jobs.host("insitu.wait_seconds=0.1", "store.every=25", ranks=2))
    assert printed.count("Snapshots from 0 on go to a store") == 1
    jobs.complete()
    assert results(jobs.out) == truth()


@pytest.mark.parametrize("seed", range(5))
def test_a_listener_killed_at_a_random_moment_loses_nothing(jobs, truth, seed):
    rng = np.random.default_rng(seed)
    listener = jobs.listen()
    host = jobs.host("--pause", 5, "--checkpoints", 17, SMALL_BUFFER, ranks=[None, 3][seed % 2])
    read_until(host, "checkpoint 0")
    time.sleep(rng.uniform(0, 0.25))
    listener.kill()
    listener.wait()
    assert results(jobs.out).items() <= truth().items()
    ends(host)
    if jobs.stored():
        jobs.complete(ranks=2)
    assert results(jobs.out) == truth() and not jobs.address.exists()


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGTERM], ids=["silent", "stopped"])
@pytest.mark.lengthy
def test_a_listener_that_falls_silent_or_is_stopped_loses_nothing(jobs, refusal, truth, number):
    listener = jobs.listen()
    jobs.ports()
    host = jobs.host("--pause", 20, "--checkpoints", 10, "insitu.timeout_seconds=3", ranks=2)
    read_until(host, "checkpoint 20")
    listener.send_signal(number)
    assert ("silent for 3 s" if number == signal.SIGSTOP else "SIGTERM") in ends(host)
    listener.send_signal(signal.SIGCONT)
    assert "--resume" in ends(listener, 1)
    assert "begins after" in refusal("run", jobs.store, "--out", jobs.folder / "other")
    jobs.complete()
    assert summary(jobs.out)["resumed_snapshots"] > 20
    assert results(jobs.out) == truth()


def test_a_listener_with_a_full_disk_loses_nothing(jobs, truth):
    listener = jobs.listen()
    host = jobs.host("--pause", 20, "--checkpoints", 10)
    read_until(host, "checkpoint 10")
    resource.prlimit(listener.pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
    assert "cannot be written" in ends(listener, 1)
    assert "cannot be written" in ends(host)
    assert not list(jobs.out.glob("*.partial"))
    jobs.complete()
    assert results(jobs.out) == truth()


@pytest.mark.parametrize("seed", range(3))
def test_the_listener_goes_back_with_a_killed_host(jobs, truth, seed):
    rng = np.random.default_rng(seed)
    listener = jobs.listen(ranks=[None, 2, 3][seed])
    host = jobs.host("--pause", 5, "--checkpoints", 10, SMALL_BUFFER, steps=10_000)
    read_until(host, "checkpoint 30")
    time.sleep(rng.uniform(0, 0.04))
    host.kill()
    host.wait()
    restart = int(rng.choice([20, 30]))
    ends(jobs.host("--restart", restart, "--detour", restart, ranks=2))
    ends(listener)
    assert results(jobs.out) == truth("--detour", restart) and not jobs.stored()


def first_leg(jobs):
    listener = jobs.listen()
    ends(jobs.host("--checkpoints", 10, steps=55))
    ends(listener)
    assert checkpoints(jobs.out) == [*(f"checkpoint_0000{s}0_host" for s in (3, 4, 5)),
                                     "checkpoint_000055"]


def test_both_jobs_restart_on_other_ranks(jobs, truth):
    first_leg(jobs)
    listener = jobs.listen("--resume", ranks=2)
    ends(jobs.host("--restart", 40, "--detour", 40, ranks=3))
    ends(listener)
    assert results(jobs.out) == truth("--detour", 40) and not jobs.stored()


def test_a_host_restarts_without_its_listener_and_then_again(jobs, truth):
    first_leg(jobs)
    alone = ("insitu.wait_seconds=0", "store.every=25")
    ends(jobs.host("--restart", 30, "--checkpoints", 15, *alone))
    jobs.complete()
    assert results(jobs.out) == truth()
    ends(jobs.host("--restart", 45, "--detour", 45, *alone))
    jobs.complete()
    assert results(jobs.out) == truth("--detour", 45)


def test_a_store_goes_on_from_the_checkpoint_just_before_it(jobs, truth):
    first_leg(jobs)
    ends(jobs.host("--restart", 40, "--detour", 40, "insitu.wait_seconds=0", "store.every=25"))
    jobs.complete()
    assert summary(jobs.out)["resumed_snapshots"] == 41
    assert results(jobs.out) == truth("--detour", 40)


def test_a_run_goes_from_in_situ_to_a_file_mode_and_back(jobs, truth):
    first_leg(jobs)
    in_files = ("--checkpoints", 15, "plugin.mode=serial", "store.every=25")
    assert "warning" not in ends(jobs.host("--restart", 30, *in_files, ranks=2))
    jobs.complete()
    assert results(jobs.out) == truth()
    ends(jobs.host("--restart", 45, "--detour", 45, "insitu.wait_seconds=0", "store.every=25"))
    jobs.complete()
    assert results(jobs.out) == truth("--detour", 45)


def test_the_store_may_not_share_the_listeners_directory(jobs):
    assert "which must differ" in ends(jobs.host("plugin.out=./result/"), status=1)


def test_the_checkpoint_that_a_store_goes_on_from_is_kept(jobs, truth):
    listener = jobs.listen()
    host = jobs.host("--pause", 20, "--checkpoints", 40, SMALL_BUFFER)
    wait_until((jobs.out / "frame_000025.h5").exists)
    listener.kill()
    ends(host)
    jobs.complete()
    ends(jobs.host("--restart", 40, "--detour", 40, "insitu.wait_seconds=0", "store.every=25"))
    jobs.complete()
    assert results(jobs.out) == truth("--detour", 40)


def test_a_host_that_begins_anew_is_refused(jobs):
    first_leg(jobs)
    before = results(jobs.out), checkpoints(jobs.out)
    listener = jobs.listen("--resume")
    assert "the host begins anew" in ends(jobs.host("plugin.overwrite=yes"))
    assert "the host begins anew" in ends(listener, 1)
    assert (results(jobs.out), checkpoints(jobs.out)) == before and jobs.stored()


@pytest.mark.parametrize("listens", [False, True])
def test_a_host_that_restarts_too_far_back_stops_at_once(jobs, truth, listens):
    first_leg(jobs)
    before = results(jobs.out), checkpoints(jobs.out)
    listener = listens and jobs.listen("--resume")
    printed = ends(jobs.host("--restart", 10), 1)
    assert "fits none of the checkpoints (at snapshot 30, 40, 50, 55)" in printed
    assert (results(jobs.out), checkpoints(jobs.out)) == before and not jobs.stored()
    listener = listener or jobs.listen("--resume")
    ends(jobs.host("--restart", 40)), ends(listener)
    assert results(jobs.out) == truth()


def test_a_host_does_not_spoil_its_earlier_run(jobs):
    first_leg(jobs)
    assert "plugin.overwrite=yes" in ends(jobs.host(), 1)
    assert "marked no checkpoint" in ends(jobs.host("--restart", 45), 1)
    assert "marked no checkpoint" in ends(jobs.host("--restart", 40, "--detour", 5), 1)


def test_a_listener_gives_up_on_a_dead_host(jobs):
    listener = jobs.listen("--set", "listen.timeout_seconds=0.1")
    host = jobs.host("--pause", 5, "--checkpoints", 5, steps=10_000)
    read_until(host, "checkpoint 5")
    host.kill()
    assert "the host went away" in ends(listener, 1)
    assert "checkpoint_000005_host" in checkpoints(jobs.out)
    assert not (jobs.out / "final.h5").exists()


def test_a_listener_can_stop_its_host_and_takes_no_second_one(jobs, truth):
    listener = jobs.listen()
    host = jobs.host("--pause", 5, "--checkpoints", 10**6, steps=10**6 - 1, ranks=2)
    read_until(host, "checkpoint 0")
    assert "another host is connected" in ends(jobs.host("plugin.out=second", steps=2))
    listener.send_signal(signal.SIGUSR1)
    last = int(host.stdout.readline().removeprefix("checkpoint "))
    read_until(host, f"last step {last}")
    ends(host), ends(listener)
    assert results(jobs.out) == truth(steps=last)


@pytest.mark.parametrize("option, words", [("--twin", "appears twice"), ("--spoil", "is NaN")])
def test_bad_tracers_leave_no_result(jobs, option, words):
    listener = jobs.listen(ranks=2)
    printed = "".join(jobs.host(option, 30, ranks=2).communicate(timeout=TIMEOUT_S))
    ends(listener, 1)
    assert words in printed and not (jobs.out / "final.h5").exists()


def test_a_density_that_is_never_positive_leaves_no_result(jobs):
    listener = jobs.listen()
    jobs.host("--unfilled", steps=5).communicate(timeout=TIMEOUT_S)
    assert "the density is never positive" in ends(listener, 1)
    assert not (jobs.out / "final.h5").exists()


def test_bad_settings_are_found_before_a_host_comes(refusal, tmp_path):
    assert "Xx" in refusal("listen", "--out", tmp_path / "out", "--elements", "Xx", status=2)
    assert "listen.interface" in refusal("listen", "--out", tmp_path / "out", "--set",
                                         "listen.interface=no_such_card", ranks=2)
    assert not (tmp_path / "out").exists()


def test_the_address_is_private_and_on_loopback(jobs):
    listener = jobs.listen(ranks=2)
    ports = jobs.ports()
    assert jobs.address.stat().st_mode & 0o777 == 0o600
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert {f"0100007F:{port:04X}" for port in ports} <= {row[1] for row in rows if row[3] == "0A"}
    terminate(listener)
    assert "before a host came" in listener.communicate(timeout=TIMEOUT_S)[1]
    assert not jobs.out.exists()


def test_no_one_gets_in_without_the_secret(jobs, truth):
    listener = jobs.listen()
    (port,), intact = jobs.ports(), jobs.address.read_text()

    signature = b"\xff" + bytes(7) + b"\x01\x7f"
    without_password = signature + b"\x03\x00" + b"NULL".ljust(52, b"\0")
    old_protocols = [b"\x01\x00\x06\x00hello", signature + b"\x01\x05\x00\x00"]
    for greeting in (without_password, *old_protocols):
        with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as stranger:
            stranger.sendall(greeting)
            with contextlib.suppress(ConnectionResetError):
                while stranger.recv(100):  # until the listener hangs up
                    pass

    def refused(words):
        assert words in ends(jobs.host("insitu.wait_seconds=0", "plugin.out=other",
                                       "plugin.overwrite=yes", steps=2))

    for key, words in [("secret=", "no listener accepts"), ("proof=", "is not the listener")]:
        at = intact.index(key) + len(key)
        jobs.address.write_text(intact[:at] + "x" + intact[at + 1:])
        refused(words)
    jobs.address.write_text(intact.replace("machine=", "machine=not-"))
    refused("listen.interface=all")
    jobs.address.write_text(intact)
    jobs.address.chmod(0o640)
    refused("not this user's alone")
    jobs.address.chmod(0o600)
    assert not results(jobs.out)

    ends(jobs.host()), ends(listener)
    assert results(jobs.out) == truth() and not jobs.stored()


def test_a_host_waits_out_the_address_of_a_dead_listener(jobs, truth):
    dead = jobs.listen()
    jobs.ports()
    dead.kill()
    dead.wait()
    assert "has died" in ends(jobs.host("insitu.wait_seconds=0", "plugin.out=other", steps=2))
    host, listener = jobs.host(), jobs.listen()
    ends(host), ends(listener)
    assert results(jobs.out) == truth() and not jobs.stored()
