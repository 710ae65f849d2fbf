"""Adds made-up history to a metadata log that real Kafka began."""

import base64
import time

from kafkalab import damage, encode


def append(node, *values, age=0):
    damage.append_metadata(node, *values, at=time.time() - age)


def topic_id(node):
    name = (node.partition() / "partition.metadata").read_text().split()[-1]
    return base64.urlsafe_b64decode(name + "==")


def replicate(node, replicas, isr, *more, on=None):
    """Gives all of the seeded topic's partitions these replicas."""
    uuid = topic_id(node)
    append(on or node, *(encode.partition(uuid, n, replicas, isr) for n in range(3)), *more)
