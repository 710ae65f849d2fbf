"""Runs the real ansible-playbook, with each lab node as a host."""

import json
import os
import subprocess

from .gate import PROGRAM, REPOSITORY
from .nodes import ZooKeeperNode

ROLLING_RESTART = "kafka_preflight.storage.rolling_restart"
ENVIRONMENT = {
    **os.environ,
    "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "integrations" / "ansible"),
    "ANSIBLE_PIPELINING": "true",
    "LC_ALL": "C.UTF-8",
}


def write_inventory(world):
    def hosts(nodes):
        return {
            "hosts": {node.name: {"preflight_config": str(node.write_config())} for node in nodes}
        }

    groups = {"kafka_controller": hosts(world.controllers), "kafka_broker": hosts(world.brokers)}
    groups["zookeeper"] = hosts(node for node in world.nodes if isinstance(node, ZooKeeperNode))
    shared = {"ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3"}
    inventory = world.root / "inventory.json"
    inventory.write_text(json.dumps({"all": {"children": groups, "vars": shared}}))
    return inventory


def play(world, playbook, *options, **variables):
    extra = json.dumps({"preflight_executable": PROGRAM, **variables}, default=str)
    command = ["ansible-playbook", "-i", write_inventory(world), "-e", extra, *options, playbook]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, env=ENVIRONMENT, text=True, check=False, **pipes)
