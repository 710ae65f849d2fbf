"""Two brokers migrate, get new disks, roll back, migrate again and finalize."""

import json
import shutil

from ..client import ask as kafka
from ..client import wait_until
from ..content.cluster import DUAL_WRITE
from ..manual import blocks
from ..nodes import CLUSTER_ID, QUICK
from ..releases import K39
from ..retirement.yard import SETTINGS
from .operator import PATIENCE, Section
from .site import Site, make_dirs

KRAFT_SERVER = r"kafka\.server\.KafkaRaftServer"


def add_controllers(site, book, count):
    """With the runbook's example as their config, and the lab's addresses."""
    (example,) = blocks(book.text, "properties")
    settings = dict(line.split("=", 1) for line in example.splitlines())
    own = ("node.id", "log.dirs", "listeners", "controller.quorum.voters", "zookeeper.connect")
    for node in site.add_controllers(count, migrating=True):
        node.settings = QUICK | SETTINGS | settings | {key: node.settings[key] for key in own}
    site.install(*site.controllers)


def migrate(site, book, controllers):
    steps = Section(site, book, "Migrate", PROTOCOL="3.9")
    assert CLUSTER_ID in steps.run(1, site.brokers[0])
    add_controllers(site, book, controllers)
    for node in site.controllers:
        steps.run(3, node, METADATA_DIR=node.dirs[0])
    steps.run(4, *site.controllers)

    first, second = site.brokers
    steps.run(5, first)
    before = site.pids()
    assert steps.attempt(5, first).returncode == 1, "it is not this broker's turn"
    assert site.pids() == before
    steps.run(5, second)

    wait_until(lambda: any(site.logged(n, DUAL_WRITE) for n in site.controllers), "it", PATIENCE)
    steps.run(6, first)
    steps.run(5, first, second, again=True)
    assert all(site.logged(node, KRAFT_SERVER) for node in site.brokers)
    site.assert_whole()


def replace_disks(site, book):
    """One broker gets its new disk in the right way, and one in the wrong way."""

    def blank(node):
        site.stop(node)
        shutil.rmtree(node.dirs[0])
        make_dirs(node)
        site.await_absence(node)

    def start(node):
        site.start(node)
        wait_until(lambda: node.id in site.state("orders").isr, "the replica", PATIENCE)

    right, wrong = site.brokers
    steps = Section(site, book, "A new broker or disk before you finalize")
    blank(right)
    steps.run(1, right)
    start(right)
    blank(wrong)
    site.format(wrong)
    start(wrong)
    Section(site, book, "Roll back").refused(1, right, "meta.version-blocks-rollback")
    steps.run(2, wrong)


def roll_back(site, book):
    (controller,) = site.controllers
    first = site.brokers[0]
    steps = Section(site, book, "Roll back", CONTROLLER_IDS=controller.id)
    steps.values |= {"ZOOKEEPER": site.zookeeper_connect, "SAVED": site.root / "saved"}
    steps.run(1, first)
    steps.run(2, *site.brokers)
    steps.run(1, first, again=True)
    assert steps.attempt(3, first, METADATA_DIR=first.dirs[0]).returncode == 1
    assert first.meta().exists(), "the block must not touch a broker"
    steps.run(3, controller, METADATA_DIR=controller.dirs[0])
    steps.run(4, first)
    site.controllers = []
    site.list_hosts()
    steps.run(5, first)
    steps.run(6, *site.brokers)

    for node in site.brokers:
        assert not site.logged(node, KRAFT_SERVER)
        assert set(site.logged(node, r"metadata\.migration\.enable = (\w+)")) == {"false"}
    leader = json.loads(kafka("zk-get", site.zookeeper_connect, "/controller"))["brokerid"]
    assert leader in {node.id for node in site.brokers}
    site.assert_whole()


def finalize(site, book):
    steps = Section(site, book, "Finalize")
    steps.refused(3, site.zookeeper, "retire.zookeeper-in-use")
    steps = Section(site, book, "Finalize")
    steps.run(1, site.brokers[0])
    steps.run(2, *site.controllers)
    steps.run(3, site.zookeeper)
    site.stop(site.zookeeper)
    site.zookeeper = None
    site.list_hosts()
    site.create("without-zookeeper", site.brokers)
    site.assert_whole()
    Section(site, book, "Roll back").refused(1, site.brokers[0], "migration.no-way-back")


def follow(book, root):
    with Site(root, K39, zookeeper=True) as site:
        site.chroot = "/kafka"
        for _ in range(2):
            site.add_broker(dirs=1).set({"inter.broker.protocol.version": "3.9"})
        site.found()
        site.create("orders", site.brokers)
        migrate(site, book, controllers=1)
        site.create("in-dual-write", site.brokers)
        replace_disks(site, book)
        roll_back(site, book)
        migrate(site, book, controllers=3)
        finalize(site, book)
