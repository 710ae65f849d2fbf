"""Tiered storage. Each refusal is first ignored, to show the harm, and then its remedy followed."""

import shutil

import pytest
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.gate import about, ask_node, run
from kafkalab.releases import K37, K39, K43
from kafkalab.servers import ServerFailed
from kafkalab.tiered import remedies
from kafkalab.tiered.site import (
    ARCHIVE,
    EPOCHS,
    FLAG,
    LISTENER,
    METADATA_TOPIC,
    ORDERS,
    Site,
    seeded,
)
from kafkalab.world import RECORDS

SHAPES = [(K39, "zookeeper"), (K39, "combined"), (K43, "combined")]


@pytest.fixture(scope="module", params=SHAPES, ids=lambda shape: "-".join(map(str, shape)))
def lab(request):
    with seeded(*request.param) as cluster:
        yield cluster


def refusal(site, rule, *options, **which):
    answer = site.ask("start", *options, **which)
    assert set(answer.rules()) == {rule}, answer
    return answer.finding(rule)


def assert_go(site, *options, **which):
    answer = site.ask("start", *options, **which)
    assert answer.status == 0, answer


def assert_exits(site, logged):
    with pytest.raises(ServerFailed, match="fails"):
        site.start(*site.nodes)
    wait_until(lambda: logged in site.running[site.broker.name].log(), logged, 20)


def assert_no_remote_reads(site, logged):
    """From Kafka 4 the broker stops for it. Before, it runs without its remote segments."""
    site.start(*(node for node in site.nodes if node is not site.broker))
    server = site.launch(site.broker)
    wait_until(lambda: logged in server.log(), logged)
    if site.release.line >= (4, 0):
        wait_until(lambda: "Stopping the server as it failed" in server.log(), "the broker's stop")
    else:
        server.wait_for()
        assert site.read(ARCHIVE) == 0


def about_tiering(answer):
    """The lab's disks and limits get warnings of their own."""
    families = ("tiered.", "log.", "layout.", "replica.", "space.retention", "config.")
    return [each for each in answer.report["findings"] if each["rule"].startswith(families)]


def test_a_healthy_broker_gets_a_quiet_go(lab):
    with lab.site() as site:
        baseline = site.root / "baseline.json"
        baseline.write_text(run("inspect", *about(site.broker), "-o", "json").stdout)
        for answer in (site.ask("start", "--deep"), ask_node(site.broker, "start")):
            assert (answer.status, about_tiering(answer)) == (0, []), answer
        assert "tiered.epochs-lost" in answer.report["passed"]
        site.assert_whole()
        # More goes to remote storage, and the oldest remote records are deleted on purpose.
        kafka("produce", site.broker.address, ARCHIVE, 0, RECORDS, 10)
        kafka("trim", site.broker.address, ORDERS, 0, 50)
        assert not [each for each in site.ask("restart").rules() if each.startswith("tiered.")]
        for end in (site.stop, site.kill):
            site.start(site.broker)
            end(site.broker)
            answer = site.ask("start", "--deep", "--baseline", baseline)
            assert not [each for each in about_tiering(answer) if each["level"] != "note"], answer


EPOCH_FAULTS = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_text(""),
    "only-the-last": lambda path: path.write_text(f"0\n1\n{path.read_text().splitlines()[-1]}\n"),
}


@pytest.mark.parametrize("fault", EPOCH_FAULTS)
def test_lost_leader_epochs(lab, fault):
    def damage(site):
        for topic in (ORDERS, ARCHIVE):
            EPOCH_FAULTS[fault](site.broker.partition(f"{topic}-0") / EPOCHS)

    with lab.site() as site:
        damage(site)
        assert refusal(site, "tiered.epochs-lost")["irreversible"]
        # Alone, a ZooKeeper-mode broker cannot tell which topics are tiered.
        assert ask_node(site.broker, "start").status == (3 if site.zookeeper else 1)
        site.start(*site.nodes)
        for topic in (ORDERS, ARCHIVE):
            site.await_deletion(topic)
    with lab.site() as site:
        checkpoint = site.broker.partition() / EPOCHS
        before = checkpoint.read_text().splitlines()[2:]
        damage(site)
        for finding in site.ask().findings("refuse"):
            topic = finding["subject"].split("/")[-2].removesuffix("-0")
            remedies.restore_epochs(site, finding, topic)
        assert_go(site)
        site.assert_whole()
        # The last of them is of records that are only local.
        assert checkpoint.read_text().splitlines()[2:4] == before


def test_malformed_checkpoints(lab):
    with lab.site() as site:
        (site.broker.partition() / EPOCHS).write_bytes(bytes(20))
        log_starts = site.broker.dirs[0] / "log-start-offset-checkpoint"
        log_starts.write_bytes(bytes(20))
        found = {each["subject"].split("/")[-1]: each for each in site.ask().findings("refuse")}
        assert set(found) == {EPOCHS, log_starts.name}
        remedies.restore_epochs(site, found[EPOCHS], ORDERS)
        assert found[log_starts.name]["remedy"].startswith("Move the file aside")
        log_starts.unlink()
        assert_go(site)
        site.assert_whole()


def remove_segments(partition):
    for path in partition.glob("0*"):
        path.unlink()


@pytest.mark.parametrize(
    ("lose", "rule"),
    [(shutil.rmtree, "replica.missing"), (remove_segments, "tiered.epochs-lost")],
    ids=["directory", "segments"],
)
def test_a_lost_replica_is_made_anew_from_remote_storage(lab, lose, rule):
    with lab.site() as site:
        lose(site.broker.partition(f"{ARCHIVE}-0"))
        refusal(site, rule)
        site.start(*site.nodes)
        site.await_deletion(ARCHIVE)
    with lab.site() as site:
        lose(site.broker.partition(f"{ARCHIVE}-0"))
        remedies.make_anew(site, refusal(site, rule), ARCHIVE)
        assert_go(site)
        site.assert_whole()


def test_a_damaged_segment_comes_back_from_remote_storage(lab):
    with lab.site() as site:
        segment = site.broker.partition() / f"{100:020}.log"
        with segment.open("r+b") as file:
            file.seek(5000)
            file.write(bytes(200))
        for name in (".kafka_cleanshutdown", "recovery-point-offset-checkpoint"):
            (site.broker.dirs[0] / name).unlink()
        remedies.restore_segment(site, refusal(site, "log.records-dropped"), ORDERS)
        assert_go(site)
        site.assert_whole()


def test_lost_remote_metadata(lab):
    with lab.site() as site:
        lost = sorted(site.broker.dirs[0].glob("__remote_log_metadata-*"))
        for path in lost:
            shutil.rmtree(path)
        assert "lists the remote segments" in refusal(site, "replica.missing")["remedy"]
        site.start(*site.nodes)
        site.running[site.broker.name].wait_for(f"logStartOffset: {RECORDS} for .*{ARCHIVE}-0")
        assert site.read(ARCHIVE) == 0


def test_tiering_switched_off(lab):
    with lab.site() as site:
        site.broker.set({FLAG: None})
        assert f"set {FLAG}=true" in refusal(site, "tiered.switched-off")["remedy"]
        if site.zookeeper:
            assert "tiered.switched-off" in ask_node(site.broker, "start").rules("warn")
            assert_exits(site, "You have to delete all topics with the property")
        else:
            site.start(site.broker)
            assert (site.read(ORDERS), site.read(ARCHIVE)) == (200, 0)


def test_a_downgrade_below_tiered_storage(lab):
    with lab.site() as site:
        assert "tiered.switched-off" in site.ask("upgrade", "--to", "3.5").rules()


CONFIG_FAULTS = {
    "no-plug-in": ({"remote.log.storage.manager.class.name": None}, "NullPointerException"),
    "unknown-listener": ({LISTENER: "INTERNAL"}, "Should be set as a listener name"),
    "local-bytes": (
        {"log.retention.bytes": 1 << 20, "log.local.retention.bytes": -1},
        "Value must not be -1",
    ),
    "local-time": ({"log.local.retention.ms": 169 * 3_600_000}, "Value must not be more than"),
}


@pytest.mark.parametrize("fault", CONFIG_FAULTS)
def test_a_config_on_which_the_broker_exits(lab, fault):
    settings, logged = CONFIG_FAULTS[fault]
    with lab.site() as site:
        site.broker.set(settings)
        refusal(site, "tiered.unusable-config")
        assert_exits(site, logged)


def test_no_way_to_the_remote_metadata(lab):
    with lab.site() as site:
        site.broker.set({LISTENER: None})
        refusal(site, "tiered.unusable-config")
        assert_no_remote_reads(site, "error while initializing topic-based RLMM resources")
    with lab.site() as site:
        servers = "rlmm.config.remote.log.metadata.common.client.bootstrap.servers"
        site.broker.set({LISTENER: None, servers: site.broker.address})
        assert_go(site)
        site.assert_whole()


def test_another_number_of_metadata_partitions(lab):
    with lab.site() as site:
        site.broker.set({f"{METADATA_TOPIC}.num.partitions": None})
        refusal(site, "tiered.unusable-metadata-topic")
        assert_no_remote_reads(site, "is not same as the expected partition count")


def add_foreign_file(cache):
    (cache / "notes.txt").touch()


def add_cut_index(cache):
    for ending, size in (("index", 13), ("timeindex", 0), ("txnindex", 0)):
        (cache / f"0_AAAAAAAAAAAAAAAAAAAAAg.{ending}").write_bytes(b"\1" * size)


@pytest.mark.parametrize("damage", [add_foreign_file, add_cut_index])
def test_a_bad_index_cache(lab, damage):
    with lab.site() as site:
        damage(site.broker.dirs[0] / "remote-log-index-cache")
        refusal(site, "tiered.bad-index-cache")
        assert_exits(site, "RemoteIndexCache.init")
    with lab.site() as site:
        damage(site.broker.dirs[0] / "remote-log-index-cache")
        remedies.move_out(site, refusal(site, "tiered.bad-index-cache"))
        assert_go(site)
        site.assert_whole()


@pytest.mark.parametrize("release", [K37, K39], ids=str)
def test_several_log_dirs(tmp_path, release):
    with Site(tmp_path, release, "zookeeper", 1) as site:
        site.broker.use_dirs(*site.broker.dirs, site.broker.home / "data1")
        refused = ask_node(site.broker, "start").rules()
        if release == K37:
            assert refused == ["tiered.unusable-config"]
            assert_exits(site, "are not supported when remote log storage is enabled")
        else:
            assert refused == []
            site.seed()
            site.assert_whole()


@pytest.fixture(scope="module")
def pair():
    with seeded(K39, "kraft", 2) as cluster:
        yield cluster


def hand_over(site, follower):
    site.start(follower)
    site.await_sync()
    site.stop(site.broker)


def test_a_follower_without_its_epochs(pair):
    def damage(site):
        """The follower has left the ISR, and its leader runs."""
        site.start(*site.nodes)
        site.await_sync()
        site.stop(site.brokers[1])
        for topic in (ORDERS, ARCHIVE):
            (site.brokers[1].partition(f"{topic}-0") / EPOCHS).unlink()
        return site.brokers[1]

    with pair.site() as site:
        follower = damage(site)
        refusal(site, "tiered.epochs-lost", node=follower)
        hand_over(site, follower)
        site.await_deletion(ARCHIVE)
    with pair.site() as site:
        follower = damage(site)
        for finding in site.ask(node=follower).findings("refuse"):
            remedies.move_out(site, finding)
        assert_go(site, node=follower)
        hand_over(site, follower)
        site.assert_whole(follower)
        site.stop(follower)
        assert "tiered.epochs-lost" in site.ask(node=follower).report["passed"]


def test_a_leader_without_tiering_costs_the_remote_segments(pair):
    with pair.site() as site:
        site.broker.set({FLAG: None})
        assert refusal(site, "tiered.switched-off")["irreversible"]
        site.start(*site.controllers, site.broker)
        hand_over(site, site.brokers[1])
        site.await_deletion(ARCHIVE)
