import hashlib
import json
import os
import re

import pytest
from kafkalab import faults
from kafkalab.gate import about, ask, ask_node, run


def facts_of(*arguments):
    return json.loads(run("inspect", *arguments, "-o", "json").stdout)


def put_on_volumes(host, tree, volumes, folders):
    """The guest had its volumes at /mnt/disk0, /mnt/disk1 and so on."""
    points = (f"/mnt/disk{number}" for number in volumes)
    host.replay(f"sysfs/{tree}", dict(zip(points, folders, strict=True)))


def with_any_letter(text):
    """SCSI disks get their letters in the order in which they answer."""
    return re.sub(r"\bsd[a-z]+", "sdX", text)


SHARED, DEGRADED = "disk.shared-by-jbod", "disk.degraded-array"


@pytest.mark.parametrize(
    ("tree", "volumes", "disks", "warnings"),
    [
        ("lvm-on-crypt", [0, 1], ["sdX", "sdX"], [SHARED]),
        ("lvm-on-crypt", [0, 2], ["sdX", "sdX"], []),
        ("md", [0, 1], ["sdX", "sdX sdX"], [DEGRADED, SHARED]),
        ("multipath", [0, 1], ["mpatha", "mpatha"], [SHARED]),
        ("nvme", [0, 1], ["nvme3n1", "nvme3n2"], []),
        ("nvme", [2, 3], ["nvme0", "nvme0"], [SHARED]),
        ("nvme", [2, 4], ["nvme0", "nvme-subsys1"], []),
        ("thin", [0], ["sdX"], []),
    ],
)
def test_directories_are_followed_to_their_disks(stage, host, tree, volumes, disks, warnings):
    node = stage("combined", dirs=len(volumes)).brokers[0]
    put_on_volumes(host, tree, volumes, node.dirs)
    answer = ask_node(node, "start", *host.option, "--only", "disk")
    directories = answer.report["nodes"][0]["directories"]
    assert [with_any_letter(" ".join(each["disks"])) for each in directories] == disks
    assert (answer.status, sorted(answer.rules("warn"))) == (0, warnings)


@pytest.mark.parametrize(
    ("tree", "rule", "cause"),
    [
        ("offline", "disk.offline", "the kernel has disk sdX in the state offline"),
        ("multipath-no-path", "disk.offline", "multipath map mpatha has no working path"),
        ("nvme-no-path", "disk.offline", "NVMe namespace nvme3n1 has no working path"),
        ("multipath-one-path", DEGRADED, "multipath map mpatha has lost 1 of its 2 paths"),
        ("lvm-raid1", DEGRADED, "the kernel has disk sdX in the state offline"),
        ("md", DEGRADED, "md0 (raid1) lacks 1 member"),
    ],
)
def test_a_lost_device_refuses_unless_another_stands_in(node, host, tree, rule, cause):
    put_on_volumes(host, tree, [0], node.dirs)
    answer = ask_node(node, "start", *host.option, "--only", "disk")
    (finding,) = answer.report["findings"]
    assert (finding["rule"], answer.status) == (rule, 0 if rule == DEGRADED else 1)
    assert cause in with_any_letter(finding["message"])


@pytest.mark.parametrize(("log_volume", "warnings"), [(1, ["disk.txn-log-shared"]), (2, [])])
def test_zookeepers_log_wants_a_disk_of_its_own(stage, host, log_volume, warnings):
    node = stage("zookeeper").zookeeper
    put_on_volumes(host, "lvm-on-crypt", [0, log_volume], [node.data, node.txn])
    options = (*host.option, "--only", "disk")
    answer = ask_node(node, "start", *options)
    assert answer.rules("warn") == warnings
    assert all("shares sd" in finding["message"] for finding in answer.findings("warn"))
    node.set({"dataLogDir": None})
    assert "not set" in ask_node(node, "start", *options).finding("disk.txn-log-shared")["message"]


@pytest.mark.parametrize(
    ("kind", "options", "rule"),
    [
        ("ext4", "rw,noatime", None),
        ("ext4", "ro,noatime", "mount.read-only"),
        ("ext4", "rw,noatime,emergency_ro", "mount.read-only"),
        ("ext4", "rw,noatime,shutdown", "mount.failed"),
        ("btrfs", "rw,noatime,nobarrier", "mount.unsafe-option"),
        ("xfs", "rw", "mount.slow-option"),
        ("nfs4", "rw,relatime", "mount.network-filesystem"),
        ("fuse.s3fs", "rw,relatime", "mount.network-filesystem"),
        ("tmpfs", "rw", "mount.volatile"),
        ("overlay", "rw", "mount.volatile"),
    ],
)
def test_mount_table(node, host, kind, options, rule):
    host.mount(node.dirs[0], "0:99", kind, options + ",password=hunter2", "user:hunter2@server:/x")
    answer = ask_node(node, "start", *host.option, "--only", "mount")
    assert [finding["rule"] for finding in answer.report["findings"]] == ([rule] if rule else [])
    assert "hunter2" not in json.dumps(facts_of(*about(node), *host.option))


def test_recorded_and_logged_errors(node, host):
    put_on_volumes(host, "md", [1], node.dirs)
    options = (*host.option, "--only", "mount")
    member = ask_node(node, "start", *options).report["nodes"][0]["directories"][0]["disks"][-1]
    host.write("dev/kmsg", "6,1,1,-;I/O error, dev vda, sector 9\n")
    assert ask_node(node, "start", *options).rules("warn") == []
    host.write("dev/kmsg", f"3,1,1,-;I/O error, dev {member}, sector 9\n")
    assert ask_node(node, "start", *options).rules("warn") == ["mount.io-errors"]
    host.write("sys/fs/ext4/md1/errors_count", "2\n")
    assert ask_node(node, "start", *options).rules("warn") == ["mount.filesystem-errors"]


@pytest.mark.parametrize("declared_in", ["fstab", "unit", "policy", "fstab, behind a link"])
def test_an_unmounted_volume_is_one_refusal(node, host, declared_in):
    faults.blank(node)
    options = list(host.option)
    if declared_in == "unit":
        host.write("etc/systemd/system/data.mount", f"[Mount]\nWhere={node.home}\n")
    elif declared_in == "policy":
        options += ["--policy", host.write("policy.toml", f'[[mounts]]\npath = "{node.home}"\n')]
    else:
        host.write("etc/fstab", f"# volumes\nLABEL=k {node.home} xfs defaults 0 0\n")
    if "link" in declared_in:
        (node.world.root / "link").symlink_to(node.dirs[0])
        node.use_dirs(node.world.root / "link")
    answer = ask_node(node, "start", *options)
    assert answer.rules() == ["mount.not-mounted"]
    assert "format" not in json.dumps(answer.findings("refuse"))
    if "link" not in declared_in:
        host.mount(node.home, "8:1")
        assert ask_node(node, "start", *options).rules() == ["meta.unformatted"]


def test_a_mount_that_the_next_boot_forgets(node, host):
    host.mount(node.home, "8:1")
    for flags, warnings in (("noauto", ["mount.not-persistent"]), ("defaults", [])):
        host.write("etc/fstab", f"/dev/x {node.home} xfs {flags}\n")
        assert ask_node(node, "start", *host.option, "--only", "mount").rules("warn") == warnings


def test_limits_are_the_services_not_the_callers(node, host):
    options = (*host.option, "--only", "limits")
    assert "limits.open-files" in str(ask_node(node, "start", *options).report["not_examined"])
    start = f"ExecStart=/opt/kafka/bin/kafka-server-start.sh {node.config}"
    for lines, level, rules in (
        ([], "warn", []),
        (["LimitNOFILE=100"], "refuse", ["limits.open-files"]),
        (["LimitNOFILE=100:4096"], "warn", ["limits.open-files"]),
        (["LimitNOFILE=1073741816"], "warn", ["limits.open-files"]),
        (["TimeoutStopSec=10s"], "warn", ["limits.stop-timeout"]),
        (["TimeoutStopSec=1min 5s"], "warn", []),
    ):
        host.unit("kafka.service", start, *lines)
        assert ask_node(node, "start", *options).rules(level) == rules, lines
    for limit, status in ((65530, 0), (100, 1)):
        host.write("proc/sys/vm/max_map_count", f"{limit}\n")
        assert ask_node(node, "start", *options).status == status


def test_space_thresholds(node, host):
    def judged(gate, thresholds):
        policy = host.write("policy.toml", f"[thresholds]\n{thresholds}\n")
        return ask_node(node, gate, "--policy", policy, "--only", "space")

    full = "space_warn_percent = 0\nspace_refuse_percent = 0"
    assert judged("start", full).status == 0
    assert "space.nearly-full" in judged("start", full).rules("warn")
    assert set(judged("format", full).rules()) == {"space.nearly-full"}
    roomy = "space_warn_percent = 101\n"
    assert judged("start", roomy + "headroom_segments = 999999999").rules("warn") == [
        "space.low-headroom"
    ]
    assert judged("start", f"space_floor_bytes = {1 << 59}").rules() == ["space.exhausted"]
    node.set({"log.retention.bytes": 1 << 20})
    assert "space.retention-exceeds-disk" in judged("start", roomy).report["passed"]
    node.set({"log.retention.bytes": 1 << 58})
    assert judged("start", roomy).rules("warn") == ["space.retention-exceeds-disk"]


def test_probe_times_fsync_against_zookeepers_threshold(stage):
    node = stage("zookeeper").zookeeper
    node.set({"fsync.warningthresholdms": 60000})
    assert "disk.slow-fsync" in ask_node(node, "start", "--probe").report["passed"]
    node.set({"fsync.warningthresholdms": 0})
    assert "disk.slow-fsync" in ask_node(node, "start", "--probe").rules("warn")


def test_many_bad_files_are_one_finding(node):
    for number in range(500):
        (node.partition() / f"{1000 + number:020}.snapshot").touch()
        (node.partition() / f"{1000 + number:020}.snapshot").chmod(0o666)
    found = [
        f for f in ask_node(node, "start").findings("warn") if f["rule"] == "access.world-writable"
    ]
    assert len(found) == 1
    assert "500 in all" in found[0]["message"]
    assert len(found[0]["also"]) < 10


def test_plain_directories_get_the_machines_rules_alone(node):
    answer = ask("format", "--dir", node.home / "new", "--dir", node.dirs[0])
    families = {rule.split(".")[0] for rule in answer.report["passed"]}
    assert {"access", "mount", "space"} <= families
    assert "meta" not in families
    assert "disk.shared-by-jbod" in answer.rules("warn")


def test_inspect_draws_each_directory(node):
    text = run("inspect", *about(node)).stdout
    for part in (str(node.dirs[0]), "mount ", "disks ", "space   [", "owner ", "version 1, node 1"):
        assert part in text


def snapshot(root):
    def state(path):
        status = path.lstat()
        content = hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None
        return content, status.st_mode, status.st_uid, status.st_mtime_ns, status.st_ctime_ns

    return {path: state(path) for path in (root, *root.rglob("*"))}


def test_a_gate_leaves_the_tree_as_it_was(stage):
    world = stage("migrated", dirs=2)
    world.brokers[0].use_dirs(*world.brokers[0].dirs, world.root / "missing").write_config()
    before = snapshot(world.root)
    for node in world.nodes:
        for command in ("format", "start", "restart", "migrate", "rollback", "inspect"):
            result = run(
                command, "-c", node.config, "--probe", "--user", f"{os.getuid()}:{os.getgid()}"
            )
            assert result.returncode != 2, result.stderr
    assert snapshot(world.root) == before
