"""Inputs for the solvers, and their fractions."""

import os
from pathlib import Path

import h5py
import numpy as np

SEED = int(os.environ.get("IONTRACE_SEED", 1))
GRAMS_PER_ELECTRON = 2e-24
GASES = {"given": [], "solar": [], "iron": ["--set", "composition.mass_fractions=Fe:1"]}


def instruction_sets():
    cpuinfo = Path("/proc/cpuinfo")
    flags = cpuinfo.read_text().split() if cpuinfo.exists() else []
    return ["portable", *["avx2"] * ("avx2" in flags), *["avx512"] * ("avx512vl" in flags)]


def write_input(write_histories, path, history, gas):
    time, temperature, electrons = history
    density = {"electron_density": electrons} if gas == "given" else {
        "density": electrons * GRAMS_PER_ELECTRON}
    return write_histories(path, time=time, temperature=temperature, **density)


def fractions(out):
    """[frame, tracer, ion], checked to be physical."""
    frames = []
    for path in [*sorted(out.glob("frame_*.h5")), out / "final.h5"]:
        with h5py.File(path) as file:
            elements = [ions[:].astype(float) for ions in file["ions"].values()]
        assert all(y.min() >= 0 and np.abs(y.sum(axis=1) - 1).max() < 1e-6 for y in elements)
        frames.append(np.hstack(elements))
    return np.array(frames)
