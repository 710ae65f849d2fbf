"""A node that real Kafka wrote, put into the guest, and the gates that are asked there."""

import io
import json
import shlex
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from kafkalab.gate import Answer
from kafkalab.images import Image
from kafkalab.releases import K39

from .machine import Guest, Result

USER = "kafka"


def run_program(guest: Guest, *arguments: object, caller: str = "root") -> Result:
    prefix = f"setpriv --reuid={caller} --regid={caller} --init-groups"
    return guest.attempt(f"{prefix} kafka-preflight {shlex.join(map(str, arguments))}")


def ask(guest: Guest, *arguments: object, caller: str = "root") -> Answer:
    result = run_program(guest, *arguments, "-o", "json", caller=caller)
    assert result.out, f"exit {result.status}: {result.err}"
    return Answer(result.status, json.loads(result.out))


@dataclass
class GuestNode:
    guest: Guest
    config: str
    dirs: tuple[str, ...]
    settings: dict[str, object]

    @property
    def about(self) -> tuple[str, ...]:
        """The options that name it where no unit does."""
        return ("-c", self.config, "--kafka-version", K39.version, "--user", USER)

    def set(self, settings: dict[str, object]) -> None:
        """Merges settings into its config; None removes a key."""
        merged = self.settings | settings
        self.settings = {key: value for key, value in merged.items() if value is not None}
        lines = (f"{key}={value}\n" for key, value in self.settings.items())
        self.guest.write(self.config, "".join(lines))

    def ask(self, gate: str, *options: object, caller: str = "root") -> Answer:
        return ask(self.guest, gate, *self.about, *options, caller=caller)


def put_folder(guest: Guest, folder: Path, target: str) -> None:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(folder, ".")
    unpack = f"mkdir -p {target}; tar -xz -C {target}; chown -R {USER}: {target}; sync -f {target}"
    guest.run(unpack, packed.getvalue())


def put_node(
    guest: Guest, config: str, *dirs: str, cluster: str = "combined", role: str = "broker"
) -> GuestNode:
    """Healthy and stopped. `cluster` is that of an `Image`, and `role` may be controller."""
    with (
        tempfile.TemporaryDirectory() as root,
        Image(cluster, len(dirs)).unpack(Path(root), K39) as world,
    ):
        source = (world.brokers if role == "broker" else world.controllers)[0]
        for folder, target in zip(source.dirs, dirs, strict=True):
            put_folder(guest, folder, target)
    node = GuestNode(guest, config, dirs, {})
    node.set(source.use_dirs(*dirs).settings)
    return node
