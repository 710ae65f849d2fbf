# SPDX-License-Identifier: Apache-2.0
"""Runs kafka-preflight for the modules."""

from __future__ import annotations

import json
import os
from typing import Any

NODE_OPTIONS: dict[str, dict[str, Any]] = {
    "config": {"type": "path"},
    "overrides": {"type": "dict"},
    "user": {"type": "str"},
    "kafka_version": {"type": "str"},
    "policy": {"type": "path"},
    "arguments": {"type": "list", "elements": "str", "default": []},
    "executable": {"type": "path", "default": "kafka-preflight"},
}
EVIDENCE_OPTIONS: dict[str, dict[str, Any]] = {
    "cluster_id": {"type": "str"},
    "peers": {"type": "list", "elements": "dict", "default": []},
    "waive": {"type": "list", "elements": "str", "default": []},
}
PASSED_ON = (
    "config",
    "user",
    "kafka_version",
    "policy",
    "cluster_id",
    "phase",
    "to",
    "release_version",
)
SWITCHES = ("new_cluster", "ignore_formatted", "strict")


def options_of(module: Any) -> list[str]:
    params = module.params
    words = [f"--{name.replace('_', '-')}={params[name]}" for name in PASSED_ON if params.get(name)]
    words += [f"--{name.replace('_', '-')}" for name in SWITCHES if params.get(name)]
    words += [f"--override={key}={value}" for key, value in (params["overrides"] or {}).items()]
    words += [f"--waive={waiver}" for waiver in params.get("waive", [])]
    for number, facts in enumerate(params.get("peers", [])):
        path = os.path.join(module.tmpdir, f"peer{number}.json")
        with open(path, "w", encoding="utf-8") as file:
            json.dump(facts, file)
        words.append(f"--peer={path}")
    return [*words, *params["arguments"]]


def run(module: Any, *command: str) -> dict[str, Any]:
    """The program's JSON. A wrong call, which gives none, fails the task."""
    words = [module.params["executable"], *command, *options_of(module), "--output=json"]
    status, output, errors = module.run_command(words, expand_user_and_vars=False)
    if not output:
        module.fail_json(msg=errors.strip(), rc=status, changed=False)
    result: dict[str, Any] = json.loads(output)
    return result


def findings_at(report: dict[str, Any], *levels: str) -> list[dict[str, Any]]:
    return [each for each in report["findings"] if each["level"] in levels and not each["waived"]]


def describe(finding: dict[str, Any]) -> str:
    text = "{level} {rule}: {subject}: {message}. Remedy: {remedy}".format(**finding)
    return f"{text} ({finding['command']})" if finding["command"] else text


def finish(module: Any, report: dict[str, Any], must_go: bool = True, **result: Any) -> None:
    """Passes the warnings on, and fails with the findings unless the verdict is go."""
    for finding in findings_at(report, "warn"):
        module.warn(describe(finding))
    blockers = [describe(finding) for finding in findings_at(report, "refuse", "unknown")]
    result.update(verdict=report["verdict"], report=report, msg="\n".join(blockers) or "go")
    if must_go and report["verdict"] != "go":
        module.fail_json(**result)
    module.exit_json(**result)
