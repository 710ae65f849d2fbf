import json
import shutil

import pytest
from kafkalab.gate import ask, run


def config_of(*arguments):
    result = run("inspect", "-o", "json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["config"]


def test_the_running_process_comes_first(node, host):
    libs = host.write("opt/k/libs/kafka_2.13-3.8.1.jar", "").parent
    arguments = ("-cp", f"{libs}/*", "kafka.Kafka", "server.properties", "--override", "node.id=1")
    host.process(41, "-Dkafka.logs.dir=/var/log", *arguments, cwd=node.home)
    host.write("etc/kafka/server.properties", "node.id=9\n")
    summary = ask("restart", *host.option).report["nodes"][0]
    assert (summary["config"], summary["config_source"]) == (str(node.config), "from process 41")
    assert summary["version"].startswith("3.8.1")
    assert "runs the process" in summary["user"]
    assert (summary["limits_source"], summary["running"]) == ("process 41", True)


@pytest.mark.parametrize(
    "lines",
    [
        ["ExecStart=/usr/bin/kafka-server-start -daemon {config}", "Type=nonsense"],
        ["ExecStart=/bin/sh -c '/opt/kafka/bin/kafka-server-start.sh {config} > /var/log/k.log 2>&1'"],
        ["Environment=HOME_DIR={home} lonely", "ExecStart=/usr/bin/java \\", "  -Xmx1G \\", "# note",
         "  kafka.Kafka ${{HOME_DIR}}/server.properties"],
        ["WorkingDirectory={home}", "ExecStart=-bin/kafka-server-start.sh server.properties"],
        ["EnvironmentFile=-/etc/broker.conf", "ExecStart=/k/kafka-server-start.sh $CONFIG"],
    ],
)  # fmt: skip
def test_units_name_their_config_in_many_ways(node, host, lines):
    host.write("etc/broker.conf", f'CONFIG="{node.config}"\n')
    host.unit(
        "events.service", *(line.format(config=node.config, home=node.home) for line in lines)
    )
    config = config_of(*host.option)
    assert (config["path"], config["source"]) == (str(node.config), "from unit events.service")


def test_a_units_overrides_count_and_its_variables_stay_secret(node, host):
    start = f"ExecStart=/k/kafka-server-start {node.config} --override min.insync.replicas=2"
    host.unit("confluent-server.service", start, "Environment=KEY=hunter2")
    for arguments in ((), ("-c", node.config)):
        assert config_of(*host.option, *arguments)["values"]["min.insync.replicas"] == "2"
    assert "hunter2" not in run("inspect", "-o", "json", *host.option).stdout


def test_zkserver_names_no_config(stage, host):
    node = stage("zookeeper").zookeeper
    host.unit(
        "zookeeper.service",
        f"Environment=ZOOCFGDIR={node.home}",
        "ExecStart=/z/bin/zkServer.sh start",
    )
    assert config_of(*host.option)["path"] == str(node.config)


@pytest.mark.parametrize(
    "line",
    [
        "ExecStart=/usr/local/bin/start-kafka-wrapper",
        "ExecStart=/usr/bin/docker run kafka kafka-server-start.sh /etc/in-container.properties",
        "# comment ExecStart=/k/kafka-server-start.sh /x",
    ],
)
def test_a_unit_that_shows_no_config_is_not_guessed_at(host, line):
    host.unit("kafka.service", line)
    result = run("start", *host.option)
    assert result.returncode == 2
    assert "name the config with -c" in result.stderr


def test_known_layouts_come_last(node, host):
    shutil.copy(node.config, host.write("etc/kafka/server.properties", ""))
    host.link("opt/kafka/config/server.properties", host.root / "etc/kafka/server.properties")
    assert config_of(*host.option)["source"] == "from a known layout"


def test_several_nodes_are_listed(stage, host):
    world = stage("zk")
    host.process(1, "kafka.Kafka", world.brokers[0].config)
    host.process(2, "org.apache.zookeeper.server.quorum.QuorumPeerMain", world.zookeeper.config)
    result = run("restart", *host.option)
    assert result.returncode == 2
    assert all(f"-c {node.config}" in result.stderr for node in world.nodes)
