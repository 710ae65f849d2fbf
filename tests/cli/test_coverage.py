"""What was not looked at has not passed, and the report says so."""

import json
import os
import shlex
import shutil

import pytest
from kafkalab import damage, encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from kafkalab.images import FIXTURES
from kafkalab.nodes import CLUSTER_ID
from metadata_log import append, topic_id

OF_OLD_SEGMENTS = {"log.corrupt-batch", "log.missing-segment", "log.suspect-entry"}


def bad_batch(partition, base=100):
    return damage.in_batch(damage.segment(base, partition=partition), 50, damage.bad_checksum)


def last_line(*arguments):
    return run(*arguments).stdout.splitlines()[-1]


def test_segments_that_were_not_read_do_not_pass(node):
    bad_batch("orders-0")(node)
    answer = ask_node(node, "start")
    assert answer.status == 0
    assert not OF_OLD_SEGMENTS & set(answer.report["passed"])
    for rule in OF_OLD_SEGMENTS:
        assert (answer.gaps()[rule]["kind"], answer.gaps()[rule]["option"]) == (
            "not-asked",
            "--deep",
        )
    assert last_line("start", *about(node)).endswith(
        "not examined: the rest of the logs, the cluster id, a node's baseline"
    )
    in_full = ("--deep", "-t", CLUSTER_ID, "--baseline", take_facts(node.world))
    assert "not examined" not in last_line("start", *about(node), *in_full)


def test_the_verdict_line_names_the_in_sync_replicas(stage):
    broker = stage("zk").brokers[0]
    faults.hold_lock(broker)
    assert "the in-sync replicas" in last_line("restart", *about(broker))
    assert ask_node(broker, "restart").gaps()["replica.goes-offline"]["option"] == "--peer"
    peer = ("--peer", take_facts(broker.world))
    assert "the in-sync replicas" not in last_line("restart", *about(broker), *peer)


def test_strict_asks_for_all_but_the_slow_and_the_writing_probes(node):
    strict = ("--strict", "--only", "log,meta,disk")
    assert ask_node(node, "start", *strict).rules("unknown") == ["meta.cluster-id-mismatch"]
    assert ask_node(node, "start", *strict, "-t", CLUSTER_ID).status == 0


def test_running_no_rule_is_an_error(node):
    for question in (("stop", *about(node), "--only", "disk"), ("stop", "--dir", node.dirs[0])):
        result = run(*question)
        assert (result.returncode, result.stdout) == (2, "")
        assert "would run no rule" in result.stderr


def test_a_directory_with_no_mount_entry_hides_no_other_ones_refusal(stage, host):
    node = stage("zk", dirs=2).brokers[0]
    host.write("proc/self/mountinfo", "")
    host.mount(node.dirs[0], "8:16", options="ro")
    answer = ask_node(node, "start", *host.option)
    assert answer.rules() == ["mount.read-only"]
    assert answer.gaps()["mount.not-mounted"]["kind"] == "not-offered"


@pytest.fixture
def judge_edited(node):
    path = take_facts(node.world) / "broker1.json"
    original = path.read_text()

    def judge(edit):
        facts = json.loads(original)
        edit(facts)
        path.write_text(json.dumps(facts))
        return ask("cluster", "start", path)

    return judge


def first_dir(facts):
    return facts["directories"][0]


@pytest.mark.parametrize(
    ("edit", "rule"),
    [
        (lambda facts: first_dir(facts)["kafka"].pop("foreign_dirs"), "layout.foreign-directory"),
        (lambda facts: first_dir(facts)["kafka"].pop("meta"), "meta.unformatted"),
        (lambda facts: first_dir(facts)["access"]["denied"].pop("count"), "access.not-writable"),
        (lambda facts: first_dir(facts).pop("scan"), "log.records-dropped"),
        (lambda facts: first_dir(facts).pop("space"), "space.exhausted"),
        (lambda facts: facts["metadata"].pop("topics"), "replica.missing"),
        (lambda facts: facts["config"].pop("oddities"), "config.ignored-key"),
        (lambda facts: first_dir(facts)["probed"].remove("mount"), "mount.read-only"),
        (lambda facts: facts["config"]["carried"].remove("controller.listener.names"), "config.missing-setting"),
        # What a newer release might write.
        (lambda facts: first_dir(facts)["kafka"].update(lock="leased"), "layout.lock-held"),
        (lambda facts: first_dir(facts).update(presence="sealed"), "meta.unreadable"),
        (lambda facts: facts["metadata"].update(migration="undone"), "migration.would-finalize"),
        (lambda facts: facts.update(kind="proxy"), "config.invalid-value"),
    ],
)  # fmt: skip
def test_a_fact_that_is_absent_or_unknown_is_not_examined(judge_edited, edit, rule):
    assert rule in judge_edited(lambda _: None).report["passed"]
    answer = judge_edited(edit)
    assert answer.status == 0, answer
    assert rule not in answer.report["passed"]
    assert answer.gaps()[rule]["kind"] == "other-release"


def test_more_probes_and_fields_from_a_newer_release_change_nothing(judge_edited):
    def newer(facts):
        facts.update(written_by="1.9.0", firmware={})
        first_dir(facts)["probed"].append("firmware")

    assert judge_edited(newer).report["passed"] == judge_edited(lambda _: None).report["passed"]


def test_facts_of_1_0_have_what_1_0_probed():
    stored = FIXTURES / "stored" / "1.0"
    answer = ask("cluster", "start", stored / "facts", "--policy", stored / "policy.toml")
    of_that_release = {
        rule for rule, gap in answer.gaps().items() if gap["kind"] == "other-release"
    }
    assert of_that_release == {
        "access.path-unusable",
        "disk.degraded-array",
        "disk.offline",
        "disk.smart-failing",
        "host.memory-errors",
        "mount.not-awaited",
        "space.quota-reached",
        "space.thin-pool-full",
        "unit.not-reloaded",
        "unit.sandbox-blocks",
        "config.invalid-value",
        "log.bad-transaction-index",
        "log.oversized-index",
        "migration.token-key-differs",
        "migration.undecodable-password",
        "release.bootstrap-level",
        "release.ignored-dynamic-setting",
        "release.invalid-internal-topic",
        "release.invalid-topic-setting",
        "release.missing-class",
        "release.replayed-level",
        "replica.older-copy-leads",
        "replica.copy-truncated",
        "zookeeper.digest-mismatch",
        "zookeeper.digests-turned-off",
        "zookeeper.jute-maxbuffer",
    }
    assert {"log.records-dropped", "replica.missing", "zookeeper.bad-myid"} <= set(
        answer.report["passed"]
    )


def test_a_key_that_the_baseline_did_not_carry_has_not_changed(node):
    path = take_facts(node.world) / "broker1.json"
    facts = json.loads(path.read_text())
    del facts["config"]["values"]["log.index.size.max.bytes"]
    path.write_text(json.dumps(facts))
    assert "config.changed" in ask_node(node, "start", "--baseline", path).rules("warn")
    facts["config"]["carried"].remove("log.index.size.max.bytes")
    path.write_text(json.dumps(facts))
    assert "config.changed" in ask_node(node, "start", "--baseline", path).report["passed"]


def test_a_printed_command_asks_no_weaker_question(node, host):
    bad_batch("orders-0")(node)
    bad_batch("orders-1", 0)(node)
    policy, peers = host.write("policy.toml", ""), take_facts(node.world)
    asked = ("--deep", "-t", CLUSTER_ID, "--policy", policy, "--peer", peers)
    for left in (1, 0):
        words = shlex.split(ask_node(node, "start", *asked).findings("refuse")[0]["command"])
        assert set(map(str, asked)) <= set(words)
        assert len(ask(*words[1:]).rules()) == left
        asked = words[words.index("-t") :]


def test_a_command_from_a_checklist_is_about_all_nodes_too(stage):
    node = stage("combined", variant="killed").brokers[0]
    bad_batch("orders-0", 200)(node)
    folder = take_facts(node.world)
    words = shlex.split(ask("cluster", "start", folder).finding("log.records-dropped")["command"])
    assert words[1:4] == ["cluster", "start", str(folder)]
    assert ask(*words[1:]).status == 0


def test_verify_keeps_to_the_policy(node, host):
    bad_batch("orders-0")(node)
    waiver = host.write(
        "waiver.toml", '[[waivers]]\nrule = "log.corrupt-batch"\nreason = "known"\n'
    )
    level = host.write("level.toml", '[levels]\n"log.corrupt-batch" = "warn"\n')
    for target in (about(node), [node.dirs[0]]):
        assert ask("verify", *target).status == 1
        assert ask("verify", *target, "--policy", waiver).finding("log.corrupt-batch")["waived"]
        assert ask("verify", *target, "--policy", level).rules("warn") == ["log.corrupt-batch"]
        assert "but what the policy accepts" in last_line(
            "verify", *target, "--waive", "log.corrupt-batch"
        )


def budget(host, size):
    return "--policy", host.write("policy.toml", f"[thresholds]\nrecovery_limit_bytes = {size}\n")


def test_a_small_range_is_read_beside_a_recovery_far_over_the_budget(stage):
    node = stage("combined", variant="killed").brokers[0]
    bad_batch("orders-0", 200)(node)
    for number in range(5):
        faults.write(f"large-{number}/{0:020}.log")(node)
        shutil.copy(node.partition() / "partition.metadata", node.partition(f"large-{number}"))
        os.truncate(damage.segment(0, partition=f"large-{number}")(node), 1 << 30)
    answer = ask_node(node, "start", "--boot")
    assert answer.rules() == ["log.records-dropped"]
    assert (
        "2.0 GiB are left, in 2 partitions (large-"
        in answer.finding("log.recovery-unchecked")["message"]
    )


@pytest.mark.parametrize("dirs", [1, 3])
@pytest.mark.parametrize("last_copy", range(3))
def test_the_budget_goes_to_last_copies_first(stage, host, dirs, last_copy):
    node = stage("kraft", dirs=dirs).brokers[0]
    topic = topic_id(node)
    append(
        node,
        *(encode.partition(topic, n, [1, 2], [1] if n == last_copy else [1, 2]) for n in range(3)),
    )
    for number in range(3):
        if (partition := node.partition(f"orders-{number}")).parent != node.dirs[-1]:
            partition.rename(node.dirs[-1] / partition.name)
    for name in (".kafka_cleanshutdown", "recovery-point-offset-checkpoint"):
        (node.dirs[-1] / name).unlink()
    bad_batch(f"orders-{last_copy}", 200)(node)
    one_partition = sum(path.stat().st_size for path in node.partition().glob("*.log"))
    answer = ask_node(node, "start", "--boot", *budget(host, one_partition))
    assert answer.rules() == ["log.records-dropped"]
    assert "last in-sync replica" not in answer.finding("log.recovery-unchecked")["message"]
    nothing = ask_node(node, "start", *budget(host, 0)).finding("log.recovery-unchecked")
    assert f"(orders-{last_copy}, " in nothing["message"]
    assert "For 1 of them, this is the last in-sync replica" in nothing["message"]


def test_boot_says_what_it_had_no_time_for(stage, host):
    node = stage("combined", variant="killed").brokers[0]
    hurried = ("--policy", host.write("policy.toml", "[thresholds]\nboot_seconds = 0\n"))
    answer = ask_node(node, "start", "--boot", *hurried)
    assert answer.status == 0
    assert "in 3 partitions" in answer.finding("log.recovery-unchecked")["message"]
    assert answer.gaps()["log.records-dropped"]["kind"] == "over-budget"
    assert "log.records-dropped" in ask_node(node, "start", *hurried).report["passed"]
