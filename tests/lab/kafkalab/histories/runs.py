"""The runs of one history: one that follows the remedies, and those that show why."""

import contextlib
import json
import tempfile
from pathlib import Path

from ..client import ClientError
from ..releases import CACHE
from ..world import Broken
from .changes.plan import Fleet
from .changes.play import ChangingPlay
from .changes.stage import ChangingStage
from .host import Host
from .play import Play
from .stage import Restless, Stage

MOST_DEFIED = 2


@contextlib.contextmanager
def running(layout):
    """A cluster for a test that tells its own story."""
    with (
        contextlib.closing(Host()) as host,
        tempfile.TemporaryDirectory() as root,
        Stage(Path(root), layout, host) as stage,
    ):
        stage.found()
        yield stage


def run_once(plan, host, **manner):
    changes = isinstance(plan.layout, Fleet)
    new_stage, new_play = (ChangingStage, ChangingPlay) if changes else (Stage, Play)
    with tempfile.TemporaryDirectory() as root, new_stage(Path(root), plan.layout, host) as stage:
        play = new_play(stage, **manner)
        try:
            steps = play.run(plan.events)
        except (Broken, Restless, TimeoutError, ClientError, OSError) as problem:
            story = "\n".join(f"{step['did']} {step.get('said', '')}" for step in play.steps)
            raise Restless(f"{problem!r}, with {manner}, after\n{story}") from None
        finally:
            log = (
                CACHE
                / "logs"
                / "histories"
                / f"{plan.name}-{'-'.join(map(str, manner.values()))}.log"
            )
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(host.logged())
    return json.loads(json.dumps(steps).replace(root, "/lab"))


def run_patiently(plan, host, **manner):
    try:
        return run_once(plan, host, **manner)
    except Restless:
        host.close()
        return run_once(plan, host, **manner)


def defied(plan, host, refusal):
    """Whom Kafka elects can be a matter of chance, so a run that shows no harm is tried again."""
    for _ in range(3):
        steps = run_patiently(plan, host, defies=refusal)
        if steps[-1].get("harm") or steps[-1].get("accepted"):
            break
    return steps


def runs_of(plan, host):
    obedient = run_patiently(plan, host)
    refused = [step for step in obedient if step.get("said")]
    starts = [step["answers"]["peers"]["rules"] for step in refused if step["gate"] != "stop"]
    firsts = [n + 1 for n, rules in enumerate(starts) if rules not in starts[:n]]
    runs = [obedient, *(defied(plan, host, n) for n in firsts[:MOST_DEFIED])]
    if refused and not starts and not isinstance(plan.layout, Fleet):
        runs.append(run_patiently(plan, host, minds_stops=True))
    return runs
