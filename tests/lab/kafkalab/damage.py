"""Damage to the logs that the real servers wrote. Each function returns a change to a node."""

import os
import struct
from dataclasses import dataclass

from . import encode
from .faults import locate, write

LONG_AGO = 1_700_000_000


@dataclass(frozen=True)
class Batch:
    position: int
    size: int
    offset: int
    records: int
    checksum: int


def batches(path):
    data, position = path.read_bytes(), 0
    while position + 61 <= len(data):
        offset, length, _, _, checksum, _, delta = struct.unpack_from(">qiibIhi", data, position)
        if length < 49 or position + 12 + length > len(data):
            return
        yield Batch(position, 12 + length, offset, delta + 1, checksum)
        position += 12 + length


def patch(path, position, content):
    with path.open("r+b") as file:
        file.seek(position)
        file.write(content)


def flip(path, position, bits=1):
    patch(path, position, bytes([path.read_bytes()[position] ^ bits]))


def segment(base, ending="log", partition="orders-0"):
    return lambda node: locate(node, f"{partition}/{base:020}.{ending}")


def metadata_file(index, ending="log"):
    return lambda node: sorted(node.metadata_log.glob(f"*.{ending}"))[index]


def in_batch(file, index, edit):
    """Calls edit(path, batch) on one batch of the file that file(node) names."""
    return lambda node: edit(file(node), list(batches(file(node)))[index])


def bad_checksum(path, batch):
    flip(path, batch.position + batch.size - 2)


def field(at, layout, value):
    return lambda path, batch: patch(path, batch.position + at, struct.pack(layout, value))


def cut_inside(path, batch):
    os.truncate(path, batch.position + batch.size - 9)


def cut_before(path, batch):
    os.truncate(path, batch.position)


def grow(file, size):
    return lambda node: os.truncate(file(node), file(node).stat().st_size + size)


def half_written_batch(file):
    """What a crash leaves of a batch that was never acknowledged."""

    def change(node):
        data = file(node).read_bytes()
        last = list(batches(file(node)))[-1]
        following = struct.pack(">q", last.offset + last.records) + data[last.position + 8 : -9]
        file(node).write_bytes(data + following)

    return change


def delete(file):
    return lambda node: file(node).unlink()


def delete_segment(file):
    def change(node):
        log = file(node)
        for ending in (".log", ".index", ".timeindex"):
            log.with_suffix(ending).unlink()

    return change


def no_metadata_snapshots(node):
    for path in node.metadata_log.glob("*.checkpoint"):
        path.unlink()


def more_than_a_report_lists(node):
    first, second = (encode.batch(offset, [encode.record(b"x")]) for offset in (0, 1))
    for number in range(210):
        write(f"t-{number}/{0:020}.log", first[:-1] + b"!" + second)(node)


def index_entries(path):
    entries = struct.iter_unpack(">ii", path.read_bytes())
    return [entry for entry in entries if entry != (0, 0)]


def index_points_into_batch(base, entry, by):
    def change(node):
        path = segment(base, "index")(node)
        entries = index_entries(path)
        patch(path, 8 * (entry % len(entries)) + 4, struct.pack(">i", entries[entry][1] + by))

    return change


def drop_last_index_entry(node):
    path = segment(200, "index")(node)
    os.truncate(path, 8 * (len(index_entries(path)) - 1))


def offset_back_at_indexed_batch(node):
    position = index_entries(segment(200, "index")(node))[3][1]
    patch(segment(200)(node), position, struct.pack(">q", 201))


def checkpoint(name, offset):
    lines = "".join(f"orders {n} {offset if n == 0 else 0}\n" for n in range(3))
    return lambda node: (node.dirs[0] / f"{name}-offset-checkpoint").write_text(f"0\n3\n{lines}")


def append_metadata(node, *values, at):
    """Adds made-up history to a metadata log that real Kafka began; with no values, a no-op."""
    path = metadata_file(-1)(node)
    last = list(batches(path))[-1]
    epoch = struct.unpack_from(">i", path.read_bytes(), last.position + 12)[0]
    records = [
        encode.record(value, n) for n, value in enumerate(values or [encode.metadata(20, b"")])
    ]
    with path.open("ab") as file:
        file.write(encode.batch(last.offset + last.records, records, epoch, time=int(at * 1000)))


def zookeeper_files(node, kind):
    folder = (node.data if kind == "snapshot" else node.txn) / "version-2"
    return sorted(folder.glob(f"{kind}.*"), key=lambda path: int(path.name.split(".")[1], 16))


def on_zookeeper(kind, index, edit):
    """Calls edit(path) on one log or snapshot, or on each with None."""

    def change(node):
        files = zookeeper_files(node, kind)
        for path in files if index is None else [files[index]]:
            edit(path)

    return change


def transactions(path):
    """The position and size of each entry of a transaction log."""
    data, position, found = path.read_bytes(), 16, []
    while length := struct.unpack_from(">i", data, position + 8)[0]:
        found.append((position, 13 + length))
        position += 13 + length
    return found


def in_transaction(log, index, edit):
    return on_zookeeper("log", log, lambda path: edit(path, *transactions(path)[index]))
