"""Filesystems on the guest's disks, each with a node, and what the kernel says of them."""

import contextlib
import itertools
import shlex

from .machine import Guest
from .node import USER, GuestNode, put_node

CONFIG = "/etc/disks/server.properties"
FILE_NUMBERS = itertools.count()
MKFS = {
    # Nothing is left to be written in the background.
    "ext4": "mkfs.ext4 -qF -N 1024 -J size=4 -b 4096 -E nodiscard,lazy_itable_init=0",
    "xfs": "mkfs.xfs -qfK",
}


class Volumes(contextlib.ExitStack):
    def __init__(self, guest: Guest):
        super().__init__()
        self.guest = guest
        self.points: list[str] = []

    def mount(self, device: str, kind: str = "ext4", options: str = "noatime") -> str:
        """Makes a filesystem, enters it in fstab, and returns its mount point."""
        point = f"/mnt/disk{len(self.points)}"
        quotas = "-O quota" if kind == "ext4" and "quota" in options else ""
        self.guest.run(f"""
            {MKFS[kind]} {quotas} {device}
            mkdir -p {point}
            echo '{device} {point} {kind} {options} 0 2' >>/etc/fstab
            mount {point}""")
        forget = f"sed -i '\\| {point} |d' /etc/fstab; ! findmnt {point} || umount -l {point}"
        self.callback(self.guest.run, forget)
        self.points.append(point)
        return point

    def node_on(self, device: str, kind: str = "ext4", options: str = "noatime") -> GuestNode:
        point = self.mount(device, kind, options)
        self.guest.run(f"install -d -o {USER} -g {USER} {point}/fill")
        return put_node(self.guest, CONFIG, f"{point}/kafka")


def error_of(node: GuestNode, *command: str) -> str:
    """What a command gets from the kernel, as the service's user in the log dir; "" for success."""
    become = f"setpriv --reuid={USER} --regid={USER} --init-groups"
    result = node.guest.attempt(f"cd {node.dirs[0]}; {become} {shlex.join(command)}")
    return result.err or f"exit {result.status}" if result.status else ""


def cached_read_error(node: GuestNode) -> str:
    return error_of(node, "cat", "meta.properties")


def direct_read_error(node: GuestNode) -> str:
    return error_of(node, "dd", "if=meta.properties", "iflag=direct", "bs=4096")


def write_error(node: GuestNode, mebibytes: int = 1) -> str:
    """Each call adds a file beside the log dir."""
    name = f"../fill/{next(FILE_NUMBERS)}"
    size = ("bs=64k", f"count={16 * mebibytes}")
    return error_of(node, "dd", "if=/dev/zero", f"of={name}", *size, "oflag=direct", "conv=fsync")


def write_hangs(node: GuestNode) -> bool:
    """The writer cannot be killed. It ends when the device is back."""
    write = f"dd if=/dev/zero of={node.dirs[0]}/../fill/waiting count=1 conv=fsync"
    return node.guest.attempt(f"{write} &>/dev/null & sleep 3; kill -0 $!").status == 0
