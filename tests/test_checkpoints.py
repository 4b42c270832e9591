"""Checkpoints and --resume: the same bits after any interruption, or a clear refusal."""

import os
import resource
import shutil
import time

import h5py
import numpy as np
import pytest

from conftest import TIMEOUT_S
from solver_inputs import instruction_sets
from random_runs import random_histories, write_flash
from runs import OFTEN, PHYSICS, checkpoints, results, start, summary, terminate, wait_until

SNAPSHOTS, TRACERS = 60, 300


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """FLASH files whose tracers come and go, and need repairs."""
    rng = np.random.default_rng(1)
    rows = [rng.permutation(min(TRACERS, 100 + 5 * s))[5:] for s in range(SNAPSHOTS)]
    folder = write_flash(tmp_path_factory.mktemp("checkpoints") / "in",
                         random_histories(rng, SNAPSHOTS, TRACERS), rows)
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def whole(iontrace, files):
    out = files[0].parent.parent / "whole"
    iontrace("run", *files, "--out", out, *PHYSICS)
    assert not checkpoints(out)
    return out


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def half(iontrace, files, out):
    """The one checkpoint of a run of the first 30 files."""
    iontrace("run", *files[:30], "--out", out, *PHYSICS, *OFTEN)
    assert checkpoints(out) == ["checkpoint_000029"]
    return out / "checkpoint_000029"


def test_a_run_resumes_on_any_number_of_ranks(iontrace, files, whole, out):
    done = 0
    for end, ranks in [(1, 2), (17, None), (26, 5), (41, 3), (SNAPSHOTS, 2), (SNAPSHOTS, None)]:
        iontrace("run", *files[:end], "--out", out, *PHYSICS, *OFTEN, "--resume", ranks=ranks)
        assert summary(out)["resumed_snapshots"] == done
        done = end
    assert results(out) == results(whole)
    for key in ("samples", "tracers", "tracers_absent_at_end", "repaired", "frames"):
        assert summary(out)[key] == summary(whole)[key]


def test_kills_at_random_moments_change_no_bit(iontrace, files, whole, out):
    rng, truth = np.random.default_rng(2), results(whole)
    command = ("run", *files, "--out", out, *PHYSICS, *OFTEN, "--resume")
    for _ in range(8):
        before = checkpoints(out)
        with start(*command) as process:
            wait_until(lambda: checkpoints(out) != before or process.poll() is not None)
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
        assert results(out).items() <= truth.items()
    iontrace(*command, ranks=2)
    assert summary(out)["resumed_snapshots"] > 0
    assert results(out) == truth
    assert not list(out.glob("*.partial"))


@pytest.mark.parametrize("ranks", [None, 2])
def test_sigterm_leaves_a_checkpoint(iontrace, refusal, write_histories, tmp_path, out, ranks):
    histories = random_histories(np.random.default_rng(3), 300, 5)
    command = ("run", write_histories(tmp_path / "in.h5", **histories), "--reducers", "stats")
    with start(*command, "--out", out, "--every", 1, ranks=ranks) as process:
        wait_until((out / "frame_000001.h5").exists)
        terminate(process)
        message = process.communicate(timeout=TIMEOUT_S)[1]
    assert "stopped by SIGTERM" in message
    assert ranks or process.returncode == 1  # a signalled mpiexec of MPICH may report 0
    assert len(checkpoints(out)) == 1 and not (out / "final.h5").exists()
    assert "--resume" in refusal(*command, "--out", out)
    iontrace(*command, "--out", out, "--resume", ranks=3)
    iontrace(*command, "--out", tmp_path / "whole")
    assert summary(out)["resumed_snapshots"] > 1
    assert results(out)["final.h5"] == results(tmp_path / "whole")["final.h5"]


def test_a_full_disk_keeps_the_last_checkpoint(iontrace, tmp_path, out):
    most_bytes = 12 << 20  # MPI needs some for its shared memory

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    tracers = 200_000
    rows = [np.arange(10)] * 4 + [np.arange(tracers)] * 5
    source = write_flash(tmp_path / "in", random_histories(np.random.default_rng(4), 9, tracers),
                         rows)
    command = ("run", source, "--reducers", "stats")
    with start(*command, "--out", out, *OFTEN, preexec_fn=limit_file_size) as process:
        message = process.communicate(timeout=TIMEOUT_S)[1]
    assert process.returncode == 1 and "checkpoint_000007: cannot be written" in message
    assert sorted(os.listdir(out)) == ["checkpoint_000003", "live"]
    iontrace(*command, "--out", out, "--resume")
    iontrace(*command, "--out", tmp_path / "whole")
    assert results(out) == results(tmp_path / "whole")


@pytest.mark.parametrize("options, words", [
    (("--tolerance", "1e-3"), "nei.tolerance = 0.0001, but this run has 0.001"),
    (("--elements", "O,Si"), "nei.elements = O,Fe"),
    (("--reducers", "ionization"), "run.reducers = ionization,stats"),
    (("--set", "input.density_unit=2"), "input.density_unit = 1,"),
    (("--set", "composition.mass_fractions=Fe:1"), "composition.mass_fractions = solar"),
])
def test_other_physics_is_refused(refusal, files, out, half, options, words):
    before = results(out), half.read_bytes()
    message = refusal("run", *files, "--out", out, *PHYSICS, "--resume", *options, ranks=2)
    assert str(half) in message and words in message
    assert (results(out), half.read_bytes()) == before


def test_other_rates_under_the_same_name_are_refused(iontrace, refusal, files, tmp_path, out):
    rates = tmp_path / "rates.h5"
    with h5py.File(rates, "w") as file:
        file["logT"] = np.linspace(3, 9, 7)
        file["H/ionization"] = file["H/recombination"] = np.full((1, 7), 1e-12)
    command = ("run", *files[:5], "--out", out, "--rates", rates, "--elements", "H", *OFTEN,
               "--set", "composition.mass_fractions=H:1", "--resume")
    iontrace(*command)
    with h5py.File(rates, "r+") as file:
        file["H/ionization"][0, 3] = 2e-12
    assert "the state of ionization" in refusal(*command)


def test_auto_takes_the_instructions_of_the_checkpoint(iontrace, files, tmp_path, out):
    portable = ("--set", "nei.instructions=portable")
    iontrace("run", *files[:10], "--out", out, *PHYSICS, *OFTEN, *portable)
    command = ("run", *files[:20], *PHYSICS)
    iontrace(*command, "--out", out, "--resume", "--tolerance", "0.00010")
    iontrace(*command, "--out", tmp_path / "whole", *portable)
    assert results(out) == results(tmp_path / "whole")


@pytest.mark.parametrize("other", instruction_sets()[1:])
def test_states_move_between_instructions(iontrace, files, tmp_path, out, other):
    def run(count, instructions, out=out):
        iontrace("run", *files[:count], "--out", out, "--reducers", "ionization,stats", *OFTEN,
                 "--resume", "--set", f"nei.instructions={instructions}", ranks=2)
        with h5py.File(out / "final.h5") as file:
            return np.hstack([ions[:] for ions in file["ions"].values()])

    halfway = run(50, "portable")
    assert np.abs(run(50, other) - halfway).max() < 1e-4
    whole = run(SNAPSHOTS, "portable", tmp_path / "whole")
    run(55, other)
    assert np.abs(run(SNAPSHOTS, "portable") - whole).max() < 1e-4


def test_another_input_is_refused(iontrace, refusal, write_histories, tmp_path, out):
    histories = random_histories(np.random.default_rng(5), 8, 20, 0)
    command = ("run", tmp_path / "in.h5", "--out", out, "--reducers", "stats", *OFTEN, "--resume")
    write_histories(tmp_path / "in.h5", **histories)
    iontrace(*command)
    shorter = {name: values if name == "tag" else values[:5] for name, values in histories.items()}
    changes = [{name: histories[name] * 2} for name in ("time", "density", "tag")]
    for change in (*changes, shorter):
        write_histories(tmp_path / "in.h5", **{**histories, **change})
        assert "another input" in refusal(*command, ranks=2)
    assert checkpoints(out) == ["checkpoint_000007"]


def test_damage_is_found(refusal, files, out, half):
    intact = half.read_bytes()
    damaged = [intact[:100], intact[:-1]]
    for place in (26, 33, 200, 100_000, len(intact) - 50_000, len(intact) - 1):
        damaged.append(intact[:place] + bytes([intact[place] ^ 4]) + intact[place + 1:])
    for data in damaged:
        half.write_bytes(data)
        assert f"{half}: is damaged" in refusal("run", *files, "--out", out, *PHYSICS, "--resume")
    half.write_bytes(intact[:20] + b"\x09" + intact[21:])
    assert "format version 9" in refusal("run", *files, "--out", out, *PHYSICS, "--resume")


def test_force_starts_over(iontrace, files, whole, out, half):
    iontrace("run", *files[:9], "--out", out, "--force", "--every", 2, *OFTEN)
    assert checkpoints(out) == ["checkpoint_000008"] and len(results(out)) == 6
    iontrace("run", *files, "--out", out, "--force", *PHYSICS)
    assert not checkpoints(out) and results(out) == results(whole)


def test_resume_changes_no_finished_result_that_lacks_a_checkpoint(iontrace, refusal, files, out):
    command = ("--out", out, "--reducers", "stats", "--resume")
    iontrace("run", *files[:5], *command)
    before = results(out)
    for options in ((), OFTEN):
        iontrace("run", *files[:5], *command, *options, ranks=2)
        assert "--force" in refusal("run", *files[:6], *command, *options)
    assert results(out) == before


@pytest.mark.parametrize("edited, place", [("mass", 0), ("mass_fractions/Fe", 4), ("time", 3),
                                           ("density", (0, 1)), ("temperature", (5, 2))])
def test_an_input_that_was_edited_is_refused(iontrace, refusal, write_histories, out, edited,
                                             place):
    source = write_histories(out.with_name("in.h5"), time=1e9 * np.arange(9),
                             temperature=np.full((9, 5), 1e7), density=np.full((9, 5), 1e-24),
                             mass=np.full(5, 1e30),
                             mass_fractions={"Fe": np.ones(5) / 2, "O": [0.5] * 5})
    iontrace("run", source, "--out", out, *OFTEN, ranks=2)
    iontrace("run", source, "--out", out, "--resume")
    with h5py.File(source, "r+") as file:
        file[edited][place] *= 1.001
    assert "another input" in refusal("run", source, "--out", out, "--resume", ranks=3)


def test_files_may_be_copied_but_not_changed(iontrace, refusal, files, whole, half, out):
    copies = sorted(shutil.copytree(files[0].parent, out.with_name("copy")).iterdir())
    command = "--out", out, *PHYSICS, "--resume"
    iontrace("run", *copies[:40], *command, *OFTEN, "--set", "run.balance=random", ranks=2)
    assert summary(out)["resumed_snapshots"] == 30
    with h5py.File(copies[12], "r+") as file:
        names = [name.strip() for name in file["particle names"][:, 0]]
        file["tracer particles"][7, names.index(b"temp")] += 1e3
    assert "another input" in refusal("run", *copies, *command)
    shutil.copy(files[12], copies[12])
    iontrace("run", *copies, *command)
    assert summary(out)["resumed_snapshots"] == 40 and results(out) == results(whole)


@pytest.mark.parametrize("key", ["composition.table", "initial.result"])
def test_a_file_that_a_setting_names_may_move_but_not_change(iontrace, refusal, files, whole, out,
                                                             key):
    def command(folder):
        return "run", *files[:5], "--out", out, *PHYSICS, *OFTEN, "--resume", "--set", (
            f"{key}={folder / 'final.h5'}")

    iontrace(*command(whole))
    moved = shutil.copytree(whole, out.with_name("moved"))
    iontrace(*command(moved), ranks=2)
    with h5py.File(moved / "final.h5", "r+") as file:
        file.attrs["mass_fractions"] = "O:0.5,Fe:0.5"
        file["ions/O"][0] = np.eye(9)[3]
    assert f"the file of {key} changed" in refusal(*command(moved))


def test_a_run_of_files_resumes_from_their_store(iontrace, files, whole, half, out):
    iontrace("pack", *files, "--out", out.with_name("store"), "--every", 25)
    iontrace("run", out.with_name("store"), "--out", out, *PHYSICS, "--resume", ranks=2)
    assert summary(out)["resumed_snapshots"] == 30 and results(out) == results(whole)


def test_each_run_that_is_out_of_time_does_one_block(iontrace, refusal, files, whole, tmp_path):
    run = ("run", *files, "--out", tmp_path, *PHYSICS, "--resume", "--stop-after", 1e-9)
    for done, ranks in (1, None), (26, 2), (51, None):  # blocks end at the frames
        assert f"stopped by --stop-after after {done} snapshots" in refusal(*run, ranks=ranks)
    iontrace(*run)
    assert results(tmp_path) == results(whole)


def test_a_snapshot_that_is_read_again_changes_no_mass_or_composition(iontrace, refusal,
                                                                      write_histories, out):
    """Resuming reads the last snapshot again, and so does a frame that steering orders."""
    source = write_histories(out.with_name("in.h5"), time=1e9 * np.arange(4),
                             temperature=np.full((4, 5), 1e7), density=np.full((4, 5), 1e-24),
                             position=np.full((4, 5, 3), 1e18), mass=np.ones(5),
                             mass_fractions={"Fe": [0.504] * 5, "O": [0.504] * 5})
    log = out.with_name("steering.log")
    log.write_text("# iontrace steering 1\n0\t\t\tframe\n")
    run = "run", source, "--set", "mass.total=10", "--out"
    refusal(*run, out, "--every", 2, "--stop-after", 1e-9)
    assert checkpoints(out) == ["checkpoint_000000"]
    iontrace(*run, out, "--resume")
    iontrace(*run, out.with_name("steered"), "--replay", log)
    for folder in out, out.with_name("steered"):
        with h5py.File(folder / "final.h5") as result:
            assert list(result["mass"]) == [2] * 5
            assert list(result["mass_fractions/Fe"]) == [0.5] * 5


@pytest.mark.parametrize("edit", ["none", "position", "velocity", "unit", "geometry"])
def test_resuming_notices_edited_motions(iontrace, refusal, write_histories, tmp_path, edit):
    rng = np.random.default_rng(1)
    path = write_histories(tmp_path / "in.h5", time=np.arange(12.0) * 1e9, mass=np.ones(9),
                           temperature=np.full((12, 9), 1e7), electron_density=np.ones((12, 9)),
                           position=rng.uniform(1e18, 2e18, (12, 9, 2)),
                           velocity=rng.uniform(1e7, 2e7, (12, 9, 2)))
    iontrace("pack", path, "--out", tmp_path / "store", "--set", "store.every=4")
    source = tmp_path / "store" if edit == "geometry" else path
    run = ("run", source, "--out", tmp_path / "out", "--every", 4, "--reducers", "stats", *OFTEN)
    iontrace(*run)
    with h5py.File(path, "a") as file:
        file.attrs["note"] = "touched"
        if edit == "unit":
            file["velocity"].attrs["units"] = "km/s"
        elif edit in file:
            file[edit][4, 3, 1] *= 1.5
    if edit == "geometry":
        iontrace("pack", path, "--out", source, "--force", "--set", "store.every=4", "--set",
                 "input.geometry=cylindrical")
    if edit == "none":
        iontrace(*run, "--resume", ranks=2)
        assert summary(tmp_path / "out")["resumed_snapshots"] == 12
    else:
        words = "geometry was cartesian" if edit == "geometry" else "made from another input"
        assert words in refusal(*run, "--resume")


@pytest.mark.parametrize("command", [["listen"], ["run", "nothing-yet", "--follow"]])
def test_stop_after_ends_the_wait_for_an_input(iontrace, tmp_path, command):
    said = iontrace(*command, "--out", "out", "--stop-after", 0.2, cwd=tmp_path, status=1).stderr
    assert "stopped by --stop-after before a" in said and not (tmp_path / "out").exists()
