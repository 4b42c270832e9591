"""Commands as the tasks of a launcher."""

import os
import subprocess

import h5py
import numpy as np
import pytest
from conftest import MPIEXEC, PROGRAM, TIMEOUT_S

RANK = "${PMI_RANK:-$PMIX_RANK}"


@pytest.fixture
def folder(iontrace, write_histories, tmp_path):
    """Three inputs, of 10, 20 and 30 tracers, and the result of the first."""
    for task in range(3):
        ones = np.ones((2, 10 * (task + 1)))
        write_histories(tmp_path / f"{task}.h5", time=[0, 1e11], temperature=1e7 * ones,
                        electron_density=ones, mass=1e33 * ones[0])
    iontrace("run", "0.h5", "--out", "result", "--elements", "O", cwd=tmp_path)
    return tmp_path


def farm(line, folder):
    """Run a line of the shell as each of three tasks."""
    return subprocess.run([*MPIEXEC, "-n", "3", "sh", "-c", f"exec {PROGRAM} {line}"], cwd=folder,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True,
                          timeout=TIMEOUT_S).stdout


def test_each_task_writes_its_own_file(iontrace, folder):
    assert farm(f"export result --out {RANK}.csv", folder).count("Wrote") == 3
    iontrace("export", "result", "--out", "3.csv", cwd=folder, env={"SLURM_PROCID": "3"})
    assert len({(folder / f"{task}.csv").read_text() for task in range(4)}) == 1


def test_tasks_that_write_one_file_leave_it_whole(iontrace, folder):
    iontrace("export", "result", "--out", "alone.csv", cwd=folder)
    farm("export result --out all.csv --force", folder)
    assert (folder / "all.csv").read_text() == (folder / "alone.csv").read_text()
    assert not list(folder.glob("*.partial"))


def test_tasks_share_a_run_only_if_they_share_its_result(folder):
    assert farm(f"run $(({RANK} / 2)).h5 --out r$(({RANK} / 2))", folder).count("Written") == 2
    for task, ranks in (0, "2 ranks"), (1, "1 rank"):
        with h5py.File(folder / f"r{task}/final.h5") as result:
            assert len(result["tag"]) == 10 * (task + 1)
        assert f"on {ranks} of" in (folder / f"r{task}/summary.json").read_text()


def replace_mpi_start(folder, body):
    """The setting with which `env` gives the program another MPI_Init_thread."""
    if "MPI_LIBS" not in os.environ:
        pytest.skip("needs make's variables")
    (folder / "start.c").write_text(f"""#include <mpi.h>
        int MPI_Init_thread(int *count, char ***words, int wanted, int *given) {{ {body} }}""")
    subprocess.run("{CC} -shared -fPIC {MPI_CFLAGS} start.c {MPI_LIBS} -o start.so"
                   .format_map(os.environ), shell=True, cwd=folder, check=True)
    return f"LD_PRELOAD={folder}/start.so"


def test_a_lone_process_starts_no_mpi(iontrace, folder):
    preload = replace_mpi_start(folder, "__builtin_trap();")
    for command, *options in ("run", "--out", "a"), ("pack", "--out", "b"), ("info",), ("plan",):
        iontrace(preload, PROGRAM, command, "0.h5", *options, program="env", cwd=folder)


def test_an_mpi_without_threads_gets_none(iontrace, folder):
    preload = replace_mpi_start(
        folder, "return PMPI_Init_thread(count, words, MPI_THREAD_SINGLE, given);")
    done = iontrace(preload, PROGRAM, "run", "0.h5", "--out", "single",
                    "--elements", "O", "--threads", 4, program="env", ranks=2, cwd=folder)
    said = " ".join(done.stdout.split())
    assert "2 ranks of 1 thread " in said and "MPI_THREAD_SINGLE" in said
    assert (folder / "single/final.h5").read_bytes() == (folder / "result/final.h5").read_bytes()
