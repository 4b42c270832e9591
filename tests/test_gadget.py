"""Gadget-style snapshots, against the physical histories from which they were written."""

import json
import os
import shutil

import h5py
import numpy as np
import pytest

from gadget_files import LENGTH, MASS, random_gas, write_snapshots

STATS = ("--reducers", "stats")
UNITS = ("--set", "input.code_units=3.085678e21, 1.989e43 g, 1 km/s")
SINGLE = 3e-7  # two roundings to single precision


def datasets(out):
    found = {}
    with h5py.File(out / "final.h5") as file:
        file.visititems(lambda name, item: found.update(
            {name: item[()]} if isinstance(item, h5py.Dataset) else {}))
    return found


@pytest.fixture
def run(iontrace, tmp_path):
    """The datasets of the final result, and under "said" the summary's text."""
    def reduced(*arguments, **options):
        out = tmp_path / "out"
        iontrace("run", *arguments, "--out", out, "--force", **options)
        said = json.dumps(json.loads((out / "summary.json").read_text())["messages"])
        return datasets(out) | {"said": said}
    return reduced


@pytest.fixture
def gas():
    return random_gas(np.random.default_rng(1), 4, 30)


def edit(folder, change, pattern="*.hdf5"):
    for path in folder.rglob(pattern):
        with h5py.File(path, "r+") as file:
            change(file)
    return folder


def assert_ends_as(result, gas):
    assert result["tag"].tolist() == gas.tag.tolist()
    np.testing.assert_allclose(result["time"], gas.time[-1], rtol=1e-9)
    np.testing.assert_allclose(result["mass"], gas.mass, rtol=SINGLE)
    for name in "temperature", "density", "position", "velocity":
        np.testing.assert_allclose(result[name], getattr(gas, name)[-1], rtol=SINGLE, err_msg=name)


@pytest.mark.parametrize("cosmological", [False, True])
@pytest.mark.parametrize("code, options", [
    ("gadget2", dict(files=3)), ("gadget3", dict(dtype=">f8")), ("gadget4", dict(gamma=1.4)),
    ("arepo", dict(files=12, gamma=1.1)), ("gizmo", dict(dtype="f4")),
    ("swift", dict(files=2, gamma=1.4, compression="gzip"))])
def test_each_code_gives_the_physical_values(run, tmp_path, code, options, cosmological):
    rng = np.random.default_rng(2)
    gas = random_gas(rng, 3, 20, cosmological and (1 if code == "gadget2" else 0.8))
    if code in ("arepo", "gizmo"):
        gas.electrons = rng.uniform(0, 1.16, gas.density.shape)
    folder = write_snapshots(tmp_path / "in", gas, code, **options)
    result = run(folder, *STATS, *(UNITS if code == "gadget2" else ()))
    assert_ends_as(result, gas)
    assert ("cells exchange gas" in result["said"]) == (code == "arepo")
    assert ("cosmological" in result["said"]) == cosmological


def test_ions_are_those_of_the_same_histories(iontrace, run, write_histories, tmp_path, gas):
    folder = write_snapshots(tmp_path / "in", gas, files=3)
    histories = write_histories(tmp_path / "in.h5", time=gas.time, temperature=gas.temperature,
                                density=gas.density)
    truth, result = (run(source, "--elements", "O,Fe", "--set", "input.between=linear")
                     for source in (histories, folder))  # only one has positions to time shocks by
    for name in "ions/O", "ions/Fe":
        np.testing.assert_allclose(result[name], truth[name], atol=1e-5)
    iontrace("map", tmp_path / "out", "--quantity", "di/Fe", "--out", tmp_path / "fe.png")
    iontrace("track", tmp_path / "out", "--tags", 7, "--out", tmp_path / "7.csv")
    track = np.genfromtxt(tmp_path / "7.csv", delimiter=",", names=True)
    np.testing.assert_allclose(track["temperature_K"], gas.temperature[:, 6], rtol=1e-6)
    assert "Gadget" in iontrace("info", folder).stdout


def test_ranks_threads_and_a_store_agree_as_particles_come_and_go(iontrace, run, tmp_path):
    gas = random_gas(np.random.default_rng(3), 4, 40000)
    gas.tag = gas.tag.astype("u8") + np.where(gas.tag > 39990, 2**62, 0).astype("u8")
    gas.temperature[:2, 100:200] = gas.temperature[2:, 200:250] = gas.temperature[1, 300] = np.nan
    folder = write_snapshots(tmp_path / "in", gas, files=2, dtype="f4")

    def gain_mass(file):  # only the first counts
        if "PartType0" in file:
            file["PartType0/Masses"][:] *= 2
    edit(folder, gain_mass, "snap_003*.hdf5")
    iontrace("pack", folder, "--out", tmp_path / "store", ranks=2)
    alone = run(folder, *STATS, "--threads", 1)
    assert "number of gas particles changes" in alone.pop("said")
    assert alone["tag"].tolist() == gas.tag.tolist()
    last = np.where(np.isnan(gas.temperature[3]), 1, 3)
    np.testing.assert_allclose(alone["time"], gas.time[last])
    np.testing.assert_allclose(alone["density"], gas.density[last, np.arange(40000)], rtol=SINGLE)
    np.testing.assert_allclose(alone["mass"], gas.mass, rtol=SINGLE)
    packed = write_snapshots(tmp_path / "packed", gas, dtype="f4", compression="gzip",
                             shuffle=True, fletcher32=True)
    for other in (run(folder, *STATS, ranks=3), run(folder, *STATS, "--threads", 3),
                  run(packed, *STATS, "--threads", 3), run(tmp_path / "store", *STATS)):
        for name, values in alone.items():
            np.testing.assert_array_equal(other[name], values, name)


def test_the_rest_of_an_output_folder_is_passed_over(run, refused, tmp_path, gas):
    folder = write_snapshots(tmp_path / "in", gas)
    for s, number in enumerate([99, 101, 999, 1000]):
        (folder / f"snap_{s:03d}.hdf5").rename(folder / f"snap_{number:03d}.hdf5")
    for name in "bak-snap_099.hdf5", "ics.hdf5", "snap-prevmostboundonly_101.hdf5":
        shutil.copy(folder / "snap_099.hdf5", folder / name)
    with h5py.File(folder / "fof_subhalo_tab_099.hdf5", "w") as catalogue:
        catalogue.create_group("Header")
    assert_ends_as(run(folder, *STATS), gas)
    assert_ends_as(run(*sorted(folder.glob("snap_*")), *STATS), gas)
    shutil.copy(folder / "snap_099.hdf5", folder / "other_000.hdf5")
    assert "more than one run" in refused(folder)


def test_virtual_files_give_way_to_their_pieces(run, refused, tmp_path, gas):
    folder = write_snapshots(tmp_path / "in", gas, "swift", files=2)
    virtual = [own / f"{own.name}.hdf5" for own in sorted(folder.iterdir())]
    for path in virtual:
        shutil.copy(path.with_suffix(".0.hdf5"), path)
        edit(folder, lambda file: file["Header"].attrs.update(Virtual=[1]), path.name)
    for inputs in [folder], virtual, sorted(folder.iterdir()):
        assert_ends_as(run(*inputs, *STATS), gas)
    virtual[2].with_suffix(".1.hdf5").unlink()
    assert "number 1 is missing" in refused(*virtual, ranks=2)
    virtual[2].with_suffix(".0.hdf5").unlink()
    assert "is a virtual file" in refused(folder)


def test_a_later_folder_supersedes_but_stale_files_are_refused(run, refused, tmp_path, gas):
    abandoned = random_gas(np.random.default_rng(9), 4, 30)
    abandoned.mass = gas.mass
    first, second = write_snapshots(tmp_path / "a", abandoned), write_snapshots(tmp_path / "b", gas)
    (second / "snap_000.hdf5").unlink()
    result = run(first, second, *STATS)
    assert_ends_as(result, gas)
    assert "supersedes 3 snapshots" in result["said"]
    shutil.copy(first / "snap_001.hdf5", second / "snap_004.hdf5")
    assert "stale files" in refused(second)


def test_child_numbers_tell_split_particles_apart(run, refused, tmp_path, gas):
    gas.tag[-2:] = 5
    assert "tag 5 appears twice" in refused(write_snapshots(tmp_path / "in", gas, "gizmo"))
    gas.more["ParticleChildIDsNumber"] = np.array([0] * 28 + [1, 2**30], "u4")
    folder = write_snapshots(tmp_path / "in", gas, "gizmo")
    gas.tag = np.array([*range(1, 29), 5 + 2**32, 5 + 2**62])
    assert_ends_as(run(folder, *STATS), gas)


@pytest.mark.parametrize("code", ["gizmo", "swift", "gadget4"])
def test_splits_keep_the_total_mass_or_say_that_they_do_not(iontrace, run, tmp_path, gas, code):
    """Row 27 was split off before the start, 28 later, and 29 is new gas. The count is steady."""
    gas.temperature[:2, 28:] = gas.temperature[2:, :2] = np.nan
    if code == "gizmo":
        gas.tag[27:] = 5, 5, 1913298393
        gas.more["ParticleChildIDsNumber"] = np.array([0] * 27 + [1, 2, 3], "u4")
        gas.more["ParticleIDGenerationNumber"] = np.array([0] * 27 + [1, 2, 7000], "i4")
    elif code == "swift":
        gas.more["ProgenitorParticleIDs"] = np.array([*gas.tag[:27], 5, 5, gas.tag[29]], "i8")
    folder = write_snapshots(tmp_path / "in", gas, code, files=2)
    iontrace("pack", folder, "--out", tmp_path / "store")
    result = run(folder, *STATS, ranks=2)
    assert ("sum to too much" in result["said"]) == (code == "gadget4")
    masses = gas.mass * ((np.arange(30) != 28) | (code == "gadget4"))
    for found in result, run(tmp_path / "store", *STATS):
        np.testing.assert_allclose(found["mass"], masses, rtol=SINGLE)


def test_stated_temperatures_a_common_mass_and_two_dimensions(run, tmp_path, gas):
    def change(file):
        file["Header"].attrs.update(MassTable=[2., 0.], Dimension=[2])
        del file["PartType0/Masses"]
    gas.more["Temperatures"] = 1e6 * gas.tag
    folder = edit(write_snapshots(tmp_path / "in", gas, "swift"), change)
    result = run(folder, *STATS, "--set", "composition.mass_fractions=Fe:1")
    assert result["temperature"].tolist() == gas.more["Temperatures"].tolist()
    assert result["mass"].tolist() == [2 * MASS] * 30
    np.testing.assert_allclose(result["position"], gas.position[-1, :, :2], rtol=SINGLE)
    result = run(folder, *STATS, "--set", "input.temperature_column=none", "--set", "input.gamma=2")
    np.testing.assert_allclose(result["temperature"], 1.5 * gas.temperature[-1], rtol=SINGLE)
    assert "as given" not in run(folder, *STATS, "--set", "input.mass_column=None")["said"]


@pytest.mark.parametrize("code", ["swift", "gizmo", "arepo"])
def test_elements_and_the_temperature_that_they_imply(run, refused, tmp_path, gas, code):
    oxygen = np.linspace(0.4, 0.9, 30)
    hydrogen, helium = 0.75 * (1 - oxygen), 0.25 * (1 - oxygen)
    table = "ElementMassFractions" if code == "swift" else {
        "gizmo": "Metallicity", "arepo": "GFM_Metals"}[code]
    gas.more[table] = np.column_stack(
        [oxygen if code == "gizmo" else hydrogen, helium, 7 + oxygen, oxygen]).astype("f4")

    def name_columns(file):
        if code == "swift":
            file[f"SubgridScheme/NamedColumns/{table}"] = np.array(
                ["Hydrogen", "Helium", "Europium", "Oxygen"], "S32")
        elif code == "gizmo":
            file["Header"].attrs["Metals_Atomic_Number_Or_Key"] = [0, 2, -2, 8]
    folder = edit(write_snapshots(tmp_path / "in", gas, code), name_columns)
    listed = ("--set", "input.species_columns=H,He,-,O") if code == "arepo" else ()
    if listed:
        assert 'what the columns of "GFM_Metals" are' in refused(folder)
    result = run(folder, *STATS, *listed)
    for symbol, fraction in ("H", hydrogen), ("He", helium), ("O", oxygen):
        np.testing.assert_allclose(result[f"mass_fractions/{symbol}"], fraction, atol=1e-6)
    particles_per_u = 2 * hydrogen / 1.008 + 3 * helium / 4.0026 + 9 * oxygen / 15.999
    primordial = (2 * 0.76 + 3 * 0.24 / 4) / 1.007276
    np.testing.assert_allclose(result["temperature"],
                               gas.temperature[-1] * primordial / particles_per_u, rtol=2e-4)


def state(group, **attributes):
    return lambda file: file[group].attrs.update(attributes)


def put(name, values):
    def change(file):
        file["PartType0"].pop(name, None)
        if values is not None:
            file["PartType0"][name] = values
    return change


@pytest.mark.parametrize("change, cause", [
    (state("Parameters", UnitMass_in_g=0), "states no units"),
    (state("Parameters", ComovingIntegrationOn=1), "for its scale factor"),
    (state("Header", Time=np.nan), "no Time"),
    (state("Header", NumPart_ThisFile=[2**40, 0]), "but holds 30"),
    (state("Header", NumPart_Total=[31, 0]), "but the files hold 30"),
    (state("Config", ISOTHERM_EQS=""), "isothermal"),
    (put("InternalEnergy", None), "has no internal energies"),
    (put("Coordinates", None), "all files need the same fields"),
    (put("Density", np.ones(29)), "1 value for each of the 30"),
    (put("Density", np.full(30, np.nan)), "the density is NaN"),
    (put("ParticleIDs", np.arange(30.)), "must hold integers"),
    (put("ParticleIDs", np.arange(30, dtype="u8") + np.uint64(2**63)), "not from 0 to"),
])
def test_a_bad_file_is_named(refused, tmp_path, gas, change, cause):
    message = refused(edit(write_snapshots(tmp_path / "in", gas), change, "snap_002.hdf5"))
    assert "snap_002.hdf5" in message and cause in message


@pytest.mark.parametrize("options, cause", [
    ((), "input.code_units="),
    (("--set", f"input.length_unit={LENGTH}"), "give those in input.code_units"),
    (("--set", "input.code_units=1 kpc"), "a length, a mass and a velocity"),
    ((*UNITS, "--set", "input.mu=0.61"), "has internal energies"),
    ((*UNITS, "--set", "input.gamma=1"), "gives no temperatures"),
])
def test_nothing_is_guessed(refused, tmp_path, gas, options, cause):
    assert cause in refused(write_snapshots(tmp_path / "in", gas, "gadget2"), *options)


def test_an_unknown_cosmology_is_refused(refused, tmp_path):
    folder = write_snapshots(tmp_path / "in", random_gas(np.random.default_rng(4), 2, 3, 1),
                             "gizmo")
    assert "age cannot be told" in refused(edit(folder, state("Header", DarkEnergyConstantW=-0.9)))


def test_a_run_cannot_be_followed(iontrace, tmp_path, gas):
    done = iontrace("run", write_snapshots(tmp_path / "in", gas), "--out", tmp_path / "out",
                    "--follow", status=1)
    assert "cannot be followed" in done.stderr


@pytest.mark.parametrize("odd, change, cause", [
    (0, state("Parameters", InitCondFile=np.bytes_("other")), "initial conditions"),
    (2, state("Header", BoxSize=7.), "bounds of its box"),
    (0, state("Header", MassTable=[3., 0.]), "particle masses")])
def test_a_file_of_another_simulation_is_named(run, refused, tmp_path, gas, odd, change, cause):
    folder = write_snapshots(tmp_path / "in", gas)
    edit(folder, state("Header", BoxSize=5., MassTable=[2., 0.]))
    edit(folder, state("Parameters", InitCondFile="./ics/own"))
    edit(folder, state("Parameters", InitCondFile="output/snap_002"), "snap_003.hdf5")  # a restart
    assert_ends_as(run(folder, *STATS), gas)
    message = refused(edit(folder, change, f"snap_00{odd}.hdf5"))
    assert message.startswith(f"iontrace: {folder}/snap_00{odd}.hdf5") and cause in message


@pytest.mark.parametrize("courant, hours, kept, words", [
    ([1, 2, 2, 1], [0, 5, 6, 3], 3, "are stale"),  # a restart with other parameters
    ([2, 2, 1, 1], [5, 6, 2, 3], 2, "are stale"),  # the same from the start
    ([1, 1, 2, 2], [0, 1, 5, 6], 4, "snapshots (Gadget)"),  # a restart that went on
    ([1, 1, 2, 2], [0.003, 0.002, 0, 0.001], 4, "snapshots (Gadget)"),  # and was copied
    ([1, 1, 1, 1], [0, 5, 6, 3], 4, "are older than")])
def test_files_that_a_restart_left_behind(run, tmp_path, gas, courant, hours, kept, words):
    folder = write_snapshots(tmp_path / "in", gas)
    for s, path in enumerate(sorted(folder.iterdir())):
        edit(folder, state("Parameters", CourantFac=0.1 * courant[s]), path.name)
        os.utime(path, (1e9, 1e9 + 3600 * hours[s]))
    result = run(folder, *STATS)
    assert list(result["stats/samples"]) == [kept] * 30 and words in result["said"]


@pytest.mark.parametrize("halos", [(500, 20, 3, 41), (100, 20, 3, 4)])
def test_cutouts_are_read_in_the_order_given(run, tmp_path, gas, halos):
    folder = write_snapshots(tmp_path / "in", gas)
    paths = [path.rename(folder / f"cutout_{halo}.hdf5")
             for path, halo in zip(sorted(folder.iterdir()), halos)]
    result = run(*paths, *STATS)
    assert_ends_as(result, gas)
    assert list(result["stats/samples"]) == [4] * 30


def test_arepos_split_cells_count_once(run, tmp_path, gas):
    gas.temperature[:2, 20:] = np.nan
    result = run(write_snapshots(tmp_path / "in", gas, "arepo"), *STATS)
    assert result["mass"].sum() == pytest.approx(gas.mass[:20].sum(), rel=SINGLE)


@pytest.mark.parametrize("code", ["gadget3", "arepo"])
def test_the_elements_of_eagle_and_illustris(run, tmp_path, gas, code):
    words = "Hydrogen Helium Carbon Nitrogen Oxygen Neon Magnesium Silicon Iron".split()
    table = np.random.default_rng(5).dirichlet(np.ones(9), 30)
    gas.more = {"GFM_Metals": np.c_[table, np.zeros(30)]} if code == "arepo" else {
        f"ElementAbundance/{word}": table[:, k] for k, word in enumerate(words)}
    gas.more["Potential"] = np.ones(30)
    result = run(write_snapshots(tmp_path / "in", gas, code), *STATS)
    for k, symbol in enumerate("H He C N O Ne Mg Si Fe".split()):
        np.testing.assert_allclose(result[f"mass_fractions/{symbol}"], table[:, k], rtol=1e-6)
    assert "Left unread: Potential." in result["said"]


def test_swifts_electron_densities_are_physical_and_in_its_units(run, tmp_path):
    gas = random_gas(np.random.default_rng(6), 2, 5, 0.8)
    gas.more["ElectronNumberDensities"] = np.arange(1, 6) * 1e-3 * LENGTH**3
    result = run(write_snapshots(tmp_path / "in", gas, "swift"), "--elements", "H")
    np.testing.assert_allclose(result["electron_density"], np.arange(1, 6) * 1e-3, rtol=1e-6)


def test_a_single_metallicity_scales_the_solar_set(run, tmp_path, gas):
    """Asplund et al. 2009 have 1.29e-3 of iron among 0.0134 of metals; 1% of those are not ours."""
    gas.more["Metallicity"] = metals = np.linspace(0, 0.03, 30)
    folder = write_snapshots(tmp_path / "in", gas)
    result = run(folder, *STATS)
    light = result["mass_fractions/H"] + result["mass_fractions/He"]
    np.testing.assert_allclose(light, 1 - metals, rtol=1e-6)
    np.testing.assert_allclose(result["mass_fractions/Fe"], metals * 1.29e-3 / 0.0134, rtol=0.02)
    result = run(folder, *STATS, "--set", "composition.metallicity=0.3")
    assert "mass_fractions/Fe" not in result and "Left unread: Metallicity" in result["said"]
