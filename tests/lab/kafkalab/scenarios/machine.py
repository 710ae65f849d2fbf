"""The machine under the directories, with the server run as an unprivileged user."""

import functools
import os

from .. import faults as f
from .. import volumes as v
from ..releases import K39, K44
from ..scenario import each

rooted = functools.partial(each, needs_root=True, only=(K39, K44))
KAFKA, ALL = "zk-broker combined", "zk-broker combined zookeeper"
DENIED, ACTIVE = "access.not-writable", "orders-0/00000000000000000200.log"


def run_on(name, *command):
    return lambda node: v.sh(*command, f.locate(node, name))


def on_dirs(*command):
    return lambda node: v.sh(*command, *v.data_dirs(node))


def closed_ancestor(node):
    os.chown(node.home, 0, 0)
    vault = node.home / "vault"
    vault.mkdir(mode=0o700)
    node.use_dirs(node.dirs[0].rename(vault / "data"))


def under_roots_volume(node):
    os.chown(node.home, 0, 0)


def remount_read_only(node):
    v.sh("mount", "-o", "remount,ro", node.volume)


def bind_read_only(node):
    v.mount(node.world, node.dirs[0], node.dirs[0], "--bind", "-o", "ro")


def unmounted(node):
    v.sh("umount", node.volume)
    os.chown(node.volume, v.SERVICE_UID, v.SERVICE_GID)
    root = v.sysroot(node.home / "host", f"{node.device} {node.volume} ext4 defaults 0 2\n")
    node.gate_options += ["--sysroot", root]


def full(leave=0):
    return lambda node: v.fill(node.volume, leave)


def open_files(limit):
    """The gate reads the limit from a unit, and the server gets it from prlimit."""

    def change(node):
        units = v.sysroot(node.home / "host") / "etc/systemd/system"
        units.mkdir(parents=True, exist_ok=True)
        start = f"ExecStart=/bin/kafka-server-start {node.config}"
        (units / "kafka.service").write_text(f"[Service]\n{start}\nLimitNOFILE={limit}\n")
        node.gate_options = ["--sysroot", node.home / "host"]
        node.prefix = ["prlimit", f"--nofile={limit}"]

    return change


def many_partitions(node):
    for number in range(400):
        f.write(f"unused-{number}/{0:020}.log")(node)


ROOTS = on_dirs("chown", "-R", "0:0")

# fmt: off
SCENARIOS = [
    *rooted(ALL, "unprivileged", v.unprivileged),
    *rooted(KAFKA, "all-owned-by-root", v.unprivileged, ROOTS, refuses=DENIED),
    *rooted("zookeeper", "log-dir-owned-by-root", v.unprivileged, run_on("txn", "chown", "-R", "0:0"), refuses=DENIED),
    *rooted(KAFKA, "one-partition-owned-by-root", v.unprivileged, run_on("orders-0", "chown", "-R", "0:0"),
            refuses=DENIED),
    *rooted("combined", "one-segment-owned-by-root", v.unprivileged, run_on(ACTIVE, "chown", "0:0"), refuses=DENIED),
    *rooted("combined", "lock-owned-by-root", v.unprivileged, f.write(".lock"), refuses=DENIED),
    *rooted("combined", "readable-meta-owned-by-root", v.unprivileged, run_on("meta.properties", "chown", "0:0")),
    *rooted("combined", "secret-meta-owned-by-root", v.unprivileged, run_on("meta.properties", "chown", "0:0"),
            run_on("meta.properties", "chmod", "600"), refuses=DENIED),
    *rooted(KAFKA, "checkpoint-owned-by-root", v.unprivileged,
            run_on("replication-offset-checkpoint", "chown", "0:0")),
    *rooted("combined", "roots-plain-file", v.unprivileged, f.write("gc.log"), run_on("gc.log", "chmod", "600")),
    *rooted("zookeeper", "old-files-owned-by-root", v.unprivileged, run_on("txn/version-2/log.1", "chown", "0:0")),
    *rooted("combined", "closed-ancestor", v.unprivileged, closed_ancestor, refuses=DENIED),
    *rooted("combined", "granted-by-acl", v.unprivileged, ROOTS,
            on_dirs("setfacl", "-R", "-m", f"u:{v.SERVICE_UID}:rwX")),
    *rooted("combined", "acl-masked-by-chmod", v.unprivileged, ROOTS,
            on_dirs("setfacl", "-R", "-m", f"u:{v.SERVICE_UID}:rwX"), on_dirs("chmod", "750"), refuses=DENIED),
    *rooted("combined", "granted-by-supplementary-group", v.unprivileged,
            on_dirs("chown", "-R", f"0:{v.EXTRA_GID}"), on_dirs("chmod", "-R", "g+rwX")),
    *rooted("combined", "world-writable", v.unprivileged, on_dirs("chmod", "-R", "a+w"),
            warns="access.world-writable"),
    *rooted("zk-broker", "blank-under-roots-volume", v.unprivileged, f.blank, under_roots_volume, refuses=DENIED),
    *rooted("combined", "blank-under-roots-volume", v.unprivileged, f.new_cluster, under_roots_volume,
            gate="format", refuses=DENIED),
    *rooted("combined", "immutable-segment", v.on_volume(), run_on(ACTIVE, "chattr", "+i"),
            refuses="access.immutable"),
    *rooted("combined", "append-only-directory", v.on_volume(), on_dirs("chattr", "+a"), refuses="access.immutable"),

    *(scenario for kind in v.MEBIBYTES for scenario in (
        *rooted("combined", f"on-{kind}", v.on_volume(kind), only=(K39,)),
        *rooted("combined", f"read-only-{kind}", v.on_volume(kind), remount_read_only, only=(K39,),
                refuses="mount.read-only"),
    )),
    *rooted("zk-broker zookeeper", "read-only", v.on_volume(), remount_read_only, refuses="mount.read-only"),
    *rooted("combined", "read-only-bind-mount", v.unprivileged, bind_read_only, refuses="mount.read-only"),
    *rooted("combined", "read-only-after-an-error", v.on_volume(options="errors=remount-ro"),
            lambda node: v.trigger_ext4_error(node.device), refuses="mount.read-only"),
    *rooted("combined", "continuing-after-an-error", v.on_volume(options="errors=continue"),
            lambda node: v.trigger_ext4_error(node.device), warns="mount.filesystem-errors"),
    *(scenario for kind in ("ext4", "xfs") for scenario in
      rooted("combined", f"shut-down-{kind}", v.on_volume(kind), lambda node: v.shut_down(node.volume),
             only=(K39,), refuses="mount.failed")),
    *rooted("combined", "nobarrier", v.on_volume(options="nobarrier"), only=(K39,), warns="mount.unsafe-option"),
    *rooted(ALL, "volume-not-mounted", v.on_volume(), unmounted, refuses="mount.not-mounted"),

    # After a crash, as a full disk leaves it: a clean stop's marker would free a block at start.
    *rooted("zk-broker", "full-ext4", v.on_volume(mkfs=("-b", "4096")), full(), variant="killed",
            refuses="space.exhausted"),
    *rooted("combined zookeeper", "full-ext4", v.on_volume(mkfs=("-b", "4096")), full(), refuses="space.exhausted"),
    *rooted("combined", "full-xfs", v.on_volume("xfs"), full(), only=(K39,), refuses="space.exhausted"),
    *rooted(ALL, "two-mebibytes-left", v.on_volume(), full(2 << 20), warns="space.nearly-full"),
    *rooted("combined", "64-kibibytes-left", v.on_volume(mkfs=("-b", "4096")), full(64 << 10), warns="space.nearly-full"),
    *rooted("zk-broker", "fewer-files-than-segments", many_partitions, open_files(400), refuses="limits.open-files"),
    *rooted("zk-broker", "just-enough-files", many_partitions, open_files(700), warns="limits.open-files"),
    *rooted(KAFKA, "no-inodes", v.on_volume(mkfs=("-N", "128")), lambda node: v.use_up_inodes(node.volume),
            refuses="space.exhausted"),
]
