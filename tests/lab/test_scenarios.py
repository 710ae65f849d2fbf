"""Each scenario: ask the gate, let real Kafka try, compare."""

import pytest
from kafkalab import outcomes
from kafkalab.compare import ask_gate, ask_plainly, assert_agreement, assert_honest
from kafkalab.diagnosis import assert_diagnosis
from kafkalab.scenario import AS_KAFKA_DOES, cases
from kafkalab.scenarios import SCENARIOS

# A prime, so that CI's sample falls on every release and area.
SHORT_EVERY = 47


@pytest.mark.parametrize(
    ("scenario", "release"),
    [
        pytest.param(s, r, id=f"{s.name}@{r}", marks=[pytest.mark.short] * (n % SHORT_EVERY == 0))
        for n, (s, r) in enumerate(cases(SCENARIOS))
    ],
)
def test_gate_agrees_with_kafka(scenario, release, tmp_path, pytestconfig, record_property):
    if not scenario.image.archive(release).exists():
        scenario.image.seed(tmp_path, release)
    with scenario.stage(release) as world:
        fingerprint = scenario.fingerprint(world)
        answer, plain = ask_gate(scenario, world), ask_plainly(scenario, world)
        outcome = outcomes.lookup(scenario, release, fingerprint)
        diagnosed = scenario.refuses != AS_KAFKA_DOES
        lacks_log = diagnosed and not outcomes.full_log(scenario, release).exists()
        if outcome is None or lacks_log or pytestconfig.getoption("--again"):
            earlier, outcome = outcome, outcomes.try_for_real(world, scenario, fingerprint)
            if earlier is None or earlier["harm"] != outcome["harm"]:
                outcomes.record(release, outcome)
    assert_agreement(scenario, release, answer, outcome)
    record_property("asked plainly", assert_honest(plain, answer, outcome))
    if diagnosed:
        assert_diagnosis(scenario, release, outcome)
