"""What a rollback or a second attempt loses, when it goes ahead against the gate."""

import re
import tempfile
import time
from pathlib import Path

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.content.cluster import (
    ACL_AUTHORIZER,
    DUAL_WRITE,
    PATIENCE,
    RETRYING,
    STANDARD_AUTHORIZER,
    ContentCluster,
    authorizer,
)
from kafkalab.content.rows import TOPIC, TOPIC_CONFIG
from kafkalab.releases import K39
from kafkalab.world import COPY_DONE, PARTITIONS

STALLED, DIFFERS = "migration.write-back-stalled", "migration.zookeeper-differs"
UNWRITABLE = "migration.unwritable-acl"
SLASHED_ACL = "--allow-principal User:alice --operation Read --group team/app"
DENIAL = "--deny-principal User:mallory --operation Read --group billing"
LATE_TOPIC, LATE_RECORDS = "invoices", 10


@pytest.fixture
def world():
    with (
        tempfile.TemporaryDirectory(prefix="kafka-lab-") as root,
        ContentCluster(Path(root), K39) as cluster,
    ):
        yield cluster


def hand_back_to_zookeeper(world, znodes=("/controller", "/migration")):
    world.remove_controllers()
    world.tree.put(dict.fromkeys(znodes))


def answer_naming(world, gate, topic):
    def named():
        answer = world.checklist(gate)
        texts = (f"{f['subject']} {f['message']}" for f in answer.report["findings"])
        return any(topic in text for text in texts) and answer

    try:
        return wait_until(named, topic, 20)
    except TimeoutError:
        pytest.fail(f"{gate} does not name {topic}: {world.checklist(gate)}")


def await_a_long_pause(world):
    """Each try writes the topics before it fails, so a topic is missing only until the next."""
    controller, deadline = world.running[world.controllers[0].name], time.monotonic() + 4 * PATIENCE
    tries, last_try = 0, time.monotonic()
    while time.monotonic() < deadline:
        world.await_log(controller.node, RETRYING, tries + 1)
        if time.monotonic() - last_try > 20:
            return
        tries, last_try = controller.log().count(RETRYING), time.monotonic()
    raise TimeoutError("the driver does not back off")


@pytest.fixture
def stalled(world):
    """Dual write, until an ACL that ZooKeeper cannot hold meets a controller's restart."""
    broker = world.found_small(authorizer(ACL_AUTHORIZER))
    world.admin("kafka-acls", "--add --allow-principal 'User:*' --operation Read --group billing")
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller.set(authorizer(STANDARD_AUTHORIZER)))
    world.await_dual_write()
    world.restart(broker, lambda node: node.as_kraft_broker().set(authorizer(STANDARD_AUTHORIZER)))
    world.await_go("rollback")
    world.admin("kafka-acls", f"--add {SLASHED_ACL}")
    assert not [path for path in world.tree.read() if "/team" in path]
    wait_until(lambda: world.checklist("rollback").rules() == [UNWRITABLE], UNWRITABLE)
    world.restart(controller)
    world.await_stall()
    world.admin("kafka-acls", f"--add {DENIAL}")
    await_a_long_pause(world)
    kafka("create", broker.address, LATE_TOPIC, "1")
    kafka("produce", broker.address, LATE_TOPIC, 0, 0, LATE_RECORDS)
    return world


def survivors_of_a_rollback(world):
    """Whether the late topic and the late denial are there."""
    broker = world.brokers[0]
    hand_back_to_zookeeper(world)
    world.kill(broker)
    world.start(broker.as_zookeeper_broker().set(authorizer(ACL_AUTHORIZER)))
    assert world.missing_records() == 0
    return (
        LATE_TOPIC in kafka("topics", broker.address).split(","),
        "User:mallory" in world.admin("kafka-acls", "--list --group billing"),
    )


def test_a_rollback_during_a_stall_loses_the_latest_changes(stalled):
    answer = answer_naming(stalled, "rollback", LATE_TOPIC)
    assert (answer.status, set(answer.rules())) == (1, {STALLED}), answer
    # Finalizing gives ZooKeeper up, so it loses nothing.
    answer = answer_naming(stalled, "finalize", LATE_TOPIC)
    assert STALLED in answer.rules("warn"), answer
    assert survivors_of_a_rollback(stalled) == (False, False)


def test_the_remedy_ends_the_stall(stalled):
    world = stalled
    world.succeed(answer_naming(world, "rollback", LATE_TOPIC).finding(STALLED)["command"])
    world.await_log(world.controllers[0], DUAL_WRITE)
    for gate in ("rollback", "finalize"):
        world.await_go(gate)
    assert survivors_of_a_rollback(world) == (True, True)
    assert int(kafka("read", world.brokers[0].address, LATE_TOPIC, 0)) == LATE_RECORDS


def test_a_topic_that_zookeeper_lost_is_written_again(world):
    world.found_small()
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    world.await_dual_write()
    world.tree.put({TOPIC: None, TOPIC_CONFIG: None})
    wait_until(lambda: world.checklist("rollback").rules() == [DIFFERS], DIFFERS)
    finding = answer_naming(world, "rollback", "orders").finding(DIFFERS)
    assert "restart the active controller" in finding["remedy"]
    world.restart(controller)
    world.await_dual_write()
    world.await_go("rollback")
    hand_back_to_zookeeper(world)
    world.await_zookeeper_controller()
    world.restart(world.brokers[0], lambda node: node.as_zookeeper_broker())
    assert world.missing_records() == 0


def test_a_stale_znode_lets_the_next_quorum_empty_zookeeper(world):
    broker = world.found_small()
    world.go_ahead(*world.add_controllers(migrating=True))
    world.await_dual_write()
    hand_back_to_zookeeper(world, ["/controller"])
    world.await_zookeeper_controller()
    world.restart(broker, lambda node: node.as_zookeeper_broker())
    assert world.missing_records() == 0
    world.refusal("migrate", "migration.stale-znode")

    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    # The new quorum holds still until its log has passed the old one's. One election does that.
    log = world.await_log(controller, "to SYNC_KRAFT_TO_ZK state")
    world.restart(controller)
    wait_until(lambda: not world.tree.text(TOPIC), "the topic's deletion", PATIENCE)
    assert COPY_DONE not in log + world.running[controller.name].log()
    # The broker still serves from memory, until its next start.
    world.restart(broker)
    assert not kafka("topics", broker.address)


def skip_epochs(controller):
    """As elections without a winner do: they raise KRaft's epoch, and not ZooKeeper's."""
    path = controller.metadata_log / "quorum-state"
    path.write_text(re.sub(r'"leaderEpoch":\d+', '"leaderEpoch":40', path.read_text()))


def leaders(world):
    states = (f"{TOPIC}/partitions/{n}/state" for n in range(PARTITIONS))
    return {world.tree.json(path)["leader"] for path in states}


def test_an_overtaken_epoch_blocks_elections_after_the_rollback(world):
    world.found()
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    world.await_dual_write()
    world.restart(controller, skip_epochs)
    world.await_dual_write()
    # A change of leaders stamps KRaft's epoch on the partitions.
    world.restart(world.brokers[0])
    world.await_sync()
    finding = world.refusal("rollback", "migration.controller-epoch")

    hand_back_to_zookeeper(world)
    world.await_zookeeper_controller()
    survivor, leader = world.brokers
    assert leaders(world) == {leader.id}
    world.kill(leader)
    world.await_log(survivor, "already written by another controller")
    assert leaders(world) == {leader.id}
    assert world.missing_records() == world.records * PARTITIONS

    epoch = re.search(r"to (\d+) or more", finding["remedy"])[1]
    world.tree.put({"/controller_epoch": epoch})
    world.tree.put({"/controller": None})
    wait_until(lambda: leaders(world) == {survivor.id}, "new leaders")
    assert world.missing_records() == 0
