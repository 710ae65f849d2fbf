"""--from-env against how the images' start scripts make Kafka's config from variables and files."""

import json

import pytest
from in_image import (
    BITNAMI_DATA,
    CONFLUENT_DATA,
    config_of,
    container,
    start,
    values_of,
    without,
)
from kafkalab.containers import variables
from kafkalab.gate import run
from kafkalab.nodes import CLUSTER_ID, FLAG

CHART_FILE = "opt/bitnami/kafka/config/server.properties"


def assert_judges_nothing(host, env, word):
    for boot, status in (((), 2), (("--boot",), 0)):
        result = run("start", "--from-env", *boot, *host.option, env=env)
        printed = result.stdout + result.stderr
        assert (result.returncode, word in printed) == (status, True), printed
        assert "is safe" not in printed


# Which image it is.


@pytest.mark.parametrize(
    ("env", "file", "image"),
    [
        ({}, "etc/kafka/docker/run", "Apache"),
        ({}, "etc/confluent/docker/run", "Confluent"),
        ({"COMPONENT": "kafka"}, None, "Confluent"),
        ({"COMPONENT": "billing"}, "etc/kafka/docker/run", "Apache"),
        ({"BITNAMI_APP_NAME": "kafka"}, None, "Bitnami"),
        ({"KAFKA_CFG_NUM_PARTITIONS": "3"}, None, "Bitnami"),
        ({"KAFKA_CFG_NUM_PARTITIONS": "3"}, "etc/kafka/docker/run", "Apache"),
    ],
)
def test_the_surroundings_show_the_image(node, host, env, file, image):
    if file:
        host.write(file, "")
    env = without(container(node, "apache"), "KAFKA_LOG_DIRS") | env
    assert f"the {image} image" in config_of(host, env)["source"]


def test_the_option_beats_the_surroundings(host):
    host.write("etc/kafka/docker/run", "")
    assert values_of(host, {"KAFKA_NODE_ID": "1"}, "confluent")["log.dirs"] == CONFLUENT_DATA


@pytest.mark.parametrize("arguments", [("--from-env", "--image", "other"), ("--image", "")])
def test_an_unheard_of_image_is_a_wrong_call(host, arguments):
    result = run("start", *arguments, *host.option, env={"KAFKA_LOG_DIRS": "/d"})
    assert (result.returncode, "--image" in result.stderr) == (2, True)


@pytest.mark.parametrize("cluster", ["kraft", "zk"])
def test_nothing_is_judged_where_image_and_log_dir_would_be_guesses(stage, host, cluster):
    """Bitnami's image takes KAFKA_ZOOKEEPER_CONNECT too, so that shows no image either."""
    env = without(container(stage(cluster).brokers[0], "confluent"), "KAFKA_LOG_DIRS")
    assert_judges_nothing(host, env, "--image")
    assert values_of(host, env, "confluent")["log.dirs"] == CONFLUENT_DATA


def test_an_override_names_the_log_dirs_as_a_variable_does(node, host):
    dirs = ("--override", f"log.dirs={node.dirs[0]}")
    for image, variable in (("apache", "KAFKA_LOG_DIRS"), ("bitnami", "KAFKA_CFG_LOG_DIRS")):
        assert start(host, without(container(node, image), variable), *dirs).status == 0


def test_a_script_with_a_common_name_shows_no_image(node, host):
    env = without(container(node, "confluent"), "KAFKA_LOG_DIRS")
    script = host.write("docker-entrypoint.sh", "")
    result = run("format", "--from-env", *host.option, "--", script, env=env)
    assert "nothing shows which image" in result.stderr


def test_named_log_dirs_need_no_image(stage, host):
    controller = stage("migrated").controllers[0]
    assert start(host, container(controller, "confluent"), "--boot").status == 0
    controller.set({FLAG: None, "zookeeper.connect": None})
    assert start(host, container(controller, "confluent"), "--boot").status == 1


# Kafka's settings.


@pytest.mark.parametrize(
    ("image", "env", "expected"),
    [
        ("apache", {"KAFKA_NODE_ID": "3", "KAFKA_HEAP_OPTS": "-Xmx1G"}, {"node.id": "3", "log.dirs": None}),
        ("apache", {"KAFKA_LOG_DIRS": r"  /d\u0031"}, {"log.dirs": "/d1"}),
        ("apache", {"KAFKA_LOG_DIRS": "/d\nnode.id=7"}, {"log.dirs": "/d", "node.id": "7"}),
        ("confluent", {"KAFKA_BROKER_ID": "2"}, {"broker.id": "2", "log.dirs": CONFLUENT_DATA}),
        ("confluent", {"KAFKA_BROKER_ID": "2", "KAFKA_LOG_DIRS": ""}, {"log.dirs": CONFLUENT_DATA}),
        ("confluent", {"KAFKA_LOG_DIR": "/d"}, {"log.dirs": CONFLUENT_DATA}),
    ],
)  # fmt: skip
def test_variables_become_lines_of_a_file(host, image, env, expected):
    values = values_of(host, env, image)
    assert {key: values.get(key) for key in expected} == expected


def test_a_variable_that_java_cannot_load_is_a_wrong_call(host):
    env = {"KAFKA_LOG_DIRS": "/d", "KAFKA_SSL_KEY_PASSWORD": r"tan\ugerine"}
    result = run("inspect", "--from-env", *host.option, env=env)
    assert (result.returncode, "escape" in result.stderr, "gerine" in result.stderr) == (
        2,
        True,
        False,
    )


def test_a_variable_that_a_backslash_swallows_stays_secret(host):
    env = {"KAFKA_LOG_DIRS": "/d\\", "KAFKA_MY_PIN": "tangerine"}
    assert "tangerine" not in json.dumps(config_of(host, env))


@pytest.mark.parametrize("image", ["apache", "confluent"])
def test_listeners_follow_the_advertised_ones(host, image):
    env = variables(
        {"node.id": 1, "advertised.listeners": "INSIDE://k1:9092,OUTSIDE://k1.example:9094"}
    )
    assert (
        values_of(host, env, image)["listeners"] == "INSIDE://0.0.0.0:9092,OUTSIDE://0.0.0.0:9094"
    )
    assert values_of(host, env | {"KAFKA_LISTENERS": "A://:1"}, image)["listeners"] == "A://:1"


@pytest.mark.parametrize("image", ["apache", "confluent"])
def test_the_key_store_is_looked_for_among_the_secrets(stage, host, image):
    node = stage("kraft").brokers[0].set({"listeners": None})
    env = container(node, image) | {
        "KAFKA_ADVERTISED_LISTENERS": "PLAINTEXT://k1:9092,SSL://k1:9094",
        "KAFKA_LISTENER_SECURITY_PROTOCOL_MAP": "PLAINTEXT:PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT",
        "KAFKA_SSL_KEYSTORE_FILENAME": "not-mounted.p12",
        "KAFKA_SSL_KEY_CREDENTIALS": "phrase",
        "KAFKA_SSL_KEYSTORE_CREDENTIALS": "phrase",
    }
    answer = start(host, env, "--image", image)
    assert set(answer.rules()) == {"access.path-unusable"}
    assert "/etc/kafka/secrets/not-mounted.p12" in json.dumps(answer.findings("refuse"))


def test_apaches_variables_go_on_top_of_a_mounted_file(host):
    host.write("etc/kafka/docker/server.properties", "log.dirs=/default\nbroker.id=9\n")
    host.write("mnt/shared/config/server.properties", "log.dirs=/mounted\nnode.id=5\n")
    assert values_of(host, {"KAFKA_NODE_ID": "1"}) == {"log.dirs": "/mounted", "node.id": "1"}


def test_apaches_default_file_stands_in_only_for_a_blank_one(host):
    host.write("etc/kafka/docker/server.properties", "log.dirs=/default\n")
    assert values_of(host, {}) == {"log.dirs": "/default"}
    assert values_of(host, {"KAFKA_NODE_ID": "1"}) == {"node.id": "1"}
    host.write("mnt/shared/config/server.properties", " \n")
    excluded = {
        "KAFKA_HEAP_OPTS": "-Xmx1G",
        "KAFKA_JMX_HOSTNAME": "k1",
        "KAFKA_PREFLIGHT_TIMEOUT": "9",
    }
    assert values_of(host, excluded) == {"log.dirs": "/default"}


@pytest.mark.parametrize("variable", ["KAFKA_JMX_PORT", "KAFKA_HOME"])
def test_a_stray_variable_displaces_apaches_default_file(node, host, variable):
    host.write("etc/kafka/docker/server.properties", node.config.read_text())
    assert start(host, {"CLUSTER_ID": CLUSTER_ID}).status == 0
    env = {"CLUSTER_ID": CLUSTER_ID, variable: "9999"}
    assert (values_of(host, env), start(host, env).status) == ({}, 1)


@pytest.mark.parametrize(
    ("env", "key", "value"),
    [
        ({}, "log.dirs", BITNAMI_DATA),
        ({"KAFKA_CFG_LOG_DIR": "/d"}, "log.dirs", BITNAMI_DATA),
        ({"KAFKA_CFG_LOG_DIRS": "/d"}, "log.dirs", "/d"),
        ({"KAFKA_CFG_LOG_DIRS": "/d", "KAFKA_LOG_DIRS": "/alias"}, "log.dirs", "/alias"),
        ({"KAFKA_LOGS_DIRS": "/old"}, "log.dirs", "/old"),
        ({"KAFKA_NODE_ID": "8"}, "node.id", "8"),
        ({"KAFKA_METADATA_LOG_DIR": "/m"}, "metadata.log.dir", None),
        ({}, "controller.quorum.bootstrap.servers", None),
    ],
)
def test_bitnami_takes_some_variables_without_its_prefix(node, host, env, key, value):
    usual = without(container(node, "bitnami"), "KAFKA_CFG_LOG_DIRS")
    assert values_of(host, usual | env).get(key) == value


def test_bitnami_takes_a_file_instead_of_the_variables(host):
    env = {"KAFKA_CFG_NODE_ID": "1", "KAFKA_NODE_ID_COMMAND": "echo 2"}
    host.write("bitnami/kafka/config/server.properties", "node.id=5\n")
    assert values_of(host, env) == {"node.id": "5"}
    assert not config_of(host, env)["unresolved"]
    host.write("conf/server.properties", "node.id=6\n")
    assert values_of(host, env | {"KAFKA_MOUNTED_CONF_DIR": "/conf"}) == {"node.id": "6"}
    host.write(CHART_FILE, "node.id=7\n")
    assert values_of(host, env) == {"node.id": "7"}


@pytest.mark.parametrize(
    ("cluster", "variable", "key"),
    [
        ("kraft", "KAFKA_NODE_ID_COMMAND", "node.id"),
        ("kraft", "KAFKA_CONTROLLER_QUORUM_VOTERS_COMMAND", "controller.quorum.voters"),
        ("zk", "KAFKA_BROKER_ID_COMMAND", "broker.id"),
        ("zk", "BROKER_ID_COMMAND", "broker.id"),
    ],
)
def test_a_setting_from_a_command_is_unresolved(stage, host, cluster, variable, key):
    node = stage(cluster).brokers[0]
    value, trace = node.settings[key], node.home / "ran"
    env = container(node.set({key: None}), "bitnami") | {variable: f"touch {trace}"}
    assert config_of(host, env)["unresolved"] == [key]
    answer = start(host, env)
    assert (answer.status, answer.rules("unknown")) == (3, ["config.unresolved-value"])
    assert start(host, env, "--boot").status == 0
    assert start(host, env, "--override", f"{key}={value}").status == 0
    assert not trace.exists()


def test_a_command_beats_the_variable(node, host):
    env = container(node, "bitnami") | {"KAFKA_CFG_NODE_ID": "9", "KAFKA_NODE_ID_COMMAND": "echo 1"}
    assert start(host, env).status == 3


@pytest.mark.parametrize("roles", [{}, {"KAFKA_CFG_PROCESS_ROLES": "controller,broker"}])
def test_the_charts_pod_has_its_config_in_a_file(node, host, roles):
    env = {"KAFKA_KRAFT_CLUSTER_ID": CLUSTER_ID, **roles}
    assert_judges_nothing(host, env, "server.properties")
    node.set({"log.dirs": None, "log.dir": node.dirs[0]})
    host.write(CHART_FILE, node.write_config().read_text())
    assert start(host, env).status == 0
    node.meta().unlink()
    assert start(host, env).status == 1


def test_bitnami_keeps_the_underscore_of_a_listeners_name(stage, host):
    node = stage("kraft").brokers[0]
    store = node.home / "listener.p12"
    node.settings["listeners"] += ",SASL_SSL://:9094"
    node.settings["listener.security.protocol.map"] += ",SASL_SSL:SSL"
    env = container(node.set({"listener.name.sasl_ssl.ssl.keystore.location": store}), "bitnami")
    assert str(store) in json.dumps(start(host, env).findings("refuse"))


def test_bitnami_copies_the_mounted_stores_into_place(node, host):
    store = "kafka/config/certs/kafka.keystore.jks"
    node.set(
        {
            "listener.security.protocol.map": "PLAINTEXT:SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "PLAINTEXT",
            "ssl.keystore.location": f"/opt/bitnami/{store}",
        }
    )
    host.write("bitnami/kafka/config/server.properties", node.write_config().read_text())
    host.write(f"bitnami/{store}", "a store")
    assert start(host, {}, "--image", "bitnami").status == 0
