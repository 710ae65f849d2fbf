"""Settings that one release runs, and a later one rejects or ignores."""

import pytest
from kafkalab.client import ClientError
from kafkalab.releases import K37, K39, K40, K41, K42, K43, K44
from kafkalab.upgrades.site import Site, judged
from kafkalab.upgrades.workload import EVENTS, PAYMENTS

SMALL, MIB, GIB = 65536, 1 << 20, 1 << 30
HOUR_MS = 3_600_000


@pytest.mark.short
def test_small_segments_in_the_file(tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.node.set({"log.segment.bytes": SMALL})
        site.found()
        assert "log.segment.bytes" in site.move(K44, refuses="config.invalid-value").harm
        site.node.set({"log.segment.bytes": MIB})
        site.move(K44)


def rejected_values(node):
    """From which release on, the words of its complaint, and the settings."""
    pool = "remote.log.manager.{}.thread.pool.size".format
    protocols = "group.coordinator.rebalance.protocols"
    segments = "metadata.log.segment.bytes"
    backoff = "controller.quorum.retry.backoff.ms"
    return [
        (K40, "log.segment.bytes", {"log.segment.bytes": SMALL}),
        (K40, pool("copier"), {pool("copier"): -1}),
        (K40, pool("expiration"), {pool("expiration"): -1}),
        (K40, "classic", {protocols: "consumer"}),
        (K41, segments, {segments: MIB, "metadata.log.segment.min.bytes": MIB}),
        (K41, backoff, {backoff: -1}),
        (K42, "num.replica.fetchers", {"num.replica.fetchers": 0}),
        (K42, "listeners", {"listeners": node.settings["listeners"] + ","}),
    ]


@pytest.mark.parametrize("release", [K40, K41, K42, K44], ids=str)
def test_values_in_the_file(release, tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        site.halt()
        node = site.node
        sound, tolerated = node.settings, {}
        for since, complaint, settings in rejected_values(node):
            if release.line < since.line:
                tolerated |= settings
                continue
            node.set(settings)
            assert complaint in site.move(release, refuses="config.invalid-value").harm
            node.settings = sound
        node.set(tolerated)
        site.move(release)


def test_a_protocol_version_newer_than_the_release(tmp_path):
    protocol = "inter.broker.protocol.version"
    with judged(Site(tmp_path, K39)) as site:
        site.use_zookeeper()
        site.node.set({protocol: "3.9"})
        site.found()
        assert protocol in site.move(K37, refuses="config.invalid-value").harm
        site.node.set({protocol: "3.7"})
        site.move(K37)


@pytest.mark.parametrize("release", [K40, K43], ids=str)
def test_an_authorizer_that_is_gone(release, tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.node.set({"allow.everyone.if.no.acl.found": "true"})
        site.found()
        # It needs ZooKeeper, so this node cannot have run it: the line is a leftover.
        site.node.set({"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer"})
        assert "ClassNotFoundException" in site.move(release, refuses="release.missing-class").log
        successor = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
        site.node.set({"authorizer.class.name": successor})
        site.move(release)


def test_a_topic_with_small_segments(tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        site.workload.configure("topic", EVENTS, "segment.bytes", SMALL)
        site.move(K40)
        for release in (K41, K44):
            step = site.move(release, refuses="release.invalid-topic-setting")
            assert "Error starting LogManager" in step.log
        site.resume()
        site.workload.configure("topic", EVENTS, "segment.bytes", MIB)
        site.move(K41)
        site.move(K44)


def test_small_segments_for_a_transaction_log_that_is_yet_to_be_made(tmp_path):
    key = "transaction.state.log.segment.bytes"
    with judged(Site(tmp_path, K39)) as site:
        site.format(site.node.set({key: 100_000}))
        site.resume()
        for topic in (EVENTS, PAYMENTS):
            site.workload.create(topic)
        step = site.move(K42, refuses="release.invalid-internal-topic", start_only_warns=True)
        assert "transact" in step.harm
        site.node.set({key: None})
        site.move(K42)


def test_small_segments_as_a_dynamic_default(tmp_path):
    rule = "release.ignored-dynamic-setting"
    with judged(Site(tmp_path, K39)) as site:
        site.node.set({"log.segment.bytes": None})
        site.found()
        site.workload.configure("broker", "", "log.segment.bytes", SMALL)
        for release in (K40, K41, K44):
            site.workload.await_setting("topic", EVENTS, "segment.bytes", SMALL)
            site.move(release, warns=(rule,))
            site.workload.await_setting("topic", EVENTS, "segment.bytes", GIB)
            site.move(K39, spares=(rule,))


REMOVED_FROM_TOPICS = {
    "message.format.version": "3.0",
    "message.timestamp.difference.max.ms": HOUR_MS // 2,
    "message.downconversion.enable": "false",
}


def produce_an_old_record(site):
    site.workload.produce(EVENTS, ahead_ms=-HOUR_MS)


@pytest.mark.parametrize("release", [K40, K42], ids=str)
def test_removed_keys_of_a_topic(release, tmp_path):
    rule = "release.ignored-dynamic-setting"
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        for key, value in REMOVED_FROM_TOPICS.items():
            site.workload.configure("topic", EVENTS, key, value)
        site.workload.await_setting("topic", EVENTS, key, value)
        with pytest.raises(ClientError, match="InvalidTimestamp"):
            produce_an_old_record(site)
        site.move(release, warns=(rule,), mentions=tuple(REMOVED_FROM_TOPICS))
        produce_an_old_record(site)
        if release is K40:
            with pytest.raises(ClientError, match="Unknown topic config name"):
                site.workload.configure("topic", EVENTS, "retention.ms", -1)
            site.move(K39, spares=(rule,))
            for key in REMOVED_FROM_TOPICS:
                site.workload.configure("topic", EVENTS, key, None)
            site.move(release, spares=(rule,))
        site.workload.configure("topic", EVENTS, "retention.ms", -1)


@pytest.mark.parametrize("release", [K40, K42, K44], ids=str)
def test_a_removed_key_in_the_file(release, tmp_path):
    key = "log.message.timestamp.difference.max.ms"
    with judged(Site(tmp_path, K39)) as site:
        site.node.set({key: HOUR_MS // 2})
        site.found()
        with pytest.raises(ClientError, match="InvalidTimestamp"):
            produce_an_old_record(site)
        site.move(release, warns=("release.ignored-key",), mentions=(key,))
        produce_an_old_record(site)


def test_records_from_the_future(tmp_path):
    key = "message.timestamp.after.max.ms"
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        site.workload.produce(EVENTS, ahead_ms=2 * HOUR_MS)
        site.move(K40, warns=("release.changed-default",), mentions=(key,))
        with pytest.raises(ClientError, match="InvalidTimestamp"):
            site.workload.produce(EVENTS, ahead_ms=2 * HOUR_MS)
        site.move(K39)
        site.node.set({f"log.{key}": 3 * HOUR_MS, "num.recovery.threads.per.data.dir": 1})
        site.move(K40, spares=("release.changed-default",))
        site.workload.produce(EVENTS, ahead_ms=2 * HOUR_MS)
