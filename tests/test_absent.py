"""Tracers that come and go, in padded arrays and long tables, against NumPy and FLASH's files."""

import h5py
import numpy as np
import pytest

from random_runs import STATS, check_result, random_histories, read, write_flash
from runs import OFTEN

FIELDS = "temperature", "density", "position", "velocity"


def coming_and_going(seed, snapshots, tracers):
    rng = np.random.default_rng(seed)
    histories = random_histories(rng, snapshots, tracers)
    first, end = np.sort(rng.integers(-snapshots, 2 * snapshots, (2, tracers)), axis=0)
    moment = np.arange(snapshots)[:, None]
    present = (moment >= first) & (moment < end) & (rng.random((snapshots, tracers)) < 0.9)
    present[:, 0] = True
    return histories | {"mass": rng.uniform(1e30, 2e30, tracers)}, present


def padded(histories, present, fill, dtype="f8"):
    arrays = {name: histories[name].astype(dtype) for name in FIELDS}
    for values in arrays.values():
        values[~present] = fill
    return histories | arrays | {"mass": np.where(present.any(axis=0), histories["mass"], fill)}


@pytest.mark.parametrize("seed, fill, dtype, shape", [
    (0, np.nan, "f4", (70, 2300)), (1, 0, "f8", (9, 40)), (2, -999, "f4", (9, 40)),
    (3, 9.97e36, "f8", (9, 40)), (4, 1e99, "f8", (9, 40)), (5, 99999, "f4", (9, 40))])
def test_fill_values_mean_absent(iontrace, write_histories, tmp_path, seed, fill, dtype, shape):
    histories, present = coming_and_going(seed, *shape)
    source = write_histories(tmp_path / "in.h5", **padded(histories, present, fill, dtype))
    iontrace("run", source, "--out", tmp_path / "out", *STATS, "--every", 40,
             ranks=[None, 2][seed % 2])
    check_result(tmp_path / "out", histories, 40, present)


@pytest.mark.parametrize("by_tracer, ranks", [(False, None), (True, 2)])
def test_a_long_table_is_read_as_its_histories_are(iontrace, tmp_path, by_tracer, ranks):
    histories, present = coming_and_going(6, 12, 50)
    s, t = np.nonzero(present.T)[::-1] if by_tracer else np.nonzero(present)
    table = np.column_stack([histories["tag"][t], histories["time"][s], histories["mass"][t],
                             *(histories[name][s, t] for name in FIELDS)])
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    for path, rows in zip(files, [table[t < 20], table[t >= 20]]):
        np.savetxt(path, rows, "%.17g", ",", header="id,time,mass,T,rho,x,y,vx,vy", comments="")
    iontrace("run", *files, "--out", tmp_path / "out", *STATS, "--every", 5, ranks=ranks)
    check_result(tmp_path / "out", histories, 5, present)


def test_tracers_with_their_own_times_keep_their_last_positions(iontrace, tmp_path):
    rng, rows = np.random.default_rng(7), []
    for tag in range(1, 21):
        time = np.r_[0, np.sort(rng.random(tag)), 1 - (tag == 5) / 1e6] * 1e10
        rows += [(tag, now, 1e6, 1e-24, (tag - 0.5) * 1e17 * (1 + now / 1e10)) for now in time]
    np.savetxt(tmp_path / "in", rows, header="id time T rho radius")
    iontrace("run", tmp_path / "in", "--out", tmp_path / "out", *STATS)
    result, tag = read(tmp_path / "out/final.h5"), np.arange(1, 21)
    assert list(result["stats/samples"]) == list(tag + 2)
    assert result["position"][:, 0] == pytest.approx(
        np.where(tag == 5, np.nan, (tag - 0.5) * 2e17), rel=1e-6, nan_ok=True)
    assert result["mass"].sum() == pytest.approx(4 / 3 * np.pi * 2e18**3 * 1e-24, rel=1e-5)


def test_late_tracers_are_born_alike_from_any_source(iontrace, write_histories, tmp_path):
    """Regions go by a tracer's first position, also in a store and after resuming."""
    histories, present = coming_and_going(8, 12, 60)
    arrays = padded(histories, present, np.nan)
    del arrays["mass"]
    source = write_histories(tmp_path / "in.h5", **arrays)
    flash = write_flash(tmp_path / "flash", histories, map(np.flatnonzero, present))
    iontrace("pack", source, "--out", tmp_path / "store")
    options = *STATS, "--set", "region.right.where=x>0", "--set", "mass.source=none"
    iontrace("run", source, "--out", tmp_path / "resumed", *options, *OFTEN, "--every", 3,
             "--stop-after", 1e-9, status=1)
    born = histories["position"][present.argmax(axis=0), np.arange(60), 0] > 0
    expected = born[present.any(axis=0)][np.argsort(histories["tag"][present.any(axis=0)])]
    for name, each in dict(resumed=source, packed=tmp_path / "store", dumped=flash).items():
        iontrace("run", each, "--out", tmp_path / name, *options, "--resume")
        with h5py.File(tmp_path / name / "final.h5") as file:
            assert list(file["region"]) == list(expected), name


def test_flash_rows_that_hold_nothing_are_absent(iontrace, tmp_path):
    histories, present = coming_and_going(9, 5, 20)
    arrays = padded(histories, present, np.nan)
    del histories["mass"]
    flash = write_flash(tmp_path / "flash", arrays, [np.arange(20)] * 5)
    iontrace("run", flash, "--out", tmp_path / "out", *STATS, "--set", "mass.source=none")
    check_result(tmp_path / "out", histories, 0, present)
