"""The CPU time of every command, and of hosts in C and Fortran, on a tiny input and a large one."""

import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Callable

import numpy as np

from launch import Launcher, children_cpu_s, time_call
from part import Bench, print_row
from workloads import remnant

SNAPSHOTS, TINY = 4, 100
RUN = "--elements O,Si,Fe --threads 1 --quiet --set mass.total=1Msun"

# In this order, since the first makes the result that others read.
COMMANDS = {
    "run": f"run {{flash}} --out {{result}} {RUN} --force",
    "sweep, two runs on a sample":
        f"sweep {{flash}} --out {{out}} {RUN} --sample {{share}} --vary input.density_unit=1,2",
    "plan, with a trial of 1 s": f"plan {{flash}} {RUN} --trial 1",
    "pack": "pack {flash} --out {out} --quiet",
    "info of the input": "info {flash}",
    "info of the result": "info {result}",
    "map, a slice": "map {result} --quantity mean_charge/Fe --out {out}.png",
    "map, a projection": "map {result} --quantity column/Fe --project z --out {out}.png",
    "map of a band's light": "map {result} --quantity band/0.5-7 --distance 3kpc --nh 5e21 "
                             "--out {out}.png",
    "distribution": "distribution {result} --out {out}.png",
    "spectrum": "spectrum {result} --out {out}.png",
    "lines": "lines {result} --elements Fe",
    "track of one tracer": "track {result} --tags 1 --out {out}.png",
    "export for yt": "export {result} --out {out}.hdf5",
    "export of points for yt": "export {result} --out {out}.h5",
    "export for ParaView": "export {result} --out {out}.xdmf",
    "export of oxygen as CSV": "export {result} --elements O --out {out}.csv",
    "steer, to show the state": "steer {result}",
}
WITHOUT_INPUT = {"--help": "--help", "rates": "rates --elements Fe --temperature 1e7"}


def start_serving(program: Path, root: Path) -> float:
    """CPU seconds of a server that is ended once it has printed its address."""
    before = children_cpu_s()
    with subprocess.Popen([program, "serve", root], stdout=subprocess.PIPE) as server:
        assert server.stdout and server.stdout.readline()
        server.terminate()
    return children_cpu_s() - before


def time_size(launcher: Launcher, folder: Path, tracers: int, repeats: int,
              rng: np.random.Generator) -> dict[str, float]:
    program, out = launcher.program, folder / "out/made"
    flash = remnant(rng, SNAPSHOTS, tracers).write_flash(folder / "flash", rng)

    def best(measure: Callable[[], float]) -> float:
        def afresh() -> float:
            shutil.rmtree(out.parent, ignore_errors=True)
            out.parent.mkdir()
            return measure()
        return min(afresh() for _ in range(repeats))

    def cpu_s(*command: object) -> float:
        return best(lambda: time_call(*command).cpu_s)

    names = dict(flash=flash, result=folder / "result", out=out, share=0.01 if tracers > 1e4 else 1)
    times = {label: cpu_s(program, *(word.format(**names) for word in shlex.split(line)))
             for label, line in COMMANDS.items()}
    times["serve, to start"] = best(lambda: start_serving(program, folder))
    hosts, store = program.parent.parent / "tests", f"plugin.out={out}"
    times["a C host"] = cpu_s(hosts / "host", "--tracers", tracers, "--steps", SNAPSHOTS - 1, store)
    times["a Fortran host"] = cpu_s("env", f"TRACERS={tracers}", hosts / "fortran_host", 0,
                                    SNAPSHOTS - 1, store)
    return times


def commands(bench: Bench) -> None:
    """every command and both of the plugin's interfaces, on 100 tracers and on a million"""
    launcher, large = bench.launcher, bench.scaled(1_000_000)
    print("\nCommands, in CPU seconds")
    print_row("", f"{TINY} tracers", f"{large:,}")
    for label, line in WITHOUT_INPUT.items():
        timing = launcher.best(lambda: time_call(launcher.program, *line.split()))
        print_row(label, f"{timing.cpu_s:.3f}")
    single = remnant(bench.rng, 1000, 1).write(bench.scratch / "single.h5")
    print_row("run of one tracer", f"{launcher.time(single).cpu_s:.3f}")
    small = time_size(launcher, bench.scratch / "tiny", TINY, launcher.repeats, bench.rng)
    for label, seconds in time_size(launcher, bench.scratch / "large", large, 1, bench.rng).items():
        print_row(label, f"{small[label]:.3f}", f"{seconds:.3f}")
