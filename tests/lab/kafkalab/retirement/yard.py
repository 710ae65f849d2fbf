"""A cluster whose brokers have several directories, and whose topics have one partition each."""

import contextlib
import json
import shlex

from ..client import ClientError, wait_until
from ..client import ask as kafka
from ..cluster import GatedCluster
from ..content.cluster import PATIENCE, PATIENT
from ..histories import wire
from ..nodes import ZOOKEEPER, KafkaNode
from .ledger import UNREACHABLE, Ledger
from .printed import run_printed, try_printed

SETTINGS = {
    **PATIENT,
    # Five idle servers must leave a busy machine some time for the tools.
    "broker.heartbeat.interval.ms": 1000,
    "broker.session.timeout.ms": 15000,
    "zookeeper.session.timeout.ms": 15000,
    "metadata.max.idle.interval.ms": 1500,
    "replica.fetch.wait.max.ms": 1500,
    "replica.high.watermark.checkpoint.interval.ms": 2000,
    "log.segment.delete.delay.ms": 1000,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
}


class Yard(GatedCluster):
    start_seconds = PATIENCE

    def __init__(self, root, release, zookeeper=False):
        super().__init__(root, release)
        self.ledger = Ledger(self)
        self.last_id = 0
        if zookeeper:
            self.add_zookeeper()
        else:
            self.add_controllers()[0].set(SETTINGS)

    def add_broker(self, dirs=2):
        self.last_id += 1
        node = KafkaNode(self, f"broker{self.last_id}", self.last_id, dirs)
        node.as_zookeeper_broker() if self.zookeeper else node.as_kraft_broker()
        self.brokers.append(node.set(SETTINGS))
        if not self.zookeeper:
            node.set({"zookeeper.session.timeout.ms": None})
        return node

    def found(self, *format_flags):
        if self.zookeeper:
            self.found_zookeeper()
        else:
            for node in self.nodes:
                self.format(node, *format_flags)
        self.start(*self.nodes)
        self.await_members()

    @property
    def live(self):
        return [node for node in self.brokers if node.name in self.running]

    def view(self):
        """The live brokers' ids and the partitions, from the first broker that answers."""
        for broker in self.live:
            with contextlib.suppress(*UNREACHABLE):
                return wire.metadata(broker)
        return set(), {}

    def state(self, topic):
        return self.view()[1].get(topic, wire.Partition(-1, frozenset(), frozenset()))

    def leader_of(self, topic):
        leader = self.state(topic).leader
        return next((node for node in self.live if node.id == leader), None)

    def await_members(self):
        ids = {node.id for node in self.live}
        wait_until(lambda: all(wire.metadata(n)[0] == ids for n in self.live), f"brokers {ids}")

    def await_absence(self, broker):
        """Until then a broker with its id is refused, whatever its disks hold."""
        wait_until(lambda: "cluster.id-in-use" not in self.gate(broker, "start").rules(), "fencing")

    def create(self, topic, brokers, *settings):
        def created():
            replicas = ",".join(str(node.id) for node in brokers)
            try:
                return kafka("create", self.live[0].address, topic, replicas, *settings)
            except ClientError as error:
                return "TopicExistsException" in str(error)

        wait_until(created, topic, PATIENCE)
        self.ledger.write(topic)
        wait_until(lambda: all(self.copies(node, topic) for node in brokers), f"copies of {topic}")

    def copies(self, broker, topic, suffix=""):
        return [path for each in broker.dirs for path in each.glob(f"{topic}-0{suffix}")]

    def dir_of(self, broker, topic):
        return broker.partition(f"{topic}-0").parent

    def drop(self, broker, folder):
        broker.use_dirs(*(each for each in broker.dirs if each != folder))

    def restart(self, broker):
        self.stop(broker)
        self.start(broker)

    def variables(self, leaving=None):
        staying = [node for node in self.live if node is not leaving] or self.live
        found = {"BROKER": staying[0].address} if staying else {}
        if self.zookeeper:
            return found | {"ZOOKEEPER": ZOOKEEPER}
        return found | {"CONTROLLER": self.controllers[0].quorum_address}

    def host_for(self, node):
        return node if node in self.brokers else self.brokers[0]

    def sh(self, command, node=None):
        """On that node's host, and through a broker other than it if one runs."""
        return run_printed(self.host_for(node), command, **self.variables(node))

    def try_sh(self, command, node=None):
        return try_printed(self.host_for(node), command, **self.variables(node))

    def configure(self, entity, setting):
        """A broker's dynamic setting, or the cluster's default where `entity` is None."""
        name = f"--entity-name {entity.id}" if entity else "--entity-default"
        tool = 'kafka-configs.sh --bootstrap-server "$BROKER" --alter --entity-type brokers'
        self.sh(f"{tool} {name} --add-config {setting}")

    def lose(self, broker):
        """It gives no facts from now on."""
        if broker.name in self.running:
            self.kill(broker)
        self.brokers.remove(broker)
        self.await_members()

    def ask_about_the_dead(self, broker):
        return self.checklist("retire", "--nodes", broker.id, "--absent", broker.id)


def reassignment(plan, *options):
    """`plan` gives each topic its brokers, or a directory for each of its brokers."""

    def entry(topic, brokers):
        dirs = {"log_dirs": list(map(str, brokers.values()))} if isinstance(brokers, dict) else {}
        return {"topic": topic, "partition": 0, "replicas": [node.id for node in brokers], **dirs}

    text = json.dumps({"version": 1, "partitions": [entry(*each) for each in plan.items()]})
    tool = 'kafka-reassign-partitions.sh --bootstrap-server "$BROKER" --execute --additional'
    return " ".join([tool, *options, "--reassignment-json-file /dev/stdin <<<", shlex.quote(text)])


def assert_refused(answer, *rules):
    assert (answer.status, set(answer.rules())) == (1, set(rules)), answer
    return answer.finding(rules[0])
