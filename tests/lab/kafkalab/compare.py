"""Holds the gate's answer against what the real server did."""

import dataclasses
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


def ask_plainly(scenario, world):
    """As users call the gate: with no --deep, and with no cluster id but a format command's own."""
    options = tuple(option for option in scenario.options if option != "--deep")
    cluster_id = scenario.cluster_id if scenario.format_flags else None
    plain = dataclasses.replace(scenario, options=options, cluster_id=cluster_id, predicts=None)
    return ask_gate(plain, world)


def assert_honest(plain, full, outcome):
    """A harmful case may get a go only if the report says that a deciding rule did not look."""
    story = f"asked plainly: {plain}\nnot examined: {list(plain.gaps())}\nin full: {full}"
    if not outcome["harm"]:
        assert plain.status == 0, story
        return "healthy, go"
    if plain.status != 0:
        assert plain.status == 1, story
        return "harmful, refused"
    options = {plain.gaps()[rule]["option"] for rule in full.rules() if rule in plain.gaps()}
    assert options, story
    return f"harmful, go with {min(options)} named as missing"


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
