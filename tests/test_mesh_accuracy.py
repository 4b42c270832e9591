"""Ionization along paths through mesh dumps, against Sedov's solution and Flash-X's own tracers."""

import os
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import sedov
from mesh_files import write_pluto
from runs import summary

DATA = Path(os.environ.get("IONTRACE_DATA", "/nowhere")) / "mesh"
IRON = ("--elements", "Fe", "--set", "electrons.density=ionized")
needs_data = pytest.mark.skipif(not DATA.exists(), reason="$IONTRACE_DATA has no mesh dumps")


@pytest.fixture
def charges(iontrace, tmp_path):
    """Iron's mean charge at the end of a run, and the tracers' positions and masses."""

    def solve(*arguments):
        iontrace("run", *arguments, "--out", tmp_path / "result", "--force", *IRON)
        with h5py.File(tmp_path / "result/final.h5") as result:
            return result["ions/Fe"][:] @ np.arange(27), *(
                result[name][:] if name in result else None for name in ("position", "mass")
            )

    return solve


@pytest.fixture
def sedov_error(charges, write_histories, tmp_path):
    """The mean error by mass of a blast's iron, between these shares of the shock's radius."""

    def compare(folder, *options, inner=0.6, outer=1):
        traced, position, mass = charges(folder, *sedov.UNITS, *options)
        radius = np.linalg.norm(position / sedov.LENGTH, axis=1)
        chosen = (radius > inner * sedov.shock_radius(0.48)) & (
            radius < outer * sedov.shock_radius(0.48)
        )
        radii = np.linspace(radius[chosen].min(), radius[chosen].max(), 100)
        true = charges(write_histories(tmp_path / "truth.h5", **sedov.histories(0.48, radii)))[0]
        error = traced[chosen] - np.interp(radius[chosen], radii, true)
        return np.average(abs(error), weights=mass[chosen])

    return compare


def test_sedovs_solution_from_thirteen_dumps(sedov_error, iontrace, tmp_path):
    def flow(time, r, *_):
        return sedov.blast(time, r[None])

    run = write_pluto(
        tmp_path / "exact",
        np.linspace(0, 0.48, 13),
        flow,
        [np.linspace(0, 1, 401)],
        geometry="SPHERICAL",
    )
    assert sedov_error(run) < 0.2
    iontrace("run", run, "--out", tmp_path / "stats", "--reducers", "stats", *sedov.UNITS)
    assert 0.01 < summary(tmp_path / "stats")["trace"]["age_change"][0] < 0.25


def unpacked(archive, folder):
    with tarfile.open(DATA / archive) as files:
        files.extractall(folder)
    return folder / Path(archive).name.split(".")[0]


@needs_data
@pytest.mark.parametrize("archive", ["athena/sedov3d.tar.xz", "pluto/sedov2d.tar.xz"])
def test_the_blasts_of_athena_and_pluto(sedov_error, tmp_path, archive):
    """Their shocks are three cells wide, so the outermost tenth of the radius is left out."""
    assert sedov_error(unpacked(archive, tmp_path), "--tracers", 3000, outer=0.9) < 0.25


@needs_data
def test_against_the_tracers_of_flash_x(charges, write_histories, tmp_path):
    plots = sorted(unpacked("flash-plots/snr.tar.xz", tmp_path).glob("*_plt_cnt_*"))
    with h5py.File(DATA / "flash-plots/truth.h5") as truth:
        np.savetxt(tmp_path / "places", truth["position"][-1], header="r z")
        histories = {name: truth[name][:] for name in ("time", "temperature", "density")}
    true = charges(write_histories(tmp_path / "truth.h5", **histories))[0]
    shocked = histories["temperature"].max(0) > 1e6
    for every, most in (1, 0.10), (2, 0.15), (4, 0.25):
        traced = charges(*plots[::every], "--set", f"trace.positions={tmp_path / 'places'}")[0]
        assert abs(traced - true)[shocked].mean() <= most
