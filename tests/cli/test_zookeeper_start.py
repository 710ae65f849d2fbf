"""ZooKeeper's digests, release and JVM options, on files that the real server wrote."""

import struct
import zlib

import pytest
from kafkalab import damage as d
from kafkalab.gate import ask, ask_node
from kafkalab.images import BUSY_EPOCHS

LIMIT, LOST, DIGESTS = (
    "zookeeper.jute-maxbuffer",
    "zookeeper.lost-transactions",
    "zookeeper.digest-mismatch",
)
MAIN = "org.apache.zookeeper.server.quorum.QuorumPeerMain"


def keep_oldest_snapshots(node, count):
    for path in d.zookeeper_files(node, "snapshot")[count:]:
        path.unlink()


@pytest.mark.parametrize("snapshots", range(1, BUSY_EPOCHS))
def test_the_digests_fit_from_every_snapshot_on(stage, snapshots):
    node = stage("zookeeper", variant="busy").zookeeper
    keep_oldest_snapshots(node, snapshots)
    answer = ask_node(node, "start")
    assert answer.status == 0 and DIGESTS in answer.report["passed"], answer


@pytest.mark.parametrize("epoch", range(BUSY_EPOCHS - 1))
def test_any_missing_epoch_is_refused(stage, epoch):
    node = stage("zookeeper", variant="busy").zookeeper
    keep_oldest_snapshots(node, 1)
    d.zookeeper_files(node, "log")[epoch].unlink()
    assert ask_node(node, "start").rules() == [LOST]


def with_another_leaders_digests(path):
    data = bytearray(path.read_bytes())
    for position, size in d.transactions(path):
        end = position + size - 1
        struct.pack_into(">q", data, end - 8, struct.unpack_from(">q", data, end - 8)[0] + 1)
        struct.pack_into(">q", data, position, zlib.adler32(data[position + 12 : end]))
    path.write_bytes(data)


def test_a_leader_with_other_digests_is_no_loss(stage):
    node = stage("zookeeper", variant="busy").zookeeper
    keep_oldest_snapshots(node, 1)
    with_another_leaders_digests(d.zookeeper_files(node, "log")[-1])
    answer = ask_node(node, "start")
    assert answer.status == 0 and DIGESTS in answer.rules("warn"), answer


def test_a_large_transaction_is_refused_only_where_the_options_are_known(stage, host):
    node = stage("zookeeper", variant="large-transaction").zookeeper
    answer = ask_node(node, "start", *host.option)
    assert answer.status == 0 and LIMIT in answer.rules("warn")

    start = f"ExecStart=/opt/z/bin/zkServer.sh start-foreground {node.config}"
    host.unit("zookeeper.service", start, "EnvironmentFile=/etc/default/zookeeper")
    assert LIMIT in ask_node(node, "start", *host.option).rules("warn")
    host.write("etc/default/zookeeper", "KAFKA_OPTS=-Djute.maxbuffer=4000000\n")
    assert ask_node(node, "start", *host.option).rules() == [LIMIT]
    host.write("etc/default/zookeeper", "SERVER_JVMFLAGS=-Djute.maxbuffer=4000000\n")
    assert LIMIT in ask_node(node, "start", *host.option).report["passed"]


def test_the_unit_and_not_the_process_speaks_for_the_next_start(stage, host, tmp_path):
    node = stage("zookeeper", variant="large-transaction").zookeeper
    for jar in ("old/zookeeper-3.4.14.jar", "new/lib/zookeeper-3.9.4.jar"):
        (tmp_path / jar).parent.mkdir(parents=True)
        (tmp_path / jar).touch()

    def service():
        found = ask("inspect", "-c", node.config, *host.option).report["service"]
        return found["zookeeper_version"], found["java_properties"]

    host.process(77, "-Djute.maxbuffer=4000000", "-cp", f"{tmp_path}/old/*", MAIN, node.config)
    assert service() == ("3.4.14", {"jute.maxbuffer": "4000000"})
    host.unit("zookeeper.service", f"ExecStart={tmp_path}/new/bin/zkServer.sh start {node.config}")
    assert service() == ("3.9.4", {})
    assert LIMIT in ask_node(node, "restart", *host.option).rules()


def test_a_kafka_node_has_its_options_too(node, host):
    def options():
        return (
            ask("inspect", "-c", node.config, *host.option).report["service"].get("java_properties")
        )

    assert options() is None
    host.unit(
        "kafka.service",
        'Environment="KAFKA_OPTS=-Djute.maxbuffer=0x400000 -Dssl.key.password=swordfish"',
        f"ExecStart=/opt/kafka/bin/kafka-server-start.sh {node.config}",
    )
    assert options() == {"jute.maxbuffer": "4194304"}


@pytest.mark.parametrize(
    ("length", "rule"),
    [(3000080, LIMIT), (2130706532, "zookeeper.damaged-log"), (-5, "zookeeper.damaged-log")],
)
def test_diagnose_tells_the_limit_from_a_damaged_length(tmp_path, length, rule):
    log = tmp_path / "zookeeper.log"
    log.write_text(
        "[2026-01-01 00:00:00,000] ERROR Unable to load database on disk\n"
        f"java.io.IOException: Unreasonable length = {length}\n"
    )
    assert [each["rule"] for each in ask("diagnose", log).report["symptoms"]] == [rule]
