"""Who votes, as real servers count it."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.cluster import take_facts
from kafkalab.ensemble import ensemble, serves, start
from kafkalab.gate import ask_node
from kafkalab.histories import disks
from kafkalab.histories.plan import Layout
from kafkalab.histories.play import Play
from kafkalab.histories.runs import running
from kafkalab.histories.verdicts import disagreements_in
from kafkalab.releases import K39, K41, K44
from kafkalab.servers import ServerFailed
from kafkalab.world import Broken, World


@pytest.fixture
def world(request):
    with (
        tempfile.TemporaryDirectory() as root,
        World(Path(root), getattr(request, "param", K39)) as made,
    ):
        yield made


def stop_gate(server, servers):
    return ask_node(server, "stop", "--peer", take_facts(server.world, servers))


def test_a_server_that_outweighs_the_others(world):
    servers = heavy, light, other = ensemble(world, 3, {"group.1": "1:2:3", "weight.1": 3})
    assert stop_gate(heavy, servers).rules() == ["quorum.no-majority"]
    for server in (light, other):
        assert stop_gate(server, servers).status == 0
        world.stop(server)
        wait_until(lambda: serves(heavy), "the heavy server")
        start(world, server)
    world.stop(heavy)
    wait_until(lambda: not serves(light) and not serves(other), "the outage")
    with pytest.raises(TimeoutError):
        wait_until(lambda: serves(light), "a leader", 5)


def test_an_observer_in_capitals_has_no_vote(world):
    servers = first, second, third, _ = ensemble(
        world, 4, {"server.4": "127.0.0.1:2884:3884:OBSERVER"}
    )
    assert stop_gate(first, servers).status == 0
    world.stop(first)
    wait_until(lambda: serves(second) and serves(third), "a leader")
    assert stop_gate(second, servers).rules() == ["quorum.no-majority"]
    world.stop(second)
    wait_until(lambda: not serves(third), "the outage")
    with pytest.raises(TimeoutError):
        wait_until(lambda: serves(third), "a leader", 5)


def test_a_follower_that_was_just_rebuilt_counts(world):
    servers = rebuilt, second, third = ensemble(world, 3, {})
    kafka("zk-set", third.address, "/lab", "")
    kafka("zk-fill", third.address, "/lab", 0, 600)
    world.stop(rebuilt)
    for each in (rebuilt.data, rebuilt.txn):
        shutil.rmtree(each / "version-2")
    start(world, rebuilt)
    answer = stop_gate(second, servers)
    assert answer.status == 0, answer
    world.stop(second)
    wait_until(lambda: kafka("zk-set", rebuilt.address, "/after", ""), "a write")
    assert kafka("zk-count", rebuilt.address, "/lab") == "600"


@pytest.mark.parametrize("world", [K39, K41, K44], ids=str, indirect=True)
def test_a_lone_node_that_was_formatted_to_join(world):
    node = world.add_broker().as_combined().with_dynamic_quorum()
    world.format(node, "--no-initial-controllers")
    refusal = ask_node(node, "start").finding("quorum.no-voters")
    assert (refusal["level"], "--standalone" in refusal["remedy"]) == ("refuse", True)
    with pytest.raises(ServerFailed):
        world.start(node)
    world.kill(node)
    world.wipe(node)
    world.format(node, "--standalone")
    assert ask_node(node, "start").status == 0
    world.start(node)


@contextlib.contextmanager
def after_the_leader_lost_its_disk(layout):
    """All nodes died at once. One follower runs again."""
    with running(layout) as stage:
        leader = stage.leader
        first, second = (each for each in stage.controllers if each is not leader)
        stage.crash(*stage.brokers)
        stage.crash(first, second)
        stage.crash(leader)
        disks.empty(*leader.dirs)
        stage.run_storage_tool(leader, *["--no-initial-controllers"] * layout.dynamic)
        stage.bring_up(first)
        stage.settle()
        yield stage, leader, second


def test_a_leader_that_has_forgotten_it_exits():
    def exits():
        with after_the_leader_lost_its_disk(Layout(K41, 3)) as (stage, leader, _):
            answer = ask_node(leader, "start", "--peer", take_facts(stage))
            assert answer.rules() == ["quorum.forgotten-leadership"]
            try:
                stage.bring_up(leader)
                stage.settle()
            except Broken:
                return "inconsistent with current leader" in stage.host.logged()
        return False

    # It survives where the follower's request for a vote happens to come first.
    assert any(exits() for _ in range(5))


@pytest.mark.parametrize(
    ("layout", "third_is_blank", "words"),
    [(Layout(K44, 3, dynamic=True), False, "first"), (Layout(K41, 3), True, "quorum-state")],
    ids=["the-others-first", "its-state-from-a-follower"],
)
def test_the_remedy_for_a_leader_that_has_forgotten_it(layout, third_is_blank, words):
    with after_the_leader_lost_its_disk(layout) as (stage, leader, third):
        if third_is_blank:
            disks.empty(*third.dirs)
        play = Play(stage)
        play.start(leader)
        assert play.steps[0]["said"][0].startswith("quorum.forgotten-leadership")
        assert words in play.steps[0]["said"][0].split("=>")[1]
        assert not disagreements_in([play.steps])
        assert stage.leader
