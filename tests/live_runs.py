"""Live runs, and orders for them."""

import configparser
import contextlib
import time


from conftest import PROGRAM, ROOT, TIMEOUT_S, launch
from plugin_hosts import started, wait_for

SEDOV = sorted((ROOT / "examples/sedov/flash").iterdir())[:120:4]
PHYSICS = ["--elements", "O,Fe", "--quiet"]


def status(folder, section="run"):
    file = configparser.ConfigParser(interpolation=None)
    file.read(folder / "live/status.ini")
    return file[section]


def table(folder, name):
    lines = (folder / "live" / name).read_text().splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def steer(folder, *orders):
    """The step after which the orders hold."""
    return int(launch("steer", folder, *orders).stdout.split()[-1].rstrip("."))


def until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def reach(folder, step):
    until(lambda: int(status(folder)["step"]) >= step or status(folder)["state"] == "failed")
    assert status(folder)["state"] != "failed", status(folder)["message"]


def ends(process):
    printed = process.communicate(timeout=TIMEOUT_S)[0]
    assert process.returncode == 0, printed


@contextlib.contextmanager
def fed_run(folder, out, *options, ranks=None):
    """A live `run`, and a function that lets it go on to a snapshot of the Sedov sample."""
    def feed(snapshot):
        for path in SEDOV[len(list(folder.iterdir())):snapshot + 2]:  # it leaves the newest file
            (folder / path.name).symlink_to(path)
        wait_for(out / "live/status.ini", process)
        reach(out, snapshot)

    folder.mkdir()
    with started(PROGRAM, "run", folder, "--follow", "--out", out, "--threads", 1, *PHYSICS,
                 *options, ranks=ranks) as process:
        feed(2)
        yield process, feed
