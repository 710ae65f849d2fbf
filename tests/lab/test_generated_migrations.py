"""Plays each generated migration on a real cluster, unless it is on record and the gate agrees."""

import contextlib
import tempfile
from pathlib import Path

import pytest
from kafkalab.migrations import record
from kafkalab.migrations.host import MigrationHost, compiled_for
from kafkalab.migrations.plan import generated
from kafkalab.migrations.runs import runs_of
from kafkalab.migrations.verdicts import disagreements_in
from kafkalab.releases import K36


@pytest.fixture(scope="module")
def host():
    with (
        tempfile.TemporaryDirectory(prefix="kafka-lab-") as folder,
        contextlib.closing(MigrationHost(Path(folder) / "cluster")) as one,
    ):
        yield one


@pytest.mark.short
def test_the_host_compiles_against_the_oldest_release_that_it_migrates():
    assert (compiled_for(K36) / "MigrationHost.class").is_file()


@pytest.mark.parametrize("plan", list(generated()), ids=lambda plan: f"migration-{plan.name}")
def test_gate_agrees_with_the_migration(plan, host, request):
    recorded = record.lookup(plan)
    stands = recorded and not disagreements_in(recorded, record.answers_of_today(recorded))
    if stands and not request.config.getoption("--again"):
        return
    runs = runs_of(plan, host)
    found = disagreements_in(runs)
    if not stands or record.outline(recorded) != record.outline(runs):
        record.store(plan, runs)
    assert not found, "\n".join([*found, *(line for run in runs for line in run["story"])])
