"""A scenario: a node's state, an operation, and what the gate should say."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .images import Image
from .nodes import CLUSTER_ID
from .releases import K28, K36, K39, K44, RELEASES

# Mode: the cluster it is part of, and the releases that have it.
MODES = {
    "zk-broker": ("zk", (K28, K36, K39)),
    "migrating-broker": ("migrating", (K36, K39)),
    "migrated-broker": ("migrated", (K36, K39)),
    "migration-controller": ("migrated", (K36, K39)),
    "broker": ("kraft", RELEASES),
    "controller": ("kraft", RELEASES),
    "combined": ("combined", RELEASES),
    "zookeeper": ("zookeeper", (K39,)),
}
OLD, NEW = (K28, K36), (K39, K44)
# In place of a rule: any refusal where Kafka comes to harm, and none where it does not.
AS_KAFKA_DOES = "as Kafka does"


@dataclass(frozen=True)
class Scenario:
    mode: str
    title: str
    changes: tuple[Callable, ...] = ()
    gate: str = "start"
    refuses: str | dict | None = None  # a rule, or {releases: rule} where they differ
    warns: str | None = None
    predicts: str | None = None  # the effect that `verify` names for the next start
    only: tuple | None = None
    dirs: int = 1
    variant: str = ""
    options: tuple = ()
    cluster_id: str | None = CLUSTER_ID
    format_flags: tuple = ()
    trial: str | None = None  # what the real server does, where that is more than the gate's name
    needs_root: bool = False

    @property
    def name(self):
        return f"{self.gate}/{self.mode}/{self.title}"

    @property
    def image(self):
        return Image(MODES[self.mode][0], self.dirs, self.variant)

    @property
    def releases(self):
        having = MODES[self.mode][1]
        if self.dirs > 1 and self.image.cluster.startswith("migrat"):
            having = (K39,)
        return [release for release in having if release in (self.only or RELEASES)]

    def expected_refusal(self, release):
        if isinstance(self.refuses, dict):
            return next((rule for on, rule in self.refuses.items() if release in on), None)
        return self.refuses

    @contextlib.contextmanager
    def stage(self, release):
        with tempfile.TemporaryDirectory(prefix="kafka-lab-") as root:
            os.chmod(root, 0o755)
            with self.image.unpack(Path(root), release) as world:
                if self.mode == "zookeeper":
                    world.subject = world.zookeeper
                elif self.mode.endswith("controller"):
                    world.subject = world.controllers[0]
                else:
                    world.subject = world.brokers[0]
                for change in self.changes:
                    change(world.subject)
                for node in world.nodes:
                    node.write_config()
                # Servers end before the volumes under them go.
                world.callback(world.kill_all)
                yield world

    def fingerprint(self, world):
        """Ties a recorded outcome to the very bytes and operation that produced it."""
        operation = (self.trial or self.gate, self.cluster_id, self.format_flags)
        root = bytes(world.root)
        digest = hashlib.sha256(
            repr((operation, world.subject.overrides)).encode().replace(root, b"")
        )
        for path in [] if self.needs_root else sorted(world.root.rglob("*")):
            digest.update(bytes(path).replace(root, b"").replace(world.root.name.encode(), b""))
            if path.is_file():
                with path.open("rb") as file:
                    digest.update(file.read(1 << 20).rstrip(b"\0").replace(root, b""))
        return digest.hexdigest()[:12]


def each(modes, title, *changes, **details):
    """The same scenario for each of the space-separated modes."""
    return [Scenario(mode, title, changes, **details) for mode in modes.split()]


def cases(scenarios):
    return [(scenario, release) for scenario in scenarios for release in scenario.releases]
