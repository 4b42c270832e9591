"""A small file that claims absurd sizes is refused by name, under a cap on memory and CPU time."""

import os
import resource
import shutil
import struct
import zlib

import h5py
import numpy as np
import pytest

from conftest import TIMEOUT_S
from flash_files import RESTART
from gadget_files import random_gas, write_snapshots
from runs import OFTEN, start

SANITIZED = "ASAN_OPTIONS" in os.environ  # which cannot live under a cap on memory
COUNTS = [10**8, 2**40]  # the first is not absurd in bytes, but its tracers would fill the memory


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def capped(*arguments):
    """The one message with which the program fails."""
    with start(*arguments, preexec_fn=cap) as process:
        message = process.communicate(timeout=TIMEOUT_S)[1]
    assert process.returncode == 1 and message.count("\n") == 1, message
    return message


@pytest.fixture
def run(tmp_path):
    return lambda *arguments: capped("run", *arguments, "--out", tmp_path / "out", "--threads", 1)


def claim(path, **shapes):
    """Replace datasets by ones of these shapes that take no room."""
    with h5py.File(path, "a") as file:
        for name, shape in shapes.items():
            old = file.pop(name, None)
            file.create_dataset(name, shape, "f4" if old is None else old.dtype, chunks=True)
    return path


@pytest.fixture(scope="module")
def result(iontrace, tmp_path_factory):
    out = tmp_path_factory.mktemp("limits")
    iontrace("run", RESTART, "--out", out, "--elements", "O", *OFTEN)
    return out


@pytest.mark.parametrize("count", COUNTS)
def test_dumps(run, tmp_path, count):
    for name, shape in ("tracer particles", (count, 11)), ("particle names", (count, 1)):
        dump = shutil.copy(RESTART / "snr_hdf5_part_0005", tmp_path)
        assert f'{dump}: "{name}"' in run(claim(dump, **{name: shape}))
    folder = write_snapshots(tmp_path / "gas", random_gas(np.random.default_rng(1), 1, 5))
    [path] = folder.rglob("*.hdf5")
    with h5py.File(path, "r+") as file:
        shapes = {item.name: (count, *item.shape[1:]) for item in file["PartType0"].values()}
        for name in "NumPart_ThisFile", "NumPart_Total":
            file["Header"].attrs[name] = np.array([count, 0, 0, 0, 0, 0], np.uint64)
    assert f'{path}: "' in run(claim(path, **shapes))


@pytest.mark.parametrize("count", COUNTS)
def test_histories_and_tables(run, tmp_path, count):
    for number, shape in enumerate([(2, count), (count, 2)]):
        path = claim(tmp_path / f"{number}.h5", time=shape[:1], temperature=shape, density=shape)
        assert f'{path}: "' in run(path)
    table = claim(tmp_path / "table.h5", tag=(count,), mass=(count,))
    assert f'{table}: "tag" claims' in run(RESTART, "--set", f"composition.table={table}")
    rates = claim(tmp_path / "rates.h5", logT=(count,))
    assert f'{rates}: "logT"' in run(RESTART, "--rates", rates)


@pytest.mark.parametrize("count", COUNTS)
def test_results(run, result, tmp_path, count):
    path = shutil.copy(result / "final.h5", tmp_path)
    assert "ions/O" in capped("map", claim(path, **{"ions/O": (200, count)}), "--quantity",
                              "ions/O", "--out", tmp_path / "map.png")
    claim(path, tag=(count,), temperature=(count,), position=(count, 2))
    for message in (capped("info", path), capped("export", path, "--out", tmp_path / "all.csv"),
                    run(RESTART, "--set", f"initial.result={path}")):
        assert f'{path}: "tag" claims' in message


def test_stores(iontrace, run, tmp_path):
    iontrace("pack", RESTART, "--out", tmp_path / "store")
    path = tmp_path / "store/block_000000000.h5"
    intact = path.read_bytes()
    for name, count in [("tiles", 10**6), ("tiles", 2**40), ("tile_rows", 10**8),
                        ("snapshots", 10**8), ("first_snapshot", 2**40), ("pieces", 2**31 - 1)]:
        path.write_bytes(intact)
        with h5py.File(path, "r+") as file:
            file.attrs[name] = count
        assert str(path.parent) in run(path.parent)
    path.write_bytes(intact)
    (path.parent / "end_999999999").touch()
    assert "are missing" in run(path.parent)


def test_checkpoints(run, result, tmp_path):
    """Their checksums are right."""
    [path] = shutil.copytree(result, tmp_path / "out").glob("checkpoint_*")
    intact = path.read_bytes()
    index = 36 + struct.unpack_from("=I", intact, 24)[0]
    for place in 24, 28, index + 8:  # the head's length, a tracer's, and a bucket's tracers
        data = bytearray(intact)
        struct.pack_into("=I", data, place, 2**32 - 1)
        struct.pack_into("=I", data, 32, zlib.crc32(data[:32] + data[36:index + 16 * 16384]))
        path.write_bytes(data)
        assert f"{path}: is damaged" in run(RESTART, "--elements", "O", "--resume")


def test_text(run, tmp_path):
    path = tmp_path / "long.txt"
    path.write_text("time temperature density\n" + "0 1e6 1e-24\n" * 10_000)
    for size, cause in (10**9, "binary"), (10**11, "longer than the limit"):
        os.truncate(path, size)
        assert cause in run(path)
        assert cause in run(RESTART, "--set", f"composition.table={path}")


@pytest.mark.skipif(SANITIZED, reason="needs the cap")
def test_too_many_tracers_for_the_memory_are_an_error(run, tmp_path):
    shape = 1, 15 * 10**6
    path = claim(tmp_path / "in.h5", time=(1,))
    with h5py.File(path, "a") as file:  # zeros would mean absent tracers
        for name, value in ("temperature", 1e7), ("density", 1e-24):
            file.create_dataset(name, shape, "f4", chunks=True, fillvalue=value)
    assert "out of memory" in run(path)
