"""An I/O error is a finding about the disk, wherever it strikes, and even if it strikes only once."""

import json
import os
import re
import shutil

import pytest
from injection import calls_on_files, injected
from kafkalab import damage, encode, faults
from kafkalab.gate import Answer, about
from kafkalab.nodes import HEX

MOVES_A_FILE = re.compile(r"\b(move|mv|remove|rm|delete|truncate|aside)\b")
OF_THE_HOST = re.compile(
    r"/etc/(passwd|group|fstab|systemd/system$)|/proc/(\w+/mountinfo|sys/vm/max_map)|/sys/dev/block"
)


def with_every_kind_of_file(node):
    faults.write(".lock")(node)
    faults.write(f"orders-0/{100:020}.txnindex", encode.aborted_transaction(150))(node)
    faults.write(f"orders-0/{0:020}.log.swap", damage.segment(0)(node).read_bytes())(node)
    for kind in ("delete", "stray"):
        shutil.copytree(node.partition("orders-1"), node.dirs[0] / f"gone-0.{HEX}-{kind}")
    return node


def kafka(stage, variant):
    return stage("combined", variant=variant).brokers[0]


def blank_beside_its_data(stage):
    node = stage("zk").brokers[0]
    node.settings["broker.id"] = 2
    return node.use_dirs(node.home / "new")


def sparse_zookeeper(stage):
    node = stage("zookeeper", variant="quorum").zookeeper
    damage.on_zookeeper("log", -1, lambda path: damage.patch(path, 1 << 22, b"\0"))(node)
    return node


NODES = {
    "stopped": lambda stage: with_every_kind_of_file(kafka(stage, "snapshots")),
    "crashed": lambda stage: kafka(stage, "killed"),
    "blank": blank_beside_its_data,
    "zookeeper": sparse_zookeeper,
}
QUESTIONS = {
    "start": lambda node: ("start", *about(node)),
    "verify": lambda node: ("verify", *about(node)),
    "verify-path": lambda node: ("verify", getattr(node, "data", None) or node.dirs[0]),
}


def kind_of(call):
    """Segments, partitions and the like differ only in their numbers."""
    return call.name, re.sub(r"\d+", "N", str(call.path))


@pytest.mark.parametrize(
    ("state", "question", "among_them"),
    [
        ("stopped", "start", {"getdents64", "statx", "openat", "read", "pread64", "fcntl", "statfs"}),
        ("stopped", "verify-path", {"preadv2", "getdents64"}),
        ("crashed", "start", {"pread64", "readlink"}),
        ("crashed", "verify", {"preadv2"}),
        ("blank", "start", {"getdents64", "read"}),
        ("zookeeper", "start", {"pread64", "lseek"}),
        ("zookeeper", "verify", {"pread64"}),
        ("zookeeper", "verify-path", {"preadv2"}),
    ],
)  # fmt: skip
def test_no_error_gives_go_or_advice_to_move_a_file(stage, state, question, among_them):
    node = NODES[state](stage)
    arguments = (*QUESTIONS[question](node), "-o", "json")
    healthy = injected("mknodat", "error=EIO", *arguments)
    assert healthy.returncode == 0, healthy.stdout

    tried = set()
    for call, count in calls_on_files(*arguments).items():
        ours = call.path.is_relative_to(node.world.root)
        with_the_host = (state, question) == ("crashed", "start") and OF_THE_HOST.match(
            str(call.path)
        )
        if not (ours or with_the_host) or kind_of(call) in tried:
            continue
        for turn in range(1, min(count, 3) + 1):
            result = injected(call.name, f"error=EIO:when={turn}", *arguments, on=call.matched_by)
            if not result.was_injected:
                continue
            tried.add(kind_of(call))
            assert result.returncode in (1, 3), (call, turn, result.stderr)
            answer = Answer(result.returncode, json.loads(result.stdout))
            blocking = answer.findings("refuse") + answer.findings("unknown")
            assert {each["rule"] for each in blocking} <= {
                "mount.failed",
                "mount.host-failed",
            }, call
            assert all("Input/output error" in each["message"] for each in blocking), (call, answer)
            advice = (f"{each['remedy']} {each['command']}" for each in blocking)
            assert not any(map(MOVES_A_FILE.search, advice)), (call, answer)
    if os.environ.get("KAFKA_PREFLIGHT_EMULATED"):
        # qemu lacks the first call, and arm64 the second.
        instead = {"preadv2": "pread64", "readlink": "readlinkat"}
        among_them = {instead.get(name, name) for name in among_them}
    assert among_them <= {name for name, _ in tried}


def failing(node, path, *arguments):
    result = injected("pread64", "error=EIO", *arguments, *about(node), "-o", "json", on=path)
    assert result.was_injected
    return Answer(result.returncode, json.loads(result.stdout))


def test_the_error_is_placed_on_the_mount_that_the_file_is_on(node, host):
    elsewhere = node.home / "other-disk"
    elsewhere.mkdir()
    link = node.partition()
    link.symlink_to(link.rename(elsewhere / link.name))
    host.mount(elsewhere, "8:16")
    answer = failing(node, elsewhere / link.name / f"{200:020}.timeindex", "start", *host.option)
    assert answer.rules() == ["mount.failed"]
    assert f"the filesystem at {elsewhere} " in answer.finding("mount.failed")["message"]
    assert answer.gaps()["log.start-fails"]["kind"] == "unreadable"


def test_a_node_with_a_failing_disk_may_stop(node):
    answer = failing(node, damage.segment(200)(node), "stop")
    assert (answer.status, answer.finding("mount.failed")["level"]) == (0, "warn")


def test_a_choice_of_families_does_not_hide_the_error(node):
    answer = failing(node, damage.segment(200)(node), "start", "--only", "log")
    assert answer.rules() == ["mount.failed"]
