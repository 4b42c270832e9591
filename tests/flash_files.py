"""Writes files in FLASH's format, and reads them with h5py alone to check the program against."""

from pathlib import Path

import h5py
import numpy as np

SEDOV = Path(__file__).resolve().parent.parent / "examples/sedov/flash"
RESTART = Path(__file__).resolve().parent / "data/restart"


def padded(text, width):
    """FLASH pads its strings with blanks, and ends them with no null."""
    return text.encode().ljust(width)


def write_table(file, name, entries, value_type):
    fields = [("name", "S80"), ("value", value_type)]
    table = np.zeros(len(entries), fields[::-1] if value_type == "S80" else fields)
    table["name"] = [padded(key, 80) for key in entries]
    table["value"] = [padded(v, 80) if value_type == "S80" else v for v in entries.values()]
    file[name] = table


def write_dump(path, time, columns, *, step=1, first_step=1, dimensions=2, geometry="cartesian",
               domain=((0.0, 1.0),) * 3, particles=None, written=None, parameters=None, **storage):
    """Write one particle file, and return its path.

    `columns` maps names to values, in the file's order; None leaves the particle table out.
    `particles` is the count in the whole dump, `written` a date such as "12-31-2025  23:59:59.000",
    `parameters` more runtime parameters, and `storage` goes to h5py's create_dataset.
    """
    table = np.column_stack(np.broadcast_arrays(*columns.values())) if columns else np.empty((0, 0))
    parameters = dict(parameters or {})
    for axis, (lower, upper) in zip("xyz", domain):
        parameters.update({f"{axis}min": float(lower), f"{axis}max": float(upper)})
    scalars = {"time": float(time), "nstep": step, "nbegin": first_step, "geometry": geometry,
               "dimensionality": dimensions,
               "globalnumparticles": len(table) if particles is None else particles}
    with h5py.File(path, "w") as file:
        for suffix, entries in [("scalars", scalars), ("runtime parameters", parameters)]:
            for prefix, kind, stored in [("real", float, "f8"), ("integer", int, "i4"),
                                         ("string", str, "S80")]:
                of_kind = {key: value for key, value in entries.items() if isinstance(value, kind)}
                write_table(file, f"{prefix} {suffix}", of_kind, stored)
        if written:
            file["sim info"] = np.array([(9, padded(written, 80))], [
                ("file format version", "i4"), ("file creation time", "S80")])
        if columns:
            file.create_dataset("tracer particles", data=table, **{"dtype": "f8", **storage})
        if len(table):
            file["particle names"] = np.array([[padded(name, 24)] for name in columns])
    return path


def usual_columns(tag, temperature, density, position=(), velocity=(), **more):
    """The eleven columns of a plain run, and `more`, in FLASH's alphabetical order."""
    columns = {"blk": 1, "proc": 0, "tag": tag, "temp": temperature, "dens": density}
    for prefix, vector in [("pos", position), ("vel", velocity)]:
        columns.update({prefix + axis: vector[i] if i < len(vector) else 0
                        for i, axis in enumerate("xyz")})
    return dict(sorted({**columns, **more}.items()))


def write_run(directory, time, temperature, density, tag=None, position=None, seed=0, steps=1,
              **options):
    """Write a particle file for each time, with its rows shuffled, and return the directory.

    Temperature and density are [snapshot, tracer] and position [snapshot, tracer, axis]. A tracer
    is left out where its temperature is NaN. Files are `steps` hydro steps apart, and `options` go
    to write_dump.
    """
    Path(directory).mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    temperature, density = np.broadcast_arrays(temperature, density)
    tag = np.arange(1, temperature.shape[1] + 1) if tag is None else np.asarray(tag)
    if position is not None:
        options.setdefault("dimensions", position.shape[2])
    for s, now in enumerate(time):
        rows = random.permutation(np.flatnonzero(~np.isnan(temperature[s])))
        columns = usual_columns(tag[rows], temperature[s, rows], density[s, rows],
                                () if position is None else position[s, rows].T)
        write_dump(Path(directory) / f"run_hdf5_part_{s:04d}", now, columns, step=steps * s + 1,
                   **options)
    return directory


def read_dump(path):
    """The time, and the columns by name of the rows that are not lost."""
    with h5py.File(path) as file:
        time = {row["name"].strip(): row["value"] for row in file["real scalars"][:]}[b"time"]
        names = [name.decode().strip() for name in file["particle names"][:].ravel()]
        table = file["tracer particles"][:]
    return time, dict(zip(names, table[table[:, names.index("blk")] >= 1].T))


def read_run(directory):
    """The (time, columns) of each particle file that no higher-numbered one supersedes."""
    dumps = [read_dump(path) for path in sorted(Path(directory).glob("*_part_*"))]
    return [dump for i, dump in enumerate(dumps)
            if all(later[0] > dump[0] for later in dumps[i + 1:])]
