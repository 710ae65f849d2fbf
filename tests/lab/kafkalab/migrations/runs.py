"""The runs of one migration: one against each kind of refusal, and the last heeds them all."""

import json

from ..client import ClientError
from ..histories.stage import Restless
from ..releases import CACHE
from ..world import Broken
from .play import Play
from .stage import MigrationStage

LOGS = CACHE / "logs" / "migrations"


def run_once(plan, host, heeded):
    with MigrationStage(plan.layout, host) as stage:
        play = Play(stage, heeded)
        try:
            harm = play.run(plan.moves)
        except (Broken, Restless, TimeoutError, ClientError, OSError) as problem:
            raise Restless("\n".join([f"{problem!r}, after", *play.story])) from None
        finally:
            LOGS.mkdir(parents=True, exist_ok=True)
            text = "\n".join([*play.story, host.logged()])
            (LOGS / f"{plan.name}-{len(heeded)}.log").write_text(text)
    run = {
        # Up to its defiance, a run asks what the last one does.
        "questions": [play.defied] if play.defied else play.questions,
        "defied": bool(play.defied),
        "harm": harm,
        "needed_warnings": [] if play.defied else sorted(play.operator.witness.needed_warnings),
        "story": play.story,
    }
    return json.loads(json.dumps(run).replace(str(host.root), "/lab"))


def run_patiently(plan, host, heeded):
    try:
        return run_once(plan, host, heeded)
    except Restless as problem:
        (LOGS / f"{plan.name}-restless.log").write_text(str(problem))
        return run_once(plan, host, heeded)


def runs_of(plan, host):
    runs, heeded = [], []
    while not runs or runs[-1]["defied"]:
        runs.append(run_patiently(plan, host, heeded))
        heeded.append(runs[-1]["questions"][0]["answer"]["rules"])
    return runs
