"""The Type Ia example, from its hydrodynamics to its ions."""

import h5py
import numpy as np
from conftest import PROGRAM, ROOT, launch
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


def test_the_demo_gives_a_young_remnant(tmp_path):
    said = launch(PROGRAM.parent, tmp_path, program=ROOT / "examples/type-ia/demo.sh").stdout
    assert len(list(tmp_path.glob("*.png"))) == 4
    assert 6400 < float(said.split()[-3]) < 6480  # eV; Tycho's iron K line is near 6430
    with h5py.File(tmp_path / "result/final.h5") as result:
        gas, electrons, ions, charge = (result[name][:400] for name in (
            "temperature", "electron_temperature", "ion_temperature", "mean_charge/Fe"))
    cold, hot = gas < 1e3, gas > 3e8
    assert cold.sum() > 100 and hot.sum() > 200
    assert np.all(charge[cold] < 1.01) and np.all(electrons[cold] < 1e3)
    assert np.all(ions[hot] > 5 * gas[hot]) and np.all(charge[hot] > 1)
    assert 1e7 < np.median(electrons[hot]) < 5e7
    # Chromium is about 1% of these ejecta, and shines without being asked for.
    iron, chromium = (float(launch("lines", tmp_path / "result", "--band", band, "--elements",
                                   symbol).stdout.split()[-4])
                      for symbol, band in (("Fe", "6.2:6.9"), ("Cr", "5.2:5.7")))
    assert 0.005 < chromium / iron < 0.1
