"""Follows each printed remedy. The gate must then say go, and the real server must come up."""

import dataclasses
import re
import tempfile
from pathlib import Path

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.cluster import GatedCluster, take_facts
from kafkalab.compare import ask_gate
from kafkalab.gate import PROGRAM
from kafkalab.releases import K39
from kafkalab.remedies import REMEDIES
from kafkalab.scenario import AS_KAFKA_DOES, Scenario, cases
from kafkalab.scenarios import SCENARIOS
from kafkalab.servers import ServerFailed
from kafkalab.trials import run_trial
from kafkalab.volumes import sh

SHORT_EVERY = 23


def asked(scenario, world, peers):
    options = (*scenario.options, "--peer", take_facts(world)) if peers else scenario.options
    return ask_gate(dataclasses.replace(scenario, options=options, predicts=None), world)


@pytest.mark.parametrize(
    "remedy",
    [
        pytest.param(
            each, id=f"{each.rule}-{n}", marks=[pytest.mark.short] * (n % SHORT_EVERY == 0)
        )
        for n, each in enumerate(REMEDIES)
    ],
)
def test_the_remedy_works(remedy):
    with remedy.scenario.stage(remedy.release) as world:
        node = world.subject
        node.image = remedy.scenario.image
        node.finding = asked(remedy.scenario, world, remedy.peers).finding(remedy.rule)
        assert node.finding["level"] == "refuse"
        assert remedy.says in f"{node.finding['remedy']} {node.finding['command']}"

        for step in remedy.steps:
            step(node)
        mended = dataclasses.replace(remedy.scenario, **remedy.then)
        answer = asked(mended, world, remedy.peers)
        assert answer.status == 0, answer
        harm, _ = run_trial(world, mended)
        assert harm == ("records are missing" if remedy.loses_records else None)


@pytest.mark.short
def test_every_refusal_of_a_scenario_has_its_remedy_followed():
    refused = {scenario.expected_refusal(release) for scenario, release in cases(SCENARIOS)}
    assert refused - {None, AS_KAFKA_DOES} <= {remedy.rule for remedy in REMEDIES}


def test_a_command_that_would_run_as_the_wrong_user():
    with Scenario("combined", "as-nobody").stage(K39) as world:
        node = world.subject
        sh("chown", "-R", "nobody", node.home)
        gate = [PROGRAM, "start", "--"]
        with pytest.raises(ServerFailed):
            world.launch(node, gate).wait_for()
        log = world.running[node.name].log()
        assert "access.wrong-user" in log
        switch = re.search(r"(runuser -u \S+ --)", log)[1].split()
        world.launch(node, [*gate, *switch]).wait_for()
        missing = world.missing_records()
        world.stop(node)
        assert missing == 0


def test_the_remedies_that_need_a_live_cluster():
    with tempfile.TemporaryDirectory() as root, GatedCluster(Path(root), K39) as world:
        voter, down, _ = world.add_controllers(3)
        broker, other, third = (world.add_broker().as_kraft_broker() for _ in range(3))
        for node in world.nodes:
            world.format(node)
        world.start(*world.nodes)
        world.seed_records("1,2 2,1 1,2")
        kafka("create", broker.address, "strict", "1,2,3", "min.insync.replicas=2")

        def refuses(node, gate, rules, words, *options):
            answer = wait_until(
                lambda: (now := world.gate(node, gate, *options)).rules() == rules and now, rules
            )
            assert all(words in finding["remedy"] for finding in answer.findings("refuse"))

        world.stop(other, down)
        refuses(broker, "stop", ["replica.goes-offline", "replica.below-min-isr"], "are in the ISR")
        refuses(voter, "stop", ["quorum.no-majority"], "bring the other voters back")
        world.start(other, down)
        world.await_sync()
        for node in (broker, voter):
            world.go(node, "stop")
            world.stop(node)
            world.start(node)

        world.stop(voter)
        world.wipe(voter)
        refuses(voter, "format", ["quorum.not-new"], "leave out --new-cluster", "--new-cluster")
        world.go(voter, "format")
        world.format(voter)
        world.start(voter)

        replacement = world.add_broker().as_kraft_broker().set({"node.id": third.id})
        refuses(replacement, "format", ["cluster.id-in-use"], "stop the old broker")
        world.stop(third)
        world.go(replacement, "format")
        world.format(replacement)
        world.start(replacement)
        assert world.missing_records() == 0
