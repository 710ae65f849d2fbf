"""What `kafka-features` changes, what it rejects, and what it does on the side."""

import pytest
from kafkalab.client import wait_until
from kafkalab.nodes import CONTROLLER_ID, KafkaNode
from kafkalab.releases import K39, K40, K41, K42, K44
from kafkalab.servers import run_tool
from kafkalab.upgrades.site import Site, judged
from kafkalab.upgrades.workload import EVENTS

INVALID, BLOCKED = "feature.invalid-change", "feature.blocked-by-registration"
DYNAMIC = "feature.quorum-turns-dynamic"
FEATURES_OF_4_0 = {"metadata.version", "group.version", "transaction.version"}
FEATURES_OF_4_1 = {*FEATURES_OF_4_0, "kraft.version", "eligible.leader.replicas.version"}


@pytest.mark.parametrize(
    ("release", "raised"),
    [(K41, FEATURES_OF_4_1), (K44, {*FEATURES_OF_4_1, "share.version", "streams.version"})],
    ids=["4.1.1", "4.4.0"],
)
def test_a_release_version_turns_a_static_quorum_dynamic(release, raised, tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        site.move(release)
        site.features("upgrade", "--metadata", "4.0", spares=(DYNAMIC,))
        assert set(site.workload.levels()) == {"metadata.version"}
        site.finalize(warns=(DYNAMIC,))
        wait_until(lambda: set(site.workload.levels()) == raised, "every feature")
        step = site.features("downgrade", "--feature", "kraft.version=0", refuses=INVALID)
        assert "downgrade" in step.harm
        site.move(release)


@pytest.mark.parametrize(("release", "across"), [(K39, "3.6"), (K44, "4.3")], ids=str)
def test_changes_that_are_rejected(release, across, tmp_path):
    with judged(Site(tmp_path, release)) as site:
        site.found()
        lowering = ("downgrade", "--metadata", across)
        assert "might delete metadata" in site.features(*lowering, refuses=INVALID).harm
        site.features(*lowering, "--unsafe", refuses=INVALID)
        site.features("upgrade", "--metadata", across, refuses=INVALID)
        site.features("upgrade", "--metadata", "9.9", refuses=INVALID)
        if release is K39:
            # A later release has this level, so what stands in the way is the node's own release.
            site.features("upgrade", "--metadata", "4.0", refuses=BLOCKED)
        site.features("upgrade", "--feature", "unheard.of=1", refuses=INVALID)
        site.features("disable", "--feature", "metadata.version", refuses=INVALID)


def test_a_kraft_version_that_3_9_only_pretends_to_raise(tmp_path):
    """3.9 writes a feature record, which leaves the quorum static."""
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        words = ("--bootstrap-server", site.node.address, "upgrade", "--feature", "kraft.version=1")
        assert run_tool(site.node, "kafka-features", *words).returncode == 0
        site.move(K44)
        state = site.node.metadata_log / "quorum-state"
        assert "currentVoters" in state.read_text()
        site.finalize(warns=(DYNAMIC,))
        site.move(K44)
        assert "currentVoters" not in state.read_text()


def test_a_feature_ahead_of_the_level_that_it_needs(tmp_path):
    with judged(Site(tmp_path, K44)) as site:
        site.found("--release-version", "3.9")
        raising = ("upgrade", "--feature", "eligible.leader.replicas.version=1")
        site.features(*raising, refuses=INVALID)
        site.features("upgrade", "--metadata", "4.0", warns=("feature.irreversible",))
        site.features(*raising)


@pytest.mark.parametrize(("cluster_default", "afterwards"), [(None, 1), (2, 2)])
def test_eligible_leaders_drop_a_brokers_min_isr(cluster_default, afterwards, tmp_path):
    key, rule = "min.insync.replicas", ("feature.min-isr-lowered",)
    with judged(Site(tmp_path, K40)) as site:
        site.found()
        site.move(K42)
        site.workload.configure("broker", site.node.id, key, 2)
        site.workload.configure("broker", "", key, cluster_default)
        site.workload.await_setting("topic", EVENTS, key, 2)
        site.finalize(**{"spares" if cluster_default else "warns": rule})
        site.workload.await_setting("topic", EVENTS, key, afterwards)


def test_a_controller_keeps_the_min_isr_that_it_started_with(tmp_path):
    key = "min.insync.replicas"
    with judged(Site(tmp_path, K40)) as site:
        site.found()
        site.move(K42)
        site.workload.configure("broker", site.node.id, key, 2)
        site.workload.await_setting("topic", EVENTS, key, 2)
        site.node.set({key: 2}).write_config()
        site.finalize(warns=("feature.min-isr-lowered",))
        site.workload.await_setting("topic", EVENTS, key, 1)


def test_a_stopped_broker_is_still_registered(tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        gone = site.add_broker().as_kraft_broker().set(site.node.quorum_settings())
        site.format(gone)
        site.start(gone)
        site.stop(gone)
        site.brokers.remove(gone)
        site.move(K44)
        assert f"Broker {gone.id}" in site.finalize(refuses=BLOCKED).harm
        words = ("unregister", "--bootstrap-server", site.node.address, "--id", gone.id)
        assert run_tool(site.node, "kafka-cluster", *words).returncode == 0
        site.finalize()


def test_a_former_controller_is_still_registered(tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.node.with_dynamic_quorum()
        site.found("--standalone")
        former = KafkaNode(site, "controller", CONTROLLER_ID).as_controller().with_dynamic_quorum()
        former.set({"controller.quorum.bootstrap.servers": site.node.quorum_address})
        site.format(former, "--no-initial-controllers")

        def register():
            site.launch(former).wait_for("Our registration has been persisted")
            site.stop(former)

        register()
        site.move(K44)
        assert f"Controller {former.id}" in site.finalize(refuses=BLOCKED).harm
        former.release = K44
        register()
        site.finalize()
