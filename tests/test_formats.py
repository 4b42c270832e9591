"""Files that earlier builds wrote, of each version of each format, must always open.

Run as a script, this writes the samples of the current versions that data/formats lacks.
"""

import csv
import gzip
import os
import re
import shutil
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from conftest import ROOT, launch
from result_datasets import datasets
from runs import FIRST_PHYSICS, OFTEN, results, summary
from solver_inputs import instruction_sets

SAMPLES = ROOT / "tests/data/formats"
PHYSICS = ("--reducers", "ionization,stats,burn", "--elements", "O", "--device", "cpu", "--quiet",
           "--set", "burn.initial=o16:1", *FIRST_PHYSICS)
SNAPSHOTS, SAVED = 12, 7


def write_source(path, snapshots=SNAPSHOTS):
    """No value depends on a library of mathematics. Some need repairs."""
    step, tracer = np.mgrid[:snapshots, :6].astype(float)
    with h5py.File(path, "w") as file:
        file["time"], file["tag"] = 1e9 * step[:, 0], 3**np.arange(1, 37, 6)
        file["temperature"] = np.where(step > tracer, 3e7 / (step + 1), 1e4) * (step != 2 * tracer)
        file["density"] = 1e-24 * (1 + tracer) / (step + 1)
        file["position"] = 1e17 * np.stack([1 + step + tracer, tracer * tracer - step], axis=2)
        file["velocity"] = 1e7 * np.stack([tracer, step], axis=2)
        file["mass"] = 1e30 * (1 + tracer[0])
        file["mass_fractions/H"], file["mass_fractions/O"] = tracer[0] / 8, 1 - tracer[0] / 8
    return path


def write_samples(folder):
    """Write a store, a result and a checkpoint, and give each one's name among the samples."""
    portable = *PHYSICS, "--set", "nei.instructions=portable"
    source = write_source(folder / "whole.h5")
    launch("pack", source, "--out", folder / "store", "--every", 4)
    launch("run", source, "--out", folder / "result", *portable)
    launch("run", write_source(folder / "part.h5", SAVED), "--out", folder / "part", *portable,
           *OFTEN)
    [block], [saved] = folder.glob("store/block_*"), folder.glob("part/checkpoint_*")
    final, checkpoint = folder / "result/final.h5", saved.read_bytes()
    saved.write_bytes(gzip.compress(checkpoint, mtime=0))
    versions = [int.from_bytes(checkpoint[20:24], "little"),
                *map(int, re.findall(rb"the state of \w+=version (\d+)", checkpoint))]
    with h5py.File(block) as store, h5py.File(final) as result:
        return {f"store_{store.attrs['format_version']}": block.parent,
                f"result_{result.attrs['format_version']}.h5": final,
                f"checkpoint_{'_'.join(map(str, versions))}.gz": saved}


def samples(kind):
    return pytest.mark.parametrize("sample", sorted(SAMPLES.glob(f"{kind}_*")),
                                   ids=lambda path: path.name)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    return folder, write_samples(folder)


def assert_agrees(path, fresh):
    """Each of two runs is within the default tolerance of the truth."""
    found, expected = datasets(path), datasets(fresh[0] / "result/final.h5")
    for name in "tag", "time", "mass", "position", "temperature", "density", "isotopes/o16":
        np.testing.assert_array_equal(found[name], expected[name])
    np.testing.assert_allclose(found["ions/O"], expected["ions/O"], atol=2e-4, rtol=0)


def test_each_current_version_has_a_sample(fresh):
    assert set(fresh[1]) <= set(os.listdir(SAMPLES)), "see tests/data/README.md"


@samples("store")
def test_a_store_gives_the_bits_of_its_source(iontrace, fresh, tmp_path, sample):
    for name, source in ("old", sample), ("new", fresh[0] / "whole.h5"):
        iontrace("run", source, "--out", tmp_path / name, *PHYSICS, "--every", 4)
    assert results(tmp_path / "old") == results(tmp_path / "new")


@samples("result")
def test_a_result_is_read_whole(iontrace, fresh, tmp_path, sample):
    assert_agrees(sample, fresh)
    iontrace("export", sample, "--out", tmp_path / "all.csv")
    lines = [line for line in (tmp_path / "all.csv").read_text().splitlines() if line[0] != "#"]
    columns = np.array(list(csv.reader(lines[1:])), float).T
    for name, values in datasets(sample).items():
        for column in values.reshape(len(values), -1).T:
            assert name in ("position", "velocity") or any(
                np.allclose(column, each, rtol=1e-6, atol=0, equal_nan=True)
                for each in columns), name
    iontrace("map", sample, "--quantity", "di/O", "--out", tmp_path / "map.fits")
    iontrace("run", fresh[0] / "whole.h5", "--out", tmp_path / "on", *PHYSICS, "--set",
             f"initial.result={sample}")


def unpack(sample, out):
    out.mkdir()
    path = out / f"checkpoint_{SAVED - 1:06d}"
    path.write_bytes(gzip.decompress(sample.read_bytes()))
    return path


@samples("checkpoint")
@pytest.mark.parametrize("instructions", instruction_sets())
def test_a_checkpoint_resumes(iontrace, fresh, tmp_path, sample, instructions):
    out = unpack(sample, tmp_path / "out").parent
    iontrace("run", fresh[0] / "whole.h5", "--out", out, *PHYSICS, "--resume", "--set",
             f"nei.instructions={instructions}", ranks=2 if instructions == "portable" else None)
    assert summary(out)["resumed_snapshots"] == SAVED
    assert_agrees(out / "final.h5", fresh)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in write_samples(Path(scratch)).items():
            if not (SAMPLES / name).exists():
                shutil.move(path, SAMPLES / name)
                print("wrote", SAMPLES / name)
