"""What the real servers did, one line a scenario, so that a run resumes and replays without Java."""

import fcntl
import functools
import gzip
import json
import re

from .images import FIXTURES
from .releases import CACHE
from .trials import run_trial

TROUBLE = re.compile(r"\] (ERROR|FATAL) |^(Caused by: )?[\w.$]+(Exception|Error)\b|^Exception in")
TIMESTAMP = re.compile(r"^\[[^\]]*\] ")


def outcome_file(release):
    return FIXTURES / "outcomes" / f"{release}.jsonl"


def parse(text):
    return {row["scenario"]: row for row in map(json.loads, text.splitlines())}


@functools.cache
def recorded(release):
    path = outcome_file(release)
    return parse(path.read_text()) if path.exists() else {}


def lookup(scenario, release, fingerprint):
    outcome = recorded(release).get(scenario.name)
    return outcome if outcome and outcome["state"] == fingerprint else None


def full_log(scenario, release):
    return CACHE / "logs" / release.version / f"{scenario.name}.log.gz"


def excerpt(log):
    lines = (TIMESTAMP.sub("", line)[:260] for line in log.splitlines() if TROUBLE.search(line))
    return list(dict.fromkeys(lines))[:4] or log.splitlines()[-1:]


def try_for_real(world, scenario, fingerprint):
    harm, missing = run_trial(world, scenario)
    world.kill_all()
    path = world.root / f"{world.subject.name}.log"
    log = path.read_text(errors="replace").replace(str(world.root), "/lab") if path.exists() else ""
    kept = full_log(scenario, world.release)
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(gzip.compress(log.encode()))
    outcome = {"scenario": scenario.name, "state": fingerprint, "harm": harm}
    if harm:
        outcome |= {"missing": missing, "log": excerpt(log)}
    return outcome


def record(release, outcome):
    outcome_file(release).parent.mkdir(parents=True, exist_ok=True)
    with outcome_file(release).open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        rows = parse(file.read()) | {outcome["scenario"]: outcome}
        file.truncate(0)
        file.writelines(json.dumps(rows[name]) + "\n" for name in sorted(rows))
