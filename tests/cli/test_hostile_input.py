"""Input beyond the limits, and things that stand in place of a file, under a cap on memory and time."""

import json
import os

import pytest
from kafkalab import damage, encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import PROGRAM, about, ask, run
from metadata_log import append

# ASan reserves terabytes of addresses, so there its own limit on resident memory serves.
SANITIZED = b"__asan_init" in PROGRAM.read_bytes()
CAPPED = {
    "prefix": ["prlimit", "--cpu=20", *([] if SANITIZED else [f"--as={1 << 30}"])],
    "env": {"ASAN_OPTIONS": "hard_rss_limit_mb=2048"},
}
PROVIDER = "config.providers=f\nconfig.providers.f.class=a.FileConfigProvider\n"
CONFIGS = {
    "limit of 4.0 MiB": lambda: "#" * (5 << 20),
    "more than 10000 settings": lambda: "a\n" * 2_000_000,
    "longer than 64.0 KiB": lambda: "log.dirs=" + ",".join(f"/{n}" for n in range(400_000)),
    "more than 256 directories": lambda: "log.dirs=" + ",".join(f"/{n}" for n in range(9000)),
    "more than 256 variables": lambda: PROVIDER + "log.dirs=" + "${f:/etc/passwd:k}" * 100_000,
    "one server too many": lambda: "dataDir=/d\n"
    + "".join(f"server.{n}=a:1\n" for n in range(9000)),
}
POLICIES = {
    "limit of 4.0 MiB": lambda: "#" * (5 << 20),
    "more than 256 dots": lambda: "a." * 1_000_000 + "b=1",
    "nested": lambda: "a=" + "[" * 1_000_000,
}
FACTS = {
    "limit of 64.0 MiB": lambda facts: json.dumps(facts) + " " * (64 << 20),
    "32 levels deep": lambda _: "[" * 10_000_000,
    "more than 512 fields": lambda facts: json.dumps(facts | dict.fromkeys(range(1_000_000))),
    "more than 6000000 values": lambda facts: json.dumps(facts | {"x": [0] * 10_000_000}),
    "a list of at most": lambda facts: json.dumps(facts | {"directories": [{}] * 200_000}),
    "more than 256 directories": lambda facts: json.dumps(facts | {"directories": [{}] * 300}),
}


def assert_rejected(path, cause, *arguments):
    result = run(*arguments, **CAPPED)
    assert (result.returncode, result.stdout) == (2, "")
    assert str(path) in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize("cause", CONFIGS)
def test_a_config_beyond_the_limits(node, cause):
    node.config.write_text(CONFIGS[cause]())
    # The cap on CPU time is the limit here. Under a sanitizer, parsing may outlast the default.
    assert_rejected(node.config, cause, "start", "-c", node.config, "--timeout", "60")


@pytest.mark.parametrize("cause", POLICIES)
def test_a_policy_beyond_the_limits(node, host, cause):
    policy = host.write("policy.toml", POLICIES[cause]())
    assert_rejected(policy, cause, "start", *about(node), "--policy", policy)


@pytest.mark.parametrize("cause", FACTS)
def test_facts_beyond_the_limits(node, cause):
    path = take_facts(node.world) / "broker1.json"
    path.write_text(FACTS[cause](json.loads(path.read_text())))
    assert_rejected(path, cause, "cluster", "start", path)


def test_a_metadata_log_beyond_the_limits(node):
    append(node, encode.topic("t", 1), encode.partition(encode.topic_id(1), 1 << 30, [1], [1]))
    answer = ask("start", *about(node), **CAPPED)
    assert answer.status == 3
    assert "10000000 partitions" in answer.finding("log.metadata-unreadable")["message"]


def test_a_log_of_one_endless_line(tmp_path):
    (tmp_path / "server.log").write_text("INFO ")
    huge(tmp_path / "server.log", 1 << 31)
    assert ask("diagnose", tmp_path / "server.log", **CAPPED).report["lines"] == 1


def huge(path, size=1 << 40):
    path.touch()
    os.truncate(path, size)


IMPOSTORS = {
    "fifo": os.mkfifo,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "link-loop": faults.link_loop,
    "directory": os.mkdir,
    "huge": huge,
}
KAFKAS_FILES = [
    "meta.properties",
    ".lock",
    ".kafka_cleanshutdown",
    "bootstrap.checkpoint",
    "recovery-point-offset-checkpoint",
    "orders-0/partition.metadata",
    "orders-0/leader-epoch-checkpoint",
    *(f"orders-0/{base:020}.{end}" for base in (100, 200) for end in ("log", "index", "timeindex")),
    f"__cluster_metadata-0/{0:020}.log",
    f"__cluster_metadata-0/{9:020}-{1:010}.checkpoint",
    "__cluster_metadata-0/quorum-state",
]
ZOOKEEPERS_FILES = ["data/myid", "data/version-2/currentEpoch", "txn/version-2/log.300000001"]


@pytest.mark.parametrize("impostor", IMPOSTORS)
@pytest.mark.parametrize("name", KAFKAS_FILES + ZOOKEEPERS_FILES)
def test_an_impostor_for_a_servers_file_is_named(stage, name, impostor):
    world = stage("combined") if name in KAFKAS_FILES else stage("zookeeper", variant="quorum")
    (node,) = world.nodes
    faults.replace_with(IMPOSTORS[impostor], name)(node)
    answer = ask("start", *about(node), **CAPPED)
    if (name, impostor) == (".lock", "huge"):
        assert answer.status == 0, "nobody reads it"
    else:
        assert answer.status == 1, answer
        assert name in str(answer.findings("refuse")), answer
    assert run("verify", *about(node), **CAPPED).returncode in (0, 1)


@pytest.mark.parametrize("impostor", IMPOSTORS)
@pytest.mark.parametrize("option", ["--config", "--policy", "--peer"])
def test_an_impostor_for_a_named_file_is_a_wrong_call(node, tmp_path, option, impostor):
    IMPOSTORS[impostor](tmp_path / "input")
    config = [] if option == "--config" else about(node)
    assert_rejected(tmp_path / "input", "input: ", "start", *config, option, tmp_path / "input")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
@pytest.mark.parametrize("option", ["--config", "--policy", "--peer"])
def test_utf_16_is_named(node, tmp_path, option, encoding):
    (tmp_path / "input").write_text("version = 1\n", encoding)
    config = [] if option == "--config" else about(node)
    assert_rejected(tmp_path / "input", "UTF-16", "start", *config, option, tmp_path / "input")


def test_a_terabyte_of_padding_in_zookeepers_log_is_no_damage(stage):
    node = stage("zookeeper").zookeeper
    damage.on_zookeeper("log", -1, huge)(node)
    assert ask("start", *about(node), **CAPPED).status == 0
