"""A stopped cluster with two tiered topics, which each trial gets back as it was."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

from ..client import ask as kafka
from ..client import wait_until
from ..cluster import take_facts
from ..gate import ask_node
from ..world import RECORDS, World
from .plug_in import CLASS, jar_of

FLAG = "remote.log.storage.system.enable"
LISTENER = "remote.log.metadata.manager.listener.name"
METADATA_TOPIC = "rlmm.config.remote.log.metadata.topic"
EPOCHS = "leader-epoch-checkpoint"
# Of three segments, the first is only remote, the second in both places, and the third only local.
ORDERS = "orders"
# All of its records are only remote.
ARCHIVE = "archive"
LOCAL_RETENTION = {ORDERS: "local.retention.bytes=20000", ARCHIVE: "local.retention.ms=1000"}
FIRST_EPOCH = 250  # records
TASK_SECONDS = 0.5


def local_bases(broker, topic):
    return sorted(int(path.stem) for path in broker.partition(f"{topic}-0").glob("*.log"))


class Site(World):
    start_seconds = 120

    def __init__(self, root, release, mode, brokers):
        super().__init__(root, release)
        self.remote = root / "remote"
        if mode == "zookeeper":
            self.add_zookeeper()
        elif mode == "kraft":
            self.add_controllers()
        become = {"zookeeper": "as_zookeeper_broker", "kraft": "as_kraft_broker"}
        for _ in range(brokers):
            getattr(self.add_broker(), become.get(mode, "as_combined"))()
        for broker in self.brokers:
            broker.set(self.tiering())
        # The controller validates a topic's settings against its own file.
        for controller in self.controllers:
            controller.set({FLAG: "true"})
        self.broker = self.brokers[0]

    def tiering(self):
        return {
            FLAG: "true",
            "remote.log.storage.manager.class.name": CLASS,
            "remote.log.storage.manager.class.path": jar_of(self.release),
            "rsm.config.dir": self.remote,
            LISTENER: "PLAINTEXT",
            f"{METADATA_TOPIC}.num.partitions": 2,
            f"{METADATA_TOPIC}.replication.factor": len(self.brokers),
            f"{METADATA_TOPIC}.min.isr": 1,
            "remote.log.manager.task.interval.ms": int(TASK_SECONDS * 1000),
            "log.initial.task.delay.ms": 500,
            "log.retention.check.interval.ms": 2000,
            "log.segment.delete.delay.ms": 100,
        }

    def seed(self):
        """The records are of two leader epochs."""
        self.remote.mkdir()
        for node in self.nodes if self.zookeeper is None else ():
            self.format(node)
        self.start(*self.nodes)
        server, replicas = self.broker.address, ",".join(str(each.id) for each in self.brokers)
        for topic, retention in LOCAL_RETENTION.items():
            self.create_topic(topic, replicas, "remote.storage.enable=true", retention)
            kafka("produce", server, topic, 0, 0, FIRST_EPOCH)
        self.begin_an_epoch(replicas)
        for topic in LOCAL_RETENTION:
            kafka("produce", server, topic, 0, FIRST_EPOCH, RECORDS - FIRST_EPOCH)
        wait_until(self.is_offloaded, "the local retention")
        self.await_sync()
        self.stop(*reversed(self.nodes))

    def begin_an_epoch(self, replicas):
        if self.zookeeper is None:
            self.stop(self.broker)
            self.start(self.broker)
            return
        # A broker that is its own controller keeps its leader epochs through a restart.
        for topic in LOCAL_RETENTION:
            kafka("reassign", self.broker.address, topic, 0, replicas)
            epochs = self.broker.partition(f"{topic}-0") / EPOCHS
            wait_until(lambda path=epochs: f" {FIRST_EPOCH}\n" in path.read_text(), "an epoch")

    def is_offloaded(self):
        if any(local_bases(each, ARCHIVE) != [RECORDS] for each in self.brokers):
            return False
        # A follower appends many batches at once, so its segments end elsewhere.
        return len(self.brokers) > 1 or (
            len(self.remote_files(ORDERS)) == 2 and local_bases(self.broker, ORDERS) == [100, 200]
        )

    def await_sync(self):
        for topic in (*LOCAL_RETENTION, "__remote_log_metadata"):
            wait_until(
                lambda name=topic: (
                    set(kafka("in-sync", self.broker.address, name).split(","))
                    == {str(len(self.brokers))}
                ),
                f"the replicas of {topic}",
            )

    def remote_files(self, topic, ending="log"):
        """In order of offset."""
        return sorted(self.remote.glob(f"*/{topic}-0-*/*.{ending}"))

    def ask(self, gate="start", *options, node=None):
        node = node or self.broker
        others = [each for each in self.nodes if each is not node]
        peers = ("--peer", take_facts(self, others)) if others else ()
        return ask_node(node, gate, *peers, *options)

    def read(self, topic, broker=None):
        return int(kafka("read", (broker or self.broker).address, topic, 0))

    def assert_whole(self, broker=None):
        """Every record is read, and still is after the leader has had time to delete some."""
        self.start(*([broker] if broker else self.nodes))
        for topic in LOCAL_RETENTION:
            wait_until(lambda name=topic: self.read(name, broker) == RECORDS, f"all of {topic}")
        time.sleep(4 * TASK_SECONDS)
        assert [self.read(topic, broker) for topic in LOCAL_RETENTION] == [RECORDS, RECORDS]

    def await_deletion(self, topic):
        """Of the first remote segment."""
        wait_until(
            lambda: not any(path.name.startswith(f"{0:020}") for path in self.remote_files(topic)),
            f"the loss of {topic}",
        )


class Seeded:
    def __init__(self, folder, release, mode, brokers=1):
        self.root, self.copy = folder / "site", folder / "copy"
        self.shape = release, mode, brokers
        self.root.mkdir()
        with Site(self.root, *self.shape) as site:
            site.seed()
        self.root.rename(self.copy)

    def site(self):
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self.copy, self.root)
        return Site(self.root, *self.shape)


@contextlib.contextmanager
def seeded(*shape):
    with tempfile.TemporaryDirectory() as folder:
        yield Seeded(Path(folder), *shape)
