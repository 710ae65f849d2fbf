"""Verdicts that rest on other nodes, on logs that real Kafka began."""

import os
import shlex
import time

from kafkalab import damage, encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from metadata_log import append, replicate


def test_inspect_shows_the_quorum(stage):
    static = run("inspect", *about(stage("kraft").controllers[0])).stdout
    assert "Quorum, static" in static
    assert "observers 1" in static
    node = stage("combined", variant="dynamic").brokers[0]
    recorded = faults.read_meta(node.meta())["directory.id"]
    text = run("inspect", *about(node)).stdout
    assert all(
        words in text for words in ("Quorum, dynamic", "1 in epoch", f"1, directory {recorded}")
    )
    faults.edit_meta(directory_id="b3RoZXItY2x1c3Rlci1pZA")(node)
    assert "observers 1 (this node" in run("inspect", *about(node)).stdout


def test_a_stamp_in_the_future_is_not_fresh(stage):
    broker = stage("kraft").brokers[0]
    replicate(broker, [1, 2, 3], [1, 2, 3])
    faults.hold_lock(broker)
    append(broker, age=-300)
    assert ask_node(broker, "stop").status == 0
    os.utime(damage.metadata_file(-1)(broker), (time.time() - 240,) * 2)
    assert ask_node(broker, "stop").rules("unknown") == ["replica.stale-metadata"]


def test_a_node_is_no_clone_of_itself(stage):
    world = stage("zk", dirs=2)
    node = world.brokers[0]
    peers = ("--peer", take_facts(world))
    answer = ask_node(node, "start", *peers, "--override", f"log.dirs={node.dirs[1]}")
    assert set(answer.rules()) == {"replica.missing"}


def test_a_command_for_a_blank_last_copy_does_not_say_go(stage):
    world = stage("kraft")
    faults.blank(world.brokers[0])
    answer = ask_node(world.brokers[0], "start", "--peer", take_facts(world))
    assert "cluster.replaces-last-copy" in answer.rules()
    command = answer.finding("meta.unformatted")["command"]
    assert run(*shlex.split(command)[1:]).returncode == 1


def test_cluster_start_leaves_running_nodes_alone(stage):
    world = stage("kraft")
    faults.hold_lock(world.controllers[0])
    assert ask("cluster", "start", take_facts(world)).status == 0


def test_only_what_waiting_mends_is_retryable(stage):
    broker = stage("kraft", dirs=2).brokers[0]
    replicate(broker, [1, 2, 3], [1, 2], encode.topic_config("orders", "min.insync.replicas", "2"))
    faults.hold_lock(broker)

    def waits(rule, gate, *options):
        return ask_node(broker, gate, *options).finding(rule)["retryable"]

    assert waits("replica.below-min-isr", "stop")
    assert not waits("replica.below-min-isr", "stop", "--absent", "3")
    replicate(broker, [1, 2, 3], [2, 3])
    assert waits("replica.out-of-sync", "restart")
    assert not waits("replica.out-of-sync", "restart", "--absent", "2", "--absent", "3")
    broker.use_dirs(broker.dirs[0])
    assert not waits("replica.missing", "restart")
