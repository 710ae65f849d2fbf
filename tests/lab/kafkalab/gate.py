"""Asks the program under test."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("KAFKA_PREFLIGHT", REPOSITORY / "build" / "kafka-preflight"))


def run(*arguments, env=None, prefix=(), timeout=60, **options):
    return subprocess.run(
        [*prefix, PROGRAM, *map(str, arguments)],
        env={"PATH": os.environ["PATH"], **(env or {})},
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        check=False,
        **options,
    )


@dataclass
class Answer:
    status: int
    report: dict

    def findings(self, level):
        return [f for f in self.report["findings"] if f["level"] == level and not f["waived"]]

    def rules(self, level="refuse"):
        return [finding["rule"] for finding in self.findings(level)]

    def finding(self, rule):
        return next(f for f in self.report["findings"] if f["rule"] == rule)

    def gaps(self):
        return {gap["rule"]: gap for gap in self.report["not_examined"]}

    def __repr__(self):
        lines = (f"{f['level']} {f['rule']}: {f['message']}" for f in self.report["findings"])
        return "\n".join([f"exit {self.status}", *lines])


def ask(*arguments, **options):
    result = run(*arguments, "-o", "json", **options)
    assert result.stdout, f"exit {result.returncode}: {result.stderr}"
    return Answer(result.returncode, json.loads(result.stdout))


def about(node):
    """The options that name a lab node."""
    options = ["-c", node.write_config(), "--kafka-version", node.release, *node.gate_options]
    options += [word for pair in node.overrides for word in ("--override", pair)]
    return options + (["--user", node.user] if node.user else [])


def ask_node(node, gate, *options):
    return ask(*gate.split(), *about(node), *options, env=node.environment, cwd=node.home)
