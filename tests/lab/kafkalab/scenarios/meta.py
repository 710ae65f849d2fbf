"""meta.properties at start-up, migration and rollback."""

from .. import faults as f
from ..nodes import OTHER_CLUSTER_ID
from ..releases import K28, K36, K39, K44
from ..scenario import MODES, NEW, OLD, each

ZK, KRAFT = "zk-broker migrating-broker", "broker controller combined"
BLOCKS = "meta.version-blocks-rollback"
DIRECTORY_ID = "ZGlyZWN0b3J5LW51bWJlcg"
V1 = f.meta_version(1)
KAFKA_MODES = " ".join(mode for mode in MODES if mode != "zookeeper")


# fmt: off
SCENARIOS = [
    *each(KAFKA_MODES, "healthy"),
    *each(f"{ZK} migrated-broker broker combined", "healthy-jbod", dirs=2),
    *each("combined", "healthy-separate-metadata-dir", variant="separate"),
    *each("combined", "healthy-dynamic-quorum", variant="dynamic", only=NEW),
    *each("zk-broker combined", "healthy", gate="restart"),

    *each("zk-broker", "blank", f.blank),
    *each(ZK, "new-jbod-dir", f.add_dir(), only=(K28, K39)),
    *each("zk-broker", "missing-jbod-dir", f.add_dir(create=False), only=(K36,)),
    *each("zk-broker", "no-meta", f.remove_meta(), warns="meta.orphaned-data"),
    *each("zk-broker", "version-1", V1, refuses=BLOCKS),
    *each("migrating-broker", "version-1", V1, refuses=BLOCKS, trial="rollback"),
    *each("zk-broker", "mixed-versions", f.meta_version(1, 1), dirs=2, refuses=BLOCKS),
    *each("zk-broker", "no-cluster-id", f.edit_meta(cluster_id=None)),
    *each("zk-broker", "no-version-key", f.edit_meta(version=None)),
    *each(ZK, "zero-byte-meta", f.meta_text("")),
    *each("zk-broker", "zero-byte-meta-in-one-dir", f.meta_text("", 1), dirs=2,
          refuses={OLD: "meta.inconsistent"}),
    *each("zk-broker", "distinct-directory-ids", f.edit_meta(0, directory_id=DIRECTORY_ID), dirs=2,
          refuses={OLD: "meta.inconsistent"}),
    *each("zk-broker", "another-key-in-one-dir", f.edit_meta(1, managed_by="ansible"), dirs=2,
          refuses={OLD: "meta.inconsistent"}),
    *each("zk-broker", "id-from-meta", f.setting({"broker.id": None})),
    *each("zk-broker", "no-id-anywhere", f.setting({"broker.id": None}), f.remove_meta(),
          refuses="meta.orphaned-data"),
    *each("zk-broker", "new-dir-beside-the-data", f.moved_aside, refuses="meta.data-elsewhere"),
    *each("zk-broker combined", "version-2", f.edit_meta(version=2), refuses="meta.invalid"),
    *each("zk-broker", "id-with-trailing-space", f.edit_meta(broker_id="1 "), refuses="meta.invalid"),
    *each("combined", "id-with-trailing-space", f.edit_meta(node_id="1 "), refuses="meta.invalid"),
    *each("combined", "version-with-trailing-space", f.edit_meta(version="1 "),
          refuses={OLD: "meta.invalid"}),
    *each("zk-broker combined", "bad-unicode-escape", f.edit_meta(note="\\u12"), refuses="meta.invalid"),
    *each("zk-broker broker", "meta-is-a-directory", f.meta_is_directory(1), dirs=2,
          refuses="meta.unreadable"),
    *each("combined", "metadata-dir-unreadable", f.meta_is_directory(0), dirs=2, refuses="meta.unreadable"),

    *each(f"{ZK} broker", "other-cluster", f.edit_meta(cluster_id=OTHER_CLUSTER_ID),
          refuses="meta.cluster-id-mismatch"),
    *each("zk-broker combined", "cluster-differs-between-dirs", f.edit_meta(1, cluster_id=OTHER_CLUSTER_ID),
          dirs=2, cluster_id=None, refuses="meta.cluster-id-mismatch"),
    *each(f"{ZK} {KRAFT}", "other-node", f.other_node_id(), refuses="meta.node-id-mismatch"),
    *each("zk-broker combined", "node-differs-between-dirs", f.other_node_id(1), dirs=2,
          refuses="meta.node-id-mismatch"),
    *each("zk-broker combined", "duplicate-directory-id", f.edit_meta(directory_id=DIRECTORY_ID), dirs=2,
          refuses={NEW: "meta.duplicate-directory-id"}),
    *each("zk-broker combined", "reserved-directory-id", f.edit_meta(directory_id="AAAAAAAAAAAAAAAAAAAAAQ"),
          refuses={NEW: "meta.reserved-directory-id"}),
    *each("combined", "malformed-directory-id", f.edit_meta(directory_id="not-a-uuid"),
          refuses={NEW: "meta.invalid"}),

    *each(KRAFT, "unformatted", f.blank, refuses="meta.unformatted"),
    *each("broker combined", "new-jbod-dir", f.add_dir(), refuses="meta.unformatted"),
    *each("combined", "metadata-dir-unformatted", f.blank, f.setting({"metadata.log.dir": "{home}/m"}),
          refuses="meta.unformatted"),
    *each("combined", "no-meta", f.remove_meta(), refuses="meta.orphaned-data"),
    *each("combined", "only-the-tmp-file", f.rename("meta.properties", "meta.properties.tmp"),
          refuses="meta.orphaned-data"),
    *each(KRAFT, "version-0", f.meta_version(0), refuses={(K28,): "meta.version-unsupported"}),
    *each("combined", "mixed-versions", f.meta_version(0, 1), dirs=2,
          refuses={(K28,): "meta.version-unsupported"}),
    *each("broker", "version-0-with-node-id", f.edit_meta(version=0),
          refuses={(K28,): "meta.version-unsupported", (K36, K39, K44): "meta.missing-id"}),
    *each("combined", "zero-byte-meta", f.meta_text(""), only=(K36, K39, K44), refuses="meta.missing-id"),
    *each("combined", "no-cluster-id", f.edit_meta(cluster_id=None), refuses="meta.missing-id"),
    *each("combined", "no-node-id", f.edit_meta(node_id=None), refuses="meta.missing-id"),
    *each("combined", "bom-before-version",
          f.meta_text("\ufeffversion=1\nnode.id={id}\ncluster.id={cluster}\n"),
          only=(K36, K39, K44), refuses="meta.missing-id"),
    *each("combined", "other-separators-and-crlf",
          f.meta_text("! note\r\nversion : 1\r\nnode.id +0{id}\r\ncluster.\\\r\n  id={cluster}\r{directory}")),
    *each("combined", "leftover-tmp-file", f.write("meta.properties.tmp", b"version=7")),
    *each("migrated-broker", "version-1", V1, warns=BLOCKS, options=("--phase", "dual-write")),

    *each("migrating-broker migrated-broker", "healthy", gate="rollback"),
    *each("migrated-broker", "version-1", V1, gate="rollback", refuses=BLOCKS),
    *each("migrated-broker", "one-version-1-dir", f.meta_version(1, 1), dirs=2, gate="rollback", refuses=BLOCKS),
    *each("zk-broker", "healthy", gate="migrate", only=(K36, K39)),
    *each("migrating-broker", "version-1", V1, gate="migrate", refuses=BLOCKS),
]
