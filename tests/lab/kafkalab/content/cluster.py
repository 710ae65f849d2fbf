"""A gated cluster under a chroot, with Kafka's tools at hand."""

import os
import re
import subprocess

from ..client import wait_until
from ..cluster import GatedCluster
from ..nodes import CLUSTER_ID
from ..servers import jvm_environment
from .tools import install_tools
from .znodes import Tree

DUAL_WRITE = "to DUAL_WRITE state"
RETRYING = "Encountered ZooKeeper error during event SyncKRaftMetadataEvent"
ACL_AUTHORIZER = "kafka.security.authorizer.AclAuthorizer"
STANDARD_AUTHORIZER = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
PATIENCE = 150  # seconds; Kafka's driver backs off to one try a minute
# A busy machine must not fence a broker, or unseat the quorum's leader.
PATIENT = {
    "broker.session.timeout.ms": 9000,
    "controller.quorum.election.timeout.ms": 3000,
    "controller.quorum.fetch.timeout.ms": 6000,
    "initial.broker.registration.timeout.ms": 120_000,
}


def authorizer(name):
    return {"authorizer.class.name": name, "allow.everyone.if.no.acl.found": "true"}


def only_reads(command):
    return not command or re.search(r"^zookeeper-shell\S* \S+ (get|ls) ", command)


class ContentCluster(GatedCluster):
    start_seconds = PATIENCE

    def __init__(self, root, release):
        super().__init__(root, release)
        self.chroot = "/kafka"
        self.tools = install_tools(root / "tools", release)

    def add_broker(self, dirs=1):
        return super().add_broker(dirs).set(PATIENT)

    def add_controllers(self, count=1, migrating=False):
        return [node.set(PATIENT) for node in super().add_controllers(count, migrating)]

    @property
    def tree(self):
        return Tree(self.chroot)

    def found_small(self, settings=None, brokers=1, environment=None):
        self.add_zookeeper().set({"forceSync": "no"})
        for _ in range(brokers):
            self.add_broker().as_zookeeper_broker().set(settings or {})
        for node in self.nodes:
            node.environment |= environment or {}
        self.found_zookeeper()
        self.start(*self.brokers)
        self.seed_records()
        self.replication = 1
        return self.brokers[0]

    def shell(self, command):
        environment = jvm_environment(self.release, self.brokers[0])
        environment["PATH"] = f"{self.tools}:{self.release.home}/bin:{os.environ['PATH']}"
        environment["BROKER"] = self.brokers[0].address
        return subprocess.run(
            ["bash", "-c", command],
            env=environment,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def succeed(self, command):
        result = self.shell(command)
        assert result.returncode == 0, f"{command}: {result.stdout}"
        return result.stdout

    def admin(self, tool, arguments):
        return self.succeed(f"{tool}.sh --bootstrap-server {self.brokers[0].address} {arguments}")

    def follow(self, finding, by_hand):
        """Runs the printed command. Where that mends nothing, the words ask for this edit."""
        if finding["command"]:
            self.succeed(finding["command"])
        if only_reads(finding["command"]):
            self.tree.put(by_hand)

    def refusal(self, gate, rule, *options):
        """The cluster's one reason to refuse."""
        answer = self.checklist(gate, *options)
        assert (answer.status, set(answer.rules())) == (1, {rule}), answer
        return answer.finding(rule)

    def await_go(self, gate, *options):
        try:
            wait_until(lambda: self.checklist(gate, *options).status == 0, gate, PATIENCE)
        except TimeoutError:
            self.all_go(gate, *options)

    def controller_gate(self, controller):
        return self.gate(controller, "format", "--new-cluster", "-t", CLUSTER_ID)

    def restart(self, node, become=lambda node: None):
        """Without a gate."""
        self.stop(node)
        become(node)
        self.start(node)

    def go_ahead(self, controller):
        """Up to the copy, whatever the gates say."""
        self.format(controller)
        self.start(controller)
        for broker in self.brokers:
            self.stop(broker)
            self.launch(broker.as_zookeeper_broker(migrating=True))

    def await_log(self, node, text, times=1):
        """Also from a server that has given up."""
        server = self.running[node.name]
        wait_until(lambda: server.log().count(text) >= times, f"{node.name}: {text}", PATIENCE)
        return server.log()

    def await_dual_write(self):
        self.await_log(self.controllers[0], DUAL_WRITE)
        for broker in self.brokers:
            self.running[broker.name].wait_for(seconds=PATIENCE)

    def await_stall(self):
        log = self.await_log(self.controllers[0], RETRYING, times=3)
        assert DUAL_WRITE not in log

    def metadata_log_holds(self, text):
        segments = self.controllers[0].metadata_log.glob("*.log")
        return any(text.encode() in segment.read_bytes() for segment in segments)
