"""What a seed stands for: a cluster, its content, and an operator's moves. No verdict is declared."""

import contextlib
import itertools
import os
import random
from dataclasses import dataclass, replace

from ..nodes import CONTROLLER_ID
from ..releases import K36, K37, K38, K39
from .oddities import ODDITIES

SEEDS = int(os.environ.get("KAFKA_PREFLIGHT_LAB_MIGRATIONS", "200"))
RELEASES = (K39, K38, K37, K36)

# What can be forgotten in each move. configs.py says what that leaves in the config.
SLIPS = {
    "controllers": (
        *("flag", "password-secret", "same-password-secret", "token-key", "chroot"),
        *("release-version", "cluster-id", "inter-broker-listener", "authorizer"),
    ),
    "flag": ("listener-map", "voters", "listener-names"),
    "kraft": ("authorizer-swap", "zookeeper-removal", "protocol-removal"),
    "back": ("authorizer-swap", "protocol"),
    "drop": ("/migration", "/controller"),
    "plain": ("listener-names-removal",),
    "finalize": ("zookeeper-removal",),
}
FELT_BY = {
    "password-secret": {"password": True},
    "same-password-secret": {"password": True},
    "token-key": {"token": True},
    "chroot": {"chroot": "/kafka"},
    "authorizer": {"authorizer": True},
    "authorizer-swap": {"authorizer": True},
}
FORWARD = ("controllers", "flag", "kraft")


@dataclass(frozen=True)
class Layout:
    release: object
    brokers: int = 2
    voters: int = 1
    dirs: int = 1
    chroot: str = ""
    protocol: str = ""  # inter.broker.protocol.version, if it is pinned
    authorizer: bool = False
    password: bool = False
    token: bool = False
    oddity: str = ""

    @property
    def broker_ids(self):
        return tuple(range(1, self.brokers + 1))

    @property
    def controller_ids(self):
        return tuple(range(CONTROLLER_ID, CONTROLLER_ID + self.voters))


@dataclass(frozen=True)
class Move:
    what: str
    node: int = 0
    slip: str = ""
    asks: bool = True  # Otherwise no gate is asked, and what it leaves is for the next gates.

    def __repr__(self):
        words = (self.what, self.node, self.slip and f"forgetting {self.slip}")
        return " ".join(str(word) for word in words if word) + ("" if self.asks else ", unasked")


@dataclass(frozen=True)
class Plan:
    name: str
    layout: Layout
    moves: tuple

    @property
    def rolls_back(self):
        return any(move.what == "plain" and move.asks for move in self.moves)


def roll(what, ids):
    return [Move(what, number) for number in ids]


def into_dual_write(ids):
    return [Move("controllers"), *roll("flag", ids)]


def layout_of(rng, release):
    protocol = f"3.{rng.randint(6, release.line[1])}" if rng.random() < 0.2 else ""
    migrates_jbod = release != K36 and protocol != "3.6"
    return Layout(
        release,
        brokers=3 if rng.random() < 0.12 else 2,
        voters=3 if rng.random() < 0.08 else 1,
        dirs=2 if rng.random() < (0.5 if migrates_jbod else 0.03) else 1,
        chroot="/kafka" * (rng.random() < 0.4),
        protocol=protocol,
        authorizer=rng.random() < 0.6,
        password=rng.random() < 0.6,
        token=rng.random() < 0.4,
    )


class DoesNotFit(Exception):
    """The story has no place for the mishap."""


class Story:
    def __init__(self, rng, layout, goes_back):
        self.rng, self.layout = rng, layout
        ids = self.shuffled()
        self.moves = [*into_dual_write(ids), *roll("kraft", self.shuffled())]
        if goes_back:
            turn = rng.choice([*range(2, len(self.moves) + 1), len(ids) + 1, len(self.moves)])
            del self.moves[turn:]
            self.moves += [*roll("back", self.having("kraft")), Move("drop")]
            self.moves += roll("plain", self.having("flag"))
        else:
            self.moves.append(Move("finalize"))

    def shuffled(self):
        return self.rng.sample(self.layout.broker_ids, self.layout.brokers)

    def having(self, what):
        return [number for number in self.shuffled() if Move(what, number) in self.moves]

    def places_of(self, *kinds):
        if places := [place for place, move in enumerate(self.moves) if move.what in kinds]:
            return places
        raise DoesNotFit

    def between(self, first, last):
        """Any place after the last move of the first kind, and before those of the other kinds."""
        start, end = self.places_of(first)[-1] + 1, self.places_of(*last)[0]
        if start > end:
            raise DoesNotFit
        return self.rng.randint(start, end)

    def has(self, **traits):
        self.layout = replace(self.layout, **traits)

    def replace_storage(self, what, after, asks):
        place = self.rng.choice(self.places_of(after))
        number = self.moves[place].node or self.shuffled()[0]
        self.moves.insert(place + 1, Move(what, number, asks=asks))
        if what != "new-broker" and self.layout.release != K36 and self.layout.protocol != "3.6":
            self.has(dirs=2)

    def forget(self, what, slip):
        place = self.rng.choice(self.places_of(what))
        self.moves[place] = replace(self.moves[place], slip=slip)
        # A slip that this cluster cannot feel is worth a few seeds only.
        if self.rng.random() < 0.9:
            self.has(**FELT_BY.get(slip, {}))
            if slip in ("release-version", "protocol", "protocol-removal"):
                minor = max(6, self.layout.release.line[1] - 1)
                self.has(protocol=f"3.{minor}", dirs=self.layout.dirs if minor > 6 else 1)

    def skip(self, what):
        del self.moves[self.rng.choice(self.places_of(what))]

    def hurry(self, what):
        place = self.places_of(what)[0]
        self.moves.insert(place - 1, self.moves.pop(place))

    def finalize_at(self, what):
        self.moves[self.places_of(what)[-1] :] = [self.moves[self.places_of("finalize")[0]]]

    def restart_a_controller(self, after, slip, times):
        move = Move("restart", self.rng.choice(self.layout.controller_ids), slip)
        ends = ("flag",) if after == "controllers" else ("drop", "finalize")
        place = self.between(after, ends)
        self.moves[place:place] = [move] * times

    def meanwhile(self, what, after):
        self.moves.insert(self.between(after, ("drop", "finalize")), Move(what))
        self.has(authorizer=self.layout.authorizer or what == "odd-grant")

    def try_again(self, slip):
        """After a rollback that asked no gate, and may have left something."""
        ids = self.shuffled()
        earlier = [*into_dual_write(ids), Move("drop", slip=slip), *roll("plain", ids)]
        self.moves[:0] = [replace(move, asks=move.what in FORWARD) for move in earlier]

    def go_back_too_late(self):
        self.moves.insert(self.places_of("finalize")[0] + 1, Move("back", self.shuffled()[0]))


def mishap(method, *words, **traits):
    return lambda story: method(story, *words, **traits)


STORAGE = ("new-broker", "new-first-disk", "new-last-disk")
LEFT_OVER = ("", "/migration", "/migration", "disks", "/migration and disks")
MISHAPS = (
    *(mishap(Story.has, oddity=name) for name in ODDITIES),
    *(mishap(Story.has, protocol=protocol, dirs=1) for protocol in ("3.3", "3.5")),
    mishap(Story.has, protocol="3.6", dirs=2),
    *(mishap(Story.forget, what, slip) for what, slips in SLIPS.items() for slip in slips),
    *(mishap(Story.replace_storage, it, "kraft", asks) for it in STORAGE for asks in (True, False)),
    *(mishap(Story.replace_storage, it, "flag", True) for it in STORAGE[:2]),
    mishap(Story.replace_storage, "new-last-disk", "back", True),
    mishap(Story.replace_storage, "new-broker", "finalize", True),
    *(mishap(Story.skip, what) for what in ("flag", "kraft", "back", "drop")),
    *(mishap(Story.hurry, what) for what in ("flag", "kraft", "drop", "plain")),
    *(mishap(Story.finalize_at, what) for what in ("flag", "kraft")),
    *(
        mishap(Story.restart_a_controller, after, *manner)
        for after in ("controllers", "flag")
        for manner in (("flag", 1), ("", 5 if after == "controllers" else 1))
    ),
    mishap(Story.meanwhile, "change", "controllers"),
    *(mishap(Story.meanwhile, "odd-grant", after) for after in ("controllers", "flag", "kraft")),
    *(mishap(Story.try_again, slip) for slip in LEFT_OVER),
    mishap(Story.go_back_too_late),
)


def dealt_to(seed):
    """Like cards, so that a hundred seeds have every mishap."""
    deal, place = divmod(seed, len(MISHAPS))
    return random.Random(f"deal {deal}").sample(MISHAPS, len(MISHAPS))[place]


def plan_of(seed):
    rng = random.Random(seed)
    layout = layout_of(rng, RELEASES[seed % len(RELEASES)])
    goes_back, has_two = seed // len(RELEASES) % 2 == 0, rng.random() < 0.2
    for attempt in itertools.count():
        # Some mishaps need the other direction.
        story = Story(rng, layout, goes_back != (attempt % 20 >= 10))
        with contextlib.suppress(DoesNotFit):
            for each in [dealt_to(seed), *rng.sample(MISHAPS, has_two)]:
                each(story)
            return Plan(f"seed-{seed:04}", story.layout, tuple(story.moves))


def generated():
    """In order of release, since a JVM runs one."""
    return [plan_of(seed) for seed in sorted(range(SEEDS), key=lambda seed: seed % len(RELEASES))]
