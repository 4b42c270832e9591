"""Non-equilibrium ionization along the tracer particles of a hydro simulation.

    result = iontrace.solve(time, temperature, density=density, elements=["O", "Fe"])
    result = iontrace.run("flash_run", out="result")
    result = iontrace.open("result")
    result["ions/Fe"], result.map("di/Fe", project=60), result.spectrum(band=(0.3, 10))

The work is done by libiontrace, and gives the same bits as the command. The manual's page is
docs/python.md.
"""

from ._library import Error, UsageError, __version__
from ._products import Lines, Map, Spectrum, Tracks
from ._results import Result, open
from ._runs import RunWarning, run, solve
from ._settings import options

__all__ = ["Error", "Lines", "Map", "Result", "RunWarning", "Spectrum", "Tracks",
           "UsageError", "__version__", "open", "options", "run", "solve"]
