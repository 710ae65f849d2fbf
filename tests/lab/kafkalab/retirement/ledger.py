"""Which writes were acknowledged, and which of them a consumer still gets."""

import contextlib
import itertools
import struct
import threading
from collections import defaultdict

from ..client import wait_until
from ..histories import disks, wire

# A broker that stops or starts drops a connection, or answers in part.
UNREACHABLE = (OSError, struct.error)


class Ledger:
    def __init__(self, cluster):
        self.cluster = cluster
        self.acknowledged = defaultdict(list)
        self.numbers = itertools.count()

    def try_to_write(self, topic):
        number = next(self.numbers)
        with contextlib.suppress(*UNREACHABLE):
            leader = self.cluster.leader_of(topic)
            if leader and wire.produce(leader, topic, f"record-{number};".encode(), 2000) == 0:
                self.acknowledged[topic].append(number)
                return True
        return False

    def write(self, *topics, count=3):
        for topic in list(topics or self.acknowledged) * count:
            wait_until(lambda topic=topic: self.try_to_write(topic), f"a write to {topic}")

    @contextlib.contextmanager
    def steady_writes(self):
        done = threading.Event()

        def keep_writing():
            for turn in itertools.count():
                if done.wait(0.3):
                    return
                topics = list(self.acknowledged)
                self.try_to_write(topics[turn % len(topics)])

        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            yield
        finally:
            done.set()
            writer.join()

    def batches(self, topic):
        leader = self.cluster.leader_of(topic)
        return wire.fetch(leader, topic) if leader else b""

    def lost(self, topic):
        expected = set(self.acknowledged[topic])
        return expected - set(disks.records_in(self.batches(topic)))

    def assert_whole(self, *topics):
        """Each topic takes one more record, and then gives back all that it acknowledged."""
        for topic in topics or list(self.acknowledged):
            self.write(topic, count=1)
            # A new leader may show less for a moment.
            with contextlib.suppress(TimeoutError):
                wait_until(lambda topic=topic: not self.lost(topic), topic, 20)
            assert not self.lost(topic), topic

    def assert_restarted_at_zero(self, topic):
        """Every earlier record is gone, and the next one takes offset 0."""
        self.write(topic, count=1)
        *earlier, last = self.acknowledged[topic]
        batches = wait_until(lambda: self.batches(topic), topic)
        assert earlier
        assert next(disks.batches_in(batches)).offset == 0
        assert set(disks.records_in(batches)) & {*earlier, last} == {last}
