"""ZooKeeper servers that vote together."""

import socket

from .client import wait_until
from .nodes import ZooKeeperNode


def serves(server):
    host, port = server.address.split(":")
    try:
        with socket.create_connection((host, int(port)), timeout=5) as connection:
            connection.sendall(b"srvr")
            return b"Mode: " in connection.makefile("rb").read()
    except ConnectionError:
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
