"""Kafka's units in the guest, their volumes, and what systemd does with them."""

import contextlib
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from kafkalab.gate import Answer
from kafkalab.releases import K39

from .hardware import VIRTIO, VIRTIO_2
from .image import INSIDE
from .machine import Guest
from .node import USER, ask

SYSTEM = "/etc/systemd/system"
SCRIPT = "/opt/kafka/bin/kafka-server-start.sh"
CONFIG = "/etc/kafka/broker.properties"
LOGS = "/var/log/kafka"
VOLUME, SECOND_VOLUME = "/srv/events", "/srv/events2"
DEVICES = {VOLUME: VIRTIO, SECOND_VOLUME: VIRTIO_2}
ABSENT_DEVICE = "UUID=0badd15c-0000-4000-8000-000000000000"


def unit_text(*lines: str, config: str = CONFIG) -> str:
    """`lines` go into [Service], and may open another section."""
    service = (
        *("[Install]", "WantedBy=multi-user.target"),
        *("[Service]", "Type=notify", f"User={USER}", f"Environment=LOG_DIR={LOGS}"),
        f"ExecStart={SCRIPT} {config}",
    )
    return "\n".join((*service, *lines, ""))


def write_and_reload(guest: Guest, files: dict[str, str]) -> None:
    """A relative name is below /etc/systemd/system."""
    for name, text in files.items():
        guest.write(name if name.startswith("/") else f"{SYSTEM}/{name}", text)
    guest.run("systemctl daemon-reload")


def fstab_line(point: str, options: str = "defaults", source: str = "") -> str:
    # The boot would wait 90 seconds for it.
    patience = ",x-systemd.device-timeout=1s" if source == ABSENT_DEVICE else ""
    return f"{source or DEVICES[point]} {point} ext4 {options}{patience} 0 0\n"


def new_volume(guest: Guest, point: str) -> None:
    """The service's user owns the mount point too, so a server can write underneath."""
    guest.run(f"""
        if mountpoint -q {point}; then umount {point}; fi
        rm -rf {point}; install -d -o {USER} {point}
        mkfs.ext4 -qF -E lazy_journal_init=1,nodiscard {DEVICES[point]}
        mount {DEVICES[point]} {point}; chown {USER} {point}""")


def remove_units(guest: Guest) -> None:
    guest.run(f"""
        systemctl stop 'kafka*'; systemctl reset-failed
        rm -rf {SYSTEM}/{{kafka*,service.d,*.wants/kafka*}} /etc/systemd/system.conf.d
        rm -rf /run/systemd/system/kafka* /usr/lib/systemd/system/kafka.service
        rm -rf /var/lib/kafka-preflight""")


@contextlib.contextmanager
def kafka_installed(guest: Guest) -> Iterator[None]:
    """With a stand-in for the JVM. Afterwards the guest is as it was."""
    fstab = guest.run("cat /etc/fstab")
    guest.write(SCRIPT, (INSIDE / "kafka-server-start.sh").read_text())
    guest.write("/opt/kafka/stand_in.py", (INSIDE / "stand_in.py").read_text())
    guest.run(f"""
        chmod +x {SCRIPT}; ln -s /usr/bin/python3 /usr/local/bin/java
        install -D /dev/null /opt/kafka/libs/kafka_2.13-{K39.version}.jar
        install -d -o {USER} {LOGS}""")
    yield
    remove_units(guest)
    guest.write("/etc/fstab", fstab + "\n")
    guest.run(f"""
        for point in {" ".join(DEVICES)}; do umount -q $point || true; rm -rf $point; done
        rm -rf /opt/kafka /etc/kafka /usr/local/bin/java {LOGS}
        systemctl daemon-reload""")


def ask_in_sandbox(guest: Guest, settings: tuple[str, ...], *arguments: str) -> Answer:
    """As a hook of a unit with these settings would be."""
    result = guest.attempt(in_sandbox(settings, "kafka-preflight", *arguments, "-o", "json"))
    assert result.out, result.err
    return Answer(result.status, json.loads(result.out))


def in_sandbox(settings: tuple[str, ...], *command: str) -> str:
    properties = (f"--property={each}" for each in (f"User={USER}", *settings))
    return shlex.join(["systemd-run", "--quiet", "--collect", "--pipe", *properties, *command])


@dataclass
class Unit:
    guest: Guest
    name: str

    def show(self, key: str) -> str:
        return self.guest.run(f"systemctl show --value --property={key} {self.name}")

    @property
    def is_active(self) -> bool:
        return self.show("ActiveState") == "active"

    def starts(self) -> bool:
        """The stand-in is ready once it has locked its directories."""
        return self.guest.attempt(f"systemctl restart {self.name}").status == 0

    def start(self) -> None:
        assert self.starts(), self.journal()

    def stop(self) -> None:
        self.guest.run(f"systemctl stop {self.name}")

    def journal(self) -> str:
        """From its last start."""
        text = self.guest.run(f"journalctl --sync; journalctl -b -o cat -u {self.name}")
        return text.rpartition(f"Starting {self.name}")[2]

    def sees(self, path: str) -> bool:
        return self.guest.attempt(f"test -e /proc/{self.show('MainPID')}/root{path}").status == 0

    def as_it_runs(self) -> dict[str, object]:
        """What the kernel says of its process, and systemd of its stop."""
        process = f"/proc/{self.show('MainPID')}"
        user, limit, config = self.guest.run(f"""
            stat -c %U {process}
            awk '/Max open files/ {{print $5}}' {process}/limits
            cd {process}/cwd; realpath "$(tr '\\0' '\\n' <{process}/cmdline | tail -1)"
            """).split()
        span = re.findall(r"(\d+)(min|s)", self.show("TimeoutStopUSec"))
        seconds = sum(int(number) * {"min": 60, "s": 1}[unit] for number, unit in span)
        return {"user": user, "config": config, "open_files": int(limit), "stop_timeout_s": seconds}

    def ask(self, gate: str, *options: object) -> Answer:
        return ask(self.guest, gate, "--unit", self.name, *options)
