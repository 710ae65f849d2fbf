"""What the disks hold, read without the program under test; and the mishaps that befall them."""

import itertools
import os
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass

import google_crc32c

from .. import damage

RECORD = re.compile(rb"record-(\d+);")
NO_OP_BYTES = 72


@dataclass(frozen=True)
class Batch:
    offset: int
    data: bytes
    is_intact: bool


def batches_in(data):
    position = 0
    while position + 61 <= len(data):
        offset, length, _, _, checksum = struct.unpack_from(">qiibI", data, position)
        batch = data[position : position + 12 + length]
        yield Batch(offset, batch, google_crc32c.value(batch[21:]) == checksum)
        position += 12 + max(length, 49)


def log_of(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("*.log")))


def records_in(data):
    """The numbers of the records in their order, with None for a damaged batch."""
    return [int(RECORD.search(b.data)[1]) if b.is_intact else None for b in batches_in(data)]


def records_on(broker, topic):
    return records_in(b"".join(log_of(each / f"{topic}-0") for each in broker.dirs))


def metadata_changes(node, below=float("inf")):
    """Each batch of the metadata log that is neither a no-op nor a control batch."""
    return {
        (batch.offset, batch.data[17:21].hex())
        for batch in batches_in(log_of(node.metadata_log))
        if batch.is_intact and batch.offset < below and len(batch.data) > NO_OP_BYTES
        if not batch.data[22] & 0x20
    }


def sound_metadata_batches(node):
    batches = batches_in(log_of(node.metadata_log))
    return len(list(itertools.takewhile(lambda batch: batch.is_intact, batches)))


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    subprocess.run(["cp", "-aT", "--sparse=always", source, target], check=True)


def some_batch(node, dice):
    folders = [each for top in node.dirs for each in sorted(top.glob("[a-z]*-0"))]
    logs = [path for each in folders or [node.metadata_log] for path in each.glob("*.log")]
    logs = [path for path in logs if path.stat().st_size]
    path = logs[dice % len(logs)]
    batches = list(damage.batches(path))
    return path, batches[dice // len(logs) % len(batches)]


def spoil_a_batch(node, dice):
    damage.bad_checksum(*some_batch(node, dice))


def cut_a_log(node, dice):
    path, batch = some_batch(node, dice)
    os.truncate(path, batch.position + dice % 3 * 30)


def empty(*dirs):
    for each in dirs:
        shutil.rmtree(each)
        each.mkdir()


def drop_a_directory(node, dice):
    if len(node.dirs) > 1:
        node.use_dirs(node.dirs[dice % 2])


MISHAPS = {
    "damage": spoil_a_batch,
    "cut": cut_a_log,
    "blank": lambda node, dice: empty(*node.dirs),
    "swap": lambda node, dice: empty(node.dirs[dice % len(node.dirs)]),
    "drop": drop_a_directory,
}
