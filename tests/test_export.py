"""`iontrace export`."""

import json
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from astropy import units
from made_results import IRON_G, PC, YEAR, read_csv, write_result
from other_pythons import run_with

COUNT = 300


def write(path, geometry="cartesian", axes=3):
    """Gas that expands from the origin at 1 cm/s for each pc. The first tracer has left."""
    random = np.random.default_rng(2)
    position, velocity = random.uniform(0.1, 3, (COUNT, axes)), np.zeros((COUNT, axes))
    lengths = {"cartesian": [0, 1, 2], "cylindrical": [0, 1], "spherical": [0]}[geometry]
    velocity[:, lengths] = position[:, lengths]
    position[:, lengths] *= PC
    position[0] = np.nan
    iron = random.uniform(0, 1, COUNT)
    write_result(path, position, {
        "mass": random.uniform(1e30, 1e31, COUNT), "density": random.uniform(1e-24, 9e-24, COUNT),
        "electron_density": random.uniform(1, 2, COUNT), "velocity": velocity,
        "ions/Fe": random.dirichlet(np.ones(27), COUNT), "ions/H": np.full((COUNT, 2), 0.5),
        "electron_temperature": np.full(COUNT, 1e7), "temperature": np.full(COUNT, 5e7),
        "ion_temperatures/Fe": np.full(COUNT, 3e9),
        "mass_fractions/Fe": iron, "mass_fractions/H": 1 - iron}, geometry, unit="")
    with h5py.File(path, "a") as result:
        for name, unit in ("mass", "g"), ("density", "g/cm^3"), ("electron_density", "cm^-3"):
            result[name].attrs["units"] = unit
        return {name: result[name][1:] for name in
                ("mass", "mass_fractions/Fe", "ions/Fe", "electron_density", "position")}


def ion_mass(held):
    return (held["mass"] * held["mass_fractions/Fe"] * held["ions/Fe"][:, 24]).sum()


def answer_of(module, script, path):
    """What a script prints as JSON, in an interpreter that has the module."""
    return json.loads(run_with(module, script, path, cwd=path.parent))


def test_a_table_holds_every_bit(iontrace, tmp_path):
    random = np.random.default_rng(0)
    values = random.integers(0, 2**32, 20000, np.uint32).view(np.float32)
    values[:90] = np.r_[10.0**np.arange(-45, 39), 0, np.inf, -np.inf, np.nan, 3.4028235e38, 0.1]
    write_result(tmp_path / "final.h5", None, {"q": values, "mass": random.uniform(size=20000),
                                               '=a,"b"': np.ones(20000)}, unit="")
    with h5py.File(tmp_path / "final.h5", "a") as result:
        result["tag"][-1], mass = 2**62 + 1, result["mass"][:]
    iontrace("export", tmp_path, "--out", tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[0] == 'tag,"\'=a,""b""",mass,q' and lines[-1].startswith(f"{2**62 + 1},")
    table = np.genfromtxt(lines[1:], delimiter=",")
    np.testing.assert_array_equal(np.float32(table[:, 3]), values)
    assert (table[:, 2] == mass).all()


def test_a_table_of_some_tracers_and_elements(iontrace, tmp_path):
    held = write(tmp_path / "final.h5")
    iontrace("export", tmp_path, "--where", "mass > 5e30", "--elements", "fe",
             "--out", tmp_path / "t.csv")
    table = read_csv(tmp_path / "t.csv")
    assert (np.float32(table["ions/Fe/24"]) == held["ions/Fe"][held["mass"] > 5e30, 24]).all()
    assert "ions/H/0" not in table


@pytest.mark.parametrize("geometry, axes", [("cartesian", 3), ("cylindrical", 2), ("spherical", 1),
                                            ("spherical", 2), ("spherical", 3)])
def test_particles_are_cartesian_and_keep_the_totals(iontrace, tmp_path, geometry, axes):
    held = write(tmp_path / "final.h5", geometry, axes)
    copies = [1000, 50, 1][axes - 1]
    iontrace("export", tmp_path, "--copies", copies, "--out", tmp_path / "yt.h5")
    with h5py.File(tmp_path / "yt.h5") as file:
        groups = list(file.values())
        assert max(group.attrs["num_elements"] for group in groups) <= 64**3
        gas = {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}
    place, velocity = (np.array([gas[kind + axis] for axis in "xyz"]) for kind in ("", "velocity_"))
    assert place.shape == (3, (COUNT - 1) * copies)
    assert abs(velocity - place / PC).max() < 1e-5
    assert (gas["mass"] * gas["Fe_p24_fraction"]).sum() == pytest.approx(ion_mass(held), rel=1e-6)
    if axes < 3:
        assert abs(place[:4 - axes].reshape(4 - axes, -1, copies).mean(axis=2)).max() < 0.1 * PC
    # pyXSIM's sum, with a hydrogen fraction of 1, is n_e n_ion V.
    seen = gas["emission_measure_as_hydrogen"] * gas["Fe_p24_fraction"] * 1.008 / 55.845
    held["mass"] *= held["electron_density"]
    assert seen.sum() == pytest.approx(ion_mass(held) / IRON_G, rel=1e-3)
    assert gas["emission_measure"].sum() == pytest.approx(
        (held["mass"] * (1 - held["mass_fractions/Fe"])).sum() / 1.008 / units.u.to("g"), rel=1e-3)


@pytest.mark.parametrize("geometry, axes, copies", [("cartesian", 3, 1), ("cylindrical", 2, 1000)])
def test_yt_recovers_the_mass_of_an_ion(iontrace, tmp_path, geometry, axes, copies):
    held = write(tmp_path / "final.h5", geometry, axes)
    iontrace("export", tmp_path, "--copies", copies, "--out", tmp_path / "yt.h5")
    whole, inner, years, projected = answer_of("yt", """if True:
        import sys, yt
        ds = yt.load(sys.argv[1])
        masses = [(part["all", "mass"] * part["all", "Fe_p24_fraction"]).sum().to_value("g")
                  for part in (ds.all_data(), ds.box(ds.domain_left_edge, ds.arr(
                      [*ds.domain_right_edge[:2].d, ds.quan(1.5, "pc").to_value("cm")], "cm")))]
        plot = yt.ParticleProjectionPlot(ds, "y", ("all", "particle_mass"))
        image = plot.frb["all", "particle_mass"].to_value("g")
        print([*map(float, [*masses, ds.current_time.to_value("yr"), image[image > 0].sum()])])
        """, tmp_path / "yt.h5")
    assert whole == pytest.approx(ion_mass(held), rel=1e-6) and years == pytest.approx(500)
    assert projected == pytest.approx(held["mass"].sum(), rel=1e-6)
    below = held["position"][:, -1] < 1.5 * PC
    assert inner == pytest.approx(ion_mass({name: held[name][below] for name in held}), rel=1e-6)


def test_smooth_particles_are_the_points_in_gadgets_units(iontrace, tmp_path):
    write(tmp_path / "final.h5", "cylindrical", 2)
    for name in "points.h5", "smooth.hdf5":
        iontrace("export", tmp_path, "--copies", 8, "--out", tmp_path / name)
    with h5py.File(tmp_path / "points.h5") as one, h5py.File(tmp_path / "smooth.hdf5") as other:
        points, gas, header = one["grid"], other["PartType0"], other["Header"].attrs
        kpc, grams = 1e3 * PC, 1e10 * units.Msun.to("g")
        place, radius = gas["Coordinates"][:], gas["SmoothingLength"][:][:, None]
        assert (place > radius).all() and (place + radius < header["BoxSize"]).all()
        assert place[:, 2] * kpc + header["corner_cm"][2] == pytest.approx(points["z"][:])
        for name, same, factor in (
                ("Masses", "mass", grams), ("Density", "density", grams / kpc**3),
                ("SmoothingLength", "dx", kpc / 2.25), ("Temperature", "electron_temperature", 1),
                ("gas_temperature", "temperature", 1), *[(name, name, 1) for name in (
                    "Fe_p24_fraction", "ion_temperatures_Fe", "emission_measure_as_hydrogen")]):
            np.testing.assert_allclose(gas[name][:] * factor, points[same], rtol=1e-6)
        np.testing.assert_allclose(gas["Velocities"][:, 1] * 1e5, points["velocity_y"])


def test_yt_projects_smooth_particles_and_has_what_pyxsim_needs(iontrace, tmp_path):
    held = write(tmp_path / "final.h5")
    with h5py.File(tmp_path / "final.h5", "a") as result:
        result["density"][:] *= 100  # for kernels that are smaller than the gas
    iontrace("export", tmp_path, "--out", tmp_path / "yt.hdf5")
    ions, projected, years, kev, speed = answer_of("yt", """if True:
        import sys, yt
        ds = yt.load(sys.argv[1])
        gas = ds.all_data()
        gas.set_field_parameter("axis", 2)
        image = yt.ProjectionPlot(ds, "y", ("gas", "density")).frb["gas", "density"]
        print([float(number) for number in (
            (gas["all", "mass"] * gas["all", "Fe_p24_fraction"]).sum().to("g"),
            (image.mean() * ds.domain_width[0]**2).to("g"), ds.current_time.to("yr"),
            gas["PartType0", "temperature"].to_value("keV", "thermal").max(),
            abs(gas["PartType0", "velocity_los"]).max().to("cm/s"))])
        """, tmp_path / "yt.hdf5")
    assert ions == pytest.approx(ion_mass(held), rel=1e-4) and years == pytest.approx(500)
    assert projected == pytest.approx(held["mass"].sum(), rel=0.01)
    assert (kev, speed) == pytest.approx((0.86173, held["position"][:, 2].max() / PC), rel=1e-4)


def test_a_long_result_is_written_in_parts(iontrace, tmp_path):
    """More rows than are read at once, and a selection that leaves out all of the first part."""
    rows = np.arange(100_000)
    iron = np.random.default_rng(0).uniform(size=(len(rows), 27))
    write_result(tmp_path / "final.h5", np.c_[rows, rows], {
        "row": rows, "ions/Fe": iron, "mass_fractions/Fe": rows / 1e5}, "cylindrical")
    iontrace("export", tmp_path, "--where", "row >= 33000", "--copies", 4,
             "--out", tmp_path / "p.h5")
    with h5py.File(tmp_path / "p.h5") as file:
        found = np.concatenate([group["Fe_p9_fraction"] for group in file.values()])
    np.testing.assert_allclose(found, np.repeat((iron[:, 9] * rows / 1e5)[33000:], 4), rtol=1e-6)


def test_xdmf_describes_its_arrays(iontrace, tmp_path):
    held = write(tmp_path / "final.h5")
    iontrace("export", tmp_path, "--out", tmp_path / "a&<b.xdmf")
    grid = ElementTree.parse(tmp_path / "a&<b.xdmf").find("Domain/Grid")
    assert float(grid.find("Time").get("Value")) == 500 * YEAR
    arrays = {}
    for item in grid.iter("DataItem"):
        name, dataset = item.text.split(":")
        with h5py.File(tmp_path / name) as file:
            array = arrays[dataset] = file[dataset][:]
        assert array.shape == tuple(map(int, item.get("Dimensions").split()))
        assert array.itemsize == int(item.get("Precision"))
    assert (arrays["/tracers/position"] == held["position"]).all()
    assert (arrays["/tracers/ions_Fe_24"] == held["ions/Fe"][:, 24]).all()


def test_vtk_reads_xdmf(iontrace, tmp_path):
    held = write(tmp_path / "final.h5")
    iontrace("export", tmp_path, "--out", tmp_path / "t.xdmf")
    cells, point, fraction, tag = answer_of("vtk", """if True:
        import sys
        from vtkmodules.vtkIOXdmf2 import vtkXdmfReader
        reader = vtkXdmfReader()
        reader.SetFileName(sys.argv[1])
        reader.Update()
        grid = reader.GetOutputDataObject(0)
        print([grid.GetNumberOfCells(), list(grid.GetPoint(7)),
               *[grid.GetPointData().GetArray(name).GetValue(7) for name in ("ions_Fe_24", "tag")]])
        """, tmp_path / "t.xdmf")
    assert (cells, point, tag) == (COUNT - 1, held["position"][7].tolist(), 9)
    assert fraction == held["ions/Fe"][7, 24]


@pytest.mark.parametrize("options, status, words", [
    ("--out t.txt", 2, ".hdf5 or .h5 (for yt), .xdmf or .csv"),
    ("--out final.h5 --force", 1, "is a result"),
    ("--out absent/t.h5", 1, "cannot be written"),
    ("--out absent/t.csv", 1, "cannot be written"),
    ("--out a:b.xdmf", 2, "without a colon"),
    ("--out t.h5 --copies 9", 2, "takes no copies"),
    ("--out t.h5 --elements Xx", 2, "Xx"),
    ("--out t.h5 --elements Si", 1, "did not solve"),
    ("--out t.csv --where mass<0", 1, "selection is empty")])
def test_refusals_leave_nothing(refusal, tmp_path, options, status, words):
    write(tmp_path / "final.h5")
    assert words in refusal("export", ".", *options.split(), status=status, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["final.h5"]
