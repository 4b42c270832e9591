"""Starting, stopping and reading runs of the program."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path


from conftest import MPIEXEC, PROGRAM, TIMEOUT_S

PHYSICS = ("--reducers", "ionization,stats", "--elements", "O,Fe", "--every", 25)
FIRST_PHYSICS = ("--set", "electrons.temperature=gas", "--set", "initial.state=equilibrium",
                 "--set", "input.between=linear")  # the defaults of release 0.1.0
OFTEN = ("--set", "checkpoint.seconds=1e-9", "--set", "run.block_snapshots=4")


def results(out):
    return {path.name: path.read_bytes() for path in out.glob("*.h5")}


def summary(out):
    return json.loads((out / "summary.json").read_text())


def checkpoints(out):
    return sorted(path.name for path in out.glob("checkpoint*") if path.suffix != ".partial")


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def start(*arguments, ranks=None, program=PROGRAM, **options):
    launcher = [*MPIEXEC, "-n", str(ranks)] if ranks else []
    return subprocess.Popen([*launcher, program, *map(str, arguments)], text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, **options)


def terminate(process):
    """Open MPI's launcher leaves its ranks no time, so there the signal goes to one."""
    ranks = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if re.search(rf"\(iontrace\) . {process.pid} ", stat.read_text(errors="replace")):
                ranks.append(int(stat.parent.name))
    os.kill(ranks[0] if ranks else process.pid, signal.SIGTERM)
