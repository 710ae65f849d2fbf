"""--state: what a node remembers between its starts, and when it may forget."""

import json
import shutil
import stat

import pytest
from kafkalab import damage, faults
from kafkalab.gate import about, ask_node, run


@pytest.fixture
def state(tmp_path):
    return tmp_path / "kafka-preflight" / "kafka" / "state.json"


@pytest.fixture
def boot(state):
    return lambda node, *options: ask_node(node, "start", "--boot", "--state", state, *options)


def restore_a_snapshot(node):
    """The newest segment goes, with every checkpoint that would give it away."""
    for path in node.partition().glob("*"):
        if path.stem.isdigit() and int(path.stem) >= 200:
            path.unlink()
    for name in ("recovery-point-offset-checkpoint", "replication-offset-checkpoint"):
        (node.partition().parent / name).write_text("0\n0\n")


def drop_a_directory(node):
    node.use_dirs(node.dirs[0])


def swap_a_disk(node):
    shutil.rmtree(node.dirs[1])
    node.dirs[1].mkdir()


def test_the_first_run_writes_a_facts_file_that_the_services_user_can_read(node, state):
    assert run("start", *about(node), "--state", state, umask=0o077).returncode == 0
    assert stat.S_IMODE(state.stat().st_mode) == 0o644
    assert stat.S_IMODE(state.parent.stat().st_mode) == 0o755
    assert "replica.rolled-back" in ask_node(node, "start", "--baseline", state).report["passed"]


@pytest.mark.parametrize("mishap", [restore_a_snapshot, drop_a_directory, swap_a_disk])
def test_a_loss_blocks_every_try_until_it_is_waived_once(stage, state, boot, mishap):
    node = stage("combined", dirs=2).brokers[0]
    assert boot(node).status == 0
    before = state.read_bytes()
    mishap(node)
    for _ in range(2):
        answer = boot(node)
        assert answer.status == 1, answer
        assert state.read_bytes() == before
    waivers = [word for rule in set(answer.rules()) for word in ("--waive", rule)]
    assert boot(node, *waivers).status == 0
    assert state.read_bytes() != before


@pytest.mark.parametrize(
    ("mishap", "rule"),
    [
        (restore_a_snapshot, "replica.rolled-back"),
        (drop_a_directory, "layout.dir-dropped"),
        (swap_a_disk, "layout.dir-emptied"),
    ],
)
def test_a_zookeeper_mode_broker_shows_no_last_copy_so_its_boot_only_warns(
    stage, state, boot, mishap, rule
):
    node = stage("zk", dirs=2).brokers[0]
    assert boot(node).status == 0
    mishap(node)
    answer = boot(node)
    assert answer.status == 0
    assert rule in answer.rules("warn")
    answer = ask_node(node, "start", "--state", state)
    assert rule in answer.rules() + answer.rules("unknown")


def test_the_start_after_a_waived_one_needs_no_waiver(node, boot):
    assert boot(node).status == 0
    restore_a_snapshot(node)
    assert "a waiver for each loss" in boot(node).finding("replica.rolled-back")["remedy"]
    assert boot(node, "--waive", "replica.rolled-back").status == 0
    assert boot(node).status == 0


def test_only_one_family_cannot_make_it_forget(node, state, boot):
    assert boot(node).status == 0
    before = state.read_bytes()
    restore_a_snapshot(node)
    assert boot(node, "--only", "space").status == 0
    assert state.read_bytes() == before


def test_a_restored_zookeeper_server_is_blocked(stage, boot):
    server = stage("zk").zookeeper
    assert boot(server).status == 0
    log = damage.zookeeper_files(server, "log")[-1]
    with log.open("r+b") as file:
        file.truncate(damage.transactions(log)[-1][0])
    assert boot(server).rules() == ["zookeeper.rolled-back"]


def test_a_changed_config_is_no_finding(node, boot):
    assert boot(node).status == 0
    faults.setting({"min.insync.replicas": "2"})(node)
    assert "config.changed" not in boot(node).rules("warn")


@pytest.mark.parametrize("content", ["", "{", "log.dirs=/data\n"])
def test_a_file_that_is_no_state_is_named_and_kept(node, state, boot, content):
    state.parent.mkdir(parents=True)
    state.write_text(content)
    answer = ask_node(node, "start", "--state", state)
    assert (answer.status, answer.finding("state.unusable")["subject"]) == (3, str(state))
    assert boot(node).status == 0
    assert state.read_text() == content


def test_a_state_that_cannot_be_written_warns(node):
    answer = ask_node(node, "start", "--state", "/proc/kafka-preflight/state.json")
    assert answer.status == 0
    assert "was not saved" in answer.finding("state.unusable")["message"]


def test_it_follows_a_running_node(node, state):
    assert ask_node(node, "start", "--state", state).status == 0
    faults.hold_lock(node)
    before = json.loads(state.read_text())["taken_at_ms"]
    ask_node(node, "restart", "--state", state)
    assert json.loads(state.read_text())["taken_at_ms"] > before


def test_it_takes_the_place_of_a_baseline(node, state):
    assert run("start", *about(node), "--state", state).returncode == 0
    result = run("start", *about(node), "--state", state, "--baseline", state)
    assert result.returncode == 2
    assert "leave out --baseline" in result.stderr
