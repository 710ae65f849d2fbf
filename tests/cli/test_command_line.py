import json

import pytest
from kafkalab import faults
from kafkalab.gate import REPOSITORY, about, ask, ask_node, run
from screen import on_terminal

EXAMPLES = REPOSITORY / "fixtures" / "examples"


@pytest.mark.parametrize(("example", "status"), [("migrated-broker", 0), ("replaced-broker", 1)])
def test_bundled_examples(example, status):
    assert run("rollback", "-c", "server.properties", cwd=EXAMPLES / example).returncode == status


def test_text_has_the_worst_first_and_the_verdict_last(migrated):
    faults.meta_version(1)(migrated)
    migrated.set({"log.dir": "/unused"})
    text = run("rollback", *about(migrated)).stdout
    assert text.index("REFUSE meta.version-blocks-rollback") < text.index("WARN config.ignored-key")
    remedy = ask_node(migrated, "rollback").finding("meta.version-blocks-rollback")["remedy"]
    assert f"\n  remedy: {remedy}\n" in text
    assert text.splitlines()[-1].startswith("refuse: rollback is not safe")
    assert "\x1b" not in text


def test_colour_is_for_terminals_that_want_it(node):
    assert "\x1b[1;32mgo" in on_terminal("start", *about(node))
    assert "\x1b" not in on_terminal("start", *about(node), env={"NO_COLOR": "1"})


def test_format_of_a_blank_broker_needs_a_phase(migrated):
    faults.blank(migrated)
    statuses = [
        ask_node(migrated, "format", *options).status
        for options in (["--phase", "dual-write"], [], ["--phase", "kraft"], ["--new-cluster"])
    ]
    assert statuses == [1, 3, 0, 0]


def test_format_of_a_blank_voter_needs_evidence(node):
    faults.blank(node)
    node.set({"controller.quorum.voters": "1@a:1,2@b:1,3@c:1"})
    assert ask_node(node, "format").rules("unknown") == ["quorum.unproven-format"]
    assert ask_node(node, "format", "--new-cluster").status == 0


def test_a_running_node_may_restart_and_skip_a_format(stage):
    broker = stage("zk").brokers[0]
    faults.hold_lock(broker)
    assert ask_node(broker, "start").rules() == ["layout.lock-held"]
    assert ask_node(broker, "restart").status == 0
    combined = stage("combined").brokers[0]
    faults.hold_lock(combined)
    assert ask_node(combined, "format", "-g").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rolback"], "did you mean rollback?"),
        (["check"], "\n  start         Will this"),
        (["meta"], "\n  meta init "),
        (["-c", "x", "start"], "the command comes first"),
        (["start", "--confg", "x"], "did you mean --config?"),
        (["start", "server.properties"], "a config goes after -c"),
        (["start", "-c", "/nonexistent"], "/nonexistent: No such file"),
        (["start", "-c", "/"], "not a regular file"),
        (["start", "--phase", "soon"], "zookeeper, pre-migration, dual-write, kraft"),
        (["start", "--kafka-version", "three"], "X.Y or X.Y.Z"),
        (["start", "--user", "no-such-user"], "UID:GID"),
        (["start", "--timeout", "0"], "--timeout"),
        (["start", "-c", "a", "-c", "b"], "--config"),
        (["explain", "meta.unformated"], "did you mean meta.unformatted?"),
        ([], "a command is needed"),
    ],
)
def test_a_wrong_call_exits_2_with_its_cause(arguments, cause):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("jars", "version", "status"),
    [
        (["kafka_2.13-3.6.2.jar", "kafka-clients-3.6.2.jar"], "3.6.2 (from", 0),
        (["kafka-clients-7.9.4-ccs.jar"], "3.9 (from", 0),
        (["kafka_2.13-3.9.2.jar", "kafka-clients-3.8.0.jar"], "(from", 3),
        ([], "3.9 (assumed", 0),
    ],
)
def test_version_comes_from_the_jars(stage, jars, version, status):
    broker = stage("zk").brokers[0]
    (broker.world.root / "libs").mkdir()
    for jar in jars:
        (broker.world.root / "libs" / jar).touch()
    answer = ask("start", "-c", broker.config)
    assert version in answer.report["nodes"][0]["version"]
    assert answer.status == status
    assert answer.rules("unknown") == ["config.unknown-version"] * (status == 3)


def test_a_value_from_a_provider_that_cannot_be_asked_is_unknown(node):
    node.set(
        {
            "config.providers": "v",
            "config.providers.v.class": "Vault",
            "log.dirs": "${v:kafka:dirs}",
        }
    )
    answer = ask_node(node, "start")
    assert (answer.status, answer.rules("unknown")) == (3, ["config.unresolved-value"])


def test_facts_and_reports_hold_no_secret(node):
    node.set({"ssl.key.password": "hunter2", "sasl.jaas.config": 'x password="hunter2";'})
    node.overrides.append("ssl.keystore.password=hunter2")
    faults.edit_meta(token="hunter2")(node)
    for command in ("inspect", "start", "format"):
        result = run(command, *about(node), "-o", "json")
        assert json.loads(result.stdout)["schema"] == 1
        assert "hunter2" not in result.stdout + result.stderr


def test_explain_lists_and_shows_rules():
    assert "meta.version-blocks-rollback" in run("explain").stdout
    assert "KAFKA-20762" in run("explain", "meta.version-blocks-rollback").stdout
