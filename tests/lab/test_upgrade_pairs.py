"""Neighbouring releases, up and down, before and after finalizing."""

import itertools

import pytest
from kafkalab.releases import EVERY_RELEASE, K28, K39, K44
from kafkalab.upgrades.site import Site, judged, line_of

PROTOCOL = "inter.broker.protocol.version"
(_, OLDEST_KRAFT), *NEIGHBOURS = itertools.pairwise(EVERY_RELEASE)


def there_and_back_and_there(site, old, new):
    site.found()
    site.move(new, spares=("release.way-back-closes",))
    site.move(old)
    site.move(new)


@pytest.mark.parametrize(("old", "new"), [*NEIGHBOURS, (K39, K44)], ids=str)
def test_the_way_back_is_open_until_finalized(old, new, tmp_path):
    with judged(Site(tmp_path, old)) as site:
        there_and_back_and_there(site, old, new)
        finalizing = site.finalize()
        if not site.can_lower_to(line_of(old)):
            finalizing.warns = ("feature.irreversible",)
        elif "kraft.version" not in site.workload.levels():
            finalizing.spares = ("feature.irreversible",)
        site.move(old, refuses="quorum.unsupported-version")


def test_the_way_back_is_open_until_the_protocol_is_raised(tmp_path):
    with judged(Site(tmp_path, K28)) as site:
        site.use_zookeeper()
        site.node.set({PROTOCOL: line_of(K28)})
        there_and_back_and_there(site, K28, OLDEST_KRAFT)
        site.node.set({PROTOCOL: line_of(OLDEST_KRAFT)})
        site.move(OLDEST_KRAFT)
        assert PROTOCOL in site.move(K28, refuses="config.invalid-value").log
