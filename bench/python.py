"""The Python package's calls on a small input and a large one, and solve beside the command."""

import importlib
import sys
import time
import warnings
from typing import Any, Callable

import h5py
import numpy as np

from launch import Timing
from part import Bench, print_row
from workloads import remnant

ELEMENTS, SNAPSHOTS = "O,Si,Fe", 32


def time_once(call: Callable[[], object]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu)


def median_ms(call: Callable[[], object], repeats: int) -> list[str]:
    return [f"{1e3 * each:.2f}" for each in np.median([time_once(call) for _ in range(repeats)], 0)]


def one_tracer(iontrace: Any, bench: Bench) -> None:
    histories = remnant(bench.rng, 1000, 1)
    result = iontrace.solve(*histories, mass=1e33)
    print("\nPython: one tracer of 1,000 samples, the median of 101 calls")
    print_row("", "ms", "CPU ms")
    for label, call in {"solve": lambda: iontrace.solve(*histories),
                        "solve for O and Fe": lambda: iontrace.solve(*histories, elements="O,Fe"),
                        "solve with a track": lambda: iontrace.solve(*histories, track=True),
                        "lines": result.lines,
                        "spectrum": result.spectrum}.items():
        print_row(label, *median_ms(call, 101))


def time_calls(iontrace: Any, bench: Bench, tracers: int) -> dict[str, float]:
    histories, launcher = remnant(bench.rng, SNAPSHOTS, tracers), bench.launcher
    place = bench.rng.normal(0, 1e18, (tracers, 3)).astype("f4")
    constants = dict(mass=np.full(tracers, 1e33 / tracers))
    path = histories.write(bench.scratch / "histories.h5")
    with h5py.File(path, "a") as file:
        file.update(constants, position=np.broadcast_to(place, (SNAPSHOTS, *place.shape)))
    choices = dict(elements=ELEMENTS, threads=1)
    result = iontrace.solve(*histories, **constants, position=place, **choices)
    times = {"the command's run": launcher.time(path, "--elements", ELEMENTS).cpu_s}
    for label, call in {
            "solve": lambda: iontrace.solve(*histories, **constants, position=place, **choices),
            "run": lambda: iontrace.run(path, **choices),
            "open, and take ions/Fe": lambda: iontrace.open(launcher.out)["ions/Fe"],
            "take em/Fe": lambda: result["em/Fe"],
            "map, a slice": lambda: result.map("mean_charge/Fe"),
            "map, a projection": lambda: result.map("column/Fe", project=60),
            "map of a band's light": lambda: result.map("band/0.5-7", distance="3kpc", nh=5e21),
            "lines": result.lines,
            "distribution": result.distribution,
            "spectrum": result.spectrum}.items():
        times[label] = launcher.best(lambda: time_once(call)).cpu_s
    return times


def python(bench: Bench) -> None:
    """each call of the Python package, on one tracer, on 100 and on a million"""
    sys.path.insert(0, str(bench.launcher.program.parent.parent / "python"))
    iontrace = importlib.import_module("iontrace")
    warnings.simplefilter("ignore", iontrace.RunWarning)
    one_tracer(iontrace, bench)
    large = bench.scaled(1_000_000)
    print(f"\nPython: {SNAPSHOTS} snapshots, in CPU ms")
    print_row("", "100 tracers", f"{large:,}")
    small = time_calls(iontrace, bench, 100)
    for label, seconds in time_calls(iontrace, bench, large).items():
        print_row(label, f"{1e3 * small[label]:.2f}", f"{1e3 * seconds:.2f}")
