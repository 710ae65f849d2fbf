"""A running guest, and the line to its agent."""

import base64
import contextlib
import gzip
import json
import os
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .hardware import attach_disks
from .image import IMAGE, write_initrd

PATIENCE_SECONDS = 600
KERNEL_OPTIONS = (
    "console=ttyS0 quiet no_timer_check "
    # Random addresses would have qemu translate each program anew, and the rest is slow there too.
    "norandmaps mitigations=off init_on_alloc=0 cryptomgr.notests"
)


@dataclass
class Result:
    status: int
    out: str
    err: str


class Guest:
    def __init__(self, line: socket.socket, console: Path):
        line.settimeout(PATIENCE_SECONDS)
        self.line = line
        self.answers = line.makefile()
        self.console = console

    def receive(self) -> str:
        with contextlib.suppress(TimeoutError):
            if answer := self.answers.readline():
                return answer
        raise RuntimeError(f"the guest is silent:\n{self.console.read_text()[-4000:]}")

    def attempt(self, script: str, given: bytes = b"") -> Result:
        """As root, under `bash -e`."""
        request = {"script": script, "input": base64.b64encode(given).decode()}
        self.line.sendall(json.dumps(request).encode() + b"\n")
        return Result(**json.loads(self.receive()))

    def run(self, script: str, given: bytes = b"") -> str:
        result = self.attempt(script, given)
        assert result.status == 0, f"{script}\n{result.out}{result.err}"
        return result.out.strip()

    def write(self, path: str, text: str) -> None:
        self.run(f"install -D -m 644 /dev/stdin '{path}'", text.encode())

    def install_program(self) -> None:
        """$KAFKA_PREFLIGHT_DEB, with $KAFKA_PREFLIGHT laid over its program where that is set."""
        package = Path(os.environ["KAFKA_PREFLIGHT_DEB"]).read_bytes()
        self.run("cat >/opt/guest/ours.deb; dpkg --install /opt/guest/ours.deb", package)
        if program := os.environ.get("KAFKA_PREFLIGHT"):
            packed = gzip.compress(Path(program).read_bytes(), compresslevel=1)
            self.run("gunzip >/usr/bin/kafka-preflight", packed)

    def await_true(self, condition: str) -> None:
        self.run(f"for _ in $(seq 120); do if {condition}; then exit; fi; sleep 0.5; done; exit 1")

    def await_boot(self) -> None:
        assert json.loads(self.receive()) == "up"
        # A failed unit makes the system `degraded`, and that is the end of a boot too.
        self.run("until [ -S /run/dbus/system_bus_socket ]; do sleep 1; done")
        self.attempt("systemctl is-system-running --wait; udevadm settle")

    def reboot(self) -> None:
        self.run("systemd-run --on-active=0.5 --timer-property=AccuracySec=1ms systemctl reboot")
        self.await_boot()


@contextlib.contextmanager
def booted(folder: Path) -> Iterator[Guest]:
    """Software emulation, no network, and a root filesystem whose changes end with it."""
    ours, theirs = socket.socketpair()
    console = folder / "console.log"
    command = [
        *("qemu-system-x86_64", "-accel", "tcg", "-nic", "none", "-nodefaults", "-display", "none"),
        *("-cpu", "Westmere", "-m", "1024", "-serial", f"file:{console}"),
        *("-kernel", f"{IMAGE}/vmlinuz", "-initrd", str(write_initrd(folder))),
        *("-append", KERNEL_OPTIONS),
        *("-drive", f"file={IMAGE}/root.img,if=none,id=root,format=raw,snapshot=on"),
        *("-device", "virtio-blk-pci,drive=root", *attach_disks(folder)),
        *("-chardev", f"socket,id=agent,fd={theirs.fileno()}"),
        *("-device", "virtio-serial-pci", "-device", "virtserialport,chardev=agent"),
    ]
    environment = os.environ | {"TMPDIR": str(folder)}
    with ours, subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment) as qemu:
        theirs.close()
        try:
            guest = Guest(ours, console)
            guest.await_boot()
            yield guest
        finally:
            qemu.kill()
