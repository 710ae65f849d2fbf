"""Single requests to one broker. A client would retry, and hide the broker's answer in a timeout."""

import io
import socket
import struct
import time
from dataclasses import dataclass

from .. import encode

PRODUCE, FETCH, METADATA = (0, 3), (1, 4), (3, 4)
NOT_LEADER, TIMED_OUT, NOT_ENOUGH_REPLICAS = 6, 7, 19


class Response(io.BytesIO):
    def take(self, layout):
        values = struct.unpack(f">{layout}", self.read(struct.calcsize(f">{layout}")))
        return values if len(values) > 1 else values[0]

    def text(self):
        return self.read(max(self.take("h"), 0)).decode()

    def each(self):
        return range(self.take("i"))

    def ids(self):
        return frozenset(self.take("i") for _ in self.each())


def first_partition_of(topic):
    return struct.pack(">ih", 1, len(topic)) + topic.encode() + struct.pack(">ii", 1, 0)


def request(broker, api, body):
    host, port = broker.address.split(":")
    message = struct.pack(">hhih", *api, 0, -1) + body
    with socket.create_connection((host, int(port)), timeout=30) as connection:
        connection.sendall(struct.pack(">i", len(message)) + message)
        with connection.makefile("rb") as stream:
            size, _ = struct.unpack(">ii", stream.read(8))
            return Response(stream.read(size - 4))


@dataclass(frozen=True)
class Partition:
    leader: int
    isr: frozenset
    replicas: frozenset


def metadata(broker):
    """The live brokers, and the one partition of each topic."""
    response, live, partitions = request(broker, METADATA, struct.pack(">i?", -1, False)), set(), {}
    response.take("i")
    for _ in response.each():
        live.add(response.take("i"))
        response.text(), response.take("i"), response.text()
    response.text(), response.take("i")
    for _ in response.each():
        _, topic, _ = response.take("h"), response.text(), response.take("?")
        for _ in response.each():
            _, _, leader = response.take("hii")
            replicas = response.ids()
            partitions[topic] = Partition(leader, response.ids(), replicas)
    return live, partitions


def produce(broker, topic, value, patience_ms):
    """With acks=all. Returns the broker's error code."""
    batch = encode.batch(0, [encode.record(value)], time=int(time.time() * 1000))
    body = struct.pack(">hhi", -1, -1, patience_ms) + first_partition_of(topic)
    response = request(broker, PRODUCE, body + struct.pack(">i", len(batch)) + batch)
    response.take("i"), response.text()
    return response.take("iih")[2]


def fetch(broker, topic):
    """All batches that a consumer gets."""
    body = struct.pack(">iiiib", -1, 0, 0, 1 << 20, 0) + first_partition_of(topic)
    response = request(broker, FETCH, body + struct.pack(">qi", 0, 1 << 20))
    response.take("ii"), response.text(), response.take("iihqqi")
    return response.read(max(response.take("i"), 0))
