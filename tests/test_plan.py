"""`iontrace plan`: its figures, and its scripts under stand-ins for Slurm and PBS. Its times and
memory are judged by the benchmark."""

import json
import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from conftest import MPIEXEC, TIMEOUT_S
from flash_files import SEDOV, usual_columns, write_dump, write_run
from runs import results

PHYSICS = ("--elements", "O,Fe", "--every", 25)
ODD = "a b'c\"$(touch hacked)`touch hacked`\\é*;\n#SBATCH --nodes=9"

# The queue is a folder. Like the schedulers, it keeps a copy of the script.
SUBMIT = '#!/bin/sh\ncp "$1" "$QUEUE/$(ls "$QUEUE" | wc -l)"\n'
LAUNCH = f"""#!/bin/sh
while [ "$1" != -n ]; do shift; done
PATH={shlex.quote(os.environ.get("PATH", os.defpath))} exec {shlex.join(MPIEXEC)} "$@"
"""


def histories(snapshots, tracers):
    rng = np.random.default_rng(1)
    return {"time": 1e9 * np.arange(snapshots),
            "temperature": 10**rng.uniform(6, 6.1, (snapshots, tracers)).astype("f4"),
            "density": np.full((snapshots, tracers), 1e-24, "f4")}


@pytest.fixture(scope="module")
def source(write_histories, tmp_path_factory):
    return write_histories(tmp_path_factory.mktemp("plan") / "in.h5", **histories(60, 300))


@pytest.fixture
def figures(iontrace, tmp_path):
    return lambda *words: json.loads(iontrace("plan", *words, "--json", cwd=tmp_path).stdout)


def work_off(script, folder):
    """Submit a script, run jobs until none waits, and return them."""
    tools, queue = folder / "tools", folder / "queue"
    for place in tools, queue:
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
    for name, text in {"sbatch": SUBMIT, "qsub": SUBMIT, "srun": LAUNCH, "mpiexec": LAUNCH}.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    shutil.copy(script, queue / "0")
    env = {**os.environ, "QUEUE": str(queue),
           "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
    jobs = []
    while (queue / str(len(jobs))).exists():
        assert len(jobs) < 10
        jobs.append(subprocess.run(["bash", queue / str(len(jobs))], cwd=tools, env=env, text=True,
                                   capture_output=True, errors="replace", timeout=TIMEOUT_S))
    return jobs


def test_counts_and_sizes_are_those_of_the_run(iontrace, figures, tmp_path):
    plan = figures(SEDOV, *PHYSICS, "--out", "deep/result", "--set", "checkpoint.seconds=1e-9")
    assert not list(tmp_path.iterdir())
    iontrace("run", SEDOV, *PHYSICS, "--out", tmp_path, "--set", "checkpoint.seconds=1e-9")
    summary = json.loads((tmp_path / "summary.json").read_text())
    for count in "tracers", "snapshots", "frames":
        assert plan[count] == summary[count]
    assert plan["bytes"]["result"] == pytest.approx(sum(map(len, results(tmp_path).values())), 0.1)
    checkpoint, = tmp_path.glob("checkpoint_*")
    assert plan["bytes"]["checkpoint"] == pytest.approx(checkpoint.stat().st_size, 0.1)
    assert not plan["modelled"] and plan["fits"]


def test_only_some_of_many_files_are_opened(figures, tmp_path):
    data = histories(2, 1)
    first, _ = sorted(write_run(tmp_path / "flash", *data.values()).iterdir())
    stamp = np.float64(1234.5).tobytes()
    one, = write_run(tmp_path / "one", [1234.5], [[1e6]], [[1e-24]]).iterdir()
    template = one.read_bytes()
    for s in range(2, 2000):
        first.with_name(f"run_hdf5_part_{s:04}").write_bytes(
            b"unread" if s == 200 else template.replace(stamp, np.float64(1e9 * s).tobytes()))
    plan = figures("flash", "--reducers", "stats")
    assert (plan["tracers"], plan["snapshots"]) == (1, 2000) and plan["trial"]["snapshots"] < 1100

    for tracer in range(2048):
        (tmp_path / f"{tracer}.txt").write_text(
            "unread" if tracer % 2 else "time temperature density\n0 1e6 1\n1 1e6 1\n")
    (tmp_path / "table").write_text("tag Fe\n" + "".join(f"{n + 1} 1\n" for n in range(2048)))
    plan = figures(*(f"{tracer}.txt" for tracer in range(2048)), "--reducers", "stats",
                   "--set", "composition.table=table")
    assert (plan["tracers"], plan["trial"]["tracers"]) == (2048, 1024)


def test_a_sample_stands_for_many_tracers(iontrace, figures, write_histories, tmp_path):
    data = histories(3, 400_000)
    write_histories(tmp_path / "wide.h5", **data, mass_fractions={"O": np.ones(400_000, "f4")})
    iontrace("pack", "wide.h5", "--out", "store", cwd=tmp_path)
    for name, share in ("wide.h5", 1), ("store", 0.5):
        plan = figures(name, "--reducers", "stats", "--sample", share, "--set",
                       "region.rare.where=temperature > 1e9")
        assert plan["tracers"] == 400_000 * share and 1000 < plan["trial"]["tracers"] < 40_000


def test_a_short_trial_skips_the_births_of_tracers(iontrace, tmp_path):
    data = histories(90, 200)
    age = np.arange(90)[:, None] - np.arange(-40, 160) // 2
    data["temperature"][(age < 0) | (age > 30)] = np.nan
    for s, time in enumerate(data["time"]):
        here = np.flatnonzero(~np.isnan(data["temperature"][s]))
        write_dump(tmp_path / f"run_hdf5_part_{s:04}", time,
                   usual_columns(here + 1, data["temperature"][s, here], 1e-24, o16=1), step=s)
    iontrace("pack", tmp_path, "--out", tmp_path / "store", "--every", 4)
    for source in tmp_path, tmp_path / "store":
        assert "a longer --trial" in iontrace(
            "plan", source, "--trial", 1e-9, "--every", 4, "--out", tmp_path, "--set",
            "trigger.hot.when=mean(mean_charge/O) > 9", "--set", "triggers.every=4").stdout


def test_a_run_that_is_too_large_gets_no_script(iontrace, figures, source, tmp_path):
    plan = figures(source, "--nodes", 3, "--cores", 12, "--threads", 4)
    assert plan["modelled"] and plan["threads"] == 4 and plan["ranks"] in (3, 6, 9)
    done = iontrace("plan", source, "--memory", "1 MB", "--out", "result", "--script", "job",
                    cwd=tmp_path, status=1)
    assert "It needs larger nodes" in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix, nodes, directives", [
    (".sh", 2, ["#SBATCH --nodes=2", "#SBATCH --account=\"it's #1 $HOME\"",
                "#SBATCH --partition=q"]),
    (".pbs", 1, ["#PBS -l walltime=00:00:01", "#PBS -A \"it's #1 $HOME\"", "#PBS -q q"])])
def test_a_chain_of_jobs_gives_the_bits_of_one_run(iontrace, source, tmp_path, suffix, nodes,
                                                   directives):
    folder = tmp_path / ODD
    folder.mkdir()
    shutil.copy(source, folder / ODD)
    (folder / "a.ini").write_text("[region.hot]\nwhere = temperature > 1.1e6\nmetallicity = 3\n")
    run = (ODD, *PHYSICS, "--config", "a.ini")
    script = folder / f"-{ODD}{suffix}"
    iontrace("plan", *run, "--nodes", nodes, "--cores", 1, f"--out=-{ODD}", "--time-limit=0.002s",
             f"--script={script.name}", "--account", "it's #1 $HOME", "--queue", "q", cwd=folder)
    iontrace("run", *run, "--out", tmp_path / "whole", cwd=folder)
    (folder / "a.ini").unlink()
    lines = script.read_text().splitlines()
    assert set(directives) <= set(lines) and not any(
        line.startswith("#SBATCH --nodes=9") for line in lines)
    if shutil.which("shellcheck"):
        subprocess.run(["shellcheck", script], check=True)
    jobs = work_off(script, tmp_path)
    assert len(jobs) > 1 and [job.returncode for job in jobs] == [0] * len(jobs), jobs
    assert "finished" in jobs[-1].stdout and not list(tmp_path.rglob("hacked"))
    assert results(folder / f"-{ODD}") == results(tmp_path / "whole")


def test_a_failure_ends_the_chain(iontrace, write_histories, tmp_path):
    data = histories(60, 300)
    write_histories(tmp_path / "in.h5", **data)
    iontrace("plan", "in.h5", *PHYSICS, "--cores", 1, "--out", "result", "--script", "job",
             "--time-limit", "0.002s", cwd=tmp_path)
    data["density"][40, 7] = np.nan
    write_histories(tmp_path / "in.h5", **data)
    *earlier, last = work_off(tmp_path / "job", tmp_path)
    assert earlier and last.returncode == 1 and "tag 8" in last.stderr
    assert [job.returncode for job in work_off(tmp_path / "job", tmp_path)] == [1]


@pytest.mark.parametrize("options, cause", [
    (["--nodes", 0], "--nodes takes"), (["--memory", "3 pc"], "not a unit"),
    (["--time-limit", "12:00"], "12:00:00"), (["--time-limit", 90], "30min"),
    (["--scheduler", "lsf"], "slurm or pbs"), (["--account", "a\n#SBATCH -N9"], "line breaks"),
    (["--cores", 2, "--threads", 3], "as many --cores")])
def test_bad_usage(refusal, source, tmp_path, options, cause):
    assert cause in refusal("plan", source, "--out", "r", "--script", "job", *options, status=2,
                            cwd=tmp_path)


def test_a_script_is_replaced_only_by_force(iontrace, refusal, source, tmp_path):
    (tmp_path / "job").write_text("mine")
    plan = ("plan", source, "--out", "r", "--script", "job", "--time-limit", "0-00:06:00")
    assert "--force" in refusal(*plan, cwd=tmp_path) and (tmp_path / "job").read_text() == "mine"
    assert iontrace(*plan, "--force", cwd=tmp_path, ranks=2).stdout.count("sbatch job") == 1
    assert "--time=00:06:00\n" in (tmp_path / "job").read_text()
