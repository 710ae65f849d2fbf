"""--from-env against what the start scripts of ZooKeeper's images do."""

import pytest
from in_image import IMAGES, blank, start, values_of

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
