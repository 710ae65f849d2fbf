"""Writes Kafka's formats, for logs that are too large or too odd to have a broker write."""

import struct

import google_crc32c

PLAIN_ENDING = b"\0"


def unsigned(number):
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def zigzag(number):
    return unsigned(number << 1 if number >= 0 else (-number << 1) - 1)


def record(value, index=0, key=None):
    keyed = zigzag(-1) if key is None else zigzag(len(key)) + key
    body = b"\0\0" + zigzag(index) + keyed + zigzag(len(value)) + value + b"\0"
    return zigzag(len(body)) + body


def batch(offset, records, epoch=1, control=False, time=1_700_000_000_000):
    count = len(records)
    header = struct.pack(">hiqqqhii", 0x20 * control, count - 1, time, time, -1, -1, -1, count)
    body = header + b"".join(records)
    return struct.pack(">qiibI", offset, len(body) + 9, epoch, 2, google_crc32c.value(body)) + body


def text(value):
    return unsigned(len(value) + 1) + value.encode()


def ids(values):
    return unsigned(len(values) + 1) + struct.pack(f">{len(values)}i", *values)


def metadata(key, body, version=0):
    return bytes([1, key, version]) + body + PLAIN_ENDING


def topic_id(number):
    return struct.pack(">qq", 77, number)


def feature(name, level):
    return metadata(12, text(name) + struct.pack(">h", level))


def migration_state(state):
    return metadata(21, bytes([state]))


def broker(number, zookeeper_mode=False, fenced=False):
    body = struct.pack(">i?24x", number, zookeeper_mode) + b"\1\1\0" + bytes([fenced, 0])
    return metadata(0, body, version=2)


def topic(name, number):
    return metadata(2, text(name) + topic_id(number))


def topic_config(name, key, value):
    return metadata(4, b"\2" + text(name) + text(key) + text(value))


def default_broker_config(key, value):
    return metadata(4, b"\4" + text("") + text(key) + text(value))


def aborted_transaction(last_offset, version=0):
    return struct.pack(">hqqqq", version, 7, last_offset, last_offset, last_offset + 1)


def partition(topic_uuid, index, replicas, isr):
    lists = ids(replicas) + ids(isr) + ids([]) + ids([])
    directories = unsigned(len(replicas) + 1) + bytes(16) * len(replicas)
    leader = struct.pack(">iii", isr[0] if isr else -1, 0, 0)
    return metadata(
        3, struct.pack(">i", index) + topic_uuid + lists + leader + directories, version=1
    )


def write_snapshot(path, values, per_batch=5000):
    def control(offset, kind, body):
        return batch(offset, [record(body, key=struct.pack(">hh", 0, kind))], control=True)

    with path.open("wb") as file:
        file.write(control(0, 3, bytes(11)))
        for first in range(0, len(values), per_batch):
            some = values[first : first + per_batch]
            file.write(batch(1 + first, [record(value, n) for n, value in enumerate(some)]))
        file.write(control(1 + len(values), 4, bytes(3)))
