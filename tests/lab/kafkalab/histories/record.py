"""The facts and outcomes of each history, so that a run resumes and replays without Java."""

import hashlib
import json
import lzma
import subprocess

from ..gate import PROGRAM
from ..images import FIXTURES
from ..nodes import CLUSTER_ID
from .verdicts import summary_of

FOLDER = FIXTURES / "histories"


def fingerprint(plan):
    events = [(event.what, event.nodes, event.dice) for event in plan.events]
    return hashlib.sha256(repr((plan.layout, events)).encode()).hexdigest()[:16]


def without_the_machine(facts):
    """What the lab's own machine is like belongs to no history."""
    facts |= {"host": "lab", "probed": [each for each in facts["probed"] if each != "host"]}
    facts["machine"] = {"boot_id": "lab"}
    facts["service"] |= {"jar_dir": "", "limits": {}, "java": None}
    facts["config"]["working_dir"] = "/lab"
    for each in facts["directories"]:
        each |= {"mount": {}, "disks": {}, "space": None}
        each["probed"] = [probe for probe in each["probed"] if probe not in ("mount", "space")]


def store(plan, runs):
    for step in (step for steps in runs for step in steps if "gate" in step):
        for facts in filter(None, (*step["facts"].values(), step["baseline"])):
            without_the_machine(facts)
        step.pop("said")
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps({"plan": fingerprint(plan), "runs": runs}, separators=(",", ":"))
    (FOLDER / f"{plan.name}.json.xz").write_bytes(lzma.compress(text.encode()))


def lookup(plan):
    path = FOLDER / f"{plan.name}.json.xz"
    stored = json.loads(lzma.decompress(path.read_bytes())) if path.exists() else None
    return stored["runs"] if stored and stored["plan"] == fingerprint(plan) else None


def outline(runs):
    return [[(step["did"], step.get("harm")) for step in steps] for steps in runs]


def lines_of(step):
    ask = f"ask {step['gate']} {step['at_ms']} {CLUSTER_ID}"
    if "alone" in step["answers"]:
        yield f"node {json.dumps(step['facts'][step['node']])}"
    else:
        yield from ("cluster whole", f"together {step['did'].split()[-1]}")
    if "log_dir" in step:
        yield f"log_dir {step['log_dir']}"
    yield from (f"waive {rule}" for rule in step["waivers"])
    if "alone" in step["answers"]:
        yield ask
    if "boot" in step["answers"]:
        yield f"{ask} boot"
    yield from (f"peer {json.dumps(facts)}" for facts in step["facts"].values())
    yield from (f"absent {number}" for number in step.get("absent", ()))
    if step["baseline"]:
        yield f"baseline {json.dumps(step['baseline'])}"
    yield ask


def replayed_reports(lines):
    text = "".join(f"{line}\n" for line in lines)
    output = subprocess.check_output(PROGRAM.with_name("replay-gate"), input=text, text=True)
    return map(json.loads, filter(None, output.splitlines()))


def answers_of_today(runs):
    """Asks each recorded question again. The result is a function of the step."""
    steps = [step for steps in runs for step in steps if "gate" in step]
    reports = replayed_reports(line for step in steps for line in lines_of(step))
    answers = {
        id(step): {way: summary_of(next(reports)) for way in step["answers"]} for step in steps
    }
    return lambda step: answers[id(step)]
