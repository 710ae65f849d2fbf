"""The cluster on which a runbook is followed, and what Kafka itself says about it."""

import re
import time

from .. import volumes
from ..client import ask as kafka
from ..client import wait_until
from ..nodes import CLUSTER_ID
from ..retirement.printed import run_on_host
from ..retirement.yard import SETTINGS, Yard
from ..servers import run_tool
from ..sshd import write_host_list
from .machines import USER, Machines, kafka_home, read_config


def make_dirs(node):
    volumes.sh("install", "-d", "-o", USER.pw_name, *volumes.data_dirs(node))


class Site(Yard):
    start_seconds = 300

    def __init__(self, root, release, zookeeper=False):
        super().__init__(root, release, zookeeper)
        self.machines = self.enter_context(Machines(self))
        self.hosts = root / "hosts"

    def add_controllers(self, count=1, migrating=False):
        return [node.set(SETTINGS) for node in super().add_controllers(count, migrating)]

    def install(self, *nodes):
        for node in nodes:
            self.machines.install(node)
        self.list_hosts()

    def list_hosts(self):
        write_host_list(self.hosts, self.nodes)

    def found(self, *controller_flags):
        self.install(*self.nodes)
        for node in self.nodes:
            make_dirs(node)
        if self.zookeeper:
            self.found_zookeeper()
        else:
            for node in self.nodes:
                self.format(node, *controller_flags * ("controller" in node.roles))
        self.start(*self.nodes)
        self.await_members()

    def found_combined(self):
        self.controllers = []
        nodes = [self.add_broker(dirs=1).as_combined() for _ in range(3)]
        voters = ",".join(f"{node.id}@{node.quorum_address}" for node in nodes)
        for node in nodes:
            node.set({"controller.quorum.voters": voters})
        self.found()
        self.create("orders", nodes, "min.insync.replicas=2")
        return nodes

    def values_on(self, node):
        return {
            "CONFIG": node.config,
            "UNIT": node.name,
            "HOSTS": self.hosts,
            "KAFKA_HOME": kafka_home(node),
            "KAFKA_USER": USER.pw_name,
            "CLUSTER_ID": CLUSTER_ID,
            "QUORUM_OPTION": "",
        } | self.addresses(node)

    def addresses(self, leaving):
        found = {}
        if self.live:
            found["BROKER"] = max(self.live, key=lambda node: node is not leaving).address
        if self.controllers:
            staying = max(self.controllers, key=lambda node: node is not leaving)
            found["CONTROLLER"] = staying.quorum_address
        return found

    def bash(self, node, variables, script):
        command = ["bash", "-euc", variables + script]
        began = time.monotonic()
        result = run_on_host(node, command, seconds=1500, path_first=[self.machines.bin])
        print(f"{node.name}$ {script}\n{result.stdout}")
        print(f"exit status {result.returncode}, after {time.monotonic() - began:.0f} s\n")
        read_config(node)
        return result

    def pids(self):
        return {name: server.process.pid for name, server in self.running.items()}

    def logged(self, node, pattern):
        """What the running process has logged."""
        return re.findall(pattern, self.running[node.name].log())

    def tool(self, name, *words):
        broker = self.live[0]
        result = run_tool(broker, name, "--bootstrap-server", broker.address, *words)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def online_dirs(self, broker):
        return int(kafka("online-dirs", broker.address, broker.id))

    def assert_forgotten(self, broker):
        assert not any(broker.id in each.replicas for each in self.view()[1].values())
        segment = self.controllers[0].metadata_log / f"{0:020}.log"
        dump = run_tool(
            self.live[0], "kafka-dump-log", "--cluster-metadata-decoder", "--files", segment
        )
        assert re.search(rf'UNREGISTER_BROKER_RECORD.*"brokerId":{broker.id},', dump.stdout)

    def voters(self):
        status = self.tool("kafka-metadata-quorum", "describe", "--status")
        (line,) = re.findall(r"^CurrentVoters:.*", status, re.MULTILINE)
        return {int(number) for number in re.findall(r'"id": (\d+)', line)}

    def levels(self):
        features = self.tool("kafka-features", "describe")
        return dict(re.findall(r"Feature: (\S+).*FinalizedVersionLevel: (\S+)", features))

    def assert_whole(self):
        def in_sync():
            states = map(self.state, self.ledger.acknowledged)
            return all(each.replicas and each.isr == each.replicas for each in states)

        # The runbook's last gate has waited for this. A broker answers from a cache that lags its log.
        wait_until(in_sync, "the ISR that the gate saw", seconds=5)
        self.ledger.assert_whole()
