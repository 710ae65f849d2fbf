"""What the other rules say of a tiered topic. The lab holds the same against real Kafka."""

import shutil

import pytest
from kafkalab import encode
from kafkalab.gate import ask_node
from metadata_log import append

EPOCHS = "leader-epoch-checkpoint"
TIERING = {
    "remote.log.storage.system.enable": "true",
    "remote.log.storage.manager.class.name": "example.Tier",
    "remote.log.metadata.manager.listener.name": "PLAINTEXT",
    "rlmm.config.remote.log.metadata.topic.replication.factor": 1,
}


def configure(node, **settings):
    pairs = ((key.replace("_", "."), value) for key, value in settings.items())
    append(node, *(encode.topic_config("orders", key, value) for key, value in pairs))


@pytest.fixture
def tiered(node):
    """The first segment of orders-0 is only in remote storage."""
    node.set(TIERING)
    configure(node, remote_storage_enable="true")
    for path in node.partition().glob(f"{0:020}.*"):
        path.unlink()
    return node


def test_offloaded_segments_are_no_loss(tiered):
    answer = ask_node(tiered, "start", "--deep")
    assert answer.status == 0
    assert {"tiered.epochs-lost", "log.missing-segment"} <= set(answer.report["passed"])


def test_only_a_tiered_topic_needs_its_epochs(tiered):
    (tiered.partition() / EPOCHS).unlink()
    assert ask_node(tiered, "start", "--boot").rules() == ["tiered.epochs-lost"]
    configure(tiered, remote_storage_enable="false")
    assert ask_node(tiered, "start").status == 0


def test_a_topic_that_may_be_tiered_is_spared(stage):
    broker = stage("zk").brokers[0]
    (broker.partition() / EPOCHS).write_text("garbage")

    def remedy():
        return ask_node(broker, "start").finding("layout.malformed-checkpoint")["remedy"]

    assert remedy().startswith("Move the file aside")
    broker.set(TIERING)
    assert "Do not start the broker without leader-epoch-checkpoint" in remedy()


def test_a_lost_last_copy_is_sought_in_remote_storage(tiered):
    shutil.rmtree(tiered.partition())
    remedy = ask_node(tiered, "start").finding("replica.missing")["remedy"]
    assert remedy.index("look in remote storage first") < remedy.index("waiver")


def test_the_local_retention_counts_for_space(tiered):
    def is_too_much():
        return "space.retention-exceeds-disk" in ask_node(tiered, "start").rules("warn")

    tiered.set({"log.retention.bytes": 1 << 50})
    assert is_too_much()
    tiered.set({"log.local.retention.bytes": 1 << 20})
    assert not is_too_much()
    configure(tiered, local_retention_bytes=str(1 << 49))
    assert is_too_much()
