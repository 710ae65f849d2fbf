"""What the generated histories do not stage: absent brokers, old facts, and room for a backlog."""

import tempfile
from pathlib import Path

import pytest
from kafkalab import faults, volumes
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.cluster import take_facts
from kafkalab.gate import ask, ask_node
from kafkalab.histories.plan import Layout, Topic
from kafkalab.histories.runs import running
from kafkalab.histories.witness import Witness
from kafkalab.images import Image
from kafkalab.releases import K39, K44


def writable(stage):
    stage.settle()
    witness = Witness(stage)
    witness.write()
    return witness.writable


def test_an_absent_broker_is_not_in_sync():
    with running(Layout(K44, 1)) as stage:
        first, _, third = stage.brokers
        assert ask_node(first, "stop").status == 0
        refusal = ask_node(first, "stop", "--absent", third.id).finding("replica.below-min-isr")
        assert (refusal["level"], refusal["retryable"]) == ("refuse", False)
        stage.crash(third)
        assert writable(stage) == {"triple"}
        stage.shut_down(first)
        assert writable(stage) == set()


@pytest.mark.parametrize("voters", [0, 1], ids=["zookeeper", "kraft"])
def test_old_facts_do_not_hide_a_broker_that_died_as_it_started(voters):
    with running(Layout(K39, voters, topics=(Topic("pair", (1, 2), 1),))) as stage:
        died, last, _ = stage.brokers
        old = ("--peer", take_facts(stage))
        assert ask_node(died, "restart", *old).status == 0
        stage.shut_down(died)
        assert writable(stage) == {"pair"}
        assert "replica.not-running" in ask_node(died, "restart", *old).rules("warn")
        assert ask_node(last, "restart", *old).status != 0
        new = take_facts(stage)
        assert ask_node(last, "restart", "--peer", new).rules() == ["replica.goes-offline"]
        assert ask("cluster", "start", new).status == 0
        stage.shut_down(last)
        assert writable(stage) == set()


def test_a_disk_is_added_beside_a_running_broker():
    with running(Layout(K39, 1)) as stage:
        broker = stage.brokers[0]
        faults.add_dir()(broker)
        assert "format" in ask_node(broker, "restart").finding("meta.unformatted")["command"]
        assert ask_node(broker, "format", "-g").status == 0
        stage.run_storage_tool(broker, "-g")
        assert ask_node(broker, "restart").status == 0
        stage.shut_down(broker)
        stage.bring_up(broker)
        assert writable(stage) == {"triple"}
        assert kafka("online-dirs", broker.address, broker.id) == "2"


def test_a_full_disk_needs_room_for_the_backlog():
    with tempfile.TemporaryDirectory() as root, Image("kraft").lay_out(Path(root), K39) as world:
        Path(root).chmod(0o755)
        leader, behind = world.brokers[0], world.add_broker().as_kraft_broker()
        for node in world.nodes:
            world.format(node)
        world.start(*world.nodes)
        kafka("create", leader.address, "busy", "1,2")
        world.stop(behind)
        while (
            sum(path.stat().st_size for path in leader.partition("busy-0").glob("*.log")) < 12 << 20
        ):
            kafka("load", leader.address, "busy", 500)
        volumes.on_volume()(behind)
        volumes.fill(behind.volume)
        assert (
            "room for all that it has missed"
            in ask_node(behind, "start").finding("space.exhausted")["remedy"]
        )

        def room_for(size):
            for path in behind.volume.glob("filler*"):
                path.unlink()
            if size:
                volumes.fill(behind.volume, size)
            return world.launch(behind)

        server = room_for(5 << 20)
        wait_until(lambda: not server.alive(), "the broker to die")
        assert "No space left on device" in server.log()
        room_for(None).wait_for()
        wait_until(lambda: kafka("in-sync", leader.address, "busy") == "2", "the backlog")
        world.kill_all()
