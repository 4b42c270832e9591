"""Python's values as the text of settings and options, whose names the library alone knows."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from . import _units
from ._library import CSetting, Error, Handle, UsageError, call, decode, encode, lib

Kind = Literal["run", "map", "distribution", "spectrum", "lines"]


def as_text(value: Any, name: str) -> str:
    """As it would be typed on the command line."""
    if isinstance(value, (str, os.PathLike)):
        return os.fspath(value)
    if isinstance(value, (bool, np.bool_)):
        return "yes" if value else "no"
    if _units.is_quantity(value):
        numbers, unit = _units.convert(value, name)
        return ",".join(f"{float(number)!r}{unit}" for number in np.ravel(numbers))
    if isinstance(value, Mapping):
        return ",".join(f"{key}:{as_text(each, name)}" for key, each in value.items())
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
        return ",".join(as_text(each, name) for each in value)
    return str(value)


def defaults(kind: str) -> Handle:
    create = lib.itr_run_settings_create if kind == "run" else getattr(
        lib, f"itr_{kind}_options_create")
    return Handle(lib.itr_settings_free, create())


def declared(settings: Handle) -> Iterator[CSetting]:
    for index in itertools.count():
        found = lib.itr_settings_declared(settings, index)
        if not found:
            return
        yield found.contents


def options(kind: Kind = "run") -> dict[str, str]:
    """The meaning and default of each setting of a run, or of each option of a result's method."""
    settings = defaults(kind)
    return {decode(each.key).removeprefix("" if kind == "run" else f"{kind}."):
            f"{decode(each.help)} Default: {decode(each.fallback) or 'none'}."
            for each in declared(settings)}


def product_options(kind: str, given: Mapping[str, object]) -> Handle:
    chosen = defaults(kind)
    for name, value in given.items():
        text = None if value is None else encode(as_text(value, name))
        try:
            call(lib.itr_option_set, chosen, encode(name), text)
        except Error as error:
            raise UsageError(f"{name}: {error}") from None
    return chosen


# The settings that have a short form on the command line: "elements" for "nei.elements".
_SHORT_FORMS = {decode(each.option).replace("-", "_"): decode(each.key)
                for each in declared(defaults("run")) if each.option}


def run_settings(config: str | os.PathLike[str] | None, by_key: Mapping[str, object],
                 by_short_form: Mapping[str, object]) -> Handle:
    for name in by_short_form:
        if name not in _SHORT_FORMS and "." not in name:
            raise TypeError(f"unknown argument {name!r}; the settings {', '.join(_SHORT_FORMS)} "
                            "are arguments, and the others go in settings={'section.key': value}")
    chosen = defaults("run")
    if config is not None:
        call(lib.itr_settings_load, chosen, encode(config))
    for name, value in [*by_key.items(), *by_short_form.items()]:
        if value is None:
            continue
        key = _SHORT_FORMS.get(name, name)
        try:
            call(lib.itr_settings_set, chosen, encode(key), encode(as_text(value, name)), None)
        except Error as error:
            raise UsageError(str(error)) from None
    return chosen


def units_set(settings: Handle) -> list[str]:
    """Those of the settings such as input.time_unit that are not at their defaults."""
    return [decode(each.key) for each in declared(settings)
            if each.key.startswith(b"input.") and each.key.endswith(b"_unit")
            and lib.itr_settings_text(settings, each.key) != each.fallback]
