"""Scripts that need a large package. $YT_PYTHON and $VTK_PYTHON may name interpreters with one."""

import os
import subprocess
import sys

import pytest
from conftest import TIMEOUT_S


def run_with(module, script, *arguments, cwd):
    """What a script prints. The test is skipped if no interpreter has the module."""
    python = os.environ.get(f"{module.upper()}_PYTHON")
    if not python:
        pytest.importorskip(module)
    return subprocess.check_output([python or sys.executable, "-c", script, *arguments],
                                   timeout=TIMEOUT_S, cwd=cwd)
