"""Two brokers and a dynamic quorum, whose disks and nodes change one by one."""

import shutil

from ..client import wait_until
from ..nodes import KafkaNode
from ..releases import K44
from ..retirement.printed import steps_ahead
from ..retirement.yard import SETTINGS
from .operator import Section
from .site import Site

CORDON = "retire.cordon-remains"


def add_disk(site, book, broker):
    folder = broker.home / "added"
    steps = Section(site, book, "Add or replace a disk", DIR=folder)
    steps.run(2, broker)
    broker.use_dirs(*broker.dirs, folder).write_config()
    for step in (3, 4, 5):
        steps.run(step, broker)
    assert site.online_dirs(broker) == 2
    return folder


def replace_disk(site, book, broker, folder):
    steps = Section(site, book, "Add or replace a disk", DIR=folder)
    assert "retire.must-refill" in steps.run(1, broker)
    steps.run(2, broker)
    steps.run(1, broker, again=True)
    shutil.rmtree(folder)
    for step in (3, 4, 5):
        steps.run(step, broker)
    assert site.online_dirs(broker) == 2


def remove_disk(site, book, broker, folder):
    steps = Section(site, book, "Remove a disk", DIR=folder)
    draining = ("retire.must-refill", "retire.move-in-flight")
    assert "retire.last-copy" in steps.follow(1, broker, warnings=draining, but=[CORDON])
    steps.run(2, broker)
    assert steps.follow(1, broker, again=True) == {CORDON}
    steps.run(4, broker)
    shutil.rmtree(folder)
    assert site.online_dirs(broker) == 1


def add_node(site, book, node, **values):
    site.install(node)
    steps = Section(site, book, "Add a broker or a controller", DIR=node.dirs[0], **values)
    steps.run(1, node)
    steps.run(2, node)
    return steps


def retire_broker(site, book, broker):
    steps = Section(site, book, "Retire a broker or a controller", NODE_ID=broker.id)
    assert steps.follow(1, broker)
    steps.run(4, broker)
    steps.run(5, broker)
    site.lose(broker)
    site.list_hosts()
    site.assert_forgotten(broker)


def retire_dead_broker(site, book, broker):
    site.lose(broker)
    site.list_hosts()
    steps = Section(site, book, "Retire a broker or a controller", NODE_ID=broker.id)
    steps.follow(2, site.live[0])
    steps.run(5, site.live[0])
    site.assert_forgotten(broker)


def replace_controller(site, book):
    (old,) = site.controllers
    new = KafkaNode(site, "controller1", old.id + 1).as_controller().set(SETTINGS)
    site.controllers.append(new.with_dynamic_quorum())
    add_node(site, book, new, QUORUM_OPTION="--no-initial-controllers").run(3, new)
    for node in site.nodes:
        node.with_dynamic_quorum().write_config()
    wait_until(lambda: site.voters() == {old.id, new.id}, "the new voter")
    for broker in site.brokers:
        site.restart(broker)
        site.go(broker, "ready", "--wait", 50)

    steps = Section(site, book, "Retire a broker or a controller")
    steps.run(1, old)
    printed = [line for step in steps_ahead(steps.report(1, old)) for line in step["commands"]]
    (removal,) = (line for line in printed if "remove-controller" in line)
    steps.paste(old, removal)
    steps.run(4, old)
    for step in steps_ahead(steps.report(1, old)):
        for line in step["commands"]:
            steps.paste(old, line)
    site.controllers.remove(old)
    assert site.voters() == {new.id}


def follow(book, root):
    def new_broker():
        return site.add_broker(dirs=1).with_dynamic_quorum()

    with Site(root, K44) as site:
        site.controllers[0].with_dynamic_quorum()
        one, two = new_broker(), new_broker()
        site.found("--standalone")
        site.create("first", [one, two])

        folder = add_disk(site, book, one)
        site.create("pair", [one, two])
        assert site.dir_of(one, "pair") == folder
        replace_disk(site, book, one, folder)
        site.assert_whole()

        # Kafka puts a new replica into the directory that has the fewest.
        for topic in ("sole-a", "sole-b", "sole-c"):
            site.create(topic, [one])
        assert list(folder.glob("sole-*"))
        remove_disk(site, book, one, folder)
        site.assert_whole()

        three = new_broker()
        add_node(site, book, three)
        retire_broker(site, book, one)
        site.assert_whole()

        four = new_broker()
        add_node(site, book, four)
        site.create("on-the-dead", [four, two])
        retire_dead_broker(site, book, four)

        replace_controller(site, book)
        site.create("last", [two, three])
        site.assert_whole()
