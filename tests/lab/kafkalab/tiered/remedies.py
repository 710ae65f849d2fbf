"""The steps of the printed remedies. Each first makes sure that the remedy says so."""

import re
import shutil
from pathlib import Path

from .site import EPOCHS

EPOCH_INDEX = "leader_epoch_checkpoint"


def local_name(remote_file):
    return f"{remote_file.name[:20]}.log"


def restore_epochs(site, finding, topic):
    assert "leader epoch index of the partition's newest remote segment" in finding["remedy"]
    shutil.copy(site.remote_files(topic, EPOCH_INDEX)[-1], finding["subject"])
    assert "Move the partition's .index files out" in finding["remedy"]
    for index in Path(finding["subject"]).parent.glob("*.index"):
        index.unlink()


def restore_segment(site, finding, topic):
    assert "Replace a damaged or missing segment with its remote copy" in finding["remedy"]
    damaged = Path(finding["subject"])
    (copy,) = (path for path in site.remote_files(topic) if local_name(path) == damaged.name)
    shutil.copy(copy, damaged)


def make_anew(site, finding, topic):
    assert "create a new directory for the partition" in finding["remedy"]
    newest = site.remote_files(topic)[-1]
    partition = site.broker.dirs[0] / f"{topic}-0"
    shutil.rmtree(partition, ignore_errors=True)
    partition.mkdir()
    topic_id = newest.parent.name.removeprefix(f"{topic}-0-")
    (partition / "partition.metadata").write_text(f"version: 0\ntopic_id: {topic_id}")
    shutil.copy(newest, partition / local_name(newest))
    shutil.copy(site.remote_files(topic, EPOCH_INDEX)[-1], partition / EPOCHS)


def move_out(site, finding):
    path = Path(re.search(r"move (\S+) out of the log dir", finding["remedy"])[1])
    path.rename(site.root / f"aside-{path.name}")
