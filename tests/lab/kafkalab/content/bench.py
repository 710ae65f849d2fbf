"""One ZooKeeper that holds a small cluster's znodes afresh, under a new chroot, for each case."""

import contextlib
import itertools
import shutil

from ..client import wait_until
from .cluster import ContentCluster
from .routine import CopyRoutine

EPHEMERAL = ("/controller", "/brokers/ids/1", "/brokers/ids/2")


class Bench(ContentCluster):
    """Its two brokers have run once, and stay stopped unless a remedy needs them."""

    def prepare(self):
        self.routine = CopyRoutine(self.release)
        self.callback(self.routine.close)
        self.found_small(brokers=2)
        self.original = {p: data for p, data in self.tree.read().items() if p not in EPHEMERAL}
        self.stop(*self.brokers)
        for broker in self.brokers:
            shutil.copytree(broker.dirs[0], broker.home / "original")
        self.settings = [dict(broker.settings) for broker in self.brokers]
        self.numbers = itertools.count()
        return self

    def stage(self, znodes):
        self.tree.put({"": None})
        self.chroot = f"/case-{next(self.numbers)}"
        self.controllers = []
        for broker, settings in zip(self.brokers, self.settings, strict=True):
            broker.settings, broker.release, broker.environment = settings, self.release, {}
            broker.as_zookeeper_broker()
        self.tree.put(self.original)
        self.tree.put(znodes)

    def copy(self, secret=None):
        return self.routine.migrate(self.zookeeper_connect, secret)

    @contextlib.contextmanager
    def serving(self, broker):
        self.start(broker)
        try:
            yield
        finally:
            self.stop(broker)
            self.wipe(broker)
            shutil.copytree(broker.home / "original", broker.dirs[0])

    def follow(self, finding, by_hand):
        if "--bootstrap-server" in finding["command"]:
            with self.serving(self.brokers[0]):
                return super().follow(finding, by_hand)
        super().follow(finding, by_hand)
        if "Restart the broker that is the controller" in finding["remedy"]:
            # The first broker has all the records.
            with self.serving(self.brokers[0]):
                wait_until(lambda: self.missing_records() == 0, "the new state")
