"""The FLASH reader, on Flash-X's own files and generated ones, against h5py."""

import json
import shutil

import h5py
import numpy as np
import pytest
from scipy.integrate import trapezoid

from flash_files import RESTART, SEDOV, read_run, usual_columns, write_dump, write_run

STATS = ("--reducers", "stats")


@pytest.fixture
def run(iontrace, tmp_path):
    """Run the statistics reducer, and give the result's directory."""
    def reduced(*arguments, **options):
        out = tmp_path / "out"
        iontrace("run", *arguments, "--out", out, "--force", *STATS, **options)
        return out
    return reduced


def final(out, name):
    with h5py.File(out / "final.h5") as file:
        return file[name][:].tolist() if name in file else None


def said(out):
    return " ".join(sum(json.loads((out / "summary.json").read_text())["messages"].values(), []))


def frame_temperatures(out):
    """The first tracer's temperature in each frame."""
    frames = [h5py.File(path) for path in sorted(out.glob("frame_*.h5"))]
    return [frame["temperature"][0] for frame in frames]


def plain(temperature=1e6, **more):
    return usual_columns([1, 2, 3], temperature, 1e-24, **more)


def assert_matches(out, dumps, axes):
    """Compare a result with (time, columns) of the snapshots that should have been read."""
    rows = {}
    for time, columns in dumps:
        for i, tag in enumerate(columns["tag"]):
            position = [columns[name][i] for name in ["posx", "posy", "posz"][:axes]]
            rows.setdefault(int(tag), []).append((time, columns["temp"][i], columns["dens"][i],
                                                  *position))
    tracers = [np.array(rows[tag]) for tag in sorted(rows)]
    assert final(out, "tag") == sorted(rows)
    assert final(out, "stats/samples") == [len(tracer) for tracer in tracers]
    assert final(out, "time") == [tracer[-1, 0] for tracer in tracers]
    assert final(out, "stats/peak_temperature") == [np.float32(t[:, 1].max()) for t in tracers]
    assert final(out, "stats/min_density") == [np.float32(t[:, 2].min()) for t in tracers]
    np.testing.assert_array_equal(final(out, "position"), np.float32(
        [t[-1, 3:] if t[-1, 0] == dumps[-1][0] else [np.nan] * axes for t in tracers]))


@pytest.mark.parametrize("directory, snapshots, ranks", [(SEDOV, 214, 2), (RESTART, 9, 3)])
def test_flash_x_output(run, directory, snapshots, ranks):
    dumps = read_run(directory)
    assert len(dumps) == snapshots
    out = run(directory, ranks=ranks)
    assert_matches(out, dumps, axes=2)
    with h5py.File(out / "final.h5") as file:
        assert file.attrs["geometry"] == "cylindrical"
        assert list(file.attrs["domain_lower"][:2]) == [0, -1.543e19]
        assert list(file.attrs["domain_upper"][:2]) == [1.543e19, 1.543e19]


@pytest.mark.parametrize("seed", range(8))
def test_random_untidy_runs(run, tmp_path, seed):
    """Restarts, lost and absent particles, empty and split dumps, shuffled rows and columns."""
    rng = np.random.default_rng(seed)
    axes, pieces = int(rng.integers(1, 4)), int(rng.choice([1, 1, 3]))
    tags = rng.choice(2**50, rng.choice([4, 300, 5000]), replace=False) + 1
    storage = [{}, {"compression": "gzip"}, {"dtype": ">f8"}][seed % 3]
    kept, step, first_step = [], 0, 1
    for number in range(9993, 10005):
        step += 1
        if kept and rng.random() < 0.2:
            step = first_step = int(rng.integers(1, step))
        present = rng.permutation(tags)[:0 if number == 9995 else len(tags) * 9 // 10]
        size = len(present)
        columns = usual_columns(present, 10**rng.uniform(3, 9, size), rng.uniform(1, 2, size),
                                rng.normal(size=(3, size)), blk=rng.choice([1, 7, -1, -3], size))
        lost = columns["blk"] < 1
        columns["temp"][lost] = np.nan
        columns = {k: np.broadcast_to(columns[k], size) for k in rng.permutation([*columns])}
        for piece, rows in enumerate(np.array_split(np.arange(size), pieces)):
            name = f"a_{f's{piece:04d}_' if pieces > 1 else ''}hdf5_part_{number}"
            write_dump(tmp_path / name, step * 1e8, {k: v[rows] for k, v in columns.items()},
                       step=step, first_step=first_step, dimensions=axes,
                       particles=int(np.sum(~lost)),
                       written=f"01-02-2027  10:00:{number % 9993:02d}.000",
                       **(storage if len(rows) else {}))
        kept = [dump for dump in kept if dump[0] < step * 1e8]
        kept.append((step * 1e8, {k: v[~lost] for k, v in columns.items()}))
    as_a_shell_lists_them = sorted(tmp_path.glob("a_*"))
    inputs = as_a_shell_lists_them if seed % 2 else [tmp_path]
    assert_matches(run(*inputs, ranks=[None, 2, 3, 5][seed // 2]), kept, axes)


@pytest.mark.parametrize("storage", [dict(chunks=(700, 4), shuffle=True, fletcher32=True),
                                     dict(chunks=(5000, 1), shuffle=True, dtype="f4"),
                                     dict(chunks=(3, 11)), dict(chunks=(700, 4), dtype=">f4")])
def test_deflated_tables_are_read_and_checked(run, iontrace, tmp_path, storage):
    rng = np.random.default_rng(1)
    temperature, density = 10**rng.uniform(3, 9, (2, 2, 5000)).astype("f4")
    folder = write_run(tmp_path / "in", [0, 1e8], temperature, density, compression="gzip",
                       position=rng.normal(size=(2, 5000, 2)).astype("f4"), **storage)
    assert_matches(run(folder, ranks=2), read_run(folder), 2)

    path = min(folder.iterdir())
    with h5py.File(path) as file:
        chunk = file["tracer particles"].id.get_chunk_info(1)
    damaged = bytearray(path.read_bytes())
    damaged[chunk.byte_offset + chunk.size // 2] ^= 0xff
    path.write_bytes(damaged)
    failed = iontrace("run", folder, "--out", tmp_path / "bad", *STATS, status=1)
    assert f"{path}: cannot read" in failed.stderr


def test_chunks_of_single_columns_give_all_that_is_needed(run, tmp_path):
    """Each snapshot is a block. The second brings no tracer, and the third one."""
    results = []
    for storage in {}, dict(chunks=(3, 1), compression="gzip"):
        folder = tmp_path / str(len(storage))
        folder.mkdir()
        for s, count in enumerate([3, 3, 4, 4, 4]):
            values = np.arange(1, count + 1) * (s + 1.0)
            columns = usual_columns(range(count), 1e6 * values, 1e-24 * values, [1e18 * values],
                                    [1e7 * values], mass=1e30 * values)
            if s == 3:
                columns = dict(reversed(columns.items()))
            write_dump(folder / f"a_hdf5_part_{s:04d}", 1e9 * s, columns, step=s + 1, **storage)
        out = run(folder, "--set", "run.block_snapshots=1")
        assert final(out, "mass") == [1e30 * factor for factor in (1, 2, 3, 12)]
        results.append((out / "final.h5").read_bytes())
    assert results[0] == results[1]


def test_several_inputs_are_one_run(run, tmp_path):
    for folder, numbers in [("b", range(0, 15)), ("a", range(15, 29))]:
        (tmp_path / folder).mkdir()
        for path in RESTART.iterdir():
            if int(path.name[-4:]) in numbers:
                shutil.copy(path, tmp_path / folder)
    last_files = [RESTART / f"snr_hdf5_part_00{number}" for number in [29, 32, 40]]
    out = run(tmp_path / "b", tmp_path / "a", *last_files)
    assert_matches(out, read_run(RESTART), axes=2)


def test_directory_with_everything_else_in_it(run, tmp_path):
    for name, time in [("a_hdf5_part_0000", 1), ("a_forced_hdf5_part_0001", 2),
                       ("a_hdf5_part_0002", 3), ("a_hdf5_chk_0000", 0), ("a_hdf5_chk_0001", 9)]:
        write_dump(tmp_path / name, time, plain(time * 1e4))
    for name in ["a.log", "flash.par", "a_hdf5_plt_cnt_0000", "._a_hdf5_part_0000",
                 "a_hdf5_part_0001.png"]:
        (tmp_path / name).write_text("no tracers here")
    assert frame_temperatures(run(tmp_path, "--every", 1)) == [1e4, 2e4, 3e4]
    for path in tmp_path.glob("a_*part_000?"):
        path.unlink()
    out = run(tmp_path)
    assert final(out, "time") == [9] * 3 and "checkpoints" in said(out)


def write_launch(directory, first_number, steps, first_step, hour, temperature):
    """One start of FLASH, which overwrites files. A dump's temperature tells where it is from."""
    for number, step in enumerate(steps, first_number):
        write_dump(directory / f"a_hdf5_part_{number:04d}", step, plain(temperature + step),
                   step=step, first_step=first_step,
                   written=hour and f"12-31-2026  {hour}:00:00.000",
                   parameters={"particlefilenumber": first_number, "cfl": float(temperature)})


@pytest.mark.parametrize("first_number, steps, first_step, hours, expected", [
    (3, [4, 5], 4, (10, 11), [101, 102, 103, 204, 205]),
    (3, [4, 5], 4, (None, None), [101, 102, 103, 204, 205]),
    (0, [1, 2], 1, (10, 11), [201, 202]),  # from scratch, and shorter
    (0, [6, 7], 6, (10, 11), [103, 104, 105, 206, 207]),  # the file number was not set
    (8, [7, 8], 7, (10, "09"), [101, 102, 103, 104, 105, 106, 207, 208]),  # the clock was set back
])
def test_files_that_a_rerun_left_behind(run, tmp_path, first_number, steps, first_step, hours,
                                        expected):
    write_launch(tmp_path, 0, range(1, 9), 1, hours[0], 100)
    write_launch(tmp_path, first_number, steps, first_step, hours[1], 200)
    assert frame_temperatures(run(tmp_path, "--every", 1)) == expected


@pytest.mark.parametrize("launches, expected", [  # each is (first number, steps, hour)
    ([(0, range(1, 8), 10)], [103, 104, 105, 106, 107]),
    ([(0, range(1, 13), None)], [108, 109, 110, 111, 112]),
    ([(0, range(1, 5), 10), (4, [5, 6, 7], 11)], [103, 104, 205, 206, 207]),
    ([(0, range(1, 5), None), (4, [5, 6, 7], None)], [103, 104, 205, 206, 207]),
    ([(0, range(1, 5), 10), (4, [5, 6, 7, 8], 11), (0, [6], 12)], [104, 205, 306]),  # goes back
    ([(0, range(1, 4), 10), (3, [4, 5], "09")], [101, 102, 103, 204, 205]),  # clock set back
])
def test_rolling_checkpoints(run, tmp_path, launches, expected):
    for launch, (first_number, steps, hour) in enumerate(launches, 1):
        for number, step in enumerate(steps, first_number):
            write_dump(tmp_path / f"a_hdf5_chk_{number % 5:04d}", step, plain(100 * launch + step),
                       step=step, first_step=steps[0],
                       written=hour and f"12-31-2026  {hour}:{step:02d}:00.000",
                       parameters={"checkpointfilenumber": first_number, "rolling_checkpoint": 5})
    assert frame_temperatures(run(tmp_path, "--every", 1)) == expected


def test_dumps_without_particles(run, refused, tmp_path):
    write_dump(tmp_path / "a_hdf5_part_0000", 0, None)
    write_dump(tmp_path / "a_hdf5_part_0002", 2, usual_columns([], [], []))
    assert "holds no tracers" in refused(tmp_path)
    write_dump(tmp_path / "a_hdf5_part_0001", 1, plain())
    out = run(tmp_path, ranks=2)
    assert final(out, "time") == [1] * 3 and final(out, "stats/samples") == [1] * 3


def test_column_names_and_units(run, refused, tmp_path):
    columns = {"tag": [1, 2], "pdens": 2, "ptemp": 3, "tion": 5, "mass": [1, 4], "posx": 6,
               "posy": 0.5, "posz": np.nan, "velx": 7, "vely": 8, "velz": np.nan}
    path = write_dump(tmp_path / "renamed.h5", 9, columns, geometry="polar")
    assert final(run(path), "temperature") == [3, 3]
    units = dict(time=10, temperature=1e3, density=0.25, length=100, velocity=2, mass=5)
    out = run(path, "--set", "input.temperature_column=TION",
              *(f"--set=input.{name}_unit={size}" for name, size in units.items()))
    expected = dict(time=90, temperature=5e3, density=0.5, position=[600, 0.5], velocity=[14, 16],
                    mass=20)
    assert {name: final(out, name)[1] for name in expected} == expected
    assert '"heat"' in refused(path, "--set", "input.temperature_column=heat")


def test_a_mass_of_one_is_no_mass(run, tmp_path):
    dump = write_dump(tmp_path / "dump", 0, plain(mass=1))
    assert final(run(dump, "--set", "mass.source=none"), "mass") is None


def test_tags_that_are_unique_only_with_cpu(run, tmp_path):
    path = write_dump(tmp_path / "dump", 0, usual_columns([1, 1, 2], 1e6, 1, cpu=[0, 3, 0]))
    assert final(run(path), "tag") == [1, 2, 3 * 10**12 + 1]


def test_columns_that_flash_does_not_refresh(run, refused, tmp_path):
    listed = {"particle_attribute_1": "dens", "particle_attribute_2": "none"}
    path = write_dump(tmp_path / "dump", 0, plain(-1), parameters=listed)
    assert 'never filled the column "temp"' in refused(path)
    assert "may still hold its first" in refused(write_dump(path, 0, plain(), parameters=listed))
    assert final(run(path, "--set", "input.temperature_column=temp"), "temperature") == [1e6] * 3
    write_dump(path, 0, plain(tele=-1), parameters={**listed, "particle_attribute_2": "temp"})
    assert '"tele" is not among' in said(run(path))


def test_the_stub_of_a_map_method_is_named(refused, tmp_path):
    listed = {"particle_attribute_1": "dens", "particle_attribute_2": "temp"}
    assert "map method" in refused(write_dump(tmp_path / "dump", 0, plain(0, dens=0),
                                              parameters=listed))


def test_a_run_in_mks_units(run, tmp_path):
    path = write_dump(tmp_path / "dump", 5, usual_columns([1], 1e6, 250, [3, 4], [6, 7], mass=8),
                      parameters={"pc_unitsbase": "MKS"})
    out = run(path, "--set", "input.velocity_unit=km/s")
    expected = dict(time=5, temperature=1e6, density=0.25, position=[300, 400],
                    velocity=[6e5, 7e5], mass=8000)
    assert {name: final(out, name)[0] for name in expected} == expected


def test_ne_may_be_neon(run, refused, tmp_path):
    path = write_dump(tmp_path / "dump", 0, plain(ne=0.25, si=0.75))
    assert "may be neon" in refused(path)
    out = run(path, "--set", "input.species_columns=ne,si")
    assert final(out, "mass_fractions/Ne") == [0.25] * 3 and "electron_density" not in said(out)


def test_flash_2_is_named(refused, tmp_path):
    with h5py.File(tmp_path / "old_hdf5_part_0000", "w") as file:
        file["particle tracers"] = np.zeros(3, [("particle_x", "f8")])
    assert "FLASH 2's format" in refused(tmp_path)


def test_a_run_whose_name_ends_like_a_piece(run, refused, tmp_path):
    for number in range(2):
        write_dump(tmp_path / f"res0128_hdf5_part_{number:04d}", number, plain())
    assert final(run(tmp_path), "stats/samples") == [2] * 3
    write_dump(tmp_path / "res0256_hdf5_part_0000", 0, plain())
    assert "more than one run" in refused(tmp_path)


@pytest.mark.parametrize("name, particles, cause", [
    ("a_s0000_hdf5_part_0000", 2, "s0001 is missing"), ("renamed", 6, "one of the 2 pieces")])
def test_a_lone_piece_is_no_dump(refused, tmp_path, name, particles, cause):
    assert cause in refused(write_dump(tmp_path / name, 0, plain(blk=[1, -3, -3]),
                                       particles=particles, parameters={"outputsplitnum": 2}))


@pytest.mark.parametrize("ranks, block", [(None, 0), (2, 1)])
def test_a_tracer_that_is_late_or_missing_is_solved_over_its_own_samples(iontrace, tmp_path, ranks,
                                                                         block):
    """The age is the trapezoid rule's, and a return is told, since the tag may be another's."""
    time, electrons = np.array([0, 1, 3, 7, 15]) * 1e9, np.array([1, 2, 16, 4, 8])
    samples = {1: [0, 1, 2, 3, 4], 2**24 + 1: [0, 1, 4], 2**32 + 1: [2, 3, 4], 2**52: [0, 1]}
    for s in range(5):
        tags = [tag for tag in samples if s in samples[tag]]
        write_dump(tmp_path / f"a_hdf5_part_{s:04d}", time[s],
                   usual_columns(tags, 1e6, 1e-24, n_e=electrons[s]))
    out = tmp_path / "out"
    iontrace("run", tmp_path, "--out", out, "--elements", "H", "--set",
             f"run.block_snapshots={block}", "--set", "input.between=linear", ranks=ranks)
    assert final(out, "tag") == list(samples)
    assert final(out, "ionization_age") == pytest.approx(
        [trapezoid(electrons[own], time[own]) for own in samples.values()], rel=1e-6)
    assert "after an absence (1)" in said(out) and "reused" in said(out)


def without(name):
    return {key: value for key, value in plain().items() if key != name}


@pytest.mark.parametrize("time, columns, options, cause", [
    (3, without("temp"), {}, "has no temperature column"),
    (3, without("dens"), {}, "has no density column"),
    (3, without("tag"), {}, "has no tag column"),
    (3, without("posy"), {}, "has no position column"),
    (3, plain([1e6, np.nan, 1e6]), {}, "tag 2: the temperature is NaN"),
    (3, plain(dens=[1, 1, np.inf]), {}, "tag 3: the density is infinite"),
    (3, plain(1e300), {}, "too large for single precision"),
    (3, {**plain(), "tag": [1, 2.5, 3]}, {}, "2.5 is not a whole number"),
    (3, {**plain(), "tag": [1, 2, 2]}, {}, "tags are reused"),
    (3, {**plain(), "tag": [1, 2, 2**24 + 3]}, {"dtype": "f4"}, "rounds numbers above 2^24"),
    (np.nan, plain(), {}, "the time is NaN"),
    (3, None, {"particles": 3}, "counts 3 particles"),
    (3, plain(), {"dimensions": 3}, "not one run"),
])
def test_a_bad_file_is_named(refused, tmp_path, time, columns, options, cause):
    write_run(tmp_path, np.arange(5), np.full((5, 3), 1e6), 1e-24)
    write_dump(tmp_path / "run_hdf5_part_0003", time, columns, **options)
    message = refused(tmp_path, ranks=2)
    assert "run_hdf5_part_0003" in message and cause in message


@pytest.mark.parametrize("share", [0, 0.01, 0.99])
def test_a_cut_off_file_is_named(refused, tmp_path, share):
    write_run(tmp_path, np.arange(3), np.full((3, 300), 1e6), 1e-24)
    path = tmp_path / "run_hdf5_part_0002"
    path.write_bytes(path.read_bytes()[:int(path.stat().st_size * share)])
    message = refused(tmp_path, ranks=2)
    assert str(path) in message and "cannot be opened as HDF5" in message


def test_an_absurd_size_is_refused(refused, tmp_path):
    with h5py.File(write_dump(tmp_path / "dump", 0, plain()), "r+") as file:
        del file["tracer particles"]
        file.create_dataset("tracer particles", (10**12, 11), "f8", chunks=(100, 11))
    assert "far more than the file holds" in refused(tmp_path / "dump")


@pytest.mark.parametrize("names, particles, cause", [
    ([], 3, "has no FLASH particle files"),
    (["a_hdf5_plt_cnt_0000"], 3, "plot files hold no tracers"),
    (["a_hdf5_part_0000", "b_hdf5_part_0001"], 3, "more than one run"),
    (["a_s0000_hdf5_part_0000", "a_s0002_hdf5_part_0000"], 6, "s0001 is missing"),
    (["a_s0000_hdf5_part_0000", "a_s0001_hdf5_part_0000"], 9, "s0002 is missing"),
])
def test_a_directory_that_is_not_one_whole_run(refused, tmp_path, names, particles, cause):
    for name in names:
        write_dump(tmp_path / name, 0, plain(), particles=particles)
    assert cause in refused(tmp_path, ranks=2)


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_tracer_keeps_its_first_mass(run, tmp_path, ranks):
    for number in range(6):
        write_dump(tmp_path / f"a_hdf5_part_{number:04d}", number, plain(mass=number + 2))
    assert final(run(tmp_path, ranks=ranks), "mass") == [2] * 3


@pytest.mark.parametrize("passive", [1, 2])
def test_active_particles_are_no_gas(run, refused, tmp_path, passive):
    """They come last, after more rows than are looked at in a file of one type."""
    cell = np.arange(50 * 50 + 4)
    is_tracer = cell < 50 * 50
    position = (cell % 50 + 0.5) / 50, (cell // 50 % 50 + 0.5) / 50
    columns = usual_columns(cell + 1, 1e6, 2, position, mass=np.where(is_tracer, 1, 2e34),
                            type=np.where(is_tracer, passive, 3 - passive))
    assert sum(final(run(write_dump(tmp_path / "dump", 0, columns), ranks=2), "mass")) == (
        pytest.approx(2, rel=1e-5))
    dump = write_dump(tmp_path / "dump", 0, {**columns, "mass": 5})
    assert "input.particle_type=N" in refused(dump)
    assert final(run(dump, "--set", f"input.particle_type={3 - passive}"), "mass") == [5] * 4


@pytest.mark.parametrize("setup, weight, factor", [
    ("Snr -auto", 0.61, 55.845 / 27 / 0.61), ("Snr -auto", 55.845 / 27, 1),
    ("Snr -auto +mg", None, 1), ("Snr --with-unit=physics/Eos/EosMain/Multigamma", None, 1)])
def test_a_mixtures_equation_of_state_is_not_corrected_again(run, tmp_path, setup, weight, factor):
    """It shows in the setup call, or in pressures that are those of the gas's own weight."""
    pressure = {"pres": 1e-24 * 1.380649e-16 * 1e6 / (weight * 1.66054e-24)} if weight else {}
    dump = write_dump(tmp_path / "dump", 0, plain(ni56=1, **pressure),
                      parameters={"eos_singlespeciesa": 0.61})
    with h5py.File(dump, "a") as file:
        file["sim info"] = np.array([(9, setup.ljust(400))], [("file format version", "i4"),
                                                              ("setup call", "S400")])
    assert final(run(dump), "temperature") == pytest.approx([1e6 * factor] * 3, rel=1e-5)
