# SPDX-License-Identifier: Apache-2.0
"""Runs kafka-preflight for the modules."""

from __future__ import annotations

import json
import os
import shutil
from typing import Any

GATES = [
    "format",
    "start",
    "stop",
    "restart",
    "ready",
    "migrate",
    "rollback",
    "finalize",
    "upgrade",
    "retire",
]
PROGRAM_OPTIONS: dict[str, dict[str, Any]] = {
    "policy": {"type": "path"},
    "arguments": {"type": "list", "elements": "str", "default": []},
    "executable": {"type": "path", "default": "kafka-preflight"},
}
NODE_OPTIONS: dict[str, dict[str, Any]] = {
    **PROGRAM_OPTIONS,
    "config": {"type": "path"},
    "unit": {"type": "str"},
    "image": {"type": "str", "choices": ["apache", "confluent", "bitnami"]},
    "overrides": {"type": "dict"},
    "user": {"type": "str"},
    "kafka_version": {"type": "str"},
}
EVIDENCE_OPTIONS: dict[str, dict[str, Any]] = {
    "cluster_id": {"type": "str"},
    "hosts": {"type": "list", "elements": "str", "default": []},
    "via": {"type": "str"},
    "waive": {"type": "list", "elements": "str", "default": []},
}
FACTS_OPTION: dict[str, Any] = {"type": "list", "elements": "dict", "default": []}
QUESTION_OPTIONS: dict[str, dict[str, Any]] = {
    "gate": {"type": "str", "required": True, "choices": GATES},
    "to": {"type": "str"},
    "release_version": {"type": "str"},
    "log_dir": {"type": "path"},
    "phase": {"type": "str", "choices": ["zookeeper", "pre-migration", "dual-write", "kraft"]},
    "new_cluster": {"type": "bool", "default": False},
    "ignore_formatted": {"type": "bool", "default": False},
    "absent": {"type": "list", "elements": "str", "default": []},
    "strict": {"type": "bool", "default": False},
    "wait": {"type": "float"},
    "must_go": {"type": "bool", "default": True},
}
PASSED_ON = (
    "config",
    "unit",
    "image",
    "user",
    "kafka_version",
    "policy",
    "cluster_id",
    "phase",
    "to",
    "release_version",
    "log_dir",
    "via",
    "wait",
    "rack",
)
SWITCHES = ("new_cluster", "ignore_formatted", "strict", "ask_kafka")
REPEATED = {"waive": "waive", "hosts": "host", "absent": "absent", "nodes": "nodes"}


def facts_files(module: Any, option: str) -> list[str]:
    """Saves the facts that the option holds. Ansible removes the files."""
    paths = []
    for number, facts in enumerate(module.params.get(option, [])):
        paths.append(os.path.join(module.tmpdir, f"{option}{number}.json"))
        with open(paths[-1], "w", encoding="utf-8") as file:
            json.dump(facts, file)
    return paths


def state_file(module: Any) -> str:
    """The gate rewrites the state, so in check mode it gets a copy."""
    path: str = module.params["state_file"]
    if not module.check_mode:
        return path
    copy = os.path.join(module.tmpdir, "state.json")
    try:
        shutil.copyfile(path, copy)
    except FileNotFoundError:
        pass
    except OSError as error:
        module.fail_json(msg=f"cannot read the state: {error}", changed=False)
    return copy


def options_of(module: Any) -> list[str]:
    params = module.params
    words = [f"--{name.replace('_', '-')}={params[name]}" for name in PASSED_ON if params.get(name)]
    words += [f"--{name.replace('_', '-')}" for name in SWITCHES if params.get(name)]
    words += [f"--override={key}={value}" for key, value in (params.get("overrides") or {}).items()]
    words += [
        f"--{flag}={each}" for name, flag in REPEATED.items() for each in params.get(name, [])
    ]
    words += [f"--peer={path}" for path in facts_files(module, "peers")]
    words += ["--from-env"] if params.get("image") else []
    words += [f"--state={state_file(module)}"] if params.get("state_file") else []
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


def is_retryable(report: dict[str, Any]) -> bool:
    blockers = findings_at(report, "refuse", "unknown")
    waits = any(each["retryable"] for each in findings_at(report, "warn") + blockers)
    return waits and all(each["retryable"] for each in blockers)


def describe(finding: dict[str, Any], report: dict[str, Any]) -> str:
    where = (
        f" on node {finding['node']}"
        if finding["node"] and report.get("scope") == "cluster"
        else ""
    )
    text = "{level} {rule}{0}: {subject}: {message}. Remedy: {remedy}".format(where, **finding)
    return f"{text} ({finding['command']})" if finding["command"] else text


def finish(module: Any, report: dict[str, Any], must_go: bool = True, **result: Any) -> None:
    """Passes the warnings on, and fails with the findings unless the verdict is go."""
    for finding in findings_at(report, "warn"):
        module.warn(describe(finding, report))
    blockers = [describe(finding, report) for finding in findings_at(report, "refuse", "unknown")]
    result.update(verdict=report["verdict"], report=report, msg="\n".join(blockers) or "go")
    if must_go and report["verdict"] != "go":
        module.fail_json(**result)
    module.exit_json(**result)
