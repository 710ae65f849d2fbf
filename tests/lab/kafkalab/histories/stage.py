"""The real cluster of a history: it starts, stops, crashes, takes writes and comes to rest."""

import base64
import json
import time
import uuid

from ..client import ClientError, wait_until
from ..client import ask as kafka
from ..gate import about, run
from ..nodes import CLUSTER_ID, ZOOKEEPER
from ..world import Broken, World
from . import disks, wire

CHECKPOINT_SECONDS = 0.2
TIMERS = {
    "broker.heartbeat.interval.ms": 100,
    "broker.session.timeout.ms": 2000,
    "controller.quorum.election.backoff.max.ms": 300,
    "initial.broker.registration.timeout.ms": 30000,
    "replica.fetch.wait.max.ms": 150,
    "replica.fetch.backoff.ms": 100,
    "replica.high.watermark.checkpoint.interval.ms": int(CHECKPOINT_SECONDS * 1000),
    "auto.leader.rebalance.enable": "false",
    "background.threads": 2,
    # A hosted broker takes seconds to stop these, and no history uses them.
    "log.cleaner.enable": "false",
}


class Restless(Exception):
    """The cluster came to no rest, which proves nothing."""


def new_id():
    return base64.urlsafe_b64encode(b"\1" + uuid.uuid4().bytes[1:]).decode().rstrip("=")


class Stage(World):
    rest_seconds, election_seconds = 25, 12

    def __init__(self, root, layout, host):
        super().__init__(root, layout.release)
        self.layout, self.host = layout, host
        self.is_dynamic = False
        self.up = set()
        self.absent = set()  # the ids of the machines that are gone, and have no facts
        self.topics = {}
        self.partitions = {}  # as the running brokers tell them
        self.leader = None  # of the quorum
        self.committed = -1
        host.use(layout.release)
        self.callback(self.clear_the_host)

    def node(self, number):
        return next(node for node in (*self.controllers, *self.brokers) if node.id == number)

    def live(self, nodes):
        return [node for node in nodes if node.id in self.up]

    def absentees(self):
        return [word for number in sorted(self.absent) for word in ("--absent", number)]

    def found(self):
        layout = self.layout
        self.is_dynamic = layout.dynamic
        if not layout.voters:
            self.start(self.add_zookeeper())
        self.add_controllers(layout.voters)
        for _ in layout.brokers:
            broker = self.add_broker(layout.dirs)
            broker.as_kraft_broker() if layout.voters else broker.as_zookeeper_broker()
        for node in (*self.controllers, *self.brokers):
            self.configure(node)
        if layout.voters:
            self.format_all()
        else:
            kafka("zk-set", ZOOKEEPER, "/cluster", "")
            kafka("zk-set", ZOOKEEPER, "/cluster/id", f'{{"version":"1","id":"{CLUSTER_ID}"}}')
        self.bring_up(*self.controllers, *self.brokers)
        self.settle()
        for scope in {"cluster": [""], "broker": layout.brokers}.get(layout.minimum_from, []):
            self.host("set-minimum", self.brokers[0].address, scope, 2)
        self.create(*layout.topics)

    def configure(self, node):
        minimum = 2 if self.layout.minimum_from == "file" else None
        node.set(TIMERS).set({"min.insync.replicas": minimum})
        if self.layout.dynamic:
            node.with_dynamic_quorum()

    def format_all(self):
        flags = []
        if self.release.line >= (4, 1):
            flags = ["--feature", f"eligible.leader.replicas.version={int(self.layout.elr)}"]
        voters = ",".join(f"{v.id}@{v.quorum_address}:{new_id()}" for v in self.controllers)
        for node in self.nodes:
            founds = self.layout.dynamic and node in self.controllers
            self.run_storage_tool(node, *flags, *["--initial-controllers", voters] * founds)

    def run_storage_tool(self, node, *flags):
        self.host("format", "format", "-c", node.write_config(), f"-t={CLUSTER_ID}", *flags)

    def create(self, *topics):
        def words(topic):
            text = f"{topic.name} {','.join(map(str, topic.replicas))}"
            if topic.minimum != 2 or self.layout.minimum_from == "topic":
                text += f" min.insync.replicas={topic.minimum}"
            return text + " unclean.leader.election.enable=true" * topic.unclean

        self.host("create", self.live(self.brokers)[0].address, *map(words, topics))
        self.topics |= {topic.name: topic for topic in topics}
        wait_until(lambda: self.settle() or set(self.topics) <= set(self.partitions), "the topics")

    def check_for_exits(self):
        if faults := self.host("faults"):
            raise Broken(faults.split("; ")[0])

    def bring_up(self, *nodes):
        def are_up():
            done = all(self.host("is-up", node.name) == "true" for node in nodes)
            self.check_for_exits()
            return done

        try:
            for node in nodes:
                self.host("start", node.name, node.write_config())
                self.up.add(node.id)
        except ClientError as error:
            raise Broken(f"{nodes[-1].name} does not start: {error}") from None
        wait_until(are_up, "the start", self.start_seconds)

    def shut_down(self, *nodes, controlled=True):
        # With no quorum a controlled shutdown gives up after five minutes, and goes on without.
        controlled = controlled and (self.leader is not None or not self.controllers)
        if nodes:
            self.host("stop" if controlled else "halt", *(node.name for node in nodes))
        self.up -= {node.id for node in nodes}

    def crash(self, *nodes):
        """A broker is left with the files of this moment. A controller's are the same either way."""
        self.shut_down(*(node for node in nodes if node in self.controllers), controlled=False)
        brokers = [node for node in nodes if node in self.brokers]
        self.keep(brokers, "crash")
        self.shut_down(*brokers, controlled=False)
        for broker in brokers:
            self.put_back(broker, "crash")

    def keep(self, nodes, label):
        with self.host.frozen():
            for node in nodes:
                disks.copy(node.home, self.root / f"{node.name}.{label}")

    def put_back(self, node, label):
        disks.copy(self.root / f"{node.name}.{label}", node.home)

    def facts_of(self, node):
        result = run("inspect", *about(node), "--deep", "-o", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def await_quorum(self):
        """A leader is one that commits. Only the patience depends on how many controllers run."""
        live = self.live(self.controllers)
        is_likely = 2 * len(live) > len(self.controllers)
        deadline, first = time.monotonic() + (self.election_seconds if is_likely else 3), {}
        self.leader = None
        while live and time.monotonic() < deadline:
            self.check_for_exits()
            for node in live:
                mark = int(self.host("commit", node.name))
                if mark >= 0 and mark > first.setdefault(node, mark):
                    self.leader, self.committed = node, mark
                    return
            time.sleep(0.05)

    def await_followers(self):
        """A running broker exits only when it next fetches from a quorum that has gone back."""
        began = time.time()

        def has_fetched(broker):
            self.check_for_exits()
            return any(log.stat().st_mtime > began for log in broker.metadata_log.glob("*.log"))

        if self.leader:
            wait_until(lambda: all(map(has_fetched, self.live(self.brokers))), "the followers")

    def is_stalled(self, topic, leader):
        return None in disks.records_on(self.node(leader), topic)

    def serving(self, topic):
        """The brokers that can hold the topic now."""
        return {broker.id for broker in self.live(self.brokers)}

    def look(self, waited):
        """The partitions, if nothing more is about to change."""
        live = {broker.id for broker in self.live(self.brokers)}
        views = [wire.metadata(broker) for broker in self.live(self.brokers)]
        if self.controllers and not self.leader:
            return [views[0][1] if views else {}]
        if not views:
            # Kafka 3.9 fences no broker until it has heard from one.
            log = self.facts_of(self.leader)["metadata"] if self.leader and waited < 4 else None
            return [{}] if not log or log["brokers"] == log["fenced_brokers"] else None
        if any(view != (live, views[0][1]) for view in views):
            return None
        for name, partition in views[0][1].items():
            wanted = self.serving(name) & partition.replicas
            if partition.leader < 0:
                # A replica whose directory was replaced is not elected, although it runs.
                if partition.isr & wanted and waited < 4:
                    return None
            elif partition.isr != wanted and not (
                partition.isr < wanted and self.is_stalled(name, partition.leader)
            ):
                return None
        return [views[0][1]]

    def settle(self):
        if self.controllers:
            self.await_quorum()
        began, before = time.monotonic(), None
        while (now := self.look(time.monotonic() - began)) is None or now != before:
            self.check_for_exits()
            if time.monotonic() > began + self.rest_seconds:
                raise Restless([wire.metadata(broker) for broker in self.live(self.brokers)])
            time.sleep(0.25 if now else 0.05)
            before = now
        self.partitions = now[0]

    def leader_of(self, topic):
        partition = self.partitions.get(topic)
        return self.node(partition.leader) if partition and partition.leader in self.up else None

    def clear_the_host(self):
        """A JVM in which something went wrong is not used again."""
        try:
            starting = any(self.host("is-up", self.node(n).name) != "true" for n in self.up)
            if not starting and not self.host("faults"):
                self.shut_down(*self.live(self.brokers), controlled=False)
                self.shut_down(*self.live(self.controllers), controlled=False)
                return
        except ClientError:
            pass
        self.host.close()
