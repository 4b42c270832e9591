"""Tracers' paths through mesh dumps, against flows whose paths are known."""

import h5py
import numpy as np
import pytest
from mesh_files import tile, write_athena, write_flash, write_pluto
from runs import summary
from sedov import DENSITY, KELVIN, LENGTH, UNITS

PI = np.pi


@pytest.fixture
def paths(iontrace, tmp_path):
    """Pack a run, and give its store's arrays in code units, with a row for each tag in order."""

    def pack(folder, *options, **launch):
        out = tmp_path / "store"
        iontrace("pack", folder, "--out", out, "--force", "--every", 1, *UNITS, *options, **launch)
        assert not (out / "paths.partial").exists()
        with h5py.File(out / "block_000000000.h5") as block:
            tag = block["tag"][:]
            order = np.argsort(tag)[(tag < 0).sum():]

            def read(name):
                return block[name][:][order].astype("f8")

            axes = [axis for axis in "123" if f"position{axis}" in block]
            angle = {"spherical": "23", "polar": "2", "cylindrical": "3"}.get(
                np.bytes_(block.attrs["geometry"]).decode(), ""
            )
            return {
                "x": np.array([read(f"position{a}") / (1 if a in angle else LENGTH) for a in axes]),
                "rho": read("density") / DENSITY,
                "heat": read("temperature") / KELVIN,
                "mass": read("mass") / DENSITY / LENGTH**3 if "mass" in block else None,
            }

    return pack


def cartesian(geometry, x):
    """Of coordinates in a code's order, which may be fewer than three."""
    a, b, c = [*x, 0 * x[0], 0 * x[0]][:3]
    if geometry == "spherical" and len(x) > 1:
        return np.array([a * np.sin(b) * np.cos(c), a * np.sin(b) * np.sin(c), a * np.cos(b)])
    if geometry == "polar":
        return np.array([a * np.cos(b), a * np.sin(b), c])
    return np.array([a * np.cos(c), a * np.sin(c), b] if geometry == "cylindrical" else [a, b, c])


def in_coordinates(geometry, dimensions, flow):
    """A flow that is given in Cartesian coordinates, in another geometry's."""

    def turned(time, *x):
        x = np.array(x[:dimensions])
        gas = flow(time, cartesian(geometry, x))
        steps = [
            cartesian(geometry, x + d) - cartesian(geometry, x - d)
            for d in 1e-6 * np.eye(dimensions).reshape(dimensions, dimensions, 1, 1, 1, 1)
        ]
        return {**gas, "v": [(gas["v"] * e).sum(0) / np.linalg.norm(e, axis=0) for e in steps]}

    return turned


def write_run(folder, code, geometry, times, flow, faces, cells, refine=None):
    """In code units. `refine` takes the time first."""
    folder.mkdir()
    flow = in_coordinates(geometry, len(faces), flow)
    if code == "pluto":
        return write_pluto(folder, times, flow, faces, geometry=geometry.upper())
    for n, time in enumerate(times):
        blocks = list(tile(faces, cells, refine and (lambda *block, now=time: refine(now, *block))))
        if code == "flash":
            write_flash(folder / f"run_hdf5_plt_cnt_{n:04d}", time, flow, blocks, geometry=geometry)
        else:
            name = {"polar": "cylindrical", "spherical": "spherical_polar"}.get(geometry, geometry)
            write_athena(folder / f"run.out1.{n:05d}.athdf", time, flow, blocks, coordinates=name)
    return folder


even, stretched = np.linspace, np.geomspace
MESHES = [  # and the volume, with whole angles and unit lengths for the axes that are left out
    ("flash", "cartesian", [even(-1, 1, 17)] * 3, 8),
    ("flash", "cylindrical", [even(0, 1, 17), even(-1, 1, 17)], 2 * PI),
    ("flash", "cylindrical", [even(0, 1, 9), even(-1, 1, 9), even(0, 2 * PI, 33)], 2 * PI),
    ("flash", "spherical", [even(0, 1, 33)], 4 * PI / 3),
    ("athena", "cartesian", [even(-1, 1, 17), stretched(1, 3, 17) - 2], 4),
    ("athena", "polar", [stretched(0.05, 1, 17), even(0, 2 * PI, 33), even(-1, 1, 9)], 1.995 * PI),
    (
        "athena",
        "spherical",
        [stretched(0.05, 1, 17), even(0, PI, 17), even(0, 2 * PI, 33)],
        4 * PI / 3 * (1 - 0.05**3),
    ),
    ("pluto", "cartesian", [stretched(1, 3, 33) - 2], 2),
    ("pluto", "polar", [even(0, 1, 17), even(-PI, PI, 33)], PI),
    ("pluto", "spherical", [stretched(0.05, 1, 33), even(0, PI, 33)], 4 * PI / 3 * (1 - 0.05**3)),
]


@pytest.mark.parametrize(
    "code, geometry, faces, volume",
    MESHES,
    ids=[f"{code}-{geometry}-{len(faces)}" for code, geometry, faces, _ in MESHES],
)
def test_free_expansion_off_the_centre(paths, tmp_path, code, geometry, faces, volume):
    """Gas moves in straight lines, across the blocks of a mesh whose refinement moves too."""
    full = len(faces) == 3 or geometry in ("cartesian", "polar")
    centre = np.array([0.2, -0.1, 0.15]) * (
        np.arange(3) < len(faces) if full else [0, 0, len(faces) > 1]
    )

    def flow(t, x):
        return {"rho": t**-3.0 + 0 * x[0], "p": t**-5.0, "v": (x.T - centre).T / t}

    times = np.array([1, 1.1, 1.4, 1.5, 2])

    def refine(t, level, lower, upper):
        return level < 1 and lower[0] <= 0.35 * t < upper[0]

    got = paths(
        write_run(tmp_path / "run", code, geometry, times, flow, faces, [4] * len(faces), refine),
        "--set",
        "input.temperature_column=none",
    )
    depth = LENGTH ** {"cartesian": 3 - len(faces), "polar": 3 - len(faces)}.get(geometry, 0)
    assert got["mass"].sum() * depth == pytest.approx(volume / 8, rel=1e-5)
    x = cartesian(geometry, got["x"])
    exact = centre[:, None, None] + (x[..., -1:] - centre[:, None, None]) * times / 2
    # Those that pass the hole in the middle, or the axis, meet a boundary.
    away = np.linalg.norm(exact[:2] if geometry != "cartesian" else exact + 9, axis=0).min(1) > 0.12
    error = np.linalg.norm(x - exact, axis=0)[away]
    assert (
        away.mean() > 0.25 and error.mean() < 0.003 and error.max() < 0.03
    )  # of cells 0.03 to 0.25 wide
    assert np.allclose(got["rho"][away], times**-3.0, rtol=1e-5)
    assert np.allclose(got["heat"][away], times**-2.0, rtol=1e-5)


def test_a_periodic_flow_carries_its_pattern_round(paths, tmp_path):
    def flow(t, x, y, _):
        return {
            "rho": 2 + np.sin(2 * PI * (x - t)) * np.cos(2 * PI * (y + t / 2)),
            "p": 1,
            "v": [1, -0.5],
        }

    got = paths(
        write_pluto(
            tmp_path / "run",
            even(0, 2.1, 8),
            flow,
            [even(0, 1, 41)] * 2,
            boundaries=["periodic"] * 6,
        )
    )
    assert (
        np.abs(got["rho"] - got["rho"][:, -1:]).max() < 0.01
    )  # (2 pi / 40)^2 / 4 is the interpolation's


def test_gas_that_flows_in_starts_at_the_boundary(paths, iontrace, tmp_path):
    def flow(t, x, *_):
        return {"rho": 1, "p": 1e-5 * (2 + x - t), "v": [1]}

    times = even(0, 0.5, 6)
    run = write_pluto(
        tmp_path / "run", times, flow, [even(0, 1, 51)], boundaries=["userdef"] + ["outflow"] * 5
    )
    got = paths(run)
    exact = got["x"][0][:, -1:] + times - 0.5
    present = exact > -0.1
    assert (np.isfinite(got["rho"]) == present).all()
    assert np.allclose(got["x"][0][present], np.maximum(exact, 0)[present], atol=1e-6)

    iontrace("run", run, "--out", tmp_path / "result", "--reducers", "stats", "--every", 1, *UNITS)
    assert summary(tmp_path / "result")["trace"]["late_tracers"] == 20
    for n in 0, 3:
        with h5py.File(tmp_path / f"result/frame_{n:06d}.h5") as frame:
            assert list(frame["tag"]) == list(np.flatnonzero(present[:, n]) + 1)
            assert np.allclose(frame["mass"], DENSITY * LENGTH / 50)


@pytest.mark.parametrize(
    "options, latest", [((), 0.22), (("--set", "trace.source=r < 0.6 pc"), 0.11)]
)
def test_a_wind_starts_in_its_source(paths, tmp_path, options, latest):
    def wind(_, x):
        r = np.linalg.norm(x, axis=0)
        return {"rho": np.maximum(r, 0.1) ** -2, "p": 1e-5, "v": x / r}

    times = even(0, 2, 21)
    got = paths(
        write_run(
            tmp_path / "run",
            "pluto",
            "cylindrical",
            times,
            wind,
            [even(0, 1, 41), even(-1, 1, 81)],
            None,
        ),
        *options,
    )
    radius, first = np.hypot(*got["x"]), np.isfinite(got["rho"]).argmax(1)
    assert (radius[np.arange(len(first)), first] < 0.1).all()
    early = 2 - np.maximum(radius[:, -1] - 0.1, 0) - times[first]
    assert -0.01 < early.min() and np.quantile(early, 0.9) < latest


def test_ejecta_go_back_into_the_ejecta(paths, tmp_path):
    """The first dump is far earlier than the second, and shows them in a few cells."""

    def ejecta(t, x):
        inside = np.linalg.norm(x, axis=0) < 0.8 * t
        return {
            "rho": np.where(inside, t**-3.0, 0.01),
            "p": np.where(inside, 1e-6 * t**-3.0, 1e-7),
            "v": x / t * inside,
        }

    times = np.array([0.05, 0.5, 0.75, 1])
    got = paths(
        write_run(
            tmp_path / "run",
            "pluto",
            "cylindrical",
            times,
            ejecta,
            [even(0, 1, 101), even(-1, 1, 201)],
            None,
        ),
        "--set",
        "trace.where=r < 4.2 pc",
    )
    assert (got["rho"][:, 0] > 0.5 * 0.05**-3).mean() > 0.99
