"""Asks the program, on fresh facts of all nodes, and keeps what a replay needs."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from ..gate import ask, ask_node
from ..histories.verdicts import blocking
from ..nodes import CLUSTER_ID

WAITING_SECONDS = 12


def summary_of(report):
    warned = {each["rule"] for each in report["findings"] if each["level"] == "warn"}
    return {
        "verdict": report["verdict"],
        "rules": sorted({finding["rule"] for finding in blocking(report)}),
        "warnings": sorted(rule for rule in warned if rule.startswith("migration.")),
    }


def ask_once(stage, gate, node=None, cluster_id=CLUSTER_ID, new_cluster=False, waivers=()):
    """Without a node, it asks the cluster's checklist."""
    folder = stage.root / "facts"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # The checklist is for the nodes that exist. A controller is none until it is formatted.
    blank = [each for each in stage.controllers if not node and not each.meta().exists()]
    present = [each for each in stage.nodes if each not in blank]
    with ThreadPoolExecutor() as pool:
        facts = dict(pool.map(lambda each: (each.name, stage.facts_of(each)), present))
    for name, content in facts.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    named = stage.layout.controller_ids if stage.had_controllers and not node else ()
    absent = sorted(set(named) - {each.id for each in present})
    options = [word for rule in waivers for word in ("--waive", rule)]
    options += [word for number in absent for word in ("--absent", number)]
    if gate == "format":
        options.append("--new-cluster" if new_cluster else "-g")
    if node:
        report = ask_node(
            node, gate, "--peer", folder, f"--cluster-id={cluster_id}", *options
        ).report
    else:
        report = ask("cluster", gate, folder, *options).report
    question = {
        "asked": f"{gate} {node.id}" if node else f"cluster {gate}",
        "gate": gate,
        "node": node and node.name,
        "cluster_id": cluster_id,
        "new_cluster": new_cluster,
        "waivers": list(waivers),
        "absent": absent,
        "at_ms": report["judged_at_ms"],
        "facts": facts,
        "answer": summary_of(report),
    }
    return question, report


def ask_patiently(stage, *arguments, **options):
    """Waits out what is said to pass by waiting."""
    deadline = time.monotonic() + WAITING_SECONDS
    while True:
        is_late = time.monotonic() > deadline
        question, report = ask_once(stage, *arguments, **options)
        findings = blocking(report)
        if not findings or not all(finding["retryable"] for finding in findings):
            return question, report
        if is_late:
            return question | {"waited_in_vain": True}, report
        time.sleep(1)
