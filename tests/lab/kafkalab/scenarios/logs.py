"""Damaged data logs, metadata logs and snapshots, and what the metadata says of this node."""

import functools
import shutil

from .. import damage as d
from .. import faults as f
from ..nodes import METADATA
from ..releases import K36, K39, K44
from ..scenario import NEW, each

OLDEST, OLDER, ACTIVE = d.segment(0), d.segment(100), d.segment(200)
FAILS, DROPPED, CORRUPT = "log.start-fails", "log.records-dropped", "log.corrupt-batch"
DAMAGED, SNAPSHOT = "log.metadata-damaged", "log.snapshot-damaged"
TOO_SHORT = d.field(8, ">i", 3)
LAST_SNAPSHOT = d.metadata_file(-1, "checkpoint")


def row(title, *changes, clean, crashed, recovery_point=200):
    """One row of the table: (rule or None, predicted effect or None) with and without the marker."""
    for variant, (rule, effect) in (("", clean), ("killed", crashed)):
        staged = [*changes, d.checkpoint("recovery-point", recovery_point)] if variant else changes
        for mode, releases in (("combined", NEW), ("zk-broker", (K36,))):
            yield from each(
                mode,
                f"{title}{variant and '-after-a-crash'}",
                *staged,
                variant=variant,
                only=releases,
                options=("--deep",),
                refuses=rule,
                predicts=effect,
            )


metadata = functools.partial(
    each, "combined", variant="snapshots", only=(K36, *NEW), trial="start-voter"
)


def only_snapshots(node):
    for path in node.metadata_log.glob("0*"):
        if path.suffix != ".checkpoint":
            path.unlink()


def drop_last_dir(node):
    shutil.rmtree(node.dirs[-1])
    node.use_dirs(*node.dirs[:-1])


def another_topics_id(node):
    (node.partition() / "partition.metadata").write_text(
        "version: 0\ntopic_id: YW5vdGhlci10b3BpYy1pZA"
    )


def leftover_partition(node):
    (node.dirs[0] / "gone-0").mkdir()
    (node.dirs[0] / "gone-0" / "partition.metadata").write_text(
        "version: 0\ntopic_id: YW5vdGhlci10b3BpYy1pZA"
    )


NOTHING, HEALTHY = (CORRUPT, "nothing"), (None, None)

# fmt: off
SCENARIOS = [
    *row("intact", clean=HEALTHY, crashed=HEALTHY),
    *row("half-written-batch", d.half_written_batch(ACTIVE), clean=NOTHING, crashed=(None, "cuts-tail")),
    *row("zero-tail", d.grow(ACTIVE, 4096), clean=(FAILS, "fails"), crashed=HEALTHY),
    *row("bad-length-after-the-last-index-entry", d.in_batch(ACTIVE, 98, TOO_SHORT), d.drop_last_index_entry,
         clean=(FAILS, "fails"), crashed=(DROPPED, "drops-records")),
    *row("bad-checksum-in-the-active-segment", d.in_batch(ACTIVE, 50, d.bad_checksum),
         clean=NOTHING, crashed=(DROPPED, "drops-records")),
    *row("bad-length-early-in-the-active-segment", d.in_batch(ACTIVE, 20, TOO_SHORT),
         clean=NOTHING, crashed=(DROPPED, "drops-records")),
    *row("bad-checksum-below-the-recovery-point", d.in_batch(OLDER, 50, d.bad_checksum), clean=NOTHING, crashed=NOTHING),
    *row("bad-length-below-the-recovery-point", d.in_batch(OLDER, 50, TOO_SHORT), clean=NOTHING, crashed=NOTHING),
    *row("bad-checksum-in-an-old-unflushed-segment", d.in_batch(OLDEST, 50, d.bad_checksum), recovery_point=0,
         clean=NOTHING, crashed=(DROPPED, "drops-records")),
    *row("bad-checksum-and-no-index", d.in_batch(OLDER, 50, d.bad_checksum), d.delete(d.segment(100, "index")),
         clean=(DROPPED, "drops-records"), crashed=(DROPPED, "drops-records")),
    *row("no-index", d.delete(d.segment(100, "index")), clean=HEALTHY, crashed=HEALTHY),
    *row("offset-goes-back-at-an-indexed-batch", d.offset_back_at_indexed_batch,
         clean=NOTHING, crashed=(DROPPED, "drops-records")),
    *row("offset-jumps-in-the-last-batch", d.in_batch(ACTIVE, -1, d.field(0, ">q", 299 + 65536)),
         clean=NOTHING, crashed=NOTHING),
    *row("unknown-magic", d.in_batch(ACTIVE, 50, d.field(16, ">b", 7)), clean=NOTHING, crashed=NOTHING),
    *row("last-index-entry-inside-a-batch", d.index_points_into_batch(200, -1, 70),
         clean=(DROPPED, "drops-records"), crashed=(None, "nothing")),
    *row("old-index-entry-inside-a-batch", d.index_points_into_batch(100, 2, 70),
         clean=(None, "nothing"), crashed=(None, "nothing")),
    *row("indexes-still-preallocated", d.grow(d.segment(200, "index"), 2400), d.grow(d.segment(200, "timeindex"), 2400),
         clean=HEALTHY, crashed=HEALTHY),
    *row("middle-segment-missing", d.delete_segment(OLDER),
         clean=("log.missing-segment", "nothing"), crashed=("log.missing-segment", "nothing")),
    *row("log-start-beyond-the-end", d.checkpoint("log-start", 400),
         clean=(DROPPED, "drops-records"), crashed=(DROPPED, "drops-records")),
    *each("zk-broker combined", "active-segment-missing", d.delete_segment(ACTIVE), refuses="log.missing-segment"),
    *each("combined", "committed-batches-missing-after-a-crash", d.delete_segment(ACTIVE), f.remove(".kafka_cleanshutdown"),
          d.checkpoint("recovery-point", 0), only=NEW, refuses="log.missing-segment"),
    *each("combined", "flushed-batches-missing", d.in_batch(ACTIVE, 90, d.cut_before), d.delete(d.segment(200, "index")),
          only=NEW, refuses="log.missing-segment"),
    *each("combined", "bad-checksum-in-the-recovery-range", d.in_batch(OLDEST, 50, d.bad_checksum),
          d.checkpoint("recovery-point", 0), variant="killed", only=NEW, refuses=DROPPED),

    *metadata("with-snapshots"),
    *metadata("metadata-tail-half-written", d.half_written_batch(d.metadata_file(-1)), predicts="cuts-tail"),
    *metadata("metadata-tail-of-zeros", d.grow(d.metadata_file(-1), 4096)),
    *metadata("metadata-checksum-after-the-snapshot", d.in_batch(d.metadata_file(-2), -1, d.bad_checksum),
              refuses=DAMAGED, predicts="drops-records"),
    *metadata("metadata-checksum-before-the-snapshot", d.in_batch(d.metadata_file(0), 1, d.bad_checksum),
              refuses=DAMAGED, predicts="drops-records"),
    *metadata("metadata-segment-missing", d.no_metadata_snapshots, d.delete_segment(d.metadata_file(1)),
              refuses=DAMAGED, predicts="nothing"),
    *metadata("no-snapshot-and-log-from-zero", d.no_metadata_snapshots),
    *metadata("no-snapshot-and-log-from-later", d.no_metadata_snapshots, d.delete_segment(d.metadata_file(0)),
              refuses=SNAPSHOT, predicts="fails"),
    *metadata("snapshot-and-no-log", only_snapshots, trial="start"),
    *metadata("snapshot-checksum", d.in_batch(LAST_SNAPSHOT, 1, d.bad_checksum), refuses=SNAPSHOT, predicts="fails"),
    *metadata("snapshot-empty", d.in_batch(LAST_SNAPSHOT, 0, d.cut_before), refuses=SNAPSHOT, predicts="fails"),
    *metadata("snapshot-with-zero-tail", d.grow(LAST_SNAPSHOT, 4096), refuses=SNAPSHOT, predicts="fails"),
    *metadata("snapshot-cut-short", d.in_batch(LAST_SNAPSHOT, 1, d.cut_inside), refuses=SNAPSHOT),
    *metadata("older-snapshot-damaged", f.write(f"{METADATA}/{1:020}-{1:010}.checkpoint", b"junk" * 30),
              predicts="nothing"),
    *metadata("snapshot-backup", f.write(f"{METADATA}/backup.checkpoint"), refuses=SNAPSHOT, predicts="fails"),
    *metadata("snapshot-being-fetched", f.write(f"{METADATA}/{9:020}-{1:010}-77.checkpoint.part", b"junk")),
    *each("broker", "metadata-checksum", d.in_batch(d.metadata_file(0), 2, d.bad_checksum), only=NEW, warns=DAMAGED),
    *each("broker", "metadata-log-gone", f.remove(METADATA), only=NEW),
    *each("combined", "metadata-log-gone", f.remove(METADATA), only=NEW, refuses="replica.stray"),
    *each("broker", "bootstrap-checkpoint-damaged", lambda node: d.flip(node.dirs[0] / "bootstrap.checkpoint", 70),
          only=(K36, K39), refuses=SNAPSHOT),
    *each("combined", "no-quorum-state", f.remove(f"{METADATA}/quorum-state"), only=(K36, *NEW)),
    *each("combined", "empty-quorum-state", f.write(f"{METADATA}/quorum-state"), only=NEW, refuses="quorum.damaged-state"),
    *each("combined", "empty-quorum-state", f.write(f"{METADATA}/quorum-state"), only=(K36,), warns="quorum.damaged-state"),

    *each("controller", "static-quorum-without-voters", lambda node: node.with_dynamic_quorum(), only=NEW,
          refuses="quorum.no-voters"),
    *each("broker", "voter-list-changed",
          f.setting({"controller.quorum.voters": "100@127.0.0.1:19100,101@127.0.0.1:19101"}), only=(K36, *NEW),
          refuses={(K36,): "quorum.voters-changed"}, warns="quorum.even-voters"),
    *each("combined", "voter-with-another-directory-id", f.edit_meta(directory_id="ZGlyZWN0b3J5LW51bWJlcg"),
          variant="dynamic", only=NEW, refuses="quorum.directory-id-mismatch"),
    *each("combined", "downgraded-below-its-metadata", f.run_on(K36), only=(K39,), refuses="quorum.unsupported-version"),
    *each("combined", "downgraded-below-its-metadata", f.run_on(K39), only=(K44,), refuses="quorum.unsupported-version"),
    *each("combined", "upgraded", f.run_on(K44), only=(K36, K39)),
    *each("broker combined", "jbod-dir-dropped", drop_last_dir, dirs=2, only=NEW, refuses="replica.missing"),
    *each("broker", "jbod-dir-dropped-behind-damaged-metadata", drop_last_dir,
          d.in_batch(d.metadata_file(0), 2, d.bad_checksum), dirs=2, only=NEW, refuses="replica.missing"),
    *each("combined", "partition-deleted-by-hand", f.remove("orders-0"), only=(K36, *NEW), refuses="replica.missing"),
    # On 3.9 a race decides whether the partitions get a leader.
    *each("combined", "directory-id-lost", f.edit_meta(directory_id=None), only=(K44,), refuses="replica.wrong-directory"),
    *each("combined", "last-copy-has-another-topic-id", another_topics_id, only=(K36, *NEW), refuses="replica.stray"),
    *each("combined", "leftover-of-a-deleted-topic", leftover_partition, only=(K36, *NEW), warns="replica.stray"),
]
