import hashlib
import json
import os
import subprocess

import pytest
from kafkalab import faults
from kafkalab.faults import read_meta
from kafkalab.gate import PROGRAM, Answer, about, ask_node, run
from kafkalab.nodes import CLUSTER_ID, OTHER_CLUSTER_ID

ME = ("--user", f"{os.getuid()}:{','.join(map(str, [os.getgid(), *os.getgroups()]))}")
TO_0, INIT = "meta convert --to 0", f"meta init -t {CLUSTER_ID}"


def edit(node, command, *options):
    return ask_node(node, command, *ME, *options)


@pytest.fixture
def replaced(stage):
    node = stage("migrated", dirs=2).brokers[0]
    faults.meta_version(1)(node)
    return node


def test_convert_shows_a_plan_then_applies_it_once(replaced):
    replaced.meta().chmod(0o640)
    before = replaced.meta().read_bytes()
    old = read_meta(replaced.meta())
    plan = edit(replaced, TO_0).report
    assert (plan["changed"], len(plan["changes"]), replaced.meta().read_bytes()) == (
        False,
        2,
        before,
    )
    assert "add --apply" in run(*TO_0.split(), *about(replaced), *ME).stdout

    done = edit(replaced, TO_0, "--apply").report
    kept = {key: old[key] for key in ("cluster.id", "directory.id")}
    assert read_meta(replaced.meta()) == {"version": "0", "broker.id": "1", **kept}
    assert (done["changed"], replaced.meta().stat().st_mode & 0o777) == (True, 0o640)
    with open(done["changes"][0]["backup"], "rb") as backup:
        assert backup.read() == before
    assert done["changes"][0]["before_sha256"] == hashlib.sha256(before).hexdigest()
    assert ask_node(replaced, "rollback").status == 0

    faults.hold_lock(replaced)
    again = edit(replaced, TO_0, "--apply")
    assert (again.status, again.report["changed"]) == (0, False)


def test_to_1_is_the_reverse(replaced):
    old = read_meta(replaced.meta())
    for command in (TO_0, "meta convert --to 1"):
        assert edit(replaced, command, "--apply").report["changed"]
    assert read_meta(replaced.meta()) == old


def test_init_fills_only_blank_directories(stage):
    node = stage("migrated", dirs=2).brokers[0]
    kept = node.meta().read_bytes()
    faults.add_dir("new/disk", create=False)(node)
    assert edit(node, "meta init", "--apply").report["changed"]
    assert read_meta(node.meta(2)) == {"version": "0", "broker.id": "1", "cluster.id": CLUSTER_ID}
    assert node.meta().read_bytes() == kept
    assert not edit(node, INIT, "--apply").report["changed"]
    assert edit(node, f"meta init -t {OTHER_CLUSTER_ID}").rules() == ["meta.cluster-id-mismatch"]


@pytest.mark.parametrize(
    ("changes", "command", "rule"),
    [
        ([faults.hold_lock], TO_0, "meta.edit-while-running"),
        ([faults.other_node_id(1)], TO_0, "meta.node-id-mismatch"),
        ([faults.edit_meta(1, cluster_id=OTHER_CLUSTER_ID)], TO_0, "meta.cluster-id-mismatch"),
        ([faults.meta_is_directory(1)], TO_0, "meta.unreadable"),
        ([faults.blank], TO_0, "meta.edit-in-doubt"),
        ([faults.blank], "meta init", "meta.edit-in-doubt"),
        ([faults.remove_meta()], INIT, "meta.orphaned-data"),
        ([faults.blank, faults.mkdir("lost+found")], INIT, "layout.foreign-directory"),
        ([faults.blank], "meta init -t no-uuid", "meta.cluster-id-invalid"),
        (
            [faults.meta_version(0), lambda n: n.as_zookeeper_broker()],
            "meta convert --to 1",
            "meta.edit-breaks-start",
        ),
    ],
)
def test_a_doubt_leaves_everything_as_it_was(replaced, changes, command, rule):
    for change in changes:
        change(replaced)
    replaced.write_config()
    before = {path: path.is_file() and path.read_bytes() for path in replaced.home.rglob("*")}
    answer = edit(replaced, command, "--apply")
    assert (answer.status, set(answer.rules()), answer.report["changed"]) == (1, {rule}, False)
    assert {
        path: path.is_file() and path.read_bytes() for path in replaced.home.rglob("*")
    } == before


def test_controllers_are_never_edited(stage, node):
    for each in (node, stage("migrated").controllers[0]):
        assert edit(each, TO_0, "--apply").rules() == ["meta.edit-on-controller"]
    assert run(*TO_0.split(), *about(node), "--waive", "meta.edit-on-controller").returncode == 2


def test_never_as_root_by_default_nor_as_a_third_user(replaced):
    options = () if os.getuid() == 0 else ("--user", "0:0")
    assert ask_node(replaced, TO_0, "--apply", *options).rules() == ["meta.edit-as-wrong-user"]


@pytest.fixture
def tool(tmp_path):
    """Stand-ins under the real names. They print their arguments and exit 7."""
    for name in ("kafka-storage.sh", "kafka-server-start", "sudo", "runuser"):
        (tmp_path / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n')
        (tmp_path / name).chmod(0o755)
    return tmp_path


def behind(gate, *command):
    return run(*gate, "-o", "json", "--", *command)


@pytest.mark.parametrize(
    "flags",
    [
        ["-t", CLUSTER_ID, "-g", "-c", "{}"],
        [f"-t={CLUSTER_ID}", "--config={}", "--ignore-formatted"],
        [
            f"--cluster-id={CLUSTER_ID}",
            "-gc",
            "{}",
            "--add-scram",
            "SCRAM-SHA-256=[password=hunter2]",
        ],
        [f"-t{CLUSTER_ID}", "--conf", "{}", "--ignore"],
    ],
)
def test_format_in_all_its_spellings(node, tool, flags):
    flags = ["format", *(flag.format(node.config) for flag in flags)]
    result = behind(["format"], tool / "kafka-storage.sh", *flags)
    assert (result.returncode, result.stdout.splitlines()) == (7, flags)
    assert "hunter2" not in result.stderr
    wrong = [flag.replace(CLUSTER_ID, "-" + OTHER_CLUSTER_ID[1:]) for flag in flags]
    result = behind(["format"], tool / "kafka-storage.sh", *wrong)
    assert (result.returncode, result.stdout) == (125, "")
    # As a word of its own, Kafka takes such an id for a flag.
    rule = "meta.format-flags" if CLUSTER_ID in flags else "meta.cluster-id-mismatch"
    assert json.loads(result.stderr)["findings"][0]["rule"] == rule


def test_the_servers_overrides_are_judged(node, tool):
    start = (tool / "kafka-server-start", "-daemon", node.config)
    assert behind(["start"], *start, "--override", "num.io.threads=2").returncode == 7
    assert behind(["start"], *start, "--override", f"log.dirs={tool}/new").returncode == 125


@pytest.mark.parametrize(
    "switch", [["sudo", "-n", "-u", "{}"], ["sudo", "--user={}"], ["runuser", "-u", "{}", "--"]]
)
def test_a_command_must_run_as_the_services_user(node, tool, switch):
    for user, status in ((os.getuid(), 7), (1, 125)):
        words = [tool / switch[0], *(word.format(user) for word in switch[1:])]
        result = behind(["start"], *words, "kafka-server-start", node.config)
        assert result.returncode == status
        assert Answer(status, json.loads(result.stderr)).rules() == ["access.wrong-user"] * (
            status == 125
        )


def test_what_is_checked_is_what_runs(node, migrated, tool):
    start = (tool / "kafka-server-start", node.config)
    for gate, command in (
        (["start", "-c", migrated.config], start),
        (["start", "--override", "node.id=2"], start),
        (["start"], (tool / "kafka-storage.sh", "format", "-c", node.config)),
        (["start"], ("echo", "hello")),
        (["start"], ("sh", "-c", f"{start[0]} {start[1]}")),
        (["start", "-c", node.config], ("/nonexistent",)),
    ):
        result = behind(gate, *command)
        assert (result.returncode, result.stdout) == (125, ""), gate


def test_any_other_command_runs_as_given_and_its_signal_passes_through(node):
    assert behind(["start", "-c", node.config], "echo", "$HOME; *").stdout == "$HOME; *\n"
    command = [PROGRAM, "start", "-c", node.config, "--", "sh", "-c", "kill -PIPE $$"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == -13
