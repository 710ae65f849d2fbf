"""Seeded combinations of mishaps. Nobody declares their verdict: real Kafka decides."""

import contextlib
import os
import random

from .. import mishaps
from ..scenario import AS_KAFKA_DOES, MODES, Scenario

COUNT = int(os.environ.get("KAFKA_PREFLIGHT_LAB_SEEDS", 700))
WEIGHTS = {
    "zk-broker": 5,
    "migrating-broker": 1,
    "migrated-broker": 2,
    "broker": 4,
    "controller": 1,
    "combined": 6,
    "zookeeper": 3,
}


def change_of(mishap, seed):
    def change(node):
        # An earlier mishap may have taken away what this one works on.
        with contextlib.suppress(OSError, LookupError, ValueError):
            mishap.apply(node, random.Random(f"{seed} {mishap.name} how"))

    return change


def generate(seed):
    chance = random.Random(seed)
    (mode,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
    release = chance.choice(MODES[mode][1])
    count, dirs, variant = chance.choice([1, 2, 2, 3, 3]), chance.choice([1, 2, 3]), ""
    if mode == "zookeeper":
        dirs, variant = 1, chance.choice(["", "quorum", "quorum", "gz", "snappy"])
    elif mode == "controller" or (mode.startswith("migrat") and release.line < (3, 7)):
        dirs = 1

    # Each mishap draws its own lot, so adding one to the pool leaves most cases as they were.
    pool = mishaps.ZOOKEEPER if mode == "zookeeper" else mishaps.KAFKA
    fitting = [mishap for mishap in pool if mishap.fits(mode, release, dirs)]
    drawn = sorted(fitting, key=lambda each: random.Random(f"{seed} {each.name}").random())[:count]
    votes = mode in ("controller", "combined") and release.line >= (3, 3)
    return Scenario(
        mode,
        f"seed-{seed}-{dirs}dir-" + "+".join(mishap.name for mishap in drawn),
        tuple(change_of(mishap, seed) for mishap in drawn),
        refuses=AS_KAFKA_DOES,
        only=(release,),
        dirs=dirs,
        variant=variant,
        # The trial reads every record back.
        options=("--deep",),
        trial="start-voter" if votes else "start",
    )


SCENARIOS = [generate(seed) for seed in range(COUNT)]
