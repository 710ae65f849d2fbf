"""Holds `diagnose` against the log that the real server wrote in a scenario."""

import gzip

from .gate import about, ask, run
from .outcomes import full_log

# The causes that fit a rule's scenario; the first prefix that matches counts. None stands for no
# storage cause. Kafka reports some faults only by what they lead to.
CAUSES = {
    "space.": {"disk full", "disk full or I/O error"},
    "migration.no-room": {"disk full", "disk full or I/O error"},
    "mount.read-only": {"read-only", "permissions"},
    "mount.failed": {"I/O error"},
    "mount.not-mounted": {"identity", "corruption"},
    "access.": {"permissions"},
    "limits.open-files": {"open files"},
    "meta.unreadable": {"unreadable directory"},
    "meta.": {"identity"},
    "layout.malformed": {"corruption"},
    "layout.duplicate-dir": {"layout", "identity"},
    "layout.": {"layout"},
    "replica.stray": {"layout"},
    "replica.missing": {"corruption", None},
    "zookeeper.bad-myid": {"identity"},
    "zookeeper.misplaced": {"layout"},
    "zookeeper.": {"corruption"},
    "log.read-error": {"I/O error"},
    "log.": {"corruption"},
    "quorum.damaged-state": {"corruption"},
    "quorum.directory-id": {"identity", None},
    "migration.unformatted": {"identity"},
    "migration.leftover-log": {"layout"},
    "migration.missing-topic-id": {"layout"},
    "migration.no-way-back": {"identity", None},
    "": {None},
}


def is_loud(outcome):
    """Where the server came up, or harm was only warned of, its log need not say anything."""
    return bool(outcome["harm"]) and outcome["harm"].endswith(("fails", "offline", "halts"))


def assert_not_called_gone(scenario, world, outcome):
    """The node still has the fault that made the real server fail with this log."""
    if scenario.gate != "start" or scenario.trial or not is_loud(outcome) or not outcome["log"]:
        return
    node = world.subject
    log = "\n".join(outcome["log"]).replace("/lab/", f"{world.root}/")
    answer = ask("diagnose", "-", *about(node), input=log, env=node.environment, cwd=node.home)
    gone = [each for each in answer.report["symptoms"] if each["still_there"] is False]
    assert not gone, outcome


def fitting_causes(rule):
    return next(causes for prefix, causes in CAUSES.items() if rule.startswith(prefix))


def storage_causes(log):
    if not gzip.decompress(log.read_bytes()).strip():
        # No server ran, or it wrote nothing.
        assert run("diagnose", log).returncode == 2
        return []
    answer = ask("diagnose", log)
    named = [symptom["cause"] for symptom in answer.report["symptoms"] if symptom["storage"]]
    assert answer.status == bool(named)
    return named


def assert_diagnosis(scenario, release, outcome):
    named = storage_causes(full_log(scenario, release))
    fitting = fitting_causes(scenario.expected_refusal(release) or scenario.warns or "")
    first = named[0] if named else None
    assert first in (fitting if is_loud(outcome) else fitting | {None}), (named, outcome)
