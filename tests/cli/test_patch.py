"""-o patch, applied by the real patch(1)."""

import json
import subprocess

import pytest
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, run
from kafkalab.nodes import CLUSTER_ID, FLAG, ZOOKEEPER

SECRET = "tangerine"


def patch(node, gate, *options):
    """Unlike `about`, it leaves the config as the last patch left it."""
    result = run(
        *gate.split(), "-c", node.config, "--kafka-version", node.release, *options, "-o", "patch"
    )
    if result.stdout:
        text = run_bytes(result.args)
        subprocess.run(["patch", "--quiet", "--forward", node.config], input=text, check=True)
    return result


def run_bytes(command):
    return subprocess.run(command, capture_output=True, check=True).stdout


def settings(node):
    return ask("inspect", "-c", node.config).report["config"]["values"]


def peers(world, *nodes, running=(), metadata=None):
    folder = take_facts(world, nodes)
    for node in running:
        path = folder / f"{node.name}.json"
        facts = json.loads(path.read_text())
        facts["service"]["pid"] = 4242
        facts["metadata"] = metadata
        path.write_text(json.dumps(facts))
    return "--peer", folder


def before_step_2(stage):
    world = stage("zk")
    broker = world.brokers[0].set({"listener.security.protocol.map": None})
    broker.write_config()
    return world, broker, world.add_controllers(3, migrating=True)


def test_migration_mode_takes_its_values_from_the_controllers(stage):
    world, broker, controllers = before_step_2(stage)
    before = settings(broker)
    evidence = peers(world, world.zookeeper, *controllers, running=controllers)
    assert "REFUSE quorum.never-led" in patch(broker, "migrate", *evidence).stderr

    log = ask("inspect", *about(stage("migrating").controllers[0])).report["metadata"]
    log |= {"migration": "pre-migration", "brokers": [], "other_topics": []}
    evidence = peers(world, world.zookeeper, *controllers, running=controllers, metadata=log)
    assert patch(broker, "migrate", *evidence).returncode == 0
    assert settings(broker) == before | {
        FLAG: "true",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": controllers[0].settings["controller.quorum.voters"],
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,"
        "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
    }


def test_no_patch_before_the_controllers_run(stage):
    world, broker, controllers = before_step_2(stage)
    early = patch(broker, "migrate", *peers(world, world.zookeeper, *controllers))
    assert (early.returncode, early.stdout) == (0, "")
    assert (
        f"kafka-storage.sh format --cluster-id={CLUSTER_ID} --config {controllers[0].config}"
        in early.stderr
    )
    alone = patch(broker, "migrate")
    assert (alone.returncode, alone.stdout) == (3, "")


def test_a_value_that_is_not_known_is_named(migrated):
    result = patch(migrated, "rollback")
    assert (result.returncode, result.stdout) == (3, "")
    assert "zookeeper.connect must be" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "reshape",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("broker.id=1\n", "") + "broker.id : 1",
        lambda text: text.replace("zookeeper.connect=", "zookeeper.connect = \\\n    "),
        lambda text: "broker.id=7\n" + text,
        lambda text: text + f"ssl.key.password={SECRET}",
    ],
    ids=["plain", "crlf", "no-last-line-break", "continued", "repeated", "secret-at-the-end"],
)
def test_there_and_back_keeps_all_else(stage, reshape):
    world = stage("migrating")
    broker = world.brokers[0].set(
        {"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer"}
    )
    evidence = peers(world, world.zookeeper, *world.controllers)
    notes = f"# Who we are\n! also a comment\nzookeeper.ssl.keystore.password={SECRET}\n"
    broker.edit_text = lambda text: reshape(notes + text)
    original, before = broker.write_config().read_bytes(), settings(broker)

    forward = patch(broker, "migrate", *evidence)
    assert {
        key: settings(broker).get(key) for key in ("process.roles", "node.id", "broker.id", FLAG)
    } == {
        "process.roles": "broker",
        "node.id": "1",
        "broker.id": None,
        FLAG: None,
    }
    assert settings(broker)["authorizer.class.name"].endswith("StandardAuthorizer")
    back = patch(broker, "rollback", *evidence)
    assert settings(broker) == before | {"inter.broker.protocol.version": "3.9-IV0"}
    assert SECRET not in forward.stdout + forward.stderr + back.stdout + back.stderr

    def untouched(text):
        edited = (b"broker.id", FLAG.encode(), b"zookeeper.connect", b"inter.broker", b"    ")
        return [line for line in text.splitlines(keepends=True) if not line.startswith(edited)]

    assert untouched(broker.config.read_bytes()) == untouched(original)


def test_no_patch_for_what_the_file_does_not_decide(stage):
    world = stage("migrating")
    evidence = peers(world, world.zookeeper, *world.controllers)
    result = patch(
        world.brokers[0], "migrate", *evidence, "--override", f"zookeeper.connect={ZOOKEEPER}"
    )
    assert (result.returncode, result.stdout) == (3, "")
    assert "comes from --override" in result.stderr


def test_no_patch_after_a_refusal(stage):
    world = stage("migrating")
    (world.brokers[0].dirs[0] / "lost+found").mkdir()
    result = patch(world.brokers[0], "migrate", *peers(world, *world.controllers))
    assert (result.returncode, result.stdout) == (1, "")


def test_only_finalize_takes_the_flag_from_a_controller(stage):
    world = stage("migrated")
    controller, evidence = world.controllers[0], peers(world, world.zookeeper, *world.brokers)
    assert patch(controller, "migrate", *evidence).stdout == ""
    assert patch(controller, "finalize", *evidence).returncode == 0
    assert not {FLAG, "zookeeper.connect"} & set(settings(controller))


def test_an_upgrade_keeps_the_protocol_and_the_defaults(stage, node):
    broker = stage("zk").brokers[0]
    broker.release = "3.6.2"
    patch(broker, "upgrade --to 3.9")
    assert settings(broker)["inter.broker.protocol.version"] == "3.6"
    assert (
        "log.message.timestamp.after.max.ms=9223372036854775807"
        in patch(node, "upgrade --to 4.1").stdout
    )
    again = ask("upgrade", "--to", "4.1", "-c", node.config, "--kafka-version", "3.9.2")
    assert "release.changed-default" in again.report["passed"]


@pytest.mark.parametrize(
    "command", ["start", "verify", "finalize --release-version 3.9", "inspect"]
)
def test_other_commands_have_no_patch(node, command):
    assert patch(node, command).returncode == 2


def test_a_cluster_has_one_position_and_one_next_step(stage):
    world = stage("migrated")
    text = run("cluster", "migrate", take_facts(world)).stdout
    assert (text.count("Now: "), text.count("Next: ")) == (1, 1)
    assert "Next: Finalize" in text
    assert run("cluster", "migrate", take_facts(world), "-o", "patch").returncode == 2


def test_a_wiped_controller_does_not_stand_in_a_rollbacks_way(stage):
    world = stage("migrating")
    world.wipe(world.controllers[0])
    answer = ask("cluster", "rollback", take_facts(world))
    assert set(answer.rules()) == {"migration.leftover-znodes"}
    assert answer.report["procedure"]["ahead"][0]["action"].startswith("Delete /controller")
