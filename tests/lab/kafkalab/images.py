"""Stopped clusters written by the real servers, kept as archives under fixtures/."""

import io
import os
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from .client import ask, wait_until
from .ensemble import Churn
from .nodes import CLUSTER_ID, ZOOKEEPER
from .releases import ZOOKEEPERS
from .world import World

FIXTURES = Path(__file__).resolve().parents[3] / "fixtures"
ZNODES = 300
LARGE_ZNODE, RAISED_LIMIT = 3_000_000, "-Djute.maxbuffer=4000000"
BUSY_EPOCHS = 12
PAYMENTS, COMMITTED = "payments", 800  # What the client's `transact` commits.


@dataclass(frozen=True)
class Image:
    """`cluster` is zookeeper, zk, migrating, migrated, kraft or combined."""

    cluster: str
    dirs: int = 1
    variant: str = ""

    def archive(self, release):
        name = "-".join(filter(None, (self.cluster, f"{self.dirs}dir", self.variant)))
        return FIXTURES / "images" / release.version / f"{name}.tar.xz"

    def lay_out(self, root, release):
        """The nodes and configs of the cluster as it was when it stopped."""
        world = World(root, release)
        if self.cluster in ("zookeeper", "zk", "migrating", "migrated"):
            world.add_zookeeper()
        if self.cluster in ("migrating", "migrated", "kraft"):
            world.add_controllers(migrating=self.cluster != "kraft")
        if self.cluster == "zookeeper":
            if self.variant in ("quorum", "busy"):
                world.zookeeper.join([1])
            return world
        broker = world.add_broker(self.dirs)
        if self.cluster in ("zk", "migrating"):
            broker.as_zookeeper_broker(migrating=self.cluster == "migrating")
        elif self.cluster == "combined":
            broker.as_combined()
        else:
            broker.as_kraft_broker()
        if self.variant == "dynamic":
            for node in world.nodes:
                node.with_dynamic_quorum()
        if self.variant == "separate":
            broker.set({"metadata.log.dir": broker.home / "metadata"})
        return world

    def unpack(self, root, release):
        with tarfile.open(self.archive(release)) as archive:
            for member in archive:
                path = root / member.name
                if member.isdir():
                    path.mkdir(parents=True, exist_ok=True)
                    continue
                # Preallocated files stay sparse.
                path.write_bytes(archive.extractfile(member).read().rstrip(b"\0"))
                os.truncate(path, member.size)
        return self.lay_out(root, release)

    def seed(self, root, release):
        with self.lay_out(root, release) as world:
            if self.cluster == "zookeeper":
                self._run_zookeeper(world)
            else:
                self._run_kafka(world)
        self._pack(world)

    def _run_zookeeper(self, world):
        """Each start writes a snapshot and opens a log: three of each, a third of the znodes apart."""
        node = world.zookeeper
        node.data.mkdir(parents=True)
        if "server.1" in node.settings:
            (node.data / "myid").write_text("1\n")
        if self.variant == "busy":
            return self._run_busy_zookeeper(world)
        if self.variant in ZOOKEEPERS:
            node.zookeeper_release = self.variant
        if self.variant.startswith("large"):
            node.environment["KAFKA_OPTS"] = RAISED_LIMIT
        large_after = {"large-znode": 0, "large-transaction": 2 * ZNODES // 3}.get(self.variant)
        if self.variant in ("gz", "snappy"):
            node.set({"snapshot.compression.method": self.variant})
        for first in range(0, ZNODES, ZNODES // 3):
            world.start(node)
            ask("zk-set", node.address, "/lab", "")
            ask("zk-fill", node.address, "/lab", first, first + ZNODES // 3)
            if first == large_after:
                ask("zk-set", node.address, "/large", "x" * LARGE_ZNODE)
            world.stop(node)

    def _run_busy_zookeeper(self, world):
        """One session lives through all epochs, so most of them begin with a change to the tree."""
        node = world.zookeeper.set({"extendedTypesEnabled": "true"})
        world.start(node)
        with Churn(node) as client:
            for epoch in range(BUSY_EPOCHS):
                if epoch > 0:
                    world.stop(node)
                    world.start(node)
                client.write(40)
        world.stop(node)

    def _run_kafka(self, world):
        broker = world.brokers[0]
        if self.variant == "snapshots":
            broker.set({"metadata.log.max.record.bytes.between.snapshots": 2048})
            broker.set({"metadata.log.segment.ms": 2500})
        if self.variant == "transactions":
            keys = ("replication.factor", "min.isr", "num.partitions")
            broker.set({f"transaction.state.log.{key}": 1 for key in keys})
        if world.zookeeper:
            world.start(world.zookeeper)
            ask("zk-set", ZOOKEEPER, "/cluster", "")
            ask("zk-set", ZOOKEEPER, "/cluster/id", f'{{"version":"1","id":"{CLUSTER_ID}"}}')
            world.start(broker.as_zookeeper_broker())
        else:
            for node in world.nodes:
                founder = self.variant == "dynamic" and "controller" in node.roles
                world.format(node, *(["--standalone"] if founder else []))
            world.start(*world.nodes)
        world.seed_records()
        if self.variant == "transactions":
            ask("create", broker.address, PAYMENTS, "1", "segment.bytes=16384", "retention.ms=-1")
            ask("transact", broker.address, PAYMENTS, "none")
        if world.zookeeper and world.controllers:
            world.stop(broker)
            world.format(world.controllers[0])
            world.start(world.controllers[0], broker.as_zookeeper_broker(migrating=True))
            world.await_copy()
            assert world.missing_records() == 0
        if self.cluster == "migrated":
            world.stop(broker)
            world.start(broker.as_kraft_broker())
            assert world.missing_records() == 0
        if self.variant == "snapshots":
            wait_until(lambda: len(list(broker.metadata_log.glob("*.log"))) > 4, "segments")
        time.sleep(1.2)
        (world.kill if self.variant == "killed" else world.stop)(broker)
        if world.zookeeper:
            wait_until(lambda: ask("zk-count", ZOOKEEPER, "/brokers/ids") == "0", "session expiry")
        world.stop(*world.controllers, *filter(None, [world.zookeeper]))

    def _pack(self, world):
        def anonymous(member):
            if member.name.endswith(("server.properties", "zoo.cfg")):
                return None
            member.uid = member.gid = member.mtime = 0
            member.uname = member.gname = ""
            return member

        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:xz") as archive:
            for node in world.nodes:
                archive.add(node.home, node.name, filter=anonymous)
        self.archive(world.release).parent.mkdir(parents=True, exist_ok=True)
        self.archive(world.release).write_bytes(packed.getvalue())
