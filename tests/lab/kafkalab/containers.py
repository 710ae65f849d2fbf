"""A node as a container has it: its settings as variables, and the gate before an entry point."""

import json

from .gate import Answer, run
from .upgrades.wrapped import HELD_BACK, STATUS

ENTRY_POINTS = {
    "apache": "etc/kafka/docker/run",
    "confluent": "etc/confluent/docker/run",
    "bitnami": "opt/bitnami/scripts/kafka/entrypoint.sh",
}


def variables(settings, image="apache"):
    prefix = "KAFKA_CFG_" if image == "bitnami" else "KAFKA_"
    return {prefix + key.upper().replace(".", "_"): str(value) for key, value in settings.items()}


def ask_entry_point(root, image, env, *options, arguments=()):
    """The format gate's answer. The entry point, under `root`, only shows whether it was run."""
    script = root / ENTRY_POINTS[image]
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text("#!/bin/sh\necho entered\n")
    script.chmod(0o755)
    if image == "bitnami":
        arguments = ("/opt/bitnami/scripts/kafka/run.sh", *arguments)
    question = ("format", "--from-env", "--sysroot", root, "-o", "json", *options)
    result = run(*question, "--", script, *arguments, env=env)
    assert result.stderr.startswith("{"), f"exit {result.returncode}: {result.stderr}"
    report = json.loads(result.stderr)
    answer = Answer(STATUS[report["verdict"]], report)
    expected = (0, "entered\n") if answer.status == 0 else (HELD_BACK, "")
    assert (result.returncode, result.stdout) == expected
    return answer
