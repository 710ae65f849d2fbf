"""No secret reaches a report, a facts file or an error, however the input is malformed."""

import pytest
from kafkalab.gate import ask, run
from kafkalab.nodes import CLUSTER_ID

SECRET = "tangerine"
BROKER = "broker.id=1\nzookeeper.connect=zk:2181\n"
SWALLOWED = [
    f"ssl.keystore.password={SECRET}",
    f"ssl.keystore.password = {SECRET}",
    f"ssl.keystore.password: {SECRET}",
    f"ssl.keystore.password {SECRET}",
    f"  my.plugin.pin={SECRET}",
    f"my.plugin.pin:{SECRET}",
    f"#my.plugin.pin={SECRET}",
    f'sasl.jaas.config=a.PlainLoginModule required \\\n  user_admin="{SECRET}";',
    f"ssl.key.password=<{SECRET}>",
]
VICTIMS = [
    "listeners=PLAINTEXT://:9092,",
    "log.dirs=/data",
    "min.insync.replicas=2",
    "Log.Dirs=/data",
    "zookeeper.connect=zk:2181",
    "dataDir=/data",
    "server.1=a:1:2",
]
RUN_TOGETHER = [
    f"listeners=PLAINTEXT://:9092ssl.keystore.password={SECRET}",
    f"log.dirs=/data ssl.keystore.password={SECRET}",
    f"min.insync.replicas=2 # the password: {SECRET}",
    f'log.dirs="/data;ssl.key.password={SECRET}"',
]


def all_that_is_printed(*options, **more):
    commands = (["start"], ["start", "-o", "json"], ["inspect"], ["inspect", "-o", "json"])
    results = [run(*command, *options, **more) for command in commands]
    assert all(result.stdout or result.stderr for result in results)
    return "".join(result.stdout + result.stderr for result in results)


@pytest.mark.parametrize(
    "text",
    [f"{VICTIMS[0]}\\\n{line}" for line in SWALLOWED]
    + [f"{victim}\\\n{SWALLOWED[4]}" for victim in VICTIMS[1:]]
    + RUN_TOGETHER,
)
def test_a_malformed_config(host, text):
    of_zookeeper = text.startswith(("dataDir", "server."))
    config = host.write("config", ("tickTime=1\n" if of_zookeeper else BROKER) + text + "\n")
    printed = all_that_is_printed("-c", config)
    assert SECRET not in printed
    assert "[hidden]" in printed, "it says where something was left out"


@pytest.mark.parametrize("line", [SWALLOWED[0], SWALLOWED[4].strip()])
def test_a_directory_that_the_server_named_after_a_swallowed_line(node, line):
    config, data = node.config.read_text(), node.dirs[0]
    data.rename(f"{data}{line}")
    node.config.write_text(f"{config}log.dirs={data}\\\n{line}\n")
    assert SECRET not in all_that_is_printed("-c", node.config)
    assert ask("start", "-c", node.config).rules("unknown") == ["config.unresolved-value"]
    if "password" in line:
        node.config.write_text(config)
        assert ask("start", "-c", node.config).rules() == ["meta.data-elsewhere"]
        assert SECRET not in all_that_is_printed("-c", node.config)


def test_nothing_is_written_to_what_is_left_of_a_path(host):
    data = host.write("config", "").parent / "data"
    config = host.write("config", f"{BROKER}log.dirs={data}\\\n{SWALLOWED[0]}\n")
    answer = ask("meta", "init", "-c", config, "-t", CLUSTER_ID, "--apply")
    assert answer.status == 3
    assert not list(data.parent.glob("data*"))


def test_an_override_and_the_environment():
    value = f"/data ssl.key.password={SECRET}"
    assert SECRET not in all_that_is_printed("--override", f"log.dirs={value}")
    assert SECRET not in all_that_is_printed("--from-env", env={"KAFKA_LOG_DIRS": value})
    overrides = ("--override", "process.roles=broker", "--override", f"ssl.key.password={SECRET}")
    assert SECRET not in all_that_is_printed(*overrides, "--override", "log.dirs=/no/data")


def test_a_meta_properties_that_swallowed_a_line(node):
    node.meta().write_text(f"version=1\nnode.id=1\\\npin={SECRET}\n")
    assert SECRET not in all_that_is_printed("-c", node.config)


def test_a_config_that_is_given_as_the_policy(node, host):
    policy = host.write("policy", f"password={SECRET}\n")
    result = run("start", "-c", node.config, "--policy", policy)
    assert "not TOML" in result.stderr
    assert "'ta" not in result.stderr


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("zookeeper.connect", "secret-zk:2181,token.example.org:2181/kafka"),
        ("zookeeper.connect", "zk1.example.org:2181,\\\n  zk2.example.org:2181"),
        ("controller.quorum.voters", "1@secrets-0.kafka:9093,\\\n  2@secrets-1.kafka:9093"),
        ("listener.security.protocol.map", "TOKEN:SASL_SSL,\\\n  PLAINTEXT:PLAINTEXT"),
        ("listeners", "TOKEN://:9092,\\\n  SSL://:9093"),
        ("log.dirs", "/mnt/secret , /mnt/tier=1/data,\\\n  /mnt/secret/b"),
    ],
)
def test_a_healthy_value_is_kept_whole(host, key, value):
    config = host.write("config", f"{BROKER}{key}={value}\n")
    assert ask("inspect", "-c", config).report["config"]["values"][key] == value.replace(
        "\\\n  ", ""
    )


def test_a_providers_reference_is_no_secret(host):
    secrets = host.write("secrets", "dirs=/data\n")
    provider = "config.providers=f\nconfig.providers.f.class=a.FileConfigProvider\n"
    config = host.write("config", f"{BROKER}{provider}log.dirs=${{f:{secrets}:dirs}}\n")
    assert ask("inspect", "-c", config).report["config"]["values"]["log.dirs"] == "/data"


@pytest.mark.parametrize(
    "line",
    [
        f"ConfigException: Invalid value {SECRET} for configuration my.plugin.pin: Not a number",
        f"ConfigException: Invalid value A://:1,pin={SECRET} for configuration listeners: no",
        f"ConfigException: Invalid value {SECRET}{'x' * 9000} for configuration listeners: no",
        f'Permission denied: a.PlainLoginModule required user_admin="{SECRET}";',
        f"Permission denied for https://kafka:{SECRET}@registry.example.org/",
        f"java -Dssl.keyStorePassword={SECRET} kafka.Kafka: Too many open files",
        f"{SECRET} is the value of sasl.jaas.config: Permission denied",
    ],
    ids=range(7),
)
def test_a_quoted_log_line(line):
    for form in ("text", "json"):
        printed = run("diagnose", "-", "-o", form, input=f"[2026-01-01] ERROR {line}\n").stdout
        assert SECRET not in printed
        assert "[hidden]" in printed


def test_an_ordinary_log_line_is_quoted_whole():
    line = "[2026-01-01] ERROR Invalid value x for configuration node.id: Not a number of type INT"
    assert ask("diagnose", "-", input=line).report["symptoms"][0]["text"] == line
