"""Brokers in three racks, with one replica of each partition in each rack."""

import itertools

from ..client import ask, wait_until
from ..ensemble import ensemble
from ..world import TOPIC, World
from .load import Load

RACKS = "abc"
# Many JVMs share few cores. On the lab's short timers they would lose each other by themselves.
DEFAULT_TIMERS = dict.fromkeys(
    (
        "broker.session.timeout.ms",
        "controller.quorum.election.timeout.ms",
        "controller.quorum.fetch.timeout.ms",
        "initial.broker.registration.timeout.ms",
        "zookeeper.session.timeout.ms",
    )
)


def rack_of(node):
    return node.settings.get("broker.rack")


class RackedCluster(World):
    def __init__(self, root, release):
        super().__init__(root, release)
        self.ensemble = []

    @property
    def nodes(self):
        return [*self.ensemble, *super().nodes]

    def rack(self, name):
        return [broker for broker in self.brokers if rack_of(broker) == name]

    def found(self, mode, brokers=6):
        """`mode` is zk, kraft or combined. There are three voters in each."""
        for rack in itertools.islice(itertools.cycle(RACKS), brokers):
            self.add_broker().set({"broker.rack": rack})
        {"zk": self._use_zookeeper, "kraft": self._use_kraft, "combined": self._combine}[mode]()
        for node in (*self.controllers, *self.brokers):
            # With ELR, the controller's value becomes the cluster's, and overrides a broker's.
            node.set({"min.insync.replicas": 2, **DEFAULT_TIMERS})
            if node.roles:
                self.format(node)
        self.start(*self.controllers)
        self.start(*self.brokers)
        self._create_topic()
        return self

    def begin_load(self):
        load = Load(self.brokers, TOPIC, self.partitions)
        self.callback(load.close)
        load.await_writes()
        return load

    def in_sync(self):
        return ask("in-sync", self.addresses, TOPIC).split(",") == ["3"] * self.partitions

    @property
    def addresses(self):
        return ",".join(broker.address for broker in self.brokers)

    def _use_zookeeper(self):
        self.ensemble = ensemble(self, 3, {})
        servers = ",".join(server.address for server in self.ensemble)
        for broker in self.brokers:
            broker.as_zookeeper_broker().set({"zookeeper.connect": servers})

    def _use_kraft(self):
        self.add_controllers(3)
        for broker in self.brokers:
            broker.as_kraft_broker()

    def _combine(self):
        voters = ",".join(f"{node.id}@{node.quorum_address}" for node in self.brokers)
        for node in self.brokers:
            node.as_combined().set({"controller.quorum.voters": voters})

    def _create_topic(self):
        """Any two brokers of different racks share a partition, and each broker leads some."""
        trios = itertools.product(*map(self.rack, RACKS))
        lists = [trio[n:] + trio[:n] for trio in trios for n in range(3)]
        self.partitions = len(lists)
        replicas = " ".join(",".join(str(broker.id) for broker in each) for each in lists)
        wait_until(lambda: ask("create", self.addresses, TOPIC, replicas), TOPIC)
        wait_until(self.in_sync, "the replicas")
