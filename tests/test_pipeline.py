"""The scatter, the driver and the statistics reducer, against numpy."""


import numpy as np
import pytest

from random_runs import STATS, check_result, random_histories, write_flash


def random_options(rng, every):
    return (*STATS, "--every", every, "--threads", rng.integers(1, 4),
            "--set", f"run.block_snapshots={rng.choice([0, 1, 3, 16])}")


@pytest.mark.parametrize("seed", range(8))
def test_random_histories_match_numpy(iontrace, write_histories, tmp_path, seed):
    rng = np.random.default_rng(seed)
    tracers = [1, 2, 17, 700][seed // 2]
    histories = random_histories(rng, rng.choice([1, 9, 80]), tracers, rng.choice([0, 0.3]))
    histories["mass"] = rng.uniform(1e30, 1e31, tracers)
    every = int(rng.choice([0, 7, 40]))
    iontrace("run", write_histories(tmp_path / "in.h5", **histories), "--out", tmp_path / "out",
             *random_options(rng, every), ranks=[None, 5, 2, 3][seed % 4])
    check_result(tmp_path / "out", histories, every)


@pytest.mark.parametrize("seed", range(8))
def test_tracers_appear_vanish_and_return(iontrace, tmp_path, seed):
    rng = np.random.default_rng(seed)
    snapshots, tracers = 30, [3, 1500][seed // 4]
    histories = random_histories(rng, snapshots, tracers)
    born, gone = rng.integers(0, [[20], [60]], (2, tracers))
    index = np.arange(snapshots)[:, None]
    present = (index >= born) & (index <= born + gone) & (rng.random((snapshots, tracers)) > 0.2)
    present[:, 0] = True
    present[rng.integers(1, snapshots)] = False
    arrange = rng.permutation if seed % 3 else np.sort
    source = write_flash(tmp_path / "in", histories, [arrange(np.flatnonzero(p)) for p in present])
    every = int(rng.choice([0, 4, 11]))
    iontrace("run", source, "--out", tmp_path / "out", *random_options(rng, every),
             "--set", "mass.source=none", ranks=[None, 5, 2, 3][seed % 4])
    check_result(tmp_path / "out", histories, every, present)


def test_many_tracers_take_several_rounds_and_stripes(iontrace, write_histories, tmp_path):
    histories = random_histories(np.random.default_rng(1), 7, 200_000, 0.001)
    source = write_histories(tmp_path / "in.h5", **histories)
    for ranks in (None, 2):
        iontrace("run", source, "--out", tmp_path / f"{ranks}", *STATS, "--set", "mass.source=none",
                 ranks=ranks)
        check_result(tmp_path / f"{ranks}", histories, 0)


@pytest.mark.lengthy
def test_large_snapshots_travel_in_parts(iontrace, write_histories, tmp_path):
    """The last tracers join in the last part of a later snapshot, which must be sent again."""
    rng, tracers = np.random.default_rng(3), 300_000
    histories = random_histories(rng, 4, tracers, 0.001)
    present = np.ones((4, tracers), bool)
    present[:2, -5:] = False
    rows = [np.r_[rng.permutation(tracers - 5), np.flatnonzero(p)[tracers - 5:]] for p in present]
    flash = write_flash(tmp_path / "flash", histories, rows)
    iontrace("pack", flash, "--out", tmp_path / "store", "--every", 1)
    whole = write_histories(tmp_path / "in.h5", **histories)
    for source, ranks in (flash, None), (flash, 2), (tmp_path / "store", 2), (whole, 2):
        iontrace("run", source, "--out", tmp_path / "out", *STATS, "--every", 2, "--force",
                 "--set", "mass.source=none", ranks=ranks)
        check_result(tmp_path / "out", histories, 2, *([] if source == whole else [present]))


def test_bits_do_not_depend_on_how_the_work_is_cut(iontrace, tmp_path):
    rng = np.random.default_rng(2)
    rows = [rng.permutation(90)[:rng.integers(30, 91)] for _ in range(70)]
    source = write_flash(tmp_path / "in", random_histories(rng, 70, 90), rows)
    finals, frames = set(), set()
    for ranks, threads, block, every in [(None, 1, 0, 30), (1, 3, 1, 60), (2, 2, 7, 20),
                                         (3, 1, 100, 12), (5, 1, 0, 30)]:
        out = tmp_path / f"{ranks}"
        iontrace("run", source, "--out", out, "--threads", threads, "--every", every,
                 "--reducers", "ionization,stats", "--set", f"run.block_snapshots={block}",
                 ranks=ranks)
        finals.add((out / "final.h5").read_bytes())
        frames.add((out / "frame_000060.h5").read_bytes())
    assert len(finals) == len(frames) == 1


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("snapshot", [5, 11])
def test_a_duplicate_tag_is_refused(refusal, tmp_path, ranks, snapshot):
    histories = random_histories(np.random.default_rng(3), 12, 50)
    rows = [np.arange(50)] * 12
    rows[snapshot] = np.append(np.arange(50), 4)
    message = refusal("run", write_flash(tmp_path / "in", histories, rows), "--out",
                      tmp_path / "out", *STATS, "--set", "run.block_snapshots=3", ranks=ranks)
    assert f"part_{snapshot:04d}: tag {histories['tag'][4]} appears twice" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("options, status, words", [
    (("--reducers", "stats,dust"), 2, '"dust" is unknown'),
    (("--reducers", ","), 2, "is empty"),
])
def test_what_the_program_lacks_is_refused(refusal, write_histories, tmp_path, options, status,
                                           words):
    source = write_histories(tmp_path / "in.h5", **random_histories(np.random.default_rng(4), 2, 2))
    assert words in refusal("run", source, "--out", tmp_path / "out", *options, status=status,
                            ranks=2)
    assert not (tmp_path / "out").exists()
