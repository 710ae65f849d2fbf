"""Failures that operators have reported in public, reconstructed on files that real servers wrote."""

import json
from pathlib import Path

import pytest
from kafkalab import damage as d
from kafkalab import encode
from kafkalab import faults as f
from kafkalab.cluster import take_facts
from kafkalab.gate import ask, ask_node
from kafkalab.nodes import CLUSTER_ID, FLAG, METADATA, OTHER_CLUSTER_ID, ZOOKEEPER
from kafkalab.releases import K28, K36, K39
from kafkalab.scenario import Scenario
from made_up_host import Host
from metadata_log import append

ANONYMOUS = f"/var/lib/docker/volumes/{'5e' * 32}/_data"
OF_CONTAINERD = "/var/lib/containerd/io.containerd.grpc.v1.cri/containers/ab/volumes/cd"
CHECKPOINT = "recovery-point-offset-checkpoint"


def host_of(node):
    if "--sysroot" not in node.gate_options:
        node.host = Host(node.world.root / "host")
        node.gate_options += node.host.option
    return node.host


def mounted(place, **details):
    return lambda node: host_of(node).mount(node.home / place, "8:1", **details)


def unit(line):
    return lambda node: host_of(node).unit(
        "kafka.service", f"ExecStart=/k/kafka-server-start {node.config}", line
    )


def on_host(path, text):
    return lambda node: host_of(node).write(path, text)


def expected_volume(node):
    policy = host_of(node).write("policy.toml", f'[[mounts]]\npath = "{node.home}"\n')
    node.gate_options += ["--policy", policy]


def evidence(option, edit=None):
    def change(node):
        folder = take_facts(node.world)
        if edit:
            facts = json.loads((folder / "zookeeper.json").read_text())
            edit(facts["zookeeper"])
            (folder / "zookeeper.json").write_text(json.dumps(facts))
        node.gate_options += [option, folder]

    return change


def znodes(**values):
    return evidence("--peer", lambda database: database["clusters"][0].update(values))


def as_another_user(node):
    """The files stay the caller's, so this user finds them as a service finds root's."""
    node.user = "54321:54321"
    for folder in getattr(node, "dirs", []):
        folder.chmod(0o777)


def new_controller(node):
    node.world.subject = node.world.add_controllers(migrating=True)[0]


def segments(count):
    def change(node):
        for base in range(1000, 1000 + count):
            (node.partition() / f"{base:020}.log").touch()

    return change


def newest_log(content):
    return f.write("txn/version-2/log.500000001", content)


def case(title, mode, gate, *changes, release=K39, **details):
    expected = {
        level: details.pop(level) for level in ("refuse", "unknown", "warn") if level in details
    }
    return pytest.param(
        Scenario(mode, title, changes, gate, **details), release, expected, id=title
    )


# fmt: off
CASES = [
    case("zookeeper-offers-a-new-cluster-id", "zk-broker", "restart", znodes(cluster_id=OTHER_CLUSTER_ID),
         refuse="cluster.id-mismatch"),
    case("the-expected-cluster-id-is-another", "zk-broker", "restart", options=("-t", OTHER_CLUSTER_ID),
         refuse="meta.cluster-id-mismatch"),
    case("zookeepers-volume-mounted-too-high", "zookeeper", "restart", mounted(""), mounted("data", root=ANONYMOUS),
         mounted("txn", root=ANONYMOUS), warn="mount.volatile"),
    case("and-zookeeper-came-back-blank", "zookeeper", "start", evidence("--baseline"),
         f.remove("data/version-2", "txn/version-2"), refuse="layout.dir-emptied"),
    case("redeployed-under-a-new-chroot", "zk-broker", "start", f.setting({"zookeeper.connect": f"{ZOOKEEPER}/new-root"}),
         evidence("--peer"), refuse="cluster.id-mismatch"),
    case("new-cluster-id-over-restored-volumes", "combined", "format", options=("-g", "-t", OTHER_CLUSTER_ID),
         refuse="meta.cluster-id-mismatch"),
    case("writable-directory-with-anothers-files", "combined", "restart", as_another_user, refuse="access.not-writable"),
    case("fresh-volume-that-the-pod-cannot-write", "zookeeper", "format", f.remove("data", "txn"), as_another_user,
         refuse="access.not-writable"),
    case("replaced-during-dual-write", "migrated-broker", "rollback", f.meta_version(1), refuse="meta.version-blocks-rollback"),
    case("second-migration", "zk-broker", "migrate", znodes(has_migration=True, migration_offset=9),
         refuse="migration.stale-znode"),
    case("second-migration-with-zookeeper-unseen", "zk-broker", "format", new_controller, options=("--new-cluster",),
         unknown="migration.unproven-zookeeper"),
    case("empty-migration-znode", "zk-broker", "migrate", znodes(has_migration=True), release=K36, refuse="migration.stale-znode"),
    case("krafts-epoch-overtook-zookeepers", "migrated-broker", "rollback",
         znodes(controller_epoch=12, partition_controller_epoch=40), refuse="migration.controller-epoch"),
    case("half-of-the-migration-settings-removed", "migrating-broker", "rollback",
         f.setting({FLAG: "true", "controller.quorum.voters": None}), release=K36, refuse="config.missing-setting"),
    case("broker-and-controller-share-an-id", "migrating-broker", "migrate",
         f.setting({"controller.quorum.voters": "1@c0:9093"}), refuse="migration.id-collision"),
    case("image-volume-hides-the-claim", "combined", "restart", mounted(""), mounted("data0", root=OF_CONTAINERD),
         warn="mount.volatile"),
    case("image-volume-hides-the-expected-claim", "combined", "restart", mounted(""), mounted("data0", root=OF_CONTAINERD),
         expected_volume, refuse="mount.not-mounted"),
    case("override-of-log-dir-loses", "zk-broker", "start", lambda node: node.overrides.append("log.dir=/var/lib/kafka"),
         warn="config.ignored-key"),
    case("log-dir-follows-the-hostname", "zk-broker", "restart", f.setting({"log.dirs": "{home}/kafka-logs-bbb"}),
         refuse="meta.data-elsewhere"),
    case("myid-outside-data-dir", "zookeeper", "start", f.remove("data/myid"), variant="quorum", refuse="zookeeper.bad-myid"),
    case("myid-not-in-the-server-list", "zookeeper", "start", f.write("data/myid", b"30"),
         f.write("members", b"server.1=zk1:2888:3888:participant;zk1:2181"),
         f.setting({"server.1": None, "dynamicConfigFile": "{home}/members"}), variant="quorum", refuse="zookeeper.bad-myid"),
    case("lost-and-found", "combined", "start", f.mkdir("lost+found"), refuse="layout.foreign-directory"),
    case("more-indexes-than-maps", "zk-broker", "restart", segments(500), on_host("proc/sys/vm/max_map_count", "1000"),
         warn="limits.map-count"),
    case("nofile-too-low", "zk-broker", "restart", segments(2000), unit("LimitNOFILE=1024"), refuse="limits.open-files"),
    case("nofile-far-too-high", "zk-broker", "restart", unit("LimitNOFILE=1073741816"), warn="limits.open-files"),
    case("broker-id-changed", "zk-broker", "restart", f.setting({"broker.id": 3}), refuse="meta.node-id-mismatch"),
    case("nfs", "zk-broker", "restart", mounted("data0", kind="nfs"), warn="mount.network-filesystem"),
    case("voter-added-by-editing-the-config", "combined", "restart",
         f.setting({"controller.quorum.voters": "1@k0:9093,2@k1:9093"}), release=K36, refuse="quorum.voters-changed"),
    case("second-broker-on-the-same-directory", "zk-broker", "start", f.hold_lock, refuse="layout.lock-held"),
    case("zookeeper-upgraded-with-no-snapshot", "zookeeper", "restart", d.on_zookeeper("snapshot", None, Path.unlink),
         refuse="zookeeper.no-snapshot"),
    case("one-trailing-space", "zk-broker", "restart",
         f.setting({"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer",
                    "allow.everyone.if.no.acl.found": "true "}), release=K28, refuse="config.misread-value"),
    case("partition-metadata-missing", "broker", "restart", f.remove("orders-0/partition.metadata"),
         refuse="layout.missing-topic-id"),
    case("transaction-log-with-no-header", "zookeeper", "restart", newest_log(b"ZKLG"), refuse="zookeeper.damaged-log"),
    case("gap-in-the-metadata-log", "combined", "restart", d.no_metadata_snapshots,
         d.delete_segment(d.metadata_file(1)), variant="snapshots", release=K36, refuse="log.metadata-damaged"),
    case("metadata-record-contradicts-the-log", "combined", "restart",
         lambda node: append(node, encode.partition(encode.topic_id(1), 0, [1], [1])), unknown="log.metadata-unreadable"),
    case("start-on-unformatted-storage", "combined", "start", f.blank, refuse="meta.unformatted"),
    case("jbod-disk-removed-with-its-replicas", "broker", "restart", f.setting({"log.dirs": "{home}/data0"}), dirs=2,
         refuse="replica.missing"),
    case("jbod-disk-removed-in-zookeeper-mode", "zk-broker", "restart", evidence("--baseline"),
         f.setting({"log.dirs": "{home}/data0"}), dirs=2, refuse="layout.dir-dropped"),
    case("directory-id-is-not-the-voters", "combined", "restart", f.edit_meta(directory_id=OTHER_CLUSTER_ID),
         variant="dynamic", refuse="quorum.directory-id-mismatch"),

    case("healthy-empty-checkpoint", "combined", "start", f.write(CHECKPOINT)),
    case("healthy-checkpoint-of-no-entries", "combined", "start", f.write(CHECKPOINT, b"0\n0\n")),
    case("healthy-version-0-under-kraft", "broker", "start", f.meta_version(0)),
    case("healthy-no-cluster-id", "zk-broker", "start", f.edit_meta(cluster_id=None)),
    case("healthy-directory-ids-that-differ", "broker", "start", dirs=2),
    case("healthy-no-directory-id-and-another-order", "zk-broker", "start",
         f.meta_text(f"#\n#Fri\ncluster.id={CLUSTER_ID}\nversion=0\nbroker.id=1\n")),
    case("healthy-stale-metadata-log", "migrating-broker", "start", f.write(f"{METADATA}/{0:020}.log", b"stale" * 20)),
    case("healthy-lock-that-nobody-holds", "combined", "start", f.write(".lock")),
    case("healthy-no-quorum-state", "combined", "start", f.remove(f"{METADATA}/quorum-state")),
    case("healthy-damaged-index", "combined", "start", f.write(f"orders-0/{100:020}.index", b"junk!")),
]
# fmt: on


@pytest.mark.parametrize(("scenario", "release", "expected"), CASES)
def test_the_verdict(scenario, release, expected):
    with scenario.stage(release) as world:
        answer = ask_node(world.subject, scenario.gate, *scenario.options)
    for level in ("refuse", "unknown"):
        assert set(answer.rules(level)) == {expected.get(level)} - {None}, answer
    assert "warn" not in expected or expected["warn"] in answer.rules("warn"), answer
    advice = " ".join(
        finding["remedy"] + finding["command"] for finding in answer.report["findings"]
    )
    assert not any(
        words in advice for words in ("delete meta", "rm ", "delete .lock", "chmod -R 777")
    )


@pytest.mark.parametrize(
    ("part", "values", "rule"),
    [
        ("space", {"available_bytes": 0}, "space.exhausted"),
        ("space", {"total_inodes": 9, "available_inodes": 0}, "space.exhausted"),
        ("kafka", {"lock": "unsupported"}, "layout.lock-unsupported"),
    ],
    ids=["full-volume", "no-inodes", "filesystem-cannot-lock"],
)
def test_what_only_a_real_filesystem_can_stage(node, part, values, rule):
    path = take_facts(node.world) / "broker1.json"
    facts = json.loads(path.read_text())
    facts["directories"][0][part].update(values)
    path.write_text(json.dumps(facts))
    assert ask("cluster", "restart", path).rules() == [rule]


def test_a_fault_in_a_mapped_file_is_not_called_a_full_disk(node):
    line = "ERROR java.lang.InternalError: a fault occurred in an unsafe memory access operation"
    (symptom,) = ask("diagnose", "-", "-c", node.config, input=line).report["symptoms"]
    assert (symptom["cause"], symptom["still_there"]) == ("disk full or I/O error", None)
