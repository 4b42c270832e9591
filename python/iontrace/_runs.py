"""Runs, on files or on arrays."""

from __future__ import annotations

import ctypes
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Union

import numpy as np
from numpy.typing import ArrayLike

from . import _settings
from ._arrays import Given, lend, take
from ._library import CRunRequest, Handle, UsageError, call, encode, interruptible, lib
from ._products import Tracks
from ._results import Result

Path = Union[str, "os.PathLike[str]"]


class RunWarning(UserWarning):
    """A warning in the summary of a run."""


def _perform(request: CRunRequest, settings: Handle, out: Path | None, track: bool | ArrayLike,
             borrowed: object = None) -> Result:
    cancel, handle = ctypes.c_int(0), Handle(lib.itr_result_close)
    request.settings, request.cancel = settings.pointer, ctypes.pointer(cancel)
    request.out = None if out is None else encode(out)
    tags = None if isinstance(track, bool) else np.ravel(track).astype("i8", casting="same_kind")

    # After Ctrl-C this may outlive the call, so it holds on to all that the request points to.
    def work(held: object = (settings, borrowed)) -> Result:
        call(lib.itr_run, request, None, ctypes.byref(handle.pointer))
        result = Result(handle)
        if track is not False:
            which, made = result["tag"] if tags is None else tags, Handle(lib.itr_product_free)
            call(lib.itr_track, request, which.ctypes.data, which.size, ctypes.byref(made.pointer))
            result.track = Tracks(made)
        return result

    result = interruptible(work, cancel)
    for sentence in result.summary["messages"]["warnings"]:
        warnings.warn(sentence, RunWarning, stacklevel=3)
    return result


def run(inputs: Path | Iterable[Path], out: Path | None = None, *, force: bool = False,
        resume: bool = False, progress: bool = False, track: bool | ArrayLike = False,
        config: Path | None = None, settings: Mapping[str, object] | None = None,
        **options: object) -> Result:
    """Solve the histories in files, as `iontrace run` does, on this process's threads.

    The result is written to the directory `out`. Without that, it is kept in memory. `force`
    replaces a result that is there, `resume` goes on from its checkpoint, and `progress` shows a
    bar on a terminal. `track` also keeps the state at every sample as the result's `track`, for all
    tracers if it is True, or for those whose tags it lists.

    The settings come from the INI file `config`, then from `settings`, such as
    {"electrons.temperature": "gas"}, and then from the command's short forms, such as
    elements=["O", "Fe"] or threads=4. options() lists them all.
    """
    paths = [inputs] if isinstance(inputs, (str, os.PathLike)) else list(inputs)
    request = CRunRequest(inputs=(ctypes.c_char_p * (len(paths) + 1))(*map(encode, paths)),
                          force=force, resume=resume, show_progress=progress,
                          config=None if config is None else encode(config))
    return _perform(request, _settings.run_settings(config, settings or {}, options), out, track)


def _spread(given: Given, shape: tuple[int, ...]) -> Given:
    """Repeat an array to fill a shape, without a copy. The library explains one that cannot."""
    try:
        return given._replace(values=np.broadcast_to(given.values, shape))
    except ValueError:
        return given


def _shaped(time: ArrayLike, histories: Mapping[str, ArrayLike | None],
            constants: Mapping[str, ArrayLike | None],
            vectors: Mapping[str, ArrayLike | None]) -> dict[str, Given]:
    """The arrays in the shapes of a histories file."""
    everything: dict[str, ArrayLike | None] = {"time": time, **histories, **constants, **vectors}
    arrays = {name: take(value, name) for name, value in everything.items() if value is not None}
    samples = arrays["time"].values.size
    tracers = max((each.values.shape[1] for name, each in arrays.items()
                   if name in histories and each.values.ndim > 1), default=1)
    for name, given in arrays.items():
        if name in histories:
            if given.values.ndim == 1 and (tracers == 1 or len(given.values) != tracers):
                given = given._replace(values=given.values[:, np.newaxis])
            elif given.values.ndim == 1 and samples == tracers:
                raise UsageError(f"{name} may run along the {samples} samples or the tracers; "
                                 f"give it the shape ({samples}, 1) or (1, {tracers})")
            arrays[name] = _spread(given, (samples, tracers))
        elif name in constants:
            arrays[name] = _spread(given, (tracers,))
        elif name in vectors:
            if tracers == 1 and given.values.ndim == 2:
                given = given._replace(values=given.values[:, np.newaxis])
            arrays[name] = _spread(given, (samples, tracers, *given.values.shape[-1:]))
    return arrays


def solve(time: ArrayLike, temperature: ArrayLike, density: ArrayLike | None = None, *,
          electron_density: ArrayLike | None = None, electron_temperature: ArrayLike | None = None,
          mass: ArrayLike | None = None, tag: ArrayLike | None = None,
          position: ArrayLike | None = None, velocity: ArrayLike | None = None,
          mass_fractions: Mapping[str, ArrayLike] | None = None,
          columns: Mapping[str, ArrayLike] | None = None, out: Path | None = None,
          force: bool = False, progress: bool = False, track: bool | ArrayLike = False,
          config: Path | None = None, settings: Mapping[str, object] | None = None,
          **options: object) -> Result:
    """Solve histories that are in memory, as `iontrace run` would solve them in a histories file.

    For S samples of N tracers, `time` has the shape (S,). `temperature`, and `density` or
    `electron_density`, have the shape (S, N), as do `electron_temperature` and any further
    `columns` for your own reducers. Each may instead have the shape (S,) if all tracers share it or
    there is only one, (N,) if it is constant in time, or be a single number.

    `mass`, `tag` and each of the `mass_fractions`, such as {"O": 0.4, "Fe": 0.6}, have the shape
    (N,). `position` and `velocity` have the shape (S, N, D), or (N, D) if they are constant.

    Plain numbers are in cgs and kelvin, and astropy's quantities are converted. The other arguments
    are those of `run`.
    """
    arrays = _shaped(
        time,
        {"temperature": temperature, "density": density,
         "electron_density": electron_density, "electron_temperature": electron_temperature,
         **(columns or {})},
        {"mass": mass, "tag": tag,
         **{f"mass_fractions/{name}": each for name, each in (mass_fractions or {}).items()}},
        {"position": position, "velocity": velocity})
    kept = {"filter.keep": list(columns)} if columns else {}
    chosen = _settings.run_settings(config, {**kept, **(settings or {})}, options)
    if any(each.unit for each in arrays.values()) and (keys := _settings.units_set(chosen)):
        raise UsageError(f"{keys[0]} is set, and some arrays are quantities; give units one way")
    request = CRunRequest(arrays=lend(arrays), force=force, show_progress=progress)
    return _perform(request, chosen, out, track, arrays)
