"""Does what a report prints: its command lines as they stand, and its edits to a config."""

import subprocess

from ..content.tools import install_tools
from ..gate import PROGRAM
from ..releases import LAUNCHER
from ..servers import jvm_environment
from ..world import Broken


def moved_tools(release):
    """Those whose main class depends on the release."""
    old, new = "kafka.admin", "org.apache.kafka.tools"
    reassign = f"{new}.reassign" if release.line >= (3, 7) else old
    return {
        "kafka-configs": f"{new if release.line >= (4, 4) else old}.ConfigCommand",
        "kafka-log-dirs": f"{new if release.line >= (3, 6) else old}.LogDirsCommand",
        "kafka-reassign-partitions": f"{reassign}.ReassignPartitionsCommand",
    }


def search_path(node):
    release = node.release
    tools = node.world.root / f"tools-{release}" / "bin"
    if not tools.exists():
        install_tools(tools.parent, release)
        for name, main in moved_tools(release).items():
            script = tools / f"{name}.sh"
            script.write_text(
                LAUNCHER.format(main=main, logging="tools", libs=release.home / "libs")
            )
            script.chmod(0o755)
    return f"{PROGRAM.parent}:{tools}:{release.home}/bin"


def run_on_host(node, command, *, seconds, variables=None, path_first=()):
    """With the tools of the node's release, and with its errors among its output."""
    environment = jvm_environment(node.release, node) | (variables or {})
    environment["PATH"] = ":".join(map(str, (*path_first, search_path(node), environment["PATH"])))
    return subprocess.run(
        command,
        env=environment,
        cwd=node.home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=seconds,
        check=False,
    )


def try_printed(node, command, **variables):
    """Runs the line in bash on the node's host. `variables` are BROKER, CONTROLLER or ZOOKEEPER;
    a line that uses one that is not given fails."""
    node.write_config()
    return run_on_host(node, ["bash", "-u", "-c", command], seconds=180, variables=variables)


def run_printed(node, command, **variables):
    """Returns what the line printed, which must have succeeded."""
    result = try_printed(node, command, **variables)
    if result.returncode != 0:
        raise Broken(f"{command} exits {result.returncode}: {result.stdout}")
    return result.stdout


def steps_ahead(answer):
    """The steps that are left, for the first node of the report that has any."""
    procedures = [each.get("procedure") for each in (*answer.report["nodes"], answer.report)]
    return next((each["ahead"] for each in procedures if each), [])


def apply_edits(node, step):
    for edit in step.get("edits", []):
        assert not edit.get("unknown"), f"no value is printed: {edit}"
        key, value = edit["key"], edit.get("value")
        if edit.get("replaces"):
            node.set({edit["replaces"]: None})
        node.set({key: value})
        if key == "log.dirs" and value:
            node.use_dirs(*value.split(","))
    node.write_config()
