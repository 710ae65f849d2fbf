"""The facts and outcomes of each migration, so that a run resumes and replays without Java."""

import hashlib
import json
import lzma

from ..histories.record import replayed_reports, without_the_machine
from ..images import FIXTURES
from .questions import summary_of

FOLDER = FIXTURES / "migrations"


def fingerprint(plan):
    return hashlib.sha256(repr((plan.layout, plan.moves)).encode()).hexdigest()[:16]


def path_of(plan):
    return FOLDER / f"{plan.name}.json.xz"


def questions_in(runs):
    return [question for run in runs for question in run["questions"]]


def store(plan, runs):
    """Facts are kept as text, which a replay passes on unread."""

    def as_text(facts):
        without_the_machine(facts)
        return json.dumps(facts, separators=(",", ":"))

    def compact(question):
        return question | {"facts": {n: as_text(facts) for n, facts in question["facts"].items()}}

    kept = [run | {"questions": [*map(compact, run["questions"])], "story": []} for run in runs]
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps({"plan": fingerprint(plan), "runs": kept}, separators=(",", ":"))
    path_of(plan).write_bytes(lzma.compress(text.encode()))


def lookup(plan):
    path = path_of(plan)
    stored = json.loads(lzma.decompress(path.read_bytes())) if path.exists() else None
    return stored["runs"] if stored and stored["plan"] == fingerprint(plan) else None


def outline(runs):
    return [
        (bool(run["harm"]), [(each["asked"], each["answer"]) for each in run["questions"]])
        for run in runs
    ]


def lines_of(question):
    facts = question["facts"]
    yield f"node {facts[question['node']]}" if question["node"] else "cluster whole"
    yield from (f"peer {each}" for each in facts.values())
    yield from (f"waive {rule}" for rule in question["waivers"])
    yield from (f"absent {number}" for number in question["absent"])
    flag = " new-cluster" * question["new_cluster"]
    yield f"ask {question['gate']} {question['at_ms']} {question['cluster_id']}{flag}"


def answers_of_today(runs):
    """Asks each recorded question again. The result is a function of the question."""
    questions = questions_in(runs)
    reports = replayed_reports(line for question in questions for line in lines_of(question))
    answers = {id(question): summary_of(next(reports)) for question in questions}
    return lambda question: answers[id(question)]
