import json
import os
import shutil
import struct

from kafkalab import damage, encode, faults
from kafkalab.gate import PROGRAM, run
from kafkalab.images import Image
from kafkalab.releases import K39
from measure import ONE_CORE, Figure, peak_mib, side_by_side

SEGMENTS, SEGMENT_BYTES = 8, 256 << 20
READ_ALL = 'for file; do dd if="$file" of=/dev/null bs=256K status=none; done'


def write_partition(folder, batch_size, segments=SEGMENTS, segment_bytes=SEGMENT_BYTES):
    """Batches of one record, indexed as a broker would."""
    folder.mkdir(parents=True)
    (folder.parent / ".kafka_cleanshutdown").touch()
    rest = encode.batch(0, [encode.record(os.urandom(batch_size - 72))])[8:]
    size = len(rest) + 8
    count = segment_bytes // size
    for base in range(0, segments * count, count):
        with (folder / f"{base:020}.log").open("wb") as file:
            file.writelines(offset.to_bytes(8) + rest for offset in range(base, base + count))
        step = 4096 // size + 1
        entries = (struct.pack(">ii", n, n * size) for n in range(step, count, step))
        (folder / f"{base:020}.index").write_bytes(b"".join(entries))
    os.sync()
    return sorted(folder.glob("*.log"))


def verify(scratch):
    for kibibytes, times_dump_log in ((1, 30), (16, 10)):
        files = write_partition(scratch / f"{kibibytes}" / "topic-0", kibibytes << 10)
        command = [PROGRAM, "verify", scratch / f"{kibibytes}"]
        ours, plain = side_by_side(
            [*ONE_CORE, *command], [*ONE_CORE, "sh", "-c", READ_ALL, "sh", *files]
        )
        detail = f"{2 / ours:.1f} GiB/s against {2 / plain:.1f} GiB/s"
        yield Figure(
            f"verify / read() on one core, {kibibytes} KiB batches",
            plain / ours,
            detail,
            at_least=0.45,
        )
        dump_log = [K39.script("kafka-dump-log"), "--files", ",".join(map(str, files))]
        ours, kafkas = side_by_side(command, dump_log, rounds=2)
        detail = f"{ours:.2f} s against {kafkas:.1f} s"
        yield Figure(
            f"kafka-dump-log / verify, {kibibytes} KiB",
            kafkas / ours,
            detail,
            at_least=times_dump_log,
        )
        yield Figure("MiB for that verify", peak_mib(command), at_most=64)
        for file in files:
            file.unlink()


def damaged(scratch):
    """The broker is a process that holds the log dir's lock, which is all that verify sees of it."""
    with Image("zk").unpack(scratch, K39) as world:
        broker = world.brokers[0].use_dirs(scratch / "running")
        for number in range(100):
            first, _ = write_partition(broker.dirs[0] / f"topic-{number}", 1024, 2, 8 << 20)
            damage.flip(first, 4 << 20 | 500)
        shutil.copytree(broker.dirs[0], scratch / "stopped")
        faults.hold_lock(broker)
        commands = [[PROGRAM, "verify", scratch / name] for name in ("running", "stopped")]
        for command in commands:
            findings = json.loads(run(*command[1:], "-o", "json").stdout)["findings"]
            assert sum(each["damage"] is not None for each in findings) == 100
        running, stopped = side_by_side(*commands, statuses=(0, 1))
    yield Figure(
        "verify of 100 damaged partitions, running broker - stopped, in seconds",
        running - stopped,
        f"{running:.2f} s against {stopped:.2f} s",
        at_most=1,
    )


def replay(scratch):
    """A million partitions of three replicas on 300 brokers, so 10,000 replicas are this node's."""
    node = Image("kraft").unpack(scratch, K39).brokers[0]
    faults.remove(node.metadata_log.name)(node)
    node.metadata_log.mkdir()
    values = [encode.feature("metadata.version", 21), *map(encode.broker, range(300))]
    for topic in range(10_000):
        values.append(encode.topic(f"topic-{topic}", topic))
        for index in range(100):
            replicas = [(topic + index + step * (1 + topic % 97)) % 300 for step in range(3)]
            values.append(encode.partition(encode.topic_id(topic), index, replicas, replicas))
    snapshot = node.metadata_log / f"{5000:020}-{1:010}.checkpoint"
    encode.write_snapshot(snapshot, values)
    command = [PROGRAM, "inspect", "-c", node.write_config(), "-o", "json"]
    assert '"partition_count": 1000000' in os.popen(" ".join(map(str, command))).read()
    ours, checked = side_by_side(command, [PROGRAM, "verify", snapshot])
    detail = f"{ours:.2f} s; verify takes {checked:.3f} s"
    yield Figure(
        "replay of 1,000,000 partitions / (3 x verify + 1 s)",
        ours / (3 * checked + 1),
        detail,
        at_most=1,
    )
    yield Figure("MiB for that replay", peak_mib(command), at_most=300)
