"""Whole migrations of odd content: what the gate lets through, and the harm of what it refuses."""

import base64
import hmac
import re
import tempfile
from pathlib import Path

import pytest
from kafkalab.client import ClientError, wait_until
from kafkalab.client import ask as kafka
from kafkalab.content.cluster import (
    ACL_AUTHORIZER,
    DUAL_WRITE,
    PATIENCE,
    STANDARD_AUTHORIZER,
    ContentCluster,
    authorizer,
)
from kafkalab.content.rows import (
    ABORTING,
    ACL,
    CHANGING,
    LEAVING,
    RATE,
    ROWS,
    STALLING,
    TOKEN,
    TOKEN_ID,
    TOPIC,
    USER,
    assigned,
    with_fields,
)
from kafkalab.content.znodes import acls, config, entry, token
from kafkalab.releases import K39, K370
from kafkalab.servers import ServerFailed
from kafkalab.world import COPY_DONE

STALLED = "migration.write-back-stalled"
NO_HMAC = "Invalid key to HMAC computation"
ABORTED = "Aborting the ZK migration"
PASSWORD = "listener.name.outside.ssl.key.password=hunter2"
SECRET = {"password.encoder.secret": "brokers-secret"}
TOKEN_KEY = {"delegation.token.secret.key": "brokers-token-key"}
SASL_ADDRESS = "127.0.0.1:9051"
MANY_ACLS = 10_500


@pytest.fixture
def world(request):
    release = getattr(request, "param", K39)
    if not release.script("kafka-server-start").exists():
        pytest.skip(f"Kafka {release} is not installed: python -m kafkalab.setup {release}")
    with (
        tempfile.TemporaryDirectory(prefix="kafka-lab-") as root,
        ContentCluster(Path(root), release) as cluster,
    ):
        yield cluster


def store_password(world):
    world.admin("kafka-configs", f"--alter --broker 1 --add-config {PASSWORD}")


def with_sasl(broker):
    """A second listener, where a delegation token logs in."""
    protocols = broker.settings["listener.security.protocol.map"]
    return broker.set(
        {
            "listeners": f"PLAINTEXT://{broker.address},TOKENS://{SASL_ADDRESS}",
            "listener.security.protocol.map": f"{protocols},TOKENS:SASL_PLAINTEXT",
            "sasl.enabled.mechanisms": "SCRAM-SHA-256",
            "listener.name.tokens.scram-sha-256.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
        }
    )


def token_logs_in(world):
    (key,) = TOKEN_KEY.values()
    password = base64.b64encode(hmac.digest(key.encode(), TOKEN_ID.encode(), "sha512")).decode()
    (world.root / "token.properties").write_text(
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-256\n"
        "sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required "
        f'username="{TOKEN_ID}" password="{password}" tokenauth="true";\n'
    )
    options = f"--bootstrap-server {SASL_ADDRESS} --command-config token.properties"
    result = world.shell(f"kafka-topics.sh {options} --list")
    assert result.returncode == 0 or "Authentication failed" in result.stdout, result.stdout
    return result.returncode == 0


def stage_harmless_content(world):
    """With the broker stopped, so that the deletion stays pending: it waits for a lost replica."""
    names = (
        "acl-not-json",
        "quota-default-user",
        "quota-escaped-name",
        "broker-config-of-a-retired-id",
        "topic-config-without-a-topic",
    )
    for name in names:
        world.tree.put(ROWS[name].znodes)
    crowd = acls(*(entry(f"User:u{n}") for n in range(MANY_ACLS)))
    world.tree.put(
        {
            "/kafka-acl/Group/crowded": crowd,
            "/kafka-acl/Group/odd": acls(entry("User:peeker", "Peek")),
            "/config/topics/labelled": config({"owner": "ops"}),
            "/brokers/topics/doomed": assigned([1, 9]),
            "/admin/delete_topics/doomed": "",
            TOPIC: with_fields(topic_id=None),
            TOKEN: token(TOKEN_ID),
        }
    )


def mend_harmful_content(world):
    rows = [ROWS["acl-operation-any"], ROWS["acl-name-with-a-slash"], ROWS["quota-unknown-key"]]
    for row in rows:
        world.tree.put(row.znodes)
        world.follow(world.refusal("migrate", row.fate.rule), row.edit)
    # The denial that the remedy spared would shut out everyone else.
    assert "User:mallory" in world.tree.text(rows[0].subject)
    world.tree.put({rows[0].subject: None})


def test_harmless_and_mended_content_comes_through(world):
    broker = world.found_small(authorizer(ACL_AUTHORIZER) | SECRET | TOKEN_KEY)
    for name in ("doomed", "labelled"):
        kafka("create", broker.address, name, "1")
        kafka("produce", broker.address, name, 0, 0, 1)
    store_password(world)
    world.stop(broker)
    stage_harmless_content(world)
    mend_harmful_content(world)
    # As a release before topic ids left it.
    for path in broker.dirs[0].glob("orders-*/partition.metadata"):
        path.unlink()
    answer = world.checklist("migrate")
    assert LEAVING in answer.rules("warn"), answer
    assert "Restart the broker" in answer.finding("migration.missing-topic-id")["remedy"]
    world.start(broker)
    assert world.missing_records() == 0
    world.stop(broker)
    assert world.tree.json(TOPIC)["topic_id"]
    world.all_go("migrate")

    (controller,) = world.add_controllers(migrating=True)
    controller.set(authorizer(STANDARD_AUTHORIZER) | SECRET | TOKEN_KEY)
    answer = world.controller_gate(controller)
    assert answer.status == 0, answer
    world.format(controller)
    world.start(controller)
    world.go(broker.as_zookeeper_broker(migrating=True), "start")
    world.start(broker)
    world.await_dual_write()
    gone = {"/kafka-acl/Topic/garbled", "/config/topics/gone", "/brokers/topics/doomed"}
    assert not gone & set(world.tree.read())
    assert world.metadata_log_holds("hunter2")
    assert world.metadata_log_holds("User:peeker")

    world.await_go("migrate")
    world.stop(broker)
    with_sasl(broker.as_kraft_broker()).set(authorizer(STANDARD_AUTHORIZER))
    world.go(broker, "start")
    world.start(broker)
    assert world.missing_records(append=True) == 0
    assert list(broker.dirs[0].glob("doomed-0.*-stray"))
    assert world.admin("kafka-acls", "--list --group crowded").count("User:u") == MANY_ACLS
    quotas = world.admin("kafka-configs", "--describe --entity-type users")
    assert "'CN=billing'" in quotas
    assert "=5.0" in world.admin("kafka-configs", "--describe --user-defaults")
    assert token_logs_in(world)
    change = (
        f"--bootstrap-server {broker.address} --alter --topic labelled --add-config segment.ms=9"
    )
    assert "Unknown topic config name" in world.shell(f"kafka-configs.sh {change}").stdout
    world.await_go("finalize")


def resume(world, controller):
    """The aborted controller has exited."""
    world.running.pop(controller.name).process.wait(timeout=60)
    world.go(controller, "start")
    world.start(controller)
    world.await_dual_write()
    # If it was unfenced inside the aborted transaction, it hears nothing until it registers anew.
    world.restart(world.brokers[0])
    assert world.missing_records(append=True) == 0


def test_a_malformed_acl_aborts_the_copy(world):
    row = ROWS["acl-principal-without-a-colon"]
    world.found_small()
    world.tree.put(row.znodes)
    world.refusal("migrate", ABORTING)
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    world.await_log(controller, ABORTED)
    world.running[controller.name].process.wait(timeout=60)
    assert world.tree.json("/controller")["brokerid"] == controller.id

    answer = world.gate(controller, "start")
    assert answer.rules() == [ABORTING], answer
    world.follow(answer.finding(ABORTING), row.edit)
    resume(world, controller)


def refuse_the_password(world, secret):
    world.found_small(SECRET)
    store_password(world)
    (controller,) = world.add_controllers(migrating=True)
    answer = world.controller_gate(controller.set(dict.fromkeys(SECRET, secret)))
    assert answer.rules() == ["migration.undecodable-password"], answer
    return controller


def test_another_secret_aborts_the_copy(world):
    controller = refuse_the_password(world, "another-secret")
    world.go_ahead(controller)
    assert "Password could not be decoded" in world.await_log(controller, ABORTED)
    resume(world, controller.set(SECRET))
    assert world.metadata_log_holds("hunter2")


def test_without_a_secret_the_ciphertext_becomes_the_password(world):
    world.go_ahead(refuse_the_password(world, None))
    world.await_dual_write()
    (ciphertext,) = world.tree.json("/config/brokers/1")["config"].values()
    assert world.metadata_log_holds(ciphertext)
    assert not world.metadata_log_holds("hunter2")


def test_an_unknown_permission_becomes_a_denial(world):
    broker = world.found_small()
    everyone = entry("User:*", "All")
    world.tree.put({ACL: acls(everyone, entry("User:ANONYMOUS", "Write", "Permit"))})
    world.refusal("migrate", CHANGING)
    (controller,) = world.add_controllers(migrating=True)
    broker.set(authorizer(ACL_AUTHORIZER))
    world.go_ahead(controller.set(authorizer(STANDARD_AUTHORIZER)))
    world.await_dual_write()
    assert world.missing_records(append=True) == 0
    world.restart(broker, lambda node: node.as_kraft_broker().set(authorizer(STANDARD_AUTHORIZER)))
    with pytest.raises(ClientError, match="TopicAuthorizationException"):
        kafka("produce", broker.address, "orders", 0, 0, 1)


def test_a_controller_without_the_tokens_key_goes_on(world):
    rule = "migration.token-key-differs"
    world.found_small(TOKEN_KEY)
    world.tree.put({TOKEN: token(TOKEN_ID)})
    (controller,) = world.add_controllers(migrating=True)
    answer = world.controller_gate(controller)
    assert (answer.status, rule in answer.rules("warn")) == (0, True), answer
    world.go_ahead(controller)
    world.await_dual_write()
    world.await_log(controller, NO_HMAC)
    assert world.metadata_log_holds(TOKEN_ID)

    world.stop(controller)
    assert rule not in world.go(controller.set(TOKEN_KEY), "start").rules("warn")
    world.start(controller)
    assert NO_HMAC not in world.await_log(controller, DUAL_WRITE)


def stall_after_the_copy(world, row):
    world.found_small()
    world.tree.put(row.znodes)
    world.refusal("migrate", STALLING)
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    world.await_log(controller, COPY_DONE)
    world.await_stall()
    wait_until(lambda: STALLED in world.checklist("migrate").rules(), STALLED, PATIENCE)
    return world.refusal("migrate", STALLED)


def assert_goes_on(world):
    world.await_dual_write()
    world.await_go("migrate")
    assert world.missing_records(append=True) == 0


def test_a_slash_stalls_the_first_write_back(world):
    world.succeed(stall_after_the_copy(world, ROWS["acl-name-with-a-slash"])["command"])
    assert_goes_on(world)


def test_an_unknown_quota_stalls_the_first_write_back(world):
    row = ROWS["quota-unknown-key"]
    assert "roll back" in stall_after_the_copy(world, row)["remedy"]
    world.all_go("rollback", "--waive", STALLED)
    world.remove_controllers()
    world.remove_migration_znodes()
    world.await_zookeeper_controller()
    world.restart(world.brokers[0], lambda node: node.as_zookeeper_broker())
    world.follow(world.refusal("migrate", STALLING), row.edit)
    world.all_go("migrate")
    world.go_ahead(*world.add_controllers(migrating=True))
    assert_goes_on(world)


def test_a_znode_too_large_for_the_controller(world):
    rule = "migration.oversized-znode"
    world.found_small(environment={"KAFKA_OPTS": f"-Djute.maxbuffer={16 << 20}"})
    world.tree.put({USER: config({RATE: "5"}) + " " * (5 << 20)})
    assert rule in world.checklist("migrate").rules("warn")
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    assert COPY_DONE not in world.await_log(controller, "is out of range", times=3)

    answer = world.checklist("migrate")
    assert answer.rules() == [rule], answer
    controller.environment["KAFKA_OPTS"] = re.search(
        r"-D\S+", answer.findings("refuse")[0]["remedy"]
    )[0]
    world.kill(controller)
    world.start(controller)
    world.await_dual_write()
    world.restart(world.brokers[0])
    assert_goes_on(world)


def test_the_copy_waits_for_a_broker_that_is_gone(world):
    broker = world.found_small()
    world.tree.put({TOPIC: assigned([1, 9])})
    assert "Reassign" in world.refusal("migrate", "migration.absent-broker")["remedy"]
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    assert COPY_DONE not in world.await_log(controller, "ZK brokers [9] found in metadata", 3)

    # In migration mode a broker hands such a request to the quorum, which takes none yet.
    world.running[broker.name].wait_for(seconds=PATIENCE)
    world.restart(broker, lambda node: node.as_zookeeper_broker())
    kafka("reassign", broker.address, "orders", 0, "1")
    wait_until(lambda: world.tree.json(TOPIC)["partitions"]["0"] == [1], "the reassignment")
    world.await_go("migrate")
    world.restart(broker, lambda node: node.as_zookeeper_broker(migrating=True))
    world.await_log(controller, DUAL_WRITE)
    assert world.missing_records(append=True) == 0


def test_an_invalid_topic_setting_stops_the_roll(world):
    row = ROWS["topic-config-invalid-value"]
    broker = world.found_small()
    world.tree.put(row.znodes)
    world.follow(world.refusal("migrate", row.fate.rule), row.edit)
    world.all_go("migrate")
    world.restart(broker)
    assert world.missing_records() == 0

    world.tree.put(row.znodes)
    with pytest.raises(ServerFailed):
        world.restart(broker)
    assert "Invalid value soon" in world.running[broker.name].log()


@pytest.mark.parametrize("world", [K370], indirect=True, ids=str)
def test_an_early_release_garbles_an_escaped_name(world):
    world.found_small()
    world.admin("kafka-configs", "--alter --user CN=billing --add-config producer_byte_rate=5")
    finding = world.refusal("migrate", "migration.faulty-release")
    assert "upgrade" in finding["remedy"].lower()
    (controller,) = world.add_controllers(migrating=True)
    world.go_ahead(controller)
    world.await_dual_write()
    assert world.metadata_log_holds("CN%3Dbilling")
    assert not world.metadata_log_holds("CN=billing")


@pytest.mark.parametrize("world", [K370], indirect=True, ids=str)
def test_an_upgrade_first_keeps_the_name(world):
    broker = world.found_small()
    world.admin("kafka-configs", "--alter --user CN=billing --add-config producer_byte_rate=5")
    world.refusal("migrate", "migration.faulty-release")
    world.release = broker.release = K39
    world.restart(broker)
    world.all_go("migrate")
    world.go_ahead(*world.add_controllers(migrating=True))
    world.await_dual_write()
    assert world.metadata_log_holds("CN=billing")
