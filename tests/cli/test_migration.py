import os
import time
from pathlib import Path

import pytest
from kafkalab import damage, encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from kafkalab.nodes import FLAG
from kafkalab.releases import K36
from metadata_log import append, replicate

CONSENT = "migration.would-finalize"
NO_TOPIC_ID = "migration.missing-topic-id"
LEFTOVER = f"deleted-0/{0:020}.log"


def procedure(node, gate):
    return ask_node(node, gate).report["nodes"][0]["procedure"]


def test_each_gate_names_the_step_and_the_changes_ahead(stage, migrated):
    plain = stage("zk").brokers[0].set({"control.plane.listener.name": "CP"})
    forward = procedure(plain, "migrate")
    assert ("stage 0" in forward["position"], len(forward["ahead"])) == (True, 4)
    assert "Remove control.plane.listener.name from the config." in forward["ahead"][2]["changes"]
    assert procedure(plain, "rollback")["ahead"] == []
    assert procedure(stage("migrating").brokers[0], "migrate")["ahead"][0]["action"].endswith(
        "in KRaft mode."
    )
    back = procedure(migrated, "rollback")["ahead"]
    assert {
        f"Set {FLAG}=true in the config.",
        "Set inter.broker.protocol.version=3.9-IV0 in the config.",
    } <= set(back[0]["changes"])
    assert (
        "Next: Restart each KRaft broker in migration mode"
        in run("rollback", *about(migrated)).stdout
    )


def test_only_the_waiver_consents_to_finalize(stage, host):
    controller = stage("migrated").controllers[0]
    assert f"--waive {CONSENT}" in ask_node(controller, "finalize").finding(CONSENT)["command"]
    controller.set({FLAG: None})
    for options in ((), ("--phase", "kraft"), ("--only", "disk"), ("--boot",), ("--new-cluster",)):
        assert ask_node(controller, "start", *options).rules() == [CONSENT], options
    policy = host.write("policy.toml", f'[levels]\n"{CONSENT}" = "warn"\n')
    assert run("start", *about(controller), "--policy", policy).returncode == 2
    assert ask_node(controller, "restart", "--waive", CONSENT).status == 0
    append(controller, encode.migration_state(3))
    assert ask_node(controller, "restart").status == 0


def test_finalize_needs_dual_write(migrated):
    append(migrated, encode.migration_state(2))
    assert ask_node(migrated, "finalize").rules() == ["migration.not-in-dual-write"]
    assert "migration.phase-conflict" in ask_node(migrated, "start", "--phase", "kraft").rules(
        "warn"
    )


@pytest.mark.parametrize(
    ("changes", "blocked_by"),
    [
        ([faults.mkdir("lost+found"), faults.edit_meta(node_id=9)], []),
        ([damage.in_batch(damage.segment(200), 50, damage.bad_checksum)], ["log.records-dropped"]),
        (
            [
                damage.in_batch(damage.segment(200), 50, damage.bad_checksum),
                lambda n: replicate(n, [1, 2], [1, 2]),
            ],
            [],
        ),
        ([damage.half_written_batch(damage.segment(200))], []),
    ],
    ids=["fails-harmlessly", "cuts-the-last-copy", "cuts-a-spare-copy", "torn-tail"],
)
def test_boot_blocks_only_irreversible_harm(stage, changes, blocked_by):
    node = stage("combined", variant="killed").brokers[0]
    for change in changes:
        change(node)
    answer = ask_node(node, "start", "--boot")
    assert (answer.status, answer.rules()) == (len(blocked_by), blocked_by)


def test_boot_blocks_writing_under_an_unmounted_volume(stage, host):
    node = stage("zk").brokers[0]
    faults.blank(node)
    host.write("etc/fstab", f"/dev/x {node.home} xfs nofail\n")
    assert ask_node(node, "start", "--boot", *host.option).rules() == ["mount.not-mounted"]


def test_meta_init_prepares_a_separate_metadata_dir_on_3_6(stage):
    node = stage("zk", release=K36).brokers[0]
    node.set({"metadata.log.dir": node.home / "metadata"})
    command = ask_node(node, "migrate").finding("migration.unformatted-metadata-dir")["command"]
    assert run(*command.split()[1:]).returncode == 0
    assert "migration.unformatted-metadata-dir" in ask_node(node, "migrate").report["passed"]


def test_a_release_that_migrates_no_authorizer_is_told_to_upgrade(stage):
    broker = stage("zk").brokers[0]
    broker.set({"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer"})
    broker.release = "3.5.0"
    finding = ask_node(broker, "migrate").finding("migration.wrong-authorizer")
    assert (finding["level"], finding["remedy"][:20]) == ("refuse", "Upgrade to Kafka 3.9")


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_refused_step_is_not_simply_next(migrated, form):
    caution = "The verdict is not go."
    assert caution not in run("cluster", "rollback", take_facts(migrated.world), "-o", form).stdout
    faults.meta_version(1)(migrated)
    text = run("cluster", "rollback", take_facts(migrated.world), "-o", form).stdout
    assert text.index(caution) < text.index("Next:")


def test_a_leftover_directory_is_told_from_a_replica_with_no_topic_id(stage):
    world = stage("zk")
    broker = world.brokers[0]
    faults.remove("orders-1/partition.metadata")(broker)
    faults.write(LEFTOVER)(broker)
    answer = ask_node(broker, "migrate", "--peer", take_facts(world))
    remedies = {Path(each["subject"]).name: each["remedy"] for each in answer.findings("refuse")}
    assert set(remedies) == {"orders-1", "deleted-0"}, answer
    assert remedies["orders-1"].startswith("Restart the broker")
    assert remedies["deleted-0"].startswith("No restart writes")


@pytest.mark.parametrize(("age_seconds", "refused"), [(0, []), (3600, [NO_TOPIC_ID])])
def test_a_running_broker_may_still_be_creating_a_partition(stage, age_seconds, refused):
    broker = stage("zk").brokers[0]
    faults.write(LEFTOVER)(broker)
    os.utime(broker.dirs[0] / LEFTOVER, (time.time() - age_seconds,) * 2)
    faults.hold_lock(broker)
    assert ask_node(broker, "migrate").rules() == refused


def test_the_wait_for_the_copy_names_a_stopped_broker(stage):
    world = stage("zk")
    (controller,) = world.add_controllers(migrating=True)
    world.brokers[0].as_zookeeper_broker(migrating=True)
    controller.dirs[0].mkdir(parents=True)
    faults.hold_lock(controller)
    step = ask("cluster", "migrate", take_facts(world)).report["procedure"]["ahead"][0]
    assert step["action"].startswith("Wait until")
    assert step["action"].endswith("Broker 1 is not running.")


def test_a_controller_that_is_still_flagged_is_not_told_to_finalize_again(stage):
    controller = stage("migrated").controllers[0]
    append(controller, encode.migration_state(3))
    (step,) = procedure(controller, "finalize")["ahead"]
    assert step["action"].startswith("The migration is finalized.")
