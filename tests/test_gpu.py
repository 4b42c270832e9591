"""The program's GPU path, on the simulated driver of tests/cuda/."""

import os

import h5py
import hard_histories
import numpy as np
import pytest

from conftest import MPIEXEC, PROGRAM, ROOT
from runs import OFTEN, checkpoints, summary
from solver_inputs import GASES, SEED, fractions, write_input
from random_runs import random_histories, write_flash

pytestmark = pytest.mark.lengthy

BUILD = PROGRAM.parent.parent
DRIVER = BUILD / "tests/cuda/libcuda.so.1"
FEW = ("--elements", "He,O", "--set", "electrons.density=ionized")
simulated = pytest.mark.skipif(not DRIVER.exists(), reason="built without nvcc")


def node(gpus="132:500", **more):
    path = os.pathsep.join(filter(None, [str(DRIVER.parent), os.environ.get("LD_LIBRARY_PATH")]))
    return {"LD_LIBRARY_PATH": path, "SIMULATED_GPUS": gpus,
            **{f"SIMULATED_{name.upper()}": str(value) for name, value in more.items()}}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def solve(iontrace, out):
    def run(*arguments, device="cpu", env=None, ranks=None):
        iontrace("run", *arguments, "--out", out, "--device", device, "--threads", 2,
                 "--set", "initial.max_temperature=1e10", env=env or node(), ranks=ranks)
        return fractions(out)
    return run


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Tracers arrive all through the run, and are missing from some snapshots."""
    rng = np.random.default_rng(1)
    histories = random_histories(rng, 60, 150)
    histories["temperature"] = 1e6 * np.exp(rng.normal(0, 0.02, (60, 150)).cumsum(axis=0))
    rows = [rng.permutation(min(150, 60 + 4 * s))[3:] for s in range(60)]
    return sorted(write_flash(tmp_path_factory.mktemp("gpu") / "in", histories, rows).iterdir())


def assert_same_physics(solve, out, *arguments):
    def others():
        with h5py.File(out / "final.h5") as file:
            return [file[name][:] for name in ("ionization_age", "shock_age",
                                               "electron_temperature", "peak_electron_temperature")]

    truth = solve(*arguments, "--solver", "cvode", "--force")
    on_cores = solve(*arguments, "--force")
    others_on_cores = others()
    found = solve(*arguments, "--force", device="gpu")
    assert summary(out)["ionization"]["gpu"] == {"name": "Simulated GPU 0", "share": 1}
    assert np.abs(found - truth).max() <= 1e-4
    assert np.median(np.abs(found - on_cores).max(axis=2)) < 5e-6  # mostly the very same steps
    np.testing.assert_allclose(others()[:-1], others_on_cores[:-1], rtol=1e-3)
    # A peak is seen only at the ends of steps, which may differ.
    np.testing.assert_allclose(others()[-1], others_on_cores[-1], rtol=0.02)


@simulated
@pytest.mark.parametrize("gas, elements", [("given", "all"), ("solar", "O"), ("iron", "Fe")])
def test_tolerance_holds_at_every_frame(solve, write_histories, tmp_path, out, gas, elements):
    history = hard_histories.generate([SEED, len(gas)], tracers=5 if elements == "all" else 18,
                                      samples=70)
    source = write_input(write_histories, tmp_path / "in.h5", history, gas)
    assert_same_physics(solve, out, source, *GASES[gas], "--elements", elements, "--every", 50)


@simulated
@pytest.mark.parametrize("temperature_model", ["gas", "coulomb"])
def test_tracers_of_their_own_composition(solve, write_histories, tmp_path, out, temperature_model):
    time, temperature, electrons = hard_histories.generate([SEED, 2], tracers=18, samples=60)
    shares = np.random.default_rng(SEED).dirichlet([0.3] * 2, 18).T
    source = write_histories(tmp_path / "in.h5", time=time, temperature=temperature,
                             density=electrons * 2e-24, mass_fractions=dict(zip("HO", shares)))
    assert_same_physics(solve, out, source, "--elements", "H,O", "--every", 45,
                        "--set", f"electrons.temperature={temperature_model}")


@simulated
def test_bits_on_gpus_do_not_depend_on_ranks_or_blocks(solve, files, tmp_path):
    plain = solve(*files, *FEW, device="gpu")[-1]
    log = tmp_path / "log"
    other = solve(*files, *FEW, "--force", *OFTEN, device="gpu", ranks=3,
                  env=node("60:500,130:500", log=log))[-1]
    assert np.array_equal(plain, other)
    assert sorted(log.read_text().split()) == ["0", "1", "1"]
    assert np.abs(solve(*files, *FEW, "--force")[-1] - plain).max() <= 1e-4


@simulated
@pytest.mark.parametrize("device, gpus", [("gpu", "132:0.05"), ("both", "132:500")])
def test_cores_take_what_a_small_or_slow_gpu_cannot(solve, files, out, device, gpus):
    """The simulation is far slower than the cores."""
    truth = solve(*files, *FEW)
    found = solve(*files, *FEW, "--force", "--set", "run.block_snapshots=4", device=device,
                  env=node(gpus))
    assert np.abs(found - truth).max() <= 1e-4
    assert 0 < summary(out)["ionization"]["gpu"]["share"] < 0.94


@simulated
@pytest.mark.parametrize("tracers, snapshots", [(2000, 4096), (20000, 3)])
def test_work_that_takes_several_batches(iontrace, write_histories, tmp_path, out, tracers,
                                         snapshots):
    temperature = np.outer(np.geomspace(1, 1.1, snapshots), np.geomspace(1e4, 1e5, tracers))
    source = write_histories(tmp_path / "in.h5", time=np.linspace(0, 1e10, snapshots),
                             temperature=temperature.astype("f4"),
                             electron_density=np.ones_like(temperature, "f4"))
    found = []
    for device in "cpu", "gpu":
        iontrace("run", source, "--out", out, "--force", "--elements", "He", "--threads", 4,
                 "--set", "run.block_snapshots=4096", "--device", device, env=node())
        found.append(fractions(out))
    assert np.abs(found[0] - found[1]).max() <= 1e-5


@simulated
def test_a_failure_keeps_the_checkpoint_for_any_device(solve, refusal, files, out):
    options = (*files, *FEW, *OFTEN, "--resume")
    message = refusal("run", *options, "--out", out, "--device", "gpu", "--threads", 1, "--set",
                      "initial.max_temperature=1e10", ranks=2, env=node(failure=8))
    assert "Simulated GPU 0 failed" in message and "launch failure" in message
    assert len(checkpoints(out)) == 1 and not (out / "final.h5").exists()
    solve(*files[:45], *options[len(files):], "--set", "nei.instructions=portable")
    assert summary(out)["resumed_snapshots"] > 0
    resumed = solve(*options, device="gpu")
    assert summary(out)["resumed_snapshots"] == 45
    assert np.abs(resumed - solve(*files, *FEW, "--force")).max() <= 1e-4


@pytest.mark.parametrize("device", ["gpu", "both"])
def test_without_a_gpu_only_the_cpu_runs(solve, refusal, files, out, device):
    none = {**node(""), "CUDA_VISIBLE_DEVICES": ""}
    assert "no usable GPU" in refusal("run", *files, "--out", out, "--device", device, ranks=2,
                                      env=none)
    assert not out.exists()
    solve(*files[:3], device="auto", env=none)
    assert summary(out)["device"] == "cpu" and "gpu" not in summary(out)["ionization"]


@simulated
def test_an_old_driver_is_named(refusal, files, out):
    assert "the driver is for CUDA 11" in refusal("run", *files, "--out", out, "--device", "gpu",
                                                  env=node(version=11080))


def test_cvode_is_refused_on_a_gpu(refusal, files, out):
    assert "only the fast solver" in refusal("run", *files, "--out", out, "--device", "gpu",
                                             "--solver", "cvode", status=2, env=node())


@simulated
def test_the_script_that_measures_a_gpu(iontrace, tmp_path):
    rows = iontrace(BUILD / "bin", tmp_path, 200, program=ROOT / "bench/gpu.sh",
                    env={**node(), "OMP_NUM_THREADS": "2", "COMPUTE_SANITIZER": "env",
                         "MPIEXEC": " ".join(MPIEXEC)}).stdout
    assert sum(" gpu " in row and "100.0%" in row for row in rows.splitlines()) == 3 * 4 + 3
    assert rows.count('"reduce"') == 3 and "solved 100% of the samples" in rows
    assert not any(tmp_path.glob("tmp.*"))
