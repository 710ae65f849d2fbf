"""A node whose config and JVM options name files beside its data, and what can befall those."""

import os
import re
import shutil
import socket
import struct
import subprocess
import zipfile

from . import ensemble
from . import volumes as v
from .client import wait_until
from .gate import ask
from .nodes import ZooKeeperNode
from .releases import K39
from .servers import as_user

PASSWORD = "lab-password"
PLAIN_LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_a="b";'
AGENT = "public class Agent { public static void premain(String arguments) {} }"
API_VERSIONS = struct.pack(">ihhih", 10, 18, 0, 1, -1)


def keytab(realm, *name):
    """One AES-128 key for that principal, in MIT's format."""
    words = b"".join(struct.pack(">h", len(word)) + word.encode() for word in (realm, *name))
    entry = (
        struct.pack(">h", len(name)) + words + struct.pack(">iibhh", 1, 0, 1, 17, 16) + bytes(16)
    )
    return b"\x05\x02" + struct.pack(">i", len(entry)) + entry


def make_originals(folder):
    """One sound file of each kind."""
    quick = "-J-XX:TieredStopAtLevel=1"
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    v.sh("openssl", *request.split(), "-keyout", key, "-out", certificate)
    export = ["pkcs12", "-export", "-inkey", key, "-in", certificate, "-passout"]
    v.sh("openssl", *export, f"pass:{PASSWORD}", "-out", folder / "keys.p12")
    trust = ["-keystore", folder / "trust.p12", "-storepass", PASSWORD]
    v.sh("keytool", quick, "-importcert", "-noprompt", "-file", certificate, *trust)
    (folder / "Agent.java").write_text(AGENT)
    v.sh("javac", quick, folder / "Agent.java")
    with zipfile.ZipFile(folder / "agent.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nPremain-Class: Agent\n")
        jar.write(folder / "Agent.class", "Agent.class")
    texts = {
        "keys.pem": key.read_text() + certificate.read_text(),
        "jaas.conf": f"KafkaServer {{ {PLAIN_LOGIN} }};",
        "jwks.json": '{"keys": []}',
        "secrets.properties": f"password={PASSWORD}",
        "jmx.password": f"monitor {PASSWORD}",
        "jmx.access": "monitor readonly",
        "log4j.properties": (K39.home / "config/server-log4j.properties").read_text(),
        "gc/gc.log": "",
        "empty": "",
    }
    for name in ("gc", "applog", "tmp", "native", "dumps"):
        (folder / name).mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "node.keytab").write_bytes(keytab("LAB", "kafka", "localhost"))
    (folder / "jmx.password").chmod(0o600)
    return folder


def configure(node, originals, settings, options="", environment=None):
    """Gives the node a copy of the files, for which `{}` stands, and hands it to its service user."""
    node.files = shutil.copytree(originals, node.home / "files")
    node.files.chmod(0o755)

    def filled(value):
        return str(value).replace("{}", str(node.files))

    node.set({key: filled(value) for key, value in settings.items()}).write_config()
    node.variables = {key: filled(value) for key, value in (environment or {}).items()}
    node.variables |= {"KAFKA_HEAP_OPTS": "-Xmx256m", "KAFKA_OPTS": filled(options)}
    write_unit(node)
    v.unprivileged(node)


def write_unit(node):
    kind = "zookeeper" if isinstance(node, ZooKeeperNode) else "kafka"
    script = node.home / "opt/bin" / f"{kind}-server-start.sh"
    script.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(K39.script(script.stem), script)
    node.host = v.sysroot(node.home / "host")
    lines = ["[Service]", f"User={v.SERVICE_UID}", f"Group={v.SERVICE_GID}", "LimitNOFILE=200000"]
    lines += [f'Environment="{key}={value}"' for key, value in node.variables.items()]
    lines += [f"WorkingDirectory={node.home}", f"ExecStart={script} {node.config}"]
    units = node.host / "etc/systemd/system"
    units.mkdir(parents=True, exist_ok=True)
    (units / f"{kind}.service").write_text("\n".join(lines) + "\n")


def about(node):
    """The gate learns the user and the JVM options from the unit alone."""
    return ["-c", node.config, "--kafka-version", node.release, "--sysroot", node.host]


def ask_start(node, *options):
    return ask("start", *about(node), *options)


def launch(node):
    """Does what kafka-run-class.sh does with its variables, which the lab's launcher leaves out."""
    folder = node.variables.get("LOG_DIR", node.home / "opt/logs")
    subprocess.run([*as_user(node), "mkdir", "-p", folder], capture_output=True, check=False)
    name = "zookeeper" if isinstance(node, ZooKeeperNode) else "kafkaServer"
    usual = f"-Xlog:gc*:file={folder}/{name}-gc.log:time,tags:filecount=10,filesize=100M"
    gc_log = node.variables.get("KAFKA_GC_LOG_OPTS") or usual
    options = (gc_log, node.variables.get("KAFKA_JMX_OPTS", ""), node.variables["KAFKA_OPTS"])
    node.environment = node.variables | {"KAFKA_OPTS": " ".join(options)}
    return node.world.launch(node)


def connect(address, seconds=1):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)), timeout=seconds)


def serves(node):
    """Asks the server itself, since it may have no log."""
    if isinstance(node, ZooKeeperNode):
        return ensemble.serves(node)
    try:
        with connect(node.address) as connection:
            connection.sendall(API_VERSIONS)
            return bool(connection.recv(4))
    except OSError:
        return False


def comes_up(node):
    """False if the process exits first."""
    server = launch(node)
    wait_until(lambda: not server.alive() or serves(node), f"{node.name} to serve or exit")
    return server.alive()


def gone(node, path):
    path.rename(node.world.root / "moved-out")


def roots(node, path):
    """As after a copy by root: the service may list a folder, and may not read a file."""
    os.chown(path, 0, 0)
    path.chmod(0o755 if path.is_dir() else 0o600)


def folder_closed(node, path):
    os.chown(path.parent, 0, 0)
    path.parent.chmod(0o700)


def gone_from_roots_folder(node, path):
    gone(node, path)
    roots(node, path.parent)


def dangling(node, path):
    gone(node, path)
    path.symlink_to("renewed")


def readable_by_all(node, path):
    path.chmod(0o644)


def mounted(flag):
    def fault(node, path):
        v.mount(node.world, "tmpfs", path, "-t", "tmpfs", "-o", f"size=16m,{flag}")

    return fault


def follow_remedy(node, finding, path):
    """Runs the finding's command, or else does what its words say."""
    remedy = finding["remedy"]
    if finding["command"]:
        v.sh("sh", "-c", finding["command"])
    elif remedy.startswith("Put the file or directory back"):
        (node.world.root / "moved-out").rename(path)
    elif remedy.startswith("Make that filesystem writable"):
        v.sh("mount", "-o", "remount,rw", path)
    else:
        option = re.match(r"Set (\S+) in (KAFKA_OPTS|the JVM's options) to a", remedy)[1]
        node.variables["KAFKA_OPTS"] += f" {option}={node.files}/native"
        write_unit(node)
