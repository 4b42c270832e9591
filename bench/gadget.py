"""Gadget-style snapshots against FLASH files of the same histories."""

import shutil
from pathlib import Path

import numpy as np

from gadget_files import Gas, write_snapshots
from part import Bench, print_heading, print_row
from workloads import Histories


def as_gas(histories: Histories, rng: np.random.Generator) -> Gas:
    snapshots, tracers = histories.temperature.shape
    vectors = np.broadcast_to(rng.random((tracers, 3)), (snapshots, tracers, 3))
    return Gas(histories.time, histories.temperature.astype("f8"), histories.density.astype("f8"),
               np.arange(1, tracers + 1, dtype="u4"), np.full(tracers, 1e33), vectors, vectors)


def compare(bench: Bench, title: str, histories: Histories) -> None:
    def show(label: str, folder: Path) -> None:
        for threads in 1, 2:
            timing = bench.launcher.time(folder, "--reducers", "stats", "--threads", str(threads))
            print_row(f"{label}, --threads {threads}", *(f"{seconds:.2f}" for seconds in timing))
        shutil.rmtree(folder)

    print_heading(title, histories, "wall s", "CPU s")
    folder, gas = bench.scratch / "input", as_gas(histories, bench.rng)
    show("FLASH", histories.write_flash(folder, bench.rng))
    show("Gadget", write_snapshots(folder, gas, dtype="f4"))
    gas.tag = np.sort(bench.rng.choice(2**60, len(gas.tag), replace=False)).astype("u8")
    show("Gadget, scattered IDs", write_snapshots(folder, gas, dtype="f4"))


def gadget(bench: Bench) -> None:
    """statistics of shuffled Gadget-style snapshots, and of FLASH files with the same histories"""
    compare(bench, "Large snapshots", bench.histories("remnant", 1_000_000, most_snapshots=32))
    compare(bench, "Small snapshots", bench.histories("remnant", 1000))
