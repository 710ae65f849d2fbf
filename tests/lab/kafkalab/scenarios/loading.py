"""What a start loads besides the segments of current replicas, and where its recovery throws."""

import functools
import shutil

from .. import damage as d
from .. import encode
from .. import faults as f
from .. import volumes as v
from ..images import PAYMENTS
from ..nodes import HEX
from ..releases import K28, K36, K39, K44
from ..scenario import NEW, OLD, each

TOPIC_ID, CHECKPOINT = "layout.malformed-partition-metadata", "layout.malformed-checkpoint"
FOREIGN, DENIED = "layout.foreign-file", "access.not-writable"
DUPLICATE = "layout.duplicate-partition"
FAILS, DROPPED = "log.start-fails", "log.records-dropped"
TRANSACTIONS, OVERSIZED = "log.bad-transaction-index", "log.oversized-index"

FUTURE, DELETE, STRAY = (f"orders-0.{HEX}-{kind}" for kind in ("future", "delete", "stray"))
OLDER, ACTIVE = d.segment(100), d.segment(200)
TOO_SHORT = d.field(8, ">i", 3)
GARBAGE = b"\x7f" * 68
INDEX_LIMIT = "log.index.size.max.bytes"


def on(releases, title, *changes, **details):
    """In ZooKeeper mode on the old releases, and in KRaft mode on the new ones."""
    for mode, era in (("zk-broker", OLD), ("combined", NEW)):
        if only := tuple(release for release in releases if release in era):
            yield from each(mode, title, *changes, only=only, **details)


rooted = functools.partial(on, (K39,), needs_root=True)
transactional = functools.partial(
    on, (K39,), variant="transactions", trial="start-and-read-committed"
)


def crash(node):
    for folder in node.dirs:
        (folder / ".kafka_cleanshutdown").unlink()


def aside(name):
    """A copy of orders-0, in the other directory if there is one."""

    def change(node):
        source = node.partition()
        home = next((folder for folder in node.dirs if folder != source.parent), source.parent)
        shutil.copytree(source, home / name)

    return change


def move_was_assigned(node):
    """The controller already places the replica in the directory of its future copy."""
    source = node.partition()
    aside("orders-0")(node)
    source.rename(source.with_name(FUTURE))


def only_the_future_copy(node):
    node.partition().rename(node.partition().with_name(FUTURE))


def future_in_the_third_dir(node):
    taken = (node.partition().parent, node.partition(FUTURE).parent)
    (third,) = (folder for folder in node.dirs if folder not in taken)
    shutil.copytree(node.partition(), third / FUTURE)


def zero_tail(partition):
    return d.grow(d.segment(200, partition=partition), 4096)


def bad_checksum(partition, base=200):
    return d.in_batch(d.segment(base, partition=partition), 50, d.bad_checksum)


def owned_by_root(name):
    return lambda node: v.sh("chown", "-R", "0:0", f.locate(node, name))


def put(base, ending, content=b"", partition="orders-0"):
    return f.write(f"{partition}/{base:020}.{ending}", content)


def no(base, ending, partition="orders-0"):
    return d.delete(d.segment(base, ending, partition))


def swap(*bases):
    """What the cleaner leaves of these segments if it keeps every record."""

    def change(node):
        content = b"".join(d.segment(base)(node).read_bytes() for base in bases)
        put(bases[0], "log.swap", content)(node)

    return change


def swapped(base):
    return d.segment(base, "log.swap")


def with_aborts(*endings, edit=lambda path: path.unlink()):
    """Edits files of each segment that has a transaction index."""

    def change(node):
        for index in sorted(node.partition(f"{PAYMENTS}-0").glob("*.txnindex")):
            for ending in endings:
                edit(index.with_suffix(ending))

    return change


def copy_as_swap(path):
    shutil.copy(path, f"{path}.swap")


def overwrite(content):
    return lambda path: path.write_bytes(content)


def in_metadata(record):
    return lambda node: d.append_metadata(node, record, at=d.LONG_AGO)


def topic_limit(size):
    return in_metadata(encode.topic_config("orders", "segment.index.bytes", str(size)))


def limit(size):
    return f.setting({INDEX_LIMIT: size})


def repeat_last(count, after=b""):
    """Appends the last batches again. The ninth is the next that a recovery indexes."""

    def change(node):
        path = ACTIVE(node)
        content = path.read_bytes()
        path.write_bytes(content + after + content[list(d.batches(path))[-count].position :])

    return change


NEWER_AND_LOWER = encode.batch(250, [encode.record(b"x", key=b"k0")], 0, time=1_700_400_000_000)
BAD_EPOCHS = b"0\n1\n\n"

# fmt: off
SCENARIOS = [
    *on((K39, K44), "future-copy", aside(FUTURE), dirs=2),
    *on((K28, K44), "future-copy-with-empty-topic-id-file", aside(FUTURE), f.write(f"{FUTURE}/partition.metadata"),
        dirs=2, refuses=TOPIC_ID),
    *on((K36, K39), "future-copy-without-topic-id-file", aside(FUTURE), f.remove(f"{FUTURE}/partition.metadata"), dirs=2),
    *on((K39,), "future-copy-with-zero-tail", aside(FUTURE), zero_tail(FUTURE), dirs=2, refuses=FAILS),
    *on((K36, K39), "future-copy-cut-after-a-crash", aside(FUTURE), bad_checksum(FUTURE), crash, dirs=2,
        warns=DROPPED),
    *on((K39,), "assigned-future-copy", move_was_assigned, crash, dirs=2),
    *on(NEW, "assigned-future-copy-cut-after-a-crash", move_was_assigned, bad_checksum(FUTURE), crash, dirs=2,
        refuses=DROPPED),
    *on((K39,), "assigned-future-copy-with-bad-checksum", move_was_assigned, bad_checksum(FUTURE), dirs=2,
        options=("--deep",), refuses="log.corrupt-batch"),
    *on(NEW, "only-an-assigned-future-copy", only_the_future_copy, dirs=2),
    *on(NEW, "only-an-unassigned-future-copy", aside(FUTURE), f.remove("orders-0"), dirs=2, refuses="replica.missing"),
    *on(NEW, "future-copy-beside-its-replica", aside(FUTURE), refuses=DUPLICATE),
    *on((K39,), "future-copy-in-two-dirs", aside(FUTURE), future_in_the_third_dir, dirs=3, refuses=DUPLICATE),
    *on((K28, K39, K44), "deleted-copy-with-garbage-topic-id-file", aside(DELETE),
        f.write(f"{DELETE}/partition.metadata", b"junk"), refuses=TOPIC_ID),
    *on((K39,), "deleted-copy-without-topic-id-file", aside(DELETE), f.remove(f"{DELETE}/partition.metadata")),
    *on((K36, K44), "deleted-copy-with-malformed-epochs", aside(DELETE),
        f.write(f"{DELETE}/leader-epoch-checkpoint", BAD_EPOCHS), refuses=CHECKPOINT),
    *on((K39,), "deleted-copy-with-an-application-log", aside(DELETE), f.write(f"{DELETE}/server.log", b"x"),
        refuses=FOREIGN),
    *on((K28, K39, K44), "deleted-copy-with-zero-tail-and-oversized-index", aside(DELETE), zero_tail(DELETE),
        d.grow(d.segment(200, "index", DELETE), 8192)),
    *on((K39,), "deleted-copy-with-offset-below-its-segment-after-a-crash", aside(DELETE),
        d.in_batch(d.segment(200, partition=DELETE), 50, d.field(0, ">q", 5)), crash),
    *on((K39,), "deleted-copy-with-offset-below-its-segment-and-no-index", aside(DELETE),
        d.in_batch(d.segment(200, partition=DELETE), 50, d.field(0, ">q", 5)), no(200, "index", DELETE), refuses=FAILS),
    *on((K39,), "deleted-copy-with-garbage-transaction-index", aside(DELETE), put(100, "txnindex", GARBAGE, DELETE),
        refuses=TRANSACTIONS),
    *on((K39,), "stray-copy-with-empty-topic-id-file", aside(STRAY), f.write(f"{STRAY}/partition.metadata"),
        refuses=TOPIC_ID),
    *on((K36, K44), "stray-copy-with-zero-tail", aside(STRAY), zero_tail(STRAY), refuses=FAILS),
    *on(NEW, "stray-copy-cut-after-a-crash", aside(STRAY), bad_checksum(STRAY), zero_tail(STRAY),
        f.remove(f"{STRAY}/partition.metadata"), crash, warns=DROPPED),
    *rooted("deleted-copy-owned-by-root", aside(DELETE), v.unprivileged, owned_by_root(DELETE), refuses=DENIED),
    *rooted("stray-segment-owned-by-root", aside(STRAY), v.unprivileged, owned_by_root(f"{STRAY}/{0:020}.log"),
            refuses=DENIED),
    *rooted("future-copy-owned-by-root", aside(FUTURE), v.unprivileged, owned_by_root(FUTURE), dirs=2, refuses=DENIED),

    *on((K28, K36, K39, K44), "garbage-transaction-index", put(100, "txnindex", GARBAGE), refuses=TRANSACTIONS),
    *on((K39,), "garbage-transaction-index-after-a-crash", put(200, "txnindex", GARBAGE), crash, refuses=TRANSACTIONS),
    *on((K28, K44), "garbage-transaction-index-and-no-index", put(100, "txnindex", GARBAGE), no(100, "index")),
    *on((K39,), "garbage-transaction-index-and-no-segment", put(150, "txnindex", GARBAGE)),
    # Until it was read as 16 bits, only the version's high byte counted, and with its sign.
    *on(NEW, "transaction-index-of-version-1", put(100, "txnindex", encode.aborted_transaction(150, version=1)),
        refuses={(K44,): TRANSACTIONS}),
    *on(NEW, "transaction-index-of-a-negative-version", put(100, "txnindex", encode.aborted_transaction(150, version=-1)),
        refuses={(K44,): TRANSACTIONS}),
    *on((K44,), "transaction-index-with-part-of-an-entry",
        put(100, "txnindex", encode.aborted_transaction(150) + GARBAGE[:33])),
    *on((K44,), "transaction-index-of-zeros-before-garbage", put(100, "txnindex", bytes(34) + GARBAGE)),
    *on(NEW, "transaction-index-of-zeros-and-bad-checksum", put(100, "txnindex", bytes(34)), bad_checksum("orders-0", 100),
        refuses=DROPPED),
    *rooted("transaction-index-owned-by-root", put(100, "txnindex"), v.unprivileged,
            owned_by_root(f"orders-0/{100:020}.txnindex"), refuses=DENIED),
    *transactional("aborted-transactions"),
    *transactional("transaction-indexes-removed", with_aborts(".txnindex"), options=("--deep",), refuses=TRANSACTIONS),
    *transactional("transaction-indexes-cut-short", with_aborts(".txnindex", edit=overwrite(bytes(20))),
                   refuses=TRANSACTIONS),
    *transactional("transaction-indexes-removed-with-their-indexes", with_aborts(".txnindex", ".index")),
    *transactional("swap-without-its-transaction-index", with_aborts(".log", edit=copy_as_swap),
                   refuses=TRANSACTIONS),
    *transactional("swap-with-its-transaction-index", with_aborts(".log", ".txnindex", edit=copy_as_swap)),

    *on((K28, K36, K39, K44), "note-named-swap", f.write("orders-0/notes.swap"), refuses={(K36, *NEW): FOREIGN}),
    *on((K28,), "note-named-log-swap", f.write("orders-0/notes.log.swap"), refuses=FOREIGN),
    *on((K28, K44), "note-named-cleaned", f.write("orders-0/notes.cleaned"), refuses=FOREIGN),
    *on((K39,), "leftovers-of-the-cleaner", f.write("orders-0/notes.deleted"), f.write("orders-0/7.swap"),
        put(100, "log.deleted", GARBAGE), put(100, "log.cleaned", GARBAGE)),
    *on((K28, K39, K44), "swap-of-two-segments", swap(0, 100)),
    *on((K28, K39, K44), "empty-swap", put(100, "log.swap"), refuses=DROPPED),
    *on((K28, K36, K44), "swap-with-zero-tail", swap(100), d.grow(swapped(100), 4096), refuses={(K36, *NEW): FAILS}),
    *on((K39,), "swap-cut-short", swap(100), d.in_batch(swapped(100), 50, d.cut_inside), refuses=DROPPED),
    *on((K28, K39), "swap-with-bad-checksum", swap(100), d.in_batch(swapped(100), 50, d.bad_checksum), refuses=DROPPED),
    *on((K28, K39), "swaps-around-a-segment", swap(0), swap(200), refuses={NEW: DROPPED}),
    *on((K28, K44), "empty-swap-of-an-unfinished-cleaning", put(100, "log.swap"), put(100, "index.cleaned")),
    *on((K39,), "empty-swap-before-an-unfinished-cleaning", put(100, "log.swap"), put(200, "log.cleaned"), refuses=DROPPED),
    *on((K39,), "garbage-swap-of-a-transaction-index", put(100, "txnindex.swap", GARBAGE), refuses=TRANSACTIONS),

    # Each segment has 11 entries in each index: 88 and 132 bytes.
    *on((K28, K36, K39, K44), "oversized-index", d.grow(d.segment(200, "index"), 4104 - 88), refuses=OVERSIZED),
    *on((K39,), "index-oversized-by-less-than-an-entry", d.grow(d.segment(200, "index"), 4103 - 88)),
    *on((K39,), "oversized-index-of-an-old-segment", d.grow(d.segment(100, "index"), 8192)),
    *on((K36, K44), "oversized-index-after-a-crash", d.grow(d.segment(200, "index"), 8192), crash),
    *on((K39,), "oversized-index-removed", limit(144), no(200, "index"), d.grow(d.segment(200, "timeindex"), 8192)),
    *on((K39,), "index-limit-below-the-time-index", limit(131), refuses=OVERSIZED),
    *on((K39,), "index-limit-at-the-time-index", limit(132)),
    *on((K28, K39, K44), "recovery-fills-the-time-index", limit(143), crash, refuses=OVERSIZED),
    *on((K39,), "recovery-just-fits-the-time-index", limit(144), crash),
    *on(NEW, "topic-lowers-the-index-limit", topic_limit(96), refuses=OVERSIZED),
    *on(NEW, "topic-raises-the-index-limit", limit(96), topic_limit(4096)),
    *on(NEW, "cluster-default-raises-the-index-limit", limit(96),
        in_metadata(encode.default_broker_config(INDEX_LIMIT, "4096")), refuses=OVERSIZED),

    *on((K28, K36, K39, K44), "offsets-go-back-at-a-new-index-entry-after-a-crash", repeat_last(9), crash, refuses=DROPPED),
    *on((K39,), "offsets-go-back-between-index-entries-after-a-crash", repeat_last(8), crash),
    *on((K39,), "offsets-go-back-at-a-new-index-entry", repeat_last(9)),
    *on((K28, K39, K44), "offsets-go-back-and-no-index", repeat_last(9), no(200, "index"), refuses=FAILS),
    *on(NEW, "newest-timestamp-at-a-lower-offset-after-a-crash", repeat_last(1, after=NEWER_AND_LOWER), crash,
        refuses=DROPPED),
    *on((K28, K39, K44), "offset-below-its-segment-after-a-crash", d.in_batch(ACTIVE, 50, d.field(0, ">q", 5)), crash,
        refuses=FAILS),

    # Producer state is replayed from the newest snapshot, and a rebuilt segment drops later snapshots.
    *on((K28, K39, K44), "bad-length-after-a-segment-with-no-index", no(0, "index"), d.in_batch(OLDER, 50, TOO_SHORT),
        refuses=FAILS),
    *on((K39,), "bad-length-after-the-newest-producer-snapshot", no(300, "snapshot"), d.in_batch(ACTIVE, 20, TOO_SHORT),
        refuses=FAILS),
    *on((K39,), "bad-length-and-no-producer-snapshot-after-a-crash", no(200, "snapshot"), d.in_batch(OLDER, 50, TOO_SHORT),
        crash, refuses=FAILS),

    *rooted("partition-with-a-broken-inode", v.on_volume(), lambda node: v.clear_inode(node, "orders-0"),
            refuses="mount.failed"),
]
