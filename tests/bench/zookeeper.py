import json
import os
import struct
import zlib

from kafkalab.gate import PROGRAM, ask
from kafkalab.nodes import CLUSTER_ID, ZooKeeperNode
from kafkalab.releases import K39
from kafkalab.world import World
from measure import ONE_CORE, Figure, peak_mib, side_by_side

SNAPSHOT_BYTES = 300 << 20
TOPICS, PARTITIONS, BROKERS, USERS, TRANSACTIONS = 20_000, 10, 60, 20_000, 100_000
TIME_MS, LAST_ZXID = 1_700_000_000_000, 1 << 32 | 5_000_000
OPEN_ACL = struct.pack(">ii", 1, 31) + b"\0\0\0\5world\0\0\0\6anyone"


def jute(value):
    data = value.encode() if isinstance(value, str) else value
    return struct.pack(">i", len(data)) + data


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def topic_name(number):
    return f"team{number % 40}.events.stream-{number}"


def replicas(topic, partition):
    return [(topic + partition + step) % BROKERS + 1 for step in range(3)]


def state(topic, partition, epoch=7):
    isr = replicas(topic, partition)
    return compact(
        {"controller_epoch": 9, "leader": isr[0], "version": 1, "leader_epoch": epoch, "isr": isr}
    )


def folders(*paths):
    return ((path, "") for path in paths)


def cluster_znodes():
    """Parents first, as in a snapshot."""
    yield from folders("", "/zookeeper", "/zookeeper/quota", "/cluster", "/brokers", "/brokers/ids")
    yield "/cluster/id", compact({"version": "1", "id": CLUSTER_ID})
    yield "/controller_epoch", "9"
    for broker in range(1, BROKERS + 1):
        endpoints = [f"PLAINTEXT://broker{broker}:9092"]
        yield f"/brokers/ids/{broker}", compact({"version": 5, "endpoints": endpoints})
    yield from folders("/brokers/topics")
    for topic in range(TOPICS):
        path = f"/brokers/topics/{topic_name(topic)}"
        assigned = {str(each): replicas(topic, each) for each in range(PARTITIONS)}
        yield path, compact({"version": 3, "topic_id": f"{topic:021}A", "partitions": assigned})
        yield from folders(f"{path}/partitions")
        for partition in range(PARTITIONS):
            yield from folders(f"{path}/partitions/{partition}")
            yield f"{path}/partitions/{partition}/state", state(topic, partition)
    yield from folders(
        "/config", "/config/topics", "/config/users", "/kafka-acl", "/kafka-acl/Topic"
    )
    for topic in range(TOPICS):
        config = {"retention.ms": str(86_400_000 * (1 + topic % 7)), "min.insync.replicas": "2"}
        yield f"/config/topics/{topic_name(topic)}", compact({"version": 1, "config": config})
        acls = [
            {
                "principal": f"User:service-{topic}",
                "permissionType": "Allow",
                "operation": each,
                "host": "*",
            }
            for each in ("Read", "Write", "Describe")
        ]
        yield f"/kafka-acl/Topic/{topic_name(topic)}", compact({"version": 1, "acls": acls})
    for user in range(USERS):
        quotas = {"producer_byte_rate": "1048576", "consumer_byte_rate": "4194304"}
        yield f"/config/users/service-{user}", compact({"version": 1, "config": quotas})
    yield from folders("/consumers")


def offset_znodes(group):
    path = f"/consumers/group-{group}"
    yield from folders(path, f"{path}/offsets")
    for topic in range(group * 10, group * 10 + 10):
        folder = f"{path}/offsets/{topic_name(topic % TOPICS)}"
        yield from folders(folder)
        for partition in range(PARTITIONS):
            yield f"{folder}/{partition}", str(1_000_003 * (topic + partition))


def write_snapshot(path):
    """Old consumer offsets fill it up. Returns the number of znodes."""
    stat = struct.pack(">qqqqqiiiqq", 1, 1, 1, TIME_MS, TIME_MS, 0, 0, 0, 0, 1)
    out = bytearray(b"ZKSN" + struct.pack(">iqiiq", 2, -1, 0, 1, 1) + OPEN_ACL)
    count, znodes, group = 0, cluster_znodes(), 0
    while len(out) < SNAPSHOT_BYTES:
        for name, data in znodes:
            out += jute(name) + jute(data) + stat
            count += 1
        znodes, group = offset_znodes(group), group + 1
    out += jute("/")
    out += struct.pack(">q", zlib.adler32(out)) + jute("/")
    path.write_bytes(out)
    return count


def write_log(path):
    """Leaders change, as in a rolling restart."""
    with path.open("wb") as file:
        file.write(b"ZKLG" + struct.pack(">iq", 2, 0))
        for number in range(1, TRANSACTIONS + 1):
            topic, partition = divmod(number, PARTITIONS)
            znode = f"/brokers/topics/{topic_name(topic)}/partitions/{partition}/state"
            entry = struct.pack(">qiqqi", 7, number, LAST_ZXID + number, TIME_MS, 5)
            entry += jute(znode) + jute(state(topic, partition, 8)) + struct.pack(">i", 1)
            file.write(struct.pack(">q", zlib.adler32(entry)) + jute(entry) + b"B")
        file.truncate(64 << 20)


def large_database(scratch):
    node = ZooKeeperNode(World(scratch, K39))
    snapshot = node.data / "version-2" / f"snapshot.{LAST_ZXID:x}"
    log = node.txn / "version-2" / f"log.{LAST_ZXID + 1:x}"
    for path in (snapshot, log):
        path.parent.mkdir(parents=True)
    znodes = write_snapshot(snapshot)
    write_log(log)
    question = ["start", "-c", node.write_config(), "--timeout", 300]
    database = ask("inspect", *question[1:], timeout=600).report["zookeeper"]
    assert database["last_zxid"] == LAST_ZXID + TRANSACTIONS and database["clusters"]

    gate = [*ONE_CORE, PROGRAM, *question]
    earlier = os.environ.get("KAFKA_PREFLIGHT_EARLIER")
    others = [[*ONE_CORE, earlier, *question]] if earlier else []
    ours, summing, *theirs = side_by_side(
        gate, [*ONE_CORE, "md5sum", snapshot, log], *others, rounds=5
    )
    detail = f"{ours:.2f} s against {summing:.2f} s, {znodes:,} znodes"
    yield Figure("start / md5sum of the same files", ours / summing, detail, at_most=7)
    for seconds in theirs:
        detail = f"{ours:.2f} s against {seconds:.2f} s"
        yield Figure("start / the earlier program's", ours / seconds, detail, at_most=1.5)
    yield Figure("MiB for that start", peak_mib(gate), at_most=300)
