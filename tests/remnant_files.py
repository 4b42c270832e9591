"""The example remnant's checkpoints."""

from types import SimpleNamespace

import numpy as np


PARSEC, YEAR, SOLAR_MASS, GAMMA = 3.0856776e18, 3.15576e7, 1.98841e33, 5 / 3
KELVIN_PER_ERG_PER_GRAM = 0.61 * 1.66053907e-24 / 1.380649e-16
ELEMENTS = ["H", "He", "O", "Si", "Fe"]
HEADER = np.dtype([("format", "S16"), *((name, "i8") for name in (
    "columns", "rows", "tracers", "step", "tags_used")), ("time", "f8"), ("next_birth", "f8")])
TRACER = np.dtype([("tag", "f8"), ("mass", "f8"), ("position", "f8", 2), ("velocity", "f8", 2),
                   *((name, "f8") for name in ("density", "temperature", *ELEMENTS))])


def read_checkpoint(path):
    header = np.fromfile(path, HEADER, 1)[0]
    shape = header["rows"], header["columns"], 5
    cells = np.fromfile(path, "f8", np.prod(shape), offset=HEADER.itemsize).reshape(shape)
    tracers = np.fromfile(path, TRACER, offset=HEADER.itemsize + cells.nbytes)
    return SimpleNamespace(time=header["time"], tags_used=header["tags_used"], cells=cells,
                           tracers=tracers[np.argsort(tracers["tag"])])
