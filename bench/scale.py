"""Many tracers, many snapshots and many ranks, each beside a tenth as many."""

import os
import shutil
from pathlib import Path
from unittest.mock import patch

import h5py
import numpy as np

from launch import Timing, call
from part import Bench, print_row
from workloads import Histories, remnant

RANKS_PER_NODE = 4
IRON = ("--elements", "Fe", "--set", "electrons.density=ionized")
# What is collective, but for balancing: where ranks share cores, it would make shares uneven.
EVERYTHING = ("--every", "32", "--set", "checkpoint.seconds=1e-3", "--set", "run.balance=off",
              "--set", "trigger.a.when=mass_fraction(di/Fe > 0.5) > 1")


def report(bench: Bench, label: str, timing: Timing) -> None:
    summary = bench.launcher.summary()
    print_row(label, *(f"{seconds:.2f}" for seconds in timing),
              f"{1e9 * timing.cpu_s / summary['samples']:.0f}",
              f"{max(summary['bytes_by_rank']['memory']) / 1e6:.0f}")


def begin(title: str) -> None:
    print(f"\n{title}")
    print_row("", "seconds", "CPU seconds", "CPU ns/sample", "MB on a rank")


def write_placed(bench: Bench, snapshots: int, tracers: int) -> Path:
    """Copies of some histories, at random places. Only the frames that are read have positions."""
    some = remnant(bench.rng, snapshots, min(tracers, 10_000))
    copies = np.arange(tracers) % some.temperature.shape[1]
    path = Histories(some.time, some.temperature[:, copies], some.density[:, copies]).write(
        bench.scratch / "placed.h5")
    with h5py.File(path, "a") as file:
        position = file.create_dataset("position", (snapshots, tracers, 3), "f4",
                                       chunks=(1, min(tracers, 2000), 3))
        position[0] = position[-1] = 1e19 * bench.rng.random((tracers, 3), np.float32)
    return path


def view(dataset: h5py.Dataset, content: bytearray) -> np.ndarray:
    return np.ndarray(dataset.shape, dataset.dtype, content, dataset.id.get_offset())


def write_many_files(bench: Bench, histories: Histories) -> Path:
    """One particle file from h5py, and the others by changing its bytes, which is much faster."""
    folder = Histories(*(array[:1] for array in histories)).write_flash(bench.scratch / "flash",
                                                                        bench.rng)
    model = next(folder.iterdir())
    content = bytearray(model.read_bytes())
    with h5py.File(model) as file:
        table, reals, integers = (
            view(file[name], content)
            for name in ("tracer particles", "real scalars", "integer scalars"))
        column = {name.strip(): c for c, name in enumerate(file["particle names"][:, 0])}
    tracer = table[:, column[b"tag"]].astype(int) - 1
    is_time, is_step = (np.char.strip(scalars["name"]) == name
                        for scalars, name in ((reals, b"time"), (integers, b"nstep")))
    for s, (time, temperature, density) in enumerate(zip(*histories)):
        reals["value"][is_time], integers["value"][is_step] = time, s + 1
        table[:, column[b"temp"]], table[:, column[b"dens"]] = temperature[tracer], density[tracer]
        (folder / f"run_hdf5_part_{s:04d}").write_bytes(content)
    return folder


def many_tracers(bench: Bench) -> None:
    begin("Tracers: 8 snapshots, iron alone, two ranks")
    for tracers in bench.scaled(10**6), bench.scaled(10**7):
        report(bench, f"{tracers:,} tracers",
               bench.launcher.time_once(write_placed(bench, 8, tracers), *IRON, ranks=2))


def many_snapshots(bench: Bench) -> None:
    begin("Snapshots: 256 tracers, or 16 in FLASH files, on two ranks")
    launcher, store = bench.launcher, bench.scratch / "store"
    for snapshots in bench.scaled(10**4), bench.scaled(10**5):
        some = remnant(bench.rng, min(snapshots, 1000), 256)
        at = np.linspace(0, len(some.time) - 1, snapshots)
        histories = Histories(at * some.time[1], *(
            np.array([np.interp(at, np.arange(len(column)), column) for column in field.T], "f4").T
            for field in some[1:]))
        source = histories.write(bench.scratch / "long.h5")
        call(launcher.program, "pack", source, "--out", store, "--force")
        folder = write_many_files(bench, histories.first(16))
        for label, path in ("histories", source), ("store", store), ("FLASH files", folder):
            report(bench, f"{snapshots:,}, {label}", launcher.time_once(path, ranks=2))
        shutil.rmtree(folder)


def many_ranks(bench: Bench) -> None:
    """With more ranks than cores, waiting costs CPU time too."""
    begin("Ranks: 64 snapshots, iron alone, with frames, checkpoints and a trigger")
    most = max(4, min(32, bench.scaled(3200)))
    for ranks, each in (most // 10 + 1, 20_000), (most, 2000), (most, 20_000):
        tracers = ranks * bench.scaled(each)
        source = write_placed(bench, 64, tracers)
        with patch.dict(os.environ, MPIR_CVAR_NUM_CLIQUES=str(-(-ranks // RANKS_PER_NODE))):
            timing = bench.launcher.time_once(source, *IRON, *EVERYTHING, ranks=ranks)
        report(bench, f"{ranks} ranks, {tracers:,} tracers", timing)


def scale(bench: Bench) -> None:
    """ten million tracers, 100,000 snapshots and 32 ranks, each beside a tenth"""
    for measure in many_tracers, many_snapshots, many_ranks:
        measure(bench)
