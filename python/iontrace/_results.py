"""A result: its datasets, its summary, and what is made of it."""

from __future__ import annotations

import ctypes
import html
import json
import os
import textwrap
from typing import Any, Callable, TypeVar

import numpy as np

from . import _settings
from ._arrays import Array, Description, NamedArrays
from ._library import (CArray, Error, Handle, UsageError, call, decode, encode, interruptible, lib,
                       lock, take_text)
from ._products import Lines, Map, Product, Spectrum, Tracks, Values

P = TypeVar("P", bound=Product)


def _parse_summary(text: str) -> dict[str, Any]:
    """A result file may have been copied into a folder with someone else's summary.json."""
    try:
        summary = json.loads(text)
    except ValueError:
        return {}
    return summary if isinstance(summary, dict) and summary.get("program") == "iontrace" else {}


class Result(NamedArrays):
    """The state of all tracers at the end of a run, or at one of its frames.

    `result["ions/Fe"]` is a read-only array with a row for each tracer, in order of tag. Any other
    quantity that a map can show, such as "em/Fe", is computed when it is asked for.

    `time` is in s. `summary` is the run's summary.json, and `config` the text of its config.ini;
    they are empty if a result's directory lacks them. `track` is there if the run kept one.
    """

    track: Tracks

    def __init__(self, handle: Handle) -> None:
        self._handle, self._described = handle, {}
        self._values: dict[str, Array] = {}
        self.tracers: int = lib.itr_result_tracers(handle)
        self.time: float = lib.itr_result_time(handle)
        self.summary = _parse_summary(take_text(lib.itr_result_summary(handle)))
        self.config = take_text(lib.itr_result_config(handle))
        dataset = CArray()
        while lib.itr_result_describe(handle, len(self._described), dataset):
            self._described[decode(dataset.name)] = Description.of(dataset)

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        with lock:
            if not self._handle.pointer:
                raise UsageError("the result is closed")
            call(function, self._handle, *arguments)

    def _make(self, kind: type[P], function: Callable[..., int], choice: object) -> P:
        made = Handle(lib.itr_product_free)
        interruptible(lambda: self._call(function, choice, ctypes.byref(made.pointer)))
        return kind(made)

    def _derive(self, name: str) -> Values:
        try:
            return self._make(Values, lib.itr_result_quantity, encode(name))
        except Error as error:
            raise KeyError(str(error)) from None

    def _describe(self, name: str) -> Description:
        return self._described[name] if name in self else self._derive(name)._describe("data")

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            return self._derive(name).data
        if name not in self._values:
            values = np.empty(self._described[name].shape, self._described[name].dtype)
            self._call(lib.itr_result_copy, encode(name), values.ctypes.data, values.nbytes)
            values.flags.writeable = False
            self._values[name] = values
        return self._values[name]

    def map(self, quantity: str | None = None, **options: object) -> Map:
        """A map or profile, with the options of `iontrace map`, which options("map") lists."""
        return self._make(Map, lib.itr_result_map,
                          _settings.product_options("map", {"quantity": quantity, **options}))

    def distribution(self, quantity: str | None = None, **options: object) -> Map:
        """An amount in bins of log temperature and log age, as `iontrace distribution` gives it."""
        chosen = _settings.product_options("distribution", {"quantity": quantity, **options})
        return self._make(Map, lib.itr_result_distribution, chosen)

    def spectrum(self, **options: object) -> Spectrum:
        """A spectrum, with the options of `iontrace spectrum`, which options("spectrum") lists."""
        return self._make(Spectrum, lib.itr_result_spectrum,
                          _settings.product_options("spectrum", options))

    def lines(self, **options: object) -> Lines:
        """The measures of the lines in a band, with the options of `iontrace lines`."""
        return self._make(Lines, lib.itr_result_lines, _settings.product_options("lines", options))

    def close(self) -> None:
        """Let go of the file or the memory now. Arrays that were taken stay valid."""
        self._handle.close()
        self._values.clear()

    def __enter__(self) -> Result:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _heading(self) -> str:
        return (f"iontrace.Result: {self.tracers} tracer{'s' * (self.tracers != 1)} at "
                f"{self.time:.4g} s")

    def _topics(self) -> dict[str, list[str]]:
        groups = dict.fromkeys(name.split("/")[0] + "/*" * ("/" in name) for name in self)
        topics = {**self.summary.get("messages", {}), "datasets": [", ".join(groups)]}
        return {topic.capitalize(): sentences for topic, sentences in topics.items() if sentences}

    def __repr__(self) -> str:
        lines = [self._heading()]
        for topic, sentences in self._topics().items():
            for index, sentence in enumerate(sentences):
                lines.append(textwrap.fill(sentence, 100, subsequent_indent=" " * 12,
                                           initial_indent=("" if index else topic).ljust(10)))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        style = 'style="text-align: left; vertical-align: top"'
        rows = "".join(f"<tr><th {style}>{html.escape(topic)}</th><td {style}>"
                       f"{'<br>'.join(map(html.escape, sentences))}</td></tr>"
                       for topic, sentences in self._topics().items())
        return f"<p><b>{self._heading()}</b></p><table>{rows}</table>"


def open(path: str | os.PathLike[str]) -> Result:
    """Open the final result in a directory that a run wrote, or one of its frames."""
    handle = Handle(lib.itr_result_close)
    call(lib.itr_result_open, encode(path), ctypes.byref(handle.pointer))
    return Result(handle)
