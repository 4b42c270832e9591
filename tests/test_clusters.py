"""File systems, limits and networks as clusters have them."""

import configparser
import contextlib
import errno
import fcntl
import os
import re
import resource
import select
import shutil
import socket
import subprocess
import time
import uuid

import pytest
from conftest import MPIEXEC, PROGRAM, ROOT, TIMEOUT_S
from insitu_jobs import HOST, PHYSICS, STEPS, TRACERS, ends, read_until
from runs import results, wait_until

SEDOV = sorted((ROOT / "examples/sedov/flash").iterdir())[:3]


def on_file_system(locks, node="one"):
    return {**os.environ, "LD_PRELOAD": str(PROGRAM.parent.parent / "tests/file_system.so"),
            "LOCKS": str(locks), "NODE": node}


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, 524])  # Lustre, NFS, Cray's DVS
def test_a_file_system_without_locks(iontrace, tmp_path, code):
    iontrace("run", *SEDOV, "--out", tmp_path / "usual", "--elements", "O")
    for command in (["pack", *SEDOV, "--out", "store"],
                    ["run", "store", "--out", "result", "--elements", "O"],
                    ["export", "result", "--out", "yt.h5"]):
        iontrace(*command, cwd=tmp_path, env=on_file_system(code))
    assert results(tmp_path / "result") == results(tmp_path / "usual")
    assert not list(tmp_path.glob("*/.*"))


@pytest.mark.parametrize("locks", ["nfs", "local", errno.ENOSYS])
def test_a_run_on_another_node_is_kept_out(jobs, refusal, truth, locks):
    listener = jobs.listen(env=on_file_system(locks))
    wait_until(jobs.address.exists)
    assert "another run is writing" in refusal("run", *SEDOV, "--out", jobs.out, "--force",
                                               env=on_file_system(locks, "other"))
    ends(jobs.host(env=on_file_system(errno.ENOSYS))), ends(listener)
    assert results(jobs.out) == truth()


@pytest.mark.lengthy
def test_the_lock_of_a_killed_node_lapses(jobs, iontrace):
    listener = jobs.listen(env=on_file_system(errno.ENOSYS))
    wait_until(jobs.address.exists)
    listener.kill()
    iontrace("run", *SEDOV, "--out", jobs.out, "--reducers", "stats",
             env=on_file_system(errno.ENOSYS, "other"))
    assert (jobs.out / "final.h5").exists()


def test_an_input_that_is_being_written_is_refused(refused, write_histories, tmp_path):
    path = write_histories(tmp_path / "in.h5", time=[0, 1e9], temperature=[[1e7]] * 2,
                           electron_density=[[1]] * 2)
    with open(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # as HDF5 does for a writer
        assert "another program" in refused(path)


def with_descriptors(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


def test_a_listener_raises_its_limit_on_descriptors(jobs, truth):
    listener = jobs.listen(**with_descriptors(20, 200))
    ends(jobs.host(ranks=6)), ends(listener)
    assert results(jobs.out) == truth() and not jobs.stored()


def test_a_listener_reports_a_limit_that_it_cannot_raise(jobs):
    listener = jobs.listen()
    wait_until(jobs.address.exists)
    room = len(os.listdir(f"/proc/{listener.pid}/fd")) + 16 + 3
    listener.terminate(), ends(listener, 1)
    listener = jobs.listen(**with_descriptors(room, room))
    assert "would need 6 connections" in ends(jobs.host(ranks=6, steps=1))
    assert "ulimit -Hn" in ends(listener, 1)


def overhear(jobs, interface):
    """The secret, and all that passes between a host and a listener, by way of a relay."""
    listener = jobs.listen("--set", f"listen.interface={interface}", "--force")
    (port,), heard = jobs.ports(), b""
    with socket.create_server(("127.0.0.1", 0)) as relay:
        text = jobs.address.read_text()
        jobs.address.write_text(text.replace(f":{port};", f":{relay.getsockname()[1]};"))
        host = jobs.host("plugin.overwrite=yes")
        relay.settimeout(TIMEOUT_S)
        with relay.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far, \
                contextlib.suppress(ConnectionError):
            while piece := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                (far if source is near else near).sendall(piece)
                heard += piece
    ends(host), ends(listener)
    address = configparser.ConfigParser(interpolation=None)
    address.read_string(text)
    return address["listener"], heard


@pytest.mark.parametrize("interface, in_clear", [("loopback", True), ("lo", False)])
def test_a_named_interface_is_encrypted(jobs, truth, interface, in_clear):
    address, heard = overhear(jobs, interface)
    for word in (address["secret"], address["proof"], "cylindrical"):
        assert (word.encode() in heard) == in_clear
    assert results(jobs.out) == truth() and not jobs.stored()


def test_an_encrypted_listener_still_asks_for_the_secret(jobs):
    jobs.listen("--set", "listen.interface=lo")
    jobs.ports()
    jobs.address.write_text(re.sub("secret=.", "secret=x", jobs.address.read_text()))
    assert "go to a store" in ends(jobs.host("insitu.wait_seconds=0", "insitu.timeout_seconds=2",
                                             steps=2))
    assert not results(jobs.out)


class TwoNodes:
    """Two network namespaces, and a cable between them."""

    ADDRESSES = "192.0.2.1", "192.0.2.2"

    def __init__(self):
        self.names = [f"iontrace-{uuid.uuid4().hex[:8]}" for _ in self.ADDRESSES]

    def inside(self, node):
        return ["ip", "netns", "exec", self.names[node]]

    def ip(self, node, *words):
        subprocess.check_call(["ip", "-n", self.names[node], *words])

    def connect(self):
        self.ip(0, "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns",
                self.names[1])
        for node, address in enumerate(self.ADDRESSES):
            self.ip(node, "address", "add", f"{address}/24", "dev", "cable")
            for device in ("lo", "cable"):
                self.ip(node, "link", "set", device, "up")
        for name in self.names:  # MPI passes over a device that is not yet running
            wait_until(lambda: "state UP" in subprocess.getoutput(f"ip -n {name} link show cable"))

    def drop(self, seconds):
        self.ip(1, "link", "set", "cable", "down")
        time.sleep(seconds)
        self.ip(1, "link", "set", "cable", "up")


@pytest.fixture
def nodes():
    pair = TwoNodes()
    with contextlib.ExitStack() as made:
        for name in pair.names:
            if not shutil.which("ip") or subprocess.call(["ip", "netns", "add", name]) != 0:
                pytest.skip("needs iproute2, and the right to make network namespaces")
            made.callback(subprocess.call, ["ip", "netns", "delete", name])
        pair.connect()
        yield pair


HOST_RUN = [*TRACERS, "--steps", STEPS, "--pause", 10, "--checkpoints", 10]


@pytest.mark.lengthy
def test_in_situ_across_a_link_that_drops(jobs, nodes, truth):
    listener = jobs.start(*nodes.inside(0)[1:], PROGRAM, "listen", "--out", jobs.out, *PHYSICS,
                          "--set", "listen.interface=cable", program="ip")
    host = jobs.start(*nodes.inside(1)[1:], HOST, *HOST_RUN, "plugin.mode=insitu", program="ip")
    read_until(host, "checkpoint 10")
    nodes.drop(2)
    assert "warning" not in ends(host)
    ends(listener)
    assert results(jobs.out) == truth() and not jobs.stored()


@pytest.mark.lengthy
def test_direct_mode_across_a_link_that_drops(jobs, nodes, truth):
    if "HYDRA" not in subprocess.getoutput(f"{MPIEXEC[0]} --version"):
        pytest.skip("needs MPICH's launcher")
    # It stands in for ssh, and gives each node a name of its own.
    shell = jobs.folder / "shell"
    shell.write_text("""#!/bin/sh
        [ "$1" = -x ] && shift
        node=$1; shift
        exec ip netns exec $node unshare --uts sh -c "hostname $node; $*"\n""")
    shell.chmod(0o700)
    host = jobs.start(*nodes.inside(0)[1:], *MPIEXEC, "-launcher", "ssh", "-launcher-exec", shell,
                      "-localhost", nodes.ADDRESSES[0], "-hosts", ",".join(nodes.names), "-ppn", 2,
                      "-n", 4, HOST, *HOST_RUN, "plugin.mode=direct", "store.every=25",
                      program="ip", env={**os.environ, "UCX_TLS": "tcp,self"})
    read_until(host, "checkpoint 10")
    nodes.drop(2)
    read_until(host, f"last step {STEPS}")
    # The plugin is closed. Over TCP, MPI_Finalize may never return (pmodels/mpich, pull 6596).
    host.terminate()
    host.wait(TIMEOUT_S)
    assert len(list(jobs.store.glob("node_*"))) == 2
    jobs.complete()
    assert results(jobs.out) == truth()
