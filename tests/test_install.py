"""What `make install` left, as outside programs use it. `make test` installs it for these tests."""

import os
import re
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

from conftest import PROGRAM, ROOT, TIMEOUT_S
from plugin_hosts import host

PREFIX = PROGRAM.parent.parent / "tests/installed"
INSTALLED = PREFIX / "bin/iontrace"
EXAMPLES = PREFIX / "share/iontrace/examples"

pytestmark = pytest.mark.skipif("MPI_LIBS" not in os.environ, reason="needs make's variables")


def shell(line, folder):
    """What a command prints, once make's variables are put into it."""
    path = f"{PREFIX}/lib/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
    done = subprocess.run(line.format_map(os.environ), shell=True, cwd=folder, timeout=TIMEOUT_S,
                          capture_output=True, text=True,
                          env={**os.environ, "PKG_CONFIG_PATH": path})
    assert done.returncode == 0, f"{done.args}\n{done.stdout}{done.stderr}"
    return done.stdout


def flags(package):
    return f"$({{PKG_CONFIG}} --cflags --libs {package})"


def test_main_job_with_a_users_reducer(iontrace, tmp_path):
    shell(f"{{CC}} -shared -fPIC {EXAMPLES}/dwell.c $({{PKG_CONFIG}} --cflags iontrace) "
          "-o dwell.so", tmp_path)
    installed = dict(program=INSTALLED, cwd=tmp_path)
    iontrace("run", ROOT / "examples/sedov/flash", "--out", "result", "--elements", "Fe",
             "--config", PREFIX / "share/iontrace/configs/quick-look.ini",
             "--set", "reducer.dwell.library=dwell.so", ranks=2, **installed)
    iontrace("map", "result", "--quantity", "di/Fe", "--out", "fe.png", **installed)
    assert (tmp_path / "fe.png").read_bytes().startswith(b"\x89PNG")
    with h5py.File(tmp_path / "result/final.h5") as result:
        assert any("dwell" in name for name in result)


def test_solver_example_agrees_with_cvode(iontrace, write_histories, tmp_path):
    shell(f"{{CC}} {{CFLAGS}} {EXAMPLES}/shock.c {flags('iontrace')} -o shock", tmp_path)
    time, charge = np.loadtxt(shell("./shock", tmp_path).splitlines(), unpack=True)
    assert charge[0] < 2 and charge[-1] > 20
    ones = np.ones((2, 1))
    write_histories(tmp_path / "shock.h5", time=time[[0, 3]], temperature=2e7 * ones,
                    electron_density=ones)
    iontrace("run", "shock.h5", "--out", "result", "--elements", "Fe", "--solver", "cvode",
             "--set", "initial.max_temperature=1e7", cwd=tmp_path)
    with h5py.File(tmp_path / "result/final.h5") as result:
        # The tolerance of each fraction, times the few ions that share the iron.
        assert charge[3] == pytest.approx(result["mean_charge/Fe"][0], abs=2e-3)


@pytest.mark.parametrize("link", [flags("iontrace"), (
    f"{PREFIX}/lib/libiontrace.a -Wl,--as-needed {flags('--static iontrace')}")],
    ids=["shared", "static"])
def test_library_example_gives_the_commands_bits(iontrace, write_histories, link, tmp_path):
    shell(f"{{CC}} {{CFLAGS}} {EXAMPLES}/shocks.c {link} -o shocks", tmp_path)
    printed = shell("./shocks", tmp_path)
    write_histories(tmp_path / "shocks.h5", time=np.array([0, 100, 101, 1000]) * 31557600.0,
                    temperature=[[1e4, 1e4]] * 2 + [[5e6, 4e7]] * 2,
                    electron_density=[[1, 1]] * 2 + [[4, 4]] * 2, mass=[1, 1])
    iontrace("run", "shocks.h5", "--out", "result", "--elements", "O,Si,Fe",
             "--set", "input.mass_unit=Msun", cwd=tmp_path)
    with h5py.File(tmp_path / "result/final.h5") as result:
        assert np.array_equal(np.float32(re.findall(r"lost (\S+)", printed)),
                              result["mean_charge/Fe"])
    iontrace("spectrum", "result", "--band", "1.7:2.1", "--out", "light.txt", cwd=tmp_path)
    assert float(re.findall(r"give (\S+) photons/s", printed)[0]) == pytest.approx(
        np.loadtxt(tmp_path / "light.txt")[:, 1].mean() * 0.4, rel=1e-5)  # as printed


def test_the_manuals_program_draws_the_commands_map(iontrace, tmp_path):
    source, = re.findall(r"(?s)```c\n(.*?)```", (ROOT / "docs/library.md").read_text())
    (tmp_path / "draw.c").write_text(source)
    sedov = ROOT / "examples/sedov/flash"
    assert not shell(f"{{CC}} {{CFLAGS}} draw.c {flags('iontrace')} -o draw && ./draw {sedov} 2>&1",
                     tmp_path)
    iontrace("run", sedov, "--out", "result", "--elements", "O,Fe", cwd=tmp_path)
    iontrace("map", "result", "--project", 60, "--out", "same.png", cwd=tmp_path)
    assert (tmp_path / "fe.png").read_bytes() == (tmp_path / "same.png").read_bytes()


def test_shared_library_exports_what_the_headers_declare_and_no_more(tmp_path):
    exported = set(shell(f"nm -D --defined-only -j {PREFIX}/lib/libiontrace.so", tmp_path).split())
    headers = "".join(path.read_text() for path in (PREFIX / "include/iontrace").glob("*.h")
                      if path.name != "plugin.h")
    code = re.sub(r"(?s)/\*.*?\*/", "", headers)
    inline = set(re.findall(r"(?:static inline [^;{]*?|#define )\b(itr_\w+)\(", code))
    assert exported == set(re.findall(r"\b(itr_\w+)\(", code)) - inline
    assert not re.search(r"glib|hdf5|\bG[A-Z][a-z]|\bhid_t", code)


@pytest.mark.skipif("sanitize" in os.environ.get("CFLAGS", ""), reason="Python is not sanitized")
def test_python_package_runs_the_main_job(tmp_path):
    folder, = PREFIX.glob("lib/python*/*-packages")
    job = (f"import iontrace; iontrace.run('{ROOT}/examples/sedov/flash', elements='Fe')"
           ".map(pixels=100).write('fe.png'); print(iontrace.__file__)")
    imported = shell(f'PYTHONPATH={folder} {sys.executable} -c "{job}"', tmp_path)
    assert imported.startswith(str(folder))
    assert (tmp_path / "fe.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "iontrace/libiontrace.so").resolve().is_relative_to(PREFIX.resolve())


@pytest.mark.parametrize("build, arguments", [
    (f"{{CC}} {{MPI_CFLAGS}} {ROOT}/tests/host.c {flags('iontrace-plugin glib-2.0')} {{MPI_LIBS}}",
     ["--tracers", 30, "--steps", 8]),
    (f"{{MPIFC}} {ROOT}/tests/fortran_host.F90 {flags('iontrace-fortran')}", [0, 8]),
], ids=["C", "Fortran"])
def test_host(iontrace, build, arguments, tmp_path):
    shell(f"{build} {{CFLAGS}} -o host", tmp_path)
    host(*arguments, f"plugin.out={tmp_path / 'store'}", program=tmp_path / "host", ranks=2)
    iontrace("run", "store", "--out", "result", "--elements", "O", program=INSTALLED, cwd=tmp_path)
    with h5py.File(tmp_path / "result/final.h5") as result:
        assert len(result["tag"]) == 30


@pytest.mark.parametrize("compiler", ["{CC} -x c -std=c11", "{CXX} -x c++ -std=c++11"])
def test_each_header_compiles_alone(compiler, tmp_path):
    names = [header.name for header in (ROOT / "include/iontrace").iterdir()]
    for name in names:
        (tmp_path / f"{name}.source").write_text(f"#include <iontrace/{name}>\nint unit;\n")
    mpi = os.environ["MPI_CFLAGS"].replace("-I", "-isystem ")
    shell(f"{compiler} -Wall -Wextra -pedantic -Werror -fsyntax-only -I{PREFIX}/include {mpi} "
          "*.source", tmp_path)


def test_a_copy_of_the_flash_unit_finds_the_plugin(tmp_path):
    unit = shutil.copytree(PREFIX / "share/iontrace/Iontrace", tmp_path / "unit") / "IontraceMain"
    assert "module iontrace" in (unit / "iontrace.F90").read_text()
    libraries = shell("""PATH=$(dirname {PKG_CONFIG}):$PATH MAKEFLAGS= make -s """
                      """--eval 'all: ; @echo $(LIB_IONTRACE)'""", unit)
    assert {f"-L{PREFIX}/lib", "-liontrace-plugin"} <= set(libraries.split())


def test_man_page_has_every_command_and_option(iontrace):
    page = (PREFIX / "share/man/man1/iontrace.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+)  ", iontrace("--help").stdout, re.M)
    assert "run" in commands
    for command in commands:
        section = page.split(f"\n.SH {command.upper()}\n")[1].split("\n.SH ")[0]
        for option in re.findall(r"^  (--[\w-]+)", iontrace(command, "--help").stdout, re.M):
            assert f".TP\n\\fB{option}" in section


def test_conda_recipe_has_the_programs_version(iontrace):
    version = iontrace("--version").stdout.split()[1]
    assert f"\n  version: {version}\n" in (ROOT / "packaging/conda/recipe.yaml").read_text()
