"""Moving tracers between ranks changes no bit. test_balance.c tests when they are moved."""

import h5py
import numpy as np
import pytest

from runs import OFTEN, PHYSICS, results, summary
from insitu_jobs import Jobs, ends
from random_runs import STATS, check_result, random_histories, write_flash

pytestmark = pytest.mark.lengthy

RANDOM = ("--set", "run.balance=random")
SNAPSHOTS = 40


def coming_and_going(folder, rng, tracers):
    histories = random_histories(rng, SNAPSHOTS, tracers)
    born, gone = rng.integers([[-10], [0]], [[SNAPSHOTS], [50]], (2, tracers))
    index = np.arange(SNAPSHOTS)[:, None]
    present = (index >= born) & (index <= born + gone) & (rng.random((SNAPSHOTS, tracers)) > 0.2)
    present[:, 0] = True
    write_flash(folder, histories, [rng.permutation(np.flatnonzero(row)) for row in present])
    return histories, present


@pytest.mark.parametrize("seed", range(6))
def test_random_moves_match_numpy(iontrace, tmp_path, seed):
    rng, out = np.random.default_rng(seed), tmp_path / "out"
    histories, present = coming_and_going(tmp_path / "in", rng, [3, 4000][seed // 3])
    ranks, every = [2, 3, 5][seed % 3], int(rng.choice([0, 7]))
    printed = iontrace("run", tmp_path / "in", "--out", out, *STATS, *RANDOM, "--every", every,
                       "--set", f"run.block_snapshots={rng.integers(1, 5)}",
                       "--set", "mass.source=none", ranks=ranks).stdout
    check_result(out, histories, every, present)
    figures = summary(out)
    assert figures["balance"]["moves"] >= 4 and "changed ranks" in " ".join(printed.split())
    assert sum(figures["balance"]["tracers_by_rank"]) == figures["tracers"]
    assert 1 <= figures["balance"]["imbalance"] <= ranks
    for stage, seconds in figures["seconds_by_rank"].items():
        assert len(seconds) == ranks and np.isclose(np.mean(seconds), figures["seconds"][stage])


def test_moves_across_frames_checkpoints_and_resuming(iontrace, tmp_path):
    coming_and_going(tmp_path / "in", np.random.default_rng(1), 500)
    files, out, whole = sorted((tmp_path / "in").iterdir()), tmp_path / "out", tmp_path / "whole"
    physics = (*PHYSICS, "--every", 6, "--set", "region.core.where=x < 0",
               "--set", "region.core.mass_fractions=O:0.5,Fe:0.5", "--set", "mass.total=1e33",
               "--set", "mass.source=equal", "--set", "input.mu=0.6")
    iontrace("run", *files, "--out", whole, *physics)
    for end, ranks in (13, 3), (27, 2), (SNAPSHOTS, 4):
        iontrace("run", *files[:end], "--out", out, *physics, *OFTEN, *RANDOM, "--resume",
                 ranks=ranks)
        assert summary(out)["balance"]["moved_tracers"] > 0
    assert results(out) == results(whole)
    for key in ("samples", "tracers", "tracers_absent_at_end", "repaired", "regions", "mass"):
        assert summary(out)[key] == summary(whole)[key]


def test_moves_that_take_several_rounds(iontrace, write_histories, tmp_path):
    histories = random_histories(np.random.default_rng(2), 7, 300_000, 0.01)
    iontrace("run", write_histories(tmp_path / "in.h5", **histories), "--out", tmp_path / "out",
             *STATS, *RANDOM, "--set", "run.block_snapshots=1", "--set", "mass.source=none",
             ranks=3)
    check_result(tmp_path / "out", histories, 0)


@pytest.mark.parametrize("chunks", [(1, 50), (8, 50), (40, 4)])
def test_shares_of_a_chunked_file(iontrace, tmp_path, chunks):
    histories = random_histories(np.random.default_rng(4), SNAPSHOTS, 300)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name, values in histories.items():
            file.create_dataset(name, data=values, chunks=chunks if values.ndim == 2 else None)
    iontrace("run", tmp_path / "in.h5", "--out", tmp_path / "out", *STATS, *RANDOM, "--every", 3,
             "--set", "mass.source=none", ranks=3)
    check_result(tmp_path / "out", histories, 3)


def test_a_listener_moves_tracers(tmp_path):
    with Jobs(tmp_path) as jobs:
        ends(jobs.host("plugin.mode=serial", "store.every=25"))
        ends(jobs.start("run", jobs.store, "--out", "truth", *PHYSICS))
        listener = jobs.listen(*RANDOM, "--set", "run.block_snapshots=3", ranks=3)
        ends(jobs.host("--checkpoints", 17, "plugin.overwrite=yes", ranks=2))
        ends(listener)
        assert summary(jobs.out)["balance"]["moved_tracers"] > 0
        assert results(jobs.out) == results(tmp_path / "truth")


def first_of_two_ranks(tags):
    """Whether tags hash to even buckets."""
    mixed = tags.astype("u8")
    for shift, factor in (30, 0xbf58476d1ce4e5b9), (27, 0x94d049bb133111eb):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return (mixed >> np.uint64(50)) % np.uint64(2) == 0


def test_costly_tracers_are_shared_out_unasked(iontrace, write_histories, tmp_path):
    """The first rank's tracers jump about in temperature, and the second's are still."""
    tags, snapshots = np.arange(1024), 1500
    costly = first_of_two_ranks(tags)
    jumps = np.random.default_rng(3).normal(0, 0.5, (snapshots, len(tags))) * costly
    source = write_histories(tmp_path / "in.h5", tag=tags, time=np.arange(snapshots) * 1e10,
                             temperature=3e6 * 10**jumps, density=np.full(jumps.shape, 1e-24))
    for mode in "off", "auto":
        iontrace("run", source, "--out", tmp_path / mode, "--threads", 1,
                 "--set", "run.block_snapshots=8", "--set", f"run.balance={mode}", ranks=2)
    off, auto = (summary(tmp_path / mode)["balance"] for mode in ("off", "auto"))
    assert off["moves"] == 0 and off["tracers_by_rank"][0] == costly.sum()
    assert auto["moves"] > 0 and auto["tracers_by_rank"][0] < costly.sum()
    assert results(tmp_path / "auto") == results(tmp_path / "off")
