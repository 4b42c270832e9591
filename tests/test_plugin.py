"""The plugin's file modes, against the full dumps of the same host."""

import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from conftest import MPIEXEC, PROGRAM, TIMEOUT_S
from plugin_hosts import (FORTRAN_HOST, HOST, RICH, host, read_dumps, result_bytes, samples,
                          started, wait_for, write_flash)

RUN = ("--churn", "--rich", "--tracers", 300, "--steps", 40)
SOLVE = ("--reducers", "ionization,stats", "--elements", "O", "--every", 16, "--quiet")
MODES = ["serial", "parallel", "direct"]


def settings(mode, store):
    """In direct mode, two ranks make a node."""
    return f"plugin.mode={mode}", f"plugin.out={store}", "plugin.ranks_per_writer=2"


def some_ranks(mode):
    """Parallel HDF5 spins, which takes long with more ranks than cores."""
    return 2 if mode == "parallel" else 3


@pytest.fixture(scope="module")
def solve(iontrace, tmp_path_factory):
    def solved(source, ranks=None):
        out = tmp_path_factory.mktemp("result")
        iontrace("run", source, "--out", out, *SOLVE, ranks=ranks)
        return result_bytes(out)
    return solved


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    host(*RUN, "--dump", folder / "raw", f"plugin.out={folder / 'unused'}")
    return read_dumps(folder / "raw", RICH)


@pytest.fixture(scope="module")
def truth(solve, dumps, tmp_path_factory):
    return solve(write_flash(tmp_path_factory.mktemp("truth") / "flash", dumps))


@pytest.mark.parametrize("mode, ranks, readers, more", [
    ("serial", None, 2, []), ("serial", 2, None, ["--transposed", "store.block_snapshots=7"]),
    ("serial", 5, 3, ["--checkpoints", 9]), ("parallel", 1, None, ["--checkpoints", 9]),
    ("parallel", 2, 3, []), ("parallel", 3, None, []), ("direct", 1, None, []),
    ("direct", 3, None, ["store.block_snapshots=11"]), ("direct", 6, 2, ["--checkpoints", 25]),
    ("direct", 4, 3, ["plugin.ranks_per_writer=0"])])
def test_all_modes_give_the_bits_of_full_dumps(solve, truth, tmp_path, mode, ranks, readers, more):
    host(*RUN, *settings(mode, tmp_path), *more, ranks=ranks)
    assert solve(tmp_path, readers) == truth


@pytest.mark.parametrize("mode", MODES)
def test_any_hdf5_reader_finds_the_hosts_values(dumps, tmp_path, mode):
    host(*RUN, "--checkpoints", 25, *settings(mode, tmp_path), "filter.keep=PRES", "store.every=30",
         ranks=some_ranks(mode))
    every = range(41)
    for name, column, steps in [("temperature", "temp", every), ("kept/pres", "pres", every),
                                ("electron_temperature", "tele", every),
                                ("velocity1", "velx", [0, 25, 30, 40])]:
        assert samples(tmp_path, name) == {
            (step, tag): np.float32(value) for step in steps for tag, value, block
            in zip(*(dumps[step][1][key] for key in ("tag", column, "blk"))) if block >= 1}


@pytest.mark.parametrize("mode", MODES)
def test_many_tiles_and_no_tracers(tmp_path, mode):
    size = "--tracers", 40000, "--steps", 16
    host(*size, f"plugin.out={tmp_path / 'alone'}")
    host(*size, *settings(mode, tmp_path / "many"), ranks=2)
    assert all(np.array_equal(*(sorted_rows(tmp_path / store, name) for store in ("alone", "many")))
               for name in ("temperature", "position2", "origin1"))
    host("--tracers", 0, *settings(mode, tmp_path / "none"), ranks=2)
    assert not samples(tmp_path / "none", "density") and list((tmp_path / "none").rglob("end_*21"))


def sorted_rows(store, name):
    [path] = store.rglob("block_*.h5")
    with h5py.File(path) as file:
        return file[name][:][np.argsort(file["tag"][:])][-40000:]


@pytest.mark.parametrize("first, second, restart", [
    ("serial", "serial", 20), ("direct", "parallel", 10), ("parallel", "direct", 0),
    ("serial", "direct", 13)])
def test_the_store_rewinds_with_the_host(solve, truth, tmp_path, first, second, restart):
    """The first launch strays after the restart's step. 13 was no checkpoint."""
    host(*RUN, "--steps", 45, "--checkpoints", 10, "--detour", restart, *settings(first, tmp_path),
         ranks=2)
    host(*RUN, "--restart", restart, *settings(second, tmp_path), ranks=some_ranks(second))
    assert solve(tmp_path) == truth


def test_a_store_is_not_lost_by_mistake(tmp_path):
    out = f"plugin.out={tmp_path}"
    host("--checkpoints", 10, out)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for arguments, cause in [([], "already holds a store"),
                             (["--restart", 25, "--steps", 30], "ends at step 20"),
                             (["--restart", 10, "--detour", 5], "another run's"),
                             (["--restart", 10, "--rich"], "other columns")]:
        refused = host(*arguments, out, status=1, ranks=2)
        assert cause in refused.stderr and refused.stderr.count("iontrace: ") == 1
        assert "last step" in refused.stdout
        assert before == {path: path.read_bytes() for path in tmp_path.rglob("*")
                          if path.is_file()}
    (tmp_path / "notes.txt").write_text("mine")
    host("--steps", 3, out, "plugin.overwrite=yes")
    assert sorted(os.listdir(tmp_path)) == [
        "block_000000000.h5", "end_000000004", "live", "notes.txt"]


def test_a_restart_without_a_store_warns(tmp_path):
    assert "begin at step 7" in host("--restart", 7, f"plugin.out={tmp_path}").stderr
    assert min(samples(tmp_path, "density"))[0] == 7


def test_two_hosts_cannot_share_a_store(tmp_path):
    with started(HOST, "--pause", 100, "--steps", 9999, "--checkpoints", 1,
                 f"plugin.out={tmp_path}") as first:
        wait_for(tmp_path / "block_000000000.h5", first)
        assert "another run" in host("--restart", 0, f"plugin.out={tmp_path}", status=1).stderr


@pytest.mark.parametrize("arguments, cause", [
    (["plugin.mode=paralel"], "plugin.mode must be"), (["plugin.mod=serial"], "did you mean"),
    (["filter.keep=ye"], 'no column "ye"'), (["plugin.out=/dev/null/store"], "cannot be written"),
    (["--spoil", 9], "step 9: tag 100: the temperature is NaN"),
    (["--twin", 9, "plugin.mode=direct"], "step 9: tag 1 appears twice")])
def test_the_host_outlives_bad_input(tmp_path, arguments, cause):
    done = host(f"plugin.out={tmp_path}", *arguments, ranks=3, status=1)
    assert cause in done.stderr and done.stderr.count("iontrace: ") == 1
    assert "last step 20" in done.stdout
    if "--spoil" in arguments:
        assert max(samples(tmp_path, "density"))[0] == 8 and not list(tmp_path.glob("end_*"))


@pytest.mark.parametrize("mode", MODES)
def test_a_full_disk_leaves_whole_files(solve, truth, tmp_path, mode):
    done = host(*RUN, "--checkpoints", 15, "--full-disk", 22, *settings(mode, tmp_path), status=1,
                ranks=some_ranks(mode))
    assert "block_000000016.h5: cannot be written" in done.stderr and "HDF5" not in done.stderr
    assert "checkpoint 15\nlast step 40" in done.stdout
    assert not list(tmp_path.rglob("*.partial")) and max(samples(tmp_path, "density"))[0] == 15
    host(*RUN, "--restart", 15, *settings(mode, tmp_path))
    assert solve(tmp_path) == truth


@pytest.mark.parametrize("checkpoints, firsts", [(0, [0, 8, 16]), (12, [0, 1, 9, 13])])
def test_a_block_that_fails_to_get_its_name_ends_the_store(tmp_path, checkpoints, firsts):
    """The host has gone on by then, and hears of it at its next block or checkpoint."""
    *whole, failing = (tmp_path / f"block_{first:09}.h5" for first in firsts)
    with started(HOST, *RUN, "--steps", 26, "--pause", 100, "--checkpoints", checkpoints,
                 *settings("serial", tmp_path), "store.block_snapshots=8") as process:
        wait_for(tmp_path / "live/status.ini", process)
        failing.mkdir()
        printed = process.stdout.read()
        assert process.wait() == 1
    assert f"{failing}: cannot be written" in printed and "checkpoint 24" not in printed
    assert sorted([*tmp_path.glob("block_*"), *tmp_path.glob("end_*")]) == [*whole, failing]


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer cannot live under a cap")
@pytest.mark.parametrize("mode, megabytes", [("serial", 50), ("parallel", 65), ("direct", 95),
                                             ("insitu", 80)])
def test_the_host_outlives_a_lack_of_memory(tmp_path, mode, megabytes):
    done = host("--tracers", 400_000, "--steps", 30, "--memory", megabytes, "store.every=1",
                "insitu.wait_seconds=0", *settings(mode, tmp_path), ranks=2, status=1)
    assert done.stderr.count("out of memory") == 1 and "last step 30" in done.stdout
    assert not list(tmp_path.rglob("*.partial")) and not list(tmp_path.rglob("end_*"))


def descendants(process):
    children = [int(word) for path in Path(f"/proc/{process}/task").glob("*/children")
                for word in path.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


@pytest.mark.parametrize("mode", MODES)
def test_a_killed_writer_leaves_whole_files(solve, truth, tmp_path, mode):
    """Files are so short that the host does little but write."""
    rng, restart = random.Random(mode), []
    arguments = *RUN, "--checkpoints", 4, *settings(mode, tmp_path), "store.block_snapshots=2"
    for _ in range(3):
        with started(HOST, *arguments, *restart, "--steps", 9999,
                     ranks=1 if mode == "parallel" else 3) as launch:
            first = next(line for line in launch.stdout if line.startswith("checkpoint"))
            time.sleep(rng.uniform(0, 0.03))
            ranks = [pid for pid in descendants(launch.pid)
                     if Path(f"/proc/{pid}/exe").samefile(HOST)]
            os.kill(rng.choice(ranks), signal.SIGKILL)
            printed = first + launch.stdout.read()
        for name in "temperature", "position1":
            assert samples(tmp_path, name)
        restart = "--restart", min(32, int(re.findall(r"checkpoint (\d+)", printed)[-1]))
    host(*arguments, *restart)
    assert solve(tmp_path) == truth and not list(tmp_path.rglob("*.partial"))


def test_pieces_are_read_where_they_lie(iontrace, refused, solve, truth, tmp_path):
    """Each node has a disk of its own, which is its working directory."""
    disks = [tmp_path / name for name in "ab"]

    def on_nodes(*words):
        jobs = [["-n", "2", "-wdir", disk, *words, ":"] for disk in disks]
        subprocess.run([*MPIEXEC, *map(str, list(itertools.chain(*jobs))[:-1])], check=True,
                       timeout=TIMEOUT_S, stdin=subprocess.DEVNULL)

    for disk in disks:
        disk.mkdir()
    on_nodes(HOST, *RUN, "--steps", 30, "--checkpoints", 20, "--detour", 20,
             *settings("direct", "s"))
    disks.reverse()
    on_nodes(HOST, *RUN, "--restart", 20, *settings("direct", "s"))
    on_nodes(PROGRAM, "run", "s", "--out", tmp_path / "there", *SOLVE)
    assert result_bytes(tmp_path / "there") == truth
    on_nodes(PROGRAM, "pack", "s", "--out", tmp_path / "packed", "--quiet")
    assert solve(tmp_path / "packed") == truth

    assert "node 1 (of 2) is missing for snapshots 0 to 0" in refused(tmp_path / "a/s")
    iontrace("run", *(disk / "s" for disk in disks), "--out", tmp_path / "both", *SOLVE)
    assert result_bytes(tmp_path / "both") == truth
    shutil.copytree(tmp_path / "a/s", tmp_path / "b/s", dirs_exist_ok=True)
    assert solve(tmp_path / "b/s") == truth
    assert "is a copy of" in refused(tmp_path / "a/s", tmp_path / "b/s")


def test_fortran(iontrace, tmp_path):
    out = f"plugin.out={tmp_path / 'store'}"
    host(0, 8, out, program=FORTRAN_HOST, ranks=2)
    assert "already holds a store" in host(0, 8, out, program=FORTRAN_HOST, status=1).stdout
    host(5, 11, out, "plugin.mode=direct", program=FORTRAN_HOST, ranks=3)
    every = list(itertools.product(range(12), range(1, 31)))
    assert samples(tmp_path, "temperature") == {(s, tag): 1000 * tag + s for s, tag in every}
    assert samples(tmp_path, "density") == {(s, tag): np.float32(1e-24 * tag) for s, tag in every}
    assert samples(tmp_path, "position1") == {(s, t): s + t for s, t in every if s in (0, 5, 11)}
    assert "1D spherical, 0 to 99 cm" in iontrace("info", tmp_path / "store").stdout
    with h5py.File(tmp_path / "store/block_000000000.h5") as file:
        assert file.attrs["mu"] == 0.6


def test_a_host_links_no_solver_or_plotting():
    symbols = subprocess.check_output(["nm", HOST], text=True)
    assert "itr_plugin_push" in symbols
    assert not re.findall(r" (?:itr_solver|itr_rates|CVode|c_pl|cairo_|ffopen|json_|MHD_)", symbols)
