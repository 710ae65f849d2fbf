"""What real ZooKeeper servers show of limits and digests, beyond one start of a stopped node."""

import contextlib
import shutil
import threading

import pytest
from kafkalab import damage as d
from kafkalab import ensemble
from kafkalab.client import wait_until
from kafkalab.gate import ask, ask_node
from kafkalab.nodes import ZooKeeperNode
from kafkalab.releases import K39, ZK35, ZK38, ZK39
from kafkalab.remedies import staged
from kafkalab.servers import ServerFailed
from kafkalab.world import World

LIMIT = "zookeeper.jute-maxbuffer"
OF_LOSS = {"zookeeper.lost-transactions", "zookeeper.digest-mismatch"}


@pytest.mark.parametrize(
    "title", ["large-transaction", "large-znode", "limit-overflows", "limit-doubles-not-on-3.4.14"]
)
def test_diagnose_names_the_limit(title):
    with staged(f"start/zookeeper/{title}").stage(K39) as world:
        node = world.subject
        assert ask_node(node, "start").rules() == [LIMIT]
        with pytest.raises(ServerFailed):
            world.start(node)
        log = world.running[node.name].log_path
        symptoms = ask("diagnose", log, "-c", node.config, *node.gate_options).report["symptoms"]
    assert [(each["rule"], each["still_there"]) for each in symptoms] == [(LIMIT, True)]


def test_the_options_of_a_running_server_count():
    with staged("start/zookeeper/large-transaction-and-a-raised-limit").stage(K39) as world:
        node = world.subject
        world.start(node)
        service = ask("inspect", "-c", node.config).report["service"]
    assert service["java_properties"] == {"jute.maxbuffer": "4000000"}
    assert service["zookeeper_version"] == ZK38


@contextlib.contextmanager
def steady_writes(servers):
    """They go on through every stop, so snapshots are fuzzy and kills leave torn ends."""
    done = threading.Event()
    with ensemble.Churn(*servers) as client:

        def write():
            while not done.is_set():
                client.write(20)

        writer = threading.Thread(target=write, daemon=True)
        writer.start()
        yield
        done.set()
        writer.join(60)


def findings_of_loss(node):
    return [f for f in ask_node(node, "start").report["findings"] if f["rule"] in OF_LOSS]


def from_each_snapshot(node, scratch):
    """Yields a copy of the stopped server, again and again with one snapshot fewer."""
    copy = ZooKeeperNode(node.world, scratch, node.id).join([1, 2, 3])
    shutil.rmtree(copy.home, ignore_errors=True)
    shutil.copytree(node.data, copy.data)
    shutil.copytree(node.txn, copy.txn)
    for snapshot in reversed(d.zookeeper_files(copy, "snapshot")):
        yield copy
        snapshot.unlink()


@pytest.mark.parametrize(
    ("first", "then", "settings"),
    [(ZK38, ZK38, {}), (ZK35, ZK39, {}), (ZK38, ZK38, {"digest.enabled": "false"})],
    ids=["one-release", "upgrade-from-3.5", "digests-off-for-a-while"],
)
def test_a_healthy_ensemble_shows_no_loss(first, then, settings, tmp_path):
    with World(tmp_path, K39) as world:
        servers = [ZooKeeperNode(world, f"zookeeper{n}", n).join([1, 2, 3]) for n in (1, 2, 3)]
        for node in servers:
            ensemble.run_as(node, first)
            node.set({"snapCount": 200, "forceSync": "no", "extendedTypesEnabled": "true"})
            node.set(settings).data.mkdir()
            (node.data / "myid").write_text(f"{node.id}\n")
        ensemble.start(world, *servers)
        with steady_writes(servers):
            for turn, node in enumerate(reversed(servers * 3)):
                before = len(d.zookeeper_files(node, "snapshot"))
                wait_until(
                    lambda n=node, b=before: len(d.zookeeper_files(n, "snapshot")) > b + 1, "writes"
                )
                (world.kill if turn % 2 else world.stop)(node)
                assert not findings_of_loss(node)
                if turn == 7:
                    # It is sent a snapshot.
                    shutil.rmtree(node.data / "version-2")
                    shutil.rmtree(node.txn / "version-2")
                ensemble.run_as(node, then)
                node.set(dict.fromkeys(settings))
                world.launch(node)
                wait_until(lambda: all(map(ensemble.serves, servers)), "the ensemble")
        world.kill_all()
        logs = [path.name for node in servers for path in d.zookeeper_files(node, "log")]
        assert any(name.endswith("00000001") and name != "log.100000001" for name in logs)
        for node in servers:
            assert not findings_of_loss(node)
            for copy in from_each_snapshot(node, "copy"):
                # Before a snapshot that the leader sent, the logs do have a gap.
                found = findings_of_loss(copy)
                assert not [each for each in found if "digest" in each["message"]], found
                if found:
                    break
