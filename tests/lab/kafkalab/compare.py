"""Holds the gate's answer against what the real server did."""

import json
import shutil
import tempfile
from pathlib import Path

from .gate import Answer, about, ask_node, run
from .scenario import AS_KAFKA_DOES


def ask_with_format_command(node, options, scenario):
    """A stand-in under the real name runs on a go, so that the trial finds the node untouched."""
    with tempfile.TemporaryDirectory() as folder:
        tool = Path(folder) / "kafka-storage.sh"
        tool.symlink_to(shutil.which("true"))
        command = [
            tool,
            "format",
            "-c",
            node.config,
            f"-t={scenario.cluster_id}",
            *scenario.format_flags,
        ]
        result = run("format", *about(node), *options, "-o", "json", "--", *command)
    return Answer({125: 1}.get(result.returncode, result.returncode), json.loads(result.stderr))


def ask_gate(scenario, world):
    options = list(scenario.options)
    if scenario.cluster_id and scenario.mode != "zookeeper":
        options.append(f"-t={scenario.cluster_id}")
    if scenario.format_flags:
        return ask_with_format_command(world.subject, options, scenario)
    answer = ask_node(world.subject, scenario.gate, *options)
    if scenario.predicts:
        findings = ask_node(world.subject, "verify").report["findings"]
        answer.report["verified"] = [finding["damage"] for finding in findings]
    return answer


def assert_prediction(scenario, damage, outcome):
    """What `verify` says that the next start will do, against what it did."""
    assert damage and damage[0]["effect"] == scenario.predicts, damage
    came_up = outcome["harm"] is None or not outcome["harm"].endswith(("fails", "offline"))
    if scenario.predicts == "fails":
        assert not came_up, outcome
    elif scenario.predicts == "drops-records" and scenario.mode == "zookeeper":
        # Transactions are not znodes: a lost parent takes its children with it.
        assert came_up and outcome["missing"] > 0, outcome
    elif scenario.predicts == "drops-records":
        assert came_up and outcome["missing"] == damage[0]["records"], (damage, outcome)
    else:
        assert came_up, outcome


def assert_agreement(scenario, release, answer, outcome):
    expected = scenario.expected_refusal(release)
    story = f"{answer}\nKafka: {outcome}"
    if expected == AS_KAFKA_DOES:
        assert answer.status == (1 if outcome["harm"] else 0), story
        return
    assert bool(outcome["harm"]) == bool(expected), f"the scenario is wrong about Kafka\n{story}"
    assert answer.rules("refuse") == ([expected] if expected else []), story
    assert answer.rules("unknown") == [], story
    assert answer.status == (1 if expected else 0), story
    if scenario.warns:
        assert scenario.warns in answer.rules("warn") + answer.rules("note"), story
    if scenario.predicts:
        assert_prediction(scenario, answer.report["verified"], outcome)
