"""Users' reducers: the example, built against the public headers alone, and faulty copies of it."""

import os
import re
import shlex
import shutil
import subprocess

import h5py
import numpy as np
import pytest

from conftest import ROOT
from flash_files import usual_columns, write_dump, write_run
from gadget_files import random_gas, write_snapshots
from runs import OFTEN, results, summary

EXAMPLE = (ROOT / "examples/reducer/dwell.c").read_text()
TIME = 1e9 * np.cumsum(np.random.default_rng(1).random(20))
TEMPERATURE = 10**np.random.default_rng(2).uniform(6, 8, (20, 100))


def build(folder, source=EXAMPLE, header=None):
    """Compile dwell.so, and return the options that load it. `header` is (file, old, new)."""
    headers = shutil.copytree(ROOT / "include/iontrace", folder / "include/iontrace")
    if header:
        name, old, new = header
        (headers / name).write_text((headers / name).read_text().replace(old, new))
    (folder / "dwell.c").write_text(source)
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-Iinclude",
                    "dwell.c", "-o", "dwell.so"], cwd=folder, check=True)
    return "--set", f"reducer.dwell.library={folder}/dwell.so"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reducers")


@pytest.fixture(scope="module")
def dwell(folder):
    return build(folder)


@pytest.fixture(scope="module")
def files(folder):
    run = write_run(folder / "flash", TIME, TEMPERATURE, np.full_like(TEMPERATURE, 1e-24))
    return sorted(run.iterdir())


def test_the_example_runs_from_a_config(iontrace, folder, dwell, files, tmp_path):
    assert EXAMPLE.count("\n") < 80
    config = folder / "dwell.ini"
    config.write_text("[reducer dwell]\nThreshold = 3e7\nlibrary = dwell.so\n")
    printed = iontrace("run", *files, "--out", tmp_path / "a", "--config", config).stdout
    expected = np.diff(TIME) @ (TEMPERATURE[:-1] > 3e7)
    with h5py.File(tmp_path / "a/final.h5") as result:
        assert result["dwell_time"][:] == pytest.approx(expected)
        assert "ions" in result
    assert "above 3e+07 K" in printed
    assert summary(tmp_path / "a")["dwell"]["longest_s"] == pytest.approx(expected.max())
    iontrace("run", *files, "--out", tmp_path / "b", "--config", tmp_path / "a/config.ini", ranks=2)
    assert results(tmp_path / "a") == results(tmp_path / "b")


def test_its_settings_are_listed(iontrace, dwell):
    assert "threshold = 1e7" in iontrace("run", *dwell, "--list-settings").stdout


def test_it_may_call_all_that_its_headers_declare(iontrace, tmp_path):
    headers = "".join((ROOT / f"include/iontrace/{name}.h").read_text()
                      for name in ("settings", "report", "elements"))
    calls = re.findall(r"^(?!static)\w.*\b(itr_\w+)\(", headers, re.MULTILINE)
    assert len(calls) > 10
    iontrace("run", *build(tmp_path, f"{EXAMPLE}void *calls[] = {{{', '.join(calls)}}};"),
             "--list-settings")


def test_it_resumes_only_as_it_began(iontrace, refusal, dwell, files, tmp_path):
    alone = (*dwell, "--reducers", "dwell")
    iontrace("run", *files, "--out", tmp_path / "whole", *alone)
    iontrace("run", *files[:10], "--out", tmp_path / "out", *alone, *OFTEN)
    resume = ("run", *files, "--out", tmp_path / "out", "--resume")
    assert "reducer.dwell.threshold = 10000000" in refusal(
        *resume, *alone, "--set", "reducer.dwell.threshold=5")
    assert "run.reducers = dwell" in refusal(*resume)
    iontrace(*resume, *alone, ranks=2)
    assert summary(tmp_path / "out")["resumed_snapshots"] == 10
    assert results(tmp_path / "out") == results(tmp_path / "whole")


def test_results_and_checkpoints_load_no_code(iontrace, refusal, files, tmp_path):
    noisy = build(tmp_path, EXAMPLE + '__attribute__((constructor)) static void hello(void)'
                                      '{ fputs("loaded!", stderr); }')
    out = tmp_path / "out"
    assert "loaded!" in iontrace("run", *files, "--out", out, *noisy, "--reducers", "dwell",
                                 *OFTEN).stderr
    assert not iontrace("track", out, "--tags", 1, "--out", tmp_path / "track.csv").stderr
    assert not iontrace("info", out).stderr
    assert "loaded!" not in refusal("run", *files, "--out", out, "--resume")


@pytest.mark.parametrize("setting, cause", [
    ("reducer.dwell.treshold=1", 'did you mean "reducer.dwell.threshold"'),
    ("reducer.dwell.threshold=-1", "must be a number from 0 up"),
    ("reducer.dwell.library=missing.so", "missing.so: cannot open"),
    (f"reducer.dwell.library={__file__}", "invalid ELF header"),
    ("reducer.other.key=1", "reducer.other.library is missing"),
    ("reducer.stats.library=dwell.so", "a built-in reducer has that name")])
def test_bad_settings_are_refused(refused, dwell, files, setting, cause):
    assert cause in refused(*files, *dwell, "--set", setting)


@pytest.mark.parametrize("header, cause", [
    (("reducer.h", "ITR_REDUCER_VERSION = ", "ITR_REDUCER_VERSION = 98 + 0 * "),
     "dwell.so: was built for version 98 of the reducer interface"),
    (("block.h", "ITR_MAX_KEPT = ", "ITR_MAX_KEPT = 1 + "), "headers of another version")])
def test_other_versions_are_refused(refused, files, tmp_path, header, cause):
    assert cause in refused(*files, *build(tmp_path, header=header), ranks=2)


def test_a_reducer_from_before_the_shape_grew_still_runs(iontrace, files, tmp_path):
    header = (ROOT / "include/iontrace/reducer.h").read_text()
    added = header[header.index("    itr_composition_use composition;"):
                   header.index("} itr_reducer_shape;")]
    iontrace("run", *files, "--out", tmp_path / "out", "--reducers", "dwell",
             *build(tmp_path, header=("reducer.h", added, "")))
    with h5py.File(tmp_path / "out/final.h5") as result:
        assert result["dwell_time"][:] == pytest.approx(np.diff(TIME) @ (TEMPERATURE[:-1] > 1e7))


@pytest.fixture(scope="module")
def summing(tmp_path_factory):
    """The example, made to sum the second of the columns that are kept."""
    source = EXAMPLE.replace("tracer->was_hot ? time - tracer->last_time_s : 0",
                             "block->kept[1][s * block->stride + t]")
    return *build(tmp_path_factory.mktemp("summing"), source), "--reducers", "dwell"


@pytest.mark.parametrize("kind", ["histories", "text", "flash", "gadget"])
def test_kept_columns_reach_it_from_files(iontrace, refusal, write_histories, summing, tmp_path,
                                          kind):
    """They may be zero or negative, and are not repaired."""
    gas, source = random_gas(np.random.default_rng(3), 4, 6), tmp_path / "in"
    divergence = np.random.default_rng(4).integers(-3, 3, (4, 6)).astype(float)
    gas.temperature[3, 5] = gas.density[3, 5] = divergence[3, 5] = np.nan
    columns = dict(temp=gas.temperature, dens=gas.density, DivV=divergence, ye=0 * divergence)
    if kind == "histories":
        write_histories(source, time=gas.time, **columns)
    elif kind == "text":
        rows = np.broadcast_arrays(gas.tag, gas.time[:, None], *columns.values())
        np.savetxt(source, np.reshape(rows, (6, -1)).T, header=f"id time {' '.join(columns)}")
    elif kind == "flash":
        source.mkdir()
        for s, time in enumerate(gas.time):
            write_dump(source / f"a_hdf5_part_{s:04d}", time, usual_columns(
                gas.tag, 0, 0, **{name: values[s] for name, values in columns.items()}), step=s + 1)
    else:
        for s, path in enumerate(sorted(write_snapshots(source, gas).iterdir())):
            with h5py.File(path, "a") as file:
                rows = file["PartType0/ParticleIDs"][:] - 1
                for name in "DivV", "ye":
                    file[f"PartType0/{name}"] = columns[name][s, rows]
    keep = "--set", "filter.keep=ye,divv"
    iontrace("pack", source, "--out", tmp_path / "store", *keep)
    for arguments, ranks in ((source, *keep), 2), ((tmp_path / "store",), None):
        iontrace("run", *arguments, "--out", tmp_path / "out", "--force", *summing, ranks=ranks)
        with h5py.File(tmp_path / "out/final.h5") as result:
            assert list(result["dwell_time"]) == list(np.nansum(divergence, axis=0))
        assert 'no column "pres", which filter.keep names' in refusal(
            "info", arguments[0], "--set", "filter.keep=pres")


def test_resuming_notices_an_edited_kept_column(iontrace, refusal, write_histories, summing,
                                                tmp_path):
    source = write_histories(tmp_path / "in.h5", time=TIME, temperature=TEMPERATURE,
                             **dict.fromkeys(["density", "a", "b"], 1e-30 * TEMPERATURE))
    run = "run", source, "--out", tmp_path / "out", *summing, *OFTEN, "--set", "filter.keep=a,b"
    iontrace(*run)
    with h5py.File(source, "a") as file:
        file["b"][3, 7] = -1
    assert "another input" in refusal(*run, "--resume")


@pytest.mark.parametrize("old, new, cause", [
    ("ITR_EXPORT_REDUCER(", "#define NOTHING(...)\nNOTHING(", "holds no reducer"),
    ('.name = "dwell"', '.name = "linger"', 'is called "linger"'),
    ('.key = "reducer.dwell.', '.key = "', "named like reducer.dwell.my_key"),
    ('"1e7"', '"hot"', "a default is wrong"),
    ("sizeof(state),", "12,", "multiple of 8"),
    (".emit = emit,", "", "lacks their list or .emit"),
    ('"dwell_time"', '"stats"', 'collides with "stats/samples"')])
def test_faulty_reducers_are_refused(refused, files, tmp_path, old, new, cause):
    assert old in EXAMPLE
    assert cause in refused(*files, *build(tmp_path, EXAMPLE.replace(old, new)))
