"""Three combined nodes, whose topic can spare only one of them."""

from ..releases import K41
from .operator import Section
from .site import Site


def follow(book, root):
    with Site(root, K41) as site:
        first, *_ = nodes = site.found_combined()
        steps = Section(site, book, "One node at a time")
        steps.run(1, first)
        batches = steps.report(1, first).report["batches"]
        order = [next(n for n in nodes if [str(n.id)] == batch) for batch in batches]
        before = site.pids()

        order[0].set({"num.io.threads": "many"}).write_config()
        steps.refused(2, order[0], "config.invalid-value")
        assert site.pids() == before

        with site.ledger.steady_writes():
            for node in order:
                node.set({"num.io.threads": 3}).write_config()
                steps.run(2, node)
        for node in nodes:
            assert set(site.logged(node, r"num\.io\.threads = (\d+)")) == {"3"}
        site.assert_whole()

        steps = Section(site, book, "Several nodes at once", BATCH=first.id)
        steps.refused(1, first, "replica.below-min-isr", BATCH="1,2")
        before = site.pids()
        steps.run(1, first)
        steps.run(2, first)
        steps.run(3, nodes[1])
        assert site.pids()[first.name] != before[first.name]
        site.assert_whole()
