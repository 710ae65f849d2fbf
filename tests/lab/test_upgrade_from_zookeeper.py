"""The way from ZooKeeper to the releases that no longer have it."""

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.nodes import CLUSTER_ID, ZOOKEEPER
from kafkalab.releases import K28, K39, K40, K42, K44
from kafkalab.servers import run_tool
from kafkalab.upgrades.site import Site, judged

PROTOCOL = "inter.broker.protocol.version"


class MigratingSite(Site):
    """While it writes to ZooKeeper too, a change that does not arrive there is harm."""

    dual_write = False

    def migrate(self):
        self.halt()
        (controller,) = self.add_controllers(migrating=True)
        controller.release = self.node.release
        self.format(controller)
        self.start(controller, self.node.as_zookeeper_broker(migrating=True))
        self.await_copy()
        assert self.harm() is None
        self.halt()
        self.start(self.node.as_kraft_broker())
        self.dual_write = True
        assert self.harm() is None
        return controller

    def harm(self):
        if (harm := super().harm()) or not self.dual_write:
            return harm
        topic = f"probe-{len(self.workload.values)}"
        self.workload.create(topic)
        try:
            wait_until(lambda: kafka("zk-get", ZOOKEEPER, f"/brokers/topics/{topic}"), topic, 15)
        except TimeoutError:
            return "it serves, but ZooKeeper is left behind"
        return None


def in_zookeeper_mode(root, release):
    site = MigratingSite(root, release)
    site.use_zookeeper()
    return judged(site)


def found_with_the_labs_id(site):
    site.start(site.zookeeper)
    kafka("zk-set", ZOOKEEPER, "/cluster", "")
    kafka("zk-set", ZOOKEEPER, "/cluster/id", f'{{"version":"1","id":"{CLUSTER_ID}"}}')


def test_zookeeper_mode_ends_with_3_9(tmp_path):
    with in_zookeeper_mode(tmp_path, K28) as site:
        site.found()
        site.move(K39)
        for release in (K40, K42, K44):
            assert "process.roles" in site.move(release, refuses="config.no-zookeeper-mode").harm
        site.move(K28)


@pytest.mark.parametrize("release", [K40, K44], ids=str)
def test_an_unfinalized_migration_ends_unannounced(release, tmp_path):
    with in_zookeeper_mode(tmp_path, K39) as site:
        found_with_the_labs_id(site)
        site.found()
        controller = site.migrate()
        step = site.move(release, controller, refuses="migration.unfinalized-upgrade")
        assert "ZooKeeper is left behind" in step.harm


def formats_in(node, topic):
    segment = next(node.partition(f"{topic}-0").glob("*.log"))
    return run_tool(node, "kafka-dump-log", "--files", segment).stdout


def test_the_oldest_message_formats_outlive_a_finalized_migration(tmp_path):
    with in_zookeeper_mode(tmp_path, K28) as site:
        node, workload = site.node, site.workload
        found_with_the_labs_id(site)
        site.start(node.set({PROTOCOL: "2.0", "log.message.format.version": "0.10.0"}))
        for topic, version in (("magic-0", "0.9.0"), ("magic-1", "0.10.0")):
            workload.create(topic)
            workload.configure("topic", topic, "message.format.version", version)
            workload.produce(topic)
            workload.consume(topic)
        for topic, magic in (("magic-0", 0), ("magic-1", 1), ("__consumer_offsets", 1)):
            assert f"magic: {magic}" in formats_in(node, topic)
        site.halt()
        site.start(node.set({PROTOCOL: None, "log.message.format.version": None}))
        workload.begin()
        site.move(K39)
        controller = site.migrate()
        site.halt(controller)
        site.start(controller.as_controller())
        site.dual_write = False
        assert site.harm() is None
        site.stop(site.zookeeper)
        for release in (K40, K42, K44):
            site.move(release, controller)
            site.move(release)
            workload.produce("magic-0")
            workload.produce("magic-1")
        assert site.harm() is None
