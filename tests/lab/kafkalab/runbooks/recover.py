"""A broker is killed in the middle of a write. Later its disk is restored from a snapshot."""

import shutil

from .. import volumes
from ..client import wait_until
from ..releases import K39
from .operator import PATIENCE, Section
from .site import Site


def crash(site, book, broker):
    site.kill(broker)
    segment = next(broker.partition("orders-0").glob("*.log"))
    with segment.open("ab") as file:
        file.write(segment.read_bytes()[:30])

    steps = Section(site, book, "After a crash", SERVER_LOG=site.root / f"{broker.name}.log")
    steps.run(1, broker)
    steps.run(2, broker)
    assert "log.torn-tail" in steps.run(3, broker)
    steps.run(4, broker)
    site.assert_whole()


def restore(site, book, broker, other):
    """The restored broker is the last in the ISR, so it would lead, and truncate the other."""
    snapshot, baseline = site.root / "snapshot", site.root / "baseline.json"
    site.stop(broker)
    volumes.sh("cp", "-a", broker.dirs[0], snapshot)
    in_the_snapshot = list(site.ledger.acknowledged["sole"])
    site.start(broker)
    wait_until(lambda: len(site.state("orders").isr) == 2, "the replica", PATIENCE)
    site.ledger.write(count=5)
    site.stop(other)

    steps = Section(site, book, "After a restore", BASELINE=baseline)
    steps.run(1, broker)
    shutil.rmtree(broker.dirs[0])
    snapshot.rename(broker.dirs[0])
    steps.refused(2, broker, "replica.older-copy-leads")
    steps.run(3, other)
    site.running[other.name].wait_for(seconds=PATIENCE)
    followed = steps.follow(2, broker, but=["replica.rolled-back"], again=True)
    assert followed == {"replica.older-copy-leads"}
    steps.refused(2, broker, "replica.rolled-back", again=True)

    Section(site, book, "Accept a loss", BASELINE=baseline, RULE="replica.rolled-back").run(
        1, broker
    )
    assert site.ledger.lost("sole") == set(site.ledger.acknowledged["sole"]) - set(in_the_snapshot)
    site.ledger.acknowledged["sole"] = in_the_snapshot
    site.assert_whole()


def restore_a_follower(site, book, broker):
    """All that it lacks is on the leader."""
    snapshot = site.root / "snapshot"
    volumes.sh("cp", "-a", broker.dirs[0], snapshot)
    site.ledger.write()
    steps = Section(site, book, "After a restore", BASELINE=site.root / "baseline.json")
    steps.run(1, broker)
    shutil.rmtree(broker.dirs[0])
    snapshot.rename(broker.dirs[0])
    steps.run(2, broker)
    steps.run(4, broker)
    site.assert_whole()


def follow(book, root):
    with Site(root, K39) as site:
        one, two = site.add_broker(dirs=1), site.add_broker(dirs=1)
        site.found()
        site.create("orders", [one, two])
        site.create("sole", [one])
        crash(site, book, one)
        restore(site, book, one, two)
        restore_a_follower(site, book, two)
