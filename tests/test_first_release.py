"""Checkpoints that release 0.1.0 wrote go on with the command line that made them."""

import tarfile

import numpy as np
import pytest
from conftest import ROOT
from first_release import CASES, SAVED, options_of, write_source
from result_datasets import datasets
from runs import FIRST_PHYSICS, OFTEN, summary


@pytest.mark.parametrize("case", CASES)
def test_a_checkpoint_goes_on_as_it_began(iontrace, tmp_path, case):
    with tarfile.open(ROOT / "tests/data/first_release.tar.gz") as samples:
        for name in f"checkpoint_{SAVED - 1:06d}", "then.h5", "end.h5":
            path = tmp_path / ("out" if "checkpoint" in name else "") / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(samples.extractfile(f"{case}/{name}").read())
    options = options_of(case)

    def resume(snapshots):
        iontrace("run", write_source(tmp_path / "in.h5", case, snapshots), *options, *OFTEN,
                 "--out", tmp_path / "out", "--resume")
        return datasets(tmp_path / "out/final.h5")

    # With no new snapshot, only the lines that the fast solver had yet to solve are solved anew.
    found, then = resume(SAVED), datasets(tmp_path / "then.h5")
    assert summary(tmp_path / "out")["resumed_snapshots"] == SAVED
    np.testing.assert_array_equal(found["shock_time"], then["shock_time"])
    if case != "coulomb-ejecta":  # whose balance has changed
        np.testing.assert_allclose(found["shock_age"], then["shock_age"], rtol=0.02)
        np.testing.assert_allclose(found["electron_temperature"], then["electron_temperature"],
                                   rtol=0.02)
    resume(SAVED + 5)
    found = resume(None)
    assert summary(tmp_path / "out")["resumed_snapshots"] == SAVED + 5
    assert np.isfinite(found["ion_temperatures/O"]).all()
    if "coulomb" in case:  # the old balance held until the checkpoint, so neither run is exact
        iontrace("run", tmp_path / "in.h5", "--out", tmp_path / "new", *FIRST_PHYSICS, *options)
        expected = datasets(tmp_path / "new/final.h5")
        np.testing.assert_allclose(found["electron_temperature"], expected["electron_temperature"],
                                   rtol=0.1)
        np.testing.assert_allclose(found["mean_charge/O"], expected["mean_charge/O"], atol=0.1)
    else:
        expected = datasets(tmp_path / "end.h5")
        np.testing.assert_allclose(found["ions/O"], expected["ions/O"], atol=2e-4)
        for name in "electron_temperature", "ionization_age", "shock_age":
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-3)


def test_a_results_config_keeps_its_meaning(iontrace, tmp_path):
    with tarfile.open(ROOT / "tests/data/first_release.tar.gz") as samples:
        for name in "config.ini", "end.h5":
            (tmp_path / name).write_bytes(samples.extractfile(f"defaults/{name}").read())
    iontrace("run", write_source(tmp_path / "in.h5", "defaults"), "--out", tmp_path / "out",
             "--config", tmp_path / "config.ini")
    np.testing.assert_allclose(datasets(tmp_path / "out/final.h5")["ions/O"],
                               datasets(tmp_path / "end.h5")["ions/O"], atol=2e-4)
