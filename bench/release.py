"""Today's solver beside the first release's, which `make bench` builds from the git history."""

from dataclasses import replace
from pathlib import Path
from typing import Iterator

from flash_files import SEDOV
from launch import call
from part import Bench, print_row
from remnant import PROBLEM

RESTARTS = Path(__file__).parent.parent / "tests/data/restart"
OLD_COULOMB = "--set", "electrons.temperature=coulomb"
OLD_GAS = "--set", "electrons.temperature=gas"
SAME_GAS = *OLD_GAS, "--set", "initial.state=equilibrium", "--set", "input.between=linear"


def hydro_runs(bench: Bench) -> Iterator[tuple[str, Path]]:
    """The seed changes the examples' parameters."""
    programs, rng, size = bench.launcher.program.parent, bench.rng, min(bench.scale, 1) ** 0.5
    rows = max(32, round(192 * size))
    changes = {"grid.rows": rows, "grid.columns": rows * 3 // 4, "tracers.source": rows // 3,
               "tracers.medium": rows // 2, "source.energy": rng.uniform(0.7, 1.4) * 1e51}
    store = bench.scratch / "remnant"
    call(programs / "remnant", PROBLEM, "--out", bench.scratch, "--plugin=plugin.mode=serial",
         f"--plugin=plugin.out={store}",
         *(f"--set={key}={value}" for key, value in changes.items()))
    yield "example remnant", store
    store = bench.scratch / "type-ia"
    call(programs / "type-ia", "--zones", max(50, round(800 * size)),
         "--energy", rng.uniform(1, 1.4) * 1e51, "--plugin", f"plugin.out={store}")
    yield "Type Ia example", store
    yield "Flash-X Sedov", SEDOV
    yield "Flash-X restarts", RESTARTS


def release(bench: Bench) -> None:
    """default physics, sparse histories and frames, beside the first release"""
    new = bench.launcher
    old = replace(new, program=new.program.parent.parent / "first-release/build/bin/iontrace")

    def compare(label: str, before: float, now: float) -> None:
        print_row(label, f"{before:.3f}", f"{now:.3f}", f"{before / now:.2f}x")

    print("\nCPU seconds of default physics, and of the first release with coulomb")
    print_row("", "first release", "now", "speed")
    for label, source in hydro_runs(bench):
        compare(label, old.time(source, *OLD_COULOMB).cpu_s, new.time(source).cpu_s)

    for most_tracers, snapshots in (100_000, 40), (20_000, 400):
        histories = bench.histories("remnant", most_tracers, most_snapshots=snapshots)
        source = histories.write(bench.scratch / "histories.h5")
        snapshots, tracers = histories.temperature.shape
        print(f"\nCPU microseconds for each of {tracers:,} tracers in {snapshots} snapshots")
        print_row("", "first release", "now", "speed")
        every = str(max(snapshots // 4, 1))
        for label, before, now in ("gas", OLD_GAS, SAME_GAS), ("coulomb", OLD_COULOMB, ()):
            runs = (old, before), (new, now)
            plain = [each.time(source, *flags).cpu_s * 1e6 / tracers for each, flags in runs]
            framed = [each.time(source, *flags, "--every", every).cpu_s * 1e6 / tracers
                      for each, flags in runs]
            frames = max(len(list(new.out.glob("frame_*.h5"))), 1)
            compare(f"{label}, the run", *plain)
            compare(f"{label}, one frame", *((a - b) / frames for a, b in zip(framed, plain)))
