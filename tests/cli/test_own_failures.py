"""Failures of the program itself, and files that hang: neither is mistaken for a verdict."""

import json
import os

import pytest
from injection import injected
from kafkalab import damage, faults
from kafkalab.gate import Answer, about, ask_node
from test_hostile_input import SANITIZED

# The process stops for good in that call, so a test ends only if the program gives up by itself.
HANG = "signal=STOP"
SOON = ("--timeout", "0.5")
FAILURES = {
    "killed-worker": lambda node: ("pread64", "signal=KILL", damage.segment(200)(node)),
    "no-descriptors": lambda node: ("openat", "error=EMFILE", node.meta()),
    "no-fork": lambda _: ("clone", "error=EAGAIN", None),
    "no-pipe": lambda _: ("pipe2", "error=ENFILE", None),
}
if SANITIZED:
    # UBSan needs a pipe itself, to check an object's type.
    del FAILURES["no-pipe"]


def answer_of(result):
    assert result.was_injected and result.stdout, result.stderr
    return Answer(result.returncode, json.loads(result.stdout))


@pytest.mark.parametrize("failure", FAILURES)
def test_our_own_failure_has_its_own_rule_and_never_blocks_a_boot(node, failure):
    call, how, path = FAILURES[failure](node)
    asked = ("start", *about(node), "-o", "json")
    answer = answer_of(injected(call, how, *asked, on=path))
    assert (answer.status, answer.rules("unknown")) == (3, ["preflight.own-failure"])
    assert answer.gaps()["log.records-dropped"]["kind"] == "own-failure"
    assert not any(rule.startswith(("log.", "layout.")) for rule in answer.report["passed"])
    at_boot = answer_of(injected(call, how, *asked, "--boot", on=path))
    assert at_boot.status == 0
    assert "preflight.own-failure" in at_boot.rules("warn")


def test_a_failure_before_any_judgement_does_not_block_a_boot(node, host):
    asked = ("start", *about(node), "--policy", host.write("policy.toml", ""))
    assert injected("clone", "error=EAGAIN", *asked).returncode == 3
    result = injected("clone", "error=EAGAIN", *asked, "--boot", "--", "echo", "started")
    assert (result.returncode, result.stdout) == (0, "started\n")
    assert "Nothing was judged" in result.stderr


def test_with_no_threads_one_reads_everything(stage):
    node = stage("combined", variant="killed").brokers[0]
    damage.in_batch(damage.segment(200), 50, damage.bad_checksum)(node)
    asked = ("verify", *about(node), "--threads", "4", "-o", "json")
    assert answer_of(injected("clone3", "error=EAGAIN", *asked)).rules() == ["log.records-dropped"]


def test_a_config_that_hangs_is_unknown(node):
    asked = ("start", *about(node), *SOON, "-o", "json")
    answer = answer_of(injected("read", HANG, *asked, on=node.config))
    assert (answer.status, answer.rules("unknown")) == (3, ["mount.unresponsive"])
    assert answer.finding("mount.unresponsive")["subject"] == str(node.config)
    assert answer.gaps()["meta.unformatted"]["option"] == "--timeout"
    assert injected("read", HANG, *asked, "--boot", on=node.config).returncode == 0
    shown = injected("read", HANG, "inspect", *about(node), *SOON, on=node.config)
    assert (shown.returncode, shown.stdout) == (3, "")
    assert f"{node.config}: no answer" in shown.stderr


def test_a_policy_that_hangs_is_unknown(node, host):
    policy = host.write("policy.toml", "")
    result = injected("read", HANG, "start", *about(node), *SOON, "--policy", policy, on=policy)
    assert result.returncode == 3
    assert f"{policy}: no answer" in result.stderr


def test_an_output_file_that_hangs_is_no_go_but_at_boot(node, tmp_path):
    asked = ("start", *about(node), *SOON, "--output-file", tmp_path / "report")
    result = injected("fsync", HANG, *asked)
    assert result.returncode == 2
    assert f"cannot write {tmp_path}/report: no answer" in result.stderr
    at_boot = injected("fsync", HANG, *asked, "--boot")
    assert at_boot.returncode == 0
    assert "go: start" in at_boot.stderr


def test_a_conversion_that_hangs_gives_up_and_can_be_finished(migrated):
    faults.meta_version(1)(migrated)
    migrated.user = f"{os.getuid()}:{os.getgid()}"
    before = migrated.meta().read_text()
    result = injected(
        "fsync", HANG, "meta", "convert", "--to", "0", *about(migrated), *SOON, "--apply"
    )
    assert result.returncode == 3
    assert "no answer" in result.stderr and str(migrated.meta()) in result.stderr
    assert migrated.meta().read_text() == before
    assert ask_node(migrated, "meta convert --to 0", "--apply").report["changed"]


def test_boot_gives_up_on_a_disk_that_would_outlast_systemds_patience(node, host):
    policy = host.write("policy.toml", "[thresholds]\nboot_seconds = 1\n")
    asked = ("start", *about(node), "--boot", "--policy", policy, "--timeout", "3600", "-o", "json")
    answer = answer_of(injected("pread64", HANG, *asked, on=damage.segment(200)(node)))
    assert answer.status == 0
    assert "--boot" in answer.finding("mount.unresponsive")["message"]
