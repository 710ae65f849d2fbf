"""The facts of a large cluster, copied from those of one real broker."""

import json

from kafkalab.cluster import take_facts


def write_fleet(world, count, change=lambda number, facts: None):
    """Broker 1, and its copies from 102 on. Returns their folder."""
    folder = take_facts(world)
    text = (folder / "broker1.json").read_text()
    ids = [1, *range(102, 101 + count)]
    for number in ids:
        facts = json.loads(text)
        meta = facts["directories"][0]["kafka"]["meta"]["values"]
        meta.pop("directory.id", None)
        meta["node.id" if "node.id" in meta else "broker.id"] = str(number)
        facts["host"] = f"broker{number}"
        facts["config"]["values"] |= {"node.id": str(number), "broker.id": str(number)}
        facts["config"]["values"]["broker.id.generation.enable"] = "false"
        facts["metadata"]["brokers"] = ids
        change(number, facts)
        (folder / f"broker{number}.json").write_text(json.dumps(facts))
    return folder


def edit(folder, name, change):
    path = folder / f"{name}.json"
    facts = json.loads(path.read_text())
    change(facts)
    path.write_text(json.dumps(facts))
