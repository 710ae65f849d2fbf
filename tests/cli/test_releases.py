"""upgrade, finalize --release-version, and how the release is found."""

import json
import struct

import pytest
from kafkalab import encode
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from kafkalab.images import FIXTURES
from kafkalab.nodes import CLUSTER_ID
from kafkalab.releases import K36, K39, K44
from metadata_log import append

SMALL_SEGMENTS = encode.topic_config("orders", "segment.bytes", "65536")


def facts_of(node, folder, *options):
    path = folder / f"{node.name}.json"
    path.write_text(run("inspect", "-o", "json", *about(node), *options).stdout)
    return path


def position(answer):
    return answer.report["nodes"][0]["procedure"]["position"]


def write_offsets(node, key_type, value_version):
    record = encode.record(struct.pack(">h", value_version), key=struct.pack(">h", key_type))
    folder = node.dirs[0] / "__consumer_offsets-7"
    folder.mkdir()
    (folder / f"{0:020}.log").write_bytes(encode.batch(0, [record]))
    (folder / "partition.metadata").write_text(
        (node.partition() / "partition.metadata").read_text()
    )


def test_a_healthy_node_may_go_up_and_hears_of_the_way_back(node):
    answer = ask_node(node, "upgrade", "--to", "4.4")
    assert (answer.status, set(answer.rules("warn")) - {"mount.volatile"}) == (
        0,
        {"release.changed-default"},
    )
    assert "You can go back to it until a feature level is raised" in position(answer)


def test_everything_that_stops_the_target_is_reported_at_once(node):
    append(node, SMALL_SEGMENTS, encode.default_broker_config("log.segment.bytes", "65536"))
    node.set(
        {
            "num.replica.fetchers": 0,
            "authorizer.class.name": "kafka.security.authorizer.AclAuthorizer",
        }
    )
    answer = ask_node(node, "upgrade", "--to", "4.2")
    assert sorted(answer.rules()) == [
        "config.invalid-value",
        "release.invalid-topic-setting",
        "release.missing-class",
    ]
    assert answer.finding("release.invalid-topic-setting")["command"].endswith(
        "--add-config segment.bytes=1048576"
    )
    assert "release.ignored-dynamic-setting" in answer.rules("warn")


@pytest.mark.parametrize(
    "mending",
    [encode.topic_config("orders", "segment.bytes", "1048576"),
     encode.metadata(4, b"\2" + encode.text("orders") + encode.text("segment.bytes") + b"\0")],
)  # fmt: skip
def test_a_setting_that_was_changed_or_deleted_no_longer_counts(node, mending):
    append(node, SMALL_SEGMENTS, mending)
    assert ask_node(node, "upgrade", "--to", "4.4").status == 0


def test_facts_serve_any_release_and_hold_no_secret(node, tmp_path):
    secrets = {"ssl.key.password": "hunter2", "num.io.threads": "hunter3", "ssl.provider": "hunter4",
               "hunter5": "x", "metric.reporters": "com.hunter6.Reporter"}  # fmt: skip
    append(node, SMALL_SEGMENTS, encode.default_broker_config("zookeeper.ssl.keystore.password", "hunter7"),
           encode.topic_config("orders", "retention.ms", "hunter8"))  # fmt: skip
    facts = facts_of(node.set(secrets), tmp_path)
    assert "hunter" not in facts.read_text()

    def messages(release):
        return " ".join(
            each["message"]
            for each in ask("cluster", "upgrade", "--to", release, facts).findings("refuse")
        )

    assert all(key in messages("4.0") for key in ("num.io.threads", "retention.ms"))
    assert "segment.bytes" not in messages("4.0")
    assert "segment.bytes" in messages("4.1")


def test_facts_of_release_1_0_name_what_they_lack():
    stored = FIXTURES / "stored" / "1.0"
    answer = ask(
        "cluster", "upgrade", "--to", "3.9", stored / "facts", "--policy", stored / "policy.toml"
    )
    for rule in ("config.invalid-value", "release.missing-class"):
        assert answer.gaps()[rule]["kind"] == "other-release"


def test_the_cluster_form_gives_the_order(stage, tmp_path):
    world = stage("kraft")
    facts = [facts_of(node, tmp_path) for node in world.nodes]

    def steps(release):
        report = ask("cluster", "upgrade", "--to", release, *facts).report
        return {
            node["role"]: node["procedure"]["ahead"][0]["action"][:6] for node in report["nodes"]
        }

    assert steps("4.4") == {"controller": "Step 1", "KRaft broker": "Step 2"}
    assert steps("3.8") == {"controller": "Step 2", "KRaft broker": "Step 1"}

    append(world.controllers[0], SMALL_SEGMENTS)
    facts_of(world.controllers[0], tmp_path)
    findings = ask("cluster", "upgrade", "--to", "4.4", *facts).report["findings"]
    assert [
        each["level"] for each in findings if each["rule"] == "release.invalid-topic-setting"
    ] == ["refuse"]

    world.controllers[0].release = K44
    facts_of(world.controllers[0], tmp_path)
    text = run("cluster", "upgrade", "--to", "4.4", *facts).stdout
    assert "node 100: Kafka 4.4.0 is installed already" in text
    assert "Step 1 of 1: restart the brokers" in text
    assert "cluster.versions-differ" not in text + run("cluster", "start", *facts).stdout


def test_the_target_may_be_an_installation(node, host):
    home = host.write("opt/new/libs/kafka_2.13-4.1.1.jar", "").parents[1]
    append(node, SMALL_SEGMENTS)
    assert (
        "Kafka 4.1.1"
        in ask_node(node, "upgrade", "--to", home).finding("release.invalid-topic-setting")[
            "message"
        ]
    )
    host.write("opt/new/libs/kafka_2.13-4.2.0.jar", "")
    assert "several releases" in run("upgrade", *about(node), "--to", home).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [("upgrade", "upgrade needs --to"), ("upgrade --to 4", "must be X.Y, X.Y.Z, or a directory"),
     ("cluster start x --to 4.1", "only upgrade takes --to"),
     ("cluster upgrade x --release-version 4.1", "only the finalize gate"),
     ("finalize --release-version 4.1 -- kafka-features upgrade --release-version 4.2", "after -- has 4.2")],
)  # fmt: skip
def test_wrong_calls(words, complaint):
    result = run(*words.split())
    assert result.returncode == (125 if " -- " in words else 2)
    assert complaint in result.stderr


def test_a_printed_edit_does_not_take_the_upgrades_target(stage):
    node = stage("zk").brokers[0]
    node.meta().write_text(
        node.meta().read_text().replace("version=0", "version=1").replace("broker.id", "node.id")
    )
    command = ask_node(node, "upgrade", "--to", "3.9.3").finding("meta.version-blocks-rollback")[
        "command"
    ]
    assert "--to 0" in command
    assert "3.9.3" not in command


@pytest.mark.parametrize(
    ("key_type", "version", "fails_on", "loads_on"), [(11, 0, "4.0", "3.9"), (1, 4, "3.3", "3.4")]
)
def test_coordinator_records_stop_a_downgrade(
    stage, tmp_path, key_type, version, fails_on, loads_on
):
    node = stage("combined", release=K44).brokers[0]
    write_offsets(node, key_type, version)
    facts = facts_of(node, tmp_path)
    for release, fails in ((fails_on, True), (loads_on, False)):
        options = ("--to", release, "--only", "release")
        for answer in (
            ask_node(node, "upgrade", *options),
            ask("cluster", "upgrade", facts, *options),
        ):
            assert ("release.unloadable-records" in answer.rules()) == fails, answer

    options = ("start", "-c", node.config, "--kafka-version", fails_on, "--only", "release")
    assert ask(*options).gaps()["release.unloadable-records"]["option"] == "--deep"
    assert "release.unloadable-records" in ask(*options, "--deep").rules()


@pytest.mark.parametrize("release", [K36, K44], ids=str)
def test_with_no_jars_the_release_comes_from_the_metadata_or_the_peers(
    stage, host, tmp_path, release
):
    world = stage("kraft", release=release)
    broker, line = world.brokers[0], "{}.{}".format(*release.line)

    def version(*options):
        return ask("start", "-c", broker.config, *host.option, *options).report["nodes"][0][
            "version"
        ]

    assert version() == f"{line} (no jars found; from the metadata log)"
    world.wipe(broker)
    assert (
        version("--peer", facts_of(world.controllers[0], tmp_path))
        == f"{release} (no jars found; as on the peers)"
    )
    assert version() == "3.9 (assumed: no jars found)"


@pytest.mark.parametrize(
    ("release", "rules"), [(K39, []), (K44, ["log.bad-transaction-index"])], ids=str
)
def test_logs_are_read_as_the_inferred_release_reads_them(stage, host, release, rules):
    node = stage("combined", release=release).brokers[0]
    (node.partition() / f"{100:020}.txnindex").write_bytes(
        encode.aborted_transaction(150, version=1)
    )
    assert ask("start", "-c", node.config, *host.option, "--only", "log").rules() == rules


def test_a_list_with_no_item_is_not_set(stage):
    node = stage("zk").brokers[0].set({"controller.listener.names": ","})
    assert ask_node(node, "start").status == 0


def test_a_value_that_only_some_releases_reject_needs_the_release(stage, host):
    node = stage("zk").brokers[0]

    def answer(settings):
        return ask(
            "start", "-c", node.set(settings).write_config(), *host.option, "--only", "config"
        )

    assert (
        answer({"log.segment.bytes": 65536}).gaps()["config.invalid-value"]["option"]
        == "--kafka-version"
    )
    assert answer({"num.io.threads": 0}).rules() == ["config.invalid-value"]


@pytest.mark.parametrize(
    ("text", "launcher", "rules"),
    [("11.0.2", "bin", ["release.old-java"]), ("1.8.0_402", "jre/bin", ["release.old-java"]), ("21", "bin", [])],
)  # fmt: skip
def test_the_services_java_is_read_and_not_run(node, host, text, launcher, rules):
    host.write("jvm/release", f'IMPLEMENTOR="x"\nJAVA_VERSION="{text}"\n')
    host.link("usr/bin/java", host.write(f"jvm/{launcher}/java", ""))
    host.unit(
        "kafka.service", f"ExecStart=/k/kafka-server-start {node.config}", "LimitNOFILE=200000"
    )
    answer = ask_node(node, "upgrade", "--to", "4.0", *host.option, "--only", "release")
    assert answer.rules() == rules
    assert rules or "release.old-java" in answer.report["passed"]
    assert ask_node(node, "upgrade", "--to", "3.9", *host.option, "--only", "release").status == 0


@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "no Java was found"), ("exec sleep 30", "no answer for"), ("echo broken hunter2", "broken [hidden]")],
)  # fmt: skip
def test_a_kafka_that_cannot_be_asked_is_unknown(node, host, script, cause):
    home = host.write("kafka/libs/kafka_2.13-3.9.2.jar", "").parents[1]
    if script:
        host.write("bin/java", f"#!/bin/sh\nPATH=/bin\n{script}\n").chmod(0o755)
    environment = {"KAFKA_HOME": str(home), "PATH": str(host.root / "bin")}
    options = ("--ask-kafka", "--timeout", "0.5")
    answer = ask(
        "start", *about(node.set({"ssl.key.password": "hunter2"})), *options, env=environment
    )
    assert (answer.status, answer.rules("unknown")) == (3, ["config.rejected-by-kafka"])
    assert cause in answer.finding("config.rejected-by-kafka")["message"]


def test_the_installed_jars_do_not_answer_for_the_target(node, host):
    home = host.write("kafka/libs/kafka_2.13-3.9.2.jar", "").parents[1]
    answer = ask(
        "upgrade", "--to", "4.1", *about(node), "--ask-kafka", env={"KAFKA_HOME": str(home)}
    )
    assert (
        "jars of Kafka 4.1 were not found" in answer.finding("config.rejected-by-kafka")["message"]
    )


def test_a_wrapped_kafka_features_runs_only_on_a_go(node, host):
    host.process(41, "kafka.Kafka", str(node.config))
    host.write("kafka/libs/kafka_2.13-3.9.2.jar", "")
    tool = host.write("kafka/bin/kafka-features.sh", "#!/bin/sh\necho ran\n")
    tool.chmod(0o755)

    def wrapped(*words):
        return run(
            "finalize",
            *about(node),
            *host.option,
            "-o",
            "json",
            "--",
            tool,
            "--bootstrap-server",
            "b:1",
            *words,
        )

    assert wrapped("downgrade", "--metadata", "3.7").stdout == "ran\n"
    for words, rule in ((("downgrade", "--metadata", "3.6", "--unsafe"), "feature.invalid-change"),
                        (("upgrade", "--release-version", "3.9"), "feature.invalid-change"),
                        (("upgrade", "--metadata", "4.0"), "feature.blocked-by-registration")):  # fmt: skip
        result = wrapped(*words)
        assert (result.returncode, result.stdout) == (125, "")
        assert json.loads(result.stderr)["findings"][0]["rule"] == rule


def test_only_a_control_record_makes_a_quorum_dynamic(node):
    append(node, encode.feature("kraft.version", 1))
    answer = ask_node(node, "finalize", "--release-version", "4.1")
    assert "feature.quorum-turns-dynamic" in answer.rules("warn")


@pytest.mark.parametrize("record", [encode.metadata(99, b""), encode.feature("vendor.version", 3)])
def test_what_no_release_knows_matters_only_on_the_way_down(node, record):
    append(node, record)
    assert ask_node(node, "start").status == 0
    assert ask_node(node, "upgrade", "--to", "4.0").status == 0
    assert "release.foreign-metadata" in ask_node(node, "upgrade", "--to", "3.8").rules("unknown")


def test_a_newer_release_warns_and_its_newer_records_are_unknown(node):
    append(node, encode.metadata(3, b"", version=9))
    answer = ask("stop", "-c", node.config, "--kafka-version", "4.9")
    assert (answer.status, answer.rules("warn").count("config.unknown-version")) == (3, 1)


def test_diagnose_sees_that_the_topics_setting_is_still_there(node, tmp_path):
    log = tmp_path / "server.log"
    log.write_text(
        "ConfigException: Invalid value 65536 for configuration segment.bytes: too small\n"
    )
    node.release = K44

    def symptom():
        (found,) = ask("diagnose", log, *about(node)).report["symptoms"]
        return found["rule"], found["still_there"]

    assert symptom() == ("release.invalid-topic-setting", False)
    append(node, SMALL_SEGMENTS)
    assert symptom() == ("release.invalid-topic-setting", True)


def test_kafka_is_asked_also_where_the_release_is_inferred(stage):
    world = stage("zk")
    peers = take_facts(world)
    (controller,) = world.add_controllers(migrating=True)
    question = ("-c", controller.write_config(), "--new-cluster", "--peer", peers, "--ask-kafka")
    assert ask("format", *question).rules("unknown") == ["config.rejected-by-kafka"]


def test_a_cluster_id_that_an_older_format_respelled_is_the_same(node):
    assert CLUSTER_ID.endswith("Qg")
    given = ("-c", node.config, "-t", CLUSTER_ID[:-1] + "k", "--only", "meta")
    assert ask("start", *given).status == 0
    assert ask("format", *given, "-g", "--kafka-version", "3.6.2").status == 0
    later = ask("format", *given, "-g", "--kafka-version", "3.9.2")
    assert later.rules() == ["meta.cluster-id-mismatch"]
