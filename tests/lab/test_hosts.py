"""--host through a real sshd."""

import json
import socket
import time
from pathlib import Path

import pytest
from kafkalab import faults
from kafkalab.client import wait_until
from kafkalab.cluster import take_facts
from kafkalab.gate import ask, ask_node, run
from kafkalab.images import Image
from kafkalab.releases import K39
from kafkalab.sshd import Sshd, entry, free_port, write_host_list

pytestmark = pytest.mark.short

COMMANDS = {
    # It prints nothing, and ends when its reader has gone.
    "hangs": "exec tail -f /dev/null",
    "garbage": "head -c 5000 /dev/urandom",
    "floods": "exec yes",
    "chatters": 'echo Welcome; eval "$SSH_ORIGINAL_COMMAND"',
    "breaks-off": 'eval "$SSH_ORIGINAL_COMMAND" | head -c 500',
    "lacks-it": "exec /nowhere/kafka-preflight",
}
BAD_HOSTS = (*COMMANDS, "mute", "down", "nobody@stranger")
TIMEOUT = 2


@pytest.fixture
def world(tmp_path):
    return Image("migrated").unpack(tmp_path, K39)


@pytest.fixture
def hosts(world):
    return write_host_list(world.root / "hosts", world.nodes)


@pytest.fixture
def sshd(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        ports = {"mute": mute.getsockname()[1], "down": free_port()}
        with Sshd(tmp_path / "ssh", COMMANDS, ports) as server:
            yield server


def blockers(answer):
    found = answer.findings("refuse") + answer.findings("unknown")
    return answer.status, sorted((each["rule"], each["node"], each["subject"]) for each in found)


def clients_of(sshd):
    def command_line(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    lines = map(command_line, Path("/proc").glob("[0-9]*/cmdline"))
    return [line for line in lines if bytes(sshd.client_config) in line]


def test_hosts_are_judged_as_their_files_are(world, hosts, sshd):
    assert ask("cluster", "rollback", "--host", hosts, env=sshd.environment).status == 0
    assert sshd.logins() == len(world.nodes)
    faults.meta_version(1)(world.brokers[0])
    answer = ask("cluster", "rollback", "--host", hosts, "--via", sshd.via)
    assert answer.rules() == ["meta.version-blocks-rollback"]
    assert blockers(answer) == blockers(ask("cluster", "rollback", take_facts(world)))


def test_hosts_stand_for_peers(world, hosts, sshd):
    broker = world.brokers[0]
    faults.blank(broker)
    answer = ask_node(broker, "format", "--host", hosts, "--via", sshd.via)
    assert blockers(answer) == blockers(ask_node(broker, "format", "--peer", take_facts(world)))
    assert (answer.status, ask_node(broker, "format").status) == (1, 3)


def test_bad_hosts_are_unknown_and_the_rest_are_judged(world, hosts, sshd):
    broker = world.brokers[0]
    faults.meta_version(1)(broker)
    bad = [entry(broker, host) for host in BAD_HOSTS]
    options = [word for each in (*bad, hosts) for word in ("--host", each)]
    began = time.monotonic()
    answer = ask("cluster", "rollback", *options, "--timeout", TIMEOUT, env=sshd.environment)
    # Two of them hang, side by side.
    assert 3 * TIMEOUT <= time.monotonic() - began < 6 * TIMEOUT
    assert (answer.status, answer.rules()) == (1, ["meta.version-blocks-rollback"])
    unknown = answer.findings("unknown")
    assert {each["rule"] for each in unknown} == {"host.no-facts"}
    said = {name: each["message"] for each in unknown for name in (each["subject"], *each["also"])}
    assert sorted(said) == sorted(bad)
    for host, why in (
        ("hangs", "no answer"),
        ("mute", "no answer"),
        ("down", "Connection refused"),
        ("nobody@stranger", "Permission denied"),
        ("lacks-it", "not found"),
    ):
        assert why in said[entry(broker, host)]
    wait_until(lambda: not clients_of(sshd), "the end of each ssh", 5)


def test_one_bad_host_is_no_go(hosts, sshd):
    answer = ask("cluster", "rollback", "--host", hosts, "--host", "garbage", "--via", sshd.via)
    assert (answer.status, answer.rules("unknown")) == (3, ["host.no-facts"])


def test_inspect_saves_the_facts_of_each_host(world, hosts, sshd):
    def save(folder, *options):
        options = ("--host", hosts, *options, "--via", sshd.via, "--output-file", folder)
        folder.mkdir()
        status = run("inspect", *options).returncode
        return status, len([json.loads(path.read_text()) for path in folder.iterdir()])

    assert save(world.root / "all") == (0, len(world.nodes))
    assert save(world.root / "some", "--host", "garbage") == (3, len(world.nodes))
    assert ask("cluster", "rollback", world.root / "some").status == 0
