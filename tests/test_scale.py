"""What a run says that it costs, and that a rank's cost follows its own share."""

import json

import h5py
import numpy as np
import pytest
from astropy.io import fits

from random_runs import STATS, check_result, random_histories, read, write_flash

NO_MASSES = ("--set", "mass.source=none")


def figures_of(iontrace, source, out, *options, ranks=None):
    iontrace("run", source, "--out", out, *STATS, *options, ranks=ranks)
    return json.loads((out / "summary.json").read_text())


def test_summary_accounts_for_time_and_bytes(iontrace, write_histories, tmp_path):
    snapshots, tracers, ranks, out = 60, 40_000, 3, tmp_path / "out"
    values = np.full((snapshots, tracers), 1e6, "f4")
    source = write_histories(tmp_path / "in.h5", time=np.arange(snapshots), temperature=values,
                             density=values)
    figures = figures_of(iontrace, source, out, "--every", 30, ranks=ranks)
    seconds, moved = figures["seconds_by_rank"], figures["bytes"]
    assert set(seconds) == {"start", "read", "exchange", "wait", "reduce", "write", "balance"}
    assert 0 < sum(each[0] for each in seconds.values()) <= figures["seconds"]["total"]
    for stage, each in seconds.items():
        assert np.isclose(figures["imbalance"][stage] * np.mean(each), max(each))
    for name, each in figures["bytes_by_rank"].items():
        assert len(each) == ranks and min(each) > 0 and sum(each) == moved[name]
    # Besides the samples there are the file's metadata, and the tags in each parcel.
    assert 1 <= moved["read"] / (2 * values.nbytes) < 1.5
    assert 1 < moved["scattered"] / (2 * values.nbytes) < 1.2
    assert np.isclose(moved["sent"] / moved["scattered"], 1 - 1 / ranks, rtol=0.02)
    assert moved["written"] == sum(path.stat().st_size for path in out.glob("*.h5"))


@pytest.mark.parametrize("ranks, threads", [(None, 3), (2, 2), (5, 1)])
def test_threads_and_joined_blocks_match_numpy(iontrace, tmp_path, ranks, threads):
    """Large enough for threads to read, decode and place, and with 5 ranks to join blocks."""
    rng = np.random.default_rng(threads)
    histories = random_histories(rng, 4, 60_000, 0.001)
    present = rng.random((4, 60_000)) < [[0.6], [0.95], [0.005], [0.9]]
    source = write_flash(tmp_path / "in", histories, [rng.permutation(np.flatnonzero(row))
                                                      for row in present])
    iontrace("pack", source, "--out", tmp_path / "store")
    for name in "in", "store":
        out = tmp_path / f"{name}.out"
        figures_of(iontrace, tmp_path / name, out, *NO_MASSES, "--threads", threads, ranks=ranks)
        check_result(out, histories, 0, present)


def test_threads_find_a_duplicate_tag_and_the_first_bad_value(refused, tmp_path):
    histories = random_histories(np.random.default_rng(1), 1, 60_000)
    source = write_flash(tmp_path / "twice", histories, [np.append(np.arange(60_000), 7)])
    assert f"tag {histories['tag'][7]} appears twice" in refused(source, "--threads", 3)
    histories["density"][0, 30_000:] = np.inf
    source = write_flash(tmp_path / "infinite", histories, [np.arange(60_000)])
    assert f"tag {histories['tag'][30_000]}: the density" in refused(source, "--threads", 3)


def test_late_tracers_find_their_rows_of_a_long_table_after_moves(iontrace, tmp_path):
    rng, rows = np.random.default_rng(2), 300_000  # more than one band
    histories = {**random_histories(rng, 8, 400, 0), "tag": rng.choice(rows, 400, replace=False)}
    source = write_flash(tmp_path / "in", histories, [np.arange(50 * s + 50) for s in range(8)])
    with h5py.File(tmp_path / "table.h5", "w") as table:
        table["tag"] = tags = rng.permutation(rows)
        table["mass"] = tags + 1.0
    figures = figures_of(iontrace, source, tmp_path / "out", "--set", "run.balance=random",
                         "--set", "run.block_snapshots=1",
                         "--set", f"composition.table={tmp_path}/table.h5", ranks=3)
    result = read(tmp_path / "out/final.h5")
    assert figures["balance"]["moves"] > 2 and figures["composition"]["tracers_in_table"] == 400
    np.testing.assert_array_equal(result["mass"], np.sort(histories["tag"]) + 1.0)


def test_a_map_of_a_sample_holds_all_the_mass(iontrace, write_histories, tmp_path):
    side = (np.arange(24) + 0.5) * 1e17
    position = np.stack(np.meshgrid(side, side, side), -1).reshape(1, -1, 3)
    ones = np.ones(position.shape[:2])
    source = write_histories(tmp_path / "in.h5", time=[0], temperature=1e6 * ones, density=ones,
                             position=position, mass=1e30 * ones[0])
    printed = iontrace("run", source, "--out", tmp_path / "out", "--reducers", "map", *(
        f"--set=map.{setting}" for setting in ("quantities=mass", "project=z", "format=fits",
                                               "pixels=100", "most_tracers=4000"))).stdout
    assert "one tracer in 5" in " ".join(printed.split())  # not 4, which divides the sides
    column = fits.getdata(tmp_path / "out/final.map.mass.fits")
    np.testing.assert_allclose(column[35:65, 35:65], 24 * 1e30 / 1e17**2, rtol=0.05)
