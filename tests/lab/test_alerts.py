"""The alert rules, evaluated by promtool on what the program really prints."""

import json
import re

import pytest
from kafkalab import faults, volumes
from kafkalab.gate import REPOSITORY, about, run
from kafkalab.images import Image
from kafkalab.releases import CACHE, K39
from kafkalab.volumes import sh

PROMTOOL = CACHE / "prometheus/usr/bin/promtool"
RULES = REPOSITORY / "integrations/prometheus/kafka-preflight.rules.yml"
LAST_RUN = "kafka_preflight_last_run_timestamp_seconds"
MINUTES = 400
ASK = "Run `kafka-preflight restart` there for "


@pytest.fixture
def node(tmp_path):
    with Image("combined").unpack(tmp_path, K39) as world:
        yield world.brokers[0]


def series_of(node, *options, timer_runs=True):
    """The node's metrics, as they would be scraped for some hours. promtool's clock starts at 0."""
    result = run("restart", *about(node), *options, "-o", "prometheus")
    lines = result.stdout.splitlines()
    assert lines, result.stderr
    series = []
    for name, value in (line.rsplit(" ", 1) for line in lines if not line.startswith("#")):
        values = f"0+{60 * timer_runs}" if name.startswith(LAST_RUN) else f"{value}+0"
        labelled = name.replace("{", '{instance="b1",')
        series.append({"series": labelled, "values": f"{values}x{MINUTES}"})
    return series


def expect(node, series, **cases):
    """Each alert named begins to fire at its minute, with its labels and texts. No other fires."""
    alerts = []
    for name, (minute, labels, summary, description) in cases.items():
        alert = {
            "exp_labels": {"instance": "b1", "gate": "restart", "node": str(node.id), **labels},
            "exp_annotations": {"summary": summary, "description": description},
        }
        at = {"alertname": f"KafkaPreflight{name}"}
        alerts.append({**at, "eval_time": f"{minute}m", "exp_alerts": [alert]})
        if minute:
            alerts.append({**at, "eval_time": f"{minute - 1}m", "exp_alerts": []})
    for name in set(re.findall(r"alert: KafkaPreflight(\w+)", RULES.read_text())) - set(cases):
        alerts.append({"alertname": f"KafkaPreflight{name}", "eval_time": f"{MINUTES}m"})
    test = {"interval": "1m", "input_series": series, "alert_rule_test": alerts}
    file = node.home / "alerts.yml"
    file.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    assert "SUCCESS" in sh(PROMTOOL, "test", "rules", file)


def test_promtool_accepts_the_rules():
    assert "SUCCESS: 5 rules found" in sh(PROMTOOL, "check", "rules", "--lint-fatal", RULES)


def test_a_healthy_node_is_quiet_until_its_timer_stops(node):
    expect(node, series_of(node, "--only=layout,meta"))
    stale = (
        71,
        {"severity": "warning"},
        f"Node {node.id} on b1 has not been judged for an hour",
        "Run `journalctl -u 'kafka-preflight-metrics*'` there.",
    )
    expect(node, series_of(node, "--only=layout,meta", timer_runs=False), Stale=stale)


def test_a_refusal_fires_unless_it_is_waived(node):
    faults.mkdir("lost+found")(node)
    rule = "layout.foreign-directory"
    refuses = (
        25,
        {"severity": "critical", "rule": rule},
        f"restart is not safe for node {node.id} on b1: {rule}",
        ASK + "the finding and its remedy.",
    )
    expect(node, series_of(node, "--only=layout"), Refuses=refuses)
    expect(node, series_of(node, "--only=layout", "--waive", rule))


def test_an_unknown_fires(node):
    unknown = (
        60,
        {"severity": "warning", "verdict": "unknown"},
        f"Whether restart is safe for node {node.id} on b1 is unknown",
        ASK + "what it could not establish.",
    )
    # With --strict, the trial write that nobody asked for is an unknown.
    expect(node, series_of(node, "--only=meta", "--strict"), Unknown=unknown)


def test_a_read_only_volume_fires_at_once(node):
    volumes.on_volume()(node)
    # The service's user could not enter pytest's folder.
    node.user = "root"
    sh("mount", "-o", "remount,ro", node.volume)
    where = f"node {node.id} on b1"
    expect(
        node,
        series_of(node, "--only=mount"),
        DiskFault=(
            0,
            {"severity": "critical", "rule": "mount.read-only"},
            f"Node {node.id} on b1 has a dead, dying or missing disk: mount.read-only",
            ASK + "the disk and the remedy.",
        ),
        Refuses=(
            25,
            {"severity": "critical", "rule": "mount.read-only"},
            f"restart is not safe for {where}: mount.read-only",
            ASK + "the finding and its remedy.",
        ),
    )


def test_a_warning_fires_late(node):
    warns = (
        360,
        {"severity": "info", "rule": "mount.volatile"},
        f"Node {node.id} on b1 has a lasting warning: mount.volatile",
        ASK + "the finding and its remedy.",
    )
    expect(node, series_of(node, "--only=mount"), Warns=warns)
