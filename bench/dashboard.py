"""Times the requests that the dashboard's page makes."""

import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import h5py
import numpy as np

from launch import Launcher


def time_visit(program: Path, root: Path, run: str) -> tuple[float, ...]:
    """Seconds for a new server's list, a first map, the same again and the frame's health."""
    with subprocess.Popen([program, "serve", root], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        url = urlsplit(server.stdout.readline().strip())

        def seconds(*routes: str) -> float:
            start = time.perf_counter()
            for route in routes:
                connection = HTTPConnection(url.netloc)
                connection.request("GET", f"/api/{route}?run={run}&pixels=600&{url.query}")
                response = connection.getresponse()
                answer = response.read()
                if response.status != 200:
                    raise SystemExit(answer.decode())
            return time.perf_counter() - start

        try:
            return (seconds("runs"), seconds("run", "frame", "map"), seconds("frame", "map"),
                    seconds("health"))
        finally:
            server.terminate()


def time_dashboard(launcher: Launcher, root: Path, run: str,
                   rng: np.random.Generator) -> dict[str, float]:
    """Gives the run's tracers random places."""
    times = {}
    for dimensions, geometry in (2, "cylindrical"), (3, "cartesian"):
        with h5py.File(root / run / "final.h5", "a") as result:
            result.attrs["geometry"] = geometry
            result.pop("position", None)
            result["position"] = np.float32(1e19 * rng.random((len(result["tag"]), dimensions)))
        visits = [time_visit(launcher.program, root, run) for _ in range(launcher.repeats)]
        (times["list of runs"], times[f"first map, {dimensions}D"],
         times[f"map seen, {dimensions}D"], times["health"]) = np.min(visits, axis=0)
    return times
