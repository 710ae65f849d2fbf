import json
import os
import pty
import re
import subprocess
import time

import pytest
from kafkalab import damage, encode, faults
from kafkalab.gate import PROGRAM, about, ask, ask_node, run
from metadata_log import append, replicate

MIN_2 = encode.topic_config("orders", "min.insync.replicas", "2")
BAD_BATCH = damage.in_batch(damage.segment(200), 50, damage.bad_checksum)


@pytest.fixture
def broker(stage):
    return stage("kraft").brokers[0]


def test_a_finding_names_place_checksums_and_fate(stage):
    node = stage("combined", variant="killed").brokers[0]
    BAD_BATCH(node)
    segment = damage.segment(200)(node)
    batch = list(damage.batches(segment))[50]
    for path in (segment, segment.with_suffix(".index"), segment.parent, node.dirs[0]):
        answer = ask("verify", path)
        found = answer.finding("log.records-dropped")["damage"]
        assert answer.status == 1
        assert (found["file"], found["position"], found["offset"]) == (
            str(segment),
            batch.position,
            250,
        )
        assert found["stored_checksum"] == f"{batch.checksum:08x}" != found["computed_checksum"]
        assert (found["effect"], found["records"]) == ("drops-records", 50)
    assert ask("verify", damage.segment(100)(node)).status == 0


def test_a_cut_refuses_unless_the_broker_cannot_be_elected(broker):
    BAD_BATCH(broker)
    faults.remove(".kafka_cleanshutdown")(broker)
    refusal = ask_node(broker, "start").finding("log.records-dropped")
    assert (refusal["level"], refusal["irreversible"]) == ("refuse", True)
    assert "copy" in refusal["remedy"]
    waived = refusal["command"].replace("kafka-preflight", str(PROGRAM), 1)
    assert subprocess.run(waived, shell=True, capture_output=True, check=False).returncode == 0
    replicate(broker, [1, 2], [1, 2])
    assert ask_node(broker, "start").rules("unknown") == ["log.records-dropped"]
    replicate(broker, [1, 2], [2])
    assert "log.records-dropped" in ask_node(broker, "start").rules("warn")


def test_with_unseen_replicas_a_waiver_is_printed_only_if_the_start_cuts_nothing(stage):
    node = stage("zk").brokers[0]
    BAD_BATCH(node)
    assert "--waive" in ask_node(node, "start", "--deep").finding("log.corrupt-batch")["command"]
    faults.remove(".kafka_cleanshutdown")(node)
    assert not ask_node(node, "start").finding("log.records-dropped")["command"]


def test_a_tail_that_a_power_cut_took_refuses_only_on_a_known_last_copy(stage, broker):
    in_zookeeper_mode = stage("zk").brokers[0]
    for node in (broker, in_zookeeper_mode):
        damage.delete_segment(damage.segment(200))(node)
        faults.remove(".kafka_cleanshutdown", "recovery-point-offset-checkpoint")(node)
    assert ask_node(broker, "start").rules() == ["log.missing-segment"]
    replicate(broker, [1, 2], [1, 2])
    for node in (broker, in_zookeeper_mode):
        answer = ask_node(node, "start")
        assert (answer.status, answer.finding("log.missing-segment")["level"]) == (3, "unknown")
        assert ask_node(node, "start", "--boot").status == 0


def test_a_gate_reads_only_what_the_start_reads(node):
    BAD_BATCH(node)
    assert ask_node(node, "start").status == 0
    assert ask_node(node, "start", "--deep").rules() == ["log.corrupt-batch"]


def test_a_recovery_over_the_limit_is_unknown(stage, host):
    node = stage("combined", variant="killed").brokers[0]
    policy = ("--policy", host.write("policy.toml", "[thresholds]\nrecovery_limit_bytes = 1000\n"))
    assert ask_node(node, "start", *policy).rules("unknown") == ["log.recovery-unchecked"]
    assert ask_node(node, "start", *policy, "--deep").status == 0


def test_compaction_gaps_are_no_damage(node):
    for base in (0, 100):
        path = damage.segment(base)(node)
        data = path.read_bytes()
        path.write_bytes(
            b"".join(data[b.position :][: b.size] for b in list(damage.batches(path))[1:90:3])
        )
        for ending in (".index", ".timeindex"):
            os.truncate(path.with_suffix(ending), 0)
    assert ask("verify", node.dirs[0]).report["findings"] == []


@pytest.mark.parametrize(
    "change",
    [
        damage.in_batch(damage.segment(100), 50, damage.field(12, ">i", 9)),
        lambda node: damage.patch(damage.segment(100, "timeindex")(node), 20, b"\x7f"),
    ],
    ids=["epoch", "time-index"],
)
def test_fields_outside_any_checksum(node, change):
    change(node)
    assert ask("verify", node.dirs[0]).rules() == ["log.suspect-entry"]


def test_damage_beyond_the_list_is_counted(node):
    damage.more_than_a_report_lists(node)
    assert "log.too-much-damage" in ask("verify", node.dirs[0]).rules()


def test_verify_takes_zookeepers_files_and_rejects_others(stage, tmp_path):
    node = stage("zookeeper", variant="snappy").zookeeper
    assert ask("verify", node.data, node.txn).report["scanned"]["files"] == 6
    for path in (tmp_path, tmp_path / "missing", node.config):
        result = run("verify", path)
        assert (result.returncode, str(path) in result.stderr) == (2, True)


def test_rate_limit_and_progress_bar(node):
    ours, theirs = pty.openpty()
    began = time.monotonic()
    subprocess.run(
        [PROGRAM, "verify", "--rate-limit", "128K", node.dirs[0]], stderr=theirs, check=True
    )
    assert time.monotonic() - began > 100_000 / (128 << 10)
    assert re.search(rb"\[#+\.*\] .* of .*/s", os.read(ours, 65536))
    assert run("verify", node.dirs[0]).stderr == ""
    assert run("verify", "--rate-limit", "fast", node.dirs[0]).returncode == 2


@pytest.mark.parametrize(
    ("replicas", "isr", "more", "refusals", "warning"),
    [
        ([1, 2, 3], [1, 2, 3], [MIN_2], [], None),
        ([1, 2, 3], [1, 2], [MIN_2], ["replica.below-min-isr"], None),
        ([1, 2, 3], [1, 2], [], [], None),
        ([1, 2, 3], [1], [], ["replica.goes-offline"], None),
        ([1, 2, 3], [2], [MIN_2], [], "replica.out-of-sync"),
        ([1, 2], [1, 2], [MIN_2], [], "replica.not-redundant"),
        ([1], [1], [], [], "replica.not-redundant"),
    ],
)
def test_stop_and_restart_keep_partitions_in_sync(broker, replicas, isr, more, refusals, warning):
    faults.hold_lock(broker)
    replicate(broker, replicas, isr, *more)
    for gate in ("stop", "restart"):
        answer = ask_node(broker, gate)
        assert answer.rules() == refusals
        assert all(finding["retryable"] for finding in answer.findings("refuse"))
        assert warning is None or warning in answer.rules("warn")


def test_a_broker_that_has_caught_up_leaves_nothing_to_wait_for(broker):
    faults.hold_lock(broker)
    replicate(broker, [1, 2], [1, 2], encode.broker(1))
    assert "replica.out-of-sync" in ask_node(broker, "restart").report["passed"]


def test_a_torn_tail_is_only_noted(stage):
    node = stage("combined", variant="killed").brokers[0]
    damage.half_written_batch(damage.segment(200))(node)
    for command in ("start", "verify"):
        answer = ask_node(node, command)
        assert (answer.status, answer.rules("note")) == (0, ["log.torn-tail"])


def test_an_old_copy_is_unknown_on_a_running_node_and_dated_on_a_stopped_one(broker):
    replicate(broker, [1, 2], [1])
    append(broker, age=600)
    assert "log, 10 min old)" in ask_node(broker, "stop").finding("replica.goes-offline")["message"]
    assert ask_node(broker, "restart").status == 0
    faults.hold_lock(broker)
    assert ask_node(broker, "stop").rules("unknown") == ["replica.stale-metadata"]


def test_stop_needs_evidence_and_restart_says_that_it_lacks_it(stage):
    world = stage("zk")
    faults.hold_lock(world.brokers[0])
    assert ask_node(world.brokers[0], "stop").rules("unknown") == ["replica.unknown-state"]
    assert "replica.unknown-state" in str(
        ask_node(world.brokers[0], "restart").report["not_examined"]
    )
    assert "quorum.not-redundant" in ask_node(world.zookeeper, "stop").rules("warn")
    member = stage("zookeeper", variant="quorum").zookeeper.join([1, 2, 3])
    assert ask_node(member, "stop").rules("unknown") == ["quorum.unknown-state"]


def test_an_unknown_record_version_is_not_guessed_at(broker):
    append(broker, encode.metadata(99, b"anything", version=7))
    assert ask_node(broker, "start").status == 0
    append(broker, encode.metadata(3, b"from the future", version=9))
    assert ask_node(broker, "start").rules("unknown") == ["log.metadata-unreadable"]


def test_the_phase_comes_from_the_log(migrated, broker):
    def phase(node):
        return ask_node(node, "start", "--phase", "zookeeper").report["nodes"][0]["phase"]

    assert phase(migrated) == "dual-write (from the metadata log)"
    assert phase(broker) == "kraft (from the metadata log)"
    faults.add_dir()(migrated)
    assert ask_node(migrated, "format", "-g").rules() == ["meta.version-blocks-rollback"]
    append(migrated, encode.migration_state(3))
    assert ask_node(migrated, "format", "-g").status == 0


def test_kafkas_znodes_are_read_from_the_files(stage):
    facts = json.loads(run("inspect", *about(stage("migrated").zookeeper), "-o", "json").stdout)
    (cluster,) = facts["zookeeper"]["clusters"]
    assert cluster["cluster_id"] == "MkU3OEVBNTcwNTJENDM2Qg"
    assert (cluster["controller"], cluster["controller_is_persistent"]) == (100, True)
    assert cluster["migration_offset"] > 0
    assert (cluster["live_brokers"], cluster["assigned_brokers"]) == ([], [1])


def test_zookeepers_housekeeping(stage, host):
    node = stage("zookeeper").zookeeper
    answer = ask_node(node, "start", "--only", "zookeeper")
    assert (answer.rules("warn"), answer.rules("note")) == (
        ["zookeeper.no-autopurge"],
        ["zookeeper.blocked-command"],
    )
    node.set(
        {"autopurge.purgeInterval": 1, "4lw.commands.whitelist": "ruok mntr", "forceSync": "false"}
    )
    assert ask_node(node, "start", "--only", "zookeeper").rules("warn") == [
        "zookeeper.blocked-command"
    ]
    node.set({"4lw.commands.whitelist": "ruok, mntr", "zookeeper.fsync.warningthresholdms": 5})
    assert ask_node(node, "start", "--only", "zookeeper,config").rules("warn") == [
        "config.ignored-key"
    ]
    host.process(7, "org.apache.zookeeper.server.quorum.QuorumPeerMain", node.config)
    assert ask_node(node, "start", *host.option).rules() == ["zookeeper.already-running"]
