"""Logs as real use leaves them must never be taken for damaged ones."""

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.gate import ask_node
from kafkalab.releases import K28, K36, K39, K44
from kafkalab.world import World

BROKERS = {
    "log.cleaner.backoff.ms": 100,
    "log.retention.check.interval.ms": 500,
    "log.initial.task.delay.ms": 100,
    "transaction.state.log.num.partitions": 2,
    "replica.high.watermark.checkpoint.interval.ms": 100,
}
ROLLING = ("segment.ms=300", "file.delete.delay.ms=100", "index.interval.bytes=512")
TOPICS = {
    "compacted": (
        "cleanup.policy=compact",
        "min.cleanable.dirty.ratio=0.01",
        "delete.retention.ms=1",
    ),
    "expiring": ("retention.bytes=30000",),
    "trimmed": (),
}


def assert_sound(node):
    answer = ask_node(node, "start", "--deep", "--only", "log,layout,replica,meta")
    assert answer.status == 0, answer
    assert {finding["rule"] for finding in answer.report["findings"]} <= {"log.torn-tail"}, answer


@pytest.mark.parametrize(
    ("release", "in_kraft"),
    [(K28, False), (K36, True), (K39, False), (K39, True), (K44, True)],
    ids=str,
)
def test_transactions_compaction_and_failovers(release, in_kraft, tmp_path):
    with World(tmp_path, release) as world:
        world.add_controllers() if in_kraft else world.add_zookeeper()
        for _ in range(3):
            broker = world.add_broker(dirs=2 if release.line >= (3, 7) else 1).set(BROKERS)
            broker.as_kraft_broker() if in_kraft else broker.as_zookeeper_broker()
        for node in world.nodes if in_kraft else []:
            world.format(node)
        world.start(*world.nodes)
        first, second, third = world.brokers
        for topic, settings in TOPICS.items():
            kafka("create", first.address, topic, "2,3,1 3,1,2", *ROLLING, *settings)

        def work(compression):
            for topic in TOPICS:
                kafka("transact", first.address, topic, compression)

        # Each absent broker then catches up from logs that were compacted and trimmed meanwhile.
        work("gzip")
        for number, (end, node, compression) in enumerate(
            [(world.kill, second, "lz4"), (world.stop, third, "zstd"), (world.stop, second, "none")]
        ):
            end(node)
            assert_sound(node)
            work(compression)
            kafka("trim", first.address, "trimmed", 0, 700 * (number + 1))
            world.start(node)
            for topic in TOPICS:
                wait_until(lambda t=topic: kafka("in-sync", first.address, t) == "3,3", topic)

        assert "cleaned log" in world.running[first.name].log()
        world.stop(second)
        world.kill(third, first)
        for node in world.brokers:
            assert_sound(node)
