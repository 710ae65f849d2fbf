"""Real Kafka and ZooKeeper try an operation. A trial returns, or raises Harm or ServerFailed."""

import shutil

from .client import ClientError, ask, wait_until
from .damage import batches
from .images import COMMITTED, PAYMENTS, ZNODES
from .nodes import FLAG, ZOOKEEPER, ZooKeeperNode
from .servers import ServerFailed, format_storage

PROTOCOL = "inter.broker.protocol.version"


class Harm(Exception):
    def __init__(self, what, missing=0):
        super().__init__(what)
        self.missing = missing


def require_whole(world):
    """Serving, every directory online, every seeded record read back, and a new one too."""
    if isinstance(world.subject, ZooKeeperNode):
        missing = ZNODES - int(ask("zk-count", world.subject.address, "/lab"))
    else:
        broker = world.brokers[0]
        online = int(ask("online-dirs", broker.address, broker.id))
        if online < len({each.resolve() for each in broker.dirs}):
            raise Harm("a directory is offline")
        missing = world.missing_records() or world.missing_records(append=True)
        world.records += bool(world.records)
    if not all(server.alive() for server in world.running.values()):
        raise Harm("a server halts")
    if missing:
        raise Harm("records are missing", missing)


def start(world, _scenario):
    world.start(*world.nodes)
    require_whole(world)


def start_voter(world, scenario):
    """A voter must also keep every metadata record that its snapshot does not cover."""
    folder = world.subject.metadata_log

    def log():
        return [batch for path in folder.glob("*.log") for batch in batches(path)]

    before = log()
    covered = max((int(path.name[:20]) for path in folder.glob("0*.checkpoint")), default=0)
    start(world, scenario)
    kept = {(batch.offset, batch.checksum) for batch in log()}
    lost = [b for b in before if b.offset >= covered and (b.offset, b.checksum) not in kept]
    if lost:
        raise Harm("metadata is lost", sum(batch.records for batch in lost))
    offsets = sorted(batch.offset + n for batch in log() for n in range(batch.records))
    if offsets != list(range(offsets[0], offsets[-1] + 1)):
        raise Harm("the metadata log has a hole")


def start_and_read_committed(world, scenario):
    start(world, scenario)
    surplus = int(ask("read-committed", world.brokers[0].address, PAYMENTS, 0)) - COMMITTED
    if surplus > 0:
        raise Harm("aborted records are read")
    if surplus < 0:
        raise Harm("records are missing", -surplus)


def format_and_start(world, scenario):
    flags = [*scenario.format_flags, *["-g"] * ("-g" in scenario.options)]
    result = format_storage(world.subject, scenario.cluster_id, *flags)
    (world.root / f"{world.subject.name}.log").write_text(result.stdout)
    if result.returncode != 0:
        raise Harm("format fails")
    start(world, scenario)
    if world.zookeeper and world.controllers:
        rollback(world, scenario)


def roll(world, node, become):
    if node.name in world.running:
        world.stop(node)
    become()
    world.start(*world.nodes)


def restart(world, _scenario):
    roll(world, world.subject, lambda: None)
    require_whole(world)


def swap_authorizer(broker, name):
    if "authorizer.class.name" in broker.settings:
        broker.set({"authorizer.class.name": name})


def back_to_zookeeper(broker, migrating):
    swap_authorizer(broker, "kafka.security.authorizer.AclAuthorizer")
    controllers = broker.world.controllers
    protocol = (controllers[0] if controllers else broker).settings.get(PROTOCOL)
    broker.as_zookeeper_broker(migrating).set({PROTOCOL: protocol})


def on_to_kraft(broker):
    swap_authorizer(broker, "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
    listeners = broker.settings["listeners"]
    broker.as_kraft_broker().set({"listeners": listeners})


def switch_to_kraft(world, scenario):
    on_to_kraft(world.brokers[0])
    start(world, scenario)


def start_and_dual_write(world, scenario):
    """The way back is open only while changes still reach ZooKeeper."""
    start(world, scenario)
    ask("create", world.brokers[0].address, "late", "1")
    try:
        wait_until(lambda: ask("zk-get", ZOOKEEPER, "/brokers/topics/late"), "dual-write", 12)
    except TimeoutError:
        raise Harm("the way back is closed") from None


def finalize(world, scenario):
    for controller in world.controllers:
        controller.as_controller(migrating=False)
    start(world, scenario)


def rollback(world, _scenario):
    broker = world.brokers[0]
    if world.zookeeper is None:
        world.add_zookeeper()
    if world.controllers:
        keep = FLAG in broker.settings and not broker.roles
        roll(world, broker, lambda: keep or back_to_zookeeper(broker, migrating=True))
        require_whole(world)
        world.stop(broker, *world.controllers)
        for controller in world.controllers:
            shutil.rmtree(controller.home)
        world.controllers = []
        world.remove_migration_znodes()
    roll(world, broker, lambda: back_to_zookeeper(broker, migrating=False))
    require_whole(world)


def migrate(world, scenario):
    """Every step ahead of the node, as the 3.9 manual gives them, and then the way back."""
    broker = world.brokers[0]
    if not world.controllers:
        world.add_controllers(migrating=True)[0].set({PROTOCOL: broker.settings.get(PROTOCOL)})
    for controller in world.controllers:
        if not controller.meta().exists():
            world.format(controller)
    if not broker.roles:
        if FLAG not in broker.settings:
            broker.set({FLAG: "true", **broker.quorum_settings()})
        world.start(*world.nodes)
        if scenario.image.cluster == "zk":
            world.await_copy(25)
        require_whole(world)
    roll(world, broker, lambda: broker.roles or on_to_kraft(broker))
    require_whole(world)
    rollback(world, scenario)


def migrate_with_kraft_first(world, scenario):
    """The KRaft controller wins its race with ZooKeeper's, here a broker that never acts."""
    world.start(world.zookeeper)
    ask("zk-set", ZOOKEEPER, "/controller", '{"version":1,"brokerid":99,"timestamp":"1"}')
    migrate(world, scenario)


TRIALS = {
    "start": start,
    "restart": restart,
    "start-voter": start_voter,
    "start-and-read-committed": start_and_read_committed,
    "format": format_and_start,
    "migrate": migrate,
    "migrate-with-kraft-first": migrate_with_kraft_first,
    "rollback": rollback,
    "finalize": finalize,
    "switch-to-kraft": switch_to_kraft,
    "start-and-dual-write": start_and_dual_write,
}


def run_trial(world, scenario):
    """What went wrong and how many records that cost; (None, 0) where nothing did."""
    try:
        TRIALS[scenario.trial or scenario.gate](world, scenario)
    except Harm as harm:
        return str(harm), harm.missing
    except ServerFailed as failure:
        return str(failure).partition(":")[0], 0
    except ClientError:
        return "it does not serve", 0
    return None, 0
