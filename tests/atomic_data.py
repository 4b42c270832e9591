"""Where the importers' tests find CHIANTI."""

import os

import pytest

CHIANTI_DIR = os.environ.get("CHIANTI_DIR")
needs_chianti = pytest.mark.skipif(not CHIANTI_DIR, reason="CHIANTI_DIR is not set")
