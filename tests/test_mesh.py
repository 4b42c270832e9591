"""Mesh dumps as an input: formats, seeding, ranks, resuming, and files that are not right."""

import json
import os
import shutil
import signal

import h5py
import numpy as np
import pytest
import sedov
from flash_files import usual_columns, write_dump
from mesh_files import PLOTS, tile, write_athena, write_flash, write_pluto
from runs import results, start, summary, wait_until
from sedov import DENSITY, KELVIN, LENGTH, UNITS

FACES = [np.linspace(0, 1, 9), np.linspace(0, 2, 13)]
TIMES = [0, 0.25, 0.5]
STATS = ("--reducers", "stats")


def drift(t, x, y, _):
    return {"rho": 1 + x + y * y, "p": 0.1 + 0.1 * x * t, "v": [0.1 * x, 0.2 * y, 0.3]}


def athena_run(folder, flow=drift, name="run.out1", times=TIMES, faces=FACES, **options):
    folder.mkdir(exist_ok=True)
    for n, time in enumerate(times):
        write_athena(folder / f"{name}.{n:05d}.athdf", time, flow, tile(faces, [4, 4]), **options)
    return folder


def flash_run(
    folder, flow=drift, name="run_hdf5_plt_cnt", times=TIMES, first=0, first_step=1, **options
):
    folder.mkdir(exist_ok=True)
    for n, time in enumerate(times, first):
        write_flash(
            folder / f"{name}_{n:04d}",
            time,
            flow,
            tile(FACES, [4, 4]),
            step=1 + int(100 * time),
            first_step=first_step,
            **options,
        )
    return folder


@pytest.fixture
def run(iontrace, tmp_path):
    """Run inputs in code units. Gives the final datasets in order of position, and the summary."""

    def go(*arguments, units=UNITS):
        out = tmp_path / "result"
        text = iontrace("run", *arguments, "--out", out, "--force", *STATS, *units).stdout
        with h5py.File(out / "final.h5") as final:
            order = np.lexsort(np.round(final["position"][:] / LENGTH, 5).T)
            found = {}
            final.visititems(
                lambda name, item: found.update(
                    {name: item[:][order]} if isinstance(item, h5py.Dataset) else {}
                )
            )
        return {**found, "summary": summary(out), "text": " ".join(text.split())}

    return go


def magnetized(*place):
    return {**drift(*place), "Bcc1": 0.3, "Bcc2": place[1], "Bcc3": -0.2}


FORMATS = {
    "plot files": flash_run,
    "checkpoints": lambda folder: flash_run(folder, name="run_hdf5_chk", dtype="f8"),
    "no temperature": lambda folder: flash_run(folder, leave_out=["temp"]),
    "compressed": lambda folder: flash_run(folder, dtype=">f4", storage={"compression": "gzip"}),
    "primitive": athena_run,
    "conserved": lambda folder: athena_run(folder, magnetized, conserved=True, gamma=1.4),
    "dbl": lambda folder: write_pluto(folder, TIMES, drift, FACES),
    "flt, many files": lambda folder: write_pluto(
        folder, TIMES, drift, FACES, kind="flt", single_file=False, endian="big"
    ),
    "dbl.h5": lambda folder: write_pluto(folder, TIMES, drift, FACES, kind="dbl.h5"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_its_cells(run, tmp_path, name):
    folder = FORMATS[name](tmp_path / "run")
    (folder / "athinput.run").write_text("<job>\nproblem_id = run # name\n<hydro>\ngamma = 1.4\n")
    got = run(folder)
    x, y = got["position"].T / LENGTH
    gas = drift(0.5, x, y, 0)
    assert np.allclose(np.unique(x.round(5)), np.arange(0.5, 8) / 8) and len(x) == 96
    assert np.allclose(got["density"] / DENSITY, gas["rho"], rtol=1e-6)
    assert np.allclose(got["temperature"] / KELVIN, gas["p"] / gas["rho"], rtol=1e-5)
    assert np.allclose(got["velocity"].T * sedov.TIME / LENGTH, gas["v"][:2], rtol=1e-5)
    assert np.allclose(got["mass"] / DENSITY / LENGTH**2, gas["rho"] / 48, rtol=1e-5)


def test_parameter_files_need_agree_only_in_what_is_used(iontrace, tmp_path):
    folder = athena_run(tmp_path / "run")
    text = "problem_id = run\n" + "".join(
        f"{side}x{axis}_bc = periodic\n" for side in "io" for axis in "12")
    (folder / "athinput.run").write_text(text + "tlim = 1\n")
    (folder / "athinput.restart").write_text(text + "tlim = 2\n")
    command = "run", folder, "--out", tmp_path / "result", "--force", *STATS, *UNITS
    summary = " ".join(iontrace(*command).stdout.split())
    assert "No parameter file" not in summary and "1 cm deep" in summary
    (folder / "athinput.restart").write_text(text.replace("periodic", "outflow"))
    error = iontrace(*command, status=1).stderr
    assert "athinput.run" in error and "athinput.restart" in error


def test_pluto_without_its_second_axis_and_with_staggered_fields(run, tmp_path):
    def flow(t, r, _, z):
        return {"rho": 1 + z, "p": 1, "v": [0, 5, 0.1 * z]}

    folder = write_pluto(
        tmp_path / "run", TIMES, flow, [FACES[0], np.array([0, 1.0]), FACES[1]], geometry="POLAR"
    )
    (folder / "dbl.out").write_text(
        (folder / "dbl.out").read_text().replace("little", "little Bx1s Bx3s")
    )
    for path in folder.glob("*.dbl"):
        path.write_bytes(bytes(8 * (9 * 12 + 8 * 13)) + path.read_bytes())
    got = run(folder)
    assert np.allclose(got["velocity"][:, 1] * sedov.TIME, 0.1 * got["position"][:, 1])
    assert got["mass"].sum() == pytest.approx(4 * np.pi * DENSITY * LENGTH**3, rel=1e-6)


def test_species_and_scalars_give_the_composition(run, tmp_path):
    def species(t, x, *rest):
        return {**drift(t, x, *rest), "he4": x, "ni56": 1 - x}

    got = run(flash_run(tmp_path / "flash", species))
    assert np.allclose(got["mass_fractions/Fe"], 1 - got["position"][:, 0] / LENGTH, atol=1e-6)

    def scalars(t, x, y, z):
        return {**drift(t, x, y, z), "r0": x / 2, "r1": y / 4}

    folder = athena_run(tmp_path / "athena", scalars, conserved=True)
    assert "Not read: s0, s1" in run(folder, "--set", "input.gamma=1.6667")["text"]
    got = run(
        folder,
        "--set",
        "input.gamma=1.6667",
        "--set",
        "input.species_columns=s0:Fe",
        "--set",
        "scalar.s1.mass_fractions=O:0.75,Si:0.25",
        "--set",
        "trace.remainder=H:1",
    )
    x, y = got["position"].T / LENGTH
    for element, share in {
        "Fe": x / 2,
        "O": 3 * y / 16,
        "Si": y / 16,
        "H": 1 - x / 2 - y / 4,
    }.items():
        assert np.allclose(got[f"mass_fractions/{element}"], share, atol=1e-6), element


def leaves_of(path):
    """The mass and temperature of each leaf cell of a cylindrical plot file, with h5py alone."""
    with h5py.File(path) as file:
        box, leaf = file["bounding box"][:].astype("f8"), file["node type"][:] == 1
        r = np.linspace(box[:, 0, 0], box[:, 0, 1], 9, axis=1)
        volume = (
            np.pi * np.diff(r**2)[:, None, None, :] * (np.diff(box[:, 1]) / 8)[:, :, None, None]
        )
        return (file["dens"][:] * volume)[leaf].ravel(), file["temp"][:][leaf].ravel()


def test_masses_sum_to_the_meshs_also_in_a_sample(run):
    mass, temperature = leaves_of(PLOTS / "snr_hdf5_plt_cnt_0002")
    whole = run(PLOTS, "--set", "trace.dump=2", units=())
    assert whole["summary"]["snapshots"] == 3 and np.allclose(
        np.sort(whole["mass"]), np.sort(mass), rtol=1e-5
    )

    some = run(PLOTS, "--set", "trace.dump=2", "--tracers", 1000, units=())
    hot = some["temperature"] > 1e5
    assert len(hot) == 1000 and hot.sum() > 850 > 2 * 1000 * (temperature > 1e5).mean() * 0.9
    assert some["mass"].sum() == pytest.approx(mass.sum(), rel=1e-6)
    assert some["mass"][hot].sum() == pytest.approx(mass[temperature > 1e5].sum(), rel=1e-6)

    def emission(got):
        return (got["mass"] * got["density"])[got["temperature"] > 1e5].sum()

    assert emission(some) == pytest.approx(emission(whole), rel=0.03)


def test_a_region_or_a_list_of_positions(run, refused, tmp_path):
    folder = athena_run(tmp_path / "run")
    got = run(folder, "--set", f"trace.where=x < {LENGTH / 2} and density > {2.01 * DENSITY}")
    x, y = np.meshgrid(np.arange(0.5, 4) / 8, np.arange(0.5, 12) / 6)
    assert len(got["tag"]) == (x + y * y > 1.01).sum()
    assert "no cell that meets trace.where" in refused(folder, *UNITS, "--set", "trace.where=x < 0")

    table = tmp_path / "places.csv"
    table.write_text("y [pc], x [pc]\n6, 1.8\n3, 3\n")
    got = run(folder, "--set", f"trace.positions={table}")
    assert list(got["tag"]) == [2, 1] and np.allclose(
        got["position"] / LENGTH, [[0.5, 0.5], [0.3, 1]], atol=1e-4
    )
    table.write_text("x y\n0.3 1\n0.3 2.5\n")
    assert "places.csv:3: y is 2.5, but the mesh reaches from 0 to 2" in refused(
        folder, *UNITS, "--set", f"trace.positions={table}"
    )


SMALL = (
    PLOTS,
    "--tracers",
    9000,
    "--set",
    "trace.dump=6",
    "--elements",
    "O",
    "--every",
    4,
    "--set",
    "composition.mass_fractions=O:1",
)


@pytest.fixture(scope="module")
def plain(iontrace, tmp_path_factory):
    out = tmp_path_factory.mktemp("mesh") / "plain"
    iontrace("run", *SMALL, "--out", out, "--threads", 1)
    assert not (out / "paths.partial").exists() and len(results(out)) == 3
    return out


def test_bits_do_not_depend_on_ranks_threads_or_a_store(iontrace, plain, tmp_path):
    iontrace("run", *SMALL, "--out", tmp_path / "many", "--threads", 2, ranks=3)
    assert results(tmp_path / "many") == results(plain)
    assert (
        summary(tmp_path / "many")["trace"]["age_change"] == summary(plain)["trace"]["age_change"]
    )
    iontrace("pack", *SMALL[:5], "--every", 4, "--out", tmp_path / "store", ranks=2)
    iontrace("run", tmp_path / "store", *SMALL[5:], "--out", tmp_path / "stored")
    assert results(tmp_path / "stored") == results(plain)


def test_a_run_that_is_stopped_or_killed_while_tracing_resumes(iontrace, refusal, plain, tmp_path):
    out = tmp_path / "result"
    for left in 5, 4, 3:
        assert f"with {left} dumps left to trace; --resume goes on" in refusal(
            "run",
            *SMALL,
            "--out",
            out,
            "--resume",
            "--stop-after",
            "1e-6",
            ranks=2 if left == 4 else None,
        )
    process = start("run", *SMALL, "--out", out, "--resume", "--set", "checkpoint.seconds=1e-9")
    head = (out / "paths.partial").open("rb", buffering=0)
    wait_until(
        lambda: (
            os.pread(head.fileno(), 8, 8) < (3).to_bytes(8, "little") or process.poll() is not None
        )
    )
    process.send_signal(signal.SIGKILL)
    process.communicate()
    head.close()
    iontrace("run", *SMALL, "--out", out, "--resume")
    assert results(out) == results(plain) and not (out / "paths.partial").exists()
    assert summary(out)["trace"]["age_change"] == summary(plain)["trace"]["age_change"]


def test_following_and_added_dumps_are_refused(iontrace, refusal, tmp_path):
    folder, out = athena_run(tmp_path / "run"), tmp_path / "result"
    assert "each new dump would change them all" in refusal(
        "run", folder, "--out", out, "--follow", status=2
    )
    iontrace("run", folder, "--out", out, *STATS, *UNITS)
    athena_run(folder, times=[*TIMES, 0.75])
    assert "a new one changes them all" in refusal(
        "run", folder, "--out", out, *STATS, *UNITS, "--resume"
    )
    iontrace("run", folder, "--out", out, *STATS, *UNITS, "--resume", "--set", "trace.dump=2")


def test_info_and_plan_know_the_dumps(iontrace):
    text = " ".join(iontrace("info", PLOTS).stdout.split())
    assert "FLASH mesh Tracers 14208 Snapshots 13" in text and "222 blocks on 2 levels" in text
    plan = json.loads(iontrace("plan", PLOTS, "--json", "--trial", 0.1, *STATS).stdout)
    assert (plan["tracers"], plan["snapshots"]) == (14208, 13) and plan["seconds"]["trace"] > 0


def test_flash_restarts_forced_files_and_gaps(run, tmp_path):
    folder = flash_run(tmp_path / "run", times=[0, 0.25, 0.5, 0.6])
    flash_run(folder, name="run_forced_hdf5_plt_cnt", times=[0.95])
    assert run(folder)["summary"]["snapshots"] == 5

    flash_run(folder, times=[0.45, 0.8], first=5, first_step=30)
    for got in run(folder), run(*sorted(folder.iterdir())):
        assert (
            got["summary"]["snapshots"] == 4
            and got["summary"]["input"]["superseded_snapshots"] == 2
        )
        assert "skips 1" in got["text"] and "forced_hdf5_plt_cnt_0000 is left out" in got["text"]


def test_tracers_and_then_the_longest_usable_series_come_first(run, refused, tmp_path):
    folder = flash_run(tmp_path / "run", leave_out=["vely"])
    assert 'has no variable "vely", only: dens, pres' in refused(folder)
    flash_run(folder, name="run_hdf5_chk", times=TIMES[::2])
    assert "A series of 3 dumps is passed over for one of 2" in run(folder)["text"]
    flash_run(folder, name="other_hdf5_chk")
    assert "more than one run" in refused(folder)
    for n in 0, 1:
        write_dump(
            folder / f"run_hdf5_part_{n:04d}", n * 1e9, usual_columns([1], 1e6, 1e-24, [1e18, 1e18])
        )
    assert run(folder, units=())["summary"]["tracers"] == 1


def cut(path):
    path.write_bytes(path.read_bytes()[:-100])


def edit(path, name, value):
    with h5py.File(path, "a") as file:
        if name in file.attrs:
            file.attrs[name] = value
        else:
            file[name][(0,) * file[name].ndim] = value


MIDDLE = "run.out1.00001.athdf"
FAULTS = [
    ("primitive", lambda d: cut(d / MIDDLE), f"{MIDDLE}: cannot be opened as HDF5"),
    ("primitive", lambda d: edit(d / MIDDLE, "prim", np.nan), f"{MIDDLE}: the density is NaN"),
    ("primitive", lambda d: edit(d / MIDDLE, "Time", 0.75), "has an earlier time than"),
    ("primitive", lambda d: edit(d / MIDDLE, "x1f", -0.5), "overlap or leave gaps"),
    (
        "primitive",
        lambda d: edit(d / MIDDLE, "RootGridSize", [8, 12, 4]),
        "is a slice or a sum along x3",
    ),
    (
        "primitive",
        lambda d: edit(d / MIDDLE, "Coordinates", "kerr-schild"),
        'unknown geometry "kerr-schild"',
    ),
    (
        "primitive",
        lambda d: edit(d / MIDDLE, "Coordinates", "cylindrical"),
        "is 2D polar with pressures, but",
    ),
    (
        "primitive",
        lambda d: [path.unlink() for path in d.glob("*[12].athdf")],
        "takes at least two",
    ),
    ("conserved", lambda d: None, "give input.gamma"),
    (
        "plot files",
        lambda d: cut(d / "run_hdf5_plt_cnt_0002"),
        "cnt_0002: cannot be opened as HDF5",
    ),
    (
        "plot files",
        lambda d: flash_run(d, times=[0.25], first=1, leave_out=["dens"]),
        'cnt_0001: has no variable "dens"',
    ),
    (
        "plot files",
        lambda d: flash_run(d, parameters={"outputsplitnum": 2}),
        "one piece of a split dump",
    ),
    (
        "dbl",
        lambda d: cut(d / "data.0002.dbl"),
        "data.0002.dbl: has 3740 bytes, but grid.out and dbl.out call for 3840",
    ),
    (
        "dbl",
        lambda d: shutil.copy(d / "data.0002.dbl", d / "data.0003.dbl"),
        "has no whole line in dbl.out",
    ),
    ("dbl", lambda d: cut(d / "grid.out"), "the grid.out beside it is damaged"),
    ("dbl.h5", lambda d: (d / "grid.out").unlink(), "grid.out"),
    ("flt, many files", lambda d: cut(d / "prs.0001.flt"), "prs.0001.flt: is cut short"),
]


@pytest.mark.parametrize("name, harm, message", FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_named(refused, tmp_path, name, harm, message):
    folder = FORMATS[name](tmp_path / "run")
    harm(folder)
    assert message in refused(folder, *UNITS, ranks=2 if "NaN" in message else None)
    assert (
        not list(tmp_path.glob("refused/*.h5"))
        and not (tmp_path / "refused/paths.partial").exists()
    )


def test_units_are_asked_for(run, refused, tmp_path):
    folder = athena_run(tmp_path / "run")
    assert "states no unit of length" in refused(folder)
    assert "states no unit of time" in refused(folder, *UNITS[:4])
    assert "give two of the three" in refused(folder, *UNITS, "--set", "input.velocity_unit=1 km/s")
    by_velocity = run(
        folder, units=(*UNITS[:4], "--set", f"input.velocity_unit={LENGTH / sedov.TIME}")
    )
    assert np.allclose(by_velocity["temperature"], run(folder)["temperature"], rtol=1e-6)
    heavier = run(folder, "--set", "input.mu=0.64")["temperature"]
    assert np.allclose(heavier, by_velocity["temperature"] * 0.64 / 0.61, rtol=1e-6)


def test_tracing_settings_are_not_silently_ignored(iontrace, write_histories, tmp_path):
    path = write_histories(
        tmp_path / "own.h5", time=[0, 1e10], temperature=[[1e7], [1e7]], density=[[1e-24], [1e-24]]
    )
    for name, options in ("plain", ()), ("few", ("--tracers", 100)):
        iontrace("run", path, "--out", tmp_path / name, *STATS, *options)
        said = json.dumps(summary(tmp_path / name)["messages"])
        assert said.count("it is for mesh dumps") == bool(options)


def test_a_list_of_radii(run, tmp_path):
    (tmp_path / "radii").write_text("# r [pc]\n1.5\n3\n")
    folder = write_pluto(tmp_path / "run", TIMES, drift, FACES[:1], geometry="SPHERICAL")
    got = run(folder, "--set", f"trace.positions={tmp_path / 'radii'}")
    assert np.allclose(got["density"] / DENSITY, [1.25, 1.5], rtol=1e-4)
