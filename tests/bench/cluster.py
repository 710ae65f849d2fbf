import json

from kafkalab import encode
from kafkalab.cluster import take_facts
from kafkalab.gate import PROGRAM
from kafkalab.images import Image
from kafkalab.releases import K39
from measure import Figure, peak_mib, side_by_side

TOPICS, PARTITIONS = 200, 20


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
        partitions = [[index, replicas, replicas, node, -1, []] for index in range(PARTITIONS)]
        metadata["topics"] = [
            [name, uuid, 2, partitions] for name, uuid in zip(names, uuids, strict=True)
        ]
        facts["host"] = f"broker{node}"
        facts["config"]["values"]["node.id"] = content["meta"]["values"]["broker.id"] = str(node)
        (folder / f"broker{node}.json").write_text(json.dumps(facts, separators=(",", ":")))
    return [PROGRAM, "cluster", "rollback", folder]


def checklist(scratch):
    world = Image("migrated").unpack(scratch, K39)
    small, large = (write_cluster(world, scratch / str(count), count) for count in (100, 1000))
    few, many = side_by_side(small, large, rounds=3)
    yield Figure(
        "cluster rollback, 1,000 / 100 nodes",
        many / few,
        f"{many:.1f} s against {few:.2f} s",
        at_most=12,
    )
    yield Figure("MiB for 1,000 nodes", peak_mib(large), at_most=1024)
