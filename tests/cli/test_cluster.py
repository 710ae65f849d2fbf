import base64
import json
import time

import pytest
from kafkalab import damage, encode, faults
from kafkalab.cluster import take_facts
from kafkalab.gate import about, ask, ask_node, run
from kafkalab.nodes import CLUSTER_ID, FLAG, OTHER_CLUSTER_ID
from metadata_log import append, replicate


class Facts:
    """A folder of facts files to edit."""

    def __init__(self, world):
        self.folder = take_facts(world)

    def edit(self, name, change, as_name=None):
        facts = json.loads((self.folder / f"{name}.json").read_text())
        change(facts)
        (self.folder / f"{as_name or name}.json").write_text(json.dumps(facts))

    def znodes(self, **values):
        self.edit("zookeeper", lambda facts: facts["zookeeper"]["clusters"][0].update(values))

    def clone(self, name, as_name, **settings):
        def change(facts):
            facts["host"] = as_name
            facts["config"]["values"].update(
                {key.replace("_", "."): value for key, value in settings.items()}
            )

        self.edit(name, change, as_name)

    def judge(self, gate, *options):
        return ask("cluster", gate, self.folder, *options)


@pytest.fixture
def world(stage):
    return stage("migrated")


@pytest.fixture
def facts(world):
    return Facts(world)


@pytest.mark.parametrize("gate", ["start", "restart", "migrate", "rollback", "finalize"])
def test_a_healthy_cluster(facts, gate):
    answer = facts.judge(gate)
    assert (answer.status, answer.report["scope"], len(answer.report["nodes"])) == (0, "cluster", 3)


def test_one_version_1_broker_stops_everyones_rollback(world):
    faults.meta_version(1)(world.brokers[0])
    facts = Facts(world)
    assert facts.judge("rollback").rules() == ["meta.version-blocks-rollback"]
    answer = ask_node(world.controllers[0], "rollback", "--peer", facts.folder)
    assert (answer.rules(), answer.findings("refuse")[0]["node"]) == (
        ["cluster.peer-blocks-rollback"],
        "1",
    )


def test_old_doubled_or_missing_facts_are_unknown(facts):
    facts.edit("broker1", lambda each: None, "again")
    assert facts.judge("rollback").rules("unknown") == ["cluster.duplicate-facts"]
    (facts.folder / "again.json").unlink()
    facts.edit("zookeeper", lambda each: each.update(taken_at_ms=int(time.time() - 600) * 1000))
    assert facts.judge("rollback").status == 0
    assert facts.judge("restart").rules("unknown") == ["cluster.stale-facts"]
    (facts.folder / "broker1.json").unlink()
    assert facts.judge("rollback").rules("unknown") == ["cluster.missing-facts"]
    assert facts.judge("rollback", "--absent", "1").status == 0


def test_text_spells_out_a_fleets_warning_once(facts):
    text = run("cluster", "rollback", facts.folder).stdout
    assert text.count("WARN mount.volatile") == 1
    assert "WARN mount.volatile on nodes 1, 100, zk@" in text
    assert text.count("Next: Restart each KRaft broker in migration mode") == 1


def test_ids_that_differ_or_repeat(facts):
    facts.znodes(cluster_id=OTHER_CLUSTER_ID)
    assert set(facts.judge("start").rules()) == {"cluster.id-mismatch"}
    facts.znodes(cluster_id=CLUSTER_ID, chroot="/other")
    assert "chroot is wrong" in facts.judge("start").finding("cluster.id-mismatch")["message"]
    facts.znodes(chroot="")
    facts.clone("broker1", "clone")
    assert facts.judge("start").rules() == ["cluster.duplicate-id"] * 2


def test_settings_that_disagree(facts):
    facts.clone("zookeeper", "second", **{"server_1": "a:1:2", "server_2": "b:1:2"})
    facts.clone("controller0", "other", controller_quorum_voters="100@a:1,7@b:1", **{FLAG: "false"})
    facts.edit("broker1", lambda each: each["service"].update(version="3.8.0"))
    found = {finding["rule"] for finding in facts.judge("migrate").report["findings"]}
    assert found >= {
        "cluster.voters-differ",
        "cluster.ensembles-differ",
        "cluster.versions-differ",
        "cluster.flags-differ",
    }


@pytest.mark.parametrize(
    ("znodes", "version", "rules"),
    [
        ({}, "3.9.2", []),
        ({"has_migration": True, "migration_offset": 40}, "3.9.2", ["migration.stale-znode"]),
        ({"has_migration": True}, "3.9.1", ["migration.stale-znode"]),
        ({"has_migration": True}, "3.9.2", []),
        (
            {"controller": 100, "controller_is_persistent": True},
            "3.9.2",
            ["migration.leftover-znodes"],
        ),
        ({"assigned_brokers": [1, 7]}, "3.9.2", ["migration.absent-broker"]),
    ],
)
def test_zookeeper_before_a_migration(stage, znodes, version, rules):
    facts = Facts(stage("zk"))
    facts.znodes(**znodes)
    facts.edit("broker1", lambda each: each["service"].update(version=version))
    assert facts.judge("migrate", "--absent", "7").rules() == rules


def test_a_controller_begins_a_migration_only_with_zookeepers_facts(stage):
    world = stage("zk")
    peers = ("--peer", take_facts(world))
    (controller,) = world.add_controllers(migrating=True)
    assert ask_node(controller, "format", "--new-cluster").rules("unknown") == [
        "migration.unproven-zookeeper"
    ]
    assert ask_node(controller, "format", "--new-cluster", *peers).status == 0
    assert ask_node(controller, "format", *peers, "-t", OTHER_CLUSTER_ID).rules() == [
        "cluster.id-mismatch"
    ]
    answer = ask_node(world.brokers[0], "migrate", "--peer", take_facts(world))
    assert "migration.listener-not-offered" in answer.report["passed"]
    controller.set({"inter.broker.listener.name": "INTERNAL"})
    answer = ask_node(world.brokers[0], "migrate", "--peer", take_facts(world))
    assert answer.rules() == ["migration.listener-not-offered"]


def test_a_kraft_broker_waits_for_the_copy(world):
    append(world.controllers[0], encode.migration_state(2))
    faults.hold_lock(world.controllers[0])
    assert ask_node(world.brokers[0], "start", "--peer", take_facts(world)).rules() == [
        "migration.too-early"
    ]


@pytest.mark.parametrize(("stamped", "level"), [(30, None), (41, "warn"), (42, "refuse")])
def test_the_controller_epoch_trap(facts, stamped, level):
    facts.znodes(controller_epoch=40, partition_controller_epoch=stamped)
    findings = facts.judge("rollback").report["findings"]
    assert [f["level"] for f in findings if f["rule"] == "migration.controller-epoch"] == [
        level
    ] * bool(level)


def test_stop_of_a_zookeeper_mode_broker(stage):
    world = stage("zk")
    facts = Facts(world)
    for in_sync, rules in ((3, []), (2, ["replica.below-min-isr"]), (1, ["replica.goes-offline"])):
        facts.znodes(
            exposures=[[1, 3, in_sync, 2, 5, "orders-0"], [2, 3, 1, 2, 1, "other-0"]], topics=None
        )
        assert ask_node(world.brokers[0], "stop", "--peer", facts.folder).rules() == rules


def test_a_blank_replacement_learns_from_its_peers(world):
    broker, controller = world.brokers[0], world.controllers[0]
    old = take_facts(world, [broker]).rename(world.root / "old")
    replicate(broker, [1, 2], [2], on=controller)
    faults.blank(broker)
    answer = ask_node(broker, "format", "--peer", take_facts(world))
    assert answer.rules() == ["meta.version-blocks-rollback"]
    assert f"-t {CLUSTER_ID}" in answer.findings("refuse")[0]["command"]

    huge = json.loads((old / "broker1.json").read_text())
    huge["host"] = "old-machine"
    huge["directories"][0]["kafka"]["topics"][0][2] = 1 << 58
    (old / "broker1.json").write_text(json.dumps(huge))
    assert "cluster.replacement-too-small" in ask_node(broker, "format", "--peer", old).rules(
        "warn"
    )
    huge["service"]["pid"] = 7
    (old / "broker1.json").write_text(json.dumps(huge))
    assert "cluster.id-in-use" in ask_node(broker, "format", "--peer", old).rules()


def test_a_replacement_for_the_only_in_sync_replica(stage):
    for cluster, gate in (("kraft", "format"), ("zk", "start")):
        world = stage(cluster)
        faults.blank(world.brokers[0])
        assert ask_node(world.brokers[0], gate, "--peer", take_facts(world)).rules() == [
            "cluster.replaces-last-copy"
        ]


def three_voters(world, node, name, key):
    """Facts for two more voters, running and caught up."""
    facts = Facts(world)
    for number in (1, 2):

        def change(each, number=number):
            each["host"], each["service"]["pid"] = f"other{number}", 7
            each["directories"][0]["kafka"]["meta"]["values"].pop("directory.id", None)
            each["directories"][0]["scan"]["damage"] = []
            if key == "myid":
                each["zookeeper"]["myid"]["value"] = node.id + number
            else:
                each["config"]["values"][key] = str(node.id + number)
                each["metadata"]["last_record_at_ms"] = each["taken_at_ms"]

        facts.edit(name, change, f"other{number}")
    return facts


def test_the_remedy_for_a_damaged_voter_follows_the_evidence(stage):
    world = stage("kraft")
    node = world.controllers[0].set({"controller.quorum.voters": "100@a:1,101@b:1,102@c:1"})
    world.brokers.clear()
    facts = three_voters(world, node, "controller0", "node.id")
    damage.in_batch(damage.metadata_file(0), 3, damage.bad_checksum)(node)

    def finding(*options):
        return ask_node(node, "start", *options).finding("log.metadata-damaged")

    assert (finding()["level"], "may be rebuilt from the quorum" in finding()["remedy"]) == (
        "refuse",
        False,
    )
    assert "may be rebuilt from the quorum" in finding("--peer", facts.folder)["remedy"]
    facts.edit("other1", lambda each: each["service"].update(pid=0))
    assert "another voter has every committed record" in finding("--peer", facts.folder)["remedy"]
    facts.edit("other1", lambda each: each["metadata"].update(end_offset=0))
    facts.edit("other2", lambda each: each["metadata"].update(end_offset=5))
    assert "do not rebuild" in finding("--peer", facts.folder)["remedy"]
    faults.blank(node)
    assert ask_node(node, "format", "--peer", facts.folder, "--new-cluster").rules() == [
        "quorum.not-new"
    ]
    node.with_dynamic_quorum()
    command = (
        "kafka-storage.sh",
        "format",
        "-c",
        node.write_config(),
        "-t",
        CLUSTER_ID,
        "--standalone",
    )
    assert "quorum.not-new" in run("format", "--peer", facts.folder, "--", *command).stderr


def test_stop_of_a_zookeeper_server(stage):
    world = stage("zookeeper", variant="quorum")
    node = world.zookeeper.join([1, 2, 3])
    facts = three_voters(world, node, "zookeeper", "myid")
    assert ask_node(node, "stop", "--peer", facts.folder).status == 0
    facts.edit("other2", lambda each: each["zookeeper"].update(last_zxid=5))
    assert ask_node(node, "stop", "--peer", facts.folder).rules() == ["quorum.no-majority"]


def test_zookeepers_log_beside_a_brokers_data(facts):
    assert "disk.txn-log-beside-kafka" in facts.judge("start").rules("warn")
    facts.edit("zookeeper", lambda each: each["machine"].update(boot_id="another host"))
    assert "disk.txn-log-beside-kafka" in facts.judge("start").report["passed"]


@pytest.mark.parametrize(
    ("cluster", "change", "level", "rule"),
    [
        ("zk", lambda node: node.use_dirs(node.dirs[0]), "refuse", "layout.dir-dropped"),
        ("zk", faults.blank, "refuse", "layout.dir-emptied"),
        (
            "combined",
            lambda node: node.use_dirs(node.dirs[1]),
            "refuse",
            "layout.metadata-dir-moved",
        ),
        ("zk", faults.edit_meta(cluster_id=OTHER_CLUSTER_ID), "refuse", "meta.identity-changed"),
        ("zk", faults.setting({"num.io.threads": 9}), "warn", "config.changed"),
    ],
)
def test_baseline(stage, cluster, change, level, rule):
    world = stage(cluster, dirs=2)
    node = world.brokers[0]
    baseline = ("--baseline", take_facts(world))
    assert rule in ask_node(node, "start", *baseline).report["passed"]
    change(node)
    assert rule in ask_node(node, "start", *baseline).rules(level)


def test_another_disk_under_the_same_path(world, facts):
    facts.edit(
        "broker1", lambda each: each["directories"][0]["space"].update(filesystem_id="another")
    )
    assert "disk.replaced" in ask_node(world.brokers[0], "start", "--baseline", facts.folder).rules(
        "warn"
    )


def test_a_database_that_could_not_be_read(facts):
    facts.edit("zookeeper", lambda each: each["zookeeper"].update(problem="barred"))
    assert facts.judge("start").rules("unknown") == ["zookeeper.unreadable"]


def test_root_is_a_poor_guess_at_the_services_user(facts):
    def root_by(source):
        return lambda each: each["service"].update(
            user={"name": "root", "uid": 0, "gid": 0, "groups": []}, user_source=source
        )

    for name in ("broker1", "controller0", "zookeeper"):
        facts.edit(name, root_by("unit"))
    assert "access.judged-as-root" in facts.judge("start").report["passed"]
    facts.edit("broker1", root_by("caller"))
    facts.edit("broker1", lambda each: each["directories"][0]["access"].update(owner="kafka"))
    assert "kafka owns" in facts.judge("start").finding("access.judged-as-root")["remedy"]


def test_facts_of_10000_replicas_stay_under_a_mebibyte(stage):
    node = stage("kraft").brokers[0]
    marks = ["0\n10000\n"]
    for topic in range(1000):
        for index in range(10):
            folder = node.dirs[0] / f"a-topic-with-a-long-name-{topic}-{index}"
            folder.mkdir()
            marks.append(f"a-topic-with-a-long-name-{topic} {index} {10**11}\n")
            uuid = base64.urlsafe_b64encode(encode.topic_id(topic)).decode().rstrip("=")
            (folder / "partition.metadata").write_text(f"version: 0\ntopic_id: {uuid}")
            (folder / f"{10**11:020}.log").write_bytes(
                encode.batch(10**11, [encode.record(b"x")], 321)
            )
            (folder / "leader-epoch-checkpoint").write_text(f"0\n1\n321 {10**11}\n")
    (node.dirs[0] / "replication-offset-checkpoint").write_text("".join(marks))
    values = [encode.topic(f"a-topic-with-a-long-name-{topic}", topic) for topic in range(1000)]
    replicas = [1, 1002, 1003]
    values += [
        encode.partition(encode.topic_id(t), n, replicas, replicas)
        for t in range(1000)
        for n in range(10)
    ]
    append(node, *values)
    text = run("inspect", *about(node), "-o", "json").stdout
    assert json.loads(text)["metadata"]["partition_count"] == 10_003
    assert json.loads(text)["directories"][0]["kafka"]["topics"][0][4][0][0] == 10**11 + 1
    assert len(text) < 1 << 20


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ('{"verdict": "go"}', "not a facts file"),
        ("[]", "not a facts file"),
        (None, "schema is not 1"),
    ],
)
def test_a_bad_facts_file_exits_2(facts, text, cause):
    facts.edit("broker1", lambda each: each.update(schema=2))
    if text:
        (facts.folder / "broker1.json").write_text(text)
    result = run("cluster", "rollback", facts.folder)
    assert (result.returncode, "broker1.json" in result.stderr, cause in result.stderr) == (
        2,
        True,
        True,
    )
