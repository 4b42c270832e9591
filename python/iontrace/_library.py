"""libiontrace: its types and functions as include/iontrace/ declares them, and how to call them."""

from __future__ import annotations

import ctypes
import os
import threading
from concurrent.futures import Future, wait
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any, Callable, NoReturn, TypeVar

T = TypeVar("T")


class Error(Exception):
    """Bad input, or a failed run. The message names the place and the cause."""


class UsageError(Error, ValueError):
    """A setting or an option that makes no sense."""


class CError(ctypes.Structure):
    _fields_ = [("message", ctypes.c_char * 2048)]


class CArray(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_int), ("values", c_void_p), ("dimensions", c_int),
                ("shape", c_size_t * 3), ("units", c_char_p), ("strides", POINTER(c_ssize_t)),
                ("description", c_char_p)]


class CSetting(ctypes.Structure):
    _fields_ = [("key", c_char_p), ("type", c_int), ("fallback", c_char_p), ("unit", c_char_p),
                ("choices", c_char_p), ("least", c_double), ("most", c_double),
                ("option", c_char_p), ("help", c_char_p)]


class CRunRequest(ctypes.Structure):
    _fields_ = [("inputs", POINTER(c_char_p)), ("arrays", POINTER(CArray)), ("settings", c_void_p),
                ("out", c_char_p), ("force", c_bool), ("resume", c_bool), ("follow", c_bool),
                ("stop_after_s", c_double), ("config", c_char_p), ("show_progress", c_bool),
                ("catch_signals", c_bool), ("cancel", POINTER(c_int)), ("reducers", c_void_p),
                ("context", c_void_p)]


# Each function's return type and argument types. An itr_status is an int, and `call` adds the
# itr_error that follows the arguments.
_MAKES_PRODUCT = (c_int, c_void_p, c_void_p, c_void_p, c_void_p)
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "itr_version": (c_char_p,),
    "itr_run_settings_create": (c_void_p,),
    "itr_map_options_create": (c_void_p,),
    "itr_distribution_options_create": (c_void_p,),
    "itr_spectrum_options_create": (c_void_p,),
    "itr_lines_options_create": (c_void_p,),
    "itr_settings_free": (None, c_void_p),
    "itr_settings_declared": (POINTER(CSetting), c_void_p, c_size_t),
    "itr_settings_text": (c_char_p, c_void_p, c_char_p),
    "itr_settings_set": (c_int, c_void_p, c_char_p, c_char_p, c_char_p, c_void_p),
    "itr_settings_load": (c_int, c_void_p, c_char_p, c_void_p),
    "itr_option_set": (c_int, c_void_p, c_char_p, c_char_p, c_void_p),
    "itr_run": (c_int, POINTER(CRunRequest), c_void_p, c_void_p, c_void_p),
    "itr_track": (c_int, POINTER(CRunRequest), c_void_p, c_size_t, c_void_p, c_void_p),
    "itr_result_open": (c_int, c_char_p, c_void_p, c_void_p),
    "itr_result_close": (None, c_void_p),
    "itr_result_tracers": (c_size_t, c_void_p),
    "itr_result_time": (c_double, c_void_p),
    "itr_result_describe": (c_bool, c_void_p, c_int, POINTER(CArray)),
    "itr_result_copy": (c_int, c_void_p, c_char_p, c_void_p, c_size_t, c_void_p),
    "itr_result_summary": (c_void_p, c_void_p),
    "itr_result_config": (c_void_p, c_void_p),
    "itr_result_quantity": _MAKES_PRODUCT,
    "itr_result_map": _MAKES_PRODUCT,
    "itr_result_distribution": _MAKES_PRODUCT,
    "itr_result_spectrum": _MAKES_PRODUCT,
    "itr_result_lines": _MAKES_PRODUCT,
    "itr_product_free": (None, c_void_p),
    "itr_product_arrays": (POINTER(CArray), c_void_p),
    "itr_product_notes": (c_char_p, c_void_p),
    "itr_product_write": (c_int, c_void_p, c_char_p, c_void_p),
    "free": (None, c_void_p),
}


def _load() -> ctypes.CDLL:
    here = Path(__file__).parent
    # UCX, which some MPIs bring along, would take over signals and mmap as it is loaded.
    unset = {"UCX_ERROR_SIGNALS": "", "UCX_DEBUG_SIGNO": "0", "UCX_MEM_EVENTS": "n"}
    unset = {name: value for name, value in unset.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        library = ctypes.CDLL(str(here / "libiontrace.so"))
        # Users' reducers look for these functions among the process's global symbols. With the
        # whole library there, its HDF5 would displace the one that h5py brings.
        ctypes.CDLL(str(here / "reducer-calls.so"), ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise ImportError(f"cannot load iontrace's library: {error}") from None
    finally:
        for name in unset:
            del os.environ[name]
    for name, (returned, *arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = returned, arguments
    return library


lib = _load()
__version__: str = lib.itr_version().decode()

# HDF5 and PLplot serve one thread at a time.
lock = threading.RLock()
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"{text!r} holds a null character")
    return encoded


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def take_text(address: int | None) -> str:
    """Text that the library has allocated for its caller, which is then freed."""
    text = decode(ctypes.cast(address or 0, c_char_p).value)
    lib.free(address)
    return text


def call(function: Callable[..., int], *arguments: object) -> None:
    """Call a function that returns a status, and raise its error."""
    error = CError()
    with lock:
        status = function(*arguments, ctypes.byref(error))
    if status != 0:
        raise (UsageError if status == 2 else Error)(decode(error.message))


def interruptible(work: Callable[[], T], cancel: c_int | None = None) -> T:
    """Do `work` on a thread of its own, so that this one can take Ctrl-C and then set `cancel`.

    OpenMP's threads end with the one that started them, so the process may also fork afterwards.
    """
    outcome: Future[T] = Future()

    def carry_out() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=carry_out, name="iontrace").start()
        return outcome.result()
    finally:
        if cancel is not None and not outcome.done():
            cancel.value = 1
            wait([outcome], timeout=2)  # it tidies its directory


class Handle:
    """Owns an object of the library. ctypes passes it as the object's address."""

    def __init__(self, free: Callable[[c_void_p], None], address: int | None = None) -> None:
        self.pointer = c_void_p(address)
        self._free, self._lock = free, lock  # the module's names may be gone when it is deleted

    @property
    def _as_parameter_(self) -> c_void_p:
        return self.pointer

    def close(self) -> None:
        with self._lock:
            self._free(self.pointer)
            self.pointer.value = None

    __del__ = close

    def __reduce__(self) -> NoReturn:
        raise TypeError("iontrace's objects cannot be pickled or copied; dict(object) has their "
                        "arrays, and can be")
