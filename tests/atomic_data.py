"""Where the importers' tests find their data, and the table of emission that they make."""

import os
import zlib
from pathlib import Path

import numpy as np
import pytest

CHIANTI_DIR = os.environ.get("CHIANTI_DIR")
needs_chianti = pytest.mark.skipif(not CHIANTI_DIR, reason="CHIANTI_DIR is not set")

# It holds the folders atomic, lines, inner-shell and apec.
DATA_DIR = os.environ.get("IONTRACE_DATA")
needs_data = pytest.mark.skipif(not DATA_DIR, reason="IONTRACE_DATA is not set")

YIELD = np.dtype([("z", "u1"), ("electrons", "u1"), ("driver", "u1"), ("name", "u1"),
                  ("energy", "<f4"), ("threshold", "<f4"), ("log_rate", "<f4", 49)])


def builtin_table():
    """Its bytes, and its yields as a view of them."""
    table = bytearray((Path(__file__).parent.parent / "data/emission.bin").read_bytes())
    count = int.from_bytes(table[72:76], "little")
    return table, np.frombuffer(table, YIELD, count, len(table) - count * YIELD.itemsize)


def seal(table):
    table[64:68] = zlib.crc32(table[68:]).to_bytes(4, "little")
