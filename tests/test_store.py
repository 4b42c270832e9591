"""`iontrace pack`, reading stores, and following inputs that grow."""

import os
import shutil

import h5py
import numpy as np
import pytest

from conftest import PROGRAM, TIMEOUT_S
from flash_files import RESTART, SEDOV, usual_columns, write_dump
from live_runs import reach
from plugin_hosts import (HOST, PLAIN, host, read_dumps, result_bytes, started, wait_for,
                          write_flash)

STATS = ("--reducers", "stats", "--quiet")


@pytest.fixture
def reduced(iontrace, tmp_path_factory):
    def reduce(*arguments, ranks=None):
        out = tmp_path_factory.mktemp("result")
        iontrace("run", *arguments, "--out", out, *STATS, ranks=ranks)
        return result_bytes(out)
    return reduce


@pytest.fixture
def store(iontrace, tmp_path):
    """Three files: snapshots 0 to 99, 100 to 199, and 200 to 213."""
    iontrace("pack", SEDOV, "--out", tmp_path / "store", "--set", "store.block_snapshots=100")
    return tmp_path / "store"


@pytest.mark.parametrize("source, packers, readers", [(SEDOV, None, 3), (RESTART, 3, None)])
def test_a_store_gives_its_sources_bits(iontrace, reduced, tmp_path, source, packers, readers):
    iontrace("pack", source, "--out", tmp_path, ranks=packers)
    assert reduced(tmp_path, "--every", 32, ranks=readers) == reduced(source, "--every", 32)


def test_a_sample_takes_at_most_five_bytes(iontrace, tmp_path):
    iontrace("pack", SEDOV, "--out", tmp_path)
    with h5py.File(tmp_path / "block_000000000.h5") as file:
        assert (file["density"].compression, file["density"].fletcher32) == ("gzip", True)
        count = file["snapshots"]["tracers"].sum()
    assert sum(path.stat().st_size for path in tmp_path.glob("*_*")) <= 5 * count


@pytest.mark.parametrize("seed", range(6))
def test_any_histories_survive_packing(iontrace, reduced, write_histories, tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 700), rng.integers(1, 700)
    more = dict(mass=rng.uniform(0, 1e30, shape[1]), electron_density=rng.uniform(0, 9, shape),
                position=rng.normal(0, 1e18, (*shape, rng.integers(1, 4))),
                velocity=rng.normal(0, 1e7, (*shape, 3)),
                mass_fractions={"O": np.full(shape[1], 0.25), "Fe": np.full(shape[1], 0.75)})
    source = write_histories(
        tmp_path / "in.h5", time=np.cumsum(rng.uniform(1, 1e9, shape[0])),
        tag=rng.choice(2**52, shape[1], replace=False) - 2**51,
        temperature=rng.normal(1e6, 1e6, shape), density=rng.uniform(0, 1e-24, shape),
        **{name: values for name, values in more.items() if rng.random() < 0.5})
    every = rng.integers(50, 90)
    iontrace("pack", source, "--out", tmp_path / "store", "--every", every, "--set",
             f"store.block_snapshots={rng.choice([0, 37, 1024])}", ranks=rng.integers(1, 4))
    frames = "--every", every
    assert reduced(tmp_path / "store", *frames, ranks=2) == reduced(source, *frames)


@pytest.mark.parametrize("ranks", [None, 2])
def test_tracers_that_are_born_in_later_files_have_their_masses(iontrace, tmp_path, ranks):
    births = np.array([0, 0, 5, 6, 9])
    for s in range(12):
        tag = np.flatnonzero(births <= s)
        write_dump(tmp_path / f"run_hdf5_part_{s:04d}", 1e9 * s,
                   usual_columns(tag, 1e6, 1e-24, mass=1e30 * (tag + s + 1)), step=s + 1)
    iontrace("pack", tmp_path, "--out", tmp_path / "store", "--set", "store.block_snapshots=2")
    iontrace("run", tmp_path / "store", "--out", tmp_path / "out", *STATS,
             "--set", "run.block_snapshots=3", ranks=ranks)
    with h5py.File(tmp_path / "out/final.h5") as result:
        np.testing.assert_array_equal(result["mass"], 1e30 * (np.arange(5) + births + 1))


def test_text_tracers_keep_their_own_times(iontrace, reduced, tmp_path):
    paths = [tmp_path / f"{name}.txt" for name in "ab"]
    paths[0].write_text("time temperature density\n0 1e6 1e-24\n1e9 2e6 1e-24\n3e9 1e7 2e-24\n")
    paths[1].write_text("time temperature density\n5e9 1e5 1e-23\n7e9 3e6 1e-24\n")
    iontrace("pack", *paths, "--out", tmp_path / "store")
    assert reduced(tmp_path / "store") == reduced(*paths)


def test_units_are_applied_once(iontrace, reduced, tmp_path):
    units = "--set", "input.length_unit=2", "--set", "input.density_unit=3"
    iontrace("pack", RESTART, "--out", tmp_path, *units)
    assert reduced(tmp_path, *units) == reduced(tmp_path) == reduced(RESTART, *units)


def test_frames_are_listed(iontrace, refused, store):
    frames = "0 to 208 in steps of 16, 213"
    assert frames in iontrace("info", store).stdout
    message = refused(store, "--every", 24)
    assert "no frame at snapshot 24" in message and f"it has frames at {frames}" in message


def test_pack_replaces_nothing_unasked(iontrace, refusal, reduced, store):
    before = reduced(store)
    assert "--force" in refusal("pack", RESTART, "--out", store)
    assert "part of the input" in refusal("pack", store, "--out", store, "--force")
    assert "No such file" in refusal("pack", store / "nothing", "--out", store, "--force")
    assert reduced(store) == before
    iontrace("pack", RESTART, "--out", store, "--force")
    assert reduced(store) == reduced(RESTART)


def test_a_failed_pack_changes_nothing(iontrace, refusal, write_histories, tmp_path):
    temperature = np.full((30, 4), 1e6)
    temperature[25, 2] = np.nan
    source = write_histories(tmp_path / "in.h5", time=1e9 * np.arange(30),
                             temperature=temperature, density=np.full((30, 4), 1e-24))
    assert "tag 3: the temperature is NaN" in refusal(
        "pack", source, "--out", tmp_path / "store", "--set", "store.block_snapshots=4", ranks=2)
    assert not os.listdir(tmp_path / "store")
    iontrace("pack", RESTART, "--out", tmp_path / "store")
    before = {path: path.read_bytes() for path in (tmp_path / "store").iterdir()}
    refusal("pack", source, "--out", tmp_path / "store", "--force", "--set",
            "store.block_snapshots=4", ranks=2)
    assert {path: path.read_bytes() for path in (tmp_path / "store").iterdir()} == before


def test_pack_does_not_hide_its_input(refusal, tmp_path):
    run = shutil.copytree(RESTART, tmp_path / "run")
    assert "part of the input" in refusal("pack", run, "--out", run)


@pytest.mark.parametrize("first, cause", [(0, "begins after snapshot 99"),
                                          (100, "begins after snapshot 199"),
                                          (200, "snapshots 200 to 213 are missing")])
def test_a_missing_file_is_an_error(refused, store, first, cause):
    (store / f"block_{first:09d}.h5").unlink()
    assert cause in refused(store, ranks=2)


def test_a_store_that_breaks_off_says_so(iontrace, store, tmp_path):
    (store / "end_000000214").unlink()
    (store / "block_000000200.h5").rename(store / "block_000000200.h5.partial")
    printed = " ".join(iontrace("run", store, "--out", tmp_path / "out", *STATS[:2]).stdout.split())
    assert all(words in printed for words in ("200 snapshots", "no end mark", "is no frame"))


def test_foreign_and_later_files_are_refused(iontrace, refused, store, tmp_path):
    last = store / "block_000000200.h5"
    assert "name its directory" in refused(last)
    iontrace("pack", SEDOV, "--out", tmp_path / "new", "--set", "store.block_snapshots=100")
    shutil.copy(last, tmp_path / "new")
    assert "from another run" in refused(tmp_path / "new")
    with h5py.File(last, "r+") as file:
        values = file.pop("density")[:]
        file["density"] = values
    assert '"density" has been rewritten' in refused(store)
    with h5py.File(last, "r+") as file:
        file.attrs["format_version"] = 2
    assert "format version 2" in refused(store)


def test_damage_is_noticed_or_harmless(reduced, store, tmp_path, monkeypatch):
    """Some bytes of a file are unused. HDF5 leaks a header whose checksum fails."""
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")
    whole, path = reduced(store), store / "block_000000200.h5"
    original, noticed = path.read_bytes(), 0
    for place in np.random.default_rng(1).integers(len(original), size=12):
        damaged = bytearray(original)
        damaged[place] ^= 4
        path.write_bytes(damaged)
        with started(PROGRAM, "run", store, "--out", tmp_path / "out", "--force", *STATS) as run:
            printed = run.communicate(timeout=TIMEOUT_S)[0]
        noticed += run.returncode
        assert (run.returncode, path.name in printed) == (1, True) or (
            run.returncode == 0 and result_bytes(tmp_path / "out") == whole)
    assert noticed >= 6
    path.write_bytes(original[:-100])
    with started(PROGRAM, "info", store) as run:
        assert path.name in run.communicate(timeout=TIMEOUT_S)[0] and run.returncode == 1


def follow(source, out, *more, ranks=None):
    return started(PROGRAM, "run", source, "--follow", "--out", out, "--every", 16, *STATS, *more,
                   ranks=ranks)


def finish(process):
    printed = process.communicate(timeout=TIMEOUT_S)[0]
    assert process.returncode == 0, printed


@pytest.mark.parametrize("mode", ["serial", "direct"])
def test_following_a_store_across_a_restart(reduced, tmp_path, mode):
    store, out = tmp_path / "store", tmp_path / "out"
    run = "--churn", "--checkpoints", 10, f"plugin.out={store}", f"plugin.mode={mode}"
    with follow(store, out, "--set", "checkpoint.seconds=0.01", ranks=2) as follower:
        with started(HOST, *run, "--steps", 9999, "--detour", 20, "--pause", 10) as first:
            wait_for(out / "frame_000032.h5", follower)
            first.kill()
            first.wait()
        # The restart would take away any block that the follower has yet to read.
        with h5py.File(max(store.rglob("block_*.h5"))) as last:
            reach(out, last.attrs["first_snapshot"] + last.attrs["snapshots"] - 1)
        host(*run, "--restart", 20, "--steps", 40, "plugin.ranks_per_writer=1", ranks=2)
        finish(follower)
    assert result_bytes(out) == reduced(store, "--every", 16)


def test_following_flash(reduced, tmp_path):
    host("--churn", "--steps", 40, "--dump", tmp_path / "raw", f"plugin.out={tmp_path / 'unused'}")
    whole = write_flash(tmp_path / "whole", read_dumps(tmp_path / "raw", PLAIN))
    live, out = tmp_path / "live", tmp_path / "out"
    with follow(live, out, "--set", "run.balance=random", ranks=2) as follower:
        live.mkdir()
        for step, path in enumerate(sorted(whole.iterdir())):
            (live / path.name).write_bytes(path.read_bytes()[:3000])
            if step in (17, 33):
                wait_for(out / f"frame_{step - 1:06d}.h5", follower)
            (live / path.name).write_bytes(path.read_bytes())
        assert not (out / "final.h5").exists()
        (live / "host.log").write_text(" [ 01-02-2027 ] LOGFILE_END: FLASH run complete.\n")
        finish(follower)
    assert result_bytes(out) == reduced(whole, "--every", 16)


def test_following_ends_when_nothing_comes(iontrace, reduced, store, tmp_path):
    assert reduced(store, "--follow") == reduced(store)
    os.remove(store / "end_000000214")
    for source in store, RESTART:
        printed = iontrace("run", source, "--follow", "--set", "follow.timeout=0.3", "--force",
                           "--out", tmp_path / "out", *STATS[:2]).stdout
        assert "follow.timeout" in printed and printed.count("snapshots (") == 1
        assert result_bytes(tmp_path / "out") == reduced(source)
