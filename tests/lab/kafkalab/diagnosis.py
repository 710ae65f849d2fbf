"""Holds `diagnose` against the log that the real server wrote in a scenario."""

from .gate import ask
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
    "migration.no-way-back": {"identity", None},
    "": {None},
}


def assert_diagnosis(scenario, release, outcome):
    answer = ask("diagnose", full_log(scenario, release))
    named = [symptom["cause"] for symptom in answer.report["symptoms"] if symptom["storage"]]
    assert answer.status == bool(named)
    rule = scenario.expected_refusal(release) or scenario.warns or ""
    fitting = next(causes for prefix, causes in CAUSES.items() if rule.startswith(prefix))
    # Where the server came up, or harm was only warned of, its log need not say anything.
    loud = outcome["harm"] and outcome["harm"].endswith(("fails", "offline", "halts"))
    assert (named[0] if named else None) in (fitting if loud else fitting | {None}), (
        answer.report,
        outcome,
    )
