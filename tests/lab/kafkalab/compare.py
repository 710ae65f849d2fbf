"""Holds the gate's answer against what the real server did."""

from .gate import ask_node


def ask_gate(scenario, world):
    options = list(scenario.options)
    if scenario.cluster_id and scenario.mode != "zookeeper":
        options.append(f"-t={scenario.cluster_id}")
    return ask_node(world.subject, scenario.gate, *options)


def assert_agreement(scenario, release, answer, outcome):
    expected = scenario.expected_refusal(release)
    story = f"{answer}\nKafka: {outcome}"
    assert bool(outcome["harm"]) == bool(expected), f"the scenario is wrong about Kafka\n{story}"
    assert answer.rules("refuse") == ([expected] if expected else []), story
    assert answer.rules("unknown") == [], story
    assert answer.status == (1 if expected else 0), story
    if scenario.warns:
        assert scenario.warns in answer.rules("warn") + answer.rules("note"), story
