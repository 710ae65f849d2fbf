"""The real cluster of a migration: it starts, stops, and comes to rest or says why it cannot."""

import re
import shutil
import time

from ..client import ClientError, wait_until
from ..histories import wire
from ..histories.stage import Restless, Stage
from ..nodes import CLUSTER_ID, ZOOKEEPER
from ..world import Broken
from .configs import REGISTRATION_SECONDS, configure, mode_of
from .oddities import MARK
from .standstill import reason_for_standstill

GRACE_SECONDS = 2
PATIENCE_SECONDS = REGISTRATION_SECONDS + 35
# Those of a server's threads that could reach the servers of a later run.
NETWORK_THREAD = re.compile(
    r"acceptor|raft-io|Fetcher|channel|SendThread|send-thread|migration", re.I
)


class MigrationStage(Stage):
    def __init__(self, layout, host):
        shutil.rmtree(host.root, ignore_errors=True)
        host.root.mkdir()
        super().__init__(host.root, layout, host)
        self.chroot, self.protocol = layout.chroot, layout.protocol
        self.is_copied = self.is_final = self.had_controllers = False
        self.attempt_began = self.last_rest = 0  # places in the log

    def found(self):
        self.add_zookeeper().write_config()
        self.host("zk-start", ZOOKEEPER)
        self.put("/cluster/id", f'{{"version":"1","id":"{CLUSTER_ID}"}}')
        for _ in self.layout.broker_ids:
            configure(self.add_broker(self.layout.dirs), "plain").gate_options = ["--user", "root"]
        self.bring_up(*self.brokers)
        self.settle()

    def put(self, path, data):
        self.host("zk-put", self.chroot + path, data)

    def delete(self, path):
        self.host("zk-delete", self.chroot + path)

    def kind_of(self, path):
        return self.host("zk-kind", self.chroot + path)

    def status(self, node):
        return self.host.json("status", node.name)

    def is_zookeepers_controller(self, number):
        return self.status(self.node(number))["controller"] == f"ZkCachedControllerId({number})"

    def logged(self):
        return self.host.logged()[self.attempt_began :]

    def in_mode(self, *modes):
        return [broker for broker in self.brokers if mode_of(broker) in modes]

    def plan_controllers(self, slip=""):
        if not self.controllers:
            self.add_controllers(self.layout.voters)
            self.had_controllers = True
            self.attempt_began = len(self.host.logged())
        for node in self.controllers:
            configure(node, "flagged", slip)

    def remove_controllers(self, keeps_disks=False):
        self.shut_down(*self.live(self.controllers))
        for node in () if keeps_disks else self.controllers:
            self.wipe(node)
        self.controllers, self.leader = [], None
        self.is_copied = False

    def change_release(self, release):
        """With everything stopped, since a JVM runs one."""
        running = self.live(self.nodes[1:])
        self.shut_down(*self.live(self.brokers))
        self.shut_down(*self.live(self.controllers))
        self.host("zk-stop")
        self.host.use(release)
        self.attempt_began = self.last_rest = 0
        self.host("zk-start", ZOOKEEPER)
        for each in (self, *self.nodes):
            each.release = release
        self.bring_up(*running)
        self.settle()

    def last_error(self):
        errors = re.findall(r"^\[.*?\] (?:ERROR|FATAL) (.*(?:\n[a-z].*)?)", self.logged(), re.M)
        return " ".join(errors[-1].split())[:400] if errors else "none"

    def check_for_exits(self):
        if faults := self.host("faults"):
            raise Broken(f"{faults.split('; ')[0]}; the last error: {self.last_error()}")
        for node in self.live(self.in_mode("flagged")):
            status = self.status(node)
            if status["in_quorum"] == "RUNNING" and status["acls"] == "awaited":
                raise Broken(f"{node.name} waits for ACLs from a log that its mode never loads")
            # Only in this order, since it is not running before its start either.
            if (
                self.host("is-up", node.name) == "true"
                and self.status(node)["state"] == "NOT_RUNNING"
            ):
                raise Broken(f"{node.name} shuts itself down; the last error: {self.last_error()}")

    def shut_down(self, *nodes, controlled=True):
        """A broker that takes the quorum for its controller waits five minutes for its consent."""
        for node in nodes if not self.leader else ():
            if node in self.brokers and (node.roles or "KRaft" in self.status(node)["controller"]):
                controlled = False
        if nodes:
            self.host("stop" if controlled else "halt", *(node.name for node in nodes))
        self.up -= {node.id for node in nodes}

    @property
    def is_split(self):
        """KRaft brokers have outlived their controllers, and nothing can be expected of them."""
        return not self.controllers and bool(self.live(self.in_mode("kraft")))

    @property
    def takes_changes(self):
        """A flagged broker forwards them, and a controller without the flag hangs up on that."""
        plain = (node.id for node in self.live(self.in_mode("plain")))
        return not (self.in_mode("flagged") and any(map(self.is_zookeepers_controller, plain)))

    def quorum_is_at_rest(self):
        live = self.live(self.controllers)
        self.leader = next((n for n in live if int(self.host("commit", n.name)) >= 0), None)
        if not self.leader:
            return 2 * len(live) <= len(self.controllers)
        self.is_final |= self.is_copied and mode_of(self.leader) == "final"
        joined = self.live(self.in_mode("flagged", "kraft"))
        if any(self.status(node)["in_quorum"] != "RUNNING" for node in joined):
            return False
        is_dual = self.status(self.leader)["driver"] == "DUAL_WRITE"
        self.is_copied |= is_dual
        if self.is_copied and self.live(self.in_mode("plain")):
            return False
        return is_dual or self.is_final or not (self.is_copied or joined == self.brokers)

    def look(self):
        """The partitions, if nothing more is about to change."""
        if not self.quorum_is_at_rest():
            return None
        brokers = self.live(self.brokers)
        if self.is_split or not brokers:
            return [{}]
        if self.kind_of("/controller") == "absent":
            return None
        if not self.controllers and self.kind_of("/controller") == "ephemeral":
            told = (self.status(node)["controller"] for node in brokers)
            if not all(each.startswith("Zk") for each in told):
                return None
        live = {broker.id for broker in brokers}
        views = [wire.metadata(broker) for broker in brokers]
        views = [(ids, {t: p for t, p in seen.items() if MARK not in t}) for ids, seen in views]
        partitions = views[0][1]
        # In dual-write, a ZooKeeper-mode broker still lists those that are fenced.
        if any(not live <= ids or seen != partitions for ids, seen in views):
            return None
        for name, topic in self.topics.items():
            wanted = live & set(topic.replicas)
            if name not in partitions or (wanted and partitions[name].leader not in wanted):
                return None
            if wanted and partitions[name].isr != wanted:
                return None
        return [partitions]

    def settle(self):
        """Time alone proves nothing: a standstill is harm only where Kafka shows its reason."""
        began = time.monotonic()
        while True:
            self.check_for_exits()
            try:
                if now := self.look():
                    self.partitions, self.last_rest = now[0], len(self.host.logged())
                    return
            except OSError:
                pass  # A broker that is shutting itself down.
            waited = time.monotonic() - began
            if waited > GRACE_SECONDS and (reason := reason_for_standstill(self)):
                raise Broken(reason)
            if waited > PATIENCE_SECONDS:
                nodes = self.live(self.nodes[1:])
                views = [wire.metadata(broker) for broker in self.live(self.brokers)]
                raise Restless([*map(self.status, nodes), *views])
            time.sleep(0.1 if waited < GRACE_SECONDS else 0.5)

    def clear_the_host(self):
        """A warm JVM is worth keeping, but only if nothing of this cluster lives on in it."""

        def is_quiet():
            return not NETWORK_THREAD.search(self.host("threads"))

        try:
            if all(self.host("is-up", self.node(number).name) == "true" for number in self.up):
                self.shut_down(*self.live(self.brokers), controlled=False)
                self.shut_down(*self.live(self.controllers), controlled=False)
                self.host("zk-stop")
                wait_until(is_quiet, "the last threads", 5)
                self.host("forget-faults")
                return
        except (ClientError, TimeoutError):
            pass
        self.host.close()
