"""Runs one of Kafka's tools behind the gate, and without it if the gate holds it back."""

import json

from ..gate import Answer, about, run
from ..servers import jvm_environment, run_tool

HELD_BACK = 125
STATUS = {"go": 0, "refuse": 1, "unknown": 3}


def run_wrapped(node, gate, tool, *arguments):
    """The gate's answer, the tool's exit status, and what the tool printed."""
    command = (*gate.split(), *about(node), "-o", "json", "--", node.release.script(tool))
    environment = jvm_environment(node.release, node)
    result = run(*command, *arguments, env=environment, cwd=node.home, timeout=120)
    assert result.stderr.startswith("{"), f"exit {result.returncode}: {result.stderr}"
    report, end = json.JSONDecoder().raw_decode(result.stderr)
    answer = Answer(STATUS[report["verdict"]], report)
    printed = (result.stdout + result.stderr[end:]).strip()
    if answer.status == 0:
        return answer, result.returncode, printed
    assert (result.returncode, printed) == (HELD_BACK, "")
    bare = run_tool(node, tool, *arguments)
    return answer, bare.returncode, bare.stdout.strip()
