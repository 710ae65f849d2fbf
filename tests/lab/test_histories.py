"""Plays each history on a real cluster, unless it is on record, and holds the gate against it."""

import pytest
from kafkalab.histories import record
from kafkalab.histories.declared import DECLARED
from kafkalab.histories.host import Host
from kafkalab.histories.runs import runs_of
from kafkalab.histories.seeds import generated
from kafkalab.histories.verdicts import disagreements_in

SHORT = ("eligible-replica-is-damaged",)


@pytest.fixture(scope="module")
def host():
    one = Host()
    yield one
    one.close()


@pytest.mark.parametrize(
    "plan",
    [
        pytest.param(
            plan, id=f"history-{plan.name}", marks=[pytest.mark.short] * (plan.name in SHORT)
        )
        for plan in (*generated(), *DECLARED)
    ],
)
def test_gate_agrees_with_the_cluster(plan, host, request):
    recorded = record.lookup(plan)
    if recorded and not request.config.getoption("--again"):
        assert not disagreements_in(recorded, record.answers_of_today(recorded))
        return
    runs = runs_of(plan, host)
    found = disagreements_in(runs)
    said = [step.get("said") for steps in runs for step in steps]
    if found or not recorded or record.outline(recorded) != record.outline(runs):
        record.store(plan, runs)
    assert not found, "\n".join(line for lines in said for line in lines or ())
