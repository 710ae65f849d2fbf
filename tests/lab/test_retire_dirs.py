"""What Kafka does when a directory leaves log.dirs, and what the gates say before and after."""

import re
import shutil
import time

import pytest
from kafkalab.client import wait_until
from kafkalab.cluster import take_facts
from kafkalab.gate import ask_node
from kafkalab.histories.disks import log_of, records_in
from kafkalab.releases import K39, K43, K44
from kafkalab.retirement.yard import Yard, assert_refused, reassignment
from kafkalab.servers import ServerFailed

LAST_COPY, MISSING = "retire.last-copy", "replica.missing"
CORDON, OUTSIDE = "cordoned.log.dirs", "layout.cordon-outside-log-dirs"
DAY_MS = 86_400_000


def one_broker(yard, settings=None):
    broker = yard.add_broker().set(settings or {})
    yard.found()
    return broker


def fill_both_directories(yard, broker):
    """Gives the directory of the topic "doomed". The other one has "kept", and the metadata log."""
    yard.create("kept", [broker])
    yard.create("doomed", [broker])
    assert [yard.dir_of(broker, topic) for topic in ("kept", "doomed")] == broker.dirs
    return broker.dirs[1]


def assert_exits(yard, broker, words):
    server = yard.launch(broker)
    with pytest.raises(ServerFailed, match="fails"):
        server.wait_for(seconds=yard.start_seconds)
    wait_until(lambda: words in server.log(), words, 20)
    yard.kill(broker)


def settings_of(yard, topic):
    text = yard.sh(
        f'kafka-configs.sh --bootstrap-server "$BROKER" --describe --all --topic {topic}'
    )
    return dict(re.findall(r"^ +(\S+)=(\S*)", text, re.MULTILINE))


def start_on_an_empty_replica(yard, broker, topic):
    yard.start(broker)
    wait_until(lambda: yard.copies(broker, topic), "the empty replica")
    if yard.release == K39 and not yard.zookeeper:
        yard.ledger.write("kept")
        time.sleep(5)
        # Mostly, but not always, it leads the empty replica only after a second restart.
        if yard.state(topic).leader == -1:
            yard.restart(broker)
    yard.ledger.assert_restarted_at_zero(topic)


@pytest.mark.parametrize(
    ("release", "zookeeper"), [(K43, False), (K39, False), (K39, True)], ids=str
)
def test_a_dropped_directory_takes_a_sole_replica_with_it(release, zookeeper, tmp_path):
    with Yard(tmp_path, release, zookeeper) as yard:
        broker = one_broker(yard)
        dirs, folder = broker.dirs, fill_both_directories(yard, broker)
        question = ("retire", "--log-dir", folder)
        assert assert_refused(yard.gate(broker, *question), LAST_COPY)["irreversible"]
        alone = ask_node(broker, *question)
        if zookeeper:
            assert (alone.status, alone.rules("unknown")) == (3, ["retire.unknown-state"]), alone
        else:
            assert_refused(alone, LAST_COPY)
        baseline = take_facts(yard).rename(tmp_path / "baseline")
        yard.stop(broker)
        yard.await_absence(broker)
        assert_refused(yard.gate(broker, *question), LAST_COPY)

        yard.drop(broker, folder)
        assert_refused(yard.gate(broker, "start"), MISSING)
        assert "layout.dir-dropped" in ask_node(broker, "start", "--baseline", baseline).rules()
        alone = ask_node(broker, "start")
        if zookeeper:
            # Only ZooKeeper knows what the broker should have.
            assert (alone.status, MISSING in alone.gaps()) == (0, True), alone
        else:
            assert_refused(alone, MISSING)
        start_on_an_empty_replica(yard, broker, "doomed")
        assert yard.dir_of(broker, "doomed") != folder

        yard.stop(broker)
        yard.await_absence(broker)
        empty_copy = broker.partition("doomed-0")
        broker.use_dirs(*dirs)
        assert_refused(yard.gate(broker, "start"), "layout.duplicate-partition")
        assert_refused(ask_node(broker, "start"), "layout.duplicate-partition")
        assert_exits(yard, broker, "Duplicate log directories")

        # With it goes the one record that it has taken.
        shutil.move(empty_copy, tmp_path / "moved-out")
        yard.ledger.acknowledged["doomed"].pop()
        yard.await_absence(broker)
        yard.go(broker, "start")
        yard.start(broker)
        yard.ledger.assert_whole()


@pytest.mark.parametrize("release", [K43, K39], ids=str)
def test_the_source_of_a_move_is_dropped(release, tmp_path):
    with Yard(tmp_path, release) as yard:
        # One batch a fetch, so that the throttle stops the copy midway.
        broker = one_broker(yard, {"replica.fetch.max.bytes": 100})
        source, target = fill_both_directories(yard, broker), broker.dirs[0]
        yard.ledger.write("doomed", count=50)
        yard.sh(reassignment({"doomed": {broker: target}}, "--replica-alter-log-dirs-throttle 1"))
        (future,) = wait_until(lambda: yard.copies(broker, "doomed", ".*-future"), "the move")
        wait_until(lambda: log_of(future), "the first batch")
        for folder in (source, target):
            answer = yard.gate(broker, "retire", "--log-dir", folder)
            assert assert_refused(answer, "retire.move-in-flight")["retryable"]
        yard.stop(broker)
        assert len(records_in(log_of(future))) < 50
        answer = yard.gate(broker, "retire", "--log-dir", source)
        assert not assert_refused(answer, "retire.move-in-flight")["retryable"]

        yard.drop(broker, source)
        for answer in (yard.gate(broker, "start"), ask_node(broker, "start")):
            assert "-future" in assert_refused(answer, MISSING)["message"]
        yard.start(broker)
        (beside,) = wait_until(lambda: yard.copies(broker, "doomed"), "the empty replica")
        assert (beside.parent, log_of(beside)) == (target, b"")
        assert future.exists()


def test_a_cordon_keeps_replicas_out_but_moves_none(tmp_path):
    with Yard(tmp_path, K43) as yard:
        broker = one_broker(yard)
        folder, other = fill_both_directories(yard, broker), broker.dirs[0]
        yard.configure(broker, f"{CORDON}={folder}")
        # Without the cordon, one of them would go into each directory.
        for topic in ("third", "fourth"):
            yard.create(topic, [broker])
            assert yard.dir_of(broker, topic) == other
        refused = yard.try_sh(reassignment({"kept": {broker: folder}}))
        assert refused.returncode == 1
        assert "InvalidReplicaAssignmentException" in refused.stdout
        assert [path.name for path in folder.glob("*-0*")] == ["doomed-0"]
        answer = yard.gate(broker, "retire", "--log-dir", folder)
        yard.sh(assert_refused(answer, LAST_COPY, "retire.cordon-remains")["command"])
        wait_until(lambda: not (folder / "doomed-0").exists(), "the move")
        answer = yard.gate(broker, "retire", "--log-dir", folder)
        assert_refused(answer, "retire.cordon-remains")
        assert "retire.still-open" not in answer.rules("warn")
        yard.ledger.assert_whole()


@pytest.mark.parametrize("release", [K43, K44], ids=str)
def test_a_forgotten_cordon_deletes_records_in_the_other_directory(release, tmp_path):
    # The first check must come after a start has applied the dynamic settings.
    short = {"log.retention.ms": 1000, "log.initial.task.delay.ms": 15000}
    with Yard(tmp_path, release) as yard:
        broker = one_broker(yard, short)
        folder, question = broker.dirs[1], ("retire", "--log-dir", broker.dirs[1])
        yard.configure(None, "message.max.bytes=2000000")
        yard.configure(broker, f"log.retention.ms={DAY_MS}")
        yard.create("kept", [broker])
        assert "retire.still-open" in yard.go(broker, *question).rules("warn")
        yard.configure(broker, f"{CORDON}={folder}")
        assert_refused(yard.gate(broker, *question), "retire.cordon-remains")
        yard.stop(broker)
        assert assert_refused(yard.gate(broker, *question), "retire.cordon-remains")["command"]

        yard.drop(broker, folder)
        finding = assert_refused(yard.gate(broker, "start"), OUTSIDE)
        assert finding["irreversible"]
        assert "log.retention.ms" in finding["message"]
        # Its own log cannot show whether the cordon was lifted after it stopped.
        alone = ask_node(broker, "start")
        assert (alone.status, alone.rules("unknown")) == (3, [OUTSIDE]), alone
        yard.start(broker)
        log, settings = yard.running[broker.name].log(), settings_of(yard, "kept")
        assert settings["retention.ms"] == "1000"
        # The cluster's defaults survive only if this start happens to apply them first.
        is_first = log.index("Updating cluster configuration") < log.index("could not be applied")
        assert (settings["max.message.bytes"] == "2000000") == is_first
        first = broker.partition("kept-0") / f"{0:020}.log"
        wait_until(lambda: not first.exists(), "the deletion")
        assert records_in(log_of(first.parent)) == []

        yard.stop(broker)
        yard.sh(finding["command"])
        yard.go(broker, "start")
        yard.start(broker)
        settings = settings_of(yard, "kept")
        assert (settings["retention.ms"], settings["max.message.bytes"]) == (str(DAY_MS), "2000000")

        yard.stop(broker)
        broker.set({CORDON: folder})
        assert_refused(yard.gate(broker, "start"), OUTSIDE)
        assert_exits(yard, broker, f"All entries in {CORDON} must be present")
