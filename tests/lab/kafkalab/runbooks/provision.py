"""A dynamic quorum of one controller, and two brokers."""

from ..histories.stage import new_id
from ..releases import K44
from ..servers import run_tool
from .operator import Section
from .site import Site


def follow(book, root):
    with Site(root, K44) as site:
        (controller,) = site.controllers
        brokers = [site.add_broker(dirs=2), site.add_broker(dirs=1)]
        site.install(*(node.with_dynamic_quorum() for node in site.nodes))
        steps = Section(site, book, "Format and start")

        cluster_id = steps.values["CLUSTER_ID"] = steps.run(1, controller).split()[-1]
        for node in site.nodes:
            steps.run(2, node, DIRS=" ".join(map(str, node.dirs)))
        steps.refused(3, controller, "meta.format-flags", status=125)
        assert not controller.meta().exists()
        voter = f"{controller.id}@{controller.quorum_address}:{new_id()}"
        steps.run(3, controller, QUORUM_OPTION=f"--initial-controllers={voter}")
        steps.run(3, *brokers)
        steps.run(4, controller)
        steps.run(5, controller, *brokers)
        steps.run(6, controller)

        assert site.view()[0] == {node.id for node in brokers}
        assert site.voters() == {controller.id}
        asking = ("cluster-id", "--bootstrap-server", brokers[0].address)
        assert cluster_id in run_tool(brokers[0], "kafka-cluster", *asking).stdout
        assert site.online_dirs(brokers[0]) == 2
        site.create("orders", brokers)
        site.assert_whole()
