"""The result directory: what it holds, what a run may replace, and what a failure leaves."""

import fcntl
import json
import os
import pty
import resource
import signal
import subprocess

import h5py
import numpy as np
import pytest

from conftest import MPIEXEC, PROGRAM, TIMEOUT_S

SNAPSHOTS, TRACERS = 12, 40


@pytest.fixture
def source(write_histories, tmp_path):
    temperature = np.linspace(1e5, 1e7, SNAPSHOTS * TRACERS).reshape(SNAPSHOTS, TRACERS)
    return write_histories(tmp_path / "in.h5", time=np.arange(SNAPSHOTS) * 1e9,
                           temperature=temperature, density=temperature * 1e-30)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def spoil_last_sample(source):
    with h5py.File(source, "r+") as file:
        file["temperature"][-1, -1] = np.nan


def test_a_result_explains_itself(iontrace, source, out):
    iontrace("run", source, "--out", out)
    with h5py.File(out / "final.h5") as file:
        assert file.attrs["format_version"] == 1
        assert {"time", "program_version", "geometry"} <= set(file.attrs)
        names = []
        file.visit(names.append)
        for dataset in (file[name] for name in names if isinstance(file[name], h5py.Dataset)):
            assert len(dataset) == TRACERS
            assert "units" in dataset.attrs and dataset.attrs["description"]
    assert json.loads((out / "summary.json").read_text())["device"] == "cpu"


def test_the_config_reproduces_the_run(iontrace, source, out, tmp_path):
    iontrace("run", source, "--out", out, "--every", 5, "--reducers", "stats")
    again = tmp_path / "again"
    iontrace("run", source, "--out", again, "--config", out / "config.ini", ranks=2)
    first, second = contents(out), contents(again)
    del first["summary.json"], second["summary.json"]
    assert first == second and "frame_000010.h5" in first


def test_only_force_replaces_a_result_and_only_the_result(iontrace, refusal, source, out):
    iontrace("run", source, "--out", out, "--every", 3)
    theirs = {"notes.txt": b"mine", "frame_1.h5": b"mine too", "final.h5.bak": b"and this"}
    for name, data in theirs.items():
        (out / name).write_bytes(data)
    before = contents(out)
    assert "--force" in refusal("run", source, "--out", out, ranks=2)
    assert contents(out) == before

    iontrace("run", source, "--out", out, "--every", 10, "--force", ranks=2)
    after = contents(out)
    assert theirs.items() <= after.items()
    assert set(after) - set(theirs) == {"frame_000000.h5", "frame_000010.h5", "final.h5",
                                        "config.ini", "summary.json"}
    assert after["config.ini"] != before["config.ini"]


@pytest.mark.parametrize("name", ["final.h5", "frame_000003.h5", "config.ini", "summary.json"])
def test_force_leaves_a_users_file_of_the_same_name(refusal, source, out, name):
    out.mkdir()
    data = source.read_bytes() if name.endswith(".h5") else b"[run]\n"
    (out / name).write_bytes(data)
    assert str(out / name) in refusal("run", source, "--out", out, "--force")
    assert contents(out) == {name: data}


def test_a_failed_run_keeps_the_earlier_result(iontrace, refusal, source, out):
    iontrace("run", source, "--out", out, "--every", 3)
    before = contents(out)
    spoil_last_sample(source)
    assert "NaN" in refusal("run", source, "--out", out, "--every", 2, "--force", ranks=3)
    assert contents(out) == before


def test_a_failed_first_run_keeps_its_frames(refusal, source, out):
    spoil_last_sample(source)
    refusal("run", source, "--out", out, "--every", 10, ranks=2)
    assert set(contents(out)) == {"frame_000000.h5", "frame_000010.h5"}


def test_what_a_killed_run_left_is_cleared(iontrace, source, out):
    (out / "run.partial").mkdir(parents=True)
    for name in ("run.partial/frame_000007.h5", "run.partial/final.h5.partial",
                 "frame_000002.h5.partial"):
        (out / name).write_bytes(b"cut off")
    iontrace("run", source, "--out", out)
    assert set(contents(out)) == {"final.h5", "config.ini", "summary.json"}


def test_an_unwritable_output_is_found_before_the_work(refusal, source):
    spoil_last_sample(source)
    for out in (source, source / "below"):
        assert f"{out}: cannot be written" in refusal("run", source, "--out", out, ranks=2)


def test_two_runs_do_not_share_a_directory(refusal, source, out):
    out.mkdir()
    descriptor = os.open(out / ".iontrace.lock", os.O_RDWR | os.O_CREAT)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another run" in refusal("run", source, "--out", out, "--force")
    os.close(descriptor)


def test_a_full_disk_leaves_no_partial_file(write_histories, tmp_path, out):
    most_bytes = 12 << 20  # MPI needs some for its shared memory

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    ones = np.ones((1, 300_000), "f4")
    source = write_histories(tmp_path / "in.h5", time=[0.0], temperature=ones, density=ones)
    done = subprocess.run([PROGRAM, "run", source, "--out", out, "--reducers", "stats"], text=True,
                          capture_output=True, preexec_fn=limit_file_size, timeout=TIMEOUT_S)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert "final.h5: cannot be written" in done.stderr
    assert not out.exists()


@pytest.mark.parametrize("launcher", [[], [*MPIEXEC, "-n", "2"]], ids=["alone", "mpiexec"])
def test_progress_shows_on_a_terminal_only(source, out, launcher):
    def run(stderr, *options):
        return subprocess.run([*launcher, PROGRAM, "run", source, "--out", out, "--force",
                               *options], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=stderr, env={**os.environ, "TERM": "xterm"}, check=True,
                              timeout=TIMEOUT_S).stderr

    def on_terminal(*options):
        screen, terminal = pty.openpty()
        with open(screen, "rb", buffering=0) as shown, open(terminal, "wb", buffering=0) as stderr:
            run(stderr, *options)
            stderr.write(b"\n")
            return shown.readline()

    bar = on_terminal()
    assert b"100%" in bar and b"samples/s" in bar and b"0:00:00 left" in bar
    assert on_terminal("--quiet").strip() == b""
    assert run(subprocess.PIPE) == b""
