"""A real sshd on loopback, with its own keys, users and configs in one folder."""

import contextlib
import os
import socket
import subprocess

from .client import wait_until
from .gate import PROGRAM
from .releases import CACHE
from .volumes import require_private_namespace, sh

SSHD = CACHE / "openssh-server/usr/sbin/sshd"

SERVER_CONFIG = """\
ListenAddress 127.0.0.1:{port}
HostKey {home}/host_key
AuthorizedKeysFile {home}/key.pub
AuthenticationMethods publickey
PermitRootLogin prohibit-password
PermitUserRC no
PidFile none
StrictModes no
MaxStartups 100
SetEnv PATH={home}/bin:/usr/bin:/bin
"""

# Whatever its name, a host is this machine. The first value of an option counts.
CLIENT_CONFIG = """\
Host *
  HostName 127.0.0.1
  Port {port}
  User lab
  HostKeyAlias lab
  UserKnownHostsFile {home}/known_hosts
  GlobalKnownHostsFile none
  IdentityFile {home}/key
  IdentityAgent none
  KexAlgorithms curve25519-sha256
"""

# It wants a user and a folder that only its package would make. No other process sees them.
START = """
mount --bind "$1/passwd" /etc/passwd && mount -t tmpfs none /run && mkdir -m 755 /run/sshd &&
exec setpriv --pdeathsig KILL "$0" -D -e -f "$1/sshd_config"
"""


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def entry(node, host=None):
    return f"{host or node.name}:{node.config}"


def write_host_list(path, nodes):
    """Returns what --host takes."""
    for node in nodes:
        node.write_config()
    path.write_text("".join(f"{entry(node)}\n" for node in nodes))
    return f"@{path}"


class Sshd(contextlib.ExitStack):
    """`commands` names hosts that run something else, `ports` those that are somewhere else."""

    def __init__(self, home, commands=None, ports=None):
        super().__init__()
        self.home = home
        self.bin = home / "bin"
        self.log = home / "sshd.log"
        self.client_config = home / "ssh_config"
        self.bin.mkdir(parents=True)
        self._write_keys()
        self._write_configs(commands or {}, ports or {})
        self._write_programs()

    @property
    def via(self):
        return f"ssh -F {self.client_config} -o BatchMode=yes {{}} {PROGRAM}"

    @property
    def environment(self):
        """With this, the default of --via reaches this server."""
        return {"PATH": f"{self.bin}:{os.environ['PATH']}"}

    def logins(self):
        return self.log.read_text().count("Accepted publickey")

    def __enter__(self):
        require_private_namespace()
        with self.log.open("wb") as log:
            command = ["unshare", "--mount", "sh", "-c", START, SSHD, self.home]
            server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.callback(server.wait)
        self.callback(server.terminate)
        wait_until(lambda: server.poll() or "listening" in self.log.read_text(), "sshd")
        assert server.poll() is None, self.log.read_text()
        return self

    def _write_keys(self):
        for name in ("host_key", "key"):
            sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.home / name)
        (self.home / "known_hosts").write_text(f"lab {(self.home / 'host_key.pub').read_text()}")

    def _write_configs(self, commands, ports):
        places = {"home": self.home, "port": free_port()}
        users = [f"{name}:*:0:0::{self.home}:/bin/sh\n" for name in ("root", "lab", *commands)]
        (self.home / "passwd").write_text("".join(users) + "sshd:*:65534:65534::/:/bin/false\n")
        forced = [f"Match User {host}\n  ForceCommand {text}\n" for host, text in commands.items()]
        (self.home / "sshd_config").write_text(SERVER_CONFIG.format(**places) + "".join(forced))
        special = [f"Host {host}\n  User {host}\n" for host in commands]
        special += [f"Host {host}\n  Port {port}\n" for host, port in ports.items()]
        self.client_config.write_text("".join(special) + CLIENT_CONFIG.format(**places))

    def _write_programs(self):
        (self.bin / "kafka-preflight").symlink_to(PROGRAM)
        ssh = f'#!/bin/sh\nexec /usr/bin/ssh -F {self.client_config} "$@"\n'
        write_script(self.bin / "ssh", ssh)
        # Every login is root's already.
        write_script(self.bin / "sudo", '#!/bin/sh\n[ "$1" = -n ] && shift && exec "$@"\n')
