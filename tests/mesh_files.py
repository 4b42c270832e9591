"""Writes mesh dumps as FLASH, Athena++ and PLUTO do, from a flow that is known everywhere.

A flow is a function of the time and three arrays of coordinates, in the code's own order. It gives
a dictionary with "rho", "p", "v" (up to three components) and any scalars.
"""

import itertools
from pathlib import Path

import h5py
import numpy as np
from flash_files import padded, write_dump

PLOTS = Path(__file__).resolve().parent.parent / "examples/sedov/plots"


def tile(faces, cells, refine=None, level=0):
    """Cut a grid, given by its faces along each axis, into blocks of so many cells. A block is
    split if refine(level, lower corner, upper corner). Gives (level, faces, is a leaf)."""
    for corner in itertools.product(*(range(0, len(f) - 1, n) for f, n in zip(faces, cells))):
        own = [np.asarray(f[i:i + n + 1], float) for f, i, n in zip(faces, corner, cells)]
        split = refine and refine(
            level, np.array([f[0] for f in own]), np.array([f[-1] for f in own])
        )
        yield level, own, not split
        if split:
            halved = [
                np.interp(np.arange(2 * n + 1) / 2, np.arange(n + 1), f) for f, n in zip(own, cells)
            ]
            yield from tile(halved, cells, refine, level + 1)


def in_three(faces):
    return [*faces, *[np.array([0.0, 1.0])] * (3 - len(faces))]


def evaluate(flow, time, blocks):
    """The flow's variables at the centres of the blocks' cells, each as [block, x3, x2, x1]."""
    faces = [np.array(f) for f in zip(*(in_three(faces) for faces in blocks))]
    x1, x2, x3 = (
        (f[:, 1:] + f[:, :-1]) / 2 * (axis < len(blocks[0])) for axis, f in enumerate(faces)
    )
    x = np.broadcast_arrays(x1[:, None, None, :], x2[:, None, :, None], x3[:, :, None, None])
    gas = dict(flow(time, *x))
    gas.update(zip(("v1", "v2", "v3"), [*gas.pop("v"), 0, 0]))
    return {name: np.broadcast_to(values, x[0].shape) for name, values in gas.items()}, faces


def write_flash(
    path,
    time,
    flow,
    blocks,
    *,
    geometry="cartesian",
    dtype="f4",
    leave_out=(),
    boundary="outflow",
    parameters=None,
    mu=0.61,
    storage=None,
    **header,
):
    """A plot file or checkpoint in cgs. Parents hold NaN. `header` goes to write_dump."""
    levels, faces, leaf = zip(*blocks)
    gas, edges = evaluate(flow, time, faces)
    gas["temp"] = gas["p"] / gas["rho"] * mu * 1.66053907e-24 / 1.380649e-16
    own = {"rho": "dens", "p": "pres", "v1": "velx", "v2": "vely", "v3": "velz"}
    gas = {
        own.get(name, name): values
        for name, values in gas.items()
        if own.get(name, name) not in leave_out
    }
    parameters = {
        "eos_singlespeciesa": mu,
        **{f"{a}{s}_boundary_type": boundary for a in "xyz" for s in "lr"},
        **(parameters or {}),
    }
    write_dump(
        path,
        time,
        None,
        dimensions=len(faces[0]),
        geometry=geometry,
        parameters=parameters,
        **header,
    )
    with h5py.File(path, "a") as file:
        table = file.pop("integer scalars")[:]
        sizes = [(padded(f"n{axis}b", 80), f.shape[1] - 1) for axis, f in zip("xyz", edges)]
        file["integer scalars"] = np.append(table, np.array(sizes, table.dtype))
        file["node type"] = np.where(leaf, 1, 2).astype("i4")
        file["refine level"] = np.array(levels, "i4") + 1
        file["bounding box"] = np.stack([f[:, [0, -1]] for f in edges], axis=1).astype(dtype)
        file["unknown names"] = np.array([[padded(name, 4)] for name in gas])
        for name, values in gas.items():
            values = np.where(np.array(leaf)[:, None, None, None], values, np.nan)
            file.create_dataset(name.ljust(4), data=values.astype(dtype), **(storage or {}))
    return path


def write_athena(
    path, time, flow, blocks, *, coordinates="cartesian", conserved=False, gamma=5 / 3
):
    """Scalars are named r0, r1, ... by the flow, and a field Bcc1 to Bcc3."""
    levels, faces = zip(*((level, faces) for level, faces, leaf in blocks if leaf))
    gas, edges = evaluate(flow, time, faces)
    field = {name: gas.pop(name) for name in list(gas) if name.startswith("Bcc")}
    rho, p, v = gas.pop("rho"), gas.pop("p"), [gas.pop(f"v{i}") for i in "123"]
    if conserved:
        energy = (
            p / (gamma - 1)
            + rho * sum(u * u for u in v) / 2
            + sum(b * b for b in field.values()) / 2
        )
        hydro = {
            "dens": rho,
            "Etot": energy,
            **{f"mom{i}": rho * u for i, u in zip("123", v)},
            **{"s" + name[1:]: rho * share for name, share in gas.items()},
        }
    else:
        hydro = {"rho": rho, "press": p, **{f"vel{i}": u for i, u in zip("123", v)}, **gas}
    datasets = {"cons" if conserved else "prim": hydro, **({"B": field} if field else {})}
    with h5py.File(path, "w") as file:
        for name, variables in datasets.items():
            file[name] = np.array(list(variables.values()), "f4")
        file["Levels"] = np.array(levels, ">i4")
        for axis, f in zip("123", edges):
            file[f"x{axis}f"] = f.astype("f4")
            even = np.allclose(np.diff(f), np.diff(f)[:, :1])
            file.attrs[f"RootGridX{axis}"] = np.array([f.min(), f.max(), 1 if even else -1], "f4")
        cells = [f.shape[1] - 1 for f in edges]
        root = [round(np.ptp(f) / np.diff(f).max()) for f in edges]
        file.attrs.update(
            Time=np.float32(time),
            Coordinates=np.bytes_(coordinates),
            NumMeshBlocks=len(levels),
            MeshBlockSize=np.array(cells, ">i4"),
            RootGridSize=np.array(root, ">i4"),
            NumVariables=np.array([len(each) for each in datasets.values()], ">i4"),
            DatasetNames=np.array(list(datasets), "S21"),
            VariableNames=np.array([*hydro, *field], "S21"),
        )
    return path


def write_pluto(
    folder,
    times,
    flow,
    faces,
    *,
    geometry="CARTESIAN",
    kind="dbl",
    single_file=True,
    endian="little",
    boundaries=None,
):
    """A whole run. `kind` is dbl, flt, dbl.h5 or flt.h5, and `boundaries` six words or None."""
    folder.mkdir(parents=True, exist_ok=True)
    grid = "".join(
        f"{len(f) - 1} \n"
        + "".join(f" {i + 1}   {a:.12e}    {b:.12e}\n" for i, (a, b) in enumerate(zip(f, f[1:])))
        for f in in_three(faces)
    )
    (folder / "grid.out").write_text(
        f"# PLUTO 4.3 Grid File\n# \n# GEOMETRY:   {geometry}\n# ***\n{grid}"
    )
    if boundaries:
        keys = [f"X{axis}-{side}" for axis in "123" for side in ("beg", "end")]
        (folder / "pluto.ini").write_text(
            "[Boundary]\n\n"
            + "".join(f"{key}        {word}\n" for key, word in zip(keys, boundaries))
        )
    dtype = ("<" if endian == "little" else ">") + ("f8" if kind.startswith("dbl") else "f4")
    own, log = {"p": "prs", "v1": "vx1", "v2": "vx2", "v3": "vx3"}, ""
    for n, time in enumerate(times):
        gas = {
            own.get(name, name): values[0].astype(dtype)
            for name, values in evaluate(flow, time, [faces])[0].items()
        }
        if kind.endswith("h5"):
            with h5py.File(folder / f"data.{n:04d}.{kind}", "w") as file:
                for name, values in gas.items():
                    file[f"Timestep_{n}/vars/{name}"] = values[(0,) * (3 - len(faces))]
                file[f"Timestep_{n}"].attrs["Time"] = time
                for group in "cell_coords", "node_coords":
                    file.create_group(group)
        else:
            for name, values in (
                {"data": np.array(list(gas.values()), dtype)} if single_file else gas
            ).items():
                values.tofile(folder / f"{name}.{n:04d}.{kind}")
        mode = "single_file" if single_file else "multiple_files"
        log += f"{n} {time:.6e} 1.000000e-03 {10 * n} {mode} {endian} {' '.join(gas)} \n"
    (folder / f"{kind}.out").write_text(log)
    return folder
