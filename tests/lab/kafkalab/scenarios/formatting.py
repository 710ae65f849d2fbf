"""kafka-storage format, and the start that follows it."""

import functools

from .. import faults as f
from ..nodes import METADATA, OTHER_CLUSTER_ID
from ..scenario import NEW, OLD, each

formatting = functools.partial(each, gate="format")
IN_KRAFT, FOUNDING = ("--phase", "kraft"), ("--new-cluster",)


# fmt: off
SCENARIOS = [
    *formatting("combined", "new-cluster", f.new_cluster, options=FOUNDING),
    *formatting("combined", "sole-static-voter", f.new_cluster),
    *formatting("combined", "new-cluster-on-jbod", f.new_cluster, dirs=2, options=FOUNDING),
    *formatting("broker", "replacement", f.blank, options=IN_KRAFT),
    *formatting("migrated-broker", "replacement", f.blank, options=("--phase", "dual-write"),
                refuses="meta.version-blocks-rollback"),
    *formatting("migrated-broker", "new-jbod-dir", f.add_dir(), dirs=2, options=("-g", "--phase", "dual-write"),
                refuses="meta.version-blocks-rollback"),
    *formatting("zk-broker", "zookeeper-config", f.blank, refuses="meta.format-needs-kraft"),
    *formatting("combined controller", "already-formatted", refuses="meta.already-formatted"),
    *formatting("combined migrated-broker", "already-formatted-ignored", options=("-g",)),
    *formatting("combined", "new-jbod-dir", f.add_dir(), refuses="meta.already-formatted"),
    *formatting("combined", "new-jbod-dir-ignoring-formatted", f.add_dir(), options=("-g",)),
    *formatting("combined", "new-jbod-dir-with-other-cluster-id", f.add_dir(), options=("-g",),
                cluster_id=OTHER_CLUSTER_ID, refuses="meta.cluster-id-mismatch"),
    *formatting("combined", "ignoring-another-nodes-dir", f.other_node_id(), options=("-g",),
                refuses="meta.node-id-mismatch"),
    *formatting("combined", "ignoring-an-invalid-file", f.edit_meta(version=2), options=("-g",),
                refuses="meta.invalid"),
    *formatting("combined", "ignoring-a-zero-byte-file", f.meta_text(""), options=("-g",), only=NEW,
                refuses="meta.missing-id"),
    *formatting("combined", "over-partitions", f.remove_meta(), f.remove(METADATA), options=FOUNDING,
                cluster_id=OTHER_CLUSTER_ID, refuses="meta.orphaned-data"),
    *formatting("combined", "beside-the-data", f.moved_aside, options=FOUNDING, refuses="meta.data-elsewhere"),
    *formatting("combined", "cluster-id-no-uuid", f.new_cluster, options=FOUNDING, cluster_id="prod-cluster",
                only=OLD, refuses="meta.cluster-id-invalid"),
    *formatting("broker", "cluster-id-cut-short", f.blank, options=IN_KRAFT, cluster_id="MkU3OEVBNTcwNTJENDM2Q",
                only=NEW, refuses="meta.cluster-id-invalid"),
    *formatting("combined", "cluster-id-with-leading-dash", f.new_cluster, options=FOUNDING,
                cluster_id="-kU3OEVBNTcwNTJENDM2Qg"),
    *formatting("combined", "lost-and-found", f.new_cluster, f.mkdir("lost+found"), options=FOUNDING,
                refuses="layout.foreign-directory"),
    *formatting("combined", "log-dir-is-a-file", f.new_cluster, lambda node: node.dirs[0].touch(),
                options=FOUNDING, refuses="layout.not-a-directory"),
]
