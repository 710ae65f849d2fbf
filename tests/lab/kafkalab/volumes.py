"""Real filesystems on loop images. They need root, and the lab's private mount namespace."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

SERVICE_UID, SERVICE_GID, EXTRA_GID = 54321, 54321, 54400
SERVICE = f"{SERVICE_UID}:{SERVICE_GID},{EXTRA_GID}"
MEBIBYTES = {"ext4": 64, "xfs": 320, "btrfs": 128}


def sh(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout.strip()


def require_private_namespace():
    shared = " shared:" in Path("/proc/self/mountinfo").read_text()
    ours = os.readlink("/proc/self/ns/mnt")
    private = os.environ.get("LAB_OUTER_MOUNTS", ours) != ours
    assert private and not shared, "mounting needs the private namespace that ./dev lab makes"


def attach(stack, image, mebibytes, *flags):
    with image.open("ab") as file:
        file.truncate(mebibytes << 20)
    device = sh("losetup", "--find", "--show", *flags, image)
    stack.callback(sh, "losetup", "--detach", device)
    return device


def mount(stack, source, point, *flags):
    require_private_namespace()
    point.mkdir(parents=True, exist_ok=True)
    sh("mount", *flags, source, point)
    stack.callback(subprocess.run, ["umount", "--lazy", point], capture_output=True, check=False)
    return point


def volume(stack, point, kind="ext4", options="noatime", mkfs=()):
    """Makes and mounts a filesystem, and returns its device."""
    point.mkdir(parents=True, exist_ok=True)
    device = attach(stack, point.with_suffix(".img"), MEBIBYTES[kind])
    sh(f"mkfs.{kind}", "-q", *mkfs, device)
    mount(stack, device, point, "-o", options)
    return device


def data_dirs(node):
    return node.dirs if hasattr(node, "dirs") else [node.data, node.txn]


def unprivileged(node):
    node.user = SERVICE
    sh("chown", "-R", f"{SERVICE_UID}:{SERVICE_GID}", node.home)


def on_volume(kind="ext4", index=0, **details):
    """Moves one directory onto a filesystem of its own, and hands the node to its service user."""

    def change(node):
        old, point = data_dirs(node)[index], node.home / f"volume{index}"
        node.device, node.volume = volume(node.world, point, kind, **details), point
        sh("cp", "-a", old, point / "data")
        shutil.rmtree(old)
        if hasattr(node, "dirs"):
            node.use_dirs(*(point / "data" if each == old else each for each in node.dirs))
        else:
            setattr(node, ("data", "txn")[index], point / "data")
            node.set({("dataDir", "dataLogDir")[index]: point / "data"})
        unprivileged(node)
        sh("sync", "--file-system", point)

    return change


def fill(point, leave=0):
    """Fills the filesystem as the service user, but for `leave` bytes."""
    spare = point / "spare"
    spare.write_bytes(bytes(leave))
    os.sync()
    for size in ("1M", "64K", "4K", "1K"):
        user = ["setpriv", f"--reuid={SERVICE_UID}", f"--regid={SERVICE_GID}", "--clear-groups"]
        command = [
            *user,
            "dd",
            "if=/dev/zero",
            f"of={point}/filler{size}",
            f"bs={size}",
            "conv=fsync",
        ]
        subprocess.run(command, capture_output=True, check=False)
        os.sync()
    spare.unlink()
    os.sync()


def use_up_inodes(point):
    for number in range(100_000):
        try:
            (point / f"inode{number}").touch()
        except OSError as error:
            assert error.errno == errno.ENOSPC
            return


def trigger_ext4_error(device):
    Path(f"/sys/fs/ext4/{Path(device).name}/trigger_fs_error").write_text("staged by the lab")


def clear_inode(node, name):
    """Zeroes the inode of a path in the directory that on_volume moved."""
    sh("umount", node.volume)
    sh("debugfs", "-w", "-R", f"clri data/{name}", node.device)
    mount(node.world, node.device, node.volume)


def shut_down(point):
    sh("xfs_io", "-x", "-c", "shutdown", point)


def sysroot(folder, fstab=""):
    """A view of this host with an fstab of our own."""
    (folder / "etc").mkdir(parents=True, exist_ok=True)
    (folder / "etc" / "fstab").write_text(fstab)
    for name in ("proc", "sys", "dev"):
        if not (folder / name).exists():
            (folder / name).symlink_to(f"/{name}")
    return folder
