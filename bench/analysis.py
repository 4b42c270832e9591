"""Maps, spectra and exports of a large result, beside those of one a tenth as large."""

import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

from part import Bench, print_row
from spectra import remnant_fields, write_remnant

STATES = 100_000
JOBS = {
    "map, slice": "map --quantity ions/Fe/24 --out m.png",
    "map, weighted projection": "map --quantity ions/Fe/24 --weight em/Fe --project 60 --out m.png",
    "map, absorbed band": "map --quantity band/0.5-2 --distance 3kpc --nh 5e21 --psf 2arcsec "
                          "--out m.png",
    "spectrum of a circle": "spectrum --project 60 --circle 0.3pc --out s.txt",
    "export for yt": "export --out e.hdf5",
}


def write_large(bench: Bench, tracers: int) -> Path:
    """Copies of some states, at random places. This process stays small, as children inherit its
    peak."""
    path, states = bench.scratch / "large.h5", min(STATES, tracers)
    fields = remnant_fields(bench.rng, states, 3, ["O", "Si", "Fe"])
    fields["density"] = np.full(states, 1e-24)
    write_remnant(path, fields)
    with h5py.File(path, "a") as file:
        for name in "tag", "electron_density", *fields:
            some = file.pop(name)[:]
            dataset = file.create_dataset(name, (tracers, *some.shape[1:]), some.dtype)
            for first in range(0, tracers, states):
                block = (1e18 * bench.rng.random((states, 3)) if name == "position" else
                         some + first if name == "tag" else some)
                dataset[first:first + states] = block[:tracers - first]
    return path


def measure(bench: Bench, result: Path, job: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak of resident memory in MB."""
    command, *options = job.split()
    start = time.perf_counter()
    child = subprocess.Popen([bench.launcher.program, command, result, *options], cwd=bench.scratch,
                             stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if child.returncode != 0:
        sys.exit(f"failed: {job}")
    (bench.scratch / options[-1]).unlink()
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def analysis(bench: Bench) -> None:
    """maps, a spectrum and an export of a million and of ten million 3D tracers"""
    for tracers in bench.scaled(1_000_000), bench.scaled(10_000_000):
        result = write_large(bench, tracers)
        print(f"\nAnalysis: {tracers:,} tracers with O, Si and Fe")
        print_row("", "seconds", "CPU seconds", "MB")
        for label, job in JOBS.items():
            seconds, cpu_s, megabytes = measure(bench, result, job)
            print_row(label, f"{seconds:.2f}", f"{cpu_s:.2f}", f"{megabytes:.0f}")
