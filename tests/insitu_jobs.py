"""A listener and a test host, as jobs in the background."""

import configparser
import contextlib
import functools

import pytest
from conftest import PROGRAM, TIMEOUT_S
from runs import results, start, wait_until

HOST = PROGRAM.parent.parent / "tests/host"
TRACERS = ("--tracers", 150, "--churn", "--rich")
STEPS = 60
PHYSICS = ("--reducers", "ionization,stats", "--elements", "O,Fe", "--every", 25)


def ends(process, status=0):
    """What a process printed, once it has ended with this status."""
    printed = "".join(process.communicate(timeout=TIMEOUT_S))
    assert process.returncode == status, printed
    return printed


class Jobs(contextlib.ExitStack):
    """Starts hosts and listeners in one folder, and leaves none running."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.out, self.store = folder, folder / "result", folder / "tracers"
        self.address = self.out / "listener.address"

    def start(self, *arguments, **options):
        process = self.enter_context(start(*arguments, cwd=self.folder, **options))
        self.callback(process.kill)
        return process

    def host(self, *arguments, steps=STEPS, **options):
        return self.start(*TRACERS, "--steps", steps, "plugin.mode=insitu", *arguments,
                          program=HOST, **options)

    def listen(self, *arguments, **options):
        return self.start("listen", "--out", self.out, *PHYSICS, *arguments, **options)

    def complete(self, *arguments, **options):
        ends(self.start("run", self.store, "--out", self.out, *PHYSICS, "--resume", *arguments,
                        **options))

    def stored(self):
        return bool(list(self.store.glob("*.h5")))

    def ports(self):
        wait_until(self.address.exists)
        file = configparser.ConfigParser(interpolation=None)
        file.read(self.address)
        endpoints = file["listener"]["endpoints"].rstrip(";").split(";")
        assert all(endpoint.startswith("tcp://127.0.0.1:") for endpoint in endpoints)
        return [int(endpoint.rpartition(":")[2]) for endpoint in endpoints]


def read_until(process, line):
    assert line + "\n" in iter(process.stdout.readline, "")


@pytest.fixture
def jobs(tmp_path):
    with Jobs(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def truth(tmp_path_factory):
    """truth(host's options) is the result by way of the serial mode."""
    @functools.cache
    def from_store(*arguments, steps=STEPS):
        with Jobs(tmp_path_factory.mktemp("truth")) as jobs:
            ends(jobs.host(*arguments, "plugin.mode=serial", "store.every=25", steps=steps))
            jobs.complete()
            return results(jobs.out)
    return from_store
