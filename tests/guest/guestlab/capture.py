"""Keeps parts of the guest under fixtures/, where the command-line tests replay them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from kafkalab.images import FIXTURES

from .image import INSIDE
from .machine import Guest

HEADER = """\
# Captured by `./dev guest --recapture`, on {system}.
# "path = text" is one line of a file, "path -> target" a link, and "path/" an empty folder.
"""
MOUNTS = ("/proc/self/mountinfo", "/etc/fstab")


@dataclass
class Capture:
    """Without --recapture it reads the same, and writes nothing."""

    guest: Guest
    rewrites: bool

    def keep(self, name: str, content: bytes) -> None:
        if self.rewrites:
            (FIXTURES / name).parent.mkdir(parents=True, exist_ok=True)
            (FIXTURES / name).write_bytes(content)

    def host(self, name: str, about: str, *patterns: str, disks: Sequence[str] = ()) -> None:
        """Writes fixtures/NAME.tree, for `Host.replay` of the command-line tests.

        It holds the mount table, fstab, all that the glob `patterns` match, with what is below,
        and sysfs for the devices under the mount points `disks`.
        """
        words = shlex.join([*MOUNTS, *patterns, *(f"--under={point}" for point in disks)])
        tree = self.guest.run(f"python3 -IS - {words}", (INSIDE / "print_tree.py").read_bytes())
        system = self.guest.run('. /etc/os-release; echo "$NAME $VERSION_ID, Linux $(uname -r)"')
        self.keep(f"{name}.tree", f"{HEADER.format(system=system)}# {about}\n{tree}\n".encode())
