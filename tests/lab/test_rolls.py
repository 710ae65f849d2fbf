"""Whole clusters are rolled under acks=all load, and one broker dies at its start."""

import contextlib
import json
import socket
import subprocess

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.cluster import take_facts
from kafkalab.gate import ask
from kafkalab.playbooks import ROLLING_RESTART, play
from kafkalab.releases import K39, K44
from kafkalab.rolls.load import LACK_OF_REPLICAS
from kafkalab.rolls.manager import ServiceManager
from kafkalab.rolls.racks import RACKS, RackedCluster, rack_of
from kafkalab.sshd import Sshd, write_host_list
from kafkalab.world import TOPIC

# With -c, since all nodes share this machine.
LINE = (
    'kafka-preflight restart -c "$CONFIG" --host @hosts --wait 600 && systemctl restart kafka'
    ' && kafka-preflight ready -c "$CONFIG" --host @hosts --wait 600'
)


@pytest.fixture(params=[("kraft", K44), ("zk", K39)], ids=lambda pair: "{}-{}".format(*pair))
def cluster(request, tmp_path):
    mode, release = request.param
    with RackedCluster(tmp_path, release) as world:
        yield world.found(mode)


@contextlib.contextmanager
def port_taken(manager, victim):
    """Once the victim has stopped, when no gate is asked. It then dies late in its start."""
    with contextlib.ExitStack() as stack:

        def take(node):
            if node is victim:
                host, port = node.address.split(":")
                stack.enter_context(socket.create_server((host, int(port))))

        manager.before_launch = take
        yield
        manager.before_launch = lambda node: None


@contextlib.contextmanager
def bad_jvm_option(victim):
    victim.environment["KAFKA_OPTS"] = "-XX:+NoSuchOption"
    yield
    del victim.environment["KAFKA_OPTS"]


def names(waves):
    return [sorted(node.name for node in wave) for wave in waves]


def test_a_roll_by_the_line(cluster):
    def roll(nodes):
        for node in nodes:
            env = {"CONFIG": node.config, "LAB_NODE": node.name, "PATH": path}
            result = subprocess.run(
                ["sh", "-c", LINE], cwd=cluster.root, env=env, capture_output=True, text=True
            )
            print(node.name, result.stdout, result.stderr, sep="\n")
            if result.returncode != 0:
                break
            assert not rack_of(node) or "12 of 12 replicas in sync" in result.stdout
        return result

    with ServiceManager(cluster) as manager, Sshd(cluster.root / "ssh") as sshd:
        path = f"{manager.systemctl.parent}:{sshd.environment['PATH']}"
        write_host_list(cluster.root / "hosts", cluster.nodes)
        load = cluster.begin_load()
        victim = cluster.brokers[3]
        place = cluster.nodes.index(victim)

        with port_taken(manager, victim):
            result = roll(cluster.nodes)
            assert manager.take_waves() == [[node] for node in cluster.nodes[: place + 1]]
            assert (result.returncode, "ready.not-running" in result.stdout) == (1, True)
            assert "Address already in use" in cluster.running[victim.name].log()

        assert roll(cluster.nodes[place:]).returncode == 0
        assert manager.take_waves() == [[node] for node in cluster.nodes[place:]]
        load.assert_unharmed()


def test_a_roll_by_the_playbook_in_batches(cluster):
    plan = ask("cluster", "restart", take_facts(cluster))
    assert plan.status == 0, plan
    by_id = {
        f"zk{node.id}" if node in cluster.ensemble else str(node.id): node for node in cluster.nodes
    }
    batches = [[by_id[each] for each in batch] for batch in plan.report["batches"]]
    print("planned:", names(batches))
    of_brokers = [brokers for batch in batches if (brokers := [n for n in batch if rack_of(n)])]
    assert sorted(names(of_brokers)) == names(map(cluster.rack, RACKS))
    victim = of_brokers[1][0]
    place = next(n for n, batch in enumerate(batches) if victim in batch)

    with ServiceManager(cluster) as manager:
        variables = {**manager.playbook_variables, "preflight_batches": True}
        load = cluster.begin_load()

        with bad_jvm_option(victim):
            result = play(cluster, ROLLING_RESTART, **variables)
        print(result.stdout)
        assert names(manager.take_waves()) == names(batches[: place + 1])
        assert (result.returncode, "ready.not-running" in result.stdout) == (2, True)
        assert variables["preflight_progress"].exists()

        result = play(cluster, ROLLING_RESTART, **variables)
        print(result.stdout)
        assert (result.returncode, names(manager.take_waves())) == (0, names(batches[place:]))
        assert not variables["preflight_progress"].exists()
        load.assert_unharmed()


def test_the_load_notices_what_the_gate_refuses(cluster):
    def stopping(*options):
        return ask("cluster", "stop", take_facts(cluster), *options)

    load = cluster.begin_load()
    first, second = cluster.rack("a"), cluster.rack("b")
    assert stopping("--rack", "a").status == 0
    assert set(stopping("--nodes", f"{first[0].id},{second[0].id}").rules()) == {
        "replica.below-min-isr"
    }
    cluster.stop(*first)
    load.await_writes(500)
    assert not LACK_OF_REPLICAS & set(load.fates())

    assert set(stopping("--rack", "b").rules()) == {"replica.below-min-isr"}
    cluster.stop(*second)
    wait_until(lambda: LACK_OF_REPLICAS & set(load.fates()), "a write that fails")

    cluster.start(*first, *second)
    wait_until(cluster.in_sync, "the replicas")
    load.finish()
    assert load.lost() == 0
    wait_until(lambda: kafka("trim", cluster.addresses, TOPIC, 0, 10), "the loss of ten records")
    assert 0 < load.lost() <= 10


def test_the_playbook_carries_an_upgrade(tmp_path):
    def installation(node):
        return node.home / "kafka"

    def run_what_is_installed(node):
        node.release = {K39.home: K39, K44.home: K44}[installation(node).readlink()]

    link = {"src": str(K44.home), "dest": "{{ preflight_config | dirname }}/kafka", "state": "link"}
    tasks = tmp_path / "switch.yml"
    tasks.write_text(json.dumps([{"ansible.builtin.file": link | {"follow": False}}]))

    with RackedCluster(tmp_path, K39) as cluster, ServiceManager(cluster) as manager:
        cluster.found("combined", brokers=3)
        for node in cluster.nodes:
            installation(node).symlink_to(K39.home)
        manager.before_launch = run_what_is_installed
        load = cluster.begin_load()
        variables = manager.playbook_variables | {
            "preflight_upgrade_to": K44.home,
            "preflight_upgrade_tasks": tasks,
        }

        # Kafka 3.9 starts with segments this small, and 4.4 does not.
        last = cluster.nodes[-1].set({"log.segment.bytes": 65536})
        result = play(cluster, ROLLING_RESTART, **variables)
        print(result.stdout)
        assert (result.returncode, manager.take_waves()) == (2, [[n] for n in cluster.nodes[:-1]])
        assert "config.invalid-value" in result.stdout
        assert installation(last).readlink() == K39.home

        last.set({"log.segment.bytes": 1 << 20})
        result = play(cluster, ROLLING_RESTART, **variables)
        print(result.stdout)
        assert (result.returncode, manager.take_waves()) == (0, [[last]])
        for node in cluster.nodes:
            assert f"Kafka version: {K44}" in cluster.running[node.name].log()
        load.assert_unharmed()
