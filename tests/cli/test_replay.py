"""The lab's scenarios again, against what real Kafka did when it was last asked."""

import pytest
from kafkalab import outcomes
from kafkalab.compare import ask_gate, ask_plainly, assert_agreement, assert_honest
from kafkalab.diagnosis import assert_not_called_gone
from kafkalab.scenario import cases
from kafkalab.scenarios import SCENARIOS

REPLAYABLE = [
    pytest.param(s, r, id=f"{s.name}@{r}") for s, r in cases(SCENARIOS) if not s.needs_root
]


@pytest.mark.parametrize(("scenario", "release"), REPLAYABLE)
def test_gate_agrees_with_the_record(scenario, release, record_property):
    with scenario.stage(release) as world:
        outcome = outcomes.lookup(scenario, release, scenario.fingerprint(world))
        assert outcome, "real Kafka has not judged this state yet: run ./dev lab"
        answer, plain = ask_gate(scenario, world), ask_plainly(scenario, world)
        assert_not_called_gone(scenario, world, outcome)
    assert_agreement(scenario, release, answer, outcome)
    record_property("asked plainly", assert_honest(plain, answer, outcome))


def test_names_are_unique():
    names = [f"{scenario.name}@{release}" for scenario, release in cases(SCENARIOS)]
    assert len(names) == len(set(names))
