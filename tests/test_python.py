"""The Python package, against the command and the files that it writes."""

import concurrent.futures
import copy
import os
import pickle
import re
import signal
import subprocess
import sys
import textwrap

import astropy.units as u
import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from conftest import ROOT, TIMEOUT_S
from made_responses import write_telescope
from python_package import FOLDER, itr

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEDOV = ROOT / "examples/sedov/flash"
YEAR = 31557600.0


def shocked(seed=1, samples=40, tracers=7):
    """Histories with every optional field."""
    random = np.random.default_rng(seed)
    time = np.cumsum(random.uniform(1, 30, samples)) * YEAR
    behind = np.arange(samples)[:, None] > random.integers(2, samples - 2, tracers)
    iron = random.uniform(0.1, 0.9, tracers)
    return dict(
        time=time, temperature=np.where(behind, 10 ** random.uniform(6, 8.5, tracers), 1e4),
        density=np.where(behind, 4, 1) * random.uniform(0.9e-24, 1.1e-24, behind.shape),
        mass=random.uniform(1e30, 1e31, tracers), tag=random.permutation(tracers) * 1000 + 5,
        position=random.normal(0, 1e18, (samples, tracers, 3)),
        velocity=random.normal(0, 1e8, (samples, tracers, 3)),
        mass_fractions={"O": 1 - iron, "Fe": iron})


def stored(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}


def assert_same_bits(result, expected):
    assert sorted(result) == sorted(expected)
    for name, values in expected.items():
        assert (result[name].dtype, result[name].shape) == (values.dtype, values.shape), name
        assert result[name].tobytes() == values.tobytes(), name


def python(script, cwd=None):
    return subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], text=True, cwd=cwd,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            env={**os.environ, "PYTHONPATH": str(FOLDER)})


@pytest.fixture(scope="module")
def sedov(iontrace, tmp_path_factory):
    out = tmp_path_factory.mktemp("sedov") / "result"
    iontrace("run", SEDOV, "--out", out, "--elements", "O,Fe")
    return out


@pytest.mark.parametrize("tracers, dtype, settings", [
    (1, np.float64, {}), (2100, np.float32, {"run.reducers": "ionization,stats"}),
    (7, np.float64, {"electrons.temperature": "gas", "nei.solver": "cvode"})])
def test_solve_gives_the_commands_bits(iontrace, write_histories, tmp_path, tracers, dtype,
                                       settings):
    arrays = shocked(tracers=tracers)
    arrays["temperature"] = arrays["temperature"].astype(dtype)
    iontrace("run", write_histories(tmp_path / "in.h5", **arrays), "--out", tmp_path / "out",
             *(f"--set={key}={value}" for key, value in settings.items()), ranks=2)
    result = itr.solve(**arrays, settings=settings)
    assert_same_bits(result, stored(tmp_path / "out/final.h5"))
    with h5py.File(tmp_path / "out/final.h5") as file:
        assert result.time == file.attrs["time"] and result.tracers == tracers
        assert {name: result.units(name) for name in result} == {
            name: file[name].attrs["units"] for name in result}


def test_run_gives_the_commands_bits_in_memory_and_on_disk(sedov, tmp_path):
    expected = stored(sedov / "final.h5")
    assert_same_bits(itr.open(sedov), expected)
    assert_same_bits(itr.run(SEDOV, config=sedov / "config.ini"), expected)
    itr.run([SEDOV], tmp_path / "out", elements=["O", "Fe"], threads=3, every=200)
    assert (tmp_path / "out/final.h5").read_bytes() == (sedov / "final.h5").read_bytes()
    assert itr.open(tmp_path / "out/frame_000200.h5").time < itr.open(sedov).time
    with pytest.raises(itr.Error, match="already holds a result"):
        itr.run(SEDOV, tmp_path / "out")


def test_mesh_dumps_are_traced_without_a_directory(iontrace, tmp_path, capfd):
    plots = ROOT / "examples/sedov/plots"
    iontrace("run", plots, "--out", tmp_path / "out", "--elements", "O", "--sample", 0.1)
    result = itr.run(plots, elements="O", sample=0.1)
    assert_same_bits(result, stored(tmp_path / "out/final.h5"))
    assert capfd.readouterr() == ("", "")


def test_solve_writes_a_directory_that_the_command_reads(iontrace, tmp_path):
    result = itr.solve(**shocked(), out=tmp_path / "out", every=13)
    assert len(list((tmp_path / "out").glob("frame_*.h5"))) == 4
    assert_same_bits(result, itr.solve(**shocked()))
    assert "7" in iontrace("info", tmp_path / "out").stdout


@pytest.mark.parametrize("beside", ["", "[1]", '{"messages": 1}'])
def test_a_result_file_opens_away_from_its_directory(sedov, tmp_path, beside):
    (tmp_path / "summary.json").write_text(beside)
    (tmp_path / "copy.h5").write_bytes((sedov / "final.h5").read_bytes())
    result = itr.open(tmp_path / "copy.h5")
    assert (result.summary, result.config) == ({}, "") and "1152 tracers" in repr(result)


def test_a_run_does_not_depend_on_the_one_before():
    choices = [dict(elements="Fe"), dict(elements="O"), dict(elements="Fe", tolerance=2e-5)]
    arrays = {**shocked(), "density": None, "electron_density": 1}
    first = [itr.solve(**arrays, **choice) for choice in choices]
    for index in (2, 2, 0, 0, 1):
        assert_same_bits(itr.solve(**arrays, **choices[index]), first[index])


@pytest.mark.parametrize("lay_out", [
    np.asfortranarray, lambda values: values[::-1].copy()[::-1], lambda values: values.tolist(),
    lambda values: np.repeat(values, 2, axis=-1)[..., ::2], np.ma.masked_invalid,
    lambda values: values.astype(values.dtype.newbyteorder())])
def test_the_layout_of_arrays_does_not_matter(lay_out):
    arrays = shocked()
    others = {name: lay_out(each) for name, each in arrays.items() if name != "mass_fractions"}
    assert_same_bits(itr.solve(**{**arrays, **others}), itr.solve(**arrays))


def test_what_tracers_or_samples_share_is_given_once():
    time, temperature = np.arange(3) * 1e10, np.array([10**4, 10**7, 2 * 10**7])
    density, place = np.array([[1e-24, 2e-24, 3e-24]]), np.eye(3) * 1e18
    assert_same_bits(
        itr.solve(time, temperature[:, None], density, mass=1e33, position=place,
                  mass_fractions={"Fe": 1}),
        itr.solve(time, np.tile(temperature, (3, 1)).T * 1.0, np.tile(density, (3, 1)),
                  mass=[1e33] * 3, position=[place] * 3, mass_fractions={"Fe": np.ones(3)}))
    assert_same_bits(itr.solve(time[:2], np.full((2, 3), 1e7), density[0]),
                     itr.solve(time[:2], 1e7, density))
    assert itr.solve(time, temperature, 1e-24, mass=1, position=place)["position"].tolist() == [
        np.float32(place[-1]).tolist()]


def test_quantities_are_converted():
    arrays = shocked()
    plain = itr.solve(**arrays, settings={"initial.max_temperature": 1.160451812e4})
    table = Table({"time": arrays["time"] / YEAR * u.yr})
    other = itr.solve(
        table["time"], (arrays["temperature"] * u.K).to(u.eV, u.temperature_energy()),
        (arrays["density"] * u.g / u.cm**3).to(u.Msun / u.pc**3), tag=arrays["tag"],
        mass=[(each * u.g).to(u.Msun) for each in arrays["mass"]],
        position=(arrays["position"] * u.cm).to(u.lyr),
        velocity=arrays["velocity"] / 1e5 * u.km / u.s,
        mass_fractions={name: 100 * x * u.percent for name, x in arrays["mass_fractions"].items()},
        settings={"initial.max_temperature": 1 * u.eV})
    for name in ("mean_charge/Fe", "electron_temperature", "mass", "position", "velocity"):
        np.testing.assert_allclose(other[name], plain[name], rtol=1e-3)  # the solver's tolerance
    assert other.quantity("electron_density").unit == u.cm**-3
    assert all(other.quantity(name).shape == other[name].shape for name in other)


@pytest.mark.parametrize("change, error, words", [
    (dict(time=np.arange(40.)[::-1]), itr.Error, r"time goes back at time\[1\]"),
    (dict(time=np.arange(40) * u.cm), itr.Error, '"time" .*"cm"'),
    (dict(time=np.arange(40) * u.volt), TypeError, "time is in V"),
    (dict(time=np.arange(40) * u.s, settings={"input.time_unit": "yr"}), ValueError, "one way"),
    (dict(time=np.arange(39.)), itr.Error, "39 times"),
    (dict(time=[]), itr.Error, "list of 1 to"),
    (dict(time=1.0), itr.Error, "list of 1 to"),
    (dict(temperature=np.full((7, 40), 1e7)), itr.Error, r"\(times, tracers\)"),
    (dict(temperature=np.full((40, 7), np.inf)), itr.Error, "snapshot 0: tag .*temperature"),
    (dict(temperature=np.full((40, 7), "hot")), TypeError, "real numbers"),
    (dict(temperature=np.full((40, 40), 1e7), density=np.ones(40)), ValueError, "may run along"),
    (dict(temperature=None), itr.Error, "no temperature"),
    (dict(density=None), itr.Error, "no density"),
    (dict(density=1 / u.cm**3), itr.Error, "no mass density"),
    (dict(tag=np.full(7, 2**63, np.uint64)), ValueError, "too large"),
    (dict(tag=np.ones(7, int)), itr.Error, "tag 1 "),
    (dict(mass_fractions={"Xx": 1}), itr.Error, "not an element"),
    (dict(element="Fe"), TypeError, "elements"),
    (dict(settings={"nei.solvr": "fast"}), itr.UsageError, 'did you mean "nei.solver"'),
    (dict(settings={"nei.solver\0": "fast"}), itr.UsageError, "null character"),
    (dict(threads=-1), itr.UsageError, "run.threads"),
    (dict(every=10), itr.UsageError, "output.every needs a directory"),
    (dict(reducers="ionization,map"), itr.UsageError, "map works on a result's files"),
])
def test_bad_input_is_an_exception(change, error, words):
    with pytest.raises(error, match=words):
        itr.solve(**{**shocked(), **change})


def test_the_summary_is_shown_and_its_warnings_are_raised(tmp_path):
    (tmp_path / "<b>.txt").write_text("time T[K] ne <i>\n0 1e4 1 0\n1e11 1e7 1 0\n")
    result = itr.run(tmp_path / "<b>.txt", tmp_path / "<out>", elements="Fe")
    assert "&lt;out&gt;" in result._repr_html_() and "<out>" not in result._repr_html_()
    assert all(word in repr(result) for word in ("1 tracer", "solar", "ions/*"))
    with pytest.warns(itr.RunWarning, match="sample") as caught:
        sample = itr.solve(**shocked(tracers=50), sample=0.5)
    assert caught[0].filename == __file__
    assert sample.summary["tracers"] == sample.tracers < 50 and "sample = 0.5" in sample.config


def test_maps_are_the_commands(iontrace, sedov, tmp_path):
    iontrace("map", sedov, "--quantity", "column/Fe/24", "--project", "60,45", "--pixels", 64,
             "--region", "-3pc,9pc,-4pc,4pc", "--out", tmp_path / "command.fits")
    for result in itr.open(sedov), itr.run(SEDOV, elements="O,Fe"):
        made = result.map("column/Fe/24", project=(60, 45), pixels=64, region=[-3, 9, -4, 4] * u.pc)
        np.testing.assert_allclose(made, fits.getdata(tmp_path / "command.fits"), rtol=1e-6)
        assert made.unit == "cm^-2" and made.data.shape == (len(made.y), len(made.x))
        np.testing.assert_allclose(made.extent[:2], ([-3, 9] * u.pc).to_value(u.cm))
        np.testing.assert_allclose(made.x, (made.x_edges[1:] + made.x_edges[:-1]) / 2)
    assert made._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(FileExistsError):
        made.write(tmp_path / "command.fits")
    profile = result.map("mean_charge/Fe", profile=True)
    assert profile.data.shape == profile.x.shape and "y" not in profile
    with pytest.raises(itr.UsageError, match='did you mean "project"'):
        result.map(projct=60)


def test_a_distribution_puts_each_tracer_in_its_bin():
    result = itr.solve(**shocked())
    made = result.distribution("mass", over="electron_temperature", dex=0.5)
    expected, _ = np.histogram(np.log10(result["electron_temperature"]), made.x_edges,
                               weights=result["mass"])
    np.testing.assert_allclose(made.data, expected, atol=1e-12 * expected.max())
    assert made.unit == "g" and made.data.sum() == pytest.approx(result["mass"].sum())


def test_a_profile_over_mass_has_an_axis_of_mass(sedov):
    with itr.open(sedov) as result:
        made = result.map("mean_charge/Fe", profile=True, over="mass")
        total = result.quantity("mass")[result["time"] == result.time].sum()
    assert u.isclose(made.quantity("x_edges")[-1], total, rtol=1e-3)


def test_spectra_are_the_commands(iontrace, sedov, tmp_path):
    iontrace("spectrum", sedov, "--band", "0.5:7", "--bins", 300, "--log-bins",
             "--out", tmp_path / "command.txt")
    with itr.open(sedov) as result:
        made = result.spectrum(band=(0.5, 7), bins=300, log_bins=True)
    made.write(tmp_path / "python.txt")
    assert (tmp_path / "python.txt").read_text() == (tmp_path / "command.txt").read_text()
    energy, per_kev = np.loadtxt(tmp_path / "command.txt", unpack=True)
    np.testing.assert_allclose(made.energy, energy, rtol=1e-10)  # the digits that are printed
    np.testing.assert_allclose(made.data / np.diff(made.energy_edges), per_kev, rtol=1e-8)
    assert made.quantity("data").unit == u.photon / u.s and 0 < made.lines.sum() < made.data.sum()
    with pytest.raises(itr.UsageError, match="closed"):
        result.spectrum()


@pytest.mark.filterwarnings("error::astropy.units.UnitsWarning")
def test_an_observer_given_as_quantities_is_the_commands(iontrace, sedov, tmp_path):
    _, arf, _, rmf = write_telescope(tmp_path)
    typed = ("--distance", "3kpc", "--nh", "5e21", "--circle", "2arcmin", "--band", "0.5:2")
    observer = dict(distance=3 * u.kpc, nh=5e25 / u.m**2, circle=120 * u.arcsec,
                    band=[500, 2000] * u.eV)
    result = itr.open(sedov)
    iontrace("spectrum", sedov, *typed, "--arf", arf, "--rmf", rmf, "--exposure", "100ks",
             "--out", tmp_path / "x.pha")
    made = result.spectrum(**observer, arf=arf, rmf=rmf, exposure=100 * u.ks)
    np.testing.assert_allclose(made.counts, fits.getdata(tmp_path / "x.pha")["COUNTS"], rtol=1e-5)
    assert made.counts.sum() > 0
    iontrace("lines", sedov, *typed, "--out", tmp_path / "lines.csv")
    lines = result.lines(**observer)
    _, *written = np.loadtxt(tmp_path / "lines.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose([lines.flux, lines.centroid, lines.width, lines.equivalent_width],
                               written, rtol=1e-5)
    assert lines.quantity("flux").unit == u.photon / u.s / u.cm**2


def test_absent_samples_are_nan_or_masked():
    arrays = {name: shocked()[name] for name in ("time", "temperature", "density")}
    absent = np.zeros((40, 7), bool)
    absent[30:, 2] = True
    masked = {name: np.ma.array(arrays[name], mask=absent) for name in ("temperature", "density")}
    result = itr.solve(arrays["time"], **masked)
    filled = {name: values.filled(np.nan) for name, values in masked.items()}
    assert_same_bits(result, itr.solve(arrays["time"], **filled))
    shorter = itr.solve(**{name: values[:30] for name, values in arrays.items()})
    assert result["time"][2] == shorter.time
    np.testing.assert_array_equal(result["ions/Fe"][2], shorter["ions/Fe"][2])


def test_plain_numbers_are_believed_to_be_cgs():
    assert itr.solve([0, 1], [0.5, 2], electron_density=1)["temperature"] == 2


def test_a_track_has_the_result_of_each_shorter_run(tmp_path):
    arrays = {**shocked(), "position": None, "velocity": None}
    track = itr.solve(**arrays, elements="Fe", track=[3005, 1005, 3005]).track
    assert track["tag"].tolist() == [1005] * 40 + [3005] * 40
    for samples in 1, 25, 40:
        shorter = {name: arrays[name][:samples] for name in ("time", "temperature", "density")}
        result = itr.solve(**{**arrays, **shorter}, elements="Fe")
        for name in "ions/Fe", "electron_temperature", "time":
            np.testing.assert_array_equal(track[name][samples - 1::40], result[name][[1, 3]])
    track.write(tmp_path / "track.csv")
    assert len((tmp_path / "track.csv").read_text().splitlines()) == 81
    of_files = itr.run(SEDOV, tmp_path / "out", elements="O", every=99, track=300).track
    assert len(of_files["time"]) == 214
    with pytest.raises(itr.Error, match="no tracer has the tag 6"):
        itr.solve(**arrays, track=[6])


def test_other_quantities_are_computed_when_asked_for():
    result = itr.solve(**shocked())
    np.testing.assert_array_equal(result["ions/Fe/24"], result["ions/Fe"][:, 24])
    np.testing.assert_allclose(result["mass/Fe"], result["mass"] * result["mass_fractions/Fe"])
    assert result.units("mass/Fe") == "g" and result.get("ions/Zn") is None
    with pytest.raises(KeyError, match="charge"):
        result["charge/Fe"]


def test_every_option_of_the_commands_is_known(iontrace):
    for kind in "map", "distribution", "spectrum", "lines":
        typed = set(re.findall(r"^  --([\w-]+)", iontrace(kind, "--help").stdout, re.M))
        assert {name.replace("_", "-") for name in itr.options(kind)} == typed - {
            "out", "force", "frames"}
    assert itr.__version__ == iontrace("--version").stdout.split()[1]


def test_copies_and_pickles_cannot_outlive_the_library_object():
    result = itr.solve(**shocked())
    assert_same_bits(pickle.loads(pickle.dumps(dict(result))), result)
    assert copy.copy(itr.solve(**shocked()))["tag"].size == 7
    with pytest.raises(TypeError, match="dict"):
        pickle.dumps(result)


def test_python_threads_take_turns():
    expected = [itr.solve(**shocked(seed)) for seed in range(8)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda seed: itr.solve(**shocked(seed)), range(8)))
    for result, alone in zip(together, expected):
        assert_same_bits(result, alone)


def test_a_users_reducer_gets_further_columns(tmp_path):
    source = (ROOT / "examples/reducer/dwell.c").read_text()
    (tmp_path / "dwell.c").write_text(source.replace("history[ITR_TEMPERATURE]", "kept[0]"))
    subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", f"-I{ROOT}/include",
                    "dwell.c", "-o", "dwell.so"], cwd=tmp_path, check=True)
    result = itr.solve([0, 10, 30, 60], 1e4, 1e-24, columns={"field": [-1, 7, 7, 0]}, settings={
        "reducer.dwell.threshold": 5, "reducer.dwell.library": tmp_path / "dwell.so"})
    assert result["dwell_time"].tolist() == [50]


def test_the_manuals_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    made = {}
    for code in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text()):
        exec(code, made)
    result, spectrum = made["result"], made["spectrum"]
    assert result["di/Fe"] < 0 and result["electron_temperature"] < result["temperature"]
    assert made["quick"]["mean_charge/Fe"] > result["mean_charge/Fe"]
    assert spectrum.unit == "photons/s" and 0 < spectrum.lines.sum() < spectrum.data.sum()
    assert all((tmp_path / name).exists() for name in ("track.png", "seen.png", "spectrum.fits"))


def test_it_is_silent_leaves_signals_and_files_alone_and_survives_a_fork(tmp_path):
    process = python("""
        import ctypes, multiprocessing, os, re, threading, numpy as np

        def caught():
            return re.findall("SigCgt.*", open("/proc/self/status").read())

        def solve(_=None):
            return iontrace.solve([0, 1e11], np.full((2, 600), 1e6), 1e-24, elements="O", threads=2)

        def count(_):
            return solve().tracers

        threading.Thread(target=int).start()  # the C library catches a signal for its threads
        before = caught(), dict(os.environ)
        import iontrace
        descriptors = solve() and os.listdir("/proc/self/fd")
        assert solve().summary["threads"] == 2
        assert (caught(), dict(os.environ)) == before and not os.listdir()
        assert os.listdir("/proc/self/fd") == descriptors
        started = ctypes.c_int()
        iontrace._library.lib.MPI_Initialized(ctypes.byref(started))
        assert not started.value
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(count, range(2)) == [600, 600]
        """, cwd=tmp_path)
    assert process.communicate(timeout=TIMEOUT_S) == ("", "") and process.returncode == 0


def test_ctrl_c_stops_a_run_and_the_next_one_works():
    process = python("""
        import signal, threading, time, numpy as np, iontrace

        def announce():
            while time.process_time() < before + 0.3:  # which only the run uses up
                time.sleep(0.01)
            print("solving", flush=True)

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        temperature = 10 ** np.random.default_rng(1).uniform(5, 8, 10**6)
        before = time.process_time()
        try:
            threading.Thread(target=announce).start()
            iontrace.solve(np.arange(10**6) * 1e9, temperature, np.full((1, 10**4), 1e-24),
                           threads=2)  # days of work
        except KeyboardInterrupt:
            print(iontrace.solve([0, 1e11], 1e6, 1e-24).tracers)
        """)
    try:
        assert process.stdout.readline() == "solving\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=TIMEOUT_S) == ("1\n", "")
    finally:
        process.kill()
