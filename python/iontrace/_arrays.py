"""NumPy's arrays to and from the library's."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _units
from ._library import CArray, UsageError, decode, encode

Array = NDArray[Any]

# In the order of itr_value_type.
TYPES = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64))


class Given(NamedTuple):
    """A caller's array, of a type that the library reads. It has a unit if it was a quantity."""

    values: Array
    unit: str | None


def take(value: Any, name: str) -> Given:
    """This copies only what is of another type, in another unit, or masked."""
    unit, mask = None, getattr(value, "mask", None)
    if isinstance(value, (list, tuple)) and value and _units.is_quantity(value[0]):
        value = type(value[0])(value)
    if _units.is_quantity(value):
        value, unit = _units.convert(value, name)
    values = np.asarray(value)
    if values.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold real numbers, not {values.dtype}")
    if values.ndim > 3:
        raise UsageError(f"{name} has {values.ndim} dimensions, and the most is 3")
    if isinstance(mask, (np.ndarray, np.bool_)) and mask.any():
        values = np.where(mask, np.nan, values)
    if values.dtype.kind == "u" and int(values.max(initial=0)) > np.iinfo(np.int64).max:
        raise UsageError(f"{name} has a number that is too large for a signed 64-bit integer")
    wanted = TYPES[2 if values.dtype.kind != "f" else 0 if values.itemsize <= 4 else 1]
    return Given(np.require(values, wanted, "A"), unit or None)


def lend(arrays: Mapping[str, Given]) -> ctypes.Array[CArray]:
    """A list of itr_array that points into the arrays, which must outlive it."""
    lent = (CArray * (len(arrays) + 1))()
    for each, (name, (values, unit)) in zip(lent, arrays.items()):
        each.name, each.units = encode(name), unit and encode(unit)
        each.type, each.values = TYPES.index(values.dtype), values.ctypes.data
        each.dimensions, each.shape = values.ndim, values.shape
        each.strides = (ctypes.c_ssize_t * values.ndim)(*values.strides)
    return lent


class Description(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    unit: str
    meaning: str

    @classmethod
    def of(cls, array: CArray) -> Description:
        return cls(tuple(array.shape[:array.dimensions]), TYPES[array.type], decode(array.units),
                   decode(array.description))


class NamedArrays(Mapping[str, Array]):
    """Arrays by name, each with a unit and a description."""

    _described: dict[str, Description]

    # Mapping would compare all the arrays, which has no single answer.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __iter__(self) -> Iterator[str]:
        return iter(self._described)

    def __len__(self) -> int:
        return len(self._described)

    def __contains__(self, name: object) -> bool:
        return name in self._described

    def _describe(self, name: str) -> Description:
        return self._described[name]

    def units(self, name: str) -> str:
        """The unit of an array, such as "cm^-3". It is empty for pure numbers."""
        return self._describe(name).unit

    def description(self, name: str) -> str:
        """What an array holds, in words."""
        return self._describe(name).meaning

    def quantity(self, name: str) -> Any:
        """An array as an astropy quantity."""
        return _units.attach(self[name], self.units(name))

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)
