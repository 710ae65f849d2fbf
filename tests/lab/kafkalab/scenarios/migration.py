"""The traps between ZooKeeper and KRaft."""

import functools
import shutil

from .. import damage as d
from .. import faults as f
from .. import volumes as v
from ..images import Image
from ..nodes import FLAG, METADATA
from ..releases import K28, K36, K39, K44
from ..scenario import NEW, each

migrating = functools.partial(each, gate="migrate", only=(K39,))
handing_over = functools.partial(migrating, trial="migrate-with-kraft-first", only=(K36, K39))
formatting = functools.partial(each, gate="format", only=NEW, options=("--new-cluster",))
PROTOCOL = "inter.broker.protocol.version"
ACL, STANDARD = (
    "kafka.security.authorizer.AclAuthorizer",
    "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
)
RESERVED, LISTENER, AUTHORIZER = (
    "migration.id-above-reserved",
    "migration.listener-conflict",
    "migration.wrong-authorizer",
)
TOPIC_ID = "migration.missing-topic-id"
UNFLAGGED = f.setting({FLAG: None, "zookeeper.connect": None})


def authorizer(name):
    return f.setting({"authorizer.class.name": name, "allow.everyone.if.no.acl.found": "true"})


def earlier_attempts_log(index):
    def change(node):
        earlier = Image("migrated").unpack(node.world.root / "earlier", node.release)
        shutil.move(earlier.brokers[0].metadata_log, node.dirs[index] / METADATA)
        shutil.rmtree(earlier.root)

    return change


def voter_with_the_brokers_id(node):
    controller = node.world.add_controllers(migrating=True)[0]
    controller.id = node.id
    controller.as_controller(migrating=True)
    node.as_zookeeper_broker(migrating=True)


def flagged_with_new_controllers(node):
    node.world.add_controllers(migrating=True)
    node.as_zookeeper_broker(migrating=True)


def combined_controller(node):
    world = node.world
    world.subject = world.add_controllers(migrating=True)[0]
    world.subject.as_combined().set({FLAG: "true", "zookeeper.connect": world.zookeeper.address})


def flagged_after_birth(node):
    node.world.add_zookeeper()
    node.as_controller(migrating=True)


def controller_of(node):
    node.world.subject = node.world.controllers[0]


def finalized(node):
    d.append_metadata(node.world.controllers[0], d.encode.migration_state(3), at=d.LONG_AGO)
    d.append_metadata(node, d.encode.migration_state(3), at=d.LONG_AGO)


def dynamic(node):
    node.with_dynamic_quorum()


# fmt: off
SCENARIOS = [
    *migrating("zk-broker", "healthy-jbod", dirs=2),
    *migrating("migrating-broker migrated-broker migration-controller", "healthy"),
    *migrating("zk-broker", "too-old-to-migrate", only=(K28,), refuses="migration.unsupported-kafka"),
    *migrating("zk-broker", "protocol-before-migrations", f.setting({PROTOCOL: "3.3"}), only=(K36, K39),
               refuses="migration.old-protocol"),
    *migrating("zk-broker", "protocol-before-transactions", f.setting({PROTOCOL: "3.5"}), refuses="migration.old-protocol"),
    *migrating("zk-broker", "older-protocol-on-both-sides", f.setting({PROTOCOL: "3.7"})),
    *each("migrating-broker", "protocol-differs-from-the-quorums", f.setting({PROTOCOL: "3.8"}), gate="rollback",
          only=(K39,), refuses="migration.protocol-mismatch"),
    *migrating("zk-broker", "jbod-too-early", dirs=2, only=(K36,), refuses="migration.jbod-unsupported"),
    *migrating("zk-broker", "jbod-with-an-old-protocol", f.setting({PROTOCOL: "3.6"}), dirs=2,
               refuses="migration.jbod-unsupported"),
    *migrating("zk-broker", "generated-id", f.setting({"broker.id": None}), refuses="migration.generated-id"),
    *migrating("zk-broker", "id-of-a-voter", voter_with_the_brokers_id, refuses="migration.id-collision"),
    *each("migrated-broker", "id-above-reserved", f.setting({"reserved.broker.max.id": 0}), warns=RESERVED),
    *each("migrated-broker", "id-above-reserved", f.setting({"reserved.broker.max.id": 0}), gate="rollback", refuses=RESERVED),
    *each("migrated-broker", "id-above-reserved-with-generation-off",
          f.setting({"reserved.broker.max.id": 0, "broker.id.generation.enable": "false"}), gate="rollback", only=(K39,)),
    *each("zk-broker", "id-above-reserved", f.setting({"reserved.broker.max.id": 0}), refuses=RESERVED),
    *each("migrating-broker broker", "controller-listener-not-mapped",
          f.setting({"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT"}), only=NEW, refuses=LISTENER),
    *migrating("migrating-broker", "controller-listener-among-its-own",
               f.setting({"listeners": "PLAINTEXT://127.0.0.1:9001,CONTROLLER://127.0.0.1:9099"}), refuses=LISTENER),
    *each("migrated-broker", "control-plane-listener-left", f.setting({"control.plane.listener.name": "PLAINTEXT"}),
          refuses="config.forbidden-setting"),
    *migrating("zk-broker", "authorizer-swapped-on-the-way", authorizer(ACL), warns=AUTHORIZER),
    *each("migrated-broker", "old-authorizer-left", authorizer(ACL), only=(K39,), refuses=AUTHORIZER),
    *each("migrating-broker", "new-authorizer-left", authorizer(STANDARD), only=(K39,), refuses=AUTHORIZER),
    *formatting("zk-broker", "combined-controller", combined_controller, refuses="migration.combined-mode"),
    *handing_over("zk-broker", "healthy-with-kraft-first"),
    *handing_over("zk-broker", "no-topic-id-yet", f.remove("orders-0/partition.metadata"), refuses=TOPIC_ID),
    *handing_over("zk-broker", "last-to-register-with-no-topic-id", f.remove("orders-0/partition.metadata"),
                  flagged_with_new_controllers, gate="start", refuses=TOPIC_ID),
    *handing_over("zk-broker", "leftover-partition-with-no-topic-id", f.write(f"deleted-long-ago-0/{0:020}.log"), refuses=TOPIC_ID),
    *migrating("migrating-broker", "no-topic-id", f.remove("orders-0/partition.metadata"), trial="switch-to-kraft",
               refuses=TOPIC_ID),
    *migrating("zk-broker", "no-room-for-the-metadata-log", v.on_volume(mkfs=("-b", "4096")),
               lambda node: v.fill(node.volume, 36 << 10), needs_root=True, refuses="migration.no-room"),
    *migrating("zk-broker", "separate-metadata-dir", f.setting({"metadata.log.dir": "{home}/metadata"}), only=(K36, K39),
               refuses={(K36,): "migration.unformatted-metadata-dir"}),
    *migrating("zk-broker", "earlier-attempts-log", earlier_attempts_log(0), only=(K36, K39)),
    *migrating("zk-broker", "earlier-attempts-log-in-another-dir", earlier_attempts_log(1), dirs=2,
               refuses="migration.leftover-log"),
    *each("controller", "flagged-after-birth", flagged_after_birth, only=(K36, K39), refuses="migration.no-way-back"),

    *each("migration-controller", "flag-kept", trial="start-and-dual-write"),
    *each("migration-controller", "flag-lost", UNFLAGGED, trial="start-and-dual-write", refuses="migration.would-finalize"),
    *each("migration-controller", "kafka-4", UNFLAGGED, f.run_on(K44), only=(K39,), trial="start-and-dual-write",
          refuses="migration.unfinalized-upgrade"),
    *each("migrated-broker", "kafka-4", f.run_on(K44), only=(K39,), trial="rollback", refuses="migration.unfinalized-upgrade"),
    *each("migrated-broker", "kafka-4", f.run_on(K44), gate="rollback", only=(K39,), refuses="migration.unsupported-kafka"),
    *each("migration-controller migrated-broker", "healthy", gate="finalize"),
    *each("migrating-broker", "still-in-zookeeper-mode", gate="finalize", refuses="migration.zookeeper-broker-remains"),
    *each("migrating-broker", "a-broker-is-still-in-zookeeper-mode", controller_of, gate="finalize",
          refuses="migration.zookeeper-broker-remains"),
    *each("migrated-broker", "finalized", finalized, gate="rollback", only=(K39,), options=("--phase", "dual-write"),
          refuses="migration.no-way-back"),
    *each("broker", "born-in-kraft", gate="rollback", only=(K39,), options=("--phase", "dual-write"),
          refuses="migration.no-way-back"),

    *formatting("combined", "standalone", f.new_cluster, dynamic, format_flags=("--standalone",)),
    *formatting("combined", "no-quorum-flag", f.new_cluster, dynamic, format_flags=("-g",), refuses="meta.format-flags"),
    *formatting("combined", "standalone-with-static-voters", f.new_cluster, format_flags=("-s",), refuses="meta.format-flags"),
    *formatting("broker", "standalone-on-a-broker", f.blank, dynamic, format_flags=("-s",), refuses="meta.format-flags"),
]
