"""A cluster whose disks fail, whose partitions move, and whose nodes come and go."""

import contextlib
import dataclasses
import shutil
import time

from ...client import wait_until
from ...nodes import KafkaNode
from ...world import Broken
from .. import disks
from ..stage import Stage
from .tools import run_line

# A dynamic default of the cluster, and a dynamic setting of each of its first brokers.
DEFAULT, OWN, VALUE = "log.retention.ms", "log.retention.bytes", "31536000000"
THROTTLE = "replica.alter.log.dirs.io.max.bytes.per.second"
# These histories kill few nodes, so they can afford timers that also hold on a busy machine.
PATIENT_TIMERS = {
    "broker.heartbeat.interval.ms": 400,
    "broker.session.timeout.ms": 4000,
    "controller.quorum.election.timeout.ms": 1500,
    "controller.quorum.fetch.timeout.ms": 3000,
    "initial.broker.registration.timeout.ms": 180000,
    "replica.fetch.wait.max.ms": 400,
}


def topics_in(directory):
    return {each.name.removesuffix("-0") for each in directory.glob("[a-z]*-0")}


class ChangingStage(Stage):
    start_seconds, rest_seconds, election_seconds = 180, 60, 25

    def __init__(self, root, layout, host):
        super().__init__(root, layout, host)
        self.offline = {}  # the topics of a running broker's failed disk
        self.retired = set()
        self.throttled = None  # a broker

    def configure(self, node):
        super().configure(node)
        node.set(PATIENT_TIMERS)
        if node in self.brokers:
            # One batch at a time, so that a throttle can hold even these small logs back.
            node.set({"replica.fetch.max.bytes": 1})
        elif self.layout.auto_join:
            node.set({"controller.quorum.auto.join.enable": "true"})

    def found(self):
        super().found()
        self.admin("set-for-broker", "", DEFAULT, VALUE)
        for broker in self.brokers:
            self.admin("set-for-broker", broker.id, OWN, VALUE)

    def run_printed(self, command, on=None, **variables):
        """The variables name live nodes, and if possible others than the one it is run on."""
        for name, nodes, address in (
            ("BROKER", self.brokers, "address"),
            ("CONTROLLER", self.controllers, "quorum_address"),
        ):
            for node in sorted(self.live(nodes), key=lambda each: each is on)[:1]:
                variables.setdefault(name, getattr(node, address))
        if self.zookeeper:
            variables["ZOOKEEPER"] = self.zookeeper_connect
        here = on if on and on.id not in self.absent else self.live(self.nodes)[-1]
        run_line(self.host, here, command, **variables)

    def admin(self, command, *words):
        """Unlike Kafka's tools, the Admin API takes changes that name a broker which is down."""
        return self.host(command, self.live(self.brokers)[0].address, *words)

    def throttle(self, broker):
        self.admin("set-for-broker", broker.id, THROTTLE, 1)
        self.throttled = broker

    def lift_the_throttle(self):
        broker, self.throttled = self.throttled, None
        self.admin("set-for-broker", broker.id, THROTTLE, 1 << 30)

    def add_a_broker(self):
        number = max(*self.layout.brokers, *(each.id for each in self.brokers)) + 1
        self.brokers.append(node := KafkaNode(self, f"broker{number}", number, self.layout.dirs))
        self.configure(node.as_kraft_broker() if self.controllers else node.as_zookeeper_broker())
        return self.mount(node, *node.dirs)

    def add_a_controller(self, number):
        node = KafkaNode(self, f"controller{number - self.layout.controllers[0]}", number)
        node.as_controller().with_dynamic_quorum()
        self.controllers.append(node)
        self.configure(node)
        return self.mount(node, *node.dirs)

    def mount(self, node, *dirs):
        for each in dirs:
            each.mkdir(parents=True, exist_ok=True)
        return node

    def fail(self, broker, directory):
        """A broker does not outlive its metadata log or its only disk, and would take the JVM along."""
        if len(broker.dirs) == 1 or (broker.roles and directory == broker.metadata_log.parent):
            self.crash(*self.live([broker]))
        if broker.id not in self.up:
            return disks.empty(directory)
        self.offline[broker.id] = topics_in(directory)
        with self.host.frozen():
            return shutil.rmtree(directory)

    def shut_down(self, *nodes, controlled=True):
        super().shut_down(*nodes, controlled=controlled)
        for node in nodes:
            if self.offline.pop(node.id, None) is not None:
                # Such a broker leaves its locks to the end of the process, and this one goes on.
                for each in node.dirs:
                    (each / ".lock").unlink(missing_ok=True)

    def scrap(self, node):
        (self.brokers if node in self.brokers else self.controllers).remove(node)
        self.retired.add(node.id)
        self.absent.discard(node.id)
        self.wipe(node)

    def serving(self, topic):
        return {each for each in super().serving(topic) if topic not in self.offline.get(each, ())}

    def futures(self):
        brokers = (each for each in self.live(self.brokers) if each is not self.throttled)
        return [copy for each in brokers for top in each.dirs for copy in top.glob("*-future")]

    def look(self, waited):
        return None if self.futures() and waited < 8 else super().look(waited)

    def settle(self):
        super().settle()
        for name, now in self.partitions.items():
            if name in self.topics and now.replicas != set(self.topics[name].replicas):
                replicas = tuple(sorted(now.replicas))
                self.topics[name] = dataclasses.replace(self.topics[name], replicas=replicas)

    def seats(self):
        """Each voter's directory id, as the leader has it."""
        seats = self.host("seats", self.leader.quorum_address).split() if self.leader else ()
        return {int(number): disk for number, disk in (each.split("=") for each in seats)}

    def has_a_seat(self, node):
        return f"directory.id={self.seats().get(node.id)}\n" in node.meta().read_text()

    def keeps_its_settings(self, broker):
        def are_in_force():
            keys = (DEFAULT, OWN) if broker.id in self.layout.brokers else (DEFAULT,)
            return all(self.host("in-force", broker.address, broker.id, k) == VALUE for k in keys)

        with contextlib.suppress(TimeoutError):
            return wait_until(are_in_force, "the settings", 3)
        return False

    def unseat(self, node):
        """As Kafka's manual has it. The call may time out although it has taken effect."""
        patience = self.root / "impatient.properties"
        patience.write_text("request.timeout.ms=5000\ndefault.api.timeout.ms=5000\n")
        if disk := self.seats().get(node.id):
            with contextlib.suppress(Broken):
                self.run_printed(
                    f'kafka-metadata-quorum.sh --bootstrap-controller "$CONTROLLER"'
                    f" --command-config {patience} remove-controller -i {node.id} -d {disk}",
                    CONTROLLER=self.leader.quorum_address,
                )
        # An operator takes longer than this to stop it.
        time.sleep(5 * (self.layout.auto_join and node.id in self.up))

    def unregister(self, node):
        if self.leader and self.live(self.brokers):
            tool = 'kafka-cluster.sh unregister --bootstrap-server "$BROKER"'
            self.run_printed(f"{tool} --id {node.id}")
