"""--host and --via, through a stand-in for ssh that behaves as the host's name says."""

import json
import os
import socket
from pathlib import Path

import pytest
from kafkalab import faults
from kafkalab.gate import PROGRAM, about, ask, ask_node, run
from kafkalab.images import FIXTURES

REACH = f"""#!/bin/sh
host=$1
shift
echo "$host $*" >>"$0.calls"
case $host in
  hangs) sleep 600 & echo $! >"$0.pid"; wait ;;
  babbles) echo "Welcome! The password is swordfish" ;;
  floods) exec yes ;;
  shouts) exec yes >&2 ;;
  is-down | {socket.gethostname()}) echo "ssh: connect to host $host: No route to host" >&2; exit 255 ;;
  bars) echo "$host: Permission denied (publickey,password)." >&2; exit 255 ;;
  typo) echo "ssh: Could not resolve hostname $host: Name or service not known" >&2; exit 255 ;;
  leaks) echo "ssl.key.password=swordfish" >&2; exit 2 ;;
  older) cat {FIXTURES}/stored/1.0/facts/broker1.json ;;
  reads) cat; exec {PROGRAM} "$@" ;;
  meets-*) touch "$0.$host"; until [ -e "$0.meets-a" ] && [ -e "$0.meets-b" ]; do sleep 0.05; done; exec {PROGRAM} "$@" ;;
  *) exec {PROGRAM} "$@" ;;
esac
"""


@pytest.fixture
def reach(tmp_path):
    script = tmp_path / "reach"
    script.write_text(REACH)
    script.chmod(0o755)
    return script


@pytest.fixture
def world(stage):
    return stage("kraft")


def hosts(reach, *entries):
    return [f"--via={reach} {{}}", *(f"--host={entry}" for entry in entries)]


def entries_of(world):
    return [f"{node.name}:{node.config}" for node in world.nodes]


def test_hosts_stand_for_facts_files(world, reach):
    broker = world.brokers[0]
    answer = ask_node(broker, "start", *hosts(reach, *entries_of(world)))
    assert (answer.status, answer.report["peers"]) == (0, 1)
    assert (
        f"{broker.name} inspect -o json -c {broker.config}\n" in Path(f"{reach}.calls").read_text()
    )
    faults.blank(broker)
    assert (
        "cluster.replaces-last-copy"
        in ask("cluster", "start", *hosts(reach, *entries_of(world))).rules()
    )


def test_the_default_is_ssh_and_sudo(node, tmp_path):
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >{tmp_path}/words\nexit 255\n')
    ssh.chmod(0o755)
    ask(
        "start",
        *about(node),
        "--host",
        "admin@kafka-2:/etc/k.properties",
        env={"PATH": str(tmp_path)},
    )
    expected = "-o BatchMode=yes admin@kafka-2 sudo -n kafka-preflight inspect -o json -c /etc/k.properties"
    assert (tmp_path / "words").read_text().splitlines() == expected.split()


def test_hosts_are_asked_at_the_same_time_and_get_no_input(world, reach):
    config = world.controllers[0].config
    entries = [f"{name}:{config}" for name in ("meets-a", "meets-b", "reads")]
    answer = ask(
        "start", *about(world.brokers[0]), *hosts(reach, *entries), input="the caller's input"
    )
    assert (answer.status, answer.report["peers"]) == (0, 1), answer


def test_each_failing_host_is_named_and_the_rest_are_judged(world, reach):
    expected = {
        "hangs": ("no answer in 6", True),
        "shouts": ("no answer in 6", True),
        "is-down": ("status 255: ssh: connect to host is-down: No route", True),
        "bars": ("Permission denied", False),
        "typo": ("Could not resolve", False),
        "babbles": ("not JSON", False),
        "floods": ("more than 64", False),
        "leaks": ("status 2", False),
        "lost:/no/such/file": ("/no/such/file: No such file", False),
    }
    faults.mkdir("lost+found")(world.brokers[0])
    answer = ask("cluster", "start", "--timeout=2", *hosts(reach, *expected, *entries_of(world)))
    assert answer.rules() == ["layout.foreign-directory"]
    found = {
        name: each
        for each in answer.findings("unknown")
        for name in (each["subject"], *each["also"])
    }
    assert found.keys() == expected.keys()
    for name, (words, retryable) in expected.items():
        assert (words in found[name]["message"], found[name]["retryable"]) == (
            True,
            retryable,
        ), found[name]
    assert "swordfish" not in json.dumps(answer.report)
    stat = Path(f"/proc/{Path(f'{reach}.pid').read_text().strip()}/stat")
    assert (
        not stat.exists() or ") Z" in stat.read_text()
    ), "what the command started must end with it"


def test_with_no_facts_at_all_the_cluster_is_unknown(reach):
    for options in ([], ["--nodes=1"], ["--rack=a"]):
        answer = ask("cluster", "restart", *hosts(reach, "is-down"), *options)
        assert (answer.status, answer.rules("unknown")) == (3, ["host.no-facts"])
    answer = ask("cluster", "stop", "--host=a", "--via=/no/such/program {}")
    assert "/no/such/program cannot be run" in answer.finding("host.no-facts")["message"]


def test_a_failed_host_may_be_the_one_that_is_to_stop(world, reach):
    options = hosts(reach, "is-down", entries_of(world)[0])
    for chosen in ("--nodes=7", "--rack=a"):
        answer = ask("cluster", "stop", *options, chosen)
        assert (answer.status != 0, "host.no-facts" in answer.rules("unknown")) == (True, True)


def test_an_older_program_is_named(reach):
    finding = ask("cluster", "rollback", *hosts(reach, "older")).finding("host.older-program")
    assert (finding["subject"], finding["level"], "1.0.0" in finding["message"]) == (
        "older",
        "warn",
        True,
    )


def test_the_nodes_own_name_does_no_harm(node, reach):
    answer = ask_node(node, "start", *hosts(reach, socket.gethostname(), f"alias:{node.config}"))
    assert (answer.status, answer.report["peers"]) == (0, 0)
    assert (
        ask_node(node, "start", *hosts(reach, f"{socket.gethostname()}:/another.properties")).status
        == 3
    )


@pytest.mark.parametrize(
    "entry",
    ["-oProxyCommand=x", "a b", "a;b", "$(a)", "`a`", "a|b", "a\nb", "a'b", "a*", "", ":/a", "a:22", "a:b/c", "{}",
     "../a", "a:/b c", "a:/b;c", "a:/$B", "a:/b\nc", "a:/b*", "a:/b'", "a:/~", "é", "a" * 300],
)  # fmt: skip
def test_an_entry_never_becomes_an_option_or_shell_syntax(reach, entry):
    result = run("cluster", "stop", f"--via={reach} {{}}", "--host=fine", "--host", entry)
    assert (result.returncode, "--host" in result.stderr) == (2, True), result.stderr
    assert not Path(f"{reach}.calls").exists()


def test_a_list_as_people_save_it(world, reach, tmp_path):
    listed = tmp_path / "hosts"
    first, second = entries_of(world)
    listed.write_text(f"\ufeff# ours\r\n\r\n  {first}  # rack a\r\n{first}\r\n{second}")
    assert len(ask("cluster", "start", *hosts(reach, f"@{listed}")).report["nodes"]) == 2
    assert len(Path(f"{reach}.calls").read_text().splitlines()) == 2
    for content, words in [
        (b"a\npassword=swordfish\n", f"{listed}:2: "),
        (b"# none\n", "no host"),
        ("a".encode("utf-16"), "UTF-16"),
    ]:
        listed.write_bytes(content)
        result = run("cluster", "start", *hosts(reach, f"@{listed}"))
        assert (result.returncode, words in result.stderr, "swordfish" in result.stderr) == (
            2,
            True,
            False,
        )


@pytest.mark.parametrize(
    ("words", "message"),
    [("cluster stop --host=a --via=ssh", "needs {}"), ("start --via={}", "needs --host"),
     ("inspect --via={}", "needs --host"), ("inspect --host=a --host=b -o json", "--output-file"),
     ("inspect --host=a --deep", "--deep is about this node")],
)  # fmt: skip
def test_wrong_calls(words, message):
    result = run(*words.split())
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_the_policy_holds_both_options(world, reach, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(f'[options]\nhost = {json.dumps(entries_of(world))}\nvia = "{reach} {{}}"\n')
    assert len(ask("cluster", "start", "--policy", policy).report["nodes"]) == 2
    broker = world.brokers[0]
    assert ask_node(broker, "start", "--policy", policy).report["peers"] == 1
    assert ask_node(broker, "inspect", "--policy", policy).report["config"]["path"] == str(
        broker.config
    )


def test_inspect_saves_the_facts(world, reach, tmp_path):
    folder = tmp_path / "facts"
    result = run("inspect", *hosts(reach, "is-down", *entries_of(world)), "--output-file", folder)
    assert (
        result.returncode,
        "no facts from is-down" in result.stderr,
        len(os.listdir(folder)),
    ) == (3, True, 2)
    answer = ask(
        "cluster", "start", folder, "--baseline", folder, *hosts(reach, *entries_of(world))
    )
    assert (answer.status, len(answer.report["nodes"])) == (0, 2)
    assert (
        f"Host {entries_of(world)[0]}\n" in run("inspect", *hosts(reach, *entries_of(world))).stdout
    )
    assert ask("inspect", *hosts(reach, entries_of(world)[0])).report["kind"] == "kafka"


def test_a_printed_command_keeps_the_hosts(world, reach):
    faults.blank(world.brokers[0])
    command = ask_node(world.brokers[0], "start", *hosts(reach, *entries_of(world))).finding(
        "meta.unformatted"
    )["command"]
    assert f"--host {entries_of(world)[0]}" in command
    assert f"--via '{reach} {{}}'" in command
