"""ZooKeeper's content, from its files to the verdict."""

import pytest
import znodes
from kafkalab import encode
from kafkalab.cluster import take_facts
from kafkalab.gate import ask, ask_node
from kafkalab.nodes import CLUSTER_ID, ZOOKEEPER
from metadata_log import append

SECRET = "tangerine"
ENCRYPTED = {"/config/brokers/1": znodes.config({"ssl.key.password": f"encrypted:{SECRET}"})}


@pytest.fixture
def world(stage):
    return stage("zk")


def format_controller(world, *options):
    peers = take_facts(world, [world.zookeeper, *world.brokers])
    return ask_node(world.controllers[0], "format", "--new-cluster", "--peer", peers, *options)


def test_every_gate_before_the_copy_names_the_znode(world):
    znodes.create(world.zookeeper, {"/config/users/a b": znodes.config({"produce_rate": "1"})})
    facts = take_facts(world)
    answers = [
        ask("cluster", "migrate", facts),
        ask_node(world.brokers[0], "migrate", "--peer", facts),
    ]
    world.add_controllers(migrating=True)
    for answer in (*answers, format_controller(world, "-t", CLUSTER_ID)):
        assert answer.rules() == ["migration.content-stalls"]
        finding = answer.finding("migration.content-stalls")
        assert finding["subject"] == "/config/users/a b"
        assert finding["command"] == f"zookeeper-shell.sh {ZOOKEEPER} get '/config/users/a b'"
    assert ask_node(world.brokers[0], "start", "--peer", facts).status == 0


def test_the_controller_needs_the_brokers_secret(world, tmp_path):
    znodes.create(world.zookeeper, ENCRYPTED)
    world.brokers[0].set({"password.encoder.secret": SECRET})
    (controller,) = world.add_controllers(migrating=True)
    for secret in (None, "lemon"):
        controller.set({"password.encoder.secret": secret})
        assert format_controller(world).rules() == ["migration.undecodable-password"]
    (tmp_path / "secrets").write_text(f"encoder={SECRET}\n")
    controller.set(
        {
            "config.providers": "file",
            "config.providers.file.class": "org.apache.kafka.common.config.provider.FileConfigProvider",
            "password.encoder.secret": f"${{file:{tmp_path}/secrets:encoder}}",
        }
    )
    assert "migration.undecodable-password" in format_controller(world).report["passed"]


def test_facts_hold_no_value_of_a_znode(world):
    znodes.create(
        world.zookeeper,
        ENCRYPTED
        | {
            "/config/users/a": znodes.config({"SCRAM-SHA-256": f"salt={SECRET}"}),
            "/config/users/b": znodes.config({f"password={SECRET}": "1", "rate": SECRET}),
            "/config/users/c": f'{{"config":{{"SCRAM-SHA-512":["{SECRET}"]}}}}',
            "/delegation_token/tokens/t": f'{{"version":1,"hmac":"{SECRET}"}}',
            "/kafka-acl/Topic/t": SECRET,
        },
    )
    world.brokers[0].set({"password.encoder.secret": SECRET, "delegation.token.secret.key": SECRET})
    facts = take_facts(world)
    assert ask("cluster", "migrate", facts).rules().count("migration.content-aborts") == 4
    assert SECRET not in "".join(path.read_text() for path in facts.iterdir())


def test_a_forgotten_chroot_is_refused_without_a_cluster_id(world):
    (controller,) = world.add_controllers(migrating=True)
    controller.set({"zookeeper.connect": f"{ZOOKEEPER}/kafka"})
    answer = format_controller(world)
    assert "migration.wrong-chroot" in answer.rules()
    assert "--peer" not in answer.gaps()["migration.stale-znode"]["reason"]


def test_a_rollback_names_the_topic_that_zookeeper_lacks(stage):
    world = stage("migrated")
    append(
        world.controllers[0],
        encode.topic("new", 9),
        encode.partition(encode.topic_id(9), 0, [1], [1]),
    )
    facts = take_facts(world)
    finding = ask("cluster", "rollback", facts).finding("migration.write-back-stalled")
    assert finding["level"] == "refuse"
    assert "would lose the topic new" in finding["message"]
    assert finding["rule"] in ask("cluster", "finalize", facts).rules("warn")


def test_an_acl_with_a_slash_counts_until_it_is_removed(stage):
    world = stage("migrated")
    controller, acl_id = world.controllers[0], encode.topic_id(1)
    entry = encode.text("User:a") + encode.text("*") + b"\3\3"
    append(controller, encode.metadata(18, acl_id + b"\3" + encode.text("a/b") + b"\4" + entry))
    finding = ask_node(controller, "rollback").finding("migration.unwritable-acl")
    assert finding["subject"] == "/kafka-acl-extended/prefixed/Group/a/b"
    assert finding["command"].endswith("--group=a/b --resource-pattern-type prefixed")
    append(controller, encode.metadata(19, acl_id))
    assert ask_node(controller, "rollback").status == 0
