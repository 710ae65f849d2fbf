"""What a later seed stands for: a cluster, some trouble, and one change that is made in its midst."""

import random
from dataclasses import dataclass

from ..plan import KINDS, Event, Layout, Plan, Topic, shuffled


@dataclass(frozen=True)
class Fleet(Layout):
    brokers: tuple = Layout.brokers
    auto_join: bool = False


def fleet_of(rng, release, mode, choices):
    def pick(field, *usual):
        return rng.choice(choices.get(field, usual))

    kraft = mode == "kraft"
    elr = release.line >= (4, 1) and rng.random() < 0.65
    brokers = tuple(range(1, pick("brokers", 3) + 1))
    dynamic = kraft and pick("dynamic", True, False)

    def topic(name, copies, minimum):
        return Topic(name, shuffled(rng, brokers)[:copies], minimum)

    optional = (
        (0.4, topic("lax", 3, 1)),
        (0.6, topic("pair", 2, rng.choice((1, 1, 2)))),
        (0.5, topic("single", 1, 1)),
    )
    topics = (topic("triple1", 3, 2), topic("triple2", 3, 2))
    return Fleet(
        release,
        voters=pick("voters", 1, 1, 3) if kraft else 0,
        dynamic=dynamic,
        elr=elr,
        dirs=pick("dirs", 1, 2),
        minimum_from=rng.choice(("topic", "file", "cluster", "cluster" if elr else "broker")),
        topics=(*topics, *(each for chance, each in optional if rng.random() < chance)),
        brokers=brokers,
        auto_join=dynamic and release.line >= (4, 2) and rng.random() < 0.6,
    )


class Story:
    """The dice of an event that concerns a disk is that disk's place in `log.dirs`."""

    def __init__(self, rng, fleet):
        self.rng, self.fleet = rng, fleet
        self.events, self.down = [], set()
        # Most often one that has what is hardest to replace.
        self.broker = rng.choice(rng.choice((fleet.brokers, fleet.topics[-1].replicas)))
        self.peers = shuffled(rng, set(fleet.brokers) - {self.broker})
        self.disk = rng.randrange(fleet.dirs)

    def add(self, what, *nodes, dice=None):
        self.events.append(Event(what, nodes, self.disk if dice is None else dice))

    def happens(self, chance):
        return self.rng.random() < chance

    def outage(self, node):
        self.add(self.rng.choice(("stop", "kill")), node)
        self.down.add(node)

    def back(self, node, how="start"):
        self.add(how, node)
        self.down.remove(node)

    def trouble(self, kinds=("none", "none", "down", "down", "lagging", "damaged")):
        peer = self.peers[0]
        kind = self.rng.choice(kinds)
        if kind != "none":
            self.outage(peer)
        if kind == "lagging":
            self.outage(self.broker)
            self.back(peer)
        if kind == "damaged":
            self.add(self.rng.choice(("damage", "cut")), peer, dice=self.rng.randrange(1000))
            if self.happens(0.5):
                self.back(peer, "boot")
        if self.fleet.voters > 1 and self.happens(0.5):
            self.outage(self.rng.choice(self.fleet.controllers))

    def cordon(self):
        if self.fleet.release.line >= (4, 3):
            self.add(self.rng.choice(("cordon", "cordon", "cordon_in_file")), self.broker)

    def add_a_disk(self):
        self.trouble()
        self.add("add_disk", self.broker, dice=self.rng.choice((0, *[self.fleet.dirs] * 2)))
        if self.happens(0.5):
            self.cordon()
            self.add("drain", self.broker)
            self.add("remove_disk", self.broker)

    def replace_a_failed_disk(self):
        self.trouble()
        self.add("fail", self.broker)
        self.add("replace_disk", self.broker)

    def remove_a_drained_disk(self):
        self.cordon()
        self.add("drain", self.broker)
        self.trouble()
        self.add("remove_disk", self.broker)

    def remove_a_draining_disk(self):
        self.cordon()
        self.trouble(("none", "down"))
        self.add("drain_slowly", self.broker)
        self.add("remove_disk", self.broker)

    def remove_a_full_disk(self):
        self.cordon()
        self.trouble()
        self.add("remove_disk", self.broker)

    def decommission_a_broker(self, is_dead=False):
        self.trouble()
        if self.happens(0.4):
            self.add("move", *shuffled(self.rng, (self.broker, self.peers[0])))
        if is_dead:
            self.add("lose", self.broker)
        self.add("decommission", self.broker)
        self.down.discard(self.broker)

    def decommission_a_dead_broker(self):
        self.decommission_a_broker(is_dead=True)

    def retire_a_controller(self, with_successor=False):
        old, *others = shuffled(self.rng, self.fleet.controllers)
        if self.happens(0.3):
            self.outage(self.peers[0])
        is_dead = bool(others) and self.happens(0.3)
        if is_dead:
            self.add("lose", old)
        if with_successor:
            self.add("add_controller", max(self.fleet.controllers) + 1)
        if others and not is_dead and self.happens(0.7):
            self.outage(others[0])
        self.add("decommission", old)

    def replace_a_controller(self):
        self.retire_a_controller(with_successor=True)

    def retire_a_static_controller(self):
        self.retire_a_controller()

    def replace_the_disk_of_a_controller(self):
        old = self.rng.choice(self.fleet.controllers)
        if self.happens(0.5):
            self.outage(self.peers[0])
        self.add("kill", old)
        self.add("blank", old, dice=1)
        self.add("seat", old)

    def tell(self, change):
        change(self)
        for node in shuffled(self.rng, self.down):
            self.back(node)
        return tuple(self.events)


# Each with the choices that it leaves for the fields of the cluster.
OF_BROKERS = (
    (Story.remove_a_drained_disk, {"dirs": [2]}),
    (Story.decommission_a_broker, {"brokers": [3, 4, 4, 4]}),
    (Story.replace_a_failed_disk, {"dirs": [2]}),
    (Story.add_a_disk, {}),
    (Story.remove_a_full_disk, {"dirs": [2]}),
    (Story.decommission_a_dead_broker, {"brokers": [3, 4, 4, 4]}),
    (Story.remove_a_draining_disk, {"dirs": [2]}),
    (Story.replace_a_failed_disk, {}),
)
OF_CONTROLLERS = (
    (Story.replace_a_controller, {"dynamic": [True], "voters": [1, 3, 3]}),
    (Story.retire_a_controller, {"dynamic": [True], "voters": [1, 3, 3, 3, 3]}),
    (Story.replace_the_disk_of_a_controller, {"dynamic": [True, True, False], "voters": [3]}),
    (Story.retire_a_static_controller, {"dynamic": [False], "voters": [3]}),
)


def plan_of(seed):
    """The changes take turns, so that 48 seeds in a row have each of them on each release."""
    turn, kind = divmod(seed, len(KINDS))
    rng, (release, mode) = random.Random(seed), KINDS[kind]
    changes = OF_BROKERS + OF_CONTROLLERS * (mode == "kraft")
    change, choices = changes[(turn + 3 * kind) % len(changes)]
    fleet = fleet_of(rng, release, mode, choices)
    return Plan(f"seed-{seed:04}", fleet, Story(rng, fleet).tell(change))
