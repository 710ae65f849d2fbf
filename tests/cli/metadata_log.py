"""Adds made-up history to a metadata log that real Kafka began."""

import base64
import struct
import time

from kafkalab import damage, encode


def append(node, *values, age=0):
    path = sorted(node.metadata_log.glob("*.log"))[-1]
    last = list(damage.batches(path))[-1]
    epoch = struct.unpack_from(">i", path.read_bytes(), last.position + 12)[0]
    records = [
        encode.record(value, n) for n, value in enumerate(values or [encode.metadata(20, b"")])
    ]
    with path.open("ab") as file:
        now = int((time.time() - age) * 1000)
        file.write(encode.batch(last.offset + last.records, records, epoch, time=now))


def replicate(node, replicas, isr, *more):
    """Gives all of the seeded topic's partitions these replicas."""
    name = (node.partition() / "partition.metadata").read_text().split()[-1]
    uuid = base64.urlsafe_b64decode(name + "==")
    append(node, *(encode.partition(uuid, n, replicas, isr) for n in range(3)), *more)
