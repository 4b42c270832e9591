"""The readers of histories and text, and `iontrace info`."""

import h5py
import numpy as np
import pytest
from scipy import constants

from flash_files import RESTART, write_run

STATS = ("--reducers", "stats")


@pytest.fixture
def run(iontrace, tmp_path):
    """Run the statistics reducer, and give a function that reads a dataset of the result."""
    def reduced(*arguments, **options):
        iontrace("run", *arguments, "--out", tmp_path / "out", "--force", *STATS, **options)

        def dataset(name):
            with h5py.File(tmp_path / "out/final.h5") as file:
                return file[name][:].tolist()
        return dataset
    return reduced


@pytest.mark.parametrize("seed, shape, storage", [
    (0, (70, 4100), dict(dtype="f4")),
    (1, (70, 4100), dict(dtype="f8", compression="gzip")),
    (2, (1500, 150), dict(dtype=">f4", chunks=(1500, 1))),
    (3, (9, 2), dict(dtype="f2", chunks=(1, 2))),
    (4, (1, 7), dict(dtype=np.longdouble)),
    (5, (70000, 1), dict(dtype="i4")),
    (7, (150, 4101), dict(dtype="f8", chunks=(45, 7), compression="gzip")),
])
def test_histories_in_any_storage(run, tmp_path, seed, shape, storage):
    rng = np.random.default_rng(seed)
    tag = rng.choice(2**62, shape[1], replace=False)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        time = file["time"] = np.cumsum(rng.random(shape[0]))
        file["tag"] = tag
        mass = file["mass"] = rng.random(shape[1])
        position = file["position"] = rng.normal(size=(*shape, 3))
        temperature, density = (
            file.create_dataset(name, data=rng.uniform(1, 6e4, shape), **storage)[:].astype("f4")
            for name in ["temperature", "density"])
    result, order = run(tmp_path / "in.h5", ranks=[None, 2, 3][seed % 3]), np.argsort(tag)
    for name, expected in {"tag": tag, "mass": mass, "position": position[-1].astype("f4"),
                           "stats/peak_time": time[temperature.argmax(0)],
                           "stats/peak_temperature": temperature.max(0),
                           "stats/min_density": density.min(0)}.items():
        assert result(name) == expected[order].tolist(), name


@pytest.mark.parametrize("change, cause", [
    (dict(time=[0, 2, 1]), "time goes back at time[2]"),
    (dict(time=[0, 1]), "has 2 times"),
    (dict(time=None), "has no time column"),
    (dict(density=None), "has no density column"),
    (dict(density=np.ones((2, 3))), '"density" must have the shape'),
    (dict(density=[[1, 1], [1, np.nan], [1, 1]]), "snapshot 1: tag 8: the density is NaN"),
    (dict(density=np.full((3, 2), np.inf, "f4")), "tag 7: the density is infinite"),
    (dict(density=np.full((3, 2), 1e-60)), "too small for single precision"),
    (dict(temperature=np.full((3, 2), b"hot")), "does not hold real numbers"),
    (dict(tag=np.float32([7, 2**24 + 3])), "rounds numbers above 2^24"),
    (dict(density=np.full((3, 2), -24.)), "the density is never positive"),
    (dict(ne=np.zeros((3, 2))), "the electron_density is never positive"),
    (dict(temperature=[[1, 1], [1, 9.97e36], [1, 1]]), "tag 8: the temperature is a fill value"),
    (dict(mass=[1, -1]), "tag 8: the mass is negative"),
    (dict(mass_fractions={"Xx": [1, 1]}), "is not an element"),
    (dict(mass_fractions={"Fe": [1, 0.5]}), "sum to 0.5"),
])
def test_bad_histories(refused, write_histories, tmp_path, change, cause):
    datasets = {"time": [0, 1, 2], "tag": [7, 8], "temperature": np.ones((3, 2)),
                "density": np.ones((3, 2)), **change}
    datasets = {name: values for name, values in datasets.items() if values is not None}
    path = write_histories(tmp_path / "in.h5", **datasets)
    message = refused(path, ranks=2)
    assert str(path) in message and cause in message


@pytest.mark.parametrize("text", [
    "time temperature density\n0 1e4 2\n90 2.5e6 0.5\n",
    "# time, temperature, density\n0 1e4 2 # start\n\n  90\t2.5e6   0.5",
    "\ufeffTIME,Temp,RHO\r\n0,1e4,2\r\n,,\r\n90,2.5e6,0.5\r\n",
    "Run 7: time and temperature\r\rt\tT\trho\r0\t1.0D+04\t2\r90\t2.5D+06\t.5\r",
    'sep=;\n"time";"note";"temperature";"density";\n0;"a;b";10000;2;\n90;;2500000;0,5;\n',
    "time temp dens\n0.1-100 1.0D+04 2 ! start\n# time temp dens\n90 2.5e6 0.5\n",
    ",density,time,temperature\n0,2,0,1e4\n1,0.5,90,2.5e6\n",
    "time temperature density\n# time in s, temperature in K\n0 1e4 2\n90 2.5e6 0.5\n",
    "# time T rho\n# ID = 0\n0 1e4 2\n90 2.5e6 0.5\n",
    "# time T rho\n# run of May\n0 1e4 2\n90 2.5e6 0.5\n",
    "# time T rho\n# seconds kelvin kg/m3\n0 1e4 2000\n90 2.5e6 500\n",
    "time_min,Temperature_K,density_kg_m3\n0,1e4,2000\n1.5,2.5e6,500\n",
    "time,T,rho\n0,1e4,2\n30,NA,NA\n40,-999,-999\n90,2.5e6,0.5\nnan,nan,nan\n99,,",
    "time (min) T [K] density (kg m^-3)\n0 1e4 2000\n1.5 2.5e6 500\n",
    "time,temperature,density\nmin,K,g/cm^3\n0,1e4,2\n1.5,2.5e6,0.5\n",
    "# time temperature density\n# min K g/cm3\n0 1e4 2\n1.5 2.5e6 0.5\n",
    "| time | temp | dens |\n|---|---|---|\n| 0 | 1e4 | 2 |\n| 90 | 2.5e6 | 0.5 |\n",
    "time\u00a0temp\u00a0dens\n0 1e4 2\ntime\u00a0temp\u00a0dens\n90 2.5e6 0.5\n",
])
def test_text_as_people_save_it(run, tmp_path, text):
    (tmp_path / "tracer").write_bytes(text.encode())
    result = run(tmp_path / "tracer")
    expected = {"tag": [1], "stats/samples": [2], "time": [90], "temperature": [2.5e6],
                "stats/min_temperature": [1e4], "density": [0.5], "stats/max_density": [2]}
    assert {name: result(name) for name in expected} == expected


@pytest.mark.parametrize("text, cause", [
    ("", "is empty"),
    ("0 1e4 2\n1 1e4 2\n", "header line"),
    ("a b c\n0 1e4 2\n", "has no temperature column, only: a, b, c"),
    ("time temp dens\n", "has no rows"),
    ("time temp temp dens\n0 1 2 3\n", "both named"),
    ("time temp dens\n0 x y\n1 1e4 2\n", "line 2"),
    ("time temp dens\n0 1e4 2\n1 1e4\n", "line 3 has 2 values"),
    ("time,temp,dens\n0,1e4,2\n1,hot,2\n", 'line 3: "hot"'),
    ("time,temp,dens\n0,1e4,2\n#N/A,1e5,2\n2,1e4,2\n", 'line 3: "#N/A"'),
    ("time,temp,dens\n#DIV/0!,1e5,2\n2,1e4,2\n", "line 2"),
    ("time temp dens\n0 1e4 2\n1 nan 2\n", "line 3: tag 1: the temperature is NaN"),
    ("time temp dens\n1 1e4 2\n0 1e4 2\n", "line 3: time goes back"),
    ("time;temp;dens\n0;10,000;2\n", "decimals or thousands"),
    ("time;temp;dens\n0;10.000;2,5\n", "thousands separators"),
    ("# t T rho\n0 1e4 2\n# t rho T\n1 2 1e4\n", "line 3 is a header with another order"),
    ("t[s],T,rho\n0,1e4,2\n#t[yr],T,rho\n1,1e4,2\n", "line 3 is a header"),
    ("time[jiffy] temp dens\n0 1e4 2\n", 'unknown unit "jiffy"'),
    ("time temp dens[cm^-3]\n0 1e4 2\n", "no mass density"),
    ("id time temp dens\n1 0 1e4 2\n2 1 1e4 2\n3 2 1e4 2\n", "seems to number the rows"),
    ("no time temp dens\n1 0 1e4 2\n2 0 1e4 2\n1 1 1e4 2\n2 1 1e4 2\n", "several rows for each"),
    ("time temp dens\n0 1e4 0.000\n1 1e4 0.000\n", "the density is never positive"),
    ("time temp dens\n0 1e4 2\n1 1e4 -999\n", "line 3: tag 1: the density is a fill value"),
])
def test_bad_text(refused, tmp_path, text, cause):
    (tmp_path / "tracer").write_text(text)
    message = refused(tmp_path / "tracer")
    assert str(tmp_path / "tracer") in message and cause in message


@pytest.mark.parametrize("ranks", [None, 2, 5])
def test_text_tracers_have_their_own_times(run, tmp_path, ranks):
    rng = np.random.default_rng(ranks or 1)
    tables = [np.column_stack([np.cumsum(rng.random(n)) * 10**rng.uniform(0, 9),
                               rng.uniform(1e4, 1e8, n), rng.random(n)])
              for n in [1, *rng.integers(2, 3000, 3)]]
    paths = [tmp_path / f"{i}.txt" for i in range(len(tables))]
    for path, table in zip(paths, tables):
        np.savetxt(path, table, header="time temperature electron_density")
    result = run(*paths, ranks=ranks)
    assert result("tag") == [1, 2, 3, 4]
    assert result("stats/samples") == [len(table) for table in tables]
    assert result("time") == [table[-1, 0] for table in tables]
    assert result("stats/peak_time") == [table[table[:, 1].argmax(), 0] for table in tables]


YEAR, KEV, PROTON = 31557600, constants.kilo * constants.e / constants.k, 1e3 * constants.m_p


def test_histories_state_their_units(run, refused, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for name, values, unit in [("time", [2], "yr"), ("temperature", [[3]], "keV"),
                                   ("density", [[4]], np.bytes_("kg m**-3")), ("mass", [5], "kg"),
                                   ("position", [[[6]]], "km"), ("velocity", [[[7]]], "code")]:
            file.create_dataset(name, data=np.float32(values)).attrs["units"] = unit
    assert '"velocity" has the unknown unit "code"' in refused(tmp_path / "in.h5")
    result = run(tmp_path / "in.h5", "--set", "input.velocity_unit=10 km/s")
    for name, cgs in dict(time=2 * YEAR, temperature=3 * KEV, density=4e-3, mass=5e3, position=6e5,
                          velocity=7e6).items():
        assert np.ravel(result(name)) == pytest.approx([cgs], rel=1e-6), name


def test_inputs_that_do_not_go_together(run, refused, tmp_path):
    tagged = "tag t T rho\n5 0 1 1"
    for name, text in dict(a=tagged, b=tagged, c="t T ne\n0 1 1").items():
        (tmp_path / name).write_text(text)
    assert "duplicate tag 5" in refused(tmp_path / "a", tmp_path / "b", ranks=2)
    assert "same fields" in refused(tmp_path / "a", tmp_path / "c", ranks=2)
    assert "one format" in refused(tmp_path / "a", RESTART)
    assert "No such file" in refused(tmp_path / "absent")
    assert run(tmp_path / "a")("tag") == [5]


def test_info_describes_an_input_once(iontrace):
    printed = iontrace("info", RESTART, ranks=2).stdout
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    for line in ["Format FLASH", "Snapshots 9", "Time 0 to 1985 yr",
                 "Tracers 200 at most: 200 at first, 169 at last",
                 "Geometry 2D cylindrical, 0 to 5.001 pc by -5.001 to 5.001 pc"]:
        assert lines.count(line) == 1


def test_info_describes_a_result(iontrace, refusal, tmp_path):
    flash = write_run(tmp_path / "flash", [0, 1, 2], np.full((3, 5), 1e6), 1e-24)
    iontrace("run", flash, "--out", tmp_path / "result", "--every", 1, *STATS)
    for path in [tmp_path / "result", tmp_path / "result/frame_000001.h5"]:
        words = " ".join(iontrace("info", path).stdout.split())
        assert "Tracers 5" in words and "peak_temperature" in words
        assert ("Frames 3" in words) == path.is_dir()
        assert "is a result" in refusal("run", path, "--out", tmp_path / "again", *STATS)
