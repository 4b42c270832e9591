"""The Python package of the build under test, as `itr`. Tests that import this are skipped for a
sanitized build, which an ordinary interpreter cannot load."""

import os
import sys

import pytest
from conftest import PROGRAM

if "sanitize" in os.environ.get("CFLAGS", ""):
    pytest.skip("Python is not sanitized", allow_module_level=True)

FOLDER = PROGRAM.parent.parent / "python"
sys.path.insert(0, str(FOLDER))
itr = __import__("iontrace")
