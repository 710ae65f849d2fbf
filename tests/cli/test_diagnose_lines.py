"""Holds `diagnose` against the rules' log lines, and against what the real servers logged."""

import collections

import pytest
from kafkalab import outcomes
from kafkalab.diagnosis import is_loud
from kafkalab.gate import ask
from kafkalab.scenario import AS_KAFKA_DOES, cases
from kafkalab.scenarios import SCENARIOS

# The server logs these faults in the words of another rule's fault.
SHOWS_AS = {
    "config.misread-value": "config.invalid-value",
    "layout.nested-dir": "layout.foreign-directory",
    "meta.orphaned-data": "meta.unformatted",
    "migration.id-collision": "config.voter-id-conflict",
    "migration.unfinalized-upgrade": "config.no-zookeeper-mode",
    "migration.unsupported-kafka": "config.no-zookeeper-mode",
    "mount.not-mounted": "meta.unformatted",
    "zookeeper.digests-turned-off": "zookeeper.damaged-log",
}
# An outcome keeps the first four errors, and no stack frame. The lab holds the whole logs.
BEYOND_THE_EXCERPT = {
    "limits.open-files",
    "log.read-error",
    "migration.combined-mode",
    "migration.leftover-log",
    "migration.unformatted-metadata-dir",
    "migration.wrong-authorizer",
    "quorum.directory-id-mismatch",
    "quorum.no-voters",
}


def logs_by_rule():
    logs = collections.defaultdict(set)
    for scenario, release in cases(SCENARIOS):
        outcome = outcomes.recorded(release).get(scenario.name)
        rule = scenario.expected_refusal(release)
        if outcome and is_loud(outcome) and rule != AS_KAFKA_DOES:
            logs[rule].add(tuple(outcome["log"]))
    return logs


RECORDED = logs_by_rule()


def rules_named_in(lines):
    symptoms = ask("diagnose", "-", input="\n".join(lines)).report["symptoms"]
    return {symptom["rule"] for symptom in symptoms}


@pytest.mark.parametrize("rule", sorted(RECORDED.keys() - BEYOND_THE_EXCERPT))
def test_a_rule_is_named_by_what_the_real_server_logged(rule):
    wanted = {rule, SHOWS_AS.get(rule)}
    logs = sorted(log for log in RECORDED[rule] if log)
    assert any(wanted & rules_named_in(log) for log in logs), logs


def test_the_exceptions_are_of_recorded_rules():
    assert BEYOND_THE_EXCERPT | SHOWS_AS.keys() <= RECORDED.keys()


def test_each_line_of_a_rule_leads_to_that_rule():
    lines = [(page["id"], line) for page in ask("explain").report for line in page["log_lines"]]
    assert len(lines) > 100
    # One of them ends in a length.
    named = {line: rules_named_in([f"ERROR {line}1"]) for _, line in lines}
    assert [(rule, line) for rule, line in lines if named[line] != {rule}] == []


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("Still waiting for ZK brokers [2] to register with KRaft.", "migration.absent-broker"),
        (
            "Encountered ZooKeeper error during event MetadataChangeEvent. Will retry.",
            "migration.write-back-stalled",
        ),
        (
            "Deleted remote log segment x due to leader-epoch-cache truncation.",
            "tiered.epochs-lost",
        ),
        (
            "Controller is in pre-migration mode and cannot register KRaft brokers",
            "migration.combined-mode",
        ),
        (
            "Broker does not have the current inter.broker.listener INTERNAL",
            "migration.listener-not-offered",
        ),
        ("Broker 2 is already registered with directory x", "cluster.duplicate-id"),
    ],
)
def test_what_kafka_logs_as_mere_information(message, rule):
    assert rules_named_in([f"[2026-12-25 10:00:00,000] INFO {message}"]) == {rule}
