"""Config files as they look in the wild. Each gives its settings, or a message that names the cause."""

import json

import pytest
from kafkalab.gate import ask, run

BROKER, ZK = "broker.id=1\nzookeeper.connect=z:2181\n", "tickTime=2000\ninitLimit=5\nsyncLimit=2\n"
BOM = "\ufeff"


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "config").write_bytes(text.encode())
        return tmp_path / "config"

    return write


def facts_of(*arguments, **options):
    result = run("inspect", *arguments, "-o", "json", cwd="/", **options)
    assert result.returncode == 0, result.stderr
    assert "hunter2" not in result.stdout
    return json.loads(result.stdout)


def paths(facts):
    return [each["path"] for each in facts["directories"]]


# fmt: off
@pytest.mark.parametrize(("text", "directories", "values"), [
    (BROKER + "#log.dirs=/example\nlog.dirs = C:/kafka\n", ["/C:/kafka"], {}),
    ("Licensed to the Foundation\n" + BROKER + "log.dirs=/a\n", ["/a"], {}),
    (BROKER + "log.dirs=/old\nlisteners=PLAINTEXT://HOSTNAME:9092\nlog.dirs=/a", ["/a"], {}),
    (BROKER + "log.dirs=/a, /b\nlisteners=A://:1, B://:2\nmetadata.log.dir=\n", ["/a", "/b"], {"metadata.log.dir": ""}),
    (BROKER + "lone\n   \nlog.dirs=/a,\\\n    /b\n", ["/a", "/b"], {}),
    (BROKER + "log.dirs=./kafka-data\n", ["/kafka-data"], {}),
    ("zookeeper.connect=a:1,b:1/kafka\nlog.dirs=/a\n", ["/a"], {"zookeeper.connect": "a:1,b:1/kafka"}),
    (BROKER + "log.dirs=/a=b:c\nssl.key.password=hunter2=,:\n", ["/a=b:c"], {}),
    (BROKER + 'log.dirs=/a\nlistener.name.my_net.plain.sasl.jaas.config=M required password="hunter2";\n', ["/a"], {}),
    ("# \ube0c\ub85c\ucee4 \uc124\uc815\n" + BROKER + "log.dirs=/a\n", ["/a"], {}),
    ("process.roles=controller,broker\nnode.id=1\ncontroller.quorum.bootstrap.servers=a:1\nlog.dirs=/kafka/logs\n",
     ["/kafka/logs"], {}),
    ("data:\n  server.properties: |-\n    broker.id=1\n    log.dirs=/a\n", ["/a"], {"broker.id": "1"}),
    (BROKER.replace("\n", "\r\n") + "log.dirs=/a\r\n", ["/a"], {"broker.id": "1"}),
    (BROKER.replace("\n", "\r") + "log.dirs=/a\r", ["/a"], {"broker.id": "1"}),
    (BOM + "# licence\n" + BROKER + "log.dirs=/a\n", ["/a"], {"broker.id": "1"}),
    ("node.id: 1\nlog.dirs /d/a  \n", ["/d/a"], {"node.id": "1"}),
    (BROKER + "log.dirs=/a\\ \n/b\n", ["/a"], {}),
    (BROKER + "log.dirs=/a\\\n#b\n", ["/a#b"], {}),
    (BROKER + "# note\\\nlog.dirs=/a\n", ["/a"], {}),
    (BROKER + "log.dirs=/a,\nlisteners=A\\://h\\:9092\n", ["/a"], {"listeners": "A://h:9092"}),
    (ZK + "dataDir=C:\\\\zk\\\\data\n", ["/C:\\zk\\data"], {}),
    (ZK + "dataDir=D://data//zk\n", ["/D:/data/zk"], {}),
    (ZK + "dataDir=data\ndataLogDir=data/log\nserver.1=0.0.0.0:1:2\nserver.2=0.0.0.0:3:4\n", ["/data", "/data/log"], {}),
    (ZK + "dataDir=/a\nserver.0=a:12888:13888\n", ["/a"], {"server.0": "a:12888:13888"}),
    ("The number of milliseconds\n" + ZK + "#dataDir=/tmp/zookeeper\n\ndataDir=/real\n", ["/real"], {}),
])
def test_it_is_read_as_java_reads_it(config, text, directories, values):
    facts = facts_of("-c", config(text))
    assert (paths(facts), facts["config"]["oddities"]) == (directories, [])
    assert values.items() <= facts["config"]["values"].items()


@pytest.mark.parametrize(("text", "rule", "words"), [
    (BROKER + "log.dirs=./kafka-data\n", "config.relative-path", "working directory"),
    ("broker.id=-1\nlog.dirs=/a\n", "config.missing-setting", "zookeeper.connect (or process.roles)"),
    ("broker.id=1", "config.default-log-dir", "/tmp/kafka-logs"),
    (BOM + "log.dirs=/a\n" + BROKER, "config.ignored-key", "byte order mark"),
    (BROKER + "log.dirs=/a # data\n", "config.misread-value", '"/a # data"'),
    (BROKER + 'log.dirs="/a"\n', "config.misread-value", "quotes"),
    (BROKER + "log.dirs=D:\\kafka\\tmp\\new\n", "config.misread-value", "backslash"),
    ("log.dirs=/a\\\n" + BROKER, "config.misread-value", "swallows the next line"),
    (BROKER + "log.dirs=/d\u00e4ta\n", "config.misread-value", "Latin-1"),
    ("tickTime=TICK_TIME\ndataDir=DATA_DIR\n", "config.invalid-value", "TICK_TIME"),
    (ZK + "dataDir=/var/run/zookeeper\n", "mount.volatile", ""),
    (ZK + "dataDir=/a (change this)\n", "config.misread-value", "comment"),
])
def test_what_the_server_misreads_is_named(config, text, rule, words):
    assert words in ask("start", "-c", config(text)).finding(rule)["message"]


@pytest.mark.parametrize(("text", "cause"), [
    ("broker.id=${BROKER_ID}\n", ":1: broker.id holds ${BROKER_ID}, an unrendered"),
    ("zookeeper.connect=<host>:2181\n", "unrendered"),
    ("log.dirs={% for d in dirs %}\n{{ d }}\n{% endfor %}\n", "unrendered"),
    ("<#if kraft>\nnode.id=${id}\n</#if>\n", "unrendered"),
    ("server.properties: |-\n  #init#broker.id=#init#\n  log.dirs=/a\n", "unrendered"),
    ("dataDir=${hbase.tmp.dir}/zookeeper\n", "unrendered"),
    (BROKER + "log.dirs=C:\\users\\x\n", ":3: malformed \\uxxxx"),
    ("gamemode=survival\nserver-port=25565\n", "not a Kafka or ZooKeeper"),
    ("bootstrap.servers=a:9092\n", "not a Kafka or ZooKeeper"),
    ("APP1_BROKER_ID=1\nAPP2_BROKER_ID=2\n", "not a Kafka or ZooKeeper"),
    ("\0" * 300, "not a Kafka or ZooKeeper"),
    ("", "not a Kafka or ZooKeeper"),
    ("KAFKA_BROKER_ID: 1\nKAFKA_LOG_DIRS=/a\n", "--from-env"),
    ('ZOOKEEPER_CLIENT_PORT="2181"\nKAFKA_OPTS= "a\nb $$ $(touch planted)"\n', "--from-env"),
])
def test_what_is_no_config_exits_2(config, text, cause):
    result = run("start", "-c", config(text))
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
# fmt: on


def test_a_broker_with_no_id_takes_that_of_its_disk(stage):
    broker = stage("zk").brokers[0].set({"broker.id": None})
    assert ask("start", "-c", broker.write_config()).report["nodes"][0]["node"] == "1"


def test_a_lone_server_stands_alone_and_ids_may_start_at_0(stage):
    node = stage("zookeeper").zookeeper.set({"server.0": "a:1:2"})
    assert ask("start", "-c", node.write_config()).status == 0
    (node.data / "myid").write_text("0")
    assert (
        "zookeeper.bad-myid"
        in ask("start", "-c", node.join([0, 1, 2]).write_config()).report["passed"]
    )


def test_a_containers_variables_are_never_evaluated(host):
    env = {
        "KAFKA_CFG_NODE_ID": "1",
        "KAFKA_KRAFT_CLUSTER_ID": "a b",
        "KAFKA_CFG_SSL_PRINCIPAL_MAPPING_RULES": "RULE:(.*)/$1/",
    }
    assert paths(facts_of("--from-env", *host.option, env=env)) == ["/bitnami/kafka/data"]
    result = run(
        "inspect", "--from-env", *host.option, env={"KAFKA_LOG_DIRS": "/k/_{HOSTNAME_COMMAND}"}
    )
    assert (result.returncode, "unrendered" in result.stderr) == (2, True)


def test_the_effective_config_wins_over_a_decoy(host):
    stock = host.write("opt/kafka/config/server.properties", "log.dirs=/decoy\n")
    kraft = host.write("opt/kafka/config/kraft/server.properties", "log.dirs=/real\n")
    unit = f"[Service]\nConditionPathExists={stock}\nEnvironment=CP=libs/*\nExecStart=/bin/sh -c 'kafka-server-start.sh {kraft} > {stock}'\n"
    host.write("etc/systemd/system/kafka.service", unit)
    facts = facts_of(*host.option)
    assert (paths(facts), facts["service"]["user"]["uid"]) == (["/real"], 0)
    assert facts["service"]["limits"]["open_files"] == 524288

    strimzis = host.write("tmp/strimzi.properties", "log.dirs=/generated\n")
    host.process(7, "kafka.Kafka", strimzis)
    host.write("etc/systemd/system/kafka.service", "")
    assert paths(facts_of(*host.option)) == ["/generated"]
