"""Runs a printed line in bash, but Kafka's tools in the history's JVM, which spares their start."""

import os
import subprocess
import tempfile

from ...client import ClientError
from ...retirement.printed import moved_tools, search_path
from ...servers import jvm_environment
from ...world import Broken

# The JVM has neither the shell's pipes nor its working directory.
FORWARD = r"""
forward() {
  local word copy status words=()
  for word; do
    case $word in
      /dev/stdin | /dev/fd/*) copy=$(mktemp -p "$PWD"); cat "$word" >"$copy"; word=$copy ;;
      *) [[ ! -f $word ]] || word=$(realpath "$word") ;;
    esac
    words+=("$word")
  done
  (IFS=$'\t'; echo "${words[*]}") >&"$CALLS"
  read -r status <&"$STATUSES"
  return "$status"
}
"""


def hosted_tools(release):
    wanted = ("storage", "cluster", "features", "metadata-quorum", "leader-election")
    classes = release.main_classes()
    return moved_tools(release) | {f"kafka-{name}": classes[f"kafka-{name}"] for name in wanted}


def run_line(host, node, line, **variables):
    tools = hosted_tools(node.release).items()
    functions = "".join(f'{name}.sh() {{ forward {main} "$@"; }}\n' for name, main in tools)
    (calls, calls_end), (statuses_end, statuses) = os.pipe(), os.pipe()
    environment = jvm_environment(node.release, node) | variables
    environment |= {"CALLS": str(calls_end), "STATUSES": str(statuses_end)}
    environment["PATH"] = f"{search_path(node)}:{environment['PATH']}"
    with tempfile.TemporaryFile("w+") as output, open(calls) as asked, open(statuses, "w") as told:
        shell = subprocess.Popen(
            ["bash", "-u", "-c", FORWARD + functions + line],
            env=environment,
            cwd=node.write_config().parent,
            pass_fds=(calls_end, statuses_end),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        os.close(calls_end)
        os.close(statuses_end)
        for call in asked:
            try:
                status = host("tool", *call.rstrip("\n").split("\t"))
            except ClientError:
                status = 1
            print(status, file=told, flush=True)
        if shell.wait() != 0:
            output.seek(0)
            raise Broken(f"{line} fails: {output.read()}")
