"""The benchmark runs, at a tiny size. Its times are not judged here."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from conftest import MPIEXEC, PROGRAM, ROOT, TIMEOUT_S

pytestmark = pytest.mark.lengthy


def bench(part):
    """The printed rows, as (label, numbers)."""
    printed = subprocess.check_output(
        [sys.executable, ROOT / "bench/run.py", "--only", part, "--scale", "1e-4", "--repeats", "1",
         "--snapshots", "100", "--build", PROGRAM.parent.parent, "--mpiexec", shlex.join(MPIEXEC)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}, text=True, timeout=TIMEOUT_S)
    rows = [re.split(r"  +", line.strip()) for line in re.findall(r"(?m)^  \S.*", printed)]
    return [(label, [float(cell.rstrip("x")) for cell in cells]) for label, *cells in rows]


def test_every_method_solves_the_same_equations():
    rows = bench("solvers")
    assert [label for label, _ in rows].count("fast, portable") == 6
    assert max(row[-1] for label, row in rows if label.startswith(("fast", "cvode"))) <= 1e-4
    # The baseline holds the temperature still between samples, which suits turbulence least.
    remnant, flare, turbulent = (row[-1] for label, row in rows if label.startswith("eigen"))
    assert remnant <= 0.01 and flare <= 0.02 and turbulent <= 0.2


def test_burning_is_solved_both_ways():
    rows = bench("burning")
    assert [label for label, _ in rows] == ["cvode", "fast"] * 2
    assert max(row[-1] for _, row in rows) <= 1e-4


@pytest.mark.parametrize("part, count", [("electrons", 4), ("heating", 4), ("masses", 4),
                                         ("ranks", 2), ("plan", 19), ("balance", 6), ("memory", 3),
                                         ("reading", 5), ("scale", 11), ("stages", 7),
                                         ("plugin", 3),
                                         ("store", 4), ("remnant", 5), ("insitu", 2),
                                         ("continuum", 3), ("spectrum", 5),
                                         ("commands", 24), ("python", 16), ("analysis", 10),
                                         ("dashboard", 6), ("projections", 3)])
def test_each_part_reports(part, count):
    rows = bench(part)
    assert len(rows) == count and all(numbers[-1] > 0 for _, numbers in rows)
