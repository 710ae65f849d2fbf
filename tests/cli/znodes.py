"""Adds made-up znodes to a database that real ZooKeeper began."""

import json
import struct
import zlib

from kafkalab.gate import about, ask

CREATE = 1


def jute(text):
    return struct.pack(">i", len(text.encode())) + text.encode()


def create(server, znodes):
    first = ask("inspect", *about(server)).report["zookeeper"]["last_zxid"] + 1
    log = b"ZKLG" + struct.pack(">iq", 2, 0)
    for zxid, (path, data) in enumerate(znodes.items(), first):
        body = jute(path) + jute(data) + struct.pack(">i?i", 0, False, -1)
        entry = struct.pack(">qiqqi", 1, 0, zxid, 0, CREATE) + body
        log += struct.pack(">qi", zlib.adler32(entry), len(entry)) + entry + b"B"
    (server.txn / "version-2" / f"log.{first:x}").write_bytes(log)


def config(settings):
    return json.dumps({"version": 1, "config": settings})
