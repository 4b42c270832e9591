"""Random histories, and the statistics that a run must find in them."""

import json

import h5py
import numpy as np

from flash_files import usual_columns, write_dump

LOWEST_TEMPERATURE = 10  # K, with no rate table in use
STATS = ("--reducers", "stats")


def read(path):
    """Every dataset of a result file, by name."""
    datasets = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: datasets.update({name: item[:]})
                        if isinstance(item, h5py.Dataset) else None)
    return datasets


def random_tags(rng, count):
    """Distinct tags in one of the patterns that trouble hashes and sorts."""
    numbers = rng.permutation(count) + 1
    return [numbers, numbers << 30, -numbers * 7 + count,
            rng.choice(2**52, count, replace=False) - 2**51][rng.integers(4)]


def random_histories(rng, snapshots, tracers, bad_share=0.1):
    """Few distinct temperatures, so that peaks tie; some values are zero or negative."""
    shape = (snapshots, tracers)
    spoil = [rng.choice([1, 0, -1], shape, p=[1 - bad_share, bad_share / 2, bad_share / 2])
             for _ in range(2)]
    spoil[1][(spoil[0] == 0) & (spoil[1] == 0)] = -1  # zeros in both would mean an absent tracer
    return dict(time=np.cumsum(rng.uniform(1e8, 1e9, snapshots)),
                tag=random_tags(rng, tracers),
                temperature=(spoil[0] * 1e5 * rng.integers(1, 30, shape)).astype("f4"),
                density=(spoil[1] * rng.uniform(1e-24, 1e-23, shape)).astype("f4"),
                position=rng.normal(0, 1e18, (*shape, 2)).astype("f4"),
                velocity=rng.normal(0, 1e7, (*shape, 2)).astype("f4"))


def repaired(values, present, first):
    """Values with the last positive one in place of each that is not, and NaN where absent."""
    last = np.full(values.shape[1], first, "f4")
    rows = []
    for row, there in zip(values, present):
        last = np.where(there & (row > 0), row, last)
        rows.append(np.where(there, last, np.nan))
    return np.array(rows, "f4")


def expected(histories, snapshot, present=None):
    """The result after a snapshot."""
    if present is None:
        present = np.ones(histories["temperature"].shape, bool)
    order = np.argsort(histories["tag"])
    order = order[present[:snapshot + 1].any(axis=0)[order]]
    present = present[:snapshot + 1, order]
    temperature = repaired(histories["temperature"][:, order], present, LOWEST_TEMPERATURE)
    density = repaired(histories["density"][:, order], present, 0)
    last = snapshot - np.argmax(present[::-1], axis=0), np.arange(len(order))
    bad = sum(present * (histories[field][:snapshot + 1, order] <= 0).astype(int)
              for field in ("temperature", "density"))
    return {
        "repairs": bad.sum(axis=0),
        "repair_time": np.where(bad.any(axis=0), histories["time"][np.argmax(bad > 0, axis=0)],
                                np.nan).astype("f4"),
        "tag": histories["tag"][order],
        "time": histories["time"][last[0]],
        "temperature": temperature[last],
        "density": density[last],
        **{name: np.where(present[-1, :, None], histories[name][snapshot, order], np.nan)
           for name in ("position", "velocity")},
        **({"mass": histories["mass"][order]} if "mass" in histories else {}),
        "stats/samples": present.sum(axis=0),
        "stats/min_temperature": np.nanmin(temperature, axis=0),
        "stats/peak_temperature": np.nanmax(temperature, axis=0),
        "stats/peak_time": histories["time"][np.nanargmax(temperature, axis=0)],
        "stats/min_density": np.nanmin(density, axis=0),
        "stats/max_density": np.nanmax(density, axis=0),
    }


def check_result(out, histories, every, present=None):
    snapshots = len(histories["time"])
    frames = {f"frame_{s:06d}.h5": s for s in (range(0, snapshots, every) if every else [])}
    files = {**frames, "final.h5": snapshots - 1}
    assert {path.name for path in out.iterdir()} == {*files, "config.ini", "summary.json", "live"}
    for name, snapshot in files.items():
        result, truth = read(out / name), expected(histories, snapshot, present)
        assert result.keys() == truth.keys()
        for key, values in truth.items():
            np.testing.assert_array_equal(result[key], values, err_msg=f"{name}: {key}")
        with h5py.File(out / name) as file:
            assert file.attrs["time"] == histories["time"][snapshot]

    if present is None:
        present = np.ones(histories["temperature"].shape, bool)
    summary = json.loads((out / "summary.json").read_text())
    assert summary["samples"] == present.sum()
    assert summary["tracers"] == present.any(axis=0).sum()
    assert summary["tracers_absent_at_end"] == (present.any(axis=0) & ~present[-1]).sum()
    assert summary["frames"] == len(frames)
    assert summary["stats"]["peak_temperature"] == truth["stats/peak_temperature"].max()
    assert summary["stats"]["min_temperature"] == truth["stats/min_temperature"].min()
    for field in ("temperature", "density"):
        bad = present & (histories[field] <= 0)
        assert summary["repaired"][field] == {"samples": bad.sum(),
                                              "tracers": bad.any(axis=0).sum()}


def write_flash(folder, histories, rows):
    """A particle file for each snapshot, with the given tracers in the given order."""
    folder.mkdir()
    for s, chosen in enumerate(rows):
        fields = (histories[name][s, chosen].T
                  for name in ("temperature", "density", "position", "velocity"))
        write_dump(folder / f"run_hdf5_part_{s:04d}", histories["time"][s],
                   usual_columns(histories["tag"][chosen], *fields), step=s + 1)
    return folder
