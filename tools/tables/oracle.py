"""Python's end of ReleaseOracle.java: one JVM with one release's jars."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Self

QUORUM = {
    "controller.quorum.voters": "9@localhost:9093",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
}
MODES = {
    "broker": {"process.roles": "broker", "node.id": "1", **QUORUM},
    "controller": {
        "process.roles": "controller",
        "node.id": "9",
        "listeners": "CONTROLLER://localhost:9093",
        **QUORUM,
    },
    # With every setting that makes Kafka ignore an older one.
    "explicit": {
        "process.roles": "broker",
        "node.id": "1",
        **QUORUM,
        "listeners": "PLAINTEXT://:9092",
        "advertised.listeners": "PLAINTEXT://localhost:9092",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,OTHER:SSL",
    },
    "zookeeper": {"broker.id": "1", "zookeeper.connect": "localhost:2181"},
}


@dataclass(frozen=True)
class Key:
    scope: str
    name: str
    type: str
    default: str
    dynamic: bool
    validator_class: str
    validator_text: str


class Oracle:
    def __init__(self, libs: Path) -> None:
        source = Path(__file__).with_name("ReleaseOracle.java")
        self._jvm = subprocess.Popen(
            ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{libs}/*", source],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._jvm.communicate()

    def ask(self, *words: str) -> list[list[str]]:
        assert self._jvm.stdin
        assert self._jvm.stdout
        print(*words, sep="\t", file=self._jvm.stdin, flush=True)
        rows: list[list[str]] = []
        for line in self._jvm.stdout:
            if line == "\n":
                return rows
            rows.append(line.removesuffix("\n").split("\t"))
        raise RuntimeError(f"the JVM ended on the question {words}")

    @cached_property
    def keys(self) -> list[Key]:
        return [
            Key(scope, name, kind, default, dynamic == "true", validator_class, validator_text)
            for scope, name, kind, default, dynamic, validator_class, validator_text in sorted(
                self.ask("settings")
            )
        ]

    @cached_property
    def plug_ins(self) -> list[str]:
        return sorted(name for (name,) in self.ask("classes"))

    @cached_property
    def modes(self) -> dict[str, dict[str, str]]:
        """The least config of each mode that this release has."""
        return {mode: base for mode, base in MODES.items() if not self.rejection(base)}

    def rejection(self, config: Mapping[str, str]) -> str:
        """What the server says of the config, or "" where it accepts it."""
        rows = self.ask("config", *(word for pair in config.items() for word in pair))
        return rows[0][0] if rows else ""

    def names_another_key(self, rejection: str, name: str) -> bool:
        words = set(re.findall(r"\w+(?:\.\w+)+", rejection)) - {name}
        return any(key.name in words for key in self.keys if key.scope == "broker")

    def is_fault_by_itself(self, key: Key, value: str) -> bool:
        """The key's definition rejects the value; or every mode does, and blames no other key."""
        if self.ask("value", key.scope, key.name, value):
            return True
        rejections = (self.rejection({**base, key.name: value}) for base in self.modes.values())
        return key.scope == "broker" and all(
            rejection and not self.names_another_key(rejection, key.name)
            for rejection in rejections
        )
