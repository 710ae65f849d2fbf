"""Which seeds are played, and which generator each belongs to."""

import os

from . import plan
from .changes import plan as changes

SEEDS = int(os.environ.get("KAFKA_PREFLIGHT_LAB_HISTORIES", "400"))
FIRST_WITH_A_CHANGE = 350


def plan_of(seed):
    return (plan if seed < FIRST_WITH_A_CHANGE else changes).plan_of(seed)


def generated():
    """In order of release, since a JVM runs one."""
    return [plan_of(seed) for seed in sorted(range(SEEDS), key=lambda seed: seed % len(plan.KINDS))]
