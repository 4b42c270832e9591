"""Maps, spectra and tracks."""

from __future__ import annotations

import ctypes
import errno
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array, Description, NamedArrays
from ._library import Error, Handle, call, decode, encode, interruptible, lib


class Product(NamedArrays):
    """Arrays that are both items and attributes. `notes` says what they hold and what they lack."""

    def __init__(self, handle: Handle) -> None:
        self._handle, self._described, self._values = handle, {}, {}
        self.notes = decode(lib.itr_product_notes(handle))
        for array in lib.itr_product_arrays(handle):
            if not array.name:
                break
            name = decode(array.name)
            described = self._described[name] = Description.of(array)
            values = self._values[name] = np.empty(described.shape, described.dtype)
            ctypes.memmove(values.ctypes.data, array.values, values.nbytes)
            setattr(self, name.replace("-", "_"), values if values.ndim else values.item())

    def __getitem__(self, name: str) -> Array:
        return self._values[name]

    def write(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the file that the command would, in the format that the name ends in."""
        if not force and os.path.exists(path):
            raise FileExistsError(errno.EEXIST, "File exists; force=True replaces it", str(path))
        interruptible(lambda: call(lib.itr_product_write, self._handle, encode(path)))

    def __repr__(self) -> str:
        return f"<iontrace.{type(self).__name__} with the arrays {', '.join(self)}>"

    def _repr_png_(self) -> bytes | None:
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.write(Path(folder, "plot.png"))
            except Error:  # such as a spectrum without photons
                return None
            return Path(folder, "plot.png").read_bytes()


class Tracks(Product):
    """Tracers at every sample: "tag", "time", "temperature", and datasets such as "ions/Fe".

    Each has a row for each sample of the first tracer, then for each of the second, and so on.
    """


class Lines(Product):
    """The measures of a line complex: its `luminosity`, `flux` or count `rate`, and these in eV."""

    centroid: float
    width: float
    equivalent_width: float

    def __repr__(self) -> str:
        measures = (f"{name} {float(self[name]):.5g} {self.units(name)}" for name in self)
        return f"<iontrace.Lines: {', '.join(measures)}>"


class Values(Product):
    """A product with one main array, `data`, whose unit is `unit`."""

    data: Array

    @property
    def unit(self) -> str:
        return self.units("data")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.data, dtype) if copy else np.asarray(self.data, dtype)


class Map(Values):
    """A map or a distribution. A radial profile, and a distribution over one quantity, have no y.

    `data[j, i]` is at `x[i]` and `y[j]`, and is NaN where there is no gas. Lengths are in cm.
    """

    x: Array
    y: Array
    x_edges: Array
    y_edges: Array

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, for Matplotlib's imshow with origin="lower"."""
        return self.x_edges[0], self.x_edges[-1], self.y_edges[0], self.y_edges[-1]


class Spectrum(Values):
    """A spectrum. `data[i]` is the amount between `energy_edges[i]` and `energy_edges[i + 1]`.

    Energies are in keV. Each component, such as `lines`, is an array like `data`.
    """

    energy: Array
    energy_edges: Array
