"""The role, on empty volumes in place of this machine's folders, with systemctl offline."""

import contextlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from kafkalab import faults, playbooks, volumes
from kafkalab.gate import PROGRAM
from kafkalab.images import Image
from kafkalab.releases import K39

INSTALLED = Path("/usr/local/bin/kafka-preflight")
UNITS = Path("/etc/systemd/system")


@pytest.fixture
def world(tmp_path):
    return Image("combined").unpack(tmp_path, K39)


@pytest.fixture
def install(world, tmp_path, monkeypatch):
    """Runs the role, and returns the exit status, the number of changes and the output."""
    monkeypatch.setitem(playbooks.ENVIRONMENT, "SYSTEMD_OFFLINE", "1")
    site = tmp_path / "site.yml"
    roles = ["kafka_preflight.storage.install"]
    site.write_text(json.dumps([{"hosts": "kafka_broker", "gather_facts": False, "roles": roles}]))

    def run(*options, **variables):
        given = {"source": PROGRAM, "link": tmp_path / "usr-bin/kafka-preflight", **variables}
        named = {f"install_preflight_{name}": value for name, value in given.items()}
        result = playbooks.play(world, site, *options, **named)
        return (
            result.returncode,
            int(re.findall(r"changed=(\d+)", result.stdout)[-1]),
            result.stdout,
        )

    (tmp_path / "usr-bin").mkdir()
    with contextlib.ExitStack() as stack:
        for point in (Path("/usr/local"), UNITS, Path("/var/lib")):
            volumes.mount(stack, volumes.volume(stack, tmp_path / "volumes" / point.name), point)
        INSTALLED.parent.mkdir()
        yield run


def start_hook(unit, state_home):
    """Runs the drop-in's line, with the specifiers filled in."""
    text = (UNITS / f"{unit}.service.d/preflight.conf").read_text()
    line = re.search(r"^ExecStartPre=(.*)", text, re.MULTILINE)[1]
    for name, value in {"$$": "$", "%n": f"{unit}.service", "%N": unit, "%S": state_home}.items():
        line = line.replace(name, str(value))
    return subprocess.run(shlex.split(line), capture_output=True, text=True, check=False)


def enabled_timers():
    return sorted(link.name for link in UNITS.glob("timers.target.wants/*"))


def test_by_default_it_installs_the_binary_alone(install, tmp_path):
    link = tmp_path / "usr-bin/kafka-preflight"
    status, _, said = install()
    assert status == 0, said
    assert volumes.sh(INSTALLED, "--version") == volumes.sh(PROGRAM, "--version")
    assert link.resolve() == INSTALLED
    assert [*UNITS.glob("*.*"), *Path("/usr/local").glob("lib/*")] == []

    link.unlink()
    link.write_text("a package's own")
    assert install()[:2] == (0, 0)
    assert link.read_text() == "a package's own"


def test_the_hook_finds_the_program_and_does_without_it(install, world, tmp_path):
    node = world.brokers[0]
    script = node.release.script("kafka-server-start")
    (UNITS / "kafka.service").write_text(f"[Service]\nExecStart={script} {node.write_config()}\n")
    hooks = {"units": ["kafka.service"], "metrics": True, "directory": tmp_path / "elsewhere"}
    status, _, said = install("--check", **hooks)
    assert (status, INSTALLED.exists(), enabled_timers()) == (0, False, []), said
    status, _, said = install(**hooks)
    assert (status, enabled_timers()) == (0, ["kafka-preflight-metrics@kafka.timer"]), said
    assert install(**hooks)[:2] == (0, 0)

    healthy = start_hook("kafka", tmp_path)
    assert (healthy.returncode, "go: start is safe" in healthy.stdout) == (0, True), healthy
    faults.blank(node)
    emptied = start_hook("kafka", tmp_path)
    assert (emptied.returncode, "refuse: " in emptied.stdout) == (1, True), emptied
    os.remove(tmp_path / "elsewhere/kafka-preflight")
    missing = start_hook("kafka", tmp_path)
    assert (missing.returncode, "not found" in missing.stderr) == (0, True), missing


def test_each_of_several_nodes_gets_its_own_metrics(install):
    assert install(metrics=True)[0] == 0
    assert enabled_timers() == ["kafka-preflight-metrics.timer"]
    status, _, said = install(units=["kafka@b1", "zookeeper"], metrics=True)
    assert status == 0, said
    assert enabled_timers() == [
        "kafka-preflight-metrics@kafka@b1.timer",
        "kafka-preflight-metrics@zookeeper.timer",
    ]
    hooked = sorted(path.parent.name for path in UNITS.glob("*/preflight.conf"))
    assert hooked == ["kafka@b1.service.d", "zookeeper.service.d"]


def test_a_host_gets_the_binary_of_its_architecture(install, tmp_path, monkeypatch):
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "uname").write_text('#!/bin/sh\n[ "$1" = -m ] && echo aarch64 || /bin/uname "$@"\n')
    (tools / "uname").chmod(0o755)
    monkeypatch.setitem(playbooks.ENVIRONMENT, "PATH", f"{tools}:{os.environ['PATH']}")
    foreign = tmp_path / "foreign"
    # Bytes 18 and 19 of an ELF file name its machine, and 0 is none.
    foreign.write_bytes(PROGRAM.read_bytes()[:18] + bytes(4096))

    status, _, said = install(source=foreign)
    assert (status, "Exec format error" in said) == (2, True), said
    status, _, said = install(source=foreign, source_arm64=PROGRAM)
    assert (status, INSTALLED.read_bytes() == PROGRAM.read_bytes()) == (0, True), said
