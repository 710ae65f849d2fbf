"""A small cluster in one folder: its nodes, its running servers and the records it should hold."""

import contextlib
import shutil
import subprocess

from .client import ClientError, ask, wait_until
from .nodes import CLUSTER_ID, CONTROLLER_ID, ZOOKEEPER, KafkaNode, ZooKeeperNode
from .servers import Server, ServerFailed, format_storage, jvm_environment

TOPIC = "orders"
PARTITIONS = 3
RECORDS = 300
TOPIC_SETTINGS = ("segment.ms=86400000", "retention.ms=-1", "index.interval.bytes=1024")
COPY_DONE = "Completed migration of metadata"


class Broken(Exception):
    """A server has exited, or does not come up."""


class World(contextlib.ExitStack):
    start_seconds = 60

    def __init__(self, root, release):
        super().__init__()
        self.root = root
        self.release = release
        self.zookeeper = None
        self.chroot = ""
        self.controllers = []
        self.brokers = []
        self.subject = None
        self.running = {}
        self.records = RECORDS
        self.callback(self.kill_all)

    @property
    def nodes(self):
        return [node for node in (self.zookeeper, *self.controllers, *self.brokers) if node]

    @property
    def zookeeper_connect(self):
        return ZOOKEEPER + self.chroot

    def add_zookeeper(self):
        self.zookeeper = ZooKeeperNode(self)
        return self.zookeeper

    def add_controllers(self, count=1, migrating=False):
        self.controllers = [
            KafkaNode(self, f"controller{n}", CONTROLLER_ID + n) for n in range(count)
        ]
        return [node.as_controller(migrating) for node in self.controllers]

    def add_broker(self, dirs=1):
        number = len(self.brokers) + 1
        self.brokers.append(KafkaNode(self, f"broker{number}", number, dirs))
        return self.brokers[-1]

    def format(self, node, *flags):
        result = format_storage(node, CLUSTER_ID, *flags)
        if result.returncode != 0:
            raise ServerFailed(f"format of {node.name} fails: {result.stdout}")

    def run_printed(self, command, **variables):
        """With Kafka's own tools."""
        environment = jvm_environment(self.release, self.nodes[-1]) | variables
        environment["PATH"] += f":{self.release.home}/bin"
        result = subprocess.run(
            ["bash", "-c", command], env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise Broken(f"{command} fails: {result.stdout} {result.stderr}")

    def launch(self, node, prefix=()):
        self.running[node.name] = Server(node, prefix)
        return self.running[node.name]

    def start(self, *nodes):
        """Starts ZooKeeper first, and the other nodes side by side, unless they run already."""
        nodes = [node for node in nodes if node.name not in self.running]
        for group in (True, False):
            batch = [node for node in nodes if isinstance(node, ZooKeeperNode) == group]
            servers = [self.launch(node) for node in batch]
            for server in sorted(servers, key=lambda each: each.node is not self.subject):
                server.wait_for(seconds=self.start_seconds)

    def stop(self, *nodes):
        for node in nodes:
            self.running.pop(node.name).stop()

    def kill(self, *nodes):
        for node in nodes:
            self.running.pop(node.name).kill()

    def kill_all(self):
        self.kill(*(server.node for server in list(self.running.values())))

    def wipe(self, node):
        for each in node.dirs:
            shutil.rmtree(each, ignore_errors=True)

    def create_topic(self, topic, replicas, *settings):
        server = self.brokers[0].address

        def created():
            try:
                return ask("create", server, topic, replicas, *TOPIC_SETTINGS, *settings)
            except ClientError as error:
                # On a busy machine, a request that timed out may have taken effect.
                return "TopicExistsException" in str(error)

        wait_until(created, topic)

    def seed_records(self, replicas="1 1 1", *settings):
        self.create_topic(TOPIC, replicas, *settings)
        for partition in range(PARTITIONS):
            ask("produce", self.brokers[0].address, TOPIC, partition, 0, RECORDS)

    def missing_records(self, append=False):
        """How many seeded records do not come back; with `append`, a new one must too."""
        server, missing = self.brokers[0].address, 0
        for partition in range(PARTITIONS if self.records else 0):
            try:
                if append:
                    ask("produce", server, TOPIC, partition, self.records, 1)
                missing += self.records + append - int(ask("read", server, TOPIC, partition))
            except ClientError:
                return self.records * (PARTITIONS - partition) + missing
        return missing

    def await_copy(self, seconds=60):
        self.running[self.controllers[0].name].wait_for(COPY_DONE, seconds)

    def remove_migration_znodes(self):
        for path in ("/controller", "/migration"):
            ask("zk-delete", self.zookeeper_connect, path)
