import hashlib
import json
import os

import pytest
from kafkalab import faults
from kafkalab.gate import about, ask, ask_node, run


def facts_of(*arguments):
    return json.loads(run("inspect", *arguments, "-o", "json").stdout)


@pytest.mark.parametrize(
    ("tree", "devices", "disks", "warnings"),
    [
        ("lvm-on-crypt", ["253:1", "253:2"], [["sda"], ["sda"]], ["disk.shared-by-jbod"]),
        ("lvm-on-crypt", ["253:1", "253:3"], [["sda"], ["sdb"]], []),
        ("md", ["259:0", "9:1"], [["sda"], ["sdb", "sdc"]], ["disk.degraded-array"]),
        ("md", ["8:32", "9:1"], [["sdc"], ["sdb", "sdc"]], ["disk.shared-by-jbod"]),
        ("multipath", ["253:1", "253:2"], [["mpatha"], ["mpatha"]], ["disk.shared-by-jbod"]),
        ("nvme", ["259:0", "259:1"], [["nvme0"], ["nvme0"]], ["disk.shared-by-jbod"]),
        ("nvme", ["259:0", "259:2"], [["nvme0"], ["nvme-subsys1"]], []),
        ("nvme", ["259:3", "259:4"], [["nvme2n1"], ["nvme2n2"]], []),
    ],
)
def test_directories_are_followed_to_their_disks(stage, host, tree, devices, disks, warnings):
    node = stage("combined", dirs=2).brokers[0]
    host.sysfs(tree)
    for folder, device in zip(node.dirs, devices, strict=True):
        host.mount(folder, device)
    answer = ask_node(node, "start", *host.option, "--only", "disk")
    assert [each["disks"] for each in answer.report["nodes"][0]["directories"]] == disks
    assert answer.rules("warn") == warnings


def test_zookeepers_log_wants_a_disk_of_its_own(stage, host):
    node = stage("zookeeper").zookeeper
    host.sysfs("lvm-on-crypt")
    host.mount(node.data, "253:1")
    host.mount(node.txn, "253:3")
    options = (*host.option, "--only", "disk")
    assert ask_node(node, "start", *options).rules("warn") == []
    host.mount(node.txn, "253:2")
    assert (
        "shares sda" in ask_node(node, "start", *options).finding("disk.txn-log-shared")["message"]
    )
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
    host.sysfs("md")
    host.mount(node.dirs[0], "9:1")
    options = (*host.option, "--only", "mount")
    host.write("dev/kmsg", "6,1,1,-;I/O error, dev sda, sector 9\n")
    assert ask_node(node, "start", *options).rules("warn") == []
    host.write("dev/kmsg", "3,1,1,-;I/O error, dev sdc, sector 9\n")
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
