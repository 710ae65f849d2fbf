"""The collection, run by the real ansible-playbook against lab nodes."""

import json
import os
import pwd
import re
from pathlib import Path

import pytest
from kafkalab import faults
from kafkalab.cluster import GatedCluster, take_facts
from kafkalab.gate import PROGRAM, ask_node
from kafkalab.images import Image
from kafkalab.manual import snippet
from kafkalab.playbooks import ENVIRONMENT, ROLLING_RESTART, play
from kafkalab.releases import K39
from kafkalab.rolls.manager import ServiceManager
from kafkalab.rolls.racks import RackedCluster
from kafkalab.sshd import Sshd, entry


@pytest.mark.short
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


@pytest.mark.short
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
    for changes in (3, 0):
        result, changed = run_tasks(meta_properties=convert, gate=gate)
        assert (result.returncode, changed) == (0, changes), result.stdout
        assert "warn mount.volatile" in result.stdout
    assert os.access(tmp_path / "bin" / PROGRAM.name, os.X_OK)


@pytest.mark.short
def test_a_rolling_restart_stops_before_a_bad_node_and_resumes(tmp_path):
    with GatedCluster(tmp_path, K39) as world, ServiceManager(world) as manager:
        world.add_controllers()
        first, second = (world.add_broker().as_kraft_broker() for _ in range(2))
        for node in world.nodes:
            world.format(node)
        world.start(*world.nodes)
        world.seed_records("1,2 2,1 1,2")
        roll = {**manager.playbook_variables, "preflight_hosts": "kafka_broker"}

        faults.mkdir("lost+found")(second)
        result = play(world, ROLLING_RESTART, **roll)
        assert (result.returncode, manager.take_waves()) == (2, [[first]]), result.stdout
        assert "refuse layout.foreign-directory" in result.stdout

        faults.remove("lost+found")(second)
        result = play(world, ROLLING_RESTART, **roll)
        assert (result.returncode, manager.take_waves()) == (0, [[second]]), result.stdout
        assert not roll["preflight_progress"].exists()
        assert "replica.out-of-sync" in ask_node(second, "stop").report["passed"]
        assert world.missing_records() == 0


def test_a_rolling_restart_sees_a_broker_that_has_just_died(tmp_path):
    with GatedCluster(tmp_path, K39) as world, ServiceManager(world) as manager:
        world.add_controllers()
        first, second = (world.add_broker().as_kraft_broker() for _ in range(2))
        for node in world.nodes:
            world.format(node.set({"broker.session.timeout.ms": 120000}))
        world.start(*world.nodes)
        world.seed_records("1,2 2,1 1,2")
        world.kill(second)
        assert ask_node(first, "restart").status == 0
        result = play(
            world, ROLLING_RESTART, **manager.playbook_variables, preflight_hosts=first.name
        )
        assert (result.returncode, manager.take_waves()) == (2, []), result.stdout
        assert "refuse replica.goes-offline" in result.stdout


def test_the_cp_ansible_snippet_on_a_new_host(tmp_path, monkeypatch):
    assert "cp-kafka" not in [user.pw_name for user in pwd.getpwall()]
    assert not Path("/var/lib/kafka").exists()
    world = Image("migrated").unpack(tmp_path, K39)
    (tmp_path / "site.yml").write_text(snippet("yaml", "cp-ansible may format"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/kafka-preflight").symlink_to(PROGRAM)
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    result = play(world, tmp_path / "site.yml")
    assert (result.returncode, re.findall(r"refuse ([a-z.-]+):", result.stdout)) == (
        2,
        ["meta.version-blocks-rollback"],
    ), result.stdout
    result = play(world, tmp_path / "site.yml", preflight_phase="kraft")
    assert result.returncode == 0, result.stdout
    assert not Path("/var/lib/kafka").exists()


def run_modules(world, *options, **calls):
    """Each call is a module and its arguments. Returns the results under the calls' names."""
    tasks = [
        {
            f"kafka_preflight.storage.{module}": {"executable": PROGRAM, **arguments},
            "register": name,
            "ignore_errors": True,
        }
        for name, (module, arguments) in calls.items()
    ]
    results = world.root / "results.json"
    everything = ", ".join(f"{name}={name}" for name in calls)
    content = f"{{{{ dict({everything}) | to_json }}}}"
    tasks.append(
        {"ansible.builtin.copy": {"dest": results, "content": content}, "check_mode": False}
    )
    site = world.root / "site.yml"
    site.write_text(
        json.dumps([{"hosts": "broker1", "gather_facts": False, "tasks": tasks}], default=str)
    )
    result = play(world, site, *options)
    assert result.returncode == 0, result.stdout
    return json.loads(results.read_text())


def test_the_modules_take_a_unit_and_keep_a_state(tmp_path):
    world = Image("combined").unpack(tmp_path, K39)
    node, state = world.brokers[0], tmp_path / "state.json"
    units = tmp_path / "host/etc/systemd/system"
    units.mkdir(parents=True)
    for name, config in (("kafka", node.write_config()), ("other", tmp_path / "other.properties")):
        (units / f"{name}.service").write_text(
            f"[Service]\nExecStart=/opt/kafka/bin/kafka-server-start.sh {config}\n"
        )
    unit = {"unit": "kafka", "arguments": [f"--sysroot={tmp_path}/host"]}
    start = ("gate", {"gate": "start", "config": node.config, "state_file": state})

    results = run_modules(
        world,
        "--check",
        start=start,
        facts=("node_facts", unit),
        meta=("meta_properties", {"state": "version_1", **unit}),
    )
    assert [name for name, result in results.items() if result["failed"]] == [], results
    assert results["facts"]["ansible_facts"]["kafka_preflight"]["config"]["path"] == str(
        node.config
    )
    assert not state.exists()

    assert run_modules(world, start=start)["start"]["verdict"] == "go"
    kept = state.read_bytes()
    faults.blank(node)
    for options in (["--check"], []):
        result = run_modules(world, *options, start=start)["start"]
        assert (result["verdict"], state.read_bytes()) == ("refuse", kept), result


def test_a_module_reads_the_environment_as_an_image_does(tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "KAFKA_BROKER_ID", "7")
    world = Image("combined").unpack(tmp_path, K39)
    facts = run_modules(world, taken=("node_facts", {"image": "confluent"}))["taken"]
    values = facts["ansible_facts"]["kafka_preflight"]["config"]["values"]
    assert (values["broker.id"], values["log.dirs"]) == ("7", "/var/lib/kafka/data")


def test_the_modules_ask_other_hosts(tmp_path):
    with RackedCluster(tmp_path, K39) as world, Sshd(tmp_path / "ssh") as sshd:
        first, _, last = world.found("combined", brokers=3).nodes
        others = {"hosts": [entry(node) for node in world.nodes], "via": sshd.via}
        folder = take_facts(world)
        facts = [json.loads(path.read_text()) for path in folder.iterdir()]
        results = run_modules(
            world,
            from_paths=("cluster", {"gate": "restart", "paths": [folder]}),
            from_facts=("cluster", {"gate": "restart", "facts": facts}),
            from_hosts=("cluster", {"gate": "restart", **others}),
            one_rack=("cluster", {"gate": "stop", "rack": "a", **others}),
            two_nodes=("cluster", {"gate": "stop", "nodes": [1, 2], **others}),
        )
        for name in ("from_paths", "from_facts", "from_hosts"):
            assert sorted(results[name]["batches"]) == [["1"], ["2"], ["3"]], results[name]
        assert [name for name, result in results.items() if result["failed"]] == ["two_nodes"]
        assert "replica.below-min-isr" in results["two_nodes"]["msg"]

        world.stop(last)
        results = run_modules(
            world,
            stopped=("gate", {"gate": "ready", "config": last.config, "wait": 600, **others}),
            running=("gate", {"gate": "ready", "config": first.config, "wait": 60, **others}),
        )
        assert [results[name]["verdict"] for name in ("stopped", "running")] == ["refuse", "go"]
        assert "ready.not-running" in results["stopped"]["msg"]

        world.launch(last)
        results = run_modules(world, whole=("cluster", {"gate": "ready", "wait": 90, **others}))
        assert results["whole"]["verdict"] == "go", results
        assert world.in_sync()


def test_a_rolling_restart_in_check_mode_restarts_nothing(tmp_path):
    with RackedCluster(tmp_path, K39) as world, ServiceManager(world) as manager:
        world.found("combined", brokers=3)
        roll = {**manager.playbook_variables, "preflight_batches": True}
        result = play(world, ROLLING_RESTART, "--check", **roll)
        assert (result.returncode, manager.take_waves()) == (0, []), result.stdout
        assert not roll["preflight_progress"].exists()
