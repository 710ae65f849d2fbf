"""Histories that are written out: everyday work, which must pass, and known ways to lose records."""

from ..releases import K39, K41, K44
from .plan import BROKERS, Event, Layout, Plan, Topic

TOPICS = (Topic("triple", BROKERS, 2), Topic("pair", (2, 3), 1), Topic("single", (3,), 1))
LAYOUTS = {
    "zookeeper": Layout(K39, 0, topics=TOPICS),
    "static": Layout(K39, 3, topics=TOPICS),
    "elr": Layout(K41, 1, elr=True, dirs=2, topics=TOPICS),
    "dynamic": Layout(K44, 3, dynamic=True, elr=True, topics=TOPICS),
}


def each(what, nodes):
    return tuple(Event(what, (node,)) for node in nodes)


def routines(layout):
    everyone = (*BROKERS, *layout.controllers)
    return {
        "rolling-restart": sum((each("stop", [n]) + each("start", [n]) for n in everyone), ()),
        "whole-cluster": each("stop", everyone) + each("start", (*layout.controllers, *BROKERS)),
        "one-crash": each("kill", [2]) + each("start", [2]),
    }


EVERYDAY = [
    Plan(f"{routine}-{name}", layout, events)
    for name, layout in LAYOUTS.items()
    for routine, events in routines(layout).items()
]


def obstacles(plan, runs, answers_to):
    """To stop the whole cluster is to take it offline, which the stop gate is there to say."""
    gates = ("start",) if plan.name.startswith("whole-cluster") else ("start", "stop")
    return [
        f"{step['did']}, {way}: {answer['rules']}"
        for step in runs[0]
        if step.get("gate") in gates
        for way, answer in answers_to(step).items()
        if answer["verdict"] != "go" and (step["gate"], way) != ("stop", "alone")
    ]


def told(name, layout, story, refuses, blocks_boot=False):
    """`refuses` names the step, and a rule that must refuse it."""
    words = (step.split() for step in story.split(", "))
    events = tuple(
        Event(what, (int(node),), int(dice[0]) if dice else 1) for what, node, *dice in words
    )
    return Plan(name, layout, events), refuses, blocks_boot


SOLE = (Topic("first", (1,), 1), Topic("second", (1,), 1))
ALL_BACK = "start 3, start 1, start 2"
INCIDENTS = [
    told(
        "last-in-sync-copy-is-damaged",
        Layout(K39, 1),
        f"kill 1, kill 2, kill 3, damage 3, {ALL_BACK}",
        "start 3: log.records-dropped",
    ),
    told(
        "last-in-sync-copy-is-damaged-with-zookeeper",
        Layout(K39, 0),
        f"kill 1, kill 2, kill 3, damage 3, {ALL_BACK}",
        "start 3: log.records-dropped",
        blocks_boot=True,
    ),
    told(
        "eligible-replica-is-damaged",
        Layout(K41, 1, elr=True),
        "stop 1, stop 2, stop 3, damage 2, start 2, start 1, start 3",
        "start 2: log.corrupt-batch",
    ),
    told(
        "last-in-sync-copy-is-restored",
        Layout(K44, 1),
        f"snapshot 3, stop 1, stop 2, stop 3, restore 3, {ALL_BACK}",
        "start 3: replica.older-copy-leads",
    ),
    told(
        "restored-copy-already-leads",
        Layout(K44, 1),
        "snapshot 3, stop 1, stop 2, stop 3, restore 3, boot 3, start 2, start 1, start 3",
        "start 2: replica.copy-truncated",
    ),
    told(
        "sole-copy-is-restored",
        Layout(K39, 1, topics=SOLE),
        "snapshot 1, stop 1, restore 1, start 1",
        "start 1: replica.rolled-back",
    ),
    told(
        "sole-controller-is-restored",
        Layout(K44, 1),
        f"snapshot 100, stop 1, stop 2, stop 3, stop 100, restore 100, start 100, {ALL_BACK}",
        "start 100: quorum.older-log-wins",
    ),
    told(
        "restored-controller-already-runs",
        Layout(K41, 1),
        f"snapshot 100, stop 1, stop 2, stop 3, stop 100, restore 100, boot 100, {ALL_BACK}",
        "start 3: quorum.lost-metadata",
    ),
    told(
        "first-directory-is-dropped",
        Layout(K44, 1, dirs=2, topics=SOLE),
        "stop 1, drop 1 4, start 1",
        "start 1: replica.missing",
    ),
    told(
        "disk-with-sole-copies-is-swapped",
        Layout(K39, 1, dirs=2, topics=SOLE),
        "stop 1, swap 1 5, start 1",
        "start 1: replica.missing",
        blocks_boot=True,
    ),
    told(
        "voter-with-a-new-disk-only-observes",
        Layout(K44, 3, dynamic=True),
        "stop 101, blank 101, start 101, stop 100, start 100",
        "stop 100: quorum.no-majority",
    ),
    told(
        "minimum-is-set-for-each-broker",
        Layout(K39, 0, minimum_from="broker"),
        "kill 3, stop 1, start 1, start 3",
        "stop 1: replica.below-min-isr",
    ),
    told(
        "broker-stops-with-no-quorum",
        Layout(K39, 3),
        "kill 100, kill 101, stop 1, start 1, start 100, start 101",
        "stop 1: quorum.down",
    ),
]
DECLARED = sorted(
    (*EVERYDAY, *(plan for plan, _, _ in INCIDENTS)), key=lambda plan: plan.layout.release.line
)
