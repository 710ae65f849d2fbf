"""Real devices, filesystems and users, where the kernel is the judge."""

import contextlib
import ctypes
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from kafkalab import volumes as v
from kafkalab.client import wait_until
from kafkalab.gate import PROGRAM, about, ask, ask_node, run
from kafkalab.releases import K39
from kafkalab.scenario import Scenario

pytestmark = pytest.mark.short
THIRD_USER = ["setpriv", "--reuid=54999", "--regid=54999", "--clear-groups"]
SERVICE_USER = [
    "setpriv",
    f"--reuid={v.SERVICE_UID}",
    f"--regid={v.SERVICE_GID}",
    f"--groups={v.EXTRA_GID}",
]


@pytest.fixture
def scratch():
    with tempfile.TemporaryDirectory(prefix="kafka-lab-") as root, contextlib.ExitStack() as stack:
        os.chmod(root, 0o755)
        stack.root = Path(root)
        yield stack


@pytest.fixture
def public_program(scratch):
    """The checkout may be closed to other users."""
    return shutil.copy(PROGRAM, scratch.root)


@pytest.fixture
def jbod():
    with Scenario("combined", "healthy", dirs=2).stage(K39) as world:
        yield world.subject


def needs_filesystem(kind):
    subprocess.run(["sh", "-c", f"modprobe {kind}"], capture_output=True, check=False)
    if kind not in Path("/proc/filesystems").read_text():
        pytest.skip(f"the kernel lacks {kind}")


def directories(*paths):
    answer = ask("start", *(word for path in paths for word in ("--dir", path)))
    return answer, answer.report["nodes"][0]["directories"]


def layers_of(path):
    text = subprocess.run(
        [PROGRAM, "inspect", "--dir", path], capture_output=True, text=True
    ).stdout
    return next(line for line in text.splitlines() if line.startswith("  disks"))


def test_partitions_and_bind_mounts_lead_to_one_disk(scratch):
    image = scratch.root / "disk.img"
    device = v.attach(scratch, image, 64, "--partscan")
    subprocess.run(["sfdisk", "-q", "--no-reread", image], input=b",24M\n,\n", check=True)
    v.sh("partx", "--add", device)
    for number in (1, 2):
        v.sh("mkfs.ext4", "-q", f"{device}p{number}")
        v.mount(scratch, f"{device}p{number}", scratch.root / f"part{number}")
    bound = v.mount(scratch, scratch.root / "part2", scratch.root / "bound", "--bind")
    name = Path(device).name
    assert f"{name}p2 (partition) > {name} (loop) >" in layers_of(bound)
    answer, (first, second) = directories(scratch.root / "part1", bound)
    assert first["disks"] == second["disks"] == directories(scratch.root)[1][0]["disks"]
    assert "disk.shared-by-jbod" in answer.rules("warn")


def test_btrfs_subvolumes_and_mirrors(scratch):
    needs_filesystem("btrfs")
    devices = [v.attach(scratch, scratch.root / f"{n}.img", 256) for n in range(2)]
    v.sh("mkfs.btrfs", "-q", "-d", "raid1", "-m", "raid1", *devices)
    point = v.mount(scratch, devices[0], scratch.root / "pool", "-o", f"device={devices[1]}")
    for name in "ab":
        v.sh("btrfs", "subvolume", "create", point / name)
    assert all(f"{Path(device).name} (loop)" in layers_of(point / "a") for device in devices)
    answer, _ = directories(point / "a", point / "b")
    assert "disk.shared-by-jbod" in answer.rules("warn")
    assert answer.status == 0, "btrfs reports no inodes, which is no exhaustion"
    v.sh("umount", point)
    v.sh("wipefs", "-a", devices[1])
    subprocess.run(
        ["btrfs", "device", "scan", "--forget", devices[1]], capture_output=True, check=False
    )
    v.mount(scratch, devices[0], point, "-o", "degraded")
    assert "disk.degraded-array" in directories(point / "a")[0].rules("warn")


def test_an_option_hidden_in_the_superblock(scratch):
    device = v.attach(scratch, scratch.root / "disk.img", 32)
    v.sh("mkfs.ext4", "-q", device)
    v.sh("tune2fs", "-E", "mount_opts=nobarrier", device)
    point = v.mount(scratch, device, scratch.root / "volume")
    assert "mount.unsafe-option" in directories(point)[0].rules("warn")


def test_uneven_fill_and_the_limit_for_format(jbod):
    for index in (0, 1):
        v.on_volume(index=index)(jbod)
    assert "disk.uneven-fill" in ask_node(jbod, "start").report["passed"]
    v.fill(jbod.volume, leave=2 << 20)
    assert {"disk.uneven-fill", "space.nearly-full"} <= set(ask_node(jbod, "start").rules("warn"))
    assert ask("format", "--dir", jbod.volume / "new", "--user", v.SERVICE).rules() == [
        "space.nearly-full"
    ]


def test_the_probe_writes_as_the_service_user(jbod):
    v.on_volume(mkfs=("-b", "4096", "-m", "10"))(jbod)
    v.fill(jbod.volume)
    options = ("--probe", "--only", "disk")
    assert ask_node(jbod, "start", *options).rules() == ["disk.probe-failed"]
    jbod.user = "0:0"
    assert ask_node(jbod, "start", *options).status == 0


def test_read_errors_show_in_the_kernels_log(scratch):
    point = scratch.root / "volume"
    device = v.volume(scratch, point)
    (point / "file").write_bytes(os.urandom(20 << 20))
    v.sh("umount", point)
    v.mount(scratch, device, point, "-o", "ro")
    os.truncate(point.with_suffix(".img"), 12 << 20)
    v.sh("losetup", "--set-capacity", device)
    with pytest.raises(OSError):
        (point / "file").read_bytes()
    answer = ask("start", "--dir", point, "--waive", "mount.read-only")
    assert "mount.io-errors" in answer.rules("warn")


def test_access_is_right_for_root_the_service_and_a_third_user(scratch, public_program):
    chance = random.Random(3)
    verdicts = set()
    for number in range(60):
        child = scratch.root / f"parent{number}" / "data"
        child.mkdir(parents=True)
        for path in (child, child.parent):
            os.chown(
                path,
                chance.choice([0, v.SERVICE_UID]),
                chance.choice([0, v.SERVICE_GID, v.EXTRA_GID]),
            )
            if chance.random() < 0.5:
                entry = chance.choice([f"u:{v.SERVICE_UID}", f"g:{v.EXTRA_GID}"])
                v.sh("setfacl", "-m", f"{entry}:{chance.choice('7750')}", path)
            path.chmod(chance.choice([0o755, 0o775, 0o775, 0o750, 0o770, 0o705]))
        attempt = [*SERVICE_USER, "sh", "-c", f"ls {child} && touch {child}/x && rm {child}/x"]
        truth = (
            0 if subprocess.run(attempt, capture_output=True, check=False).returncode == 0 else 1
        )
        command = [public_program, "start", "--dir", child, "--user", v.SERVICE, "--only", "access"]
        statuses = [
            subprocess.run([*caller, *command], capture_output=True, check=False).returncode
            for caller in ([], SERVICE_USER, THIRD_USER)
        ]
        assert statuses[:2] == [truth, truth], child
        assert statuses[2] in (truth, 3), child
        verdicts.add((truth, statuses[2]))
    assert {(0, 0), (0, 3), (1, 1)} <= verdicts


def serve_then_hang(descriptor):
    """Completes the FUSE handshake, then takes every request and answers none."""
    with contextlib.suppress(OSError):
        unique = struct.unpack_from("<IIQ", os.read(descriptor, 1 << 20))[2]
        reply = struct.pack("<IIIIHHI", 7, 22, 4096, 0, 1, 1, 4096)
        os.write(descriptor, struct.pack("<IiQ", 16 + len(reply), 0, unique) + reply)
        while os.read(descriptor, 1 << 20):
            pass


@contextlib.contextmanager
def hung_filesystem(point):
    needs_filesystem("fuse")
    v.require_private_namespace()
    descriptor = os.open("/dev/fuse", os.O_RDWR)
    libc = ctypes.CDLL(None, use_errno=True)
    options = f"fd={descriptor},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
    assert libc.mount(b"hung", bytes(point), b"fuse", 0, options) == 0, ctypes.get_errno()
    threading.Thread(target=serve_then_hang, args=(descriptor,), daemon=True).start()
    try:
        yield
    finally:
        force_and_detach = 3
        libc.umount2(bytes(point), force_and_detach)
        os.close(descriptor)


@pytest.mark.parametrize("user", [[], ["--user", "0:0"]], ids=["user-from-the-files", "user-given"])
def test_a_hung_filesystem_costs_one_directory(jbod, user):
    (jbod.dirs[0] / "lost+found").mkdir()
    options = [*about(jbod), *user, "--timeout", "1"]
    with hung_filesystem(jbod.dirs[1]):
        began = time.monotonic()
        answer = ask("start", *options)  # Returns only when the pipes are closed.
        assert time.monotonic() - began < 2
    assert answer.rules() == ["layout.foreign-directory"]
    assert answer.rules("unknown") == ["mount.unresponsive"]
    assert answer.finding("mount.unresponsive")["subject"] == str(jbod.dirs[1])
    assert answer.status == 1


def test_a_hung_filesystem_under_the_config_or_the_output_file(jbod):
    point = jbod.home / "hung"
    point.mkdir()
    with hung_filesystem(point):
        answer = ask("start", "-c", point / "server.properties", "--timeout", "1")
        written = run("start", *about(jbod), "--timeout", "1", "--output-file", point / "report")
    assert (answer.status, answer.rules("unknown")) == (3, ["mount.unresponsive"])
    assert (written.returncode, "no answer" in written.stderr) == (2, True)


def test_a_shut_down_xfs_is_named_and_taken_for_nothing_else(jbod):
    needs_filesystem("xfs")
    v.on_volume("xfs", index=1)(jbod)
    (jbod.home / "link").symlink_to(jbod.volume)
    host = v.sysroot(jbod.home / "host", f"{jbod.device} {jbod.volume} xfs defaults 0 0\n")
    assert ask_node(jbod, "start", "--sysroot", host).status == 0
    v.shut_down(jbod.volume)
    for way in (jbod.volume, jbod.home / "link"):
        jbod.use_dirs(jbod.dirs[0], way / "data")
        for answer in (ask_node(jbod, "start", "--sysroot", host), ask("verify", way / "data")):
            assert (answer.rules(), answer.rules("unknown")) == (["mount.failed"], [])
            assert f"filesystem at {jbod.volume} " in answer.finding("mount.failed")["message"]


@pytest.mark.parametrize("call", range(1, 40, 4))
def test_an_xfs_that_shuts_down_in_mid_walk(jbod, call):
    needs_filesystem("xfs")
    v.on_volume("xfs", index=1)(jbod)
    (partition, *_) = jbod.dirs[1].glob("orders-*")
    for number in range(3):
        v.sh("cp", "-a", partition, jbod.dirs[1] / f"more-{number}")
    watched = [word for each in jbod.dirs[1].glob("*-?") for word in ("-P", each)]
    trace = jbod.home / "trace"
    pause = ["strace", "-f", "-o", trace, "-e", f"inject=statx:signal=STOP:when={call}", *watched]
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(ask, "start", *about(jbod), prefix=pause)
        worker = wait_until(
            lambda: trace.exists() and re.search(r"(\d+) +--- stopped", trace.read_text()),
            "a pause",
        )[1]
        v.shut_down(jbod.volume)
        os.kill(int(worker), signal.SIGCONT)
    assert (asked.result().rules(), asked.result().rules("unknown")) == (["mount.failed"], [])


def test_verify_names_a_partition_with_a_broken_inode(jbod):
    v.on_volume(index=1)(jbod)
    (partition, *_) = jbod.dirs[1].glob("orders-*")
    v.clear_inode(jbod, partition.name)
    for answer in (ask("verify", jbod.dirs[1]), ask_node(jbod, "verify")):
        assert answer.rules() == ["mount.failed"]
        assert partition.name in answer.finding("mount.failed")["message"]


def test_root_that_may_not_change_its_user_is_our_own_failure(jbod):
    v.unprivileged(jbod)
    limited = ["setpriv", "--bounding-set=-setuid,-setgid"]
    answer = ask("start", *about(jbod), prefix=limited)
    assert (answer.status, answer.rules("unknown")) == (3, ["preflight.own-failure"])
    at_boot = ask("start", *about(jbod), "--boot", prefix=limited)
    assert (at_boot.status, "preflight.own-failure" in at_boot.rules("warn")) == (0, True)
