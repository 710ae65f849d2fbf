"""The retire gate's calls and printed commands, on logs that real Kafka began."""

import json
import shlex
import subprocess

import pytest
import znodes
from kafkalab import encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from metadata_log import append, replicate


def commands_ahead(answer):
    steps = answer.report["nodes"][0]["procedure"]["ahead"]
    return [command for step in steps for command in step["commands"]]


def plan_in(finding):
    return json.loads(shlex.split(finding["command"])[2])["partitions"]


@pytest.fixture
def broker(stage):
    """It runs, and shares its three partitions with brokers 2 and 3. Broker 4 has none."""
    node = stage("kraft", dirs=2).brokers[0]
    replicate(node, [1, 2, 3], [1, 2, 3], *map(encode.broker, (1, 2, 3, 4)))
    faults.hold_lock(node)
    return node


def test_a_broker_is_unregistered_only_after_its_replicas_have_left(broker):
    answer = ask_node(broker, "retire")
    assert answer.rules() == ["retire.replicas-remain"]
    plan = plan_in(answer.finding("retire.replicas-remain"))
    assert [(each["partition"], each["replicas"]) for each in plan] == [
        (n, [4, 2, 3]) for n in range(3)
    ]
    assert commands_ahead(answer) == []

    replicate(broker, [4, 2, 3], [4, 2, 3])
    assert ask_node(broker, "retire").status == 0
    assert 'unregister --bootstrap-server "$BROKER" --id 1' in run("retire", *about(broker)).stdout


def test_a_stopped_brokers_memory_gives_no_go(stage):
    node = stage("kraft").brokers[0]
    replicate(node, [2], [2])
    assert ask_node(node, "retire").rules("unknown") == ["retire.unknown-state"]


def test_a_dead_broker_needs_no_facts(stage):
    world = stage("kraft")
    controller = world.controllers[0]
    faults.hold_lock(controller)
    replicate(
        world.brokers[0],
        [2, 1],
        [2],
        encode.broker(1, fenced=True),
        *map(encode.broker, (2, 3)),
        on=controller,
    )
    facts = take_facts(world, [controller])
    unnamed = run("cluster", "retire", facts, "--nodes", "1")
    assert unnamed.returncode == 2 and "add --absent 1" in unnamed.stderr
    answer = ask("cluster", "retire", facts, "--nodes", "1", "--absent", "1")
    assert {
        tuple(each["replicas"]) for each in plan_in(answer.finding("retire.replicas-remain"))
    } == {(2, 3)}


def test_a_directory_with_a_last_copy_stays(broker):
    replicate(broker, [1], [1])
    answer = ask_node(broker, "retire", "--log-dir", f"{broker.dirs[0]}/")
    assert answer.rules() == ["retire.last-copy"]


def test_the_patch_takes_the_directory_out(stage):
    world = stage("kraft", dirs=2)
    node, controller = world.brokers[0], world.controllers[0]
    faults.hold_lock(controller)
    replicate(node, [2, 3, 1], [2, 3], *map(encode.broker, (2, 3)), on=controller)
    options = (*about(node), "--peer", take_facts(world, [controller]), "--log-dir", node.dirs[1])
    result = run("retire", *options, "-o", "patch")
    assert result.returncode == 0 and "retire.must-refill" in result.stderr, result.stderr
    subprocess.run(["patch", options[1]], input=result.stdout, text=True, check=True)
    assert f"log.dirs={node.dirs[0]}\n" in options[1].read_text()
    again = run("retire", *options)
    assert again.returncode == 2 and "ask the start gate" in again.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["cluster", "restart", "--log-dir", "/x"], "only the retire gate"),
        (["cluster", "retire", "--log-dir", "/x"], "name it with --nodes"),
        (["cluster", "retire", "--log-dir", ""], "--log-dir is empty"),
        (["cluster", "retire", "--nodes", "x", "--absent", "x"], "neither a node id"),
    ],
)
def test_a_wrong_call_says_why(stage, words, complaint):
    result = run(*words, take_facts(stage("kraft")))
    assert result.returncode == 2 and complaint in result.stderr, result.stderr


def test_zookeeper_stays_while_kafka_or_another_application_uses_it(stage):
    server = stage("zk").zookeeper
    assert (
        "was never migrated"
        in ask_node(server, "retire").finding("retire.zookeeper-in-use")["message"]
    )
    znodes.create(server, {"/migration": "{}"})
    assert ask_node(server, "retire").rules("unknown") == ["retire.unknown-state"]
    assert ask_node(server, "retire", "--phase", "kraft").status == 0
    znodes.create(server, {"/hbase": ""})
    answer = ask_node(server, "retire", "--phase", "kraft")
    assert answer.status == 1 and "/hbase" in answer.finding("retire.zookeeper-in-use")["message"]


def test_a_rollback_never_empties_a_combined_nodes_partitions(stage):
    node = stage("combined").brokers[0]
    append(node, encode.migration_state(1))
    steps = ask_node(node, "rollback").report["nodes"][0]["procedure"]["ahead"]
    changes = [change for step in steps for change in step["changes"]]
    assert f"Node 1 is a broker too, so move only {node.metadata_log} aside." in changes
    assert not [change for change in changes if "empty" in change.lower()]
