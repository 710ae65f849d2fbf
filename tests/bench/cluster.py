import json
import random
import shutil
import subprocess
import sys

from kafkalab import encode
from kafkalab.cluster import take_facts
from kafkalab.gate import PROGRAM
from kafkalab.images import Image
from kafkalab.releases import K39
from measure import Figure, peak_mib, side_by_side

TOPICS, PARTITIONS = 200, 20
LOAD_EACH = "import json, sys\nfor name in sys.argv[1:]: json.load(open(name))"


def partition_row(index, replicas):
    return [index, replicas, replicas, replicas[0], -1, [], -1, -1]


def write_cluster(world, folder, count):
    """Copies a real broker's facts under other ids, with 4,000 replicas each."""
    take_facts(world).rename(folder)
    # A controller of so many partitions does not list them.
    controller = json.loads((folder / "controller0.json").read_text())
    controller["metadata"]["other_topics"] = None
    (folder / "controller0.json").write_text(json.dumps(controller))
    facts = json.loads((folder / "broker1.json").read_text())
    content, metadata = facts["directories"][0]["kafka"], facts["metadata"]
    names = sorted(f"topic-{n}" for n in range(TOPICS))
    uuids = [encode.topic_id(n).hex()[-22:] for n in range(TOPICS)]
    metadata["brokers"] = ids = [1, *range(102, 101 + count)]
    content["meta"]["values"].pop("directory.id")
    content["topics"] = [
        [name, uuid, 1 << 30, list(range(PARTITIONS)), [[10**9, 0, 7, 10**8]] * PARTITIONS]
        for name, uuid in zip(names, uuids, strict=True)
    ]
    facts["config"]["values"]["broker.id.generation.enable"] = "false"
    for node in ids:
        replicas = [node, node + 1, node + 2]
        partitions = [partition_row(index, replicas) for index in range(PARTITIONS)]
        metadata["topics"] = [
            [name, uuid, 2, partitions, 0, None, None, False]
            for name, uuid in zip(names, uuids, strict=True)
        ]
        facts["host"] = f"broker{node}"
        facts["config"]["values"]["node.id"] = content["meta"]["values"]["broker.id"] = str(node)
        (folder / f"broker{node}.json").write_text(json.dumps(facts, separators=(",", ":")))
    return [PROGRAM, "cluster", "rollback", folder]


def place_at_random(folder):
    """Gives the running brokers partitions of three replicas, which no rack keeps apart."""
    files = {int(path.stem.removeprefix("broker")): path for path in folder.glob("broker*.json")}
    ids, shuffle = sorted(files), random.Random(1).shuffle
    assigned = {node: [[] for _ in range(TOPICS)] for node in ids}
    for topic in range(TOPICS):
        index = 0
        for _ in range(PARTITIONS):
            shuffle(ids)
            for replicas in zip(ids[::3], ids[1::3], ids[2::3], strict=False):
                for node in replicas:
                    assigned[node][topic].append(partition_row(index, replicas))
                index += 1
    for node, path in files.items():
        facts = json.loads(path.read_text())
        on_disk = facts["directories"][0]["kafka"]["topics"]
        for row, stored, partitions in zip(
            facts["metadata"]["topics"], on_disk, assigned[node], strict=True
        ):
            row[3] = partitions
            stored[3:5] = [each[0] for each in partitions], stored[4][: len(partitions)]
        facts["config"]["rack"] = f"rack{node % 3}"
        write_as_running(facts, path)
    controller = folder / "controller0.json"
    write_as_running(json.loads(controller.read_text()), controller)


def write_as_running(facts, path):
    facts["service"]["pid"] = 4242
    facts["metadata"]["last_record_at_ms"] = facts["metadata"]["written_at_ms"] = facts[
        "taken_at_ms"
    ]
    path.write_text(json.dumps(facts, separators=(",", ":")))


def batches(scratch):
    folder = scratch / "1000"
    write_cluster(Image("migrated").unpack(scratch, K39), folder, 1000)
    place_at_random(folder)
    policy = scratch / "policy.toml"
    policy.write_text("[thresholds]\nlive_facts_max_age_seconds = 3600\n")
    planning = [PROGRAM, "cluster", "restart", folder, "--policy", policy, "-o", "json"]
    # With a node's facts given twice, each node is judged as before, but no batch is planned.
    judging = [*planning, shutil.copy(folder / "controller0.json", scratch)]
    plan, none = (
        json.loads(subprocess.run(each, capture_output=True, check=False).stdout)["batches"]
        for each in (planning, judging)
    )
    assert (sum(map(len, plan)) > 1000, none) == (True, [])
    with_plan, without = side_by_side(planning, judging, rounds=3, statuses=(0, 3))
    yield Figure(
        "cluster restart of 1,000 brokers, with / without the plan",
        with_plan / without,
        f"{with_plan:.1f} s against {without:.1f} s",
        at_most=1.25,
    )


def checklist(scratch):
    world = Image("migrated").unpack(scratch, K39)
    small, large = (write_cluster(world, scratch / str(count), count) for count in (100, 1000))
    loading = [sys.executable, "-c", LOAD_EACH, *(scratch / "1000").iterdir()]
    few, many, python = side_by_side(small, large, loading, rounds=5)
    yield Figure(
        "cluster rollback / json.load, 1,000 nodes",
        many / python,
        f"{many:.2f} s against {python:.2f} s",
        at_most=0.5,
    )
    yield Figure(
        "cluster rollback, 1,000 / 100 nodes",
        many / few,
        f"{many:.1f} s against {few:.2f} s",
        at_most=12,
    )
    yield Figure("MiB for 1,000 nodes", peak_mib(large), at_most=300)
