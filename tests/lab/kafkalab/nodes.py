"""A node's config and directories, and the config that each step of a migration gives it."""

from pathlib import Path

CLUSTER_ID = "MkU3OEVBNTcwNTJENDM2Qg"
OTHER_CLUSTER_ID = "b3RoZXItY2x1c3Rlci1pZA"
CONTROLLER_ID = 100
ZOOKEEPER = "127.0.0.1:2181"
FLAG = "zookeeper.metadata.migration.enable"
METADATA = "__cluster_metadata-0"
HEX = "0123456789abcdef0123456789abcdef"  # The unique part of a -delete or -future name.

# Short timers and small buffers keep a start at a few seconds.
QUICK = {
    "broker.heartbeat.interval.ms": 250,
    "broker.session.timeout.ms": 3000,
    "controller.quorum.election.timeout.ms": 500,
    "controller.quorum.fetch.timeout.ms": 1500,
    "initial.broker.registration.timeout.ms": 15000,
    "log.cleaner.dedupe.buffer.size": 2097152,
    "log.index.size.max.bytes": 4096,
    "log.segment.bytes": 1048576,
    "num.io.threads": 2,
    "num.network.threads": 1,
    "auto.create.topics.enable": "false",
}

MODE_KEYS = (
    "process.roles",
    "node.id",
    "broker.id",
    FLAG,
    "zookeeper.connect",
    "zookeeper.session.timeout.ms",
    "controller.listener.names",
    "controller.quorum.voters",
    "inter.broker.protocol.version",
)


class Node:
    def __init__(self, world, name, node_id):
        self.world = world
        self.name = name
        self.id = node_id
        self.home = world.root / name
        self.config = self.home / "server.properties"
        self.settings = {}
        self.edit_text = lambda text: text
        self.overrides = []
        self.gate_options = []
        self.environment = {}
        self.user = None
        self.prefix = []  # of the server's command
        self.release = world.release

    def set(self, settings):
        """Merges settings in; None removes a key."""
        merged = {**self.settings, **settings}
        self.settings = {key: value for key, value in merged.items() if value is not None}
        return self

    def write_config(self):
        self.home.mkdir(exist_ok=True)
        text = "".join(f"{key}={value}\n" for key, value in self.settings.items())
        content = self.edit_text(text).encode()
        # A gate notices a file that was written after its server had started.
        if not self.config.is_file() or self.config.read_bytes() != content:
            self.config.write_bytes(content)
        return self.config


class ZooKeeperNode(Node):
    def __init__(self, world, name="zookeeper", node_id=1):
        super().__init__(world, name, node_id)
        self.config = self.home / "zoo.cfg"
        self.data, self.txn = self.home / "data", self.home / "txn"
        self.address = f"127.0.0.1:{2180 + node_id}"
        self.set(
            {
                "dataDir": self.data,
                "dataLogDir": self.txn,
                "clientPortAddress": "127.0.0.1",
                "clientPort": 2180 + node_id,
                "tickTime": 500,
                "maxSessionTimeout": 20000,
                "preAllocSize": 64,
                "admin.enableServer": "false",
            }
        )

    def join(self, members):
        servers = {f"server.{n}": f"127.0.0.1:{2880 + n}:{3880 + n}" for n in members}
        return self.set({"initLimit": 20, "syncLimit": 10, "standaloneEnabled": "false", **servers})


class KafkaNode(Node):
    def __init__(self, world, name, node_id, dirs=1):
        super().__init__(world, name, node_id)
        self.address = f"127.0.0.1:{9000 + node_id}"
        self.quorum_address = f"127.0.0.1:{19000 + node_id}"
        self.set(QUICK)
        self.use_dirs(*(self.home / f"data{n}" for n in range(dirs)))

    def use_dirs(self, *dirs):
        self.dirs = [Path(each) for each in dirs]
        return self.set({"log.dirs": ",".join(map(str, dirs))})

    @property
    def metadata_log(self):
        return Path(self.settings.get("metadata.log.dir", self.dirs[0])) / METADATA

    @property
    def roles(self):
        return self.settings.get("process.roles", "")

    def meta(self, index=0):
        return self.dirs[index] / "meta.properties"

    def partition(self, name="orders-0"):
        return next(each / name for each in self.dirs if (each / name).exists())

    def _become(self, settings, listeners):
        self.set(dict.fromkeys(MODE_KEYS))
        shared = {
            "listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
        }
        return self.set({**shared, **settings})

    def quorum_settings(self):
        voters = self.world.controllers or [self]
        return {
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(f"{v.id}@{v.quorum_address}" for v in voters),
        }

    def as_zookeeper_broker(self, migrating=False):
        settings = {
            "broker.id": self.id,
            "zookeeper.connect": self.world.zookeeper_connect,
            "zookeeper.session.timeout.ms": 6000,
        }
        if migrating:
            settings |= {FLAG: "true", **self.quorum_settings()}
        return self._become(settings, f"PLAINTEXT://{self.address}")

    def as_kraft_broker(self):
        settings = {"process.roles": "broker", "node.id": self.id, **self.quorum_settings()}
        return self._become(settings, f"PLAINTEXT://{self.address}")

    def as_controller(self, migrating=False):
        settings = {"process.roles": "controller", "node.id": self.id, **self.quorum_settings()}
        if migrating:
            settings |= {FLAG: "true", "zookeeper.connect": self.world.zookeeper_connect}
            settings["inter.broker.listener.name"] = "PLAINTEXT"
        return self._become(settings, f"CONTROLLER://{self.quorum_address}")

    def as_combined(self):
        settings = {
            "process.roles": "broker,controller",
            "node.id": self.id,
            **self.quorum_settings(),
        }
        listeners = f"PLAINTEXT://{self.address},CONTROLLER://{self.quorum_address}"
        return self._become(settings, listeners)

    def with_dynamic_quorum(self):
        voters = self.world.controllers or [self]
        servers = ",".join(voter.quorum_address for voter in voters)
        return self.set(
            {"controller.quorum.voters": None, "controller.quorum.bootstrap.servers": servers}
        )
