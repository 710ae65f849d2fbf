"""Whole migrations and rollbacks of a real 3.9 cluster, with the gates at every step."""

import shutil
import signal
import tempfile
import threading
import time
from pathlib import Path

import pytest
from kafkalab import client, damage, volumes
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.cluster import GatedCluster, take_facts
from kafkalab.gate import PROGRAM, about, ask_node
from kafkalab.nodes import ZOOKEEPER
from kafkalab.releases import K39
from kafkalab.servers import ServerFailed, run_tool

BLOCKS = "meta.version-blocks-rollback"


@pytest.fixture
def world():
    with (
        tempfile.TemporaryDirectory(prefix="kafka-lab-") as root,
        GatedCluster(Path(root), K39) as cluster,
    ):
        yield cluster


@pytest.fixture
def dual_write(world):
    world.found()
    world.migrate()
    return world


def replace_the_stock_way(world):
    broker = world.brokers[1]
    world.retire(broker)
    assert world.gate(broker, "format").rules() == [BLOCKS]
    world.format(broker)
    world.start(broker)
    world.await_sync()
    answer = world.checklist("rollback")
    assert (answer.rules(), answer.findings("refuse")[0]["node"]) == ([BLOCKS], "2")
    return broker


def assert_rolled_back_whole(world, replaced):
    world.roll_back()
    for node in world.nodes:
        world.go(node, "restart")
    assert world.missing_records() == 0
    # With the other broker gone, the records can only come from the replaced one.
    world.stop(world.brokers.pop(0))
    assert world.brokers == [replaced]
    assert world.missing_records() == 0


def test_a_stock_format_is_refused_and_does_crash(dual_write):
    world = dual_write
    replaced = replace_the_stock_way(world)
    for broker in world.brokers:
        world.stop(broker)
        world.start(broker.as_zookeeper_broker(migrating=True))
        world.await_sync()
    world.remove_controllers()
    world.remove_migration_znodes()
    world.await_zookeeper_controller()
    world.stop(replaced)
    with pytest.raises(ServerFailed):
        world.start(replaced.as_zookeeper_broker())
    assert "Found unexpected version" in world.running[replaced.name].log()


def test_meta_init_keeps_the_way_back(dual_write):
    world, broker = dual_write, dual_write.brokers[1]
    world.retire(broker)
    assert world.go(broker, "meta init", "--user", "root", "--apply").report["changed"]
    world.go(broker, "start")
    world.start(broker)
    world.await_sync()
    assert_rolled_back_whole(world, broker)


def test_meta_convert_opens_it_again(dual_write):
    world = dual_write
    broker = replace_the_stock_way(world)
    world.go(broker, "stop")
    world.stop(broker)
    assert world.go(broker, "meta convert --to 0", "--user", "root", "--apply").report["changed"]
    world.start(broker)
    world.await_sync()
    assert_rolled_back_whole(world, broker)


def test_after_finalizing_there_is_no_rollback(dual_write):
    world, controller = dual_write, dual_write.controllers[0]
    world.all_go("finalize")
    consent = ("--waive", "migration.would-finalize")
    world.roll(controller, "finalize", lambda node: node.as_controller(migrating=False), *consent)
    for node in (controller, *world.brokers):
        wait_until(
            lambda n=node: ask_node(n, "rollback").rules() == ["migration.no-way-back"],
            "the record",
        )
        world.go(node, "restart")
    assert world.missing_records() == 0


def test_a_leftover_migration_znode_stops_the_next_attempt(dual_write):
    world = dual_write
    world.first_roll_back()
    world.remove_controllers()
    kafka("zk-delete", ZOOKEEPER, "/controller")
    world.await_zookeeper_controller()
    for broker in world.brokers:
        world.stop(broker)
        world.start(broker.as_zookeeper_broker())
        world.await_sync()
    assert world.checklist("migrate").rules() == ["migration.stale-znode"]
    kafka("zk-delete", ZOOKEEPER, "/migration")
    world.migrate()
    assert world.missing_records() == 0


def test_a_controller_is_formatted_only_while_the_others_hold_everything(world, tmp_path):
    first, second, third = world.add_controllers(3)
    for node in world.controllers:
        world.go(node, "format", "--new-cluster")
        world.format(node)
    world.start(*world.controllers)
    world.go(first, "stop")
    world.stop(first)
    world.wipe(first)
    policy = ("--policy", tmp_path / "policy.toml")
    policy[1].write_text("[thresholds]\nmetadata_stale_seconds = 4\n")
    world.go(first, "format", *policy)
    assert world.gate(first, "format", "--new-cluster").rules() == ["quorum.not-new"]

    frozen = world.running[third.name].process
    frozen.send_signal(signal.SIGSTOP)
    time.sleep(5)
    assert (
        "102 is behind"
        in world.gate(first, "format", *policy).finding("quorum.no-majority")["message"]
    )
    frozen.send_signal(signal.SIGCONT)
    world.go(first, "format", *policy)

    damage.in_batch(damage.metadata_file(0), 1, damage.bad_checksum)(second)
    answer = world.gate(first, "format", *policy)
    assert (
        answer.status,
        "101 has a damaged log" in answer.finding("quorum.no-majority")["message"],
    ) == (1, True)


def test_a_crashed_cluster_comes_back_through_boot(world):
    world.root.chmod(0o755)
    world.add_controllers()
    jbod, full, _ = (world.add_broker(dirs).as_kraft_broker() for dirs in (2, 1, 1))
    for node in world.nodes:
        world.format(node)
    for node, index in ((jbod, 1), (full, 0)):
        volumes.on_volume(index=index)(node)
    world.callback(world.kill_all)
    world.start(*world.nodes)
    world.seed_records("1,2,3 2,3,1 3,1,2")
    kafka("create", jbod.address, "busy", "1,2,3 3,1,2")
    loader = client.start_client()
    load = threading.Thread(
        target=lambda: loader.communicate(f"load\t{jbod.address}\tbusy\t20000\n")
    )
    load.start()
    wait_until(
        lambda: sum(path.stat().st_size for path in jbod.home.rglob("busy-*/*.log")) > 300_000,
        "the load",
    )
    world.kill_all()
    loader.kill()
    load.join()
    for node in world.brokers[1:]:
        damage.half_written_batch(damage.segment(200))(node)
    volumes.shut_down(jbod.volume)
    volumes.fill(full.volume, leave=2 << 20)
    assert ask_node(jbod, "start").rules() == ["mount.failed"]
    assert "space.nearly-full" in ask_node(full, "start").rules("warn")

    program = shutil.copy(PROGRAM, world.root)
    gated = [
        world.launch(node, [program, "start", "--boot", *map(str, about(node)), "--"])
        for node in world.nodes
    ]
    for server in gated:
        assert "\ngo: start " in server.wait_for().log()
    world.brokers.reverse()
    if world.missing_records():
        # Chance decides who is last in the ISR. If that replica is on the dead disk, none leads.
        answer = ask_node(full, "ready", "--peer", take_facts(world))
        assert "start on each of them" in answer.finding("ready.out-of-sync")["remedy"], answer
        assert "mount.failed" in ask_node(jbod, "start").rules()
        words = (
            "--bootstrap-server",
            full.address,
            "--election-type",
            "unclean",
            "--all-topic-partitions",
        )
        assert run_tool(full, "kafka-leader-election", *words).returncode == 0
    assert world.missing_records() == 0
