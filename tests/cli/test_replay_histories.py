"""The lab's histories again: the recorded facts, against what the real clusters then did."""

import pytest
from kafkalab.histories import record
from kafkalab.histories.declared import EVERYDAY, INCIDENTS, obstacles
from kafkalab.histories.seeds import generated
from kafkalab.histories.verdicts import disagreements_in, tally


def replayed(plan):
    runs = record.lookup(plan)
    assert runs, "no real cluster has played this history yet: run ./dev lab -k history-"
    answers_to = record.answers_of_today(runs)
    assert not disagreements_in(runs, answers_to)
    return runs, answers_to


def name_of(plan):
    return f"{plan.name}@{plan.layout.release}"


@pytest.mark.parametrize("plan", generated(), ids=name_of)
def test_gate_agrees_with_the_cluster(plan, record_property):
    runs, answers_to = replayed(plan)
    record_property(
        "histories", f"{plan.layout.release}{'' if plan.layout.voters else ' with ZooKeeper'}"
    )
    for line in tally(runs, answers_to):
        record_property("in histories", line)


@pytest.mark.parametrize("plan", EVERYDAY, ids=name_of)
def test_everyday_work_needs_no_waiver(plan):
    assert not obstacles(plan, *replayed(plan))


@pytest.mark.parametrize(
    ("plan", "refuses", "blocks_boot"), INCIDENTS, ids=[name_of(each[0]) for each in INCIDENTS]
)
def test_a_known_way_to_lose_records_is_refused(plan, refuses, blocks_boot):
    runs, answers_to = replayed(plan)
    did, rule = refuses.split(": ")
    step = next(step for steps in runs for step in steps if step["did"] == did and step.get("harm"))
    assert rule in answers_to(step)["peers"]["rules"]
    assert not blocks_boot or answers_to(step)["boot"]["verdict"] == "refuse"
