import os
import shutil

from kafkalab.gate import PROGRAM
from kafkalab.images import Image
from kafkalab.releases import K39
from measure import ONE_CORE, Figure, peak_mib, side_by_side


def small_node(scratch):
    config = Image("combined").unpack(scratch, K39).brokers[0].write_config()
    ours, kafkas = side_by_side(
        [PROGRAM, "start", "-c", config], [K39.script("kafka-storage"), "info", "-c", config]
    )
    detail = f"{ours * 1000:.1f} ms against {kafkas * 1000:.0f} ms"
    yield Figure("kafka-storage info / start", kafkas / ours, detail, at_least=100)


def grow(log_dir, model, first, last):
    """Partitions of 30 files: nine segments, of which the active one is real Kafka's."""
    # A clean stop leaves the producer snapshot at the log's end.
    active = (f"{200:020}.{ending}" for ending in ("log", "index", "timeindex"))
    files = {name: (model / name).read_bytes() for name in (*active, f"{300:020}.snapshot")}
    for name in ("partition.metadata", "leader-epoch-checkpoint"):
        files[name] = (model / name).read_bytes()
    for base in range(8):
        files |= {f"{base:020}.{ending}": b"" for ending in ("log", "index", "timeindex")}
    assert len(files) == 30
    for number in range(first, last):
        folder = f"{log_dir}/topic{number // 100}-{number % 100}"
        os.mkdir(folder)
        for name, content in files.items():
            descriptor = os.open(f"{folder}/{name}", os.O_CREAT | os.O_WRONLY, 0o644)
            if content:
                os.write(descriptor, content)
            os.close(descriptor)
    os.sync()


def large_node(scratch):
    broker = Image("zk").unpack(scratch, K39).brokers[0]
    model = broker.partition().rename(scratch / "model")
    gate = [*ONE_CORE, PROGRAM, "start", "-c", broker.write_config(), "--waive", "limits.map-count"]
    grow(broker.dirs[0], model, 0, 10_000)
    ours, du = side_by_side(gate, [*ONE_CORE, "du", "-s", broker.dirs[0]], rounds=5)
    yield Figure(
        "start / du -s, 10,000 partitions", ours / du, f"{ours:.2f} s against {du:.2f} s", at_most=2
    )
    yield Figure("MiB for that start", peak_mib(gate), at_most=100)

    small = broker.dirs[0]
    shutil.copy(broker.config, scratch / "small.properties")
    broker.use_dirs(scratch / "large" / "data").dirs[0].mkdir(parents=True)
    for name in ("meta.properties", ".kafka_cleanshutdown"):
        shutil.copy(small / name, broker.dirs[0])
    grow(broker.dirs[0], model, 0, 100_000)
    broker.write_config()
    small_gate = [scratch / "small.properties" if word == broker.config else word for word in gate]
    large, ours = side_by_side(gate, small_gate, rounds=3)
    yield Figure(
        "start, 100,000 / 10,000 partitions",
        large / ours,
        f"{large:.2f} s against {ours:.2f} s",
        at_most=12,
    )
