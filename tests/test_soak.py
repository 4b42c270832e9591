"""Seeded kills, full disks and damaged files, in every mode. After each fault nothing hangs, every
file under a final name is whole, and going on as the manual says gives an undisturbed run's bits.

A round follows from its number. `make soak` runs 200 of them, and the tests a few.
"""

import itertools
import json
import os
import random
import re
import shutil
import signal
import struct
import zlib

import numpy as np
import pytest

from conftest import PROGRAM, TIMEOUT_S
from plugin_hosts import HOST, RICH, host, read_dumps, write_flash
from runs import results, wait_until
from result_datasets import datasets
from insitu_jobs import Jobs

SHIM = HOST.with_name("faults.so")
TRACERS = ("--tracers", 150, "--churn", "--rich", "--steps", 40)
PHYSICS = ("--reducers", "ionization,stats", "--elements", "O", "--every", 16, "--quiet")
OFTEN = ("--set", "checkpoint.seconds=1e-9", "--set", "run.block_snapshots=6")
SHORT_FILES = "store.block_snapshots=7"
MODES = ["run", "pack", "serial", "parallel", "direct", "host", "listener"]
FAULTS = ["kill", "full", "damage", "kill"]  # their number shares no factor with that of the modes
ROUNDS = range(int(os.environ.get("SOAK_ROUNDS", len(MODES))))


@pytest.fixture(autouse=True)
def overlook_leaks(monkeypatch):
    """HDF5 leaks when a checksum or the creation of a file fails."""
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("soak")
    host(*TRACERS, "--dump", folder / "raw", f"plugin.out={folder / 'unused'}")
    return write_flash(folder / "flash", read_dumps(folder / "raw", RICH))


@pytest.fixture(scope="module")
def truth(iontrace, source):
    iontrace("run", source, "--out", source.with_name("truth"), *PHYSICS)
    return results(source.with_name("truth"))


def check_checkpoint(data):
    """As docs/checkpoints.md lays it out."""
    head_bytes, tracer_bytes, crc = struct.unpack_from("=3I", data, 24)
    front = data[36:36 + head_bytes + 16 * 16384]
    assert zlib.crc32(data[:32] + front) == crc
    for offset, tracers, crc in struct.iter_unpack("=QII", front[head_bytes:]):
        assert zlib.crc32(data[offset:offset + tracers * tracer_bytes]) == crc


def check_block(path):
    found = datasets(path)
    present = (~np.isnan(found["temperature"])).sum(axis=0)
    assert list(present) == list(found["snapshots"]["tracers"])


def damage(data, rng):
    """Flip a bit, overwrite some bytes, or cut the end off."""
    place, spoilt = rng.randrange(len(data)), bytearray(data)
    length = min(rng.choice([2, 64, 4096]), len(data) - place)
    spoilt[place:place + length] = rng.choice([
        bytes([data[place] ^ 1 << rng.randrange(8)]) + data[place + 1:place + length],
        bytes(length), rng.randbytes(length)])
    return bytes(spoilt) if rng.random() < 0.9 else data[:place]


class Round(Jobs):
    """One attempt, in a folder of its own. It is repeated if its job ends before the fault."""

    calls_in = {}  # how many of some calls a job has been seen to make

    def __init__(self, folder, mode, fault, rng, source, truth):
        super().__init__(folder)
        self.mode, self.fault, self.rng, self.source, self.truth = mode, fault, rng, source, truth
        self.mark, self.key = folder.with_suffix(".struck"), None

    def ranks(self):
        """Parallel HDF5 spins, which takes long with more ranks than cores."""
        return self.rng.choice([1, 2] if self.mode == "parallel" else [None, None, 2, 3])

    def job(self, *arguments, program=PROGRAM, faulty=False):
        ranks = self.ranks()
        if not faulty or self.fault == "damage":
            return self.start(*arguments, program=program, ranks=ranks)
        kind = self.fault
        if kind == "kill" and program == PROGRAM and self.rng.random() < 0.2:
            kind = "term"
        rank = self.rng.randrange(ranks or 1) if kind != "full" else 0
        calls = self.rng.choice(["write,sleep", "rename,unlink,mkdir"][:1 if rank else 2])
        self.key = self.mode, ranks, rank, calls
        count = self.rng.randint(1, self.calls_in.get(self.key, 40))
        return self.start(f"LD_PRELOAD={SHIM}", f"FAULT={kind} {rank} {calls} {count} {self.mark}",
                          program, *arguments, program="env", ranks=ranks)

    def ends(self, process, *statuses):
        """What it printed. Only a kill excuses another status than these."""
        printed = "".join(process.communicate(timeout=TIMEOUT_S))
        print(*process.args, f"-> {process.returncode}\n{printed}")
        for count in re.findall(r"calls: (\d+)", printed):
            self.calls_in[self.key] = max(int(count), 1)
        killed = "env" in process.args and self.fault == "kill" and self.mark.exists()
        assert killed or process.returncode in (statuses or [0])
        assert killed or process.returncode == 0 or "iontrace: " in printed
        return printed

    def check_whole(self):
        assert results(self.out).items() <= self.truth.items()
        for path in self.out.glob("summary.json"):
            json.loads(path.read_text())
        for path in self.out.glob("checkpoint_*"):
            if path.suffix != ".partial":
                check_checkpoint(path.read_bytes())
        for path in self.store.rglob("block_*.h5"):
            check_block(path)

    def survives(self, process):
        printed = self.ends(process, 0, 1)
        assert self.fault != "full" or process.returncode == 0 or "No space left" in printed
        return printed

    def reduce(self, source, *more, **options):
        return self.job("run", source, "--out", self.out, *PHYSICS, "--resume", *more, **options)

    def meets_damage(self, pattern, start):
        """Damage a file. The job must refuse it by name, or else not be harmed."""
        path = self.rng.choice(sorted(self.folder.rglob(pattern)))
        intact = path.read_bytes()
        path.write_bytes(damage(intact, self.rng))
        self.mark.touch()
        process = start()
        printed = self.ends(process, 0, 1)
        assert process.returncode == 0 or path.name in printed
        if path.exists() and (process.returncode or path.suffix == ".h5"):
            path.write_bytes(intact)
        assert results(self.out).items() <= self.truth.items()
        return process.returncode != 0

    def complete(self, source):
        self.ends(self.reduce(source))
        assert results(self.out) == self.truth
        assert not list(self.out.glob("*.partial"))

    def run(self):
        again = self.fault != "damage" and self.rng.random() < 0.3
        if again:
            self.ends(self.reduce(self.source, *OFTEN))
        self.survives(self.job("run", self.source, "--out", self.out, *PHYSICS, *OFTEN,
                               "--force" if again else "--resume", faulty=True))
        self.check_whole()
        if self.fault == "damage":
            (self.out / "final.h5").unlink()
            self.meets_damage("checkpoint_*", lambda: self.reduce(self.source))
        self.complete(self.source)

    def pack(self):
        command = "pack", self.source, "--out", self.store, "--set", SHORT_FILES, "--force"
        if self.rng.random() < 0.5:
            self.ends(self.job(*command))
        self.survives(self.job(*command, faulty=True))
        self.check_whole()
        if self.fault == "damage":
            self.meets_damage("block_*.h5", lambda: self.reduce(self.store))
        else:  # a part must not pass for the whole
            described = self.job("info", self.store)
            printed = " ".join(self.ends(described, 0, 1).split())
            assert described.returncode or "41 snapshots" in printed or "no end mark" in printed
            self.ends(self.job(*command))
        self.complete(self.store)

    def simulate(self, earlier="", *more, **options):
        """Start the host, from the last checkpoint of which an earlier one has told."""
        mode = self.mode if self.mode in ("serial", "parallel", "direct") else "insitu"
        steps = re.findall(r"^checkpoint (\d+)$", earlier, re.MULTILINE)
        start = ("--restart", steps[-1]) if steps else ("plugin.overwrite=yes",)
        return self.job(*TRACERS, *more, *start, "--checkpoints", 9, "--pause", 1,
                        f"plugin.mode={mode}", SHORT_FILES, "plugin.ranks_per_writer=2",
                        "insitu.wait_seconds=0", "insitu.buffer_megabytes=0.05",
                        program=HOST, **options)

    def stray(self):
        """At times the fault meets a restart, which must first undo what came after step 18."""
        if self.fault == "damage" or self.rng.random() < 0.6:
            return ""
        listener = self.listen() if self.mode in ("host", "listener") else None
        self.ends(self.simulate("", "--detour", 18, "--steps", 30))
        if listener:
            self.dismiss(listener)
            (self.out / "final.h5").unlink(missing_ok=True)
        return "checkpoint 18\n"

    def write_store(self):
        earlier = self.stray()
        first = self.simulate(earlier, faulty=True)
        printed = earlier + self.survives(first)
        self.check_whole()
        assert self.fault == "kill" or "last step 40" in printed
        if self.fault == "damage":
            self.meets_damage("block_*.h5", lambda: self.reduce(self.store))
        elif first.returncode != 0 or "last step" not in printed:
            self.ends(self.simulate(printed))
        self.complete(self.store)

    serial = parallel = direct = write_store

    def listen(self, **options):
        listener = self.job("listen", "--out", self.out, *PHYSICS, "--resume", **options)
        wait_until(lambda: self.address.exists() or listener.poll() is not None)
        return listener

    def dismiss(self, listener):
        """After the host has ended. A listener that it never reached would wait for ever."""
        if self.stored() and listener.poll() is None:
            listener.send_signal(signal.SIGTERM)
        self.ends(listener, 0, 1, -signal.SIGTERM, signal.SIGTERM, 128 + signal.SIGTERM, 255)

    def conclude(self, listener=None):
        if listener:
            self.dismiss(listener)
        self.check_whole()
        if self.stored():
            self.complete(self.store)
        assert results(self.out) == self.truth

    def host(self):
        earlier = self.stray()
        listener, first = self.listen(), self.simulate(earlier, faulty=True)
        printed = earlier + self.survives(first)
        if self.fault == "damage":
            self.conclude(listener)
            listener = self.listen()
            if self.meets_damage("insitu.marks", lambda: self.simulate(printed)):
                self.ends(self.simulate(printed))
        elif first.returncode != 0 or "last step" not in printed:
            self.ends(self.simulate(printed))
        self.conclude(listener)

    def listener(self):
        earlier = self.stray()
        listener = self.listen(faulty=True)
        printed = self.ends(self.simulate(earlier))
        self.conclude(listener)
        if self.fault == "damage":
            def restart_both():
                again = self.listen()
                self.ends(self.simulate(printed))
                return again

            self.meets_damage("checkpoint_000036_host", restart_both)
            self.conclude()


@pytest.mark.parametrize("number", ROUNDS, ids=lambda number: "-".join(
    [str(number), MODES[number % len(MODES)], FAULTS[number % len(FAULTS)]]))
def test_a_fault_loses_nothing(source, truth, tmp_path, number):
    mode, fault = MODES[number % len(MODES)], FAULTS[number % len(FAULTS)]
    for attempt in itertools.count():
        assert attempt < 20, "the fault never came"
        folder = tmp_path.resolve() / str(attempt)
        folder.mkdir()
        with Round(folder, mode, fault, random.Random(f"{number} {attempt}"), source, truth) as it:
            getattr(it, mode)()
        shutil.rmtree(folder)
        if it.mark.exists():
            return


@pytest.mark.parametrize("command", ["pack", "run", "export"])
def test_the_disk_may_fill_while_hdf5_creates_a_file(refusal, source, truth, tmp_path, command):
    given = {"pack": (source,), "run": (source / "host_hdf5_part_0000", *PHYSICS),
             "export": (source.with_name("truth"),)}[command]
    for count in range(2, 6):
        mark = tmp_path / str(count)
        assert "No space left" in refusal(
            command, *given, "--out", "out.h5", cwd=tmp_path,
            env={"LD_PRELOAD": str(SHIM), "FAULT": f"full 0 write {count} {mark}"})
