import contextlib
import os
import shutil

from kafkalab import volumes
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


def grow(log_dir, model, count):
    """Partitions of 30 files: nine segments, of which the active one is real Kafka's."""
    # A clean stop leaves the producer snapshot at the log's end.
    active = (f"{200:020}.{ending}" for ending in ("log", "index", "timeindex"))
    files = {name: (model / name).read_bytes() for name in (*active, f"{300:020}.snapshot")}
    for name in ("partition.metadata", "leader-epoch-checkpoint"):
        files[name] = (model / name).read_bytes()
    for base in range(8):
        files |= {f"{base:020}.{ending}": b"" for ending in ("log", "index", "timeindex")}
    assert len(files) == 30
    for number in range(count):
        folder = f"{log_dir}/topic{number // 100}-{number % 100}"
        os.mkdir(folder)
        for name, content in files.items():
            descriptor = os.open(f"{folder}/{name}", os.O_CREAT | os.O_WRONLY, 0o644)
            if content:
                os.write(descriptor, content)
            os.close(descriptor)
    os.sync()


def gate_on(broker, log_dir, model, partitions):
    """The start of a broker whose one log dir has so many partitions."""
    log_dir.mkdir()
    for name in ("meta.properties", ".kafka_cleanshutdown"):
        shutil.copy(model.parent / name, log_dir)
    grow(log_dir, model, partitions)
    config = log_dir.with_suffix(".properties")
    shutil.copy(broker.use_dirs(log_dir).write_config(), config)
    return [PROGRAM, "start", "-c", config, "--waive", "limits.map-count"]


def large_node(scratch):
    broker = Image("zk").unpack(scratch, K39).brokers[0]
    model = broker.partition()
    small, large = (
        [*ONE_CORE, *gate_on(broker, scratch / str(count), model, count)]
        for count in (1000, 10_000)
    )
    few, many, du = side_by_side(small, large, [*ONE_CORE, "du", "-s", scratch / "10000"], rounds=5)
    yield Figure(
        "start / du -s, 10,000 partitions", many / du, f"{many:.2f} s against {du:.2f} s", at_most=2
    )
    yield Figure("MiB for that start", peak_mib(large), at_most=100)
    yield Figure(
        "start, 10,000 / 1,000 partitions",
        many / few,
        f"{many:.2f} s against {few:.2f} s",
        at_most=12,
    )


def cold_node(scratch):
    broker = Image("zk").unpack(scratch, K39).brokers[0]
    point = scratch / "volume"
    with contextlib.ExitStack() as stack:
        device = volumes.attach(stack, scratch / "volume.img", 8192, "--direct-io=on")
        assert volumes.sh("losetup", "--noheadings", "--output", "DIO", device) == "1"
        volumes.sh("mkfs.ext4", "-q", "-N", 700_000, "-E", "lazy_itable_init=0", device)
        volumes.mount(stack, device, point, "-o", "noatime")
        gate = gate_on(broker, point / "data", broker.partition(), 20_000)

        def mount_afresh():
            volumes.sh("umount", point)
            volumes.sh("blockdev", "--flushbufs", device)
            volumes.sh("mount", "-o", "noatime", device, point)

        du = ["du", "-s", point / "data"]
        ours, plain = side_by_side(gate, du, rounds=3, before_each=mount_afresh)
    yield Figure(
        "cold start / cold du -s, 20,000 partitions",
        ours / plain,
        f"{ours:.1f} s against {plain:.1f} s",
        at_most=1.5,
    )
