"""The runs behind data/first_release.tar.gz. As a script, given the program of release 0.1.0, this
makes that file in the working directory."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import h5py
import numpy as np

SNAPSHOTS, SAVED = 120, 70
COULOMB = "electrons.temperature=coulomb"
CASES = {"defaults": [],
         "column": ["nei.elements=O,Fe", "nei.instructions=portable"],
         "cvode": ["nei.elements=O", "nei.solver=cvode"],
         "coulomb": [COULOMB, "electrons.density=ionized", "nei.elements=O"],
         "coulomb-cvode": [COULOMB, "nei.solver=cvode", "nei.elements=O"],
         "coulomb-ejecta": [COULOMB, "initial.state=singly-ionized", "nei.instructions=portable",
                            "nei.elements=O"]}


def options_of(case):
    return [f"--set={setting}" for setting in CASES[case]]


def write_source(path, case, snapshots=None):
    """Shocks long before the checkpoint, just before it, and after it. No value depends on a
    library of mathematics."""
    step, tracer = np.mgrid[:snapshots or SNAPSHOTS, :4].astype(float)
    since = step - np.array([2, 30, SAVED - 4, SAVED + 9])
    ripple = 1 - 0.01 * (step % 3)
    with h5py.File(path, "w") as file:
        file["time"] = 3e8 * step[:, 0]
        file["temperature"] = ripple * np.where(since >= 0, 2e10 / (200 + since), 1e4)
        file["density"] = np.where(since >= 0, 8e-24, 2e-24) * (1 + tracer)
        if case == "column":
            file["electron_temperature"] = np.where(since >= 0, 1e6 + 1e5 * since, 1e4)
            file["electron_density"] = 5e23 * file["density"][:]
        if case in ("column", "coulomb", "coulomb-ejecta"):
            oxygen = np.full(4, 0.9 if "ejecta" in case else 0.01)
            file["mass_fractions/O"], file["mass_fractions/He"] = oxygen, 1 - oxygen
    return path


def write_samples(program, folder):
    for case in CASES:
        (folder / case).mkdir()
        for name, snapshots in ("then.h5", SAVED), ("end.h5", SNAPSHOTS):
            write_source(folder / "in.h5", case, snapshots)
            subprocess.run([program, "run", "in.h5", "--out", "out", "--force", "--quiet",
                            "--set=checkpoint.seconds=1e-9", *options_of(case)],
                           check=True, cwd=folder)
            shutil.copy(folder / "out/final.h5", folder / case / name)
            if snapshots == SAVED:
                shutil.copy(folder / f"out/checkpoint_{SAVED - 1:06d}", folder / case)
        if case == "defaults":
            config = (folder / "out/config.ini").read_text().replace(f"{folder}/", "")
            (folder / case / "config.ini").write_text(config)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_samples(sys.argv[1], Path(scratch))
        with tarfile.open("first_release.tar.gz", "w:gz") as samples:
            for each in CASES:
                samples.add(Path(scratch) / each, each,
                            filter=lambda member: setattr(member, "uname", "") or member)
