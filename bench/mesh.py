"""Tracers through mesh dumps, from the seeding to the result."""

import os
import shutil

import numpy as np

import sedov
from mesh_files import tile, write_athena
from part import Bench, print_row

BLOCK = 16


def mesh(bench: Bench) -> None:
    """a million tracers through 50 dumps of 128^3 cells, solving included"""
    cells = BLOCK * max(1, round(128 * bench.scale ** (1 / 3) / BLOCK))
    tracers, dumps = bench.scaled(1_000_000), min(bench.snapshots, 50)
    folder = bench.scratch / "dumps"
    folder.mkdir()
    blocks = list(tile([np.linspace(-1, 1, cells + 1)] * 3, [BLOCK] * 3))
    for number, time in enumerate(np.linspace(0, 0.48, dumps)):
        write_athena(folder / f"blast.out1.{number:05d}.athdf", time,
                     lambda now, *x: sedov.blast(now, np.array(x)), blocks)
    os.sync()
    print(f"\nMesh dumps: {tracers:,} tracers, {dumps} dumps of {cells}^3 cells")
    print_row("", "seconds", "CPU seconds", "tracing s", "MB")
    for label, ranks, threads in ("2 threads", 0, 2), ("2 ranks", 2, 1):
        timing = bench.launcher.time_once(folder, *sedov.UNITS, "--tracers", str(tracers),
                                          "--threads", str(threads), ranks=ranks)
        summary = bench.launcher.summary()
        print_row(label, *(f"{seconds:.1f}" for seconds in (*timing, summary["trace"]["seconds"])),
                  f"{sum(summary['bytes_by_rank']['memory']) / 1e6:.0f}")
    shutil.rmtree(folder)
