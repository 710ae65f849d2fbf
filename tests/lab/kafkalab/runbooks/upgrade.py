"""Three combined nodes. One goes up and back; then all go up, and are finalized."""

from ..client import wait_until
from ..quorums.site import NOT_YET_HEARD, await_the_voters_reports
from ..releases import K39, K41
from .operator import Section
from .site import Site

RELEASES = {"OLD_HOME": K39.home, "NEW_HOME": K41.home, "OLD_RELEASE": "3.9", "NEW_RELEASE": "4.1"}


def follow(book, root):
    def releases():
        return [site.logged(node, r"Kafka version: (\S+)")[0] for node in nodes]

    with Site(root, K39) as site:
        first, *_ = nodes = site.found_combined()
        steps = Section(site, book, "Change the binaries", **RELEASES)
        steps.run(1, first)
        steps.run(2, *nodes)
        steps.run(3, first)
        assert releases() == [K41.version, K39.version, K39.version]
        finalize = Section(site, book, "Finalize", **RELEASES)
        finalize.refused(1, first, "feature.blocked-by-registration")

        back = Section(site, book, "Go back", **RELEASES)
        back.run(1, first)
        back.run(2, first)
        assert releases() == [K39.version] * 3
        site.assert_whole()

        with site.ledger.steady_writes():
            steps.run(3, *nodes)
        assert releases() == [K41.version] * 3
        assert site.levels()["metadata.version"].startswith("3.9-")

        assert "feature.quorum-turns-dynamic" in finalize.run(1, first)
        if NOT_YET_HEARD in (first_try := finalize.attempt(2, first)).stdout:
            await_the_voters_reports(first_try.stdout)
            finalize.run(2, first)
        else:
            finalize.accept(2, first, first_try)
        wait_until(lambda: site.levels()["kraft.version"] == "1", "the dynamic quorum")
        assert site.levels()["metadata.version"].startswith("4.1-")
        finalize.run(3, *nodes)
        for node in nodes:
            assert set(site.logged(node, r"controller\.quorum\.voters = (.*)")) == {"[]"}
        assert site.voters() == {node.id for node in nodes}
        site.assert_whole()
        back.refused(1, first, "quorum.unsupported-version", again=True)
