"""What a seed stands for: a cluster, and what happens to it. No verdict is declared."""

import random
from dataclasses import dataclass

from ..nodes import CONTROLLER_ID
from ..releases import K39, K41, K44

BROKERS = (1, 2, 3)
KINDS = ((K39, "zookeeper"), (K39, "kraft"), (K41, "kraft"), (K44, "kraft"))


@dataclass(frozen=True)
class Topic:
    name: str
    replicas: tuple
    minimum: int
    unclean: bool = False


@dataclass(frozen=True)
class Layout:
    release: object
    voters: int  # 0 is ZooKeeper mode
    dynamic: bool = False
    elr: bool = False
    dirs: int = 1
    minimum_from: str = "topic"  # where a min.insync.replicas of 2 is set
    topics: tuple = (Topic("triple", BROKERS, 2),)
    brokers = BROKERS

    @property
    def controllers(self):
        return tuple(range(CONTROLLER_ID, CONTROLLER_ID + self.voters))


@dataclass(frozen=True)
class Event:
    what: str
    nodes: tuple
    dice: int = 0  # picks the directory, the batch, and whether the old disk is still at hand

    def __repr__(self):
        return f"{self.what} {','.join(map(str, self.nodes))}"


@dataclass(frozen=True)
class Plan:
    name: str
    layout: Layout
    events: tuple


def shuffled(rng, items):
    return tuple(rng.sample(sorted(items), len(items)))


def layout_of(rng, release, mode):
    kraft = mode == "kraft"
    elr = release.line >= (4, 1) and rng.random() < 0.65
    topics = [Topic(f"triple{n}", shuffled(rng, BROKERS), 2) for n in (1, 2)]
    optional = (
        (0.5, Topic("lax", shuffled(rng, BROKERS), 1)),
        (0.5, Topic("pair", shuffled(rng, BROKERS)[:2], rng.choice((1, 1, 2)))),
        (0.3, Topic("single", shuffled(rng, BROKERS)[:1], 1)),
        (0.2, Topic("unclean", shuffled(rng, BROKERS), 1, unclean=True)),
    )
    return Layout(
        release,
        voters=rng.choice((1, 3)) if kraft else 0,
        dynamic=kraft and rng.random() < 0.5,
        elr=elr,
        dirs=rng.choice((1, 2)),
        # With ELR, Kafka takes no min.insync.replicas for one broker.
        minimum_from=rng.choice(("topic", "file", "cluster", "cluster" if elr else "broker")),
        topics=(*topics, *(topic for chance, topic in optional if rng.random() < chance)),
    )


class Story:
    def __init__(self, rng, layout):
        self.rng, self.layout = rng, layout
        self.events, self.down, self.harmed = [], set(), set()
        self.everyone = {*BROKERS, *layout.controllers}

    def add(self, what, *nodes):
        self.events.append(Event(what, nodes, self.rng.randrange(1000)))

    def pick(self, nodes):
        return self.rng.choice(sorted(nodes))

    def outage(self):
        up = self.everyone - self.down
        brokers, chance = up & set(BROKERS), self.rng.random()
        if chance < 0.12 and brokers:
            going = up if self.rng.random() < 0.5 else brokers
            self.add("kill", *sorted(going))
        elif chance < 0.3 and brokers:
            going = shuffled(self.rng, brokers)
            going += shuffled(self.rng, up - brokers) if self.rng.random() < 0.4 else ()
            for node in going:
                self.add("stop", node)
        else:
            going = [self.pick(up)]
            self.add(self.rng.choice(("stop", "kill")), *going)
        self.down |= set(going)

    def mishap(self):
        node = self.pick(self.down - self.harmed)
        kinds = ["damage", "blank", "restore", "restore"]
        if node in BROKERS:
            kinds += ["damage", "cut", *["swap", "drop"] * (self.layout.dirs > 1)]
        kind = self.rng.choice(kinds)
        if kind == "restore":
            last_ran = max(n for n, event in enumerate(self.events) if node in event.nodes)
            after_harm = [
                n + 1
                for n, e in enumerate(self.events)
                if e.what in ("start", "boot") and node in e.nodes
            ]
            moment = self.rng.randint(max(after_harm, default=0), last_ran)
            self.events.insert(moment, Event("snapshot", (node,)))
        self.add(kind, node)
        self.harmed.add(node)

    def start(self, node):
        self.add("boot" if node in self.harmed and self.rng.random() < 0.2 else "start", node)
        self.down.remove(node)
        self.harmed.discard(node)

    def tell(self):
        self.outage()
        for _ in range(self.rng.randint(2, 4)):
            chance = self.rng.random()
            if chance < 0.5 and self.down - self.harmed:
                self.mishap()
            elif (chance < 0.65 and self.down) or self.down == self.everyone:
                self.start(self.pick(self.down))
            else:
                self.outage()
        for node in shuffled(self.rng, self.down):
            self.start(node)
        return tuple(self.events)


def plan_of(seed):
    rng = random.Random(seed)
    layout = layout_of(rng, *KINDS[seed % len(KINDS)])
    return Plan(f"seed-{seed:04}", layout, Story(rng, layout).tell())
