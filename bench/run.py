"""Measure iontrace's speed, accuracy and memory. `make bench BENCH_FLAGS='...'` runs this."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

import h5py
import numpy as np

from analysis import analysis
from balance import CASES, time_ranks
from commands import commands
from dashboard import time_dashboard
from eigen import Baseline
from explosions import explosions, isotopes
from flash_files import SEDOV, read_run
from gadget import gadget
from launch import Launcher, Timing, call, children_cpu_s, time_call
from mesh import mesh
from part import Bench, print_heading, print_row
from plan import plan
from python import python
from release import release
from remnant import MODES, time_remnant
from scale import scale
from spectra import error_of_sum, remnant_fields, write_every_ion, write_remnant
from stages import stages
from viewer import viewer
from workloads import WORKLOADS, Histories

ELEMENTS = "H He C N O Ne Mg Si S Ar Ca Fe Ni".split()
EJECTA = "O:0.5,Si:0.2,S:0.1,Fe:0.2"
NEEDED_FLAGS = {"avx512": "avx512f avx512dq avx512vl", "avx2": "avx2 fma", "portable": ""}


def cpu_info(field: str) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(field)), "")


def print_times(title: str, histories: Histories, rows: dict[str, Timing],
                as_speed: bool = False) -> None:
    """Each row is compared with the first."""
    print_heading(title, histories, "seconds", "CPU seconds", "speed" if as_speed else "cost")
    for label, timing in rows.items():
        cost = timing.wall_s / next(iter(rows.values())).wall_s
        print_row(label, f"{timing.wall_s:.3f}", f"{timing.cpu_s:.3f}",
                  f"{1 / cost if as_speed else cost:.2f}x")


def compare_solvers(bench: Bench, baseline: Baseline, workload: str) -> None:
    launcher = bench.launcher
    histories = bench.histories(workload, 16384)
    checked, some = histories.first(bench.scaled(16)), histories.first(bench.scaled(512))
    eigen = launcher.best(lambda: baseline.solve(some)[1])

    def report(label: str, solved: Histories, timing: Timing, fractions: np.ndarray) -> None:
        wall_ns, cpu_ns = np.array(timing) * 1e9 / solved.temperature.size
        speed = eigen.wall_s * 1e9 / some.temperature.size / wall_ns
        print_row(label, f"{wall_ns:.1f}", f"{cpu_ns:.1f}", f"{speed:.3g}x",
                  f"{np.abs(fractions[:len(truth)] - truth).max():.1e}")

    for physics, given in ("default physics", False), ("given electrons", True):
        whole_file = histories.write(bench.scratch / "all.h5", given)
        checked_file = checked.write(bench.scratch / "checked.h5", given)
        launcher.time_once(checked_file, "--solver", "cvode", "--tolerance", "1e-7")
        truth = launcher.fractions(ELEMENTS)
        print_heading(f"Solvers, {workload}, {physics}", histories,
                      "ns/sample", "CPU ns/sample", "speed", "error")
        if given:
            report("eigenvectors, merged samples", some, eigen, baseline.solve(checked)[0])
        timing = launcher.time_once(checked_file, "--solver", "cvode")
        report("cvode", checked, timing, launcher.fractions(ELEMENTS))
        for instructions, flags in NEEDED_FLAGS.items():
            if set(flags.split()) <= set(cpu_info("flags").split()):
                timing = launcher.time(whole_file, "--set", f"nei.instructions={instructions}")
                report(f"fast, {instructions}", histories, timing, launcher.fractions(ELEMENTS))


def solvers(bench: Bench) -> None:
    """fast, cvode and the eigenvector method on one core, with their errors"""
    call(bench.launcher.program, "rates", "--out", bench.scratch / "rates.h5")
    baseline = Baseline(bench.baseline_library, bench.scratch / "rates.h5", ELEMENTS)
    for workload in WORKLOADS:
        compare_solvers(bench, baseline, workload)


def compare_choices(bench: Bench, title: str, ejecta: str, key: str, *choices: str) -> None:
    """Time each choice of a setting, for solar gas and for ejecta."""
    histories = bench.histories("remnant", 16384)
    source = histories.write(bench.scratch / "remnant.h5")
    for gas, composition in ("solar gas", "solar"), (ejecta, EJECTA):
        print_times(f"{title}, {gas}", histories, {
            choice: bench.launcher.time(source, "--set", f"{key}={choice}",
                                        "--set", f"composition.mass_fractions={composition}")
            for choice in choices})


def electrons(bench: Bench) -> None:
    """the cost of self-consistent electrons, for solar gas and for pure ejecta"""
    compare_choices(bench, "Electrons", "pure ejecta", "electrons.density",
                    "ionized", "self-consistent")


def heating(bench: Bench) -> None:
    """the cost of electrons.temperature = coulomb, for solar gas and for mixed ejecta"""
    compare_choices(bench, "Electron heating", "mixed ejecta", "electrons.temperature",
                    "gas", "coulomb")


def ranks(bench: Bench) -> None:
    """two ranks against one"""
    histories = bench.histories("turbulent", 32768)
    source = histories.write(bench.scratch / "turbulent.h5")
    print_times("Ranks", histories, {"one rank": bench.launcher.time(source, ranks=1),
                                     "two ranks": bench.launcher.time(source, ranks=2)},
                as_speed=True)


def balance(bench: Bench) -> None:
    """a long run on two ranks, of which one is slowed threefold, against the ideal time"""
    launcher, laps = bench.launcher, 4
    lap = bench.histories("turbulent", 16384)  # which ends as it begins
    histories = Histories(np.arange(laps * len(lap.time)) * lap.time[1],
                          np.tile(lap.temperature, (laps, 1)), np.tile(lap.density, (laps, 1)))
    source = histories.write(bench.scratch / "turbulent.h5")
    print_heading("Balance", histories, "seconds", "CPU seconds", "moves", "of ideal")
    alone_s: dict[int, float] = {}
    for label, (slowdowns, mode) in CASES.items():
        timing, moves = min((time_ranks(launcher, source, slowdowns, mode),
                             launcher.summary()["balance"]["moves"])
                            for _ in range(launcher.repeats))
        alone_s.setdefault(slowdowns[-1], timing.wall_s)
        ideal_s = 1 / sum(1 / alone_s[slowdown] for slowdown in slowdowns)
        print_row(label, f"{timing.wall_s:.3f}", f"{timing.cpu_s:.3f}", str(moves),
                  f"{timing.wall_s / ideal_s:.2f}x")


def memory(bench: Bench) -> None:
    """the peak memory of a million tracers, from histories and from FLASH files"""
    histories = bench.histories("remnant", 1_000_000, most_snapshots=32)
    whole = histories.write(bench.scratch / "remnant.h5")
    flash = histories.write_flash(bench.scratch / "flash", bench.rng, steps=10)  # shocks are timed
    print_heading("Peak memory, with a frame", histories, "GB", "bytes/tracer")
    for label, source, ranks in (("histories, two ranks", whole, 2), ("FLASH, two ranks", flash, 2),
                                 ("FLASH, two threads", flash, 1)):
        bench.launcher.time_once(source, "--threads", str(2 // ranks), "--every", "32", ranks=ranks)
        size = bench.launcher.summary()["bytes"]["memory"]
        print_row(label, f"{size / 1e9:.3f}", f"{size / histories.temperature.shape[1]:.0f}")


def reading(bench: Bench) -> None:
    """statistics of large, shuffled FLASH files against merely reading them"""
    histories = bench.histories("remnant", 1_000_000, most_snapshots=32)
    folder = histories.write_flash(bench.scratch / "flash", bench.rng)
    paths = sorted(folder.iterdir())
    with h5py.File(paths[0]) as first:
        table = first["tracer particles"][:]

    def read_tables(read: Callable[[h5py.Dataset], object]) -> Timing:
        wall, cpu = time.perf_counter(), time.thread_time()
        for path in paths:
            with h5py.File(path) as file:
                read(file["tracer particles"])
        return Timing(time.perf_counter() - wall, time.thread_time() - cpu)

    launcher, stats = bench.launcher, ("--reducers", "stats")
    print_times("Reading FLASH files", histories, {
        "HDF5, into one array": launcher.best(lambda: read_tables(lambda t: t.read_direct(table))),
        "HDF5, into new arrays": launcher.best(lambda: read_tables(lambda t: t[:])),
        "--reducers stats": launcher.time(folder, *stats),
        "--reducers stats, two threads": launcher.time(folder, *stats, "--threads", "2"),
        "--reducers stats, two ranks": launcher.time(folder, *stats, ranks=2)})


def projections(bench: Bench) -> None:
    """a 1024 x 1024 projection of a million tracers, given in 3D, 2D and 1D"""
    launcher = bench.launcher
    histories = bench.histories("remnant", 1_000_000, most_snapshots=2)
    source = histories.write(bench.scratch / "remnant.h5")
    count = histories.temperature.shape[1]
    place = bench.rng.normal(size=(count, 3))
    radius = 1e19 * bench.rng.random(count)**0.2  # densest at the rim
    place *= (radius / np.linalg.norm(place, axis=1))[:, None]
    positions = {"cartesian": place, "cylindrical": np.c_[np.hypot(*place.T[:2]), place[:, 2]],
                 "spherical": radius[:, None]}
    launcher.time_once(source, "--elements", "Fe")
    timings = {}
    for geometry, position in positions.items():
        with h5py.File(launcher.out / "final.h5", "a") as result:
            result.attrs["geometry"] = geometry
            for name, values in ("position", np.float32(position)), ("mass", np.full(count, 1e28)):
                result.pop(name, None)
                result[name] = values
        timings[f"{position.shape[1]}D, to PNG"] = launcher.best(lambda: time_call(
            launcher.program, "map", launcher.out, "--quantity", "mean_charge/Fe", "--weight",
            "em/Fe", "--project", "60,30", "--pixels", 1024, "--out", bench.scratch / "fe.png",
            "--force"))
    print_times("Projections", histories, timings)


def remnant(bench: Bench) -> None:
    """how much the plugin slows the example host down, in each mode"""
    rows = max(16, round(256 * bench.scale**(1 / 3)))
    print(f"\nThe remnant on one rank, with {rows} rows of cells")
    print_row("", "seconds", "CPU seconds", "cost", "CPU cost")
    timings = {mode: bench.launcher.best(lambda: time_remnant(bench.launcher, mode, rows))
               for mode in MODES}
    for mode, timing in timings.items():
        print_row(mode, *(f"{seconds:.3f}" for seconds in timing),
                  *(f"{cost:.2f}x" for cost in np.divide(timing, timings["none"])))


def push_ns(launcher: Launcher, ranks: int, *arguments: object) -> float:
    """The CPU time that the tests' host spends in the plugin, for each tracer and step."""
    host = launcher.program.parent.parent / "tests/host"
    printed = call(*launcher.mpiexec, "-n", ranks, host, *arguments)
    return float(printed.partition("cost ")[2].split()[0])


def plugin(bench: Bench) -> None:
    """what a push costs a host with a million tracers, in the modes that write files"""
    tracers, steps = bench.scaled(1_000_000), min(bench.snapshots, 48)

    def cost_ns(mode: str, ranks: int) -> float:
        return push_ns(bench.launcher, ranks, "--tracers", tracers, "--steps", steps,
                       f"plugin.mode={mode}", f"plugin.out={bench.scratch}/store",
                       "plugin.overwrite=yes")

    print(f"\nCPU ns a tracer and push, flushes included: {tracers:,} tracers, {steps} steps")
    print_row("", "one rank", "two ranks")
    for mode in "serial", "parallel", "direct":
        print_row(mode, *(f"{min(cost_ns(mode, n) for _ in range(bench.launcher.repeats)):.1f}"
                          for n in (1, 2)))


def evict(folder: Path) -> None:
    """Drop a folder's files from the page cache."""
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compare_with_store(bench: Bench, title: str, folder: Path, samples: int) -> None:
    packed = bench.scratch / "store"
    call(bench.launcher.program, "pack", folder, "--out", packed, "--force")
    print(f"\nStore, {title}: {samples:,} samples")
    print_row("", "bytes/sample", "seconds", "CPU seconds", "two threads", "from disk")
    for label, source in ("FLASH files", folder), ("store", packed):
        size = sum(path.stat().st_size for path in source.iterdir())
        timing = bench.launcher.time(source, "--reducers", "stats")
        threaded = bench.launcher.time(source, "--reducers", "stats", "--threads", "2")
        evict(source)
        cold = bench.launcher.time_once(source, "--reducers", "stats")
        print_row(label, f"{size / samples:.2f}",
                  *(f"{s:.3f}" for s in (*timing, threaded.wall_s, cold.wall_s)))


def store(bench: Bench) -> None:
    """the size of a store and the time for its statistics, against FLASH files"""
    compare_with_store(bench, "the Sedov sample", SEDOV,
                       sum(len(columns["tag"]) for _, columns in read_run(SEDOV)))
    histories = bench.histories("remnant", 1_000_000, most_snapshots=32)
    compare_with_store(bench, "remnant", histories.write_flash(bench.scratch / "flash", bench.rng),
                       histories.temperature.size)


def insitu(bench: Bench) -> None:
    """what a push costs a host of a million tracers, in situ"""
    launcher, tracers, steps = bench.launcher, bench.scaled(1_000_000), min(bench.snapshots, 128)

    def cost_ns(ranks: int) -> float:
        listen = [launcher.program, "listen", "--out", launcher.out, "--force", "--quiet",
                  "--reducers", "stats", "--threads", 1]
        with subprocess.Popen(list(map(str, listen))) as listener:
            cost = push_ns(launcher, ranks, "--tracers", tracers, "--steps", steps - 1,
                           "plugin.mode=insitu", f"insitu.listener={launcher.out}",
                           f"plugin.out={bench.scratch}/store")
        if listener.returncode != 0:
            sys.exit("the listener failed")
        return cost

    print(f"\nIn situ: {tracers:,} tracers, {steps:,} snapshots")
    print_row("", "CPU ns/tracer")
    for label, count in ("one host rank", 1), ("two host ranks", 2):
        print_row(label, f"{min(cost_ns(count) for _ in range(launcher.repeats)):.1f}")


def masses(bench: Bench) -> None:
    """the cost of derived masses, of layers of ejecta, and of a trigger"""
    histories = bench.histories("remnant", 100_000, most_snapshots=128)
    folder = histories.write_flash(bench.scratch / "flash", bench.rng)
    cases: dict[str, list[str]]
    cases = {"without masses": ["mass.source=none"], "masses by volume": [],
             "layers of ejecta": ["region.a.where=x < 3e18", "region.a.mass_fractions=Fe:1",
                                  "region.a.may_start_empty=yes", "region.b.may_start_empty=yes",
                                  "region.b.where=x < 6e18", f"region.b.mass_fractions={EJECTA}"],
             "a trigger that never fires": ["trigger.a.when=mass_fraction(di/Fe > 0.5) > 1"]}
    print_times("Masses", histories, {
        label: bench.launcher.time(folder, *(f"--set={setting}" for setting in settings))
        for label, settings in cases.items()})


def burning(bench: Bench) -> None:
    """the fast solver of burning against CVODE, on coarse and on fine histories"""
    launcher, burn = bench.launcher, ("--reducers", "burn")
    for snapshots in max(2, bench.snapshots // 10), bench.snapshots:
        tracers, checked = bench.scaled(4096), bench.scaled(256)
        arrays = explosions(bench.rng, snapshots, tracers)
        for count in tracers, checked:
            with h5py.File(bench.scratch / f"{count}.h5", "w") as file:
                for name, values in arrays.items():
                    file[name] = values if name == "time" else values[..., :count]
        launcher.time_once(bench.scratch / f"{checked}.h5", *burn, "--solver", "cvode",
                           "--tolerance", "1e-6")
        truth, cpu_us = isotopes(launcher.out), {}
        print(f"\nBurning: {tracers:,} tracers, {snapshots:,} snapshots")
        print_row("", "CPU us/sample", "speed", "error")
        for solver, count in ("cvode", checked), ("fast", tracers):
            timing = launcher.time(bench.scratch / f"{count}.h5", *burn, "--solver", solver)
            cpu_us[solver] = timing.cpu_s * 1e6 / count / snapshots
            print_row(solver, f"{cpu_us[solver]:.2f}", f"{cpu_us['cvode'] / cpu_us[solver]:.3g}x",
                      f"{np.abs(isotopes(launcher.out)[:checked] - truth).max():.1e}")


def continuum(bench: Bench) -> None:
    """one state's recombination continuum, against quadrature of each bin and level"""
    program, path = bench.launcher.program, bench.scratch / "state.h5"
    quadrature = bench.baseline_library.with_name("quadrature")
    bins, stride = 50_000, min(round(10 / bench.scale), 5000)
    print(f"\nThe recombination continuum of all ions, in {bins:,} bins from 0.1 to 10 keV")
    print_row("", "quadrature, s", "iontrace, s", "speed-up", "command, s", "error")
    for kelvin in 1e6, 1e7, 1e8:
        write_every_ion(path, kelvin)
        command = (program, "spectrum", path, "--component", "rrc", "--band", "0.1:10", "--bins",
                   bins, "--force", "--out")
        whole = bench.launcher.best(lambda: time_call(*command, bench.scratch / "s.fits"))
        call(*command, bench.scratch / "s.txt")
        before = children_cpu_s()
        _, seconds, *sums = call(quadrature, kelvin, 0.1, 10, bins, stride).split()
        ours = float(seconds)
        theirs = (children_cpu_s() - before - ours) * stride
        ratio = np.loadtxt(bench.scratch / "s.txt")[::stride, 1] / np.array(sums, float)
        print_row(f"{kelvin:.0e} K", f"{theirs:.1f}", f"{ours:.4f}", f"{theirs / ours:.0f}x",
                  f"{whole.cpu_s:.3f}", f"{np.abs(ratio * 9.9 / bins - 1).max():.1e}")


def spectrum(bench: Bench) -> None:
    """the whole spectrum of a million tracers, against summing them one by one; a band map"""
    program, path = bench.launcher.program, bench.scratch / "gas.h5"
    tracers, states = bench.scaled(1_000_000), bench.scaled(300)

    def seconds(command: str, out: str, *options: str) -> list[str]:
        timing = bench.launcher.best(lambda: time_call(
            program, command, path, *options, "--out", bench.scratch / out, "--force"))
        return [f"{value:.2f}" for value in timing]

    doppler = ["--project", "60"]
    print(f"\nThe spectrum of {tracers:,} tracers")
    print_row("", "seconds", "CPU seconds", "error")
    for label, dimensions, sight in [("3D", 3, doppler[:0]), ("3D, Doppler shifts", 3, doppler),
                                     ("axisymmetric, Doppler shifts", 2, doppler)]:
        options = ["--band", "0.3:10", "--bins", "10000", *sight]
        write_remnant(path, remnant_fields(bench.rng, tracers, dimensions, ELEMENTS))
        if not sight:
            print_row("3D, map of 0.5-7 keV", *seconds("map", "m.fits", "--quantity", "band/0.5-7"))
        timing = seconds("spectrum", "s.txt", *options)
        error = error_of_sum(program, bench.scratch,
                             remnant_fields(bench.rng, states, dimensions, ELEMENTS),
                             bench.rng.integers(states, size=tracers), options)
        print_row(label, *timing, f"{error:.1e}")
    write_remnant(path, remnant_fields(bench.rng, 1, 3, ELEMENTS))
    print_row("one tracer", *seconds("spectrum", "s.txt"))


def dashboard(bench: Bench) -> None:
    """the page's list of 200 runs, and its map of a million tracers, new and seen again"""
    launcher, root = bench.launcher, bench.scratch / "runs"
    histories = bench.histories("remnant", 1_000_000, most_snapshots=2)
    small = histories.first(2).write(bench.scratch / "small.h5")
    call(launcher.program, "run", small, "--out", root / "run0")
    for run in range(1, 200):
        shutil.copytree(root / "run0", root / f"run{run}")
    call(launcher.program, "run", histories.write(bench.scratch / "large.h5"), "--out",
         root / "large")
    print_heading("Dashboard", histories, "seconds")
    for label, seconds in time_dashboard(launcher, root, "large", bench.rng).items():
        print_row(label, f"{seconds:.3f}")


PARTS = {part.__name__: part
         for part in (release,
                      solvers, electrons, heating, masses, ranks, balance, memory, reading, gadget,
                      mesh, viewer, scale, stages, plan,
                      projections, remnant, burning, plugin, store, insitu, continuum, spectrum,
                      analysis, dashboard, commands, python)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="parts:\n" + "\n".join(f"  {name:13}{part.__doc__}" for name, part in PARTS.items()))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART",
                        help="run these parts alone")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the number of tracers")
    parser.add_argument("--snapshots", type=int, default=1000, help="the length of the histories")
    parser.add_argument("--repeats", type=int, default=3, help="report the best of so many runs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--build", type=Path, default="build", help="make's BUILD folder")
    parser.add_argument("--mpiexec", type=shlex.split, default="mpiexec")
    options = parser.parse_args()
    if not (options.scale > 0 and options.repeats > 0 and options.snapshots > 1):
        parser.error("--scale and --repeats must be positive, and --snapshots at least 2")
    return options


def main() -> None:
    options = parse_options()
    program = options.build.resolve() / "bin/iontrace"
    print(f"{call(program, '--version').strip()} on {cpu_info('model name')}, "
          f"{len(os.sched_getaffinity(0))} cores; seed {options.seed}, best of {options.repeats}")
    for name in options.only:
        with tempfile.TemporaryDirectory(prefix="iontrace-bench-") as folder:
            launcher = Launcher(program, options.mpiexec, Path(folder, "result"), options.repeats)
            PARTS[name](Bench(launcher, options.build / "bench/eigen.so", Path(folder),
                              options.scale, options.snapshots,
                              np.random.default_rng(options.seed)))


if __name__ == "__main__":
    main()
