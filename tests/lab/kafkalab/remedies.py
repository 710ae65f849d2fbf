"""For each refusal, what an operator who reads its remedy does."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import damage as d
from . import faults as f
from . import trials
from . import volumes as v
from .client import ask as kafka
from .client import wait_until
from .cluster import take_facts
from .ensemble import release_of, run_as
from .gate import PROGRAM, ask_node
from .nodes import CLUSTER_ID, FLAG, METADATA, OTHER_CLUSTER_ID, ZOOKEEPER
from .releases import K28, K36, K39, K44
from .scenario import Scenario
from .scenarios import SCENARIOS
from .scenarios.loading import FUTURE
from .scenarios.machine import open_files
from .scenarios.migration import ACL, PROTOCOL, STANDARD, flagged_with_new_controllers


@dataclass(frozen=True)
class Remedy:
    rule: str
    scenario: Scenario
    says: str  # words of the printed remedy or command, which tie the steps to it
    steps: tuple  # changes to the node; node.finding is the refusal
    then: dict = field(default_factory=dict)  # what differs in the next call and its trial
    release: object = K39
    peers: bool = False
    loses_records: bool = False


def staged(name, *more):
    scenario = next(each for each in SCENARIOS if each.name == name)
    return replace(scenario, changes=(*scenario.changes, *more))


def state(mode, *changes, **details):
    return Scenario(mode, "staged", changes, **details)


def remedy(rule, scenario, says, *steps, **details):
    scenario = staged(scenario) if isinstance(scenario, str) else scenario
    return Remedy(rule, scenario, says, steps, **details)


def run_the_command(node):
    environment = {
        "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
        "LIBMOUNT_FSTAB": str(node.home / "host/etc/fstab"),
    }
    subprocess.run(["bash", "-c", node.finding["command"]], env=environment, check=True)


def keep_the_waiver(node):
    run_the_command(node)
    node.gate_options += node.finding["command"].split()[-2:]


def move_it_out(node):
    shutil.move(node.finding["subject"], node.world.root / "moved-out")


def move_its_directory_out(node):
    shutil.move(printed(node, r"move (\S+) out"), node.world.root / "moved-out")


def remove_swaps(node):
    for path in Path(node.finding["subject"]).parent.glob("*.swap"):
        path.unlink()


def with_their_indexes(node):
    for path in map(Path, [node.finding["subject"], *node.finding["also"]]):
        path.unlink()
        path.with_suffix(".index").unlink()


def cut_it_off(node):
    subprocess.run(printed(node, r"(truncate -s \d+ \S+)"), shell=True, check=True)


def accept_the_cut(node):
    node.finding = ask_node(node, "start").finding("log.records-dropped")
    keep_the_waiver(node)


def raise_the_index_limit(node):
    node.set({"log.index.size.max.bytes": printed(node, r"bytes=(\d+)")})


def from_the_backup(*names):
    """The image as the real server wrote it stands in for a backup, or for the right disk."""

    def change(node):
        with tempfile.TemporaryDirectory() as root:
            node.image.unpack(Path(root), node.world.release)
            for name in names:
                shutil.rmtree(node.home / name, ignore_errors=True)
                v.sh("cp", "-aT", Path(root) / node.name / name, node.home / name)

    return change


def printed(node, pattern):
    return re.search(pattern, f"{node.finding['message']} {node.finding['remedy']}")[1]


def use(*names):
    return lambda node: node.use_dirs(*(node.home / name for name in names))


def into_a_subdirectory(node):
    inner = node.dirs[0] / "kafka"
    content = [path for path in node.dirs[0].iterdir() if path.name != "lost+found"]
    inner.mkdir()
    for path in content:
        path.rename(inner / path.name)
    node.use_dirs(inner)


def copy_topic_id(node):
    shutil.copy(node.partition("orders-1") / "partition.metadata", node.partition())


def put_back_directory_id(pattern):
    return lambda node: f.edit_meta(directory_id=printed(node, pattern))(node)


def write_topic_id(node):
    text = "version: 0\ntopic_id: " + printed(node, r"cluster's, which is (\S+),")
    (node.partition() / "partition.metadata").write_text(text)


def write_epochs(node):
    for name in ("currentEpoch", "acceptedEpoch"):
        (node.data / "version-2" / name).write_text(printed(node, r"write (\d+) into"))


def move_logs_from(folder):
    def change(node):
        for path in (node.home / folder).glob("log.*"):
            path.rename(node.txn / "version-2" / path.name)

    return change


def add_the_printed_option(node):
    run_as(node, release_of(node), printed(node, r"(-D[\w.]+=\w+)"))


def remove_fillers(node):
    for path in node.volume.glob("filler*"):
        path.unlink()
    os.sync()


def repair_the_filesystem(node):
    v.sh("umount", node.volume)
    assert subprocess.run(["fsck", "-y", node.device], capture_output=True).returncode <= 1
    v.sh("mount", node.device, node.volume)


def with_baseline(node):
    node.gate_options += ["--baseline", take_facts(node.world).rename(node.world.root / "before")]


def new_baseline(node):
    shutil.rmtree(node.world.root / "before")
    node.gate_options.clear()
    with_baseline(node)


def run_once(node):
    node.world.start(*node.world.nodes)
    trials.require_whole(node.world)
    node.world.stop(*reversed(node.world.nodes))


def run_once_outside_migration_mode(node):
    node.world.start(node.world.zookeeper, node.as_zookeeper_broker())
    trials.require_whole(node.world)
    node.world.stop(node, node.world.zookeeper)
    node.as_zookeeper_broker(migrating=True)


def end_the_holder(node):
    node.lock_holder.kill()
    node.lock_holder.wait()


def broker_to_kraft(node):
    trials.on_to_kraft(node)
    run_once(node)


def planned_controller(settings):
    return lambda node: node.world.add_controllers(migrating=True)[0].set(settings)


def waiting_controller(node):
    world = node.world
    world.format(world.add_controllers(migrating=True)[0])
    world.start(world.zookeeper, world.controllers[0])
    world.running["controller0"].wait_for("WAIT_FOR_BROKERS")


def assigned_to_a_ghost(node):
    world = node.world
    world.start(world.zookeeper)
    kafka("zk-set", ZOOKEEPER, "/brokers/topics/haunted", '{"version":1,"partitions":{"0":[1,7]}}')
    world.start(node)


def reassign_the_ghosts_replicas(node):
    kafka("reassign", node.address, "haunted", 0, "1")
    wait_until(
        lambda: "7]" not in kafka("zk-get", ZOOKEEPER, "/brokers/topics/haunted"), "the move"
    )
    node.world.stop(node)


def many_elections(node):
    path = node.world.controllers[0].metadata_log / "quorum-state"
    path.write_text(re.sub(r'"leaderEpoch":\d+', '"leaderEpoch":40', path.read_text()))
    node.world.start(*node.world.nodes)
    trials.require_whole(node.world)


def raise_the_controller_epoch(node):
    trials.roll(node.world, node, lambda: trials.back_to_zookeeper(node, migrating=True))
    node.world.stop(*node.world.controllers)
    kafka("zk-set", ZOOKEEPER, "/controller_epoch", printed(node, r"to (\d+) or more"))
    node.world.remove_migration_znodes()
    shutil.rmtree(node.world.controllers.pop().home)


def cloned(node):
    clone = node.world.add_broker().as_kraft_broker().set({"node.id": node.id})
    shutil.copytree(node.dirs[0], clone.dirs[0])


def renew_the_clone(node):
    clone = node.world.brokers[1].as_kraft_broker()
    node.world.wipe(clone)
    node.world.format(clone)


def one_of_three_controllers_unflagged(node):
    for controller in node.world.add_controllers(3, migrating=True):
        node.world.format(controller)
    node.world.controllers[0].set({FLAG: None})


def on_broker(change):
    return lambda node: change(node.world.brokers[0])


def on_controller(change):
    return lambda node: change(node.world.controllers[0])


START, META, SEGMENT = {"gate": "start", "options": ()}, "data0/meta.properties", "data0/orders-0"
V1, TO_0 = f.meta_version(1), "meta convert --to 0"
AS_ROOT, EDITED = ("--apply", "--user", "root"), {"trial": "start"}

# fmt: off
REMEDIES = [
    remedy("config.invalid-value", "start/combined/comment-after-node-id", "Correct the value", f.setting({"node.id": 1})),
    remedy("config.misread-value", "start/zk-broker/space-after-the-authorizers-flag", "Write only the value",
           f.setting({"allow.everyone.if.no.acl.found": "true"}), release=K28),
    remedy("config.id-conflict", "start/combined/ids-differ", "remove the other", f.setting({"broker.id": None})),
    remedy("config.no-zookeeper-mode", state("zk-broker", f.run_on(K44)), "Run Kafka 3.9", f.run_on(K39)),
    remedy("config.missing-setting", "start/combined/no-controller-listener", "add the setting",
           f.setting({"controller.listener.names": "CONTROLLER"})),
    remedy("config.forbidden-setting", "start/zk-broker/leftover-controller-listener", "remove the setting",
           f.setting({"controller.listener.names": None})),
    remedy("config.voter-id-conflict", "start/combined/id-not-among-voters", "Correct controller.quorum.voters",
           lambda node: node.as_combined()),
    remedy("config.changed", state("zk-broker", with_baseline, f.setting({"num.io.threads": 3}), gate="migrate"),
           "take a new baseline", new_baseline),

    remedy("meta.version-blocks-rollback", staged("rollback/migrated-broker/version-1", v.unprivileged), TO_0,
           run_the_command),
    remedy("meta.version-blocks-rollback", staged("format/migrated-broker/replacement", v.unprivileged), "meta init",
           run_the_command, then={**START, "trial": "rollback"}),
    remedy("meta.version-unsupported", state("zk-broker", lambda node: node.as_kraft_broker()), "in ZooKeeper mode",
           lambda node: node.as_zookeeper_broker(), release=K28),
    remedy("meta.unreadable", "start/broker/meta-is-a-directory", "Repair", from_the_backup("data1/meta.properties")),
    remedy("meta.invalid", "start/combined/id-with-trailing-space", "Correct that line", f.edit_meta(node_id=1)),
    remedy("meta.missing-id", "start/combined/no-cluster-id", "put the missing line back", f.edit_meta(cluster_id=CLUSTER_ID)),
    remedy("meta.cluster-id-mismatch", "start/broker/other-cluster", "attach the right disk", from_the_backup("data0")),
    remedy("meta.node-id-mismatch", state("zk-broker", f.setting({"broker.id": 3})), "put the old id back",
           f.setting({"broker.id": 1})),
    remedy("meta.duplicate-directory-id", state("combined", f.add_dir(), lambda node: shutil.copy(node.meta(), node.meta(1))),
           "remove just the directory.id line", f.edit_meta(1, directory_id=None)),
    remedy("meta.reserved-directory-id", "start/zk-broker/reserved-directory-id", "remove just the directory.id line",
           f.edit_meta(directory_id=None)),
    remedy("meta.inconsistent", "start/zk-broker/distinct-directory-ids", "remove directory.id lines",
           f.edit_meta(directory_id=None), release=K36),
    remedy("meta.unformatted", "start/combined/new-jbod-dir", "kafka-preflight format", run_the_command,
           lambda node: node.world.format(node, "-g")),
    remedy("meta.orphaned-data", "start/combined/no-meta", "Restore meta.properties", from_the_backup(META)),
    remedy("meta.data-elsewhere", "start/zk-broker/new-dir-beside-the-data", "Point the config at", use("data0")),
    remedy("meta.identity-changed", state("broker", with_baseline, f.edit_meta(directory_id=OTHER_CLUSTER_ID)),
           "attach the right disks", from_the_backup("data0")),
    remedy("meta.format-needs-kraft", "format/zk-broker/zookeeper-config", "kafka-preflight start", then=START),
    remedy("meta.already-formatted", "format/combined/new-jbod-dir", "pass --ignore-formatted", then={"options": ("-g",)}),
    remedy("meta.cluster-id-invalid", "format/broker/cluster-id-cut-short", "22-character id", then={"cluster_id": CLUSTER_ID}),
    remedy("meta.format-flags", "format/combined/no-quorum-flag", "--standalone", then={"format_flags": ("--standalone",)}),
    remedy("meta.edit-on-controller", state("combined", f.new_cluster, gate="meta init", options=AS_ROOT),
           "with kafka-storage", then={"gate": "format", "options": ()}),
    remedy("meta.edit-while-running", state("zk-broker", V1, f.hold_lock, gate=TO_0, options=AS_ROOT, **EDITED),
           "stop the broker", end_the_holder),
    remedy("meta.edit-as-wrong-user", state("zk-broker", V1, gate=TO_0, options=("--apply",), **EDITED), "--user root",
           then={"options": AS_ROOT}),
    remedy("meta.edit-in-doubt", state("migrated-broker", f.blank, gate="meta init", options=AS_ROOT, cluster_id=None, **EDITED),
           "--cluster-id", then={"cluster_id": CLUSTER_ID}),
    remedy("meta.edit-breaks-start", state("migrating-broker", gate="meta convert --to 1", options=AS_ROOT, **EDITED),
           "change the mode", trials.on_to_kraft),

    remedy("layout.duplicate-dir", "start/combined/metadata-dir-with-trailing-slash", "exactly as in log.dirs",
           f.setting({"metadata.log.dir": "{dirs}"})),
    remedy("layout.nested-dir", "start/combined/nested-dirs", "Move the inner directory out",
           lambda node: node.dirs[1].rename(node.home / "beside"), use("data0", "beside")),
    remedy("layout.not-a-directory", "start/zk-broker/log-dir-is-a-file", "move the file away", move_it_out,
           lambda node: node.dirs[1].mkdir()),
    remedy("layout.foreign-directory", "start/combined/lost-and-found", "Use a subdirectory", into_a_subdirectory),
    remedy("layout.foreign-directory", "start/combined/partition-backup", "Move it out", move_it_out),
    remedy("layout.foreign-file", "start/combined/application-log-in-a-partition", "Move it out", move_it_out),
    remedy("layout.duplicate-partition", "start/combined/partition-in-two-dirs", "move the other out", move_it_out),
    remedy("layout.misplaced-metadata-log", "start/combined/dirs-reordered", "set metadata.log.dir",
           f.setting({"metadata.log.dir": "{home}/data0"})),
    remedy("layout.malformed-checkpoint", "start/combined/checkpoint-of-nuls", "Move the file aside", move_it_out),
    remedy("layout.malformed-partition-metadata", "start/combined/topic-id-file-of-nuls", "from another partition", copy_topic_id),
    remedy("layout.malformed-partition-metadata", "start/combined/empty-topic-id-file-in-the-metadata-log", "move it out",
           move_it_out),
    remedy("layout.missing-topic-id", "start/combined/no-topic-id-file", "from another partition", copy_topic_id),
    remedy("layout.lock-held", "start/combined/lock-held", "Stop that process", end_the_holder),
    remedy("layout.lock-unsupported", "start/combined/lock-is-a-directory", "a regular file", move_it_out, f.write(".lock")),
    remedy("layout.dir-dropped", state("zk-broker", with_baseline, use("data0"), dirs=2), "put it back", use("data0", "data1")),
    remedy("layout.dir-emptied", state("zk-broker", with_baseline, lambda node: node.world.wipe(node)), "find the volume",
           from_the_backup("data0")),
    remedy("layout.metadata-dir-moved", state("combined", with_baseline, use("data1", "data0"), dirs=2), "Restore the old order",
           use("data0", "data1")),

    remedy("access.not-writable", "start/combined/one-partition-owned-by-root", "chown", run_the_command),
    remedy("access.not-writable", "start/zookeeper/log-dir-owned-by-root", "chown", run_the_command),
    remedy("access.not-writable", "start/combined/closed-ancestor", "setfacl", run_the_command),
    remedy("access.not-writable", "format/combined/blank-under-roots-volume", "install -d", run_the_command),
    remedy("access.immutable", "start/combined/immutable-segment", "chattr", run_the_command),
    remedy("mount.not-mounted", "start/combined/volume-not-mounted", "Mount the volume", run_the_command),
    remedy("mount.read-only", "start/combined/read-only-ext4", "remount,rw", run_the_command),
    remedy("mount.read-only", "start/combined/read-only-bind-mount", "remount,rw", run_the_command),
    remedy("mount.read-only", "start/combined/read-only-after-an-error", "run fsck", repair_the_filesystem),
    remedy("mount.failed", staged("start/combined/on-ext4", lambda node: v.shut_down(node.volume)),
           "unmount, repair and mount", repair_the_filesystem),
    remedy("space.exhausted", "start/combined/full-ext4", "remove files that are not the server's", remove_fillers),
    remedy("space.nearly-full", state("combined", v.on_volume(), f.new_cluster, lambda node: v.fill(node.volume, 2 << 20),
                                      gate="format"), "Grow the filesystem", remove_fillers),
    remedy("disk.probe-failed", replace(staged("start/combined/full-ext4"), options=("--probe", "--only", "disk")),
           "remove the cause", remove_fillers),
    remedy("limits.open-files", "start/zk-broker/fewer-files-than-segments", "LimitNOFILE", open_files(4096)),

    remedy("log.records-dropped", "start/combined/bad-checksum-in-the-recovery-range", "with the waiver", keep_the_waiver,
           loses_records=True),
    remedy("log.records-dropped", "start/combined/last-index-entry-inside-a-batch", ".index file out", d.delete(d.segment(200, "index"))),
    remedy("log.start-fails", "start/combined/zero-tail", ".index file out", d.delete(d.segment(200, "index"))),
    remedy("log.start-fails", "start/combined/bad-length-after-the-newest-producer-snapshot", ".index file out",
           d.delete(d.segment(200, "index")), accept_the_cut, loses_records=True),
    remedy("log.start-fails", "start/combined/offsets-go-back-and-no-index", "truncate -s", cut_it_off),
    remedy("log.start-fails", "start/combined/future-copy-with-zero-tail", "out of the log dir", move_its_directory_out),
    remedy("log.records-dropped", "start/combined/swaps-around-a-segment", "move the .swap files out", remove_swaps),
    remedy("log.bad-transaction-index", "start/combined/transaction-indexes-cut-short", "and the .index file", with_their_indexes),
    remedy("log.bad-transaction-index", "start/combined/garbage-transaction-index", "and the .index file", with_their_indexes),
    remedy("log.oversized-index", "start/combined/oversized-index", "set log.index.size.max.bytes", raise_the_index_limit),
    remedy("log.oversized-index", "start/combined/recovery-fills-the-time-index", "set log.index.size.max.bytes", raise_the_index_limit),
    remedy("layout.duplicate-partition", "start/combined/future-copy-beside-its-replica", "move the -future directory", f.remove(FUTURE)),
    remedy("log.corrupt-batch", "start/combined/bad-checksum-in-the-active-segment", "restore the segment",
           from_the_backup(f"{SEGMENT}/{200:020}.log")),
    remedy("log.missing-segment", "start/combined/middle-segment-missing", "Restore the segment",
           from_the_backup(f"{SEGMENT}/{100:020}.log")),
    remedy("log.read-error", "start/zookeeper/log-is-a-directory", "copy what is readable", from_the_backup("txn/version-2/log.d3")),
    remedy("log.too-much-damage", state("zk-broker", d.more_than_a_report_lists), "rebuild the directory", from_the_backup("data0")),
    remedy("log.metadata-damaged", "start/combined/metadata-checksum-after-the-snapshot", "waiver", keep_the_waiver,
           then={"trial": "start"}),
    remedy("log.snapshot-damaged", "start/combined/snapshot-checksum", "a damaged snapshot too", move_it_out),
    remedy("log.snapshot-damaged", "start/broker/bootstrap-checkpoint-damaged", "Move the file out", move_it_out),
    remedy("replica.missing", "start/broker/jbod-dir-dropped", "bring back the directory", from_the_backup("data1"),
           use("data0", "data1")),
    remedy("replica.missing", "start/combined/only-an-unassigned-future-copy", "rename it to the partition's own name",
           lambda node: node.partition(FUTURE).rename(node.partition(FUTURE).with_name("orders-0")), release=K39),
    remedy("replica.wrong-directory", "start/combined/directory-id-lost", "put back the directory.id",
           put_back_directory_id(r"assigned to directory.id (\S+),"), release=K44),
    remedy("replica.stray", "start/combined/last-copy-has-another-topic-id", "with the cluster's topic id", write_topic_id),
    remedy("quorum.damaged-state", "start/combined/empty-quorum-state", "Move the quorum-state file out", move_it_out),
    remedy("quorum.no-voters", "start/controller/static-quorum-without-voters", "put controller.quorum.voters back",
           lambda node: node.as_controller()),
    remedy("quorum.voters-changed", "start/broker/voter-list-changed", "restore the old list",
           lambda node: node.as_kraft_broker(), release=K36),
    remedy("quorum.directory-id-mismatch", "start/combined/voter-with-another-directory-id", "put the recorded id back",
           put_back_directory_id(r"this voter by (\S+),")),
    remedy("quorum.unsupported-version", "start/combined/downgraded-below-its-metadata", "Install a release", f.run_on(K39)),

    remedy("migration.would-finalize", "start/migration-controller/flag-lost", f"Set {FLAG}=true and the brokers' zookeeper.connect",
           lambda node: node.as_controller(migrating=True)),
    remedy("migration.unfinalized-upgrade", "start/migrated-broker/kafka-4", "Run Kafka 3.9", f.run_on(K39)),
    remedy("migration.no-way-back", "start/controller/flagged-after-birth", f"remove {FLAG}", f.setting({FLAG: None})),
    remedy("migration.unsupported-kafka", "migrate/zk-broker/too-old-to-migrate", "Install Kafka 3.9", f.run_on(K39),
           lambda node: setattr(node.world, "release", K39), release=K28),
    remedy("migration.old-protocol", "migrate/zk-broker/protocol-before-migrations", f"Raise {PROTOCOL}", f.setting({PROTOCOL: "3.9"})),
    remedy("migration.protocol-mismatch", "rollback/migrating-broker/protocol-differs-from-the-quorums", f"Set {PROTOCOL}",
           lambda node: node.set({PROTOCOL: printed(node, r"metadata.version is (\S+),")})),
    remedy("migration.jbod-unsupported", "migrate/zk-broker/jbod-with-an-old-protocol", f"raise {PROTOCOL}", f.setting({PROTOCOL: "3.9"})),
    remedy("migration.generated-id", "migrate/zk-broker/generated-id", "Set broker.id=1 and broker.id.generation.enable=false",
           f.setting({"broker.id": 1, "broker.id.generation.enable": "false"})),
    remedy("migration.id-above-reserved", "rollback/migrated-broker/id-above-reserved", "broker.id.generation.enable=false",
           f.setting({"broker.id.generation.enable": "false"})),
    remedy("migration.id-collision", "migrate/zk-broker/id-of-a-voter", "Renumber the controllers", flagged_with_new_controllers),
    remedy("migration.listener-conflict", "start/broker/controller-listener-not-mapped", "Add the controller listener",
           f.setting({"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"})),
    remedy("migration.wrong-authorizer", "start/migrated-broker/old-authorizer-left", STANDARD, f.setting({"authorizer.class.name": STANDARD})),
    remedy("migration.wrong-authorizer", "start/migrating-broker/new-authorizer-left", ACL, f.setting({"authorizer.class.name": ACL})),
    remedy("migration.combined-mode", "format/zk-broker/combined-controller", "process.roles=controller alone",
           lambda node: node.world.subject.as_controller(migrating=True), then={"trial": "migrate"}, peers=True),
    remedy("migration.missing-topic-id", "migrate/migrating-broker/no-topic-id", "Restart the broker once more", run_once),
    remedy("migration.missing-topic-id", "migrate/zk-broker/no-topic-id-yet", "once outside migration mode", run_once),
    remedy("migration.missing-topic-id", "start/zk-broker/last-to-register-with-no-topic-id", "once outside migration mode",
           run_once_outside_migration_mode),
    remedy("migration.missing-topic-id", "migrate/zk-broker/leftover-partition-with-no-topic-id", "directory out of the log directory",
           move_it_out, peers=True),
    remedy("migration.no-room", "migrate/zk-broker/no-room-for-the-metadata-log", "Free some space", remove_fillers),
    remedy("migration.unformatted-metadata-dir", staged("migrate/zk-broker/separate-metadata-dir", v.unprivileged), "meta init",
           run_the_command, release=K36),
    remedy("migration.leftover-log", "migrate/zk-broker/earlier-attempts-log-in-another-dir", f"move {METADATA} out", move_it_out),
    remedy("migration.zookeeper-broker-remains", "finalize/migrating-broker/still-in-zookeeper-mode", "to KRaft mode first",
           broker_to_kraft),
    remedy("migration.not-in-dual-write", state("zk-broker", gate="finalize"), "Ask the migrate gate", then={"gate": "migrate"}),
    remedy("migration.listener-not-offered", state("zk-broker", planned_controller({"inter.broker.listener.name": "INSIDE"}), gate="migrate"),
           "Set inter.broker.listener.name=PLAINTEXT", on_controller(f.setting({"inter.broker.listener.name": "PLAINTEXT"})), peers=True),
    remedy("migration.too-early", state("zk-broker", waiting_controller, lambda node: node.as_kraft_broker()), "in migration mode",
           lambda node: node.as_zookeeper_broker(migrating=True), then={"trial": "migrate"}, peers=True),
    remedy("migration.absent-broker", state("zk-broker", assigned_to_a_ghost, gate="migrate"), "Reassign its replicas",
           reassign_the_ghosts_replicas, peers=True),
    remedy("migration.controller-epoch", state("migrated-broker", many_elections, gate="rollback"), "set /controller_epoch",
           raise_the_controller_epoch, peers=True),

    remedy("cluster.id-mismatch", state("zk-broker", f.setting({"zookeeper.connect": f"{ZOOKEEPER}/new-root"})), "its chroot",
           lambda node: node.as_zookeeper_broker(), peers=True),
    remedy("cluster.duplicate-id", state("broker", cloned), "an id of its own and blank disks", renew_the_clone, peers=True),
    remedy("cluster.voters-differ", state("migrated-broker", f.setting({"controller.quorum.voters": "101@127.0.0.1:19101"}),
                                          gate="rollback"), "the same controller.quorum.voters",
           lambda node: node.as_kraft_broker(), peers=True),
    remedy("cluster.flags-differ", state("zk-broker", one_of_three_controllers_unflagged, gate="migrate", trial="start"),
           f"Set {FLAG}=true on every controller", on_controller(f.setting({FLAG: "true"})), peers=True),
    remedy("cluster.peer-blocks-rollback", state("migration-controller", on_broker(V1), gate="rollback"), "follow its remedy",
           on_broker(f.meta_version(0)), peers=True),
    remedy("cluster.replaces-last-copy", state("zk-broker", lambda node: node.world.wipe(node)), "bring the old disks back",
           from_the_backup("data0"), peers=True),

    remedy("zookeeper.lost-transactions", "start/zookeeper/logs-outside-version-2", "put them into version-2", move_logs_from("txn")),
    remedy("zookeeper.damaged-log", "start/zookeeper/newest-log-zero-length", "move it out", move_it_out),
    remedy("zookeeper.no-snapshot", "start/zookeeper/logs-and-no-snapshot", "snapshot.trust.empty=true",
           f.setting({"snapshot.trust.empty": "true"})),
    remedy("zookeeper.misplaced-files", "start/zookeeper/old-logs-left-in-data-dir", "Move the log.* files", move_logs_from("data/version-2")),
    remedy("zookeeper.empty-database", "start/zookeeper/no-version-2", "find its volume", from_the_backup("data", "txn")),
    remedy("zookeeper.already-running", state("zookeeper", lambda node: node.world.start(node)), "ask the restart gate",
           then={"gate": "restart"}),
    remedy("zookeeper.bad-myid", "start/zookeeper/myid-not-a-member", "own number", f.write("data/myid", b"1\n")),
    remedy("zookeeper.bad-epoch", "start/zookeeper/current-epoch-behind", "into both epoch files", write_epochs),
    remedy("zookeeper.lost-transactions", "start/zookeeper/a-whole-epoch-and-its-snapshot-missing", "put them into version-2",
           from_the_backup("txn")),
    remedy("zookeeper.jute-maxbuffer", "start/zookeeper/large-transaction", "-Djute.maxbuffer=", add_the_printed_option),
    remedy("zookeeper.jute-maxbuffer", "start/zookeeper/large-znode", "-Djute.maxbuffer=", add_the_printed_option),
    remedy("zookeeper.jute-maxbuffer", "start/zookeeper/limit-overflows", "at most 1000000000",
           lambda node: run_as(node, options="-Djute.maxbuffer=1000000000")),
    remedy("zookeeper.digests-turned-off", "start/zookeeper/digests-turned-off-on-3.9.4", "serializeLastProcessedZxid.enabled=false",
           f.setting({"serializeLastProcessedZxid.enabled": "false"})),
    remedy("zookeeper.empty-database", "start/zookeeper/directories-are-not-created", "find its volume", from_the_backup("data", "txn")),
    remedy("config.invalid-value", "start/zookeeper/several-addresses", "Correct the value", add_the_printed_option),
]
