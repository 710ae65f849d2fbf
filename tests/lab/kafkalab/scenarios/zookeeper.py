"""ZooKeeper's start-up table."""

import functools
import os
import shutil
from pathlib import Path

from .. import damage as d
from .. import faults as f
from ..ensemble import run_as
from ..images import RAISED_LIMIT
from ..nodes import CLUSTER_ID
from ..releases import ZK34, ZK35, ZK38, ZK39
from ..scenario import AS_KAFKA_DOES, each

standalone = functools.partial(each, "zookeeper")
quorum = functools.partial(each, "zookeeper", variant="quorum")
LOST, LOG, SNAPSHOT = (
    "zookeeper.lost-transactions",
    "zookeeper.damaged-log",
    "zookeeper.damaged-snapshot",
)
MISPLACED, EPOCH, MYID = "zookeeper.misplaced-files", "zookeeper.bad-epoch", "zookeeper.bad-myid"
FAILS, LOSES = {"predicts": "fails"}, {"refuses": LOST, "predicts": "drops-records"}
NO_SNAPSHOTS, NO_LOGS = (
    d.on_zookeeper("snapshot", None, Path.unlink),
    d.on_zookeeper("log", None, Path.unlink),
)
TRUST_EMPTY = f.setting({"snapshot.trust.empty": "true"})
CURRENT, ACCEPTED = "data/version-2/currentEpoch", "data/version-2/acceptedEpoch"


def corrupt(path):
    d.flip(path, path.stat().st_size // 2)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


def bad_checksum(path, position, size):
    d.flip(path, position + size - 5)


def logs_to(folder, move=shutil.move):
    def change(node):
        for path in d.zookeeper_files(node, "log"):
            move(path, node.home / folder)

    return change


def one_more_log(content):
    def change(node):
        header = d.zookeeper_files(node, "log")[0].read_bytes()[:16]
        (node.txn / "version-2" / "log.200").write_bytes(content(header))

    return change


def log_dir_is_a_link(node):
    logs_to("data/version-2")(node)
    shutil.rmtree(node.txn)
    node.txn.symlink_to(node.data)


def run(release=ZK38, options=""):
    return lambda node: run_as(node, release, options)


def dynamic(*lines):
    """Moves the members to a dynamic file with these lines."""

    def change(node):
        path = node.home / "zoo.cfg.dynamic.100000000"
        path.write_text("".join(f"{line}\n" for line in lines))
        node.set({"server.1": None, "dynamicConfigFile": path})

    return change


def limit_around_the_longest(release, spare):
    """The server then reads `spare` bytes more than the longest transaction has."""

    def change(node):
        longest = max(size - 13 for _, size in d.transactions(d.zookeeper_files(node, "log")[-1]))
        options = (
            f"-Djute.maxbuffer={longest - 1024 + spare} -Dzookeeper.jute.maxbuffer.extrasize=1"
        )
        run_as(node, release, options)

    return change


INVALID = {"refuses": "config.invalid-value"}
# Their logs name a limit and no storage cause; test_zookeeper_start.py holds `diagnose` against them.
OVER_THE_LIMIT = {"refuses": AS_KAFKA_DOES}
MEMBER, OBSERVER = "127.0.0.1:2881:3881", "127.0.0.1:2882:3882:observer"
TWO_ADDRESSES = f.setting({"server.1": f"{MEMBER}|127.0.0.2:2881:3881"})
EMPTY_LOG, DIGESTS_OFF = one_more_log(lambda header: b""), f.setting({"digest.enabled": "false"})
SECOND_EPOCH_GONE = (
    d.on_zookeeper("snapshot", -1, Path.unlink),
    d.on_zookeeper("log", 1, Path.unlink),
)
ONLY_SNAPSHOT_0 = (d.on_zookeeper("snapshot", -1, Path.unlink),) * 2

# fmt: off
SCENARIOS = [
    *(s for variant in ("", "quorum", "gz", "snappy") for s in standalone(f"healthy-{variant or 'plain'}", variant=variant)),
    *standalone("one-directory", logs_to("data/version-2"), f.setting({"dataLogDir": None}), warns="disk.txn-log-shared"),
    *standalone("logs-and-no-snapshot", NO_SNAPSHOTS, refuses="zookeeper.no-snapshot", **FAILS),
    *standalone("no-snapshot-but-trusted", NO_SNAPSHOTS, TRUST_EMPTY),
    *standalone("no-snapshot-trusted-and-purged", NO_SNAPSHOTS, TRUST_EMPTY, d.on_zookeeper("log", 0, Path.unlink), **LOSES),
    *standalone("dirs-swapped", f.setting({"dataDir": "{home}/txn", "dataLogDir": "{home}/data"}), refuses=MISPLACED, **FAILS),
    *standalone("old-logs-left-in-data-dir", logs_to("data/version-2"), refuses=MISPLACED, **FAILS),
    *standalone("old-logs-only-copied", logs_to("data/version-2", shutil.copy), refuses=MISPLACED, **FAILS),
    *standalone("log-dir-is-a-link-to-data-dir", log_dir_is_a_link, refuses=MISPLACED, **FAILS),
    *standalone("logs-outside-version-2", logs_to("txn"), **LOSES),
    *standalone("log-dir-removed-from-the-config", f.setting({"dataLogDir": None}), **LOSES),
    *standalone("log-dir-key-mistyped", f.setting({"dataLogDir": None, "datalogdir": "{home}/txn"}),
                warns="config.ignored-key", **LOSES),
    *standalone("logs-gone", NO_LOGS, **LOSES),
    *standalone("no-version-2", f.remove("data/version-2", "txn/version-2"), options=("-t", CLUSTER_ID),
                refuses="zookeeper.empty-database"),
    *standalone("newest-log-zero-length", one_more_log(lambda header: b""), refuses=LOG, **FAILS),
    *standalone("opened-log-zero-length", d.on_zookeeper("log", 1, empty), refuses=LOG, **FAILS),
    *standalone("unopened-log-zero-length", d.on_zookeeper("log", 0, empty), predicts="nothing"),
    *standalone("newest-log-only-a-header", one_more_log(lambda header: header)),
    *standalone("newest-log-all-zeros", one_more_log(lambda header: bytes(4096)), refuses=LOG, **FAILS),
    *standalone("checksum-mid-log", d.in_transaction(-1, 50, bad_checksum), refuses=LOG, **FAILS),
    *standalone("checksum-in-the-last-entry", d.in_transaction(-1, -1, bad_checksum), refuses=LOG, **FAILS),
    *standalone("checksum-covered-by-the-snapshot", d.in_transaction(1, 50, bad_checksum), refuses=LOG, **FAILS),
    *standalone("checksum-in-an-unopened-log", d.in_transaction(0, 50, bad_checksum), predicts="nothing"),
    *standalone("absurd-entry-length", d.in_transaction(-1, 50, lambda path, at, _: d.patch(path, at + 8, b"\x7f")),
                refuses=LOG, **FAILS),
    *standalone("tail-cut", d.in_transaction(-1, -1, lambda path, at, size: os.truncate(path, at + size - 9)),
                predicts="cuts-tail"),
    *standalone("tail-ends-in-zeros", d.in_transaction(-1, -1, lambda path, at, size: d.patch(path, at + size - 9, bytes(9))),
                predicts="cuts-tail"),
    *standalone("end-marker-damaged-mid-log", d.in_transaction(-1, 50, lambda path, at, size: d.flip(path, at + size - 1)),
                **LOSES),
    *standalone("zeroed-sector-mid-log", d.in_transaction(-1, 50, lambda path, at, _: d.patch(path, at, bytes(512))), **LOSES),
    *standalone("needed-middle-log-missing", d.on_zookeeper("snapshot", -1, Path.unlink),
                d.on_zookeeper("log", 1, Path.unlink), **LOSES),
    *(s for harm in (corrupt, cut_short, empty) for s in
      standalone(f"newest-snapshot-{harm.__name__}", d.on_zookeeper("snapshot", -1, harm), warns=SNAPSHOT, predicts="nothing")),
    *(s for variant in ("gz", "snappy") for s in
      standalone(f"newest-{variant}-snapshot-cut", d.on_zookeeper("snapshot", -1, cut_short), variant=variant, warns=SNAPSHOT)),
    *standalone("newest-snapshot-corrupt-and-older-logs-gone", d.on_zookeeper("snapshot", -1, corrupt),
                d.on_zookeeper("log", 0, Path.unlink), d.on_zookeeper("log", 0, Path.unlink), **LOSES),
    *standalone("every-snapshot-corrupt", d.on_zookeeper("snapshot", None, corrupt), refuses="zookeeper.no-snapshot", **FAILS),
    *standalone("every-snapshot-cut", d.on_zookeeper("snapshot", None, cut_short), refuses="zookeeper.no-snapshot", **FAILS),
    *standalone("every-snapshot-cut-and-no-logs", d.on_zookeeper("snapshot", None, cut_short), NO_LOGS, **LOSES),

    *standalone("note-named-like-a-log-in-data-dir", f.write("data/version-2/log.old"), refuses=MISPLACED, **FAILS),
    *standalone("note-named-like-a-log-beside-the-logs", f.write("txn/version-2/log.old")),
    *standalone("log-is-a-directory", f.replace_with(os.mkdir, "txn/version-2/log.d3"), refuses="log.read-error"),
    *quorum("log-of-a-whole-epoch-missing", d.on_zookeeper("snapshot", -1, corrupt), d.on_zookeeper("log", 1, Path.unlink),
            **LOSES),
    *quorum("log-cut-before-a-new-epoch", d.on_zookeeper("snapshot", -1, Path.unlink),
            d.in_transaction(1, 50, lambda path, at, _: os.truncate(path, at + 20)), refuses=LOST),
    *quorum("current-epoch-behind", f.write(CURRENT, b"1"), refuses=EPOCH),
    *standalone("current-epoch-ignored", f.write(CURRENT, b"")),
    *quorum("current-epoch-behind-with-tmp", f.rename(CURRENT, "currentEpoch.tmp"), f.write(CURRENT, b"1")),
    *quorum("accepted-epoch-behind", f.write(ACCEPTED, b"1"), refuses=EPOCH),
    *quorum("epoch-file-empty", f.write(CURRENT), refuses=EPOCH),
    *quorum("epoch-files-missing", f.remove(CURRENT, ACCEPTED)),
    *quorum("myid-missing", f.remove("data/myid"), refuses=MYID),
    *quorum("myid-with-crlf", f.write("data/myid", b"1\r\n")),
    *quorum("myid-with-a-space", f.write("data/myid", b"1 \n"), refuses=MYID),
    *standalone("myid-placeholder", f.write("data/myid", b"replace this text\n"), refuses=MYID),
    *quorum("myid-not-a-member", f.write("data/myid", b"7"), refuses=MYID),
    *quorum("no-init-limit", f.setting({"initLimit": None}), refuses="config.invalid-value"),
    *standalone("comment-after-a-number", f.setting({"tickTime": "500 # ms"}), refuses="config.invalid-value"),
    *standalone("fsync-off", f.setting({"forceSync": "no"}), warns="zookeeper.no-fsync"),
    *standalone("fsync-off-by-an-option", run(options="-Dzookeeper.forceSync=no"), warns="zookeeper.no-fsync"),
    *standalone("entry-length-of-minus-one", d.in_transaction(-1, 50, lambda path, at, _: d.patch(path, at + 8, b"\xff" * 4)),
                refuses=LOG, **FAILS),

    *quorum("no-election-port", f.setting({"server.1": "127.0.0.1:2881"}), **INVALID),
    *quorum("space-after-the-election-port", f.setting({"server.1": f"{MEMBER} "}), **INVALID),
    *quorum("members-in-a-dynamic-file", dynamic(f"server.1={MEMBER}:participant;127.0.0.1:2181")),
    *quorum("member-beside-the-dynamic-file", dynamic(f"server.1={MEMBER}"), f.setting({"server.1": MEMBER}), **INVALID),
    *quorum("version-in-the-dynamic-file", dynamic(f"server.1={MEMBER}", "version=100000000"), **INVALID),
    *quorum("empty-dynamic-file", dynamic(), **INVALID),
    *quorum("no-members", f.setting({"server.1": None}), f.remove("data/myid"), **INVALID),
    *quorum("several-addresses", run(), TWO_ADDRESSES, **INVALID),
    *quorum("several-addresses-enabled-in-the-file", run(), TWO_ADDRESSES, f.setting({"multiAddress.enabled": "true"}), **INVALID),
    *quorum("several-addresses-enabled", run(options="-Dzookeeper.multiAddress.enabled=true"), TWO_ADDRESSES),
    *quorum("one-voter-and-an-observer", f.setting({"server.2": OBSERVER, "standaloneEnabled": None}), **INVALID),
    *quorum("one-voter-and-an-observer-as-an-ensemble", f.setting({"server.2": OBSERVER})),

    *(s for what in ("transaction", "znode") for s in (
        *standalone(f"large-{what}", run(), variant=f"large-{what}", **OVER_THE_LIMIT),
        *standalone(f"large-{what}-and-a-raised-limit", run(options=RAISED_LIMIT), variant=f"large-{what}"))),
    *standalone("limit-raised-in-the-file", run(), f.setting({"jute.maxbuffer": 4000000}), variant="large-transaction", **OVER_THE_LIMIT),
    *standalone("limit-raised-with-a-unit-of-size", run(options="-Djute.maxbuffer=4M"), variant="large-transaction", **OVER_THE_LIMIT),
    *standalone("limit-raised-in-hex", run(options="-Djute.maxbuffer=0x200000"), variant="large-transaction"),
    *standalone("extra-size-raised-in-the-file", run(), f.setting({"jute.maxbuffer.extrasize": 4000000}), variant="large-transaction"),
    *standalone(f"limit-doubles-not-on-{ZK34}", run(ZK34, "-Djute.maxbuffer=0x200000"), variant="large-transaction", **OVER_THE_LIMIT),
    *(s for release in (ZK34, ZK38, ZK39) for s in (
        *standalone(f"transaction-at-the-limit-on-{release}", limit_around_the_longest(release, 0), variant="large-transaction"),
        *standalone(f"transaction-a-byte-over-on-{release}", limit_around_the_longest(release, -1), variant="large-transaction",
                    **OVER_THE_LIMIT))),
    *standalone("limit-overflows", run(options="-Djute.maxbuffer=1073741824"), **OVER_THE_LIMIT),
    *standalone(f"limit-is-capped-on-{ZK39}", run(ZK39, "-Djute.maxbuffer=1073741824")),

    *(s for release in (ZK34, ZK39) for s in standalone(f"healthy-on-{release}", run(release), variant=release)),
    *standalone(f"no-snapshot-on-{ZK34}", run(ZK34), NO_SNAPSHOTS, variant=ZK34),
    *standalone(f"no-snapshot-and-purged-on-{ZK34}", run(ZK34), NO_SNAPSHOTS, d.on_zookeeper("log", 0, Path.unlink), variant=ZK34, **LOSES),
    *standalone(f"upgraded-from-{ZK34}-with-no-snapshot", run(ZK35), NO_SNAPSHOTS, variant=ZK34, refuses="zookeeper.no-snapshot", **FAILS),
    *standalone("no-snapshot-trusted-by-an-option", run(options="-Dzookeeper.snapshot.trust.empty=true"), NO_SNAPSHOTS),
    *standalone("no-snapshot-and-the-file-beats-the-option", run(options="-Dzookeeper.snapshot.trust.empty=true"), NO_SNAPSHOTS,
                f.setting({"snapshot.trust.empty": "false"}), refuses="zookeeper.no-snapshot", **FAILS),
    *standalone(f"myid-placeholder-on-{ZK34}", run(ZK34), f.write("data/myid", b"replace this text\n"), variant=ZK34),
    *standalone(f"compressed-snapshots-on-{ZK35}", run(ZK35), variant="gz", refuses="zookeeper.no-snapshot", **FAILS),
    *standalone(f"newest-log-zero-length-on-{ZK34}", run(ZK34), EMPTY_LOG, variant=ZK34, refuses=LOG, **FAILS),
    *standalone(f"newest-log-zero-length-on-{ZK39}", run(ZK39), EMPTY_LOG, variant=ZK39),
    *quorum(f"newest-log-zero-length-in-a-quorum-on-{ZK39}", run(ZK39), lambda node: (node.txn / "version-2/log.400000001").touch()),
    *standalone(f"opened-log-zero-length-on-{ZK39}", run(ZK39), d.on_zookeeper("log", 1, empty), variant=ZK39, refuses=LOG, **FAILS),
    *quorum(f"current-epoch-behind-with-tmp-on-{ZK35}", run(ZK35), f.rename(CURRENT, "currentEpoch.tmp"), f.write(CURRENT, b"1"),
            refuses=EPOCH),
    *standalone("directories-are-not-created", run(options="-Dzookeeper.datadir.autocreate=false"), f.remove("data/version-2", "txn/version-2"),
                refuses="zookeeper.empty-database"),
    *standalone("digests-turned-off", run(), DIGESTS_OFF),
    *standalone(f"digests-turned-off-on-{ZK39}", run(ZK39), DIGESTS_OFF, variant=ZK39, refuses="zookeeper.digests-turned-off"),

    *quorum("a-whole-epoch-and-its-snapshot-missing", *SECOND_EPOCH_GONE, **LOSES),
    *quorum("the-first-epoch-missing", *ONLY_SNAPSHOT_0, d.on_zookeeper("log", 0, Path.unlink), **LOSES),
    *quorum("every-epoch-replayed", *ONLY_SNAPSHOT_0),
]
