"""--from-env against what the images' start scripts do with the same variables and files."""

import json
import shutil

import pytest
from kafkalab.containers import ENTRY_POINTS, ask_entry_point, variables
from kafkalab.gate import ask, run
from kafkalab.nodes import CLUSTER_ID, FLAG, OTHER_CLUSTER_ID
from kafkalab.releases import K36

RELEASE = ("--kafka-version", "3.9.2")
IMAGES = ("apache", "confluent", "bitnami")
ID_VARIABLE = {
    "apache": "CLUSTER_ID",
    "confluent": "CLUSTER_ID",
    "bitnami": "KAFKA_KRAFT_CLUSTER_ID",
}
APACHE_DEFAULT_ID = "5L6g3nShT-eMCtK--X86sw"
CONFLUENT_DATA, BITNAMI_DATA = "/var/lib/kafka/data", "/bitnami/kafka/data"
CHART_FILE = "opt/bitnami/kafka/config/server.properties"
MEMBERS = [f"zk{n}:2888:3888" for n in (1, 2, 3)]
# Each image's way to say "server 2 of three".
SECOND_OF_THREE = {
    "apache": {
        "ZOO_MY_ID": "2",
        "ZOO_SERVERS": " ".join(f"server.{n}={each};2181" for n, each in enumerate(MEMBERS, 1)),
    },
    "confluent": {
        "ZOOKEEPER_CLIENT_PORT": "2181",
        "ZOOKEEPER_SERVER_ID": "2",
        "ZOOKEEPER_SERVERS": ";".join(MEMBERS),
    },
    "bitnami": {
        "ALLOW_ANONYMOUS_LOGIN": "yes",
        "ZOO_SERVER_ID": "2",
        "ZOO_SERVERS": ",".join(MEMBERS),
    },
}


def config_of(host, env, image=None):
    named = ("--image", image) if image else ()
    result = run("inspect", "--from-env", *named, *host.option, "-o", "json", env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["config"]


def values_of(host, env, image=None):
    return config_of(host, env, image)["values"]


def start(host, env, *options):
    return ask("start", "--from-env", *host.option, *RELEASE, *options, env=env)


def container(node, image):
    env = variables(node.settings, image) | {ID_VARIABLE[image]: CLUSTER_ID}
    if node.roles != "controller":
        env |= variables({"advertised.listeners": f"PLAINTEXT://{node.address}"}, image)
    return env


def without(env, name):
    return {key: value for key, value in env.items() if key != name}


def enter(host, image, env, *options, **keywords):
    return ask_entry_point(host.root, image, env, *RELEASE, *options, **keywords)


def blank(directory):
    shutil.rmtree(directory)
    directory.mkdir()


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


# How the entry points format.


@pytest.mark.parametrize("flag", [(), ("-g",)])
@pytest.mark.parametrize("image", IMAGES)
def test_an_entry_point_goes_on_over_formatted_directories(stage, host, image, flag):
    node = stage("kraft", dirs=2).brokers[0]
    assert enter(host, image, container(node, image), "--phase", "kraft", *flag).status == 0


@pytest.mark.parametrize("flag", [(), ("-g",)])
@pytest.mark.parametrize("image", IMAGES)
def test_only_bitnami_formats_a_blank_directory_beside_formatted_ones(stage, host, image, flag):
    node = stage("kraft", dirs=2).brokers[0]
    node.use_dirs(*node.dirs, node.home / "added").dirs[-1].mkdir()
    answer = enter(host, image, container(node, image), "--phase", "kraft", *flag)
    if image == "bitnami":
        assert answer.status == 0
    else:
        assert answer.status == 1
        assert str(node.dirs[-1]) in json.dumps(answer.findings("refuse"))


@pytest.mark.parametrize("image", IMAGES)
def test_a_replaced_volume_would_get_version_1(migrated, host, image):
    env = container(migrated, image)
    assert enter(host, image, env, "--phase", "dual-write").status == 0
    blank(migrated.dirs[0])
    answer = enter(host, image, env, "--phase", "dual-write")
    assert answer.rules() == ["meta.version-blocks-rollback"]
    assert enter(host, image, env, "--phase", "kraft").status == 0


@pytest.mark.parametrize("image", ["confluent", "bitnami"])
def test_a_broker_in_zookeeper_mode_is_not_formatted(stage, host, image):
    broker = stage("migrating").brokers[0]
    assert enter(host, image, container(broker, image), "--phase", "dual-write").status == 0


def test_apaches_image_has_no_zookeeper_mode(stage, host):
    env = container(stage("zk").brokers[0], "apache")
    assert enter(host, "apache", env).rules() == ["meta.format-needs-kraft"]


def test_bitnami_can_be_told_not_to_format(migrated, host):
    env = container(migrated, "bitnami") | {"KAFKA_SKIP_KRAFT_STORAGE_INIT": "true"}
    assert enter(host, "bitnami", env, "--phase", "dual-write").status == 0
    blank(migrated.dirs[0])
    assert enter(host, "bitnami", env, "--phase", "dual-write").rules() == ["meta.unformatted"]


@pytest.mark.parametrize("image", ["apache", "confluent"])
def test_these_images_cannot_run_a_controller_without_static_voters(stage, host, image):
    node = stage("combined", variant="dynamic").brokers[0]
    assert enter(host, image, container(node, image)).rules() == ["meta.format-flags"]


@pytest.mark.parametrize(("voters", "rules"), [("", []), ("1@k1:9093", ["meta.format-flags"])])
def test_bitnami_4_passes_the_initial_controllers(stage, host, voters, rules):
    node = stage("combined", variant="dynamic").brokers[0]
    env = container(node, "bitnami") | {"KAFKA_INITIAL_CONTROLLERS": voters}
    assert ask_entry_point(host.root, "bitnami", env, "--kafka-version", "4.0.1").rules() == rules


@pytest.mark.parametrize(
    ("release", "env", "founds"),
    [("4.0.1", {}, False), ("4.1.1", {}, True), ("4.3.0", {"KAFKA_KRAFT_VERSION": "0"}, False)],
)
def test_bitnami_founds_a_quorum_from_4_1(node, host, release, env, founds):
    """That does not go with static voters."""
    if release == "4.0.1":
        node.with_dynamic_quorum()
    env = container(node, "bitnami") | env
    answer = ask_entry_point(host.root, "bitnami", env, "--kafka-version", release)
    assert answer.rules() == (["meta.format-flags"] if founds else [])


def test_initial_controllers_from_a_command_are_not_judged(node, host):
    env = container(node.with_dynamic_quorum(), "bitnami")
    env["KAFKA_INITIAL_CONTROLLERS_COMMAND"] = "cat /voters"
    answer = ask_entry_point(host.root, "bitnami", env, "--kafka-version", "4.1.1")
    assert "meta.format-flags" in answer.gaps()


def test_bitnami_4_supplies_a_bootstrap_server(node, host):
    env = without(container(node, "bitnami"), "KAFKA_CFG_CONTROLLER_QUORUM_VOTERS")
    assert values_of(host, env)["controller.quorum.bootstrap.servers"] == "localhost:9093"


def test_arguments_of_the_entry_point_are_variables(node, host):
    env = container(node, "apache")
    assert enter(host, "apache", env, arguments=["KAFKA_NODE_ID=2"]).status == 1
    env |= {"KAFKA_NODE_ID": "2", "CLUSTER_ID": OTHER_CLUSTER_ID}
    mended = ["KAFKA_NODE_ID=1", f"CLUSTER_ID={CLUSTER_ID}"]
    assert enter(host, "apache", env, arguments=mended).status == 0


@pytest.mark.parametrize(
    ("image", "variable", "value"),
    [
        ("apache", "KAFKA_ADVERTISED_LISTENERS", "CONTROLLER://c1:9093"),
        ("confluent", "KAFKA_ADVERTISED_LISTENERS", "CONTROLLER://c1:9093"),
        ("confluent", "KAFKA_PORT", "tcp://10.0.0.7:9092"),
    ],
)
def test_the_script_itself_exits_on_some_variables(stage, host, image, variable, value):
    env = container(stage("kraft").controllers[0], image)
    assert enter(host, image, env).status == 0
    script = host.root / ENTRY_POINTS[image]
    result = run("format", "--from-env", *host.option, "--", script, env=env | {variable: value})
    assert (result.stdout, f"exits, because {variable}" in result.stderr) == ("", True)
    # A pod's own command may unset it first.
    assert start(host, env | {"KAFKA_PORT": "tcp://10.0.0.7:9092"}, "--image", image).status == 0


def test_confluent_has_no_cluster_id_of_its_own(node, host):
    env = without(container(node, "confluent"), "CLUSTER_ID")
    assert enter(host, "confluent", env).rules() == ["meta.format-flags"]


def test_bitnami_forgets_the_voters_that_kafka_would_compare(stage, host):
    node = stage("combined", release=K36).brokers[0]
    node.use_dirs(shutil.copytree(node.dirs[0], host.root / BITNAMI_DATA.lstrip("/")))
    node.settings["controller.quorum.voters"] += ",2@k2:9093,3@k3:9093"
    for image, level in (("confluent", "refuse"), ("bitnami", "warn")):
        question = ("--from-env", "--image", image, "--kafka-version", K36, *host.option)
        answer = ask("start", *question, env=container(node, image))
        assert answer.finding("quorum.voters-changed")["level"] == level


# The cluster id.


@pytest.mark.parametrize(
    ("image", "variable", "is_read"),
    [
        ("apache", "CLUSTER_ID", True),
        ("confluent", "CLUSTER_ID", True),
        ("confluent", "KAFKA_KRAFT_CLUSTER_ID", False),
        ("bitnami", "KAFKA_KRAFT_CLUSTER_ID", True),
        ("bitnami", "KAFKA_CLUSTER_ID", True),
        ("bitnami", "CLUSTER_ID", False),
    ],
)
def test_each_image_has_its_variable_for_the_cluster_id(node, host, image, variable, is_read):
    answer = enter(host, image, container(node, image) | {variable: OTHER_CLUSTER_ID})
    assert answer.rules() == (["meta.cluster-id-mismatch"] if is_read else [])


def test_apache_falls_back_on_an_id_of_its_own(node, host):
    env = without(container(node, "apache"), "CLUSTER_ID") | {"KAFKA_CLUSTER_ID": CLUSTER_ID}
    answer = enter(host, "apache", env)
    assert APACHE_DEFAULT_ID in answer.finding("meta.cluster-id-mismatch")["message"]
    node.meta().write_text(node.meta().read_text().replace(CLUSTER_ID, APACHE_DEFAULT_ID))
    assert enter(host, "apache", env).status == 0


def test_bitnami_reads_the_id_from_a_file(node, host):
    host.write("secrets/id", OTHER_CLUSTER_ID + "\n")
    env = container(node, "bitnami") | {"KAFKA_KRAFT_CLUSTER_ID_FILE": "/secrets/id"}
    assert enter(host, "bitnami", env).rules() == ["meta.cluster-id-mismatch"]


def test_bitnami_keeps_the_id_of_its_volume(node, host):
    node.use_dirs(shutil.copytree(node.dirs[0], host.root / BITNAMI_DATA.lstrip("/")))
    env = container(node, "bitnami") | {"KAFKA_KRAFT_CLUSTER_ID": OTHER_CLUSTER_ID}
    assert enter(host, "bitnami", env).status == 0
    assert start(host, env).status == 0


# ZooKeeper.


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("apache", {"dataDir": "/data", "dataLogDir": "/datalog", "initLimit": "5", "syncLimit": "2",
                    "tickTime": "2000", "clientPort": None, "server.3": "zk3:2888:3888;2181"}),
        ("confluent", {"dataDir": "/var/lib/zookeeper/data", "dataLogDir": "/var/lib/zookeeper/log",
                       "initLimit": "10", "syncLimit": "5", "tickTime": None, "server.3": "zk3:2888:3888"}),
        ("bitnami", {"dataDir": "/bitnami/zookeeper/data", "dataLogDir": None, "initLimit": "10",
                     "syncLimit": "5", "clientPort": "2181", "server.3": "zk3:2888:3888;2181"}),
    ],
)  # fmt: skip
def test_the_images_supply_an_ensembles_settings(host, image, expected):
    env = SECOND_OF_THREE[image] | {"KAFKA_JMX_PORT": "9999"}
    for named in (None, image):
        values = values_of(host, env, named)
        assert {key: values.get(key) for key in expected} == expected
    assert start(host, env, "--only", "config").status == 0


@pytest.mark.parametrize(
    ("image", "env", "key", "value"),
    [
        ("apache", {"ZOO_DATA_DIR": "/d"}, "dataDir", "/d"),
        ("apache", {"ZOO_CFG_EXTRA": "snapCount=9 forceSync=no"}, "forceSync", "no"),
        ("apache", {"ZOO_SERVERS": ""}, "server.1", "localhost:2888:3888;2181"),
        ("confluent", {"ZOOKEEPER_INIT_LIMIT": "30"}, "initLimit", "30"),
        ("confluent", {"ZOOKEEPER_SERVERS": ""}, "initLimit", None),
        ("confluent", {"ZOOKEEPER_SNAP_COUNT": "9"}, "snapCount", "9"),
        ("confluent", {"ZOOKEEPER_DATA_DIR": "/d"}, "dataDir", "/var/lib/zookeeper/data"),
        ("confluent", {"ZOOKEEPER_GROUPS": "1:2;3"}, "group.2", "3"),
        ("confluent", {"KAFKA_DEBUG": "y"}, "clientPort", "2181"),
        ("bitnami", {"ZOO_DATA_DIR": "/d"}, "dataDir", "/bitnami/zookeeper/data"),
        ("bitnami", {"ZOO_DATA_LOG_DIR": "/d"}, "dataLogDir", "/d"),
        ("bitnami", {"ZOO_CFG_forceSync": "no"}, "forceSync", "no"),
        ("bitnami", {"ZOO_SERVERS": "zk1:2888:3888"}, "server.1", None),
        ("bitnami", {"ZOO_SERVERS": "a:1:2::2 b:1:2:observer::7"}, "server.7", "b:1:2:observer;2181"),
    ],
)  # fmt: skip
def test_zookeepers_variables(host, image, env, key, value):
    assert values_of(host, SECOND_OF_THREE[image] | env).get(key) == value


def test_a_secure_port_is_enough_for_confluent(host):
    assert values_of(host, {"ZOOKEEPER_SECURE_CLIENT_PORT": "2182"})["secureClientPort"] == "2182"


@pytest.mark.parametrize(
    ("image", "path"), [("apache", "conf"), ("bitnami", "opt/bitnami/zookeeper/conf")]
)
def test_a_mounted_zoo_cfg_replaces_the_variables(host, image, path):
    host.write(f"{path}/zoo.cfg", "dataDir=/mounted\nclientPort=2000\n")
    assert values_of(host, SECOND_OF_THREE[image]) == {"dataDir": "/mounted", "clientPort": "2000"}


def refusals_of_myid(node, host, env):
    places = ("--override", f"dataDir={node.data}", "--override", f"dataLogDir={node.txn}")
    return start(host, env, *places, "--only", "zookeeper").rules()


@pytest.mark.parametrize(
    ("state", "mended_by"),
    [
        ("new", IMAGES),
        ("missing", ("apache", "confluent")),
        ("wrong", ("confluent",)),
    ],
)
@pytest.mark.parametrize("image", IMAGES)
def test_who_writes_myid(stage, host, image, state, mended_by):
    node = stage("zookeeper", variant="quorum").zookeeper
    if state == "new":
        blank(node.data)
        blank(node.txn)
    elif state == "missing":
        (node.data / "myid").unlink()
    else:
        (node.data / "myid").write_text("9\n")
    expected = [] if image in mended_by else ["zookeeper.bad-myid"]
    assert refusals_of_myid(node, host, SECOND_OF_THREE[image]) == expected


def test_confluent_overwrites_a_good_myid(stage, host):
    node = stage("zookeeper", variant="quorum").zookeeper
    env = SECOND_OF_THREE["confluent"] | {"ZOOKEEPER_SERVER_ID": "9"}
    assert refusals_of_myid(node, host, env) == ["zookeeper.bad-myid"]
