"""The Type Ia example, from its hydrodynamics to its ions."""

import h5py
from conftest import PROGRAM, launch
from numpy.testing import assert_allclose

YEAR, SOLAR_MASS, AMBIENT, ENERGY = 3.15576e7, 1.98841e33, 2e-24, 1e51


def remnant(folder, *options, reducers="ionization"):
    said = launch(*options, program=PROGRAM.parent / "type-ia", cwd=folder).stdout
    assert abs(float(said.split()[-1].rstrip("%."))) < 2, said
    launch("run", "tracers", "--out", "result", "--reducers", reducers, cwd=folder)
    return h5py.File(folder / "result/final.h5")


def test_an_old_remnant_follows_sedov(tmp_path):
    with remnant(tmp_path, "--age", 20000, "--zones", 200, "--intervals", 2,
                 reducers="stats") as result:
        density, radius = result["density"][:], result["position"][:, 0]
        assert_allclose(result["mass"][:200].sum(), 1.38 * SOLAR_MASS, rtol=1e-5)
    # Zones are 0.6% of the radius, and the shock is spread over a few.
    sedov = 1.1517 * (ENERGY * (20000 * YEAR)**2 / AMBIENT)**0.2
    assert_allclose(radius[density > 2 * AMBIENT].max(), sedov, rtol=0.02)
    assert_allclose(density.max(), 4 * AMBIENT, rtol=0.1)
