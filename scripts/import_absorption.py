"""Print analysis/observer/cross_sections.inc, from a FITS table of XSPEC's tbabs.

data/README.md says which table that is.
"""

import sys

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

TOLERANCE = 5e-4  # of the cross section
SIGMA_UNIT_CM2 = 1e-22


def knots(x: NDArray[np.float64], y: NDArray[np.float64], first: int, last: int) -> list[int]:
    """The points after `first` that straight lines must join (Douglas and Peucker's method)."""
    span = slice(first, last + 1)
    error = np.abs(y[span] - np.interp(x[span], x[[first, last]], y[[first, last]]))
    if error.max() <= TOLERANCE:
        return [last]
    worst = first + int(error.argmax())
    return knots(x, y, first, worst) + knots(x, y, worst, last)


def main() -> None:
    table = fits.getdata(sys.argv[1], 1)
    energy = np.array(table["ENERGY"], float)
    sigma = np.array(table["SIGMA"], float) * SIGMA_UNIT_CM2
    print("/* Made by scripts/import_absorption.py: keV, and cm^2 for each hydrogen atom. */")
    for knot in [0, *knots(np.log(energy), np.log(sigma), 0, len(energy) - 1)]:
        print(f"{{{energy[knot]:.7g}, {sigma[knot]:.5e}}},")


if __name__ == "__main__":
    main()
