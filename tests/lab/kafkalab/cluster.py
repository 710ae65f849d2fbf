"""A live cluster whose every step is gated, as docs/migration.md has it."""

import shutil
import time

from .client import ask as kafka
from .client import wait_until
from .gate import about, ask, ask_node, run
from .nodes import CLUSTER_ID, ZOOKEEPER
from .world import PARTITIONS, TOPIC, World


def take_facts(world, nodes=None):
    folder = world.root / "facts"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for node in nodes or world.nodes:
        result = run(
            "inspect", *about(node), "-o", "json", "--output-file", folder / f"{node.name}.json"
        )
        assert result.returncode == 0, result.stderr
    return folder


class GatedCluster(World):
    replication = 2  # of the seeded topic

    def found_zookeeper(self):
        self.start(self.zookeeper or self.add_zookeeper())
        cluster_id = f'{{"version":"1","id":"{CLUSTER_ID}"}}'
        kafka("zk-put", ZOOKEEPER, f"{self.chroot}/cluster/id", cluster_id)

    def found(self, brokers=2):
        self.found_zookeeper()
        for _ in range(brokers):
            self.go(self.add_broker().as_zookeeper_broker(), "start")
        self.start(*self.brokers)
        self.seed_records("1,2 2,1 1,2")
        self.await_sync()

    def await_sync(self):
        in_sync = ",".join([str(self.replication)] * PARTITIONS)
        for broker in self.brokers:
            wait_until(
                lambda at=broker.address: kafka("in-sync", at, TOPIC) == in_sync, "the replicas"
            )

    def gate(self, node, gate, *options):
        return ask_node(node, gate, "--peer", take_facts(self), *options)

    def checklist(self, gate, *options):
        return ask("cluster", gate, take_facts(self), *options)

    def go(self, node, gate, *options):
        """As the playbook does, it asks again while the only obstacles pass by waiting."""

        def settled():
            answer = self.gate(node, gate, *options)
            waiting = any(finding["retryable"] for finding in answer.report["findings"])
            assert answer.status == 0 or waiting, f"{gate} of {node.name}: {answer}"
            return answer.status == 0 and answer

        return wait_until(settled, f"{gate} of {node.name}")

    def all_go(self, gate, *options):
        answer = self.checklist(gate, *options)
        assert answer.status == 0, f"cluster {gate}: {answer}"

    def roll(self, node, gate, become, *options):
        """Gates the step, then the stop with the running config, then the start with the new one."""
        self.go(node, gate)
        self.go(node, "restart")
        self.stop(node)
        become(node)
        self.go(node, "start", *options)
        self.start(node)
        self.await_sync()

    def migrate(self):
        self.all_go("migrate")
        (controller,) = self.add_controllers(migrating=True)
        self.go(controller, "format", "--new-cluster", "-t", CLUSTER_ID)
        self.format(controller)
        self.go(controller, "start")
        self.start(controller)
        self.all_go("migrate")
        for broker in self.brokers:
            self.roll(broker, "migrate", lambda node: node.as_zookeeper_broker(migrating=True))
        self.await_copy()
        self.await_sync()
        self.all_go("migrate")
        for broker in self.brokers:
            self.roll(broker, "migrate", lambda node: node.as_kraft_broker())

    def retire(self, broker):
        """Leaves a blank machine in its place."""
        self.go(broker, "stop")
        self.stop(broker)
        self.wipe(broker)
        wait_until(
            lambda: "cluster.id-in-use" not in self.gate(broker, "format").rules(), "the fencing"
        )

    def first_roll_back(self):
        for broker in self.brokers:
            self.roll(broker, "rollback", lambda node: node.as_zookeeper_broker(migrating=True))

    def remove_controllers(self):
        absent = [word for node in self.controllers for word in ("--absent", node.id)]
        self.stop(*self.controllers)
        for controller in self.controllers:
            self.wipe(controller)
        self.controllers = []
        return absent

    def await_zookeeper_controller(self):
        """A broker that is stopped before it hears of one waits minutes for the KRaft quorum."""
        wait_until(lambda: kafka("zk-get", self.zookeeper_connect, "/controller"), "an election")
        time.sleep(2)
        self.await_sync()

    def roll_back(self):
        self.all_go("rollback")
        self.first_roll_back()
        absent = self.remove_controllers()
        assert set(self.checklist("rollback", *absent).rules()) == {"migration.leftover-znodes"}
        self.remove_migration_znodes()
        self.await_zookeeper_controller()
        self.all_go("rollback", *absent)
        for broker in self.brokers:
            self.roll(broker, "rollback", lambda node: node.as_zookeeper_broker())
