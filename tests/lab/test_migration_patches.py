"""Three brokers and three controllers, whose steps are made by what the program prints."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from kafkalab.client import ClientError, wait_until
from kafkalab.client import ask as kafka
from kafkalab.cluster import take_facts
from kafkalab.content.cluster import (
    ACL_AUTHORIZER,
    DUAL_WRITE,
    PATIENCE,
    PATIENT,
    STANDARD_AUTHORIZER,
    ContentCluster,
    authorizer,
)
from kafkalab.gate import about, ask_node, run
from kafkalab.nodes import CLUSTER_ID, FLAG, QUICK, KafkaNode
from kafkalab.releases import K39

ELECTED = "Becoming the active controller"
SUPER_USERS = {"super.users": "User:ANONYMOUS"}
COMMON = """\
# Kept by hand. zookeeper.connect=old.example:2181 was the address until last year.
log.dirs={node.dirs[0]}
{timers}

! Without an ACL, a topic is open to all.
allow.everyone.if.no.acl.found=true
"""
# Each in another hand. The last does not end in a newline.
BROKERS = (
    """\
# Identity
broker.id=1
listeners=PLAINTEXT://{node.address}
inter.broker.protocol.version=3.9

# ZooKeeper
zookeeper.connect={connect}
zookeeper.session.timeout.ms=18000
authorizer.class.name={authorizer}
""",
    """\
  broker.id = 2
listeners : PLAINTEXT://{node.address}
# Not SSL yet.
listener.security.protocol.map = PLAINTEXT:PLAINTEXT, \\
    SSL:SSL
zookeeper.connect = \\
    {connect}
inter.broker.protocol.version 3.9
authorizer.class.name = {authorizer}
""",
    """\
zookeeper.connect=127.0.0.1:1
authorizer.class.name={authorizer}
listeners=PLAINTEXT://{node.address}
inter.broker.protocol.version=3.9
# The later line counts.
zookeeper.connect={connect}
broker.id=3""",
)


class PatchedNode(KafkaNode):
    """Its config is written once, and then changed only by patch(1)."""

    def write_config(self):
        return self.config

    def hand_write(self, text):
        self.home.mkdir(exist_ok=True)
        self.config.write_text(text)
        return self

    def comments(self):
        return [line for line in self.config.read_text().splitlines() if line[:1] in ("#", "!")]


class PatchedCluster(ContentCluster):
    replication = 3

    def found(self):
        self.found_zookeeper()
        timers = "\n".join(f"{key}={value}" for key, value in (QUICK | PATIENT).items())
        for number, own in enumerate(BROKERS, 1):
            node = PatchedNode(self, f"broker{number}", number)
            text = (COMMON + own).format(
                node=node, timers=timers, connect=self.zookeeper_connect, authorizer=ACL_AUTHORIZER
            )
            self.brokers.append(node.hand_write(text))
        self.start(*self.brokers)
        self.seed_records("1,2,3 2,3,1 3,1,2")
        self.await_sync()

    def next_step(self, gate, *options):
        return self.checklist(gate, *options).report["procedure"]["ahead"][0]

    def ask_for_patch(self, node, gate, *options):
        return run(gate, *about(node), "--peer", take_facts(self), *options, "-o", "patch")

    def has_no_patch(self, node, gate):
        result = self.ask_for_patch(node, gate)
        return (result.stdout, bool(result.stderr)) == ("", True)

    def patch(self, node, gate, *options, start_options=()):
        self.go(node, gate, *options)
        printed = self.ask_for_patch(node, gate, *options)
        assert (printed.returncode, bool(printed.stdout)) == (0, True), printed.stderr
        self.go(node, "restart")
        self.stop(node)
        subprocess.run(["patch", node.config], input=printed.stdout, text=True, check=True)
        self.go(node, "start", *start_options)
        self.start(node)
        self.await_sync()

    def patch_brokers(self, gate, *options):
        first, *others = self.brokers
        self.patch(first, gate, *options)
        assert self.has_no_patch(first, gate), "it must wait for the others"
        for broker in others:
            self.patch(broker, gate, *options)

    def add_quorum(self):
        (command,) = self.next_step("migrate")["commands"]
        assert CLUSTER_ID in command
        assert self.has_no_patch(self.brokers[0], "migrate"), "the voters are not known"
        for index, model in enumerate(self.add_controllers(3, migrating=True)):
            text = (
                model.set(authorizer(STANDARD_AUTHORIZER) | SUPER_USERS).write_config().read_text()
            )
            self.controllers[index] = PatchedNode(self, model.name, model.id).hand_write(text)
        commands = self.next_step("migrate")["commands"]
        for node in self.controllers:
            self.go(node, "format", "--new-cluster", "-t", CLUSTER_ID)
        for node in self.controllers:
            (command,) = (each for each in commands if str(node.config) in each)
            self.succeed(command)
            self.go(node, "start")
        self.start(*self.controllers)

    def migrate(self):
        self.all_go("migrate")
        self.add_quorum()
        self.await_go("migrate")
        self.patch_brokers("migrate")
        logs = [self.running[node.name].log for node in self.controllers]
        wait_until(lambda: any(DUAL_WRITE in log() for log in logs), "dual write", PATIENCE)
        self.await_go("migrate")
        self.patch_brokers("migrate")
        assert all("process.roles=broker" in node.config.read_text() for node in self.brokers)

    def roll_back(self):
        self.await_go("rollback")
        self.patch_brokers("rollback")
        assert self.has_no_patch(self.brokers[0], "rollback"), "the controllers must go first"
        absent = self.remove_controllers()
        for command in self.next_step("rollback", *absent)["commands"]:
            self.succeed(command)
        assert not self.tree.text("/migration")
        self.await_zookeeper_controller()
        self.await_go("rollback", *absent)
        self.patch_brokers("rollback", *absent)
        assert not any(f"\n{FLAG}" in node.config.read_text() for node in self.brokers)

    def finalize(self):
        self.await_go("finalize")
        for node in self.controllers:
            self.patch(node, "finalize", start_options=("--waive", "migration.would-finalize"))

    def shut_out(self, topic):
        kafka("create", self.brokers[0].address, topic, "1 2 3")
        denial = "--deny-principal User:ANONYMOUS --operation Write"
        self.admin("kafka-acls", f"--add {denial} --topic {topic}")

    def assert_whole(self, *shut_topics):
        assert self.missing_records() == 0
        for topic in shut_topics:
            for partition, broker in enumerate(self.brokers):
                with pytest.raises(ClientError, match="TopicAuthorizationException"):
                    kafka("produce", broker.address, topic, partition, 0, 1)


@pytest.fixture
def world():
    with (
        tempfile.TemporaryDirectory(prefix="kafka-lab-") as root,
        PatchedCluster(Path(root), K39) as cluster,
    ):
        yield cluster


def test_there_and_back_and_there_for_good(world):
    world.found()
    comments = [broker.comments() for broker in world.brokers]
    world.shut_out("before")
    world.migrate()
    world.shut_out("during")
    world.roll_back()
    world.assert_whole("before", "during")
    world.migrate()
    world.finalize()
    for node in (*world.controllers, *world.brokers):
        wait_until(
            lambda n=node: ask_node(n, "rollback").rules() == ["migration.no-way-back"],
            "the record of finalizing",
        )
    world.stop(world.zookeeper)
    world.assert_whole("before", "during")
    assert world.missing_records(append=True) == 0
    for broker, original in zip(world.brokers, comments, strict=True):
        assert [line for line in broker.comments() if line in original] == original


def test_voters_that_are_no_super_users_elect_nobody(world):
    world.found_zookeeper()
    broker = world.add_broker().as_zookeeper_broker().set(authorizer(ACL_AUTHORIZER))
    world.start(broker)
    voters = [node.set(authorizer(STANDARD_AUTHORIZER)) for node in world.add_controllers(2, True)]
    answer = world.controller_gate(voters[0])
    for node in voters:
        world.format(node)
    world.start(*voters)
    for node in voters:
        assert ELECTED not in world.await_log(node, "AuthorizerNotReadyException", times=100)
    assert answer.rules() == ["quorum.unauthorized-voters"], answer
    assert "super.users" in answer.findings("refuse")[0]["remedy"]

    world.kill(*voters)
    for node in voters:
        node.set(SUPER_USERS)
    for node in voters:
        world.go(node, "start")
    world.start(*voters)
    logs = [world.running[node.name].log for node in voters]
    wait_until(lambda: any(ELECTED in log() for log in logs), "a leader", PATIENCE)
