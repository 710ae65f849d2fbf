"""One ZooKeeper that holds a small cluster's znodes afresh, under a new chroot, for each case."""

import itertools
import shutil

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

    def succeed(self, command):
        if "--bootstrap-server" not in command:
            return super().succeed(command)
        self.start(*self.brokers)
        try:
            return super().succeed(command)
        finally:
            self.stop(*self.brokers)
            for broker in self.brokers:
                self.wipe(broker)
                shutil.copytree(broker.home / "original", broker.dirs[0])
