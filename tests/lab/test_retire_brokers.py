"""What Kafka does when a broker goes, and a cluster whose disks and brokers change under the gates."""

import subprocess
import time

import pytest
from kafkalab.client import wait_until
from kafkalab.gate import ask_node
from kafkalab.releases import K39, K43, K44
from kafkalab.retirement.printed import steps_ahead
from kafkalab.retirement.walk import Walk
from kafkalab.retirement.yard import Yard, assert_refused, reassignment

REMAIN, LAST_COPY = "retire.replicas-remain", "retire.last-copy"
LEFTOVER = "cluster.leftover-registration"


@pytest.mark.parametrize("release", [K43, K39], ids=str)
def test_a_broker_is_unregistered_with_its_replicas(release, tmp_path):
    with Yard(tmp_path, release) as yard:
        stays, spare, goes = (yard.add_broker(dirs=1) for _ in range(3))
        yard.found()
        yard.create("sole", [goes])
        yard.create("pair", [goes, stays])
        for answer in (yard.gate(goes, "retire"), ask_node(goes, "retire")):
            assert assert_refused(answer, LAST_COPY, REMAIN)["subject"] == "sole-0"

        yard.sh(f'kafka-cluster.sh unregister --bootstrap-server "$BROKER" --id {goes.id}')
        wait_until(lambda: yard.state("sole").leader == -1, "the loss of the leader")
        assert yard.state("sole").replicas == {goes.id}
        assert yard.state("pair").replicas == {goes.id, stays.id}
        assert_refused(yard.gate(goes, "retire"), LAST_COPY, REMAIN)
        process = yard.running[goes.name].process
        process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(timeout=8)
        yard.lose(goes)

        # Only the partition that has a leader can move, so the gate's plan leaves the other out.
        command = assert_refused(yard.ask_about_the_dead(goes), REMAIN, LAST_COPY)["command"]
        assert "sole" not in command
        yard.sh(command)
        wait_until(lambda: yard.state("pair").replicas == {stays.id, spare.id}, "the move")
        yard.ledger.assert_whole("pair")
        yard.sh(reassignment({"sole": [spare]}))
        time.sleep(3)
        moves = yard.sh('kafka-reassign-partitions.sh --bootstrap-server "$BROKER" --list')
        assert "sole-0" in moves
        assert "pair-0" not in moves
        assert yard.state("sole").leader == -1
        answer = yard.ask_about_the_dead(goes)
        assert_refused(answer, REMAIN, LAST_COPY)
        assert not any(finding["retryable"] for finding in answer.findings("refuse")), answer


def test_a_broker_that_is_only_stopped_blocks_finalizing(tmp_path):
    finalize = 'kafka-features.sh --bootstrap-server "$BROKER" upgrade --release-version 4.4'
    question = ("finalize", "--release-version", "4.4")
    with Yard(tmp_path, K44) as yard:
        stays, goes = (yard.add_broker(dirs=1) for _ in range(2))
        goes.release = K43
        yard.found("--release-version", "4.3")
        yard.create("kept", [stays])
        steps = steps_ahead(yard.go(goes, "retire"))
        assert steps[0]["action"].startswith("Stop ")
        yard.stop(goes)
        yard.lose(goes)

        note = yard.checklist("restart").finding(LEFTOVER)
        assert (note["level"], note["subject"]) == ("note", f"broker {goes.id}")
        assert [note["command"]] == [line for step in steps for line in step["commands"]]
        for answer in (yard.gate(stays, *question), ask_node(stays, *question)):
            assert_refused(answer, "feature.blocked-by-registration")
        refused = yard.try_sh(finalize)
        assert refused.returncode == 1
        assert f"Broker {goes.id}" in refused.stdout

        yard.sh(note["command"])
        assert LEFTOVER not in yard.checklist("restart").rules("note")
        yard.go(stays, *question)
        yard.sh(finalize)
        yard.ledger.assert_whole()


@pytest.mark.parametrize(
    ("release", "zookeeper"), [(K44, False), (K39, False), (K39, True)], ids=str
)
def test_disks_and_brokers_come_and_go_as_the_gates_say(release, zookeeper, tmp_path):
    with Walk(tmp_path, release, zookeeper) as walk:
        one, two, _, four = walk.found()
        with walk.ledger.steady_writes():
            walk.add_disk(one)
            walk.assert_healed()
            walk.replace_failed_disk(two)
            walk.assert_healed()
            walk.drain_disk(one)
            walk.assert_healed()
            walk.decommission(four)
            walk.assert_healed()
            walk.decommission_a_dead_broker()
        walk.assert_healed()
        print(f"{sum(map(len, walk.ledger.acknowledged.values()))} records were read back")
