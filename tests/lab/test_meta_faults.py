"""meta … --apply, stopped at each of its system calls in turn."""

import collections
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from kafkalab import faults, volumes
from kafkalab.gate import PROGRAM, about, ask_node, run
from kafkalab.nodes import CLUSTER_ID
from kafkalab.releases import K39
from kafkalab.scenario import Scenario

CASES = {
    "convert": ("meta convert --to 0", faults.meta_version(1)),
    "init": (f"meta init -t {CLUSTER_ID}", faults.blank),
}


def run_traced(arguments, folder, *options):
    """Returns the trace. strace counts each process's calls, so the probes must escape it: it
    attaches while the program, with the node read, waits for a peer's facts from a pipe."""
    trace, (pipe, feed) = folder / "trace", os.pipe()
    command = [PROGRAM, *map(str, arguments), "--peer", f"/dev/fd/{pipe}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, pass_fds=[pipe], **quiet) as program:
        with open(feed, "wb") as peer, open(pipe, "rb"):
            while "pipe_read" not in Path(f"/proc/{program.pid}/wchan").read_text():
                assert program.poll() is None
            strace = ["strace", "-f", "-o", trace, *options, "-p", str(program.pid)]
            tracer = subprocess.Popen(strace, stderr=subprocess.PIPE)
            assert b"attached" in tracer.stderr.readline()
            peer.write((folder / "facts").read_bytes())
        tracer.communicate(timeout=60)
    return trace.read_text()


def calls_while_writing(trace):
    """Each system call of the worker that writes, as its name and which such call it is."""
    seen, calls = collections.Counter(), []
    writer = re.search(r"^(\d+) +renameat\(", trace, re.MULTILINE)[1]
    for name in re.findall(rf"^{writer} +(\w+)\(", trace, re.MULTILINE):
        seen[name] += 1
        if (calls or name == "setgroups") and name != "exit_group":
            calls.append((name, seen[name]))
    return calls


def contents(node):
    return [path.read_bytes() if path.exists() else None for path in map(node.meta, range(2))]


@pytest.mark.short
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC", "error=EIO"])
@pytest.mark.parametrize("case", CASES)
def test_every_directory_keeps_a_whole_file(case, fault, tmp_path):
    command, change = CASES[case]
    with Scenario("migrated-broker", case, (change, volumes.unprivileged), dirs=2).stage(
        K39
    ) as world:
        node = world.subject
        # With no host to read, the calls before the write are the same on every run.
        arguments = [*command.split(), *about(node), "--sysroot", tmp_path, "--apply"]
        volumes.sh("cp", "-a", node.home, tmp_path / "start")
        old = contents(node)
        (tmp_path / "facts").write_text(run("inspect", *about(node), "-o", "json").stdout)
        calls = calls_while_writing(run_traced(arguments, tmp_path))
        new = contents(node)
        assert {"fsync", "renameat", "fcntl", "write"} <= {name for name, _ in calls}
        states = set()
        for name, nth in calls:
            shutil.rmtree(node.home)
            volumes.sh("cp", "-a", tmp_path / "start", node.home)
            run_traced(arguments, tmp_path, "-e", f"inject={name}:{fault}:when={nth}")
            now = contents(node)
            assert all(now[n] in (old[n], new[n]) for n in range(2)), (name, nth)
            states.add(tuple(now[n] == new[n] for n in range(2)))
            assert run(*arguments).returncode == 0, (name, nth)
            assert contents(node) == new
            assert ask_node(node, "start").status == 0, (name, nth)
            assert {path.stat().st_uid for path in node.home.glob("data*/*")} == {
                volumes.SERVICE_UID
            }
        assert states == {(False, False), (True, False), (True, True)}
        print(f"{case}, {fault}: {len(calls)} system calls")


@pytest.mark.short
def test_a_link_cannot_lead_root_to_another_file(tmp_path):
    changes = (faults.meta_version(1), volumes.unprivileged)
    with Scenario("migrated-broker", "links", changes).stage(K39) as world:
        node = world.subject
        secret = world.root / "roots.properties"
        secret.write_text("version=1\nnode.id=1\ncluster.id=hunter2\nlog.dirs=/hunter2\n")
        secret.chmod(0o600)
        apply = ["meta", "convert", "--to", "0", *about(node), "--apply"]
        for name in (
            ".lock",
            "meta.properties.preflight",
            "meta.properties",
            "../server.properties",
        ):
            link = node.dirs[0] / name
            link.unlink(missing_ok=True)
            link.symlink_to(secret)
            os.lchown(link, volumes.SERVICE_UID, volumes.SERVICE_GID)
            for arguments in (
                apply,
                ["inspect", "-c", node.config, "-o", "json"],
                ["verify", node.dirs[0]],
            ):
                result = run(*arguments)
                assert "hunter2" not in result.stdout + result.stderr, (name, arguments)
            link.unlink(missing_ok=True)
        assert secret.read_text().startswith("version=1\n")
        assert (
            subprocess.run(
                ["find", world.root, "-newer", secret, "-user", "root", "-type", "f"],
                capture_output=True,
            ).stdout
            == b""
        )


@pytest.mark.short
@pytest.mark.parametrize(
    "name", ["../neighbour/meta.properties", "orders-9", f"orders-0/{300:020}.log"]
)
def test_nor_can_it_where_the_node_is_judged_as_root(name):
    """With no meta.properties, nothing names the service's user."""
    with Scenario("zk-broker", "links", (faults.remove_meta(),)).stage(K39) as world:
        node = world.subject
        vault = world.root / "vault"
        vault.mkdir(mode=0o700)
        (vault / "hunter2.log").write_bytes(b"cluster.id=hunter2\n" * 20)
        link = node.dirs[0] / name
        if "neighbour" in name:
            faults.blank(node)
            node.dirs[0].mkdir()
            (link.parent / "orders-0").mkdir(parents=True)
        link.symlink_to(vault if name == "orders-9" else vault / "hunter2.log")

        def shown():
            facts = json.loads(run("inspect", *about(node), "--deep", "-o", "json").stdout)
            (folder,) = facts["directories"]
            return "hunter2" in str(folder) or any(
                each["position"] >= 0 for each in folder["scan"]["damage"]
            )

        assert shown(), "root's own link is followed"
        os.lchown(link, volumes.SERVICE_UID, volumes.SERVICE_GID)
        assert not shown()
