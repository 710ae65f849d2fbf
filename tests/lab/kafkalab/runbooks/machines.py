"""Makes each node of the lab look like a host: a unit, a service user, ssh, sudo and systemctl."""

import contextlib
import pwd
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import volumes
from ..gate import PROGRAM
from ..nodes import ZooKeeperNode
from ..releases import Release
from ..sshd import write_script

USER = pwd.getpwnam("nobody")
UNITS = Path("/etc/systemd/system")
UNIT = """[Service]
User={user}
ExecStart={home}/bin/{server}-server-start.sh {config}
LimitNOFILE=100000
TimeoutStopSec=600
"""
STAND_INS = {
    # Every host is this machine.
    "ssh": """#!/bin/sh
while [ "$1" = -o ]; do shift 2; done
shift && exec sh -c "$*"
""",
    "sudo": """#!/bin/sh
case $1 in
  -n) shift && exec "$@" ;;
  -u) user=$2 && shift 2 && exec setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups "$@" ;;
esac
exit 1
""",
    "systemctl": """#!/bin/bash
exec 3<>/dev/tcp/127.0.0.1/{port}
echo "$*" >&3
read -r answer <&3 && [ "$answer" = done ]
""",
}
# Whether each call stops the service, and whether it starts it.
VERBS = {
    "start": (False, True),
    "enable --now": (False, True),
    "stop": (True, False),
    "disable --now": (True, False),
    "restart": (True, True),
}


def kafka_home(node):
    return node.home / "kafka"


def read_config(node):
    """The lab writes the config at each start, so it must know of a runbook's edits."""
    lines = node.config.read_text().splitlines()
    node.settings = dict(line.split("=", 1) for line in lines if line and line[0] != "#")
    if "log.dirs" in node.settings:
        node.use_dirs(*node.settings["log.dirs"].split(","))


class Machines(contextlib.ExitStack):
    def __init__(self, world):
        super().__init__()
        self.world = world
        self.bin = world.root / "bin"

    def __enter__(self):
        machines = self

        class Request(socketserver.StreamRequestHandler):
            def handle(self):
                machines.systemctl(*self.rfile.readline().decode().strip().rsplit(" ", 1))
                self.wfile.write(b"done\n")

        volumes.mount(self, "none", UNITS, "-t", "tmpfs", "-o", "mode=755")
        # A server dies with the thread that launched it.
        self.launcher = self.enter_context(ThreadPoolExecutor(1))
        listener = self.enter_context(socketserver.TCPServer(("127.0.0.1", 0), Request))
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        self.callback(listener.shutdown)
        self.bin.mkdir()
        (self.bin / "kafka-preflight").symlink_to(PROGRAM)
        for name, text in STAND_INS.items():
            write_script(self.bin / name, text.format(port=listener.server_address[1]))
        return self

    def install(self, node):
        node.user = f"{USER.pw_uid}:{USER.pw_gid}"
        node.write_config()
        kafka_home(node).unlink(missing_ok=True)
        kafka_home(node).symlink_to(node.release.home)
        server = "zookeeper" if isinstance(node, ZooKeeperNode) else "kafka"
        (UNITS / f"{node.name}.service").write_text(
            UNIT.format(user=USER.pw_name, home=kafka_home(node), server=server, config=node.config)
        )

    def systemctl(self, verb, unit):
        """As with Type=simple, a start returns as soon as the process is launched."""
        (node,) = (each for each in self.world.nodes if each.name == unit)
        stops, starts = VERBS[verb]
        if stops and unit in self.world.running:
            process = self.world.running.pop(unit).process
            process.terminate()
            process.wait(timeout=600)
        if starts and unit not in self.world.running:
            read_config(node)
            node.release = Release(kafka_home(node).readlink().name.removeprefix("kafka-"))
            self.launcher.submit(self.world.launch, node).result()
