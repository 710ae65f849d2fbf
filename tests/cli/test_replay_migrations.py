"""The lab's migrations again: the recorded facts, against what the real clusters then did."""

import pytest
from kafkalab.migrations import record
from kafkalab.migrations.plan import generated
from kafkalab.migrations.verdicts import disagreements_in, tally


@pytest.mark.parametrize("plan", generated(), ids=lambda plan: f"{plan.name}@{plan.layout.release}")
def test_gate_agrees_with_the_migration(plan, record_property):
    runs = record.lookup(plan)
    assert runs, "no real cluster has played this yet: run ./dev lab -k migration-seed"
    assert not disagreements_in(runs, record.answers_of_today(runs))
    record_property("migrations", f"{plan.layout.release}{', rolled back' * plan.rolls_back}")
    for line in tally(runs):
        record_property("in migrations", line)
