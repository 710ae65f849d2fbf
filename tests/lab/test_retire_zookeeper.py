"""A server leaves its ensemble, and ZooKeeper goes after a migration, as `retire` prints it."""

import re

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.cluster import GatedCluster
from kafkalab.ensemble import ensemble, serves, start
from kafkalab.nodes import ZOOKEEPER, KafkaNode
from kafkalab.quorums.site import refusals, shown
from kafkalab.releases import K39
from kafkalab.retirement.printed import steps_ahead, try_printed

IN_USE = "retire.zookeeper-in-use"
# Without skipACL only ZooKeeper's super user may reconfigure.
RECONFIGURING = {"reconfigEnabled": "true", "skipACL": "yes"}
PATIENT = {"zookeeper.session.timeout.ms": 18000, "zookeeper.connection.timeout.ms": 60000}


class Estate(GatedCluster):
    servers = ()

    @property
    def nodes(self):
        return [*self.servers, *super().nodes]

    def gate(self, node, gate, *options):
        return shown(f"{gate} of {node.name}", super().gate(node, gate, *options))

    def restart(self, node):
        self.stop(node)
        self.start(node)


@pytest.fixture
def world(tmp_path):
    with Estate(tmp_path, K39) as made:
        made.start_seconds = 120
        yield made


def connect(broker, servers):
    return broker.set({"zookeeper.connect": ",".join(each.address for each in servers)})


def take(world, step, leaver):
    action = step["action"]
    others = [each for each in world.servers if each is not leaver]
    if step["commands"]:
        (command,) = step["commands"]
        result = try_printed(leaver, command, ZOOKEEPER=others[0].address)
        # The step warns of that. It happens when the leader is the one that leaves.
        assert result.returncode == 0 or "ConnectionLoss" in result.stdout, result.stdout
    elif action.startswith("Stop this server"):
        world.stop(leaver)
        world.servers = others
    elif action.startswith(f"Restart each other server without the line server.{leaver.id}"):
        for server in others:
            world.stop(server)
            start(world, server.set({f"server.{leaver.id}": None}))
            world.go(server, "ready")
    else:
        assert action.startswith("Remove this server's address from zookeeper.connect"), step
        connect(world.brokers[0], others)


@pytest.mark.parametrize("settings", [{}, RECONFIGURING], ids=["by-restarts", "by-reconfig"])
def test_a_server_leaves_the_ensemble(world, settings):
    world.servers = first, second, leaver = ensemble(world, 3, settings)
    if settings:
        # These servers rewrite their own configs.
        for server in world.servers:
            server.write_config = lambda path=server.config: path
    broker = connect(world.add_broker().as_zookeeper_broker().set(PATIENT), world.servers)
    world.start(broker)
    world.seed_records()

    world.stop(second)
    assert refusals(world.gate(leaver, "retire")) == {"retire.no-majority"}
    start(world, second)
    answer = world.go(leaver, "retire")
    assert "retire.fragile-quorum" in answer.rules("warn")
    for step in steps_ahead(answer):
        take(world, step, leaver)

    wait_until(lambda: serves(first) and serves(second), "the ensemble")
    members = kafka("zk-tree", first.address, "/zookeeper/config")
    assert re.findall(r"server\.(\d)", members) == ["1", "2"]
    world.all_go("restart")
    world.restart(broker)
    assert world.missing_records(append=True) == 0


def test_zookeeper_can_go_once_nothing_uses_it(world):
    world.found_zookeeper()
    server, broker = world.zookeeper, world.add_broker().as_zookeeper_broker()

    def assert_in_use(words):
        answer = world.gate(server, "retire")
        assert refusals(answer) == {IN_USE}
        assert words in answer.finding(IN_USE)["message"]
        assert not answer.finding(IN_USE)["retryable"]

    world.start(broker)
    world.seed_records()
    assert_in_use("in ZooKeeper mode")

    (controller,) = world.add_controllers(migrating=True)
    world.format(controller)
    world.start(controller)
    world.restart(broker.as_zookeeper_broker(migrating=True))
    world.await_copy(120)
    world.restart(broker.as_kraft_broker())
    assert_in_use("not finalized")

    world.restart(controller.as_controller())
    world.go(server, "retire")

    kafka("zk-put", ZOOKEEPER, "/solr/collections", "")
    assert_in_use("/solr")
    kafka("zk-delete-all", ZOOKEEPER, "/solr")

    neighbour = KafkaNode(world, "neighbour", 9).as_zookeeper_broker()
    world.start(neighbour.set({"zookeeper.connect": f"{ZOOKEEPER}/other"}))
    assert_in_use("under /other")
    world.stop(neighbour)
    assert_in_use("under /other")
    kafka("zk-delete-all", ZOOKEEPER, "/other")

    assert steps_ahead(world.go(server, "retire"))[0]["action"].startswith("Stop every ZooKeeper")
    world.stop(server, broker, controller)
    world.start(controller, broker)
    kafka("create", broker.address, "afterwards", broker.id)
    assert world.missing_records(append=True) == 0
