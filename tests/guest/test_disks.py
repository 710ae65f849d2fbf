"""Dead, degraded, full and failing disks. The kernel shows that each fault is real."""

import json

import pytest
from guestlab import hardware, stacks
from guestlab.node import USER, run_program
from guestlab.volumes import (
    Volumes,
    cached_read_error,
    direct_read_error,
    write_error,
    write_hangs,
)

IO_ERROR = "Input/output error"
ANSWERS = "samples/device-status"


@pytest.fixture(scope="module")
def fresh_disks(guest):
    """No test meets a disk that another has used."""
    stacks.load_drivers(guest)
    return iter(hardware.SCSI)


@pytest.fixture
def volumes(guest, fresh_disks):
    with Volumes(guest) as made:
        yield made


@pytest.fixture
def disk(fresh_disks):
    return next(fresh_disks)


@pytest.fixture
def second_disk(fresh_disks):
    return next(fresh_disks)


def keep_status(capture, name, device):
    status = capture.guest.run(f"dmsetup status --noflush {device} | cut -d ' ' -f 3-")
    capture.keep(f"{ANSWERS}/{name}", f"{status}\n".encode())


def assert_healthy(node):
    assert (direct_read_error(node), write_error(node)) == ("", "")
    answer = node.ask("start")
    assert (answer.status, answer.report["findings"]) == (0, []), answer
    assert "disk.offline" in answer.report["passed"]
    return answer


def assert_dead_under_a_warm_cache(node, cause, rule_without_root="disk.offline"):
    assert cached_read_error(node) == ""
    assert IO_ERROR in direct_read_error(node)
    answer = node.ask("start")
    assert (answer.status, answer.rules(), answer.rules("warn")) == (
        1,
        ["disk.offline"],
        [],
    ), answer
    assert cause in answer.finding("disk.offline")["message"]
    assert node.ask("start", caller=USER).rules() == [rule_without_root]


def assert_degraded(node, cause, caller="root"):
    assert (direct_read_error(node), write_error(node)) == ("", "")
    answer = node.ask("start", caller=caller)
    assert answer.status == 0, answer
    assert cause in answer.finding("disk.degraded-array")["message"]


def assert_whole_again(node):
    """The kernel's log still has the errors."""
    assert write_error(node) == ""
    answer = node.ask("start")
    assert answer.status == 0, answer
    assert set(answer.rules("warn")) <= {"mount.io-errors"}, answer


def repair(volumes, node):
    """What the remedy asks for, once the device is back."""
    point = volumes.points[0]
    volumes.guest.run(f"""
        device=$(findmnt -no SOURCE {point})
        umount {point}
        e2fsck -fy "$device" || [ $? = 1 ]
        mount {point}""")
    assert_whole_again(node)


def test_a_mapped_device_that_fails_all_io(guest, volumes, disk, capture):
    linear = f"linear {disk} 0"
    guest.run(f"dmsetup create plain --table '0 {stacks.SECTORS} {linear}'")
    node = volumes.node_on("/dev/mapper/plain")
    assert_healthy(node)
    stacks.swap_table(guest, "plain", "error")
    keep_status(capture, "dm-error", "plain")
    # Only root may ask the device mapper. Anyone may read past the cache.
    assert_dead_under_a_warm_cache(node, "fails the I/O to plain", "mount.failed")
    assert IO_ERROR in write_error(node)
    stacks.swap_table(guest, "plain", linear)
    repair(volumes, node)


def test_an_offline_scsi_disk(guest, volumes, disk, capture):
    node = volumes.node_on(disk)
    assert_healthy(node)
    stacks.set_state(guest, disk, "offline")
    capture.host("sysfs/offline", "An offline SCSI disk.", disks=volumes.points)
    assert_dead_under_a_warm_cache(node, f"{stacks.name_of(guest, disk)} in the state offline")
    assert IO_ERROR in write_error(node)
    stacks.set_state(guest, disk, "running")
    repair(volumes, node)


@pytest.mark.parametrize("kind", ["ext4", "xfs"])
def test_a_disk_that_was_pulled(guest, volumes, disk, kind):
    node = volumes.node_on(disk, kind)
    assert_healthy(node)
    stacks.pull(guest, disk)
    assert IO_ERROR in direct_read_error(node)
    # sysfs has forgotten the disk, so only the read shows it.
    answer = node.ask("start")
    assert answer.rules() == ["mount.failed"], answer


def test_multipath_loses_one_path_and_then_both(guest, volumes, capture):
    first, second = stacks.multipath(guest)
    node = volumes.node_on(f"{hardware.MULTIPATH}-part1")
    volumes.mount(f"{hardware.MULTIPATH}-part2")
    assert "disk.smart-failing" in assert_healthy(node).report["passed"]
    capture.host(
        "sysfs/multipath", "Two partitions of a disk with two paths.", disks=volumes.points
    )
    keep_status(capture, "multipath", "mpatha")

    stacks.set_state(guest, first, "offline")
    assert_degraded(node, "mpatha has lost 1 of its 2 paths")
    assert_degraded(node, "mpatha has lost 1 of its 2 paths", caller=USER)
    capture.host("sysfs/multipath-one-path", "One of two paths is offline.", disks=volumes.points)
    keep_status(capture, "multipath-one-path", "mpatha")

    # Now only the map knows that it has given the path up.
    stacks.set_state(guest, first, "running")
    assert_degraded(node, "mpatha has lost 1 of its 2 paths")

    for path in (first, second):
        stacks.set_state(guest, path, "offline")
    capture.host("sysfs/multipath-no-path", "Both paths are offline.", disks=volumes.points)
    assert_dead_under_a_warm_cache(node, "mpatha has no working path")
    assert IO_ERROR in write_error(node)
    stacks.reinstate_paths(guest, first, second)
    repair(volumes, node)

    guest.run("dmsetup message mpatha 0 queue_if_no_path")
    try:
        for path in (first, second):
            stacks.set_state(guest, path, "offline")
        assert write_hangs(node)
        answer = node.ask("start", "--timeout", 5)
        assert (answer.status, answer.rules()) == (1, ["disk.offline"]), answer
    finally:
        stacks.reinstate_paths(guest, first, second)
    assert_whole_again(node)


def test_an_lvm_raid1_loses_a_member(guest, volumes, disk, second_disk, capture):
    guest.run(f"""
        vgcreate mirror {disk} {second_disk}
        lvcreate --yes --type raid1 --size 64m --name data mirror""")
    in_sync = "dmsetup status mirror-data | grep -q ' AA '"
    guest.await_true(in_sync)
    node = volumes.node_on("/dev/mirror/data")
    assert "disk.degraded-array" in assert_healthy(node).report["passed"]
    keep_status(capture, "raid", "mirror-data")
    stacks.set_state(guest, second_disk, "offline")
    assert_degraded(node, "mirror-data lacks 1 member")
    capture.host("sysfs/lvm-raid1", "An LVM raid1 with one disk offline.", disks=volumes.points)
    keep_status(capture, "raid-degraded", "mirror-data")
    stacks.set_state(guest, second_disk, "running")
    guest.run("lvchange --refresh mirror/data")
    guest.await_true(in_sync)
    assert_whole_again(node)


def test_an_lvm_raid1_is_activated_without_a_member(guest, volumes, disk, second_disk):
    """LVM puts a target that fails all I/O in the member's place."""
    guest.run(f"""
        vgcreate half {disk} {second_disk}
        lvcreate --yes --type raid1 --size 64m --name data half""")
    guest.await_true("dmsetup status half-data | grep -q ' AA '")
    guest.run("vgchange --activate n half")
    stacks.pull(guest, second_disk)
    guest.run("vgchange --activate y --activationmode degraded half")
    assert_degraded(volumes.node_on("/dev/half/data"), "half-data lacks 1 member")


def test_an_md_mirror_loses_a_member(guest, volumes, disk, second_disk, capture):
    for each in (disk, second_disk):
        stacks.partition(guest, each, "64M", "64M")
    create = "mdadm --create --run --assume-clean --raid-devices=2"
    guest.run(f"""
        {create} /dev/md0 --level=1 {disk}-part1 {second_disk}-part1
        {create} /dev/md1 --level=0 {disk}-part2 {second_disk}-part2""")
    stacks.partition(guest, "/dev/md0", "+")
    node = volumes.node_on("/dev/md0p1")
    volumes.mount("/dev/md1")
    assert "disk.degraded-array" in assert_healthy(node).report["passed"]
    guest.run(f"mdadm /dev/md0 --fail {second_disk}-part1")
    guest.await_true(f"mdadm /dev/md0 --remove {second_disk}-part1")
    assert_degraded(node, "md0 (raid1) lacks 1 member")
    about = "A partition of a mirror that has lost a member, and a stripe over both disks."
    capture.host("sysfs/md", about, disks=volumes.points)
    guest.run(f"mdadm /dev/md0 --add {second_disk}-part1")
    guest.await_true("grep -qx 0 /sys/block/md0/md/degraded")
    assert_whole_again(node)


def test_lvm_on_an_encrypted_partition(guest, volumes, disk, second_disk, capture):
    stacks.partition(guest, disk, "+")
    luks = "--key-file /etc/os-release"
    guest.run(f"""
        cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \\
            --luks2-keyslots-size 256k {luks} {disk}-part1
        cryptsetup open {luks} {disk}-part1 vault
        vgcreate group /dev/mapper/vault {second_disk}
        lvcreate --yes --size 64m --name image_store group /dev/mapper/vault
        lvcreate --yes --size 64m --name two group /dev/mapper/vault
        lvcreate --yes --size 64m --name three group {second_disk}""")
    # Its name is like those that LVM gives the members of a raid.
    node = volumes.node_on("/dev/group/image_store")
    volumes.mount("/dev/group/two")
    volumes.mount("/dev/group/three")
    (directory,) = assert_healthy(node).report["nodes"][0]["directories"]
    assert directory["disks"] == [stacks.name_of(guest, disk)]
    about = "Two volumes on an encrypted partition, and one of their group on another disk."
    capture.host("sysfs/lvm-on-crypt", about, disks=volumes.points)
    stacks.set_state(guest, second_disk, "offline")
    assert_healthy(node)
    stacks.set_state(guest, disk, "offline")
    assert_dead_under_a_warm_cache(node, "in the state offline")
    for each in (disk, second_disk):
        stacks.set_state(guest, each, "running")


def test_a_thin_pool_fills_while_df_shows_little(guest, volumes, disk, capture):
    guest.run(f"""
        vgcreate thin {disk}
        lvcreate --yes --thinpool pool --size 64m --errorwhenfull y --zero n thin
        lvcreate --yes --thin --virtualsize 4g --name data thin/pool""")
    node = volumes.node_on("/dev/thin/data")
    assert "space.thin-pool-full" in assert_healthy(node).report["passed"]
    capture.host("sysfs/thin", "A thin volume.", disks=volumes.points)
    keep_status(capture, "thin-pool", "thin-pool-tpool")

    def percent_used():
        return float(guest.run("lvs --noheadings -o data_percent thin/pool"))

    assert write_error(node, mebibytes=int(64 * (93 - percent_used()) / 100)) == ""
    assert 90 <= percent_used() < 95
    answer = node.ask("start")
    assert (answer.status, answer.rules("warn")) == (0, ["space.thin-pool-full"]), answer
    assert node.ask("format", "--only", "space").rules() == ["space.thin-pool-full"]

    assert "No space left on device" in write_error(node, mebibytes=16)
    assert int(guest.run(f"df --output=pcent {node.dirs[0]} | tr -dc 0-9")) <= 2
    keep_status(capture, "thin-pool-full", "thin-pool-tpool")
    answer = node.ask("start")
    assert answer.rules() == ["space.thin-pool-full"], answer
    assert "thin/pool" in answer.finding("space.thin-pool-full")["message"]

    guest.run("lvextend --size 256m thin/pool")
    repair(volumes, node)


@pytest.mark.parametrize(("kind", "whose"), [("xfs", "user"), ("ext4", "user"), ("xfs", "group")])
def test_a_quota_is_used_up(guest, volumes, disk, kind, whose):
    node = volumes.node_on(disk, kind, "noatime,usrquota,grpquota")

    def limit(soft_kib=0, kib=0, files=0):
        point = volumes.points[0]
        guest.run(f"setquota --{whose} {USER} {soft_kib} {kib} 0 {files} {point}")

    def assert_reached(what):
        assert "Disk quota exceeded" in write_error(node)
        for caller in ("root", USER):
            answer = node.ask("start", caller=caller)
            assert answer.rules() == ["space.quota-reached"], answer
            assert what in answer.finding("space.quota-reached")["message"]

    limit(kib=16384)
    assert "space.quota-reached" in assert_healthy(node).report["passed"]
    assert "Disk quota exceeded" in write_error(node, mebibytes=16)
    assert_reached(f"block quota of {whose}")
    limit(files=5)
    assert_reached(f"inode quota of {whose}")

    limit(soft_kib=1024)
    assert_healthy(node)
    guest.run(f"setquota --{whose} --edit-period 1 1 {volumes.points[0]}")
    limit()
    limit(soft_kib=1024)
    guest.run("sleep 2")
    assert_reached(f"block quota of {whose}")

    limit(kib=65536)
    assert_healthy(node)


def test_a_units_filter_of_system_calls_kills_no_worker(guest, volumes, disk):
    """The set lacks quotactl, and mincore, which --deep would use to spare the page cache."""
    node = volumes.node_on(disk, "xfs", "noatime,usrquota")
    filtered = f"systemd-run -qP --wait -p User={USER} -p SystemCallFilter=@system-service"
    gate = f"kafka-preflight start --deep -o json {' '.join(node.about)}"
    report = json.loads(guest.run(f"{filtered} {gate}"))
    assert "log.records-dropped" in report["passed"]
    gaps = {gap["rule"]: gap["kind"] for gap in report["not_examined"]}
    assert gaps["space.quota-reached"] == "no-rights"
    assert (
        "SystemCallErrorNumber="
        in guest.attempt(f"{filtered} -p SystemCallFilter=~pread64 {gate}").out
    )


def test_an_nvme_drive_with_a_critical_warning(guest, volumes, capture):
    node = volumes.node_on(hardware.NVME_FAILING)
    assert "FAILED" in guest.attempt(f"smartctl -H -d nvme {hardware.NVME_FAILING}").out
    capture.keep(f"{ANSWERS}/nvme-failing", stacks.nvme_health_page(guest, hardware.NVME_FAILING))
    answer = node.ask("start")
    assert (answer.status, answer.rules("warn")) == (0, ["disk.smart-failing"]), answer
    assert "reliability is degraded" in answer.finding("disk.smart-failing")["message"]
    assert node.ask("start", "--only", "disk", "--strict").status == 1


@pytest.mark.parametrize("kind", ["nvme", "nvme-multipath", "ata", "scsi", "scsi-log-page"])
def test_a_healthy_disk_passes_under_strict(guest, volumes, fresh_disks, capture, kind):
    device, raw_answer = {
        "nvme": lambda: (hardware.NVME, stacks.nvme_health_page),
        "nvme-multipath": lambda: (hardware.NVME_SHARED, None),
        "ata": lambda: (hardware.ATA, stacks.ata_smart_sense),
        "scsi": lambda: (next(fresh_disks), stacks.scsi_sense),
        "scsi-log-page": lambda: (stacks.scsi_debug_disk(guest), stacks.scsi_exceptions_page),
    }[kind]()
    node = volumes.node_on(device)
    guest.run(f"smartctl -H $(realpath {device}) | grep -E ': (PASSED|OK)'")
    if raw_answer:
        capture.keep(f"{ANSWERS}/{kind}", raw_answer(guest, device))
    answer = node.ask("start", "--only", "disk", "--strict")
    assert answer.status == 0, answer
    assert "disk.smart-failing" in answer.report["passed"]


def test_nvme_over_tcp_loses_its_paths(guest, volumes, disk, second_disk, capture):
    target = stacks.NvmeTarget(guest, disk, second_disk)
    volumes.callback(guest.run, "nvme disconnect --nqn store")
    node = volumes.node_on(target.namespaces[0])
    for device in (target.namespaces[1], hardware.NVME, hardware.NVME_2, hardware.NVME_SHARED):
        volumes.mount(device)
    assert_healthy(node)
    about = "Two namespaces over TCP, two of a local drive, and one with native multipath."
    capture.host("sysfs/nvme", about, disks=volumes.points)
    try:
        target.close_port(1)
        assert_degraded(node, "has lost 1 of its 2 paths")
        target.close_port(2)
        capture.host("sysfs/nvme-no-path", "NVMe over TCP, cut off.", disks=volumes.points[:1])
        assert write_hangs(node)
        answer = node.ask("start", "--timeout", 5)
        assert (answer.status, answer.rules()) == (1, ["disk.offline"]), answer
    finally:
        target.open_ports()
    assert_whole_again(node)


def test_what_cannot_be_asked_is_not_examined_and_adds_no_line(guest, volumes, disk):
    def text(node, caller):
        return run_program(guest, "start", *node.about, caller=caller).out

    node = volumes.node_on(hardware.VIRTIO_3)
    answer = node.ask("start", "--only", "disk", "--strict")
    assert answer.status == 0, answer
    assert "no health report" in answer.gaps()["disk.smart-failing"]["reason"]
    assert "health" not in text(node, "root")

    guest.run(f"vgcreate closed {disk}; lvcreate --yes --size 64m --name data closed")
    node = volumes.node_on("/dev/closed/data")
    asked_by_root = {"disk.smart-failing", "disk.degraded-array", "space.thin-pool-full"}
    assert not asked_by_root & set(node.ask("start").gaps())
    answer = node.ask("start", caller=USER)
    assert answer.status == 0, answer
    assert all("needs root" in answer.gaps()[rule]["reason"] for rule in asked_by_root)
    assert not any(word in text(node, USER) for word in ("device", "health"))
    assert node.ask("start", "--only", "disk", "--strict").status == 0
    assert node.ask("start", "--only", "disk", "--strict", caller=USER).status != 0


def test_no_write_of_a_gate_reaches_the_device(guest, volumes, disk):
    guest.run(f"""
        vgcreate still {disk}
        lvcreate --yes --thinpool pool --size 128m --zero n still
        lvcreate --yes --thin --virtualsize 1g --name data still/pool""")
    # With this default of Linux, a careless read of a new file or folder would be a write.
    node = volumes.node_on("/dev/still/data", options="relatime,usrquota")

    def counters():
        """The sectors read; and those written and discarded."""
        guest.run(f"sync -f {node.dirs[0]}; udevadm settle")
        fields = guest.run(f"cat /sys/block/{stacks.name_of(guest, disk)}/stat").split()
        return int(fields[2]), (fields[6], fields[13])

    counters()
    reads, writes = counters()
    events = guest.run("cat /sys/kernel/uevent_seqnum")
    for gate in ("start", "restart", "verify"):
        assert node.ask(gate).status != 2
    reads_after, writes_after = counters()
    assert reads_after > reads
    assert writes_after == writes
    assert guest.run("cat /sys/kernel/uevent_seqnum") == events
    assert node.ask("start", "--probe").status == 0
    assert counters()[1] != writes
