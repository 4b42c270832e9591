"""`iontrace serve`, through its API."""

import base64
import io
import os
import random
import re
import shutil
import socket
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from astropy.io import fits
from PIL import Image

from conftest import PROGRAM
from flash_files import SEDOV
from made_responses import write_telescope
from made_results import PC, lattice, read_fits, write_result
from served import fake_status, make_runs, serving

ROUTES = ("ping runs options run frame map tracer matrix health curves track spectrum totals "
          "steering pictures steer").split()


@pytest.fixture(scope="module")
def root(iontrace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "runs"
    make_runs(iontrace, folder)
    return folder


@pytest.fixture(scope="module")
def server(root):
    with serving(PROGRAM, root) as started:
        yield started


@pytest.fixture
def spare(root):
    """A folder among the served runs, for one test."""
    (root / "spare").mkdir()
    yield root / "spare"
    shutil.rmtree(root / "spare")


def pixels(shown):
    values = np.frombuffer(base64.b64decode(shown["values"]), "<f4").astype(float) * shown["factor"]
    return values.reshape([axis["pixels"] for axis in shown["axes"]][::-1])


def value_at(shown, *place_pc):
    index = [int(np.interp(at * PC, axis["ends"], [0, axis["pixels"]]))
             for at, axis in zip(place_pc, shown["axes"])]
    return pixels(shown)[tuple(index[::-1])]


def region_of(shown):
    return np.array([axis["ends"] for axis in shown["axes"]]) / PC


def write_curves(folder, **curves):
    """Each curve is a list of (time, value)."""
    fake_status(folder, kind="run")
    (folder / "live/curves.tsv").write_text("# iontrace curves 1\n" + "".join(
        f"{n}\t{time}\t{name}\t{value}\n"
        for name, points in curves.items() for n, (time, value) in enumerate(points)))


def write_plane(folder, field, width=4):
    folder.mkdir(exist_ok=True)
    position = lattice((0, width * PC, 10 * width), (0, 2 * PC, 20))
    write_result(folder / "final.h5", position, {"mine/field": field(*position.T / PC)})


def test_it_listens_on_loopback_with_a_new_token(server, root):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{64}", server.url)
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [each[1] for each in sockets if each[1].endswith(f":{server.port:04X}")
            and each[3] == "0A"] == [f"0100007F:{server.port:04X}"]
    with serving(PROGRAM, root) as other:
        assert other.token != server.token


def test_bad_usage(server, root, refusal):
    assert "is no directory" in refusal("serve", root / "absent")
    assert "from 0 to 65535" in refusal("serve", root, "--port", 70000, status=2)
    assert "in use" in refusal("serve", root, "--port", server.port)


def test_every_request_needs_the_token(server):
    for route in ROUTES:
        for query in "", "?token", "?token=" + "0" * 64, "?token=" + server.token[:-1]:
            assert server.request(f"/api/{route}{query}").status == 401
    assert server.request(f"/api/runs?token={server.token}").status == 200
    page = server.request("/")
    assert server.token.encode() not in page.body and not page.getheader("Set-Cookie")
    assert "default-src 'self'" in page.getheader("Content-Security-Policy")


@pytest.mark.parametrize("headers, status", [
    ({"Origin": "http://example.test"}, 403), ({"Origin": "null"}, 403),
    ({"Origin": "http://127.0.0.1:1"}, 403), ({"Host": "localhost.example.test"}, 403),
    ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200)])  # a tunnel
def test_other_origins_are_refused(server, headers, status):
    assert server.request(f"/api/runs?token={server.token}", **headers).status == status


def test_oversized_and_malformed_requests_are_refused(server):
    steer = f"/api/steer?token={server.token}&run=solar"
    assert server.request(steer, "POST", **{"Content-Length": str(10**9)}).status == 413
    assert server.request(steer, "POST", "{").status == 400
    assert server.request(steer).status == 405
    assert server.request(f"/api/run?token={server.token}&run=%ff").status == 400
    assert server.request(f"/api/run?token={server.token}&run=solar%00x").status == 400
    assert server.request("/" + "x" * 40_000).status == 414
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"nonsense\r\n\r\n")
        assert b" 200 " not in connection.recv(100)
    assert "from 1 to 2" in server.ask("map", 400, run=["solar"] * 7)["error"]
    assert "not below" in server.ask("map", 400, run="solar", region="1pc,0,0,1pc")["error"]
    assert "no tag" in server.ask("tracer", 400, run="solar", tag="x")["error"]
    server.ask("nothing", 404)


def test_nothing_leads_outside(server, root, spare, iontrace):
    outside = root.with_name("runs-outside")
    shutil.copytree(root / "solar", outside)
    (spare / "folder").symlink_to(outside)
    for name in "final.h5", "config.ini", "summary.json":
        (spare / name).symlink_to(outside / name)
    for run in "../runs-outside", str(outside), "spare/folder", "spare":
        server.ask("map", 422, run=run)
    server.ask("map", 422, run="solar", frame="../../runs-outside/final.h5")
    assert "spare/folder" not in server.runs()
    described = server.ask("run", run="spare")
    assert not described["settings"] and not described["frames"] and "summary" not in described
    assert server.request("/../solar/config.ini").status == 404
    server.ask("curves", 422, run="solar", host="spare/folder")

    shutil.copy(root / "flash/snr_hdf5_part_0000", outside)
    (spare / "linked").mkdir()
    (spare / "linked/snr_hdf5_part_0000").symlink_to(outside / "snr_hdf5_part_0000")
    iontrace("run", spare / "linked", "--out", spare / "result", "--elements", "O")
    assert "outside" in server.ask("track", 422, run="spare/result", tag=1, element="O")["error"]


def point_to(outside, path, name, means):
    """Have a dataset's values come from a copy of its file."""
    copy = shutil.copy(path, outside / f"{means}.h5")
    with h5py.File(path, "a") as file:
        values = file[name][...]
        del file[name]
        if means == "link":
            file["hidden/away"] = h5py.ExternalLink(copy, name)
            file[name] = h5py.SoftLink("/hidden/away")
        elif means == "storage":
            file.create_dataset(name, data=values, external=[(outside / "raw", 0, values.nbytes)])
        else:
            layout = h5py.VirtualLayout(values.shape, values.dtype)
            layout[...] = h5py.VirtualSource(copy, name, values.shape)
            file.create_virtual_dataset(name, layout)


@pytest.fixture
def small(iontrace, write_histories, spare):
    """A run whose input can be spoiled, and its track's request."""
    write_histories(spare / "gas.h5", time=[0, 1e9], temperature=np.full((2, 3), 1e7),
                    density=np.full((2, 3), 1e-24))
    iontrace("run", spare / "gas.h5", "--out", spare / "out", "--elements", "O")
    return dict(run="spare/out", tag=1, element="O")


@pytest.mark.parametrize("means", ["link", "storage", "virtual"])
def test_no_hdf5_file_leads_outside(server, spare, small, tmp_path, means):
    point_to(tmp_path, spare / "gas.h5", "temperature", means)
    assert "gas.h5: keeps" in server.ask("track", 422, **small)["error"]
    point_to(tmp_path, spare / "out/final.h5", "tag", means)
    for route in "frame", "tracer", "health", "matrix", "spectrum", "map", "track", "totals":
        assert "final.h5: keeps" in server.ask(route, 422, **small)["error"]


@pytest.mark.parametrize("setting", [
    "[nei]\nrates = {}/final.h5", "[composition]\ntable = {}/config.ini",
    "[initial]\nresult = {}",
    "[region.all]\nwhere = temperature > 0\ninitial_result = {}"])
def test_no_setting_leads_outside(server, spare, small, tmp_path, setting):
    shutil.copytree(spare / "out", tmp_path / "copy")
    (spare / "link").symlink_to(tmp_path / "copy")
    command = (spare / "out/config.ini").read_text().split("\n\n")[0]
    (spare / "out/config.ini").write_text(f"{command}\n{setting.format(spare / 'link')}\n")
    assert "outside the served" in server.ask("track", 422, **small)["error"]


def test_the_tree(server, root, spare):
    fake_status(spare / "host", listener=spare / "listener")
    fake_status(spare / "listener", kind="listen")
    fake_status(spare / "fine", kind="run", derived_from=root / "solar", inputs=f"{root}/flash;")
    (spare / "again").mkdir()
    (spare / "again/snr_hdf5_chk_0001").symlink_to(root / "flash/snr_hdf5_part_0000")
    runs = server.runs()
    assert {name: run.get("parent") for name, run in runs.items()} == {
        "flash": None, "solar": "flash", "ejecta": "flash", "spare/fine": "solar",
        "spare/host": None, "spare/listener": "spare/host", "spare/again": "flash"}
    assert runs["ejecta"]["differing"] == {"composition.mass_fractions": "O:0.7,Fe:0.3"}
    assert [runs["spare/host"][key] for key in ("state", "progress", "seconds_left")] == [
        "running", 0.25, 90]
    # A step of 2.5e8 s takes a minute, and 3e9 s are left.
    assert [runs["flash"][key] for key in ("state", "step", "progress", "seconds_left")] == [
        "running", 4, 0.25, 720]


def test_broken_runs_show_as_such(server, root, spare):
    for name in "half", "cut", "summary", "status", "gone", "pipe":
        shutil.copytree(root / "solar", spare / name, ignore=shutil.ignore_patterns("live"))
    assert server.ask("map", run="spare/gone", pixels=16)["values"]
    shutil.rmtree(spare / "gone")
    (spare / "half/final.h5").unlink()
    os.truncate(spare / "cut/final.h5", 5000)
    (spare / "summary/summary.json").write_text("{")
    fake_status(spare / "status", state="nonsense")
    (spare / "pipe/final.h5").unlink()
    os.mkfifo(spare / "pipe/final.h5")
    with subprocess.Popen(["true"]) as ended:
        fake_status(spare / "died", process=ended.pid)
    assert {name[6:]: run["state"] for name, run in server.runs().items() if "/" in name} == dict(
        half="half-written", cut="corrupt", summary="corrupt", status="corrupt", pipe="corrupt",
        died="died")
    assert "deleted" in server.ask("map", 422, run="spare/gone")["error"]
    assert [frame["time"] is None for frame in server.ask("run", run="spare/cut")["frames"]] == [
        False, False, False, True]


def test_it_outlives_random_damage(server, root, spare):
    whole, rng = (root / "solar/final.h5").read_bytes(), random.Random(7)
    for case in range(12):
        damaged = bytearray(whole)
        for _ in range(2**(case // 2 + 1)):
            damaged[rng.randrange(8, 6000)] = rng.randrange(256)
        (spare / f"{case}").mkdir()
        (spare / f"{case}/final.h5").write_bytes(damaged)
        asked = server.request(f"/api/tracer?token={server.token}&run=spare/{case}&tag=9")
        assert asked.status in (200, 422)
    runs = server.runs()
    assert len(runs) == 15 and runs["solar"]["state"] == "finished"


def test_a_map_says_where_things_are_and_follows_its_file(server, spare):
    ask = dict(run="spare", quantity="mine/field", pixels=200)
    for sign in 1, -1:
        write_plane(spare, lambda x, y: sign * np.where((x > 3) & (y > 1.5), 1, -1))
        shown = server.ask("map", **ask)
        for x, y, value in (3.1, 1.6, 1), (2.9, 1.6, -1), (3.1, 1.4, -1):
            assert value_at(shown, x, y) == pytest.approx(sign * value, abs=0.01)
    assert np.allclose(region_of(server.ask("map", **ask, region="1pc,2pc,0,1pc")),
                       [[1, 2], [0, 1]])


def test_a_map_takes_the_options_of_the_command(server, root, iontrace, tmp_path):
    declared = server.ask("options")
    helped = re.findall(r"^  --([\w-]+)", iontrace("map", "--help").stdout, re.M)
    assert {name.replace("-", "_") for name in helped} - set(declared["map"]) == {
        "out", "frames", "force"}
    assert "band" in declared["spectrum"]
    options = dict(quantity="band/0.5-2", project="60,20", where="di/Fe < 0", pixels=40)
    iontrace("map", root / "solar", "--out", tmp_path / "own.fits",
             *(f"--{name}={value}" for name, value in options.items()))
    own = read_fits(tmp_path / "own.fits")[0]
    assert np.nanmax(own) > 0
    np.testing.assert_allclose(pixels(server.ask("map", run="solar", **options)), own, rtol=1e-6,
                               atol=1e-30 * np.nanmax(own))
    saved = server.ask("map", run="solar", **options, format="fits")["file"]
    (tmp_path / "saved.fits").write_bytes(base64.b64decode(saved))
    np.testing.assert_array_equal(read_fits(tmp_path / "saved.fits")[0], own)
    server.ask("map", 400, run="solar", pixels=16, format="/../x.png")


def test_a_difference_of_maps(server, spare):
    write_plane(spare / "a", lambda x, y: 1 + x)
    write_plane(spare / "b", lambda x, y: 1 + x + 3 * (y > 1))
    write_plane(spare / "wide", lambda x, y: 1 + x, width=6)
    ask = dict(quantity="mine/field", pixels=120)
    difference = server.ask("map", run=["spare/a", "spare/b"], **ask)
    assert difference["scale"]["range"] == pytest.approx([-3, 3], abs=1e-4)
    assert [value_at(difference, 1, y) for y in (0.5, 1.5)] == pytest.approx([0, 3], abs=1e-5)
    held = server.ask("map", run=["spare/a", "spare/b"], **ask, range="-1,1")
    assert held["scale"]["range"] == [-1, 1] and value_at(held, 1, 1.5) == pytest.approx(3)
    wider = server.ask("map", run=["spare/a", "spare/wide"], **ask)
    assert region_of(wider)[0, 1] > 6 and np.isnan(value_at(wider, 5, 1))
    assert value_at(wider, 2, 1) == pytest.approx(0, abs=1e-5)
    (spare / "solid").mkdir()
    write_result(spare / "solid/final.h5", lattice(*[(0, PC, 5)] * 3), {"mine/field": np.ones(125)})
    assert "is 3D cartesian and" in server.ask("map", 422, run=["spare/a", "spare/solid"],
                                               **ask)["error"]


def test_a_difference_has_no_edge_where_one_run_lacks_the_element(server, spare):
    position = lattice((0, 4 * PC, 20), (0, 2 * PC, 10))
    x = position[:, 0] / PC
    for name, iron in ("all", 1 + 0 * x), ("part", x > 2):
        (spare / name).mkdir()
        write_result(spare / name / "final.h5", position,
                     {"mean_charge/Fe": 6 * x, "mass_fractions/Fe": iron})
    for runs in ["spare/all", "spare/part"], ["spare/part", "spare/all"]:
        shown = server.ask("map", run=runs, quantity="mean_charge/Fe", pixels=200)
        assert np.nanmax(np.abs(pixels(shown))) < 1e-9
        assert value_at(shown, 2.4, 1) == pytest.approx(0) and np.isnan(value_at(shown, 1, 1))


def test_a_tracer_is_found_on_both_sides_of_the_axis(server, root):
    with h5py.File(root / "solar/final.h5") as file:
        present = np.isfinite(file["position"][:, 0])
        row, gone = np.flatnonzero(present)[300], file["tag"][np.flatnonzero(~present)[0]]
        (radius, z), tag, ions = file["position"][row], file["tag"][row], file["ions/Fe"][row]
    for place in (dict(right=radius, up=z), dict(right=-radius, up=z),
                  dict(slice="z", right=0.6 * radius, up=-0.8 * radius, depth=z)):
        found = server.ask("tracer", run="solar", **place)
        assert found["tag"] == str(tag) and not found["left"]
    assert {each["name"]: each["values"] for each in found["state"]}["ions/Fe"] == list(ions)
    for sight, up in ({}, z), (dict(project="z"), 0), (dict(project=30), z / 2):
        np.testing.assert_allclose(server.ask("tracer", run="solar", tag=tag, **sight)["places"],
                                   [[radius, up], [-radius, up]], rtol=1e-6)
    left = server.ask("tracer", run="solar", tag=gone)
    assert left["left"] and left["places"] == []
    track = server.ask("track", run="solar", tag=tag, element="Fe")
    assert "warning" not in track and "ions/O" not in track["datasets"]
    assert [column[-1] for column in track["datasets"]["ions/Fe"]] == pytest.approx(ions, abs=1e-3)
    saved = server.ask("track", run="solar", tag=tag, element="O", format="png")["file"]
    assert Image.open(io.BytesIO(base64.b64decode(saved))).height > 500


def test_a_track_notices_other_inputs(server, spare, small, write_histories):
    write_histories(spare / "gas.h5", time=[0, 1e9], temperature=np.full((2, 3), 2e7),
                    density=np.full((2, 3), 1e-24))
    assert "inputs have changed" in server.ask("track", 422, **small)["error"]
    write_histories(spare / "gas.h5", time=[0, 1e9], temperature=[[1e5] * 3, [1e7] * 3],
                    density=np.full((2, 3), 1e-24))
    assert "does not end in the result's state" in server.ask("track", **small)["warning"]


@pytest.mark.parametrize("status", ["new", "released", "none"])
def test_a_copied_folder_keeps_its_tree_and_histories(server, spare, iontrace, write_histories,
                                                      tmp_path, status):
    shutil.copytree(SEDOV, tmp_path / "study/flash",
                    ignore=shutil.ignore_patterns("*_0[12]??", "*_00[1-9]?"))
    iontrace("sweep", tmp_path / "study/flash", "--out", tmp_path / "study/trial", "--elements",
             "O",
             "--sample", 0.1, "--vary", "input.density_unit=1")
    shutil.move(tmp_path / "study", spare / "copy")
    folder, = (spare / "copy/trial").glob("001*")
    file = folder / "live/status.ini"
    if status == "released":  # which did not record where it ran
        file.write_text(re.sub(r"(?m)^(directory|host|provisional|time_step|notes)=.*\n", "",
                               file.read_text()))
    elif status == "none":
        shutil.rmtree(file.parent)
    name = f"spare/copy/trial/{folder.name}"
    assert server.runs()[name]["parent"] == "spare/copy/flash"
    with h5py.File(folder / "final.h5") as result:
        track = server.ask("track", run=name, tag=result["tag"][0], element="O")
    assert len(track["datasets"]["time"][0]) == 10 and "warning" not in track


def test_a_run_that_replaces_a_result_shows_its_own_frames(server, root, spare):
    shutil.copytree(root / "solar", spare, dirs_exist_ok=True)
    (spare / "run.partial").mkdir()
    shutil.copy(root / "ejecta/frame_000100.h5", spare / "run.partial/frame_000007.h5")
    fake_status(spare, kind="run", provisional=1)
    described = server.ask("run", run="spare")
    assert [frame["name"] for frame in described["frames"]] == ["run.partial/frame_000007.h5"]
    assert "summary" not in described and not described["final"]
    assert server.ask("frame", run="spare", frame="run.partial/frame_000007.h5")["tracers"] == 1152
    server.ask("frame", 422, run="spare", frame="run.partial/../../solar/final.h5")


def test_the_matrix_shows_tracers_that_are_present_and_hold_the_element(server, root, spare):
    shutil.copy(root / "solar/final.h5", spare)
    with h5py.File(spare / "final.h5", "a") as file:
        present, tags = np.isfinite(file["position"][:, 0]), file["tag"][:]
        iron = file["mass_fractions/Fe"] = np.float32(tags % 2)
        file["di/Fe"][...] = np.where(present & (iron > 0), file["di/Fe"][:], 30)
    rows = [row for rows in server.ask("matrix", run="spare")["tracers"] for row in rows]
    assert len(rows) > 3 and {int(row["tag"]) for row in rows} <= set(tags[present & (iron > 0)])
    departed = tags[~present][0]
    shutil.copy(root / "solar/frame_000000.h5", spare)
    with h5py.File(spare / "frame_000000.h5", "a") as file:
        file["di/Fe"][...] = np.where(tags == departed, 30, 0)
    first, *_ = server.ask("matrix", run=["spare"] * 2,
                           frame=["frame_000000.h5", "final.h5"])["tracers"]
    assert [(row["tag"], row["time"]) for row in first] == [(str(departed), 0)]


def test_the_matrix_agrees_with_the_result(server, root):
    rows = [rows[0] for rows in server.ask("matrix", run="solar", element="Fe")["tracers"]]
    with h5py.File(root / "solar/final.h5") as file:
        present = np.isfinite(file["position"][:, 0])
        departure = dict(zip(map(str, file["tag"][present]), file["di/Fe"][present]))
    found = [sum(q * (share - settled) for q, (share, settled, _) in enumerate(row["cells"]))
             for row in rows]
    assert found == pytest.approx([departure[row["tag"]] for row in rows], abs=0.01)
    assert [found[0], found[-1]] == pytest.approx(
        [max(departure.values()), min(departure.values())], abs=0.01)


def test_health_says_where_and_when(server, spare, iontrace, write_histories):
    time, position = np.linspace(0, 1e10, 11), lattice((0, 4 * PC, 20), (0, 2 * PC, 10))
    temperature, density = np.full((11, 200), 1e4), np.full((11, 200), 1e-24)
    density[3:6, 17] = density[7, 150] = -1
    temperature[10:, 99] = 1e8
    write_histories(spare / "gas.h5", time=time, temperature=temperature, density=density,
                    position=np.tile(position, (11, 1, 1)))
    iontrace("run", spare / "gas.h5", "--out", spare, "--elements", "O,Fe", "--every", 4,
             "--set", "input.between=linear", "--set", "electrons.temperature=gas")
    with h5py.File(spare / "final.h5", "a") as file:
        file["ions/O"][40] *= 1.25
    found = server.ask("health", run="spare")
    assert found["repairs"]["worst"] == [dict(tag="18", value=3), dict(tag="151", value=1)]
    assert found["drift"]["worst"][0] == dict(tag="41", value=pytest.approx(0.25, abs=1e-6))
    for mark, rows in ("repairs", [17, 150]), ("cadence", [99]), ("drift", [40]):
        assert found[mark]["tracers"] == len(rows)
        shown = server.ask("map", run="spare", quantity="temperature", mark=mark, pixels=200)
        np.testing.assert_allclose(shown["marks"], position[rows], rtol=1e-6)
    assert server.ask("tracer", run="spare", right=0, up=0, mark="cadence")["tag"] == "100"
    assert found["repairs"]["onsets"] == dict(x=pytest.approx([3e9, 7e9]), y=[1, 2])
    earlier = server.ask("health", run="spare", frame="frame_000004.h5")
    assert [earlier[mark]["tracers"] for mark in ("repairs", "cadence", "drift")] == [1, 0, 0]


def test_a_long_curve_keeps_its_spikes_and_gives_detail_in_a_range(server, spare):
    for name, spike in ("flat", 0), ("spiked", 4):
        write_curves(spare / name, f=[(n * 1e6, n + spike * (n == 7001)) for n in range(10001)])
    ask = dict(run=["spare/flat", "spare/spiked"], show="difference")
    whole = server.ask("curves", **ask)["curves"]["f"]
    assert len(whole["x"]) < 4100 and [whole["x"][0], whole["x"][-1]] == [0, 1e10]
    assert [(x, y) for x, y in zip(whole["x"], whole["y"]) if y] == [(7.001e9, 4)]
    part = server.ask("curves", **ask, **{"from": 7e9, "to": 7.01e9})["curves"]["f"]
    assert part["x"] == [n * 1e6 for n in range(6999, 7011)]
    assert len(server.ask("curves", **ask, points=1e9)["curves"]["f"]["x"]) == 10001
    assert "not below" in server.ask("curves", 400, **ask, to=1, **{"from": 2})["error"]


def test_curves_are_compared_only_at_times_that_both_have(server, spare):
    write_curves(spare / "sparse", f=[(time, time**2) for time in (0, 100, 200)])
    write_curves(spare / "dense", f=[(time, 2 * time**2) for time in (0, 50, 99.5, 100.5, 200)])
    ask = dict(run=["spare/sparse", "spare/dense"])
    assert server.ask("curves", **ask, show="difference")["curves"]["f"] == dict(x=[0, 200],
                                                                                 y=[0, 4e4])
    near = server.ask("curves", **ask, show="ratio", tolerance=0.01)["curves"]["f"]
    assert near["x"] == [0, 99.5, 100.5, 200] and near["y"][1:] == pytest.approx([2] * 3, rel=0.01)


def test_a_spectrum_and_the_totals_are_those_of_the_command(server, root, iontrace, tmp_path):
    iontrace("spectrum", root / "solar", "--band", "0.5:2", "--out", tmp_path / "own.txt")
    energy, own = np.loadtxt(tmp_path / "own.txt", usecols=(0, 1)).T
    shown = server.ask("spectrum", run="solar", band="0.5:2")
    np.testing.assert_allclose(shown["total"], own, rtol=1e-7)
    np.testing.assert_allclose(np.sum(list(shown["parts"].values()), axis=0), own, rtol=1e-7)
    totals = server.ask("totals", run="solar")
    erg = (own * energy * np.diff(shown["edges"])).sum() * 1.602177e-9
    assert totals["luminosities"]["0.5-2"] == pytest.approx(erg, rel=1e-3)
    logged = server.ask("curves", run="solar")["curves"]["mean(mean_charge/Fe)"]["y"][-1]
    assert totals["charges"]["Fe"] == pytest.approx(logged, rel=1e-6)


def test_a_telescope_must_lie_in_the_served_directory(server, root, spare, iontrace, tmp_path):
    seen = dict(band="1:4", distance="3kpc", exposure="10ks")
    iontrace("spectrum", root / "solar", *write_telescope(spare), "--out", spare / "seen.pha",
             *(f"--{name}={value}" for name, value in seen.items()))
    ask = dict(run="solar", **seen, rmf="spare/toy.rmf")
    assert server.ask("spectrum", **ask, arf="spare/toy.arf")["formats"] == [
        "png", "pdf", "pha", "txt"]
    shown = server.ask("spectrum", **ask, arf="spare/toy.arf", observed="spare/seen.pha")
    assert shown["units"] == "counts/s/keV"
    assert np.sum(shown["observed"]) == pytest.approx(np.sum(shown["total"]), rel=0.01)
    iontrace("spectrum", root / "solar", *write_telescope(spare), "--out", spare / "seen.pha",
             "--band=1:4", "--distance=6kpc", "--exposure=10ks", "--force")
    anew = server.ask("spectrum", **ask, arf="spare/toy.arf", observed="spare/seen.pha")
    assert np.sum(anew["observed"]) == pytest.approx(np.sum(shown["observed"]) / 4, rel=1e-6)
    write_telescope(tmp_path)
    (spare / "linked.arf").symlink_to(tmp_path / "toy.arf")
    for arf in tmp_path / "toy.arf", "spare/linked.arf":
        assert "outside the served" in server.ask("spectrum", 422, **ask, arf=arf)["error"]


def test_an_observation_loses_its_background_and_bad_channels(server, spare, tmp_path):
    write_telescope(spare)
    channels = fits.getdata(spare / "toy.rmf", "EBOUNDS")["CHANNEL"]

    def write(path, counts, quality=0, **keywords):
        columns = {"CHANNEL": channels, "COUNTS": counts, "QUALITY": quality}
        table = fits.BinTableHDU.from_columns(
            [fits.Column(name, "J", array=np.broadcast_to(values, len(channels)))
             for name, values in columns.items()], name="SPECTRUM")
        table.header.update(keywords)
        table.writeto(path, overwrite=True)

    def observe(background, status=200):
        write(spare / "seen.pha", 900, 5 * (np.arange(len(channels)) % 2), EXPOSURE=100,
              AREASCAL=0.5, BACKSCAL=1, BACKFILE=background)
        return server.ask("spectrum", status, run="solar", band="1:4", distance="3kpc",
                          arf="spare/toy.arf", rmf="spare/toy.rmf", observed="spare/seen.pha")

    for folder in spare, tmp_path:
        write(folder / "sky.pha", 8000, EXPOSURE=400, AREASCAL=1, BACKSCAL=10)
    shown = observe("sky.pha")
    rates = np.array(shown["observed"], float) * np.diff(shown["edges"])
    assert rates[0::2] == pytest.approx(900 / 100 / 0.5 - 8000 / 400 / 10)
    assert np.isnan(rates[1::2]).all()
    error = observe(os.path.relpath(tmp_path / "sky.pha", spare), 422)["error"]
    assert "BACKFILE" in error and "outside the served" in error


def test_a_result_has_the_curves_of_its_flash_run(server, root, spare):
    curves = server.ask("curves", run="solar")["curves"]
    assert [curves[name]["y"] for name in ("mass", "magnetic energy", "time step")] == [
        [8, 6], [1, 2], [2.5e8] * 4]
    answer = server.ask("curves", run=["solar", "ejecta"], curve="mass", show="difference")
    assert answer["curves"] == {"mass": dict(x=[0, 1e9], y=[0, 0])}
    fake_status(spare / "fine", kind="run", derived_from=root / "solar", inputs=f"{root}/flash;")
    fake_status(spare / "listener", kind="listen")
    fake_status(spare / "knowing", kind="listen", host=root / "flash")
    for ask in dict(run="spare/fine"), dict(run="spare/listener",
                                            host="flash"), dict(run="spare/knowing"):
        assert server.ask("curves", **ask, curve="mass")["curves"]["mass"]["y"] == [8, 6]


def test_a_run_has_its_own_curves(server, spare):
    helium, iron = "mean(mean_charge/He)", "mean(mean_charge/Fe)"
    write_curves(spare, **dict.fromkeys([helium, iron], [(0, 1), (1e9, 3)]))
    assert server.ask("curves", run="spare") == dict(
        names=[helium, iron], curves={iron: dict(x=[0, 1e9], y=[1, 3])})


def test_orders_are_checked(server, spare):
    fake_status(spare)
    for orders, cause in (["hydro.cfl=2"], "0.01 to 0.9"), (["x.y=1"], "cannot be"), ([1], "list"):
        assert cause in server.ask("steer", 400, {"orders": orders}, run="spare")["error"]
    assert not list(spare.glob("live/inbox/*"))
    ticket = server.ask("steer", body={"orders": ["hydro.cfl=0.2"]}, run="spare")["ticket"]
    assert server.ask("steering", run="spare", ticket=ticket)["verdict"] == "pending"
    fake_status(spare, state="finished")
    assert server.ask("steering", run="spare", ticket=ticket)["verdict"] == "refused"
