"""Feature levels that a release cannot read: finalized, only in the log, or from the format."""

import re

import pytest
from kafkalab.releases import K34, K35, K36, K37, K38, K39, K40, K41, K42, K44, K400
from kafkalab.upgrades.site import Site, judged, line_of
from kafkalab.upgrades.workload import EVENTS

UNKNOWN = "No MetadataVersion with"
# The controller and the broker's loader race to complain, each in its own words.
UNREADABLE = re.compile(f"{UNKNOWN}|Tried to apply FeatureLevelRecord")


def test_a_level_too_old_for_4_0(tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found("--release-version", "3.3-IV0")
        assert UNREADABLE.search(site.move(K40, refuses="quorum.unsupported-version").log)
        site.finalize()
        for release in (K40, K44):
            refused = site.move(release, refuses="release.replayed-level")
            assert UNREADABLE.search(refused.log)
        site.run_with_the_remedys_settings(refused, K40)
        assert UNREADABLE.search(site.move(K400, refuses="release.bootstrap-level").log)
        site.move(K40)
        site.move(K44)


@pytest.mark.parametrize(
    ("old", "new", "version"),
    [
        (K37, K38, "3.8"),
        (K38, K39, "3.9"),
        (K39, K40, "4.0-IV0"),
        (K40, K41, "4.1"),
        (K41, K42, "4.2"),
    ],
    ids=str,
)
def test_a_lowered_level_needs_a_snapshot(old, new, version, tmp_path):
    with judged(Site(tmp_path, old)) as site:
        site.found()
        site.move(new)
        site.features("upgrade", "--metadata", version, spares=("feature.irreversible",))
        site.move(old, refuses="quorum.unsupported-version")
        site.features("downgrade", "--metadata", line_of(old))
        refused = site.move(old, refuses="release.replayed-level")
        site.run_with_the_remedys_settings(refused, old)
        site.move(old)


@pytest.mark.parametrize(
    ("old", "new", "version"), [(K34, K35, "3.5-IV1"), (K35, K36, "3.6-IV0")], ids=str
)
def test_a_release_that_replays_past_its_snapshots(old, new, version, tmp_path):
    with judged(Site(tmp_path, old)) as site:
        site.found()
        site.move(new)
        site.features("upgrade", "--metadata", version)
        site.features("downgrade", "--metadata", line_of(old))
        site.await_snapshot()
        refused = site.move(old, refuses="release.replayed-level")
        site.run_with_the_remedys_settings(refused, old)
        site.move(old)


def test_the_printed_way_down(tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        site.move(K44)
        site.features("upgrade", "--metadata", "4.0-IV0")
        site.features("upgrade", "--feature", "group.version=1")
        site.run_the_remedys_command(site.move(K39, refuses="quorum.unsupported-version"))
        site.run_with_the_remedys_settings(site.move(K39, refuses="release.replayed-level"), K39)
        site.move(K39)


def formatted_then_lowered(site, version, old):
    site.found("--release-version", version)
    if old.line < (4, 0) <= site.release.line:
        site.features("disable", "--feature", "group.version")
    site.features("downgrade", "--metadata", line_of(old))
    site.await_snapshot()


@pytest.mark.parametrize(
    ("old", "new", "version"), [(K37, K39, "3.9"), (K38, K40, "4.0-IV0")], ids=str
)
def test_a_format_newer_than_the_release(old, new, version, tmp_path):
    with judged(Site(tmp_path, new)) as site:
        formatted_then_lowered(site, version, old)
        step = site.move(old, refuses="release.bootstrap-level")
        assert UNKNOWN in step.log
        (site.node.dirs[0] / "bootstrap.checkpoint").unlink()
        site.move(old)


@pytest.mark.parametrize(
    ("old", "new", "version"),
    [(K38, K39, "3.9"), (K39, K40, "4.0-IV0"), (K40, K41, "4.1")],
    ids=str,
)
def test_a_newer_format_that_does_no_harm(old, new, version, tmp_path):
    """3.8 and 3.9 know that level as an unstable one, and 4.0.1 does not look."""
    with judged(Site(tmp_path, new)) as site:
        formatted_then_lowered(site, version, old)
        site.move(old)


@pytest.mark.parametrize(
    ("feature", "level", "protocol"),
    [("group.version", 1, "consumer"), ("transaction.version", 2, "classic")],
)
def test_a_feature_that_was_used_and_disabled(feature, level, protocol, tmp_path):
    with judged(Site(tmp_path, K39)) as site:
        site.found()
        site.move(K44)
        site.features("upgrade", "--feature", f"{feature}={level}")
        site.workload.consume(EVENTS, protocol)
        site.move(K39, refuses="quorum.unsupported-version")
        site.features("disable", "--feature", feature)
        refused = site.move(K39, refuses="release.replayed-level")
        assert UNREADABLE.search(refused.log)
        site.run_with_the_remedys_settings(refused, K39)
        site.move(K39)


def test_a_second_directory_under_an_old_level(tmp_path):
    rule, complaint = "release.jbod-under-old-level", "Multiple log directories"
    with judged(Site(tmp_path, K36)) as site:
        site.found()
        site.move(K39, spares=(rule,))
        site.halt()
        node = site.node.use_dirs(*site.node.dirs, site.node.home / "second")
        site.format(node, "--ignore-formatted")
        assert complaint in site.move(K39, warns=(rule,)).log
        site.finalize()
        assert complaint not in site.move(K39, spares=(rule,)).log
