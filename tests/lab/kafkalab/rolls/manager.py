"""Stands in for systemd: a restart returns as soon as the new process is launched."""

import contextlib
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor

from ..ensemble import serves
from ..nodes import ZooKeeperNode
from ..servers import SERVING
from ..sshd import write_script

# All nodes share this machine, so the environment says on which of them the command runs.
SYSTEMCTL = """#!/bin/bash
exec 3<>/dev/tcp/127.0.0.1/{port}
echo "$LAB_NODE" >&3
read -r answer <&3 && [ "$answer" = launched ]
"""


class ServiceManager(contextlib.ExitStack):
    def __init__(self, world):
        super().__init__()
        self.world = world
        self.systemctl = world.root / "bin" / "systemctl"
        self.before_launch = lambda node: None
        # A restart that begins while another node is still down joins the latest wave.
        self.waves = []
        self.stopping = set()
        self.lock = threading.Lock()

    def __enter__(self):
        manager = self

        class Request(socketserver.StreamRequestHandler):
            def handle(self):
                manager.restart(self.rfile.readline().decode().strip())
                self.wfile.write(b"launched\n")

        # A server dies with the thread that launched it.
        self.launcher = self.enter_context(ThreadPoolExecutor(1))
        listener = self.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Request))
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        self.callback(listener.shutdown)
        self.systemctl.parent.mkdir(exist_ok=True)
        write_script(self.systemctl, SYSTEMCTL.format(port=listener.server_address[1]))
        return self

    @property
    def playbook_variables(self):
        command = ["env", "LAB_NODE={{ inventory_hostname }}", self.systemctl, "restart", "kafka"]
        return {
            "preflight_restart_command": command,
            "preflight_progress": self.world.root / "progress",
            "preflight_delay": 1,
        }

    def take_waves(self):
        waves, self.waves = self.waves, []
        return waves

    def is_up(self, node):
        server = self.world.running[node.name]
        if node in self.stopping or not server.alive():
            return False
        return serves(node) if isinstance(node, ZooKeeperNode) else SERVING.search(server.log())

    def restart(self, name):
        server = self.world.running[name]
        with self.lock:
            if not self.waves or all(map(self.is_up, self.waves[-1])):
                self.waves.append([])
            self.waves[-1].append(server.node)
            self.stopping.add(server.node)
        server.stop()
        self.before_launch(server.node)
        self.launcher.submit(self.world.launch, server.node).result()
        self.stopping.remove(server.node)
