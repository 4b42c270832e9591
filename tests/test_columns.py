"""No column of histories, text or a table is passed over in silence, or mismatched."""

import h5py
import numpy as np
import pytest

from random_runs import read
from runs import summary

PC = 3.0856775815e18
TIME = np.array([0, 1e9, 3e9])
GAS = dict(time=TIME, temperature=np.outer([1, 2, 3], [1e6, 1e5]), density=np.full((3, 2), 1e-24))


@pytest.fixture
def run(iontrace, tmp_path):
    """The final datasets of the statistics reducer, and under "said" the summary's sentences."""
    def reduced(*arguments, ranks=None, **settings):
        out = tmp_path / "out"
        iontrace("run", *arguments, "--out", out, "--force", "--reducers", "stats", ranks=ranks,
                 *(f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()))
        said = " ".join(sum(summary(out)["messages"].values(), []))
        return read(out / "final.h5") | {"said": said}
    return reduced


@pytest.fixture(params=["histories", "text"])
def write(request, write_histories, tmp_path):
    """GAS and more columns, each of the shape (tracers) or (times, tracers), in either format."""
    def written(more):
        if request.param == "histories":
            return write_histories(tmp_path / "in", **GAS, **more)
        columns = {**GAS, "time": TIME[:, None], **more}
        if not any(np.array_equal(values, [7, 4]) for values in more.values()):
            columns["tag"] = [1, 2]
        table = np.reshape(np.broadcast_arrays(*columns.values()), (-1, 6)).T
        np.savetxt(tmp_path / "in", table, header=",".join(columns), delimiter=",")
        return tmp_path / "in"
    return written


def fractions(result):
    return {name.split("/")[1]: pytest.approx(values.tolist()) for name, values in result.items()
            if name.startswith("mass_fractions/")}


@pytest.mark.parametrize("name", ["id", "ParticleIDs", "Tracer_ID"])
def test_identifiers(run, write, tmp_path, name):
    (tmp_path / "table").write_text(f"{name} Fe O\n4 1 0\n7 0 1\n")
    result = run(write({name: [7, 4]}), composition__table=tmp_path / "table")
    assert result["tag"].tolist() == [4, 7] and result["temperature"].tolist() == [3e5, 3e6]
    assert fractions(result) == {"Fe": [1, 0], "O": [0, 1]}


@pytest.mark.parametrize("iron, oxygen", [
    ("ni56", "o16"), ("Fe", "O"), ("X_Fe", "XO"), ("Fe_fraction", "O_mass_fraction"),
    ("Mass_Fractions/Fe", "Mass_Fractions/O"), ("iron", "Oxygen")])
def test_species(run, write, tmp_path, iron, oxygen):
    expected = {"Fe": [1, 0.25], "O": [0, 0.75]}
    result = run(write({iron: [1, 0.25], oxygen: [0, 0.75], "P": np.full((3, 2), 1e-9)}))
    assert fractions(result) == expected and "Left unread: P." in result["said"]
    (tmp_path / "table").write_text(f"tag,{iron},{oxygen},note\n1,1,0,a\n2,0.25,0.75,b\n")
    result = run(write({}), composition__table=tmp_path / "table")
    assert fractions(result) == expected and "in that table: note." in result["said"]


def test_velocities_are_along_the_axes_of_the_positions(run, write):
    def columns(**values):
        return {name: np.full((3, 2), float(value)) for name, value in values.items()}
    straight, curved = columns(vx=1e8, vy=2e8), columns(vr=3e8, vtheta=4e8)
    result = run(write(columns(r=PC, theta=1) | straight | curved))
    assert result["velocity"].tolist() == [[3e8, 4e8]] * 2
    result = run(write(columns(x=PC, y=PC) | curved))
    assert "velocity" not in result and "Left unread: vr, vtheta." in result["said"]


def test_n_and_p_go_by_their_neighbours(run, refused, write_histories, tmp_path):
    source, table = write_histories(tmp_path / "in.h5", **GAS), tmp_path / "table"
    for header, expected in [("n p he4 ni56", ["H", "He", "Fe"]),
                             ("n p he fe", ["He", "N", "P", "Fe"])]:
        table.write_text(f"tag {header}\n1 .2 .3 .2 .3\n2 .2 .3 .2 .3\n")
        assert set(fractions(run(source, composition__table=table))) == set(expected)
    table.write_text("tag n c he4 ni56\n1 .2 .3 .2 .3\n2 .2 .3 .2 .3\n")
    assert "neutrons or nitrogen" in refused(source, f"--set=composition.table={table}")


def test_a_table_in_hdf5_has_the_same_names(run, write_histories, tmp_path):
    table = write_histories(tmp_path / "table.h5", ID=[2, 1], Fe=[0, 1], O=[1, 0], Mass=[3, 4])
    with h5py.File(table, "a") as file:
        file["Mass"].attrs["units"] = "kg"
    result = run(write_histories(tmp_path / "in.h5", **GAS), composition__table=table)
    assert fractions(result) == {"Fe": [1, 0], "O": [0, 1]} and list(result["mass"]) == [4e3, 3e3]


@pytest.mark.parametrize("names, unit, geometry", [
    ("x y z vx vy vz", 1, "cartesian"), ("Pos_X_pc Pos_Y_pc Vel_X Vel_Y", PC, "cartesian"),
    ("r z vr vz", 1, "cylindrical"), ("Radius velocity", 1, "spherical")])
def test_positions(run, write, tmp_path, names, unit, geometry):
    names = names.split()
    values = np.random.default_rng(1).uniform(1, 2, (len(names), 3, 2))
    result, axes = run(write(dict(zip(names, values)))), len(names) // 2
    assert result["position"] == pytest.approx(unit * values[:axes, -1].T, rel=1e-6)
    assert result["velocity"] == pytest.approx(values[axes:, -1].T, rel=1e-6)
    with h5py.File(tmp_path / "out/final.h5") as file:
        assert file.attrs["geometry"] == geometry


def test_a_whole_vector_in_any_letter_case(run, write_histories, tmp_path):
    position = np.arange(12.).reshape(3, 2, 2)
    result = run(write_histories(tmp_path / "in.h5", **GAS, Position=position))
    assert result["position"].tolist() == position[-1].tolist()


@pytest.mark.parametrize("name, setting", [
    ("Fe_abundance", "species_columns"), ("metallicity", "species_columns"), ("dm", "mass_column"),
    ("Ni", "species_columns"),
    ("location", "position_columns"), ("Ne", "electron_density_column")])
def test_a_column_that_seems_to_matter_is_asked_about(run, refused, write, name, setting):
    source = write({name: [0.5, 0.25]})
    assert f'"{name}" may be' in (message := refused(source)) and f"input.{setting}" in message
    assert f"Left unread: {name}." in run(source, **{f"input__{setting}": "none"})["said"]


def test_an_unusual_identifier_is_asked_about(run, refused, write):
    source = write({"cell_id": [7, 4]})
    assert "input.tag_column=cell_id" in refused(source)
    assert run(source, input__tag_column="cell_id")["tag"].tolist() == [4, 7]


def test_a_square_array_says_which_way_it_was_read(run, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", time=TIME, temperature=np.full((3, 3), 1e6),
                             density=np.full((3, 3), 1e-24))
    assert "Each row was read as a snapshot" in run(source)["said"]


def write_files(folder, numbers):
    """As a shell lists them. A file's temperature tells its number."""
    for number in numbers:
        (folder / f"tracer{number}.txt").write_text(f"t T rho\n0 {1e6 + number} 1e-24\n")
    return sorted(folder.glob("tracer*"))


def test_the_shells_order_mismatches_no_file(run, tmp_path):
    files = write_files(tmp_path, range(1, 13))
    without_punctuation = sorted(files, key=lambda path: path.name.replace(".", ""))
    for given in files, without_punctuation:
        assert list(run(*given, ranks=2)["temperature"] - 1e6) == list(range(1, 13))
    assert list(run(*files, input__file_tags="order")["temperature"][:3] - 1e6) == [1, 10, 11]
    assert list(run(files[5], files[1], files[4])["temperature"] - 1e6) == [3, 10, 2]


def test_files_that_are_numbered_otherwise_than_a_table_are_asked_about(run, refused, tmp_path):
    files = write_files(tmp_path, [0, 1, 12])
    (tmp_path / "table").write_text("tag mass\n" + "".join(f"{n} {n + 1}\n" for n in range(13)))
    assert "input.file_tags" in refused(*files, f"--set=composition.table={tmp_path}/table")
    result = run(*files, composition__table=tmp_path / "table", input__file_tags="name")
    assert list(result["temperature"] - 1e6) == list(result["mass"] - 1) == [0, 1, 12]


def test_a_missing_filter_and_a_newer_format_are_named(refused, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", time=TIME, density=GAS["density"])
    with h5py.File(source, "a") as file:
        file.create_dataset("temperature", data=GAS["temperature"], compression="lzf")
    assert "filter 32000 (lzf)" in refused(source)
    with h5py.File(write_histories(source, **GAS)) as file:
        layout = b"\3\1" + file["temperature"].id.get_offset().to_bytes(8, "little")
    source.write_bytes(source.read_bytes().replace(layout, b"\77" + layout[1:]))  # its version
    assert '"temperature" is in a newer format' in refused(source)


def test_the_programs_own_tables_are_read(iontrace, run, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", **GAS, mass=[1e30, 2e30],
                             mass_fractions={"Fe": [1, 0.25], "O": [0, 0.75]})
    iontrace("run", source, "--out", tmp_path / "first", "--elements", "Fe")
    iontrace("export", tmp_path / "first", "--out", tmp_path / "export.csv")
    iontrace("track", tmp_path / "first", "--tags", "1,2", "--out", tmp_path / "track.csv")
    result = run(tmp_path / "track.csv", composition__table=tmp_path / "export.csv")
    assert fractions(result) == {"Fe": [1, 0.25], "O": [0, 0.75]}
    assert list(result["mass"]) == [1e30, 2e30] and list(result["temperature"]) == [3e6, 3e5]
