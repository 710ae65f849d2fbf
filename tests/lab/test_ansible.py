"""The collection, run by the real ansible-playbook against lab nodes."""

import json
import os
import re
import socketserver
import subprocess
import threading

import pytest
from kafkalab import faults
from kafkalab.cluster import GatedCluster
from kafkalab.gate import PROGRAM, REPOSITORY, ask_node
from kafkalab.images import Image
from kafkalab.releases import K39

pytestmark = pytest.mark.short
COLLECTIONS = REPOSITORY / "integrations" / "ansible"
ENVIRONMENT = {
    **os.environ,
    "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
    "ANSIBLE_PIPELINING": "true",
    "LC_ALL": "C.UTF-8",
}


def play(world, playbook, *options, **variables):
    def hosts(nodes):
        return {
            "hosts": {node.name: {"preflight_config": str(node.write_config())} for node in nodes}
        }

    groups = {"kafka_controller": hosts(world.controllers), "kafka_broker": hosts(world.brokers)}
    groups["zookeeper"] = hosts(filter(None, [world.zookeeper]))
    shared = {"ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3"}
    (world.root / "inventory.json").write_text(
        json.dumps({"all": {"children": groups, "vars": shared}})
    )
    extra = json.dumps({"preflight_executable": str(PROGRAM), **variables})
    command = [
        "ansible-playbook",
        "-i",
        world.root / "inventory.json",
        "-e",
        extra,
        *options,
        playbook,
    ]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, env=ENVIRONMENT, text=True, check=False, **pipes)


def test_the_checklist_ends_in_one_report(tmp_path):
    world = Image("migrated").unpack(tmp_path, K39)
    report = tmp_path / "report.html"
    result = play(world, "kafka_preflight.storage.checklist", preflight_report=str(report))
    assert (result.returncode, "go: migrate is safe" in report.read_text()) == (
        0,
        True,
    ), result.stdout
    faults.meta_version(1)(world.brokers[0])
    result = play(world, "kafka_preflight.storage.checklist", preflight_report=str(report))
    assert (result.returncode, "meta.version-blocks-rollback" in report.read_text()) == (2, True)


def test_the_role_and_the_modules(tmp_path):
    world = Image("migrated").unpack(tmp_path, K39)
    broker = world.brokers[0]
    faults.meta_version(1)(broker)
    node = {"config": str(broker.config), "user": "root", "executable": str(PROGRAM)}

    def run_tasks(*options, **task):
        install = {
            "role": "kafka_preflight.storage.install",
            "install_preflight_source": str(PROGRAM),
        }
        tasks = [{f"kafka_preflight.storage.{name}": node | given} for name, given in task.items()]
        (tmp_path / "site.yml").write_text(
            json.dumps(
                [{"hosts": "broker1", "gather_facts": False, "roles": [install], "tasks": tasks}]
            )
        )
        result = play(
            world,
            tmp_path / "site.yml",
            *options,
            install_preflight_directory=str(tmp_path / "bin"),
        )
        return result, int(re.findall(r"changed=(\d+)", result.stdout)[-1])

    convert, gate = {"state": "version_0"}, {"gate": "rollback"}
    planned, _ = run_tasks("--check", "--diff", meta_properties=convert, gate=gate)
    assert "+version=0" in planned.stdout
    assert (planned.returncode, "refuse meta.version-blocks-rollback" in planned.stdout) == (
        2,
        True,
    )
    for changes in (2, 0):
        result, changed = run_tasks(meta_properties=convert, gate=gate)
        assert (result.returncode, changed) == (0, changes), result.stdout
        assert "warn mount.volatile" in result.stdout
    assert os.access(tmp_path / "bin" / PROGRAM.name, os.X_OK)


def test_a_rolling_restart_stops_before_a_bad_node(tmp_path):
    restarted = []

    class Restart(socketserver.StreamRequestHandler):
        """Stands in for the service manager: it returns as soon as the server is launched."""

        def handle(self):
            name = self.rfile.readline().decode().strip()
            node = world.running[name].node
            restarted.append(name)
            world.stop(node)
            world.launch(node)

    with (
        GatedCluster(tmp_path, K39) as world,
        socketserver.TCPServer(("127.0.0.1", 0), Restart) as manager,
    ):
        threading.Thread(target=manager.serve_forever, daemon=True).start()
        world.add_controllers()
        first, second = (world.add_broker().as_kraft_broker() for _ in range(2))
        for node in world.nodes:
            world.format(node)
        world.start(*world.nodes)
        world.seed_records("1,2 2,1 1,2")
        request = f"exec 3<>/dev/tcp/127.0.0.1/{manager.server_address[1]}; echo {{{{ inventory_hostname }}}} >&3; cat <&3"
        roll = {
            "preflight_hosts": "kafka_broker",
            "preflight_restart_command": ["bash", "-c", request],
            "preflight_delay": 1,
        }

        faults.mkdir("lost+found")(second)
        result = play(world, "kafka_preflight.storage.rolling_restart", **roll)
        assert (result.returncode, restarted) == (2, [first.name]), result.stdout
        assert "refuse layout.foreign-directory" in result.stdout

        faults.remove("lost+found")(second)
        result = play(world, "kafka_preflight.storage.rolling_restart", **roll)
        assert (result.returncode, restarted[1:]) == (0, [first.name, second.name]), result.stdout
        assert "replica.out-of-sync" in ask_node(second, "stop").report["passed"]
        assert world.missing_records() == 0
        manager.shutdown()
