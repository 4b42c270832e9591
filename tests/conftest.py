"""Fixtures that drive the real program, named by $IONTRACE, alone or under $MPIEXEC."""

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import pytest

pytest_plugins = ["insitu_jobs", "spectrum_fixtures"]

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("IONTRACE", ROOT / "build/bin/iontrace")).resolve()
MPIEXEC = shlex.split(os.environ.get("MPIEXEC") or shutil.which("mpiexec.mpich") or "mpiexec")
TIMEOUT_S = 300  # only tells a hang from a slow, sanitized run

# Open MPI 4 and 5 are to act as MPICH does: start any number of unbound ranks, for root too, and
# add no words of their own to a failure.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1", PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
    OMPI_MCA_hwloc_base_binding_policy="none", PRTE_MCA_hwloc_default_binding_policy="none",
    OMPI_MCA_orte_execute_quiet="1", OMPI_MCA_odls_base_sigkill_timeout="0", OMPI_MCA_pml="ob1")
# Tests run side by side, so a thread that spins would take another's core.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a module's costly fixture go to one worker, which makes it once."""
    for item in items:
        definitions = item._fixtureinfo.name2fixturedefs.values()
        if any(each[-1].scope == "module" for each in definitions):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))
        if "page" in item.fixturenames:
            item.add_marker(pytest.mark.lengthy)


def launch(*arguments, ranks=None, status=0, cwd=None, env=None, program=PROGRAM):
    """Run the program, check its exit status, and return the CompletedProcess."""
    launcher = [*MPIEXEC, "-n", str(ranks)] if ranks else []
    command = [*launcher, str(program), *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, encoding="utf-8", errors="replace", cwd=cwd,
                          env={**os.environ, **(env or {})}, start_new_session=True) as process:
        try:
            stdout, stderr = process.communicate(timeout=TIMEOUT_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
            pytest.fail(f"hung: {shlex.join(command)}")
    assert process.returncode == status, f"{shlex.join(command)}\n{stdout}{stderr}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


@pytest.fixture(scope="session")
def iontrace():
    """iontrace("run", path, "--out", out, ranks=2) runs the program, which must succeed."""
    return launch


@pytest.fixture(scope="session")
def refusal():
    """Like `iontrace`, but the program must fail with one message, which is returned."""
    def refused(*arguments, status=1, **options):
        stderr = launch(*arguments, status=status, **options).stderr
        assert stderr.startswith("iontrace: ") and stderr.count("\n") == 1, stderr
        return stderr
    return refused


@pytest.fixture(scope="session")
def write_histories():
    """write_histories(path, time=..., temperature=..., mass_fractions={"Fe": ...}) gives path."""
    def write(path, mass_fractions=None, **datasets):
        with h5py.File(path, "w") as file:
            for name, values in datasets.items():
                file[name] = values
            for element, values in (mass_fractions or {}).items():
                file[f"mass_fractions/{element}"] = values
        return path
    return write


@pytest.fixture
def refused(refusal, tmp_path):
    """The message with which `iontrace run` refuses these inputs."""
    return lambda *arguments, **options: refusal(
        "run", *arguments, "--out", tmp_path / "refused", "--reducers", "stats", **options)
