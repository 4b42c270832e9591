"""OGIP responses for tests: a small made-up telescope, and folding in plain NumPy."""

import numpy as np
from astropy.io import fits


def table(name, columns, **keywords):
    """Columns are given as name: (format, values), or with a unit after those."""
    made = fits.BinTableHDU.from_columns(
        [fits.Column(key, form, *unit, array=values) for key, (form, values, *unit) in
         columns.items()], name=name)
    made.header.update(keywords)
    return made


def telescope(first=0, area_in_matrix=False):
    """The tables of an ARF and an RMF. Each row has a peak and an escape peak, and sums to 0.9."""
    edges, bounds = np.geomspace(0.2, 12, 301), np.linspace(0, 12.8, 257)
    centres = (edges[1:] + edges[:-1]) / 2
    area = 500 * np.exp(-np.log(centres / 1.5)**2)
    peak = np.clip(np.searchsorted(bounds, centres) - 3, 2, None)
    rows = np.outer(area if area_in_matrix else area**0, [0.04, 0.06, 0.05, 0.15, 0.4, 0.15, 0.05])
    grid = {"ENERG_LO": ("E", edges[:-1], "keV"), "ENERG_HI": ("E", edges[1:], "keV")}
    return {
        "area": table("SPECRESP", {**grid, "SPECRESP": ("E", area, "cm**2")}),
        "matrix": table("MATRIX", {
            **grid, "N_GRP": ("I", np.full(300, 2)),
            "F_CHAN": ("3J", np.c_[(peak - 2) // 2, peak, 0 * peak] + first),
            "N_CHAN": ("3J", np.tile([2, 5, 0], (300, 1))), "MATRIX": ("7E", rows)},
            TLMIN4=first, DETCHANS=256, TELESCOP="TOY", INSTRUME="CCD", CHANTYPE="PHA"),
        "channels": table("EBOUNDS", {"CHANNEL": ("J", np.arange(256) + first),
                                      "E_MIN": ("E", bounds[:-1]), "E_MAX": ("E", bounds[1:])})}


def write_telescope(folder, tables=None):
    """Gives the options that name its files."""
    tables = tables or telescope()
    for name, parts in ("toy.arf", ["area"]), ("toy.rmf", ["matrix", "channels"]):
        fits.HDUList([fits.PrimaryHDU(), *[tables[part] for part in parts if part in tables]]
                     ).writeto(folder / name, overwrite=True)
    return "--arf", folder / "toy.arf", "--rmf", folder / "toy.rmf"


def fold(photons_below, arf, rmf):
    """Counts in each channel, from a function that gives the photons/cm^2 below any energies."""
    with fits.open(rmf) as file:
        matrix = file["MATRIX" if "MATRIX" in file else "SPECRESP MATRIX"]
        rows, first = matrix.data, matrix.header.get("TLMIN4", 1)
        caught = photons_below(rows["ENERG_HI"]) - photons_below(rows["ENERG_LO"])
        caught *= fits.getdata(arf, "SPECRESP")["SPECRESP"] if arf else 1
        counts = np.zeros(len(file["EBOUNDS"].data))
        for photons, groups, starts, lengths, chances in zip(
                caught, *(rows[name] for name in ("N_GRP", "F_CHAN", "N_CHAN", "MATRIX"))):
            used = 0
            for start, length in zip(np.ravel(starts)[:groups] - first, np.ravel(lengths)):
                counts[start:start + length] += photons * np.float64(chances[used:used + length])
                used += length
    return counts
