"""Hand-made znodes in a real ZooKeeper: the gate against Kafka's own copy and write-back."""

import contextlib
import tempfile
from pathlib import Path

import pytest
from kafkalab.client import ask as kafka
from kafkalab.content.bench import Bench
from kafkalab.content.routine import CopyRoutine
from kafkalab.content.rows import ROWS, Fate
from kafkalab.content.znodes import config
from kafkalab.nodes import ZOOKEEPER
from kafkalab.releases import K36, K37, K38, K39

PASSWORD_KEY = "listener.name.outside.ssl.key.password"
SECRET_KEY = "password.encoder.secret"
UNDECODABLE = "migration.undecodable-password"
# Their remedies are followed in test_migration_content.py.
NEED_LIVE_BROKERS = (Fate.WAITS, Fate.STOPS_BROKERS)


@pytest.fixture(scope="module")
def bench():
    with tempfile.TemporaryDirectory(prefix="kafka-lab-") as root, Bench(Path(root), K39) as world:
        yield world.prepare()


def assert_kafka_agrees(row, outcome, tree):
    assert outcome.failed_pass == row.fate.failed_pass, outcome.error
    assert row.shows(outcome, tree), outcome.records


def about_content(answer):
    return [f for f in answer.report["findings"] if f["rule"].startswith("migration.content-")]


@pytest.mark.parametrize("row", ROWS.values(), ids=list(ROWS))
def test_the_gate_foresees_the_copy(bench, row):
    bench.stage(row.znodes)
    answer = bench.checklist("migrate")
    assert_kafka_agrees(row, bench.copy(), bench.tree)
    if row.fate.level == "refuse":
        assert (answer.status, set(answer.rules())) == (1, {row.fate.rule}), answer
    else:
        assert answer.status == 0, answer
        expected = {row.fate.rule} if row.fate.rule else set()
        assert {finding["rule"] for finding in about_content(answer)} == expected, answer
    for finding in about_content(answer):
        assert f"{row.subject}/".startswith(finding["subject"].removeprefix(bench.chroot) + "/")


@pytest.mark.parametrize(
    "row",
    [
        row
        for row in ROWS.values()
        if row.fate.level == "refuse" and row.fate not in NEED_LIVE_BROKERS
    ],
    ids=lambda row: row.name,
)
def test_the_remedy_lets_the_copy_through(bench, row):
    bench.stage(row.znodes)
    bench.follow(bench.refusal("migrate", row.fate.rule), row.edit)
    bench.all_go("migrate")
    outcome = bench.copy()
    assert outcome.failed_pass is None, outcome.error
    assert outcome.count("PartitionRecord", isr=[1]) == 3, outcome.records
    assert row.spares(outcome, bench.tree), outcome.records


@pytest.mark.parametrize("release", [K36, K37, K38], ids=str)
def test_earlier_releases_copy_alike(bench, release):
    with contextlib.closing(CopyRoutine(release)) as routine:
        for row in ROWS.values():
            bench.stage(row.znodes)
            assert_kafka_agrees(row, routine.migrate(bench.zookeeper_connect), bench.tree)


def stage_password(bench, controllers_secret):
    ciphertext = bench.routine.encrypt("hunter2", "brokers-secret")
    bench.stage({"/config/brokers/1": config({PASSWORD_KEY: ciphertext})})
    for broker in bench.brokers:
        broker.set({SECRET_KEY: "brokers-secret"})
    (controller,) = bench.add_controllers(migrating=True)
    return controller.set({SECRET_KEY: controllers_secret}), ciphertext


@pytest.mark.parametrize("secret", [None, "another-secret"])
def test_a_password_that_the_controller_cannot_decode(bench, secret):
    controller, ciphertext = stage_password(bench, secret)
    answer = bench.controller_gate(controller)
    outcome = bench.copy(secret)
    if secret:
        assert "Password could not be decoded" in outcome.error
    else:
        assert outcome.failed_pass is None
        assert outcome.count("ConfigRecord", name=PASSWORD_KEY, value=ciphertext)
    assert (answer.status, set(answer.rules())) == (1, {UNDECODABLE}), answer
    assert SECRET_KEY in answer.finding(UNDECODABLE)["remedy"]


def test_the_brokers_secret_decodes_it(bench):
    controller, _ = stage_password(bench, "brokers-secret")
    answer = bench.controller_gate(controller)
    assert answer.status == 0, answer
    assert bench.copy("brokers-secret").count("ConfigRecord", name=PASSWORD_KEY, value="hunter2")


def test_a_secret_that_nothing_was_encrypted_with_is_not_needed(bench):
    bench.stage({})
    bench.brokers[0].set({SECRET_KEY: "brokers-secret"})
    answer = bench.controller_gate(*bench.add_controllers(migrating=True))
    assert answer.status == 0, answer
    assert bench.copy().failed_pass is None


def test_a_controller_with_another_chroot(bench):
    bench.stage({})
    (controller,) = bench.add_controllers(migrating=True)
    elsewhere = f"{ZOOKEEPER}/elsewhere"
    controller.set({"zookeeper.connect": elsewhere})
    assert bench.controller_gate(controller).rules() == ["cluster.id-mismatch"]
    answer = bench.gate(controller, "format", "--new-cluster")
    assert answer.rules() == ["migration.wrong-chroot"], answer
    assert bench.chroot in answer.finding("migration.wrong-chroot")["message"]
    kafka("zk-set", ZOOKEEPER, "/elsewhere", "")
    assert not bench.routine.migrate(elsewhere).records

    answer = bench.gate(controller.as_controller(migrating=True), "format", "--new-cluster")
    assert answer.status == 0, answer
    assert bench.copy().count("TopicRecord", name="orders")


def test_the_printed_command_removes_an_unknown_topic_setting(bench):
    row = ROWS["topic-config-unknown-key"]
    bench.stage(row.znodes)
    bench.follow(bench.checklist("migrate").finding(row.fate.rule), {})
    assert not about_content(bench.checklist("migrate"))
    assert not row.shows(bench.copy(), bench.tree)
