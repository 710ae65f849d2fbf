"""The guest's root filesystem, kernel and initrd. As a program, it builds them, as root."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from kafkalab.releases import CACHE

SUITE = "bookworm"
PACKAGES = (
    "acl busybox-static cryptsetup-bin dbus e2fsprogs fdisk kmod linux-image-amd64 lvm2 mdadm "
    "multipath-tools nvme-cli procps python3 quota smartmontools sudo systemd-sysv "
    "thin-provisioning-tools udev xfsprogs"
)
ROOT_MODULES = ("virtio_pci", "virtio_blk", "virtio_console", "crc32c_generic", "ext4")
INSIDE = Path(__file__).resolve().parents[1] / "inside"
IMAGE = CACHE / f"guest-{hashlib.sha256(f'{SUITE} {PACKAGES}'.encode()).hexdigest()[:8]}"

# Debian's own initrd takes minutes to build and to run under emulation.
NO_INITRD = (
    'chroot "$1" dpkg-divert --rename --add /usr/sbin/update-initramfs'
    ' && ln -s /bin/true "$1/usr/sbin/update-initramfs"'
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def mirrors() -> list[str]:
    """This machine's Debian mirror. Where it has none, mmdebstrap chooses."""
    return output_of("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()[:1]


def keep_what_boots(root: Path, image: Path) -> None:
    kernel = next(root.glob("boot/vmlinuz-*"))
    shutil.copy(kernel, image / "vmlinuz")
    modules = image / "initrd" / "modules"
    modules.mkdir(parents=True)
    shutil.copy(root / "bin" / "busybox", modules.parent)
    version = kernel.name.removeprefix("vmlinuz-")
    steps = output_of("chroot", root, "modprobe", "-S", version, "-aD", *ROOT_MODULES)
    paths = dict.fromkeys(word for word in steps.split() if word.endswith(".ko"))
    for order, path in enumerate(paths):
        shutil.copy(f"{root}{path}", modules / f"{order:02}-{Path(path).name}")


def build() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        root, image = Path(scratch, "root"), Path(scratch, "image")
        options = ["--variant=apt", f"--include={PACKAGES}", f"--essential-hook={NO_INITRD}"]
        output_of("mmdebstrap", "--architectures=amd64", *options, SUITE, root, *mirrors())
        image.mkdir()
        keep_what_boots(root, image)
        output_of("mke2fs", "-q", "-t", "ext4", "-d", root, image / "root.img", "4G")
        image.rename(IMAGE)


def write_initrd(folder: Path) -> Path:
    """Made for each run, so that a change to the agent needs no new image."""
    tree = shutil.copytree(IMAGE / "initrd", folder / "initrd")
    for name in ("init", "prepare.sh", "agent.py", "guest-agent.service"):
        shutil.copy(INSIDE / name, tree)
    names = "\n".join(str(path.relative_to(tree)) for path in tree.rglob("*"))
    archive = folder / "initrd.cpio"
    pack = ["cpio", "--quiet", "--create", "--format=newc", "--owner=0:0", f"--file={archive}"]
    subprocess.run(pack, input=names, cwd=tree, text=True, check=True)
    return archive


if __name__ == "__main__" and not IMAGE.exists():
    build()
