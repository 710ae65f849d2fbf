"""What a log directory may and may not hold."""

import os

from .. import damage as d
from .. import faults as f
from ..nodes import HEX, METADATA
from ..releases import K28, K36, K39
from ..scenario import NEW, each

BOTH = "zk-broker combined"
FOREIGN, CHECKPOINT = "layout.foreign-directory", "layout.malformed-checkpoint"
RECOVERY = "recovery-point-offset-checkpoint"
TOPIC_ID_FILE = "orders-0/partition.metadata"
ACTIVE = f"orders-0/{200:020}"


def nested(node):
    node.use_dirs(node.dirs[0], node.dirs[1].rename(node.dirs[0] / "inner"))


def reordered(node):
    node.use_dirs(*reversed(node.dirs))


def through_link(node):
    node.use_dirs(node.home / "link")


# fmt: off
SCENARIOS = [
    *each(BOTH, "lost-and-found", f.mkdir("lost+found"), refuses=FOREIGN),
    *each("controller", "lost-and-found", f.mkdir("lost+found")),
    *each("zk-broker", "hidden-directory", f.mkdir(".snapshot"), refuses=FOREIGN),
    *each("combined", "partition-backup", f.mkdir("orders-0.bak"), refuses=FOREIGN),
    *each("zk-broker", "malformed-delete-suffix", f.mkdir("orders-0-delete"), refuses=FOREIGN),
    *each("zk-broker", "stray-directory", f.mkdir(f"gone-0.{HEX}-stray"), refuses={(K28,): FOREIGN}),
    *each("zk-broker", "remote-index-cache", f.mkdir("remote-log-index-cache"), refuses={(K28,): FOREIGN}),
    *each("zk-broker", "directory-that-parses", f.mkdir("backup-2024")),
    *each(BOTH, "plain-files", f.write("notes.txt", b"x"), f.write("core.1234")),
    *each(BOTH, "copy-queued-for-deletion", f.copy_to_other_dir("orders-0", f".{HEX}-delete"), dirs=2),
    *each("zk-broker", "future-replica", f.copy_to_other_dir("orders-0", f".{HEX}-future"), dirs=2),
    *each(BOTH, "partition-in-two-dirs", f.copy_to_other_dir("orders-0"), dirs=2,
          refuses="layout.duplicate-partition"),
    *each(BOTH, "application-log-in-a-partition", f.write("orders-0/server.log", b"x"),
          refuses="layout.foreign-file"),
    *each("combined", "note-in-a-partition", f.write("orders-0/README", b"x")),

    *each("zk-broker", "same-dir-twice", f.setting({"log.dirs": "{dirs},{dirs}"}), refuses="layout.duplicate-dir"),
    *each("combined", "same-dir-twice", f.setting({"log.dirs": "{dirs},{dirs}"}),
          refuses={(K28, K36, K39): "layout.duplicate-dir"}),
    *each(BOTH, "same-dir-through-a-link", f.link_dir, f.setting({"log.dirs": "{dirs},{home}/link"}),
          refuses="layout.duplicate-dir"),
    *each("combined", "metadata-dir-with-trailing-slash", f.setting({"metadata.log.dir": "{dirs}/"}),
          refuses="layout.duplicate-dir"),
    *each(BOTH, "log-dir-is-a-link", f.link_dir, through_link),
    *each("zk-broker", "new-dir-beside-a-linked-one", f.link_dir, through_link, f.add_dir(), only=(K39,)),
    *each(BOTH, "nested-dirs", nested, dirs=2, refuses="layout.nested-dir"),
    *each("zk-broker", "log-dir-is-a-file", f.add_dir(create=False), lambda node: node.dirs[1].touch(),
          refuses="layout.not-a-directory"),
    *each("broker combined", "dirs-reordered", reordered, dirs=2, refuses="layout.misplaced-metadata-log"),
    *each("zk-broker", "leftover-metadata-log", f.mkdir(METADATA), only=(K36, K39)),

    *each(BOTH, "zero-length-checkpoints", f.write(RECOVERY), f.write("replication-offset-checkpoint")),
    *each("combined", "no-checkpoints", f.remove(RECOVERY, "log-start-offset-checkpoint")),
    *each(BOTH, "checkpoint-of-nuls", f.write(RECOVERY, bytes(64)), refuses=CHECKPOINT),
    *each("combined", "checkpoint-with-wrong-count", f.write("log-start-offset-checkpoint", b"0\n2\norders 0 0\n"),
          refuses=CHECKPOINT),
    *each("combined", "checkpoint-with-only-a-version", f.write(RECOVERY, b"0\n")),
    *each(BOTH, "high-watermarks-of-another-version", f.write("replication-offset-checkpoint", b"1\n0\n"),
          refuses=CHECKPOINT),
    *each("combined", "checkpoint-with-a-bad-number", f.write(RECOVERY, b"0\n1\norders zero 0\n"),
          refuses={(K28,): CHECKPOINT}),
    *each("combined", "high-watermarks-with-a-bad-number",
          f.write("replication-offset-checkpoint", b"0\n1\norders 0 x\n"), refuses=CHECKPOINT),
    *each("combined", "malformed-cleaner-checkpoint", f.write("cleaner-offset-checkpoint", b"junk\n"),
          refuses=CHECKPOINT),
    *each(BOTH, "malformed-epoch-checkpoint", f.write("orders-0/leader-epoch-checkpoint", b"0\n1\n\n"),
          refuses=CHECKPOINT),
    *each(BOTH, "topic-id-file-of-nuls", f.write(TOPIC_ID_FILE, bytes(43)),
          refuses="layout.malformed-partition-metadata"),
    *each(BOTH, "zero-length-topic-id-file", f.write(TOPIC_ID_FILE), refuses="layout.malformed-partition-metadata"),
    *each("zk-broker", "no-topic-id-file", f.remove(TOPIC_ID_FILE), only=(K36, K39)),
    *each("combined", "no-topic-id-file", f.remove(TOPIC_ID_FILE), only=(K36, *NEW), refuses={NEW: "layout.missing-topic-id"}),

    *each("controller combined", "empty-topic-id-file-in-the-metadata-log", f.write(f"{METADATA}/partition.metadata"),
          refuses={(K36, *NEW): "layout.malformed-partition-metadata"}),
    *each("broker", "another-topic-id-in-the-metadata-log",
          f.write(f"{METADATA}/partition.metadata", b"version: 0\ntopic_id: YW5vdGhlci10b3BpYy1pZA"),
          only=(K36, *NEW), refuses="layout.malformed-partition-metadata"),
    *each("combined", "index-is-a-fifo", f.replace_with(os.mkfifo, f"{ACTIVE}.index"), refuses="layout.foreign-file"),
    *each("combined", "segment-is-a-link-loop", f.replace_with(f.link_loop, f"{ACTIVE}.log"), refuses="layout.foreign-file"),
    *each("combined", "segment-of-3-gibibytes", d.grow(d.segment(100), 3 << 30), refuses="layout.foreign-file"),
    *each("combined", "lock-is-a-directory", f.replace_with(os.mkdir, ".lock"), refuses="layout.lock-unsupported"),
    *each(BOTH, "lock-held", f.hold_lock, refuses="layout.lock-held"),
    *each("controller", "lock-held", f.hold_lock, refuses={(K36, *NEW): "layout.lock-held"}),
    *each(BOTH, "lock-file-left-by-a-crash", f.write(".lock")),
]
