"""ZooKeeper servers: their release, their JVM options, and several that vote together."""

import os
import socket
import subprocess
from pathlib import Path

from .client import start_client, wait_until
from .nodes import ZooKeeperNode
from .releases import ZK38


def release_of(node):
    return getattr(node, "zookeeper_release", ZK38)


def run_as(node, release=ZK38, options=""):
    """The server gets this release and these JVM options, and the gate a unit that shows them."""
    node.zookeeper_release = release
    node.environment["KAFKA_OPTS"] = options
    host, jars = node.home / "host", node.home / "opt" / "libs"
    for folder in (host / "etc/systemd/system", host / "proc", jars):
        folder.mkdir(parents=True, exist_ok=True)
    if not (host / "proc/self").is_symlink():
        (host / "proc/self").symlink_to("/proc/self")
    for jar in jars.iterdir():
        jar.unlink()
    (jars / f"zookeeper-{release}.jar").touch()
    (host / "etc/systemd/system/zookeeper.service").write_text(
        f'[Service]\nEnvironment="KAFKA_OPTS={options}"\n'
        f"ExecStart={node.home}/opt/bin/zookeeper-server-start.sh {node.config}\n"
    )
    node.gate_options = ["--sysroot", host, "--user", f"{os.getuid()}:{os.getgid()}"]


class Churn:
    """A client that makes every kind of transaction, and keeps its session through elections."""

    def __init__(self, *servers):
        self.process = start_client(Path(__file__).with_name("ChurnClient.java"))
        self._tell(",".join(server.address for server in servers))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def _tell(self, line):
        self.process.stdin.write(f"{line}\n")
        self.process.stdin.flush()
        if not self.process.stdout.readline():
            raise subprocess.SubprocessError("the client has ended")

    def write(self, count):
        """Returns when that many more requests have been answered."""
        self._tell(count)


def serves(server):
    host, port = server.address.split(":")
    try:
        with socket.create_connection((host, int(port)), timeout=5) as connection:
            connection.sendall(b"srvr")
            return b"Mode: " in connection.makefile("rb").read()
    except (ConnectionError, TimeoutError):
        return False


def start(world, *servers):
    for server in servers:
        world.launch(server)
    wait_until(lambda: all(map(serves, servers)), "the ensemble")


def ensemble(world, size, settings):
    servers = [ZooKeeperNode(world, f"zookeeper{n}", n) for n in range(1, size + 1)]
    for server in servers:
        server.join(range(1, size + 1)).set(settings).data.mkdir(parents=True)
        (server.data / "myid").write_text(f"{server.id}\n")
    start(world, *servers)
    return servers
