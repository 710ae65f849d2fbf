"""The tables of settings, and --ask-kafka, held against each release's own config class."""

import os
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest
from kafkalab.configs import changed_configs
from kafkalab.gate import REPOSITORY, ask
from kafkalab.releases import CACHE, EVERY_RELEASE, K28, K39, K44, TABLED
from kafkalab.servers import ServerFailed
from kafkalab.world import World
from tables.oracle import MODES, Oracle
from tables.values import names_classes

SEED = int(os.environ.get("KAFKA_PREFLIGHT_LAB_CONFIG_SEED", "0"))
LEADING = "Becoming (the )?active"
ACROSS_KEYS = (
    {"inter.broker.listener.name": "NOWHERE"},
    {"replica.fetch.wait.max.ms": "60000"},
    {"advertised.listeners": "PLAINTEXT://0.0.0.0:9092"},
    {"log.cleaner.threads": "200"},
    {"queued.max.request.bytes": "1000"},
    {"replica.fetch.wait.max.ms": "60000", "replica.lag.time.max.ms": "60000", "replica.socket.timeout.ms": "60000"},
)  # fmt: skip


def gate(tmp_path, release, config, *options, **keywords):
    path = tmp_path / "server.properties"
    # Java reads the file as Latin-1, and drops the spaces before a value unless they are escaped.
    escaped = {key: "".join(f"\\u{ord(letter):04x}" if letter > "~" else letter for letter in value)
               for key, value in config.items()}  # fmt: skip
    path.write_text("".join(f"{key}={value}\n" for key, value in escaped.items()))
    arguments = ["-c", path, "--kafka-version", release, "--only", "config,release", *options]
    return ask("start", *arguments, cwd=tmp_path, **keywords)


def config_refusals(answer):
    return [rule for rule in answer.rules() if rule.startswith(("config.", "release."))]


def comes_up(tmp_path, release, config, controller):
    """Beside the ZooKeeper or the controller that the config names. A controller must come to lead."""
    roles = config.get("process.roles", "")
    with World(Path(tempfile.mkdtemp(dir=tmp_path)), release) as world:
        node, other = world.add_broker(), world.add_broker()
        for each, settings in ((node, config), (other, controller)):
            each.settings = {**settings, "log.dirs": each.dirs[0]}
        if not roles:
            world.start(world.add_zookeeper())
        elif "controller" not in roles:
            world.format(other)
            world.start(other)
        try:
            if roles:
                world.format(node)
            server = world.launch(node).wait_for(seconds=30)
            if roles == "controller":
                server.wait_for(LEADING, seconds=30)
        except ServerFailed:
            return False
        return True


def outcome_of(oracle, key, config, answer, runs):
    rejection = oracle.rejection(config)
    if not rejection and config_refusals(answer):
        return "WRONG: refused" if runs(config) else "accepted, but refused, and the server fails"
    if not rejection:
        return "accepted, and not refused"
    if config_refusals(answer):
        return "rejected, and refused"
    if not oracle.is_fault_by_itself(key, config[key.name]):
        return "rejected across keys, and left to --ask-kafka"
    if (
        names_classes(key)
        and answer.gaps().get("release.missing-class", {}).get("option") == "--ask-kafka"
    ):
        return "a class that is not Kafka's, and left to --ask-kafka"
    return "WRONG: missed"


@pytest.mark.parametrize(
    ("release", "count"),
    [pytest.param(K44, 200, marks=pytest.mark.short), *((each, 2000) for each in EVERY_RELEASE)],
    ids=str,
)
def test_one_changed_value(tmp_path, record_property, release, count):
    wrong = []
    with Oracle(release.home / "libs") as oracle:
        runs = partial(comes_up, tmp_path, release, controller=oracle.modes["controller"])
        for key, changed in changed_configs(oracle, random.Random(f"{release} {SEED}"), count):
            config = (
                changed
                if key.name == "log.dir"
                else {"log.dirs": str(tmp_path / "data"), **changed}
            )
            answer = gate(tmp_path, release, config)
            outcome = outcome_of(oracle, key, config, answer, runs)
            record_property("one changed value", outcome)
            if outcome.startswith("WRONG"):
                said = oracle.rejection(config) or answer.findings("refuse")[0]["message"]
                wrong.append(
                    f"{outcome} {config.get('process.roles')} {key.name}={config[key.name]!r}: {said}"
                )
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("release", [K28, K39, K44], ids=str)
def test_an_unchanged_config_comes_up(tmp_path, release):
    with Oracle(release.home / "libs") as oracle:
        for mode, config in oracle.modes.items():
            assert comes_up(tmp_path, release, config, oracle.modes["controller"]), mode


def asking_kafka(tmp_path, release, config):
    environment = {"KAFKA_HOME": str(release.home)}
    return gate(tmp_path, release, config, "--ask-kafka", env=environment)


@pytest.mark.parametrize("release", EVERY_RELEASE, ids=str)
def test_asking_kafka_finds_the_faults_across_keys(tmp_path, record_property, release):
    with Oracle(release.home / "libs") as oracle:
        configs = [{**oracle.modes["broker"], **change} for change in ACROSS_KEYS]
        generated = changed_configs(oracle, random.Random(f"{release} {SEED}"), 2000)
        left_over = (
            config
            for key, config in generated
            if oracle.rejection(config) and not config_refusals(gate(tmp_path, release, config))
        )
        configs += [config for config, _ in zip(left_over, range(5), strict=False)]
        for config in configs:
            answer, rejection = asking_kafka(tmp_path, release, config), oracle.rejection(config)
            assert bool(config_refusals(answer)) == bool(rejection), (config, answer)
            assert rejection or "config.rejected-by-kafka" in answer.report["passed"], answer
            record_property(
                "with --ask-kafka", "rejected, and refused" if rejection else "accepted, and passed"
            )


@pytest.mark.short
def test_kafka_is_asked_as_the_service_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "secrets").write_text("threads=opensesame\n")
    config = {
        "broker.id": "1",
        "zookeeper.connect": "localhost:2181",
        "log.dirs": str(tmp_path / "data"),
        "config.providers": "file",
        "config.providers.file.class": "org.apache.kafka.common.config.provider.FileConfigProvider",
        "num.io.threads": f"${{file:{tmp_path}/secrets:threads}}",
    }
    trace = tmp_path / "trace"
    strace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        trace,
        "-e",
        "trace=execve,setuid,setresuid,openat,mkdir,bind",
    ]
    options = ["--ask-kafka", "--user", "54321:54321", "--waive", "config.invalid-value"]
    for folder in tmp_path.parents[:2]:
        folder.chmod(0o755)
    tmp_path.chmod(0o755)
    answer = gate(tmp_path, K39, config, *options, env={"KAFKA_HOME": str(K39.home)}, prefix=strace)
    assert "num.io.threads" in answer.finding("config.rejected-by-kafka")["message"]
    assert "opensesame" not in str(answer.report)
    calls = trace.read_text().splitlines()
    (start,) = (
        place for place, call in enumerate(calls) if "execve" in call and "StorageTool" in call
    )
    assert any("uid(54321" in call for call in calls[:start])
    assert [
        call for call in calls[start:] if "O_CREAT" in call or "mkdir(" in call or "bind(" in call
    ] == []


@pytest.mark.parametrize(
    ("name", "is_there"), [("com.example.Gone", False), ("org.slf4j.Logger", True)]
)
def test_asking_kafka_finds_a_plug_in_that_is_missing(tmp_path, name, is_there):
    answer = asking_kafka(tmp_path, K44, {**MODES["broker"], "metric.reporters": name})
    assert config_refusals(answer) == ([] if is_there else ["config.rejected-by-kafka"])


def test_the_tables_are_what_the_jars_give(tmp_path):
    (tmp_path / TABLED.name).write_text(TABLED.read_text())
    subprocess.run(
        [sys.executable, "-m", "tables", CACHE, tmp_path], cwd=REPOSITORY / "tools", check=True
    )
    for table in TABLED.parent.iterdir():
        assert (tmp_path / table.name).read_text() == table.read_text(), "run ./dev tables"
