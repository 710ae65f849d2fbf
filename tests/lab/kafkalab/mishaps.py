"""What the generator can do to a node: faults and harmless oddities, placed by chance."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from . import damage as d
from . import faults as f
from .nodes import HEX, OTHER_CLUSTER_ID

CHECKPOINTS = [
    f"{name}-offset-checkpoint" for name in ("recovery-point", "log-start", "replication")
]


@dataclass(frozen=True)
class Mishap:
    name: str
    apply: Callable  # of the node, and a random.Random
    fits: Callable  # of the mode, the release and the number of directories


KAFKA, ZOOKEEPER = [], []


def mishap(pool, fits=lambda mode, release, dirs: True):
    def register(function):
        pool.append(Mishap(function.__name__.replace("_", "-"), function, fits))
        return function

    return register


def on_broker(mode, _release, _dirs):
    return not mode.endswith("controller")


def on_jbod(mode, release, dirs):
    return on_broker(mode, release, dirs) and dirs > 1


def with_metadata(mode, release, _dirs):
    """The node's own disk says what it should hold."""
    return mode not in ("zk-broker", "migrating-broker") and release.line >= (3, 3)


def on_kraft_broker(*node):
    return on_broker(*node) and with_metadata(*node)


def some_dir(node, chance):
    return chance.randrange(len(node.dirs))


def some_partition(node, chance):
    return f.locate(node, f"orders-{chance.randrange(3)}")


def some_segment(node, chance, ending="log", bases=(0, 100, 200)):
    return some_partition(node, chance) / f"{chance.choice(bases):020}.{ending}"


def flip_any_bit(path, chance, end=None):
    d.flip(path, chance.randrange(end or path.stat().st_size), 1 << chance.randrange(8))


def spoil(path, chance):
    """What a crash or a bad disk makes of a small file."""
    size = path.stat().st_size
    chance.choice(
        [
            lambda: os.truncate(path, 0),
            lambda: os.truncate(path, chance.randrange(size + 1)),
            lambda: path.write_bytes(bytes(size)),
            lambda: os.truncate(path, size + 16),
            lambda: size and flip_any_bit(path, chance),
        ]
    )()


@mishap(KAFKA)
def config_respelled(node, chance):
    separator, ending = chance.choice(["=", " = ", ": ", " "]), chance.choice(["\r\n", "\r", " \n"])
    node.edit_text = lambda text: "log.dirs=/overridden\n" + "".join(
        line.replace("=", separator, 1) + ending for line in text.splitlines()
    )


@mishap(KAFKA)
def dirs_respelled(node, chance):
    ending = chance.choice(["", "/", "/."])
    node.set({"log.dirs": chance.choice([",", " , "]).join(f"{d}{ending}" for d in node.dirs)})


@mishap(KAFKA)
def dir_behind_a_link(node, chance):
    folder = node.dirs[some_dir(node, chance)]
    folder.symlink_to(folder.rename(node.home / "real"))


@mishap(KAFKA, on_jbod)
def dirs_reordered(node, chance):
    if node.roles and chance.random() < 0.5:
        node.set({"metadata.log.dir": node.dirs[0]})
    node.use_dirs(*node.dirs[1:], node.dirs[0])


@mishap(KAFKA, lambda mode, release, _: mode != "migrating-broker" or release.line >= (3, 7))
def blank_dir_added(node, chance):
    f.add_dir(create=chance.random() < 0.5)(node)


@mishap(KAFKA, lambda *node: on_jbod(*node) and with_metadata(*node))
def dir_dropped(node, _chance):
    shutil.rmtree(node.dirs[-1].resolve())
    node.use_dirs(*node.dirs[:-1])


@mishap(KAFKA)
def meta_respelled(node, chance):
    path = node.meta(some_dir(node, chance))
    lines = [*path.read_text().splitlines(), "! a note", ""]
    chance.shuffle(lines)
    path.write_text(chance.choice(["\n", "\r\n"]).join(lines).replace("=", " : "), newline="")


@mishap(KAFKA)
def meta_with_another_key(node, chance):
    with node.meta(some_dir(node, chance)).open("a") as file:
        file.write("\nmanaged.by=ansible\n")


@mishap(KAFKA)
def meta_spoiled(node, chance):
    spoil(node.meta(some_dir(node, chance)), chance)


@mishap(KAFKA)
def meta_removed(node, chance):
    node.meta(some_dir(node, chance)).unlink()


# Version 1 on a migrating broker does its harm later than a start.
@mishap(KAFKA, lambda mode, *_: mode != "migrating-broker")
def meta_version_changed(node, chance):
    index = chance.choice([None, some_dir(node, chance)])
    f.meta_version(1 - int(f.read_meta(node.meta())["version"]), index)(node)


@mishap(KAFKA)
def another_nodes_dir(node, chance):
    f.other_node_id(some_dir(node, chance))(node)


@mishap(KAFKA, lambda mode, _, dirs: mode.endswith("broker") or dirs > 1)
def another_clusters_dir(node, chance):
    f.edit_meta(some_dir(node, chance), cluster_id=OTHER_CLUSTER_ID)(node)


@mishap(KAFKA, on_jbod)
def meta_copied(node, _chance):
    shutil.copy(node.meta(0), node.meta(1))


@mishap(KAFKA)
def plain_file(node, chance):
    name = chance.choice(["core.77", "gc.log", "orders-9", ".hidden", "meta.properties.tmp"])
    (node.dirs[some_dir(node, chance)] / name).write_text("x")


@mishap(KAFKA)
def subdirectory(node, chance):
    names = ["lost+found", "orders-1.old", "backup-7", f"old-0.{HEX}-delete", f"old-0.{HEX}-stray"]
    (node.dirs[some_dir(node, chance)] / chance.choice(names)).mkdir()


@mishap(KAFKA, on_broker)
def file_in_a_partition(node, chance):
    base = f"{100:020}"
    names = ["copy.log", "notes.txt", f"{base}.log.deleted", f"{base}.log.cleaned", f"{base}.log.bak",
             f"{150:020}.index", "old.snapshot", "leader-epoch-checkpoint.tmp"]  # fmt: skip
    (some_partition(node, chance) / chance.choice(names)).write_bytes(bytes(24))


@mishap(KAFKA, on_broker)
def directory_in_a_partition(node, chance):
    (some_partition(node, chance) / chance.choice(["backup", "old.log"])).mkdir()


@mishap(KAFKA, on_jbod)
def partition_in_another_dir(node, chance):
    source = some_partition(node, chance)
    other = chance.choice([each for each in node.dirs if each != source.parent])
    chance.choice([shutil.move, shutil.copytree])(source, other / source.name)


@mishap(KAFKA, on_kraft_broker)
def partition_removed(node, chance):
    shutil.rmtree(some_partition(node, chance))


@mishap(KAFKA, on_broker)
def checkpoint_spoiled(node, chance):
    spoil(node.dirs[some_dir(node, chance)] / chance.choice(CHECKPOINTS), chance)


@mishap(KAFKA, on_broker)
def checkpoint_removed(node, chance):
    (node.dirs[some_dir(node, chance)] / chance.choice(CHECKPOINTS)).unlink()


@mishap(KAFKA, on_broker)
def epoch_checkpoint_spoiled(node, chance):
    path = some_partition(node, chance) / "leader-epoch-checkpoint"
    path.unlink() if chance.random() < 0.3 else spoil(path, chance)


@mishap(KAFKA, on_broker)
def topic_id_spoiled(node, chance):
    path = some_partition(node, chance) / "partition.metadata"
    path.unlink() if chance.random() < 0.3 else spoil(path, chance)


@mishap(KAFKA, on_broker)
def producer_snapshot_spoiled(node, chance):
    spoil(chance.choice(sorted(some_partition(node, chance).glob("*.snapshot"))), chance)


@mishap(KAFKA, on_broker)
def index_removed(node, chance):
    some_segment(node, chance, chance.choice(["index", "timeindex"])).unlink()


@mishap(KAFKA, on_broker)
def index_spoiled(node, chance):
    spoil(some_segment(node, chance, chance.choice(["index", "timeindex"])), chance)


@mishap(KAFKA, on_broker)
def bit_flipped_in_a_segment(node, chance):
    """Not in the last batch, where nothing can tell it from a write that a crash cut short."""
    path = some_segment(node, chance)
    batch = chance.choice(list(d.batches(path))[:-1])
    within = chance.randrange(chance.choice([17, batch.size]))
    d.flip(path, batch.position + within, 1 << chance.randrange(8))


@mishap(KAFKA, on_broker)
def segment_cut(node, chance):
    path = some_segment(node, chance)
    chance.choice([d.cut_before, d.cut_inside])(path, chance.choice(list(d.batches(path))))


@mishap(KAFKA, on_broker)
def segment_removed(node, chance):
    """Not the oldest, which retention removes too."""
    path = some_segment(node, chance, bases=(100, 200))
    chance.choice([d.delete, d.delete_segment])(lambda _: path)(node)


@mishap(KAFKA, on_broker)
def crashed(node, chance):
    """As kill -9 leaves it: no marker, an early recovery point, perhaps a half-written batch."""
    for folder in node.dirs:
        (folder / ".kafka_cleanshutdown").unlink(missing_ok=True)
    # Without it, a log that another mishap cuts short looks like one after a power cut. That only
    # warns where nothing shows whether there are other replicas.
    if chance.random() < 0.5 and node.roles and node.release.line >= (3, 3):
        f.locate(node, "recovery-point-offset-checkpoint").write_text("0\n0\n")
    active = some_segment(node, chance, bases=(200,))
    chance.choice([d.half_written_batch, lambda file: d.grow(file, 4096)])(lambda _: active)(node)


@mishap(KAFKA, on_broker)
def marker_spoiled(node, chance):
    path = node.dirs[some_dir(node, chance)] / ".kafka_cleanshutdown"
    path.unlink() if chance.random() < 0.5 else spoil(path, chance)


@mishap(KAFKA, with_metadata)
def bit_flipped_in_the_metadata_log(node, chance):
    path = d.metadata_file(0)(node)
    batch = chance.choice(list(d.batches(path))[:-1])
    d.flip(path, batch.position + chance.randrange(17, batch.size), 1 << chance.randrange(8))


@mishap(KAFKA, with_metadata)
def metadata_tail_torn(node, _chance):
    d.half_written_batch(d.metadata_file(-1))(node)


@mishap(KAFKA, with_metadata)
def metadata_log_file_spoiled(node, chance):
    names = ["quorum-state", "leader-epoch-checkpoint", "partition.metadata", f"{0:020}.index"]
    spoil(node.metadata_log / chance.choice(names), chance)


@mishap(KAFKA)
def lock_held(node, _chance):
    f.hold_lock(node)


def some_file(node, chance, kind):
    return chance.choice(d.zookeeper_files(node, kind))


@mishap(ZOOKEEPER)
def bit_flipped_in_a_log(node, chance):
    path = some_file(node, chance, "log")
    flip_any_bit(path, chance, end=d.transactions(path)[-2][0])


@mishap(ZOOKEEPER)
def log_cut(node, chance):
    """Not the newest, where nothing can tell it from a write that a crash cut short."""
    path = chance.choice(d.zookeeper_files(node, "log")[:-1])
    os.truncate(path, chance.randrange(d.transactions(path)[-2][0]))


@mishap(ZOOKEEPER)
def older_log_removed(node, chance):
    chance.choice(d.zookeeper_files(node, "log")[:-1]).unlink()


@mishap(ZOOKEEPER)
def snapshot_spoiled(node, chance):
    spoil(some_file(node, chance, "snapshot"), chance)


@mishap(ZOOKEEPER)
def newest_snapshot_spoiled(node, chance):
    spoil(d.zookeeper_files(node, "snapshot")[-1], chance)


@mishap(ZOOKEEPER)
def snapshot_removed(node, chance):
    some_file(node, chance, "snapshot").unlink()


@mishap(ZOOKEEPER)
def foreign_file(node, chance):
    name = chance.choice(["notes.txt", "log.old", "snapshot.bak", "log.400.bak", "snapshot.0.tmp"])
    (chance.choice([node.data, node.txn]) / "version-2" / name).write_text("x")


@mishap(ZOOKEEPER)
def myid_rewritten(node, chance):
    (node.data / "myid").write_text(chance.choice(["1", "01\n", "1\n2\n", "", " 1", "2", "\n1"]))


@mishap(ZOOKEEPER)
def epoch_file_spoiled(node, chance):
    spoil(node.data / "version-2" / chance.choice(["currentEpoch", "acceptedEpoch"]), chance)
