"""`ready`, asked of real servers as they come up, and as they fail to."""

import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.ensemble import ensemble, serves
from kafkalab.gate import PROGRAM, ask
from kafkalab.histories.stage import new_id
from kafkalab.opentofu import tofu
from kafkalab.releases import K39, K44, Release
from kafkalab.servers import SERVING
from kafkalab.sshd import Sshd, entry, write_script
from kafkalab.world import PARTITIONS, TOPIC, World

KRAFT = [pytest.param("kraft", release, id=f"kraft-{release}") for release in (K39, K44)]
BOTH_MODES = [*KRAFT, pytest.param("zk", K39, id=f"zk-{K39}")]
PATIENCE = 90


@pytest.fixture
def release():
    return K39


@pytest.fixture
def world(tmp_path, release):
    with World(tmp_path, release) as made:
        yield made


def found(world, mode, brokers=1, dirs=1, settings=None):
    if mode == "zk":
        world.add_zookeeper()
    else:
        world.add_controllers()
    for _ in range(brokers):
        broker = world.add_broker(dirs)
        broker.as_zookeeper_broker() if mode == "zk" else broker.as_kraft_broker()
    for node in (*world.controllers, *world.brokers):
        node.set(settings or {})
        if node.roles:
            world.format(node)
    world.start(*world.nodes)
    world.seed_records("1,2 2,1 1,2" if brokers == 2 else "1 1 1")
    return world.brokers[0]


def hosts(nodes):
    listed = [word for node in nodes for word in ("--host", entry(node))]
    return [*listed, "--via", f"env LAB_NODE={{}} {PROGRAM}"] if nodes else []


def ready(node, *options, peers=None):
    others = hosts(node.world.nodes if peers is None else peers)
    return ask("ready", "-c", node.config, *others, *options, timeout=2 * PATIENCE)


def restart(node, *options):
    others = hosts(node.world.nodes)
    return ask("restart", "-c", node.config, *others, *options, timeout=2 * PATIENCE)


def assert_comes_up(node, **options):
    answer = ready(node, "--wait", PATIENCE, **options)
    assert answer.status == 0, answer
    return answer


def assert_refused_for_good(node, rule):
    began = time.monotonic()
    answer = ready(node, "--wait", PATIENCE)
    assert rule in answer.rules(), answer
    assert not answer.finding(rule)["retryable"]
    assert time.monotonic() - began < PATIENCE / 2


@pytest.mark.parametrize(("mode", "release"), KRAFT)
def test_the_registration_of_a_killed_predecessor_does_not_count(world, mode):
    long_session = {
        "broker.session.timeout.ms": 25000,
        "initial.broker.registration.timeout.ms": None,
    }
    broker = found(world, mode, settings=long_session)
    assert_comes_up(broker)
    world.kill(broker)
    assert_refused_for_good(broker, "ready.not-running")
    server = world.launch(broker)
    wait_until(lambda: "DUPLICATE_BROKER_REGISTRATION" in server.log(), "the rejection")
    assert "ready.not-admitted" in ready(broker).rules()
    assert "ready.not-admitted" in ready(broker, peers=[]).rules()
    assert ask("cluster", "ready", *hosts(world.nodes)).status == 1
    assert "Successfully registered broker" not in server.log()

    answer = assert_comes_up(broker)
    assert "Successfully registered broker" in server.log()
    server.wait_for(SERVING, seconds=5)
    assert answer.report["nodes"][0]["replicas"] == {"assigned": PARTITIONS, "in_sync": PARTITIONS}
    assert world.missing_records(append=True) == 0
    assert ask("cluster", "ready", *hosts(world.nodes)).status == 0


def test_the_znode_of_a_killed_predecessor_does_not_count(world):
    broker = found(world, "zk", settings={"zookeeper.session.timeout.ms": 20000})
    assert_comes_up(broker)
    assert ready(broker, peers=[]).rules("unknown") == ["ready.unknown-state"]
    world.kill(broker)
    assert restart(broker).rules() == ["cluster.still-registered"]
    server = world.launch(broker)
    assert_refused_for_good(broker, "ready.not-running")
    assert "NodeExists" in server.log()
    assert restart(broker, "--wait", PATIENCE).status == 0
    world.launch(broker)
    assert_comes_up(broker)


@pytest.mark.parametrize(("mode", "release"), BOTH_MODES)
def test_a_peer_that_was_killed_and_started_again_holds_no_replica(world, mode):
    long_session = {
        "broker.session.timeout.ms": 15000,
        "zookeeper.session.timeout.ms": 15000,
        "initial.broker.registration.timeout.ms": None,
    }
    broker = found(world, mode, brokers=2, settings=long_session)
    other = world.brokers[1]
    assert restart(broker, "--wait", PATIENCE).status == 0
    world.kill(other)
    server = world.launch(other)
    wait_until(server.log, "its first words")
    assert restart(broker).rules() == ["replica.goes-offline"]
    assert kafka("in-sync", broker.address, TOPIC) == "2,2,2"
    if mode == "kraft":
        assert restart(broker, "--wait", PATIENCE).status == 0
        world.stop(broker)
        world.brokers.remove(broker)
        assert world.missing_records(append=True) == 0


@pytest.mark.parametrize(("mode", "release"), BOTH_MODES)
def test_a_broker_that_cannot_catch_up(world, mode):
    """It is admitted, but fetches each partition at a trickle."""
    broker = found(world, mode, brokers=2)
    world.stop(broker)
    leader = world.brokers[1].address
    for partition in range(PARTITIONS):
        kafka("produce", leader, TOPIC, partition, world.records, 300)
    broker.set({"replica.fetch.max.bytes": 1, "replica.fetch.min.bytes": 1 << 20})
    world.start(broker)
    wait_until(lambda: ready(broker).rules() == ["ready.out-of-sync"], "the admission", 20)
    answer = ready(broker, "--wait", 3)
    assert (answer.status, answer.finding("ready.out-of-sync")["retryable"]) == (1, True)
    assert answer.report["nodes"][0]["replicas"] == {"assigned": PARTITIONS, "in_sync": 0}
    assert kafka("in-sync", leader, TOPIC) == "1,1,1"

    world.stop(broker)
    world.launch(broker.set({"replica.fetch.max.bytes": None, "replica.fetch.min.bytes": None}))
    assert_comes_up(broker)
    wait_until(lambda: kafka("in-sync", leader, TOPIC) == "2,2,2", "the replicas", 3)


@pytest.mark.parametrize("when", ["at-start", "while-running"])
@pytest.mark.parametrize(("mode", "release"), BOTH_MODES)
def test_an_offline_directory(world, mode, when):
    checkpoint_often = {"replica.high.watermark.checkpoint.interval.ms": 500}
    broker = found(world, mode, brokers=2, dirs=2, settings=checkpoint_often)
    assert_comes_up(broker)
    if when == "at-start":
        world.stop(broker)
        (broker.dirs[1] / "recovery-point-offset-checkpoint").write_text("not a checkpoint\n")
        world.launch(broker)
    else:
        # One write fails, and the disk is left looking sound.
        obstacle = broker.dirs[1] / "replication-offset-checkpoint.tmp"
        wait_until(lambda: not obstacle.exists(), "a pause between checkpoints")
        obstacle.mkdir()
        wait_until(lambda: kafka("online-dirs", broker.address, broker.id) == "1", "the failure")
        obstacle.rmdir()
        wait_until(lambda: ready(broker).status != 0, "the gate to notice", 10)
    assert_refused_for_good(broker, "ready.directory-offline")
    assert kafka("online-dirs", broker.address, broker.id) == "1"


@pytest.mark.parametrize("release", [K39, K44], ids=str)
def test_a_restarted_controller(world):
    first, second, third = world.add_controllers(3)
    for node in world.nodes:
        world.format(node)
    world.start(*world.nodes)
    assert_comes_up(first)
    world.stop(first)
    assert_refused_for_good(first, "ready.not-running")
    world.kill(second, third)

    server = world.launch(first)
    wait_until(lambda: "Completed transition" in server.log(), "its Raft client")
    for peers in (world.nodes, []):
        answer = ready(first, "--wait", 3, peers=peers)
        assert answer.status != 0, answer

    world.launch(second)
    assert_comes_up(first, peers=[first, second])
    assert_comes_up(second, peers=[first, second])
    world.launch(third)
    assert_comes_up(third)
    # Without the first, a broker's registration is committed only if the third takes part.
    world.kill(first)
    broker = world.add_broker().as_kraft_broker()
    world.format(broker)
    world.start(broker)


@pytest.mark.parametrize("release", [K39, K44], ids=str)
def test_a_controller_on_a_new_disk_is_ready_once_it_votes(world):
    replaced, second, third = [node.with_dynamic_quorum() for node in world.add_controllers(3)]
    voters = ",".join(f"{node.id}@{node.quorum_address}:{new_id()}" for node in world.nodes)
    for node in world.nodes:
        world.format(node, "--initial-controllers", voters)
    world.start(*world.nodes)
    assert_comes_up(replaced)
    world.stop(replaced)
    world.wipe(replaced)
    world.format(replaced, "--no-initial-controllers")
    world.launch(replaced)
    assert_refused_for_good(replaced, "ready.not-voting")

    command = restart(replaced).finding("quorum.directory-id-mismatch")["command"]
    world.run_printed(command, CONTROLLER=second.quorum_address)
    wait_until(lambda: ready(replaced).status == 0, "its vote", 10)
    # A broker's registration is now committed only if that vote counts.
    world.kill(third)
    broker = world.add_broker().as_kraft_broker().with_dynamic_quorum()
    world.format(broker)
    world.start(broker)


def test_a_restarted_member_of_an_ensemble(world):
    servers = first, second, third = ensemble(world, 3, {})
    kafka("zk-set", first.address, "/lab", "")
    for server in servers:
        assert_comes_up(server, peers=servers)
    world.stop(*servers)

    alone = world.launch(first)
    wait_until(lambda: "LOOKING" in alone.log(), "the election")
    for peers in (servers, []):
        answer = ready(first, "--wait", 3, peers=peers)
        assert (answer.status != 0, serves(first)) == (True, False), answer

    for server in (second, third):
        world.launch(server)
        assert_comes_up(server, peers=servers)
        wait_until(lambda each=server: serves(each), "its service", 2)
    assert_comes_up(first, peers=servers)


def test_a_restarted_standalone_zookeeper(world):
    server = world.add_zookeeper()
    world.start(server)
    kafka("zk-set", server.address, "/lab", "")
    world.stop(server)
    assert_refused_for_good(server, "ready.not-running")
    world.launch(server)
    assert_comes_up(server, peers=[])
    wait_until(lambda: serves(server), "its service", 2)


@dataclass(frozen=True)
class SlowRelease(Release):
    """Kafka's own start script also takes a while before it becomes java."""

    folder: Path

    def script(self, name):
        text = f'#!/bin/bash\nsleep 3\nexec {super().script(name)} "$@"\n'
        return write_script(self.folder / f"{name}.sh", text)


def test_a_start_script_that_is_still_launching(world):
    broker = found(world, "kraft")
    world.stop(broker)
    broker.release = SlowRelease(K39.version, broker.home)
    server = world.launch(broker)
    assert ready(broker).finding("ready.not-running")["retryable"]
    assert server.log() == ""
    assert_comes_up(broker)
    server.wait_for(SERVING, seconds=5)


def test_opentofu_waits_until_a_broker_is_ready(world):
    def tried(module, action, **inputs):
        result = tofu(world.root / "tofu", module, action, **inputs)
        return result.returncode, result.stdout + result.stderr

    broker = found(world, "kraft")
    with Sshd(world.root / "ssh") as sshd:
        others = {"hosts": [entry(node) for node in world.nodes], "via": sshd.via}
        for form in ({"config": broker.config}, others):
            world.stop(broker)
            server = world.launch(broker)
            status, said = tried("gate", "apply -auto-approve", gate="ready", wait=PATIENCE, **form)
            assert (status, "Successfully registered broker" in server.log()) == (0, True), said

        upgrade = {"gate": "upgrade", "arguments": ["--to", K44.home], **others}
        status, said = tried("checklist", "plan", **upgrade)
        assert status == 0, said
        broker.set({"log.segment.bytes": 65536}).write_config()
        status, said = tried("checklist", "plan", **upgrade)
        assert (status, "config.invalid-value" in said) == (1, True), said
