"""What a coordinator writes under a new release, and an older one then has to load."""

from kafkalab.releases import K33, K34, K40, K41, K44
from kafkalab.servers import run_tool
from kafkalab.upgrades.site import Site, judged
from kafkalab.upgrades.workload import EVENTS

CLOSES, UNLOADABLE = "release.way-back-closes", "release.unloadable-records"


def test_offsets_that_3_3_cannot_read(tmp_path):
    with judged(Site(tmp_path, K33)) as site:
        site.found()
        site.move(K40, spares=(CLOSES,))
        site.move(K33)
        site.move(K44, warns=(CLOSES,))
        assert "Unknown offset message version: 4" in site.move(K33, refuses=UNLOADABLE).log
        site.move(K34)
        site.move(K44, spares=(CLOSES,))
        site.move(K34)


def run_a_share_group(site):
    site.workload.configure("group", "sharing", "share.auto.offset.reset", "earliest")
    words = ("--bootstrap-server", site.node.address, "--topic", EVENTS, "--group", "sharing")
    result = run_tool(site.node, "kafka-console-share-consumer", *words, "--max-messages", 1)
    assert site.workload.values[EVENTS][0] in result.stdout


def test_a_share_group_that_4_0_cannot_read(tmp_path):
    with judged(Site(tmp_path, K40)) as site:
        keys = ("num.partitions", "replication.factor", "min.isr")
        site.node.set({f"share.coordinator.state.topic.{key}": 1 for key in keys})
        site.found()
        site.move(K44)
        site.features("upgrade", "--feature", "share.version=1")
        run_a_share_group(site)
        site.features("disable", "--feature", "share.version")
        site.await_snapshot()
        step = site.move(K40, refuses=UNLOADABLE)
        assert "Failed to load metadata from __consumer_offsets-0" in step.log
        site.move(K41)
