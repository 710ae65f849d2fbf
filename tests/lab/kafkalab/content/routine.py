"""Python's end of CopyRoutine.java."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..client import ask, start_client


@dataclass
class Outcome:
    records: list
    awaited: list  # the brokers that must register before the copy
    failed_pass: str | None = None
    error: str = ""

    def count(self, kind, **fields):
        return sum(kind in each and fields.items() <= each[kind].items() for each in self.records)

    def mentions(self, text):
        return text in json.dumps(self.records)


class CopyRoutine:
    def __init__(self, release):
        self.process = start_client(Path(__file__).with_name("CopyRoutine.java"), release)

    def migrate(self, zookeeper_connect, secret=None):
        """It changes the znodes, as a controller would."""
        answer = ask("migrate", zookeeper_connect, secret or "", client=self.process)
        return Outcome(**json.loads(answer))

    def encrypt(self, password, secret):
        return ask("encrypt", password, secret, client=self.process)

    def close(self):
        self.process.kill()
        self.process.communicate()
