"""Znodes as Kafka writes them, and a tree of them in the lab's ZooKeeper."""

import base64
import json
import time

from ..client import ask
from ..nodes import ZOOKEEPER


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def config(settings):
    return compact({"version": 1, "config": settings})


def entry(principal="User:alice", operation="Read", permission="Allow", host="*"):
    """A field that is None is left out."""
    fields = {
        "principal": principal,
        "permissionType": permission,
        "operation": operation,
        "host": host,
    }
    return {name: value for name, value in fields.items() if value is not None}


def acls(*entries, version=1):
    return compact({"version": version, "acls": entries})


def scram(**changes):
    salt, stored, server = (base64.b64encode(bytes([n]) * 32).decode() for n in range(3))
    fields = {"salt": salt, "stored_key": stored, "server_key": server, "iterations": 4096}
    fields |= changes
    return ",".join(f"{name}={value}" for name, value in fields.items() if value is not None)


def token(token_id, **changes):
    now, day = int(time.time() * 1000), 86_400_000
    fields = {
        "version": 3,
        "owner": "User%3Aalice",
        "tokenRequester": "User%3Aalice",
        "renewers": [],
        "issueTimestamp": now,
        "maxTimestamp": now + 7 * day,
        "expiryTimestamp": now + day,
        "tokenId": token_id,
    }
    return compact({name: value for name, value in (fields | changes).items() if value is not None})


class Tree:
    """The znodes below one chroot."""

    def __init__(self, chroot):
        self.chroot = chroot

    def put(self, znodes):
        """None removes a znode and all below it; a function gets the JSON that is there."""
        words = []
        for path, data in znodes.items():
            if data is None:
                ask("zk-delete-all", ZOOKEEPER, self.chroot + path)
            else:
                text = compact(data(self.json(path))) if callable(data) else data
                words += [self.chroot + path, text]
        if words:
            ask("zk-put", ZOOKEEPER, *words)

    def text(self, path):
        return ask("zk-get", ZOOKEEPER, self.chroot + path)

    def json(self, path):
        return json.loads(self.text(path))

    def read(self):
        found = json.loads(ask("zk-tree", ZOOKEEPER, self.chroot))
        del found[self.chroot]
        return {path.removeprefix(self.chroot): data for path, data in found.items()}
