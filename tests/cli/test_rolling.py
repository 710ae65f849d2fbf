"""ready, --wait and the nodes that stop together, on logs that real Kafka began."""

import json
import os
import pty
import shutil
import subprocess
import time

import pytest
from kafkalab import encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import PROGRAM, about, ask, ask_node, run
from metadata_log import append, replicate


@pytest.fixture
def broker(stage):
    """It runs, is admitted, and has yet to catch up with three of its replicas."""
    node = stage("kraft").brokers[0]
    faults.hold_lock(node)
    replicate(node, [1, 2, 3], [2, 3], encode.broker(1))
    return node


def waiting_on_a_terminal(node, *words):
    """Returns the process once it has shown its progress, and that line."""
    screen, terminal = pty.openpty()
    command = [PROGRAM, *words, *map(str, about(node)), "--wait=50", "-o", "json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    node.world.callback(os.close, screen)
    node.world.callback(process.kill)
    return process, os.read(screen, 200).decode()


def outcome_of(process):
    report = json.loads(process.communicate(timeout=40)[0])
    return process.returncode, [
        each["rule"] for each in report["findings"] if each["level"] == "refuse"
    ]


def test_ready_counts_the_replicas(broker):
    answer = ask_node(broker, "ready")
    count = answer.report["nodes"][0]["replicas"]
    assert (answer.rules(), count["assigned"] - count["in_sync"]) == (["ready.out-of-sync"], 3)
    assert answer.finding("ready.out-of-sync")["retryable"]
    assert not ask_node(broker, "ready", "--absent=2,3").finding("ready.out-of-sync")["retryable"]
    replicate(broker, [1, 2, 3], [2, 3, 1])
    total = count["assigned"]
    assert (
        f"go: node 1 is ready, with {total} of {total} replicas in sync"
        in run("ready", *about(broker)).stdout
    )


def test_waiting_shows_progress_and_ends_with_a_go(broker):
    process, shown = waiting_on_a_terminal(broker, "ready")
    assert (shown.startswith("\rwaiting, "), "replicas in sync" in shown) == (True, True), shown
    replicate(broker, [1, 2, 3], [2, 3, 1])
    assert outcome_of(process) == (0, [])


def test_waiting_ends_when_the_process_is_gone(broker):
    process, _ = waiting_on_a_terminal(broker, "ready")
    broker.lock_holder.kill()
    assert outcome_of(process) == (1, ["ready.not-running"])


def test_any_gate_waits_and_only_then_runs_its_command(broker, tmp_path):
    least = encode.topic_config("orders", "min.insync.replicas", "2")
    replicate(broker, [1, 2, 3], [1, 2], least)
    result = run("stop", *about(broker), "--wait=1", "--", "touch", tmp_path / "stopped")
    assert (result.returncode, "after waiting" in result.stderr, "\r" in result.stderr) == (
        125,
        True,
        False,
    )
    process, shown = waiting_on_a_terminal(broker, "stop")
    assert "min.insync.replicas" in shown
    replicate(broker, [1, 2, 3], [1, 2, 3])
    assert outcome_of(process) == (0, [])
    assert not (tmp_path / "stopped").exists()


def test_what_waiting_cannot_mend_is_not_waited_for(broker):
    replicate(broker, [1, 2, 3], [1])
    faults.mkdir("lost+found")(broker)
    answer = ask_node(broker, "restart", "--wait=600")
    assert (set(answer.rules()), answer.report["waited_ms"]) == (
        {"layout.foreign-directory", "replica.goes-offline"},
        0,
    )


def test_a_dead_node_comes_with_what_a_start_is_refused_for(node):
    faults.mkdir("lost+found")(node)
    answer = ask_node(node, "ready", "--wait=600")
    assert answer.rules() == ["ready.not-running", "layout.foreign-directory"]
    assert not answer.finding("ready.not-running")["retryable"]


def test_a_start_script_is_waited_for_and_is_no_running_server(node, tmp_path):
    script = tmp_path / "kafka-server-start.sh"
    script.write_text("#!/bin/bash\necho\nread -r\n")
    script.chmod(0o755)
    with subprocess.Popen(
        [script, node.config], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as launcher:
        launcher.stdout.readline()
        assert ask_node(node, "ready").finding("ready.not-running")["retryable"]
        assert ask_node(node, "start").status == 0
        process, _ = waiting_on_a_terminal(node, "ready")
    assert outcome_of(process) == (1, ["ready.not-running"])


def test_the_registration_of_an_earlier_process_does_not_count(broker, tmp_path):
    replicate(broker, [1, 2, 3], [1, 2, 3])
    append(broker, encode.broker(1), age=5)
    java = shutil.copy("/bin/bash", tmp_path / "java")
    command = [java, "-s", "kafka.Kafka", broker.config]
    with subprocess.Popen(command, stdin=subprocess.PIPE):
        # The kernel gives the times of processes and files only to the tick.
        time.sleep(0.2)
        append(broker, encode.broker(2))
        answer = ask_node(broker, "ready")
        assert "the process before this one" in answer.finding("ready.not-admitted")["message"]
        assert answer.report["nodes"][0]["replicas"]["in_sync"] == 0
        append(broker, encode.broker(1))
        assert ask_node(broker, "ready").status == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--wait=soon", "from 0 to"),
        ("--wait=-1", "from 0 to"),
        ("--wait=1 --peer=/dev/stdin", "no pipe"),
    ],
)
def test_a_wrong_wait(node, words, message):
    result = run("start", *about(node), *words.split())
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.fixture
def racked(stage):
    world = stage("kraft")
    world.brokers[0].overrides.append("broker.rack=eu-1")
    for node in world.nodes:
        faults.hold_lock(node)
        append(node, encode.broker(1))
    return take_facts(world)


def test_the_verdict_says_what_it_is_about(racked):
    assert ask("cluster", "restart", racked).report["batches"] == [["1"], ["100"]]
    text = run("cluster", "restart", racked).stdout
    assert "go: restart is safe for one node at a time" in text
    for form in ("text", "markdown", "html"):
        assert "--nodes 1 (in rack eu-1)" in run("cluster", "stop", racked, "-o", form).stdout
    report = ask("cluster", "stop", racked, "--rack=eu-1").report
    assert (report["together"], report["batches"], len(report["nodes"])) == (["1"], None, 1)
    assert "for nodes 1, 100 together" in run("cluster", "stop", racked, "--nodes=1,100").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [("stop --nodes=1,7", "no facts of a node 7"), ("stop --rack=eu-2", "the racks are eu-1"),
     ("stop --nodes=,", "is empty"), ("start --nodes=1", "only stop, restart")],
)  # fmt: skip
def test_nodes_that_cannot_be_meant(racked, words, message):
    result = run("cluster", *words.split(), racked)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    "rack", ["${RACK}", "a ssl.key.password=swordfish", "a ssl.key.password: swordfish"]
)
def test_a_rack_that_is_not_plain_is_not_known(stage, rack):
    world = stage("kraft")
    world.brokers[0].overrides.append(f"broker.rack={rack}")
    folder = take_facts(world)
    assert "swordfish" not in (folder / "broker1.json").read_text()
    assert "do not show its broker.rack" in run("cluster", "stop", folder, "--rack=a").stderr
