"""Three nodes are rolled to a new release and finalized, with no waiver."""

from kafkalab.client import wait_until
from kafkalab.cluster import GatedCluster
from kafkalab.releases import K39, K44
from kafkalab.servers import run_tool
from kafkalab.upgrades.workload import Workload, internal_topics

FINALIZE = ("--release-version", "4.4")
ABOUT_THE_MACHINE = ("disk.", "limits.", "mount.", "space.")


class RollingCluster(GatedCluster):
    def __init__(self, root):
        super().__init__(root, K39)
        nodes = [self.add_broker().as_combined() for _ in range(3)]
        voters = ",".join(f"{node.id}@{node.quorum_address}" for node in nodes)
        for node in nodes:
            node.set(internal_topics(3))
            node.set({"controller.quorum.voters": voters, "min.insync.replicas": 2})
        self.workload = Workload(*nodes)

    def found(self):
        for node in self.nodes:
            self.format(node)
        self.start(*self.nodes)
        wait_until(lambda: self.workload.begin(replicas=3) is None, "three brokers")

    def try_to_finalize(self):
        node = self.nodes[0]
        words = ("--bootstrap-server", node.address, "upgrade", *FINALIZE)
        return run_tool(node, "kafka-features", *words)


def assert_go(answer, *warnings):
    warned = {rule for rule in answer.rules("warn") if not rule.startswith(ABOUT_THE_MACHINE)}
    assert (answer.status, warned) == (0, set(warnings)), answer


def test_a_rolling_upgrade(tmp_path):
    with RollingCluster(tmp_path) as cluster:
        cluster.found()
        for node in cluster.nodes:
            assert_go(cluster.go(node, "restart"))
            assert_go(cluster.checklist("upgrade", "--to", "4.4"), "release.changed-default")
            if node is cluster.nodes[-1]:
                early = cluster.checklist("finalize", *FINALIZE)
                assert set(early.rules()) == {"feature.blocked-by-registration"}, early
                assert "Could not upgrade" in cluster.try_to_finalize().stdout
            cluster.stop(node)
            assert cluster.workload.harm() is None
            node.release = K44
            assert_go(cluster.go(node, "start"))
            cluster.start(node)
            assert cluster.workload.harm() is None
        warnings = ("feature.irreversible", "feature.quorum-turns-dynamic")
        assert_go(cluster.checklist("finalize", *FINALIZE), *warnings)
        assert cluster.try_to_finalize().returncode == 0
        wait_until(lambda: "kraft.version" in cluster.workload.levels(), "the new levels")
        assert cluster.workload.harm() is None
        assert_go(cluster.go(cluster.nodes[0], "restart"))
