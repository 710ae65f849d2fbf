"""Runs the real launchers, and reads how a server fares from its log."""

import os
import re
import signal
import subprocess

from .client import wait_until
from .ensemble import release_of, serves
from .nodes import ZooKeeperNode
from .releases import CACHE, ZK34, ZK35, ZOOKEEPERS

QUICK_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xss512k"
SERVING = re.compile(
    r"Kafka Server started|started \(kafka\.server\.KafkaServer\)"
    r"|Started RequestThrottler|Using checkIntervalMs"
)
GIVING_UP = re.compile(
    r"Fatal error during|Exiting Kafka|Encountered fatal fault|Shutting down because"
    r"|Error loading metadata log record|Uncaught exception while publishing broker metadata"
)


class ServerFailed(Exception):
    pass


def jvm_environment(release, node):
    flags = f"{QUICK_JVM} -Djava.net.preferIPv4Stack=true -Djdk.net.hosts.file={CACHE}/hosts"
    # ZooKeeper before 3.6 looks for a class that the lab's logging library does not have.
    flags += " -Dzookeeper.jmx.log4j.disable=true"
    if release.class_archive.exists():
        flags += f" -XX:SharedArchiveFile={release.class_archive}"
    return {**os.environ, "KAFKA_JVM_PERFORMANCE_OPTS": flags, **node.environment}


def as_user(node):
    """A prefix that drops to the node's user, and ends the server if the lab dies."""
    prefix = ["setpriv", "--pdeathsig", "KILL"]
    if node.user:
        uid, groups = node.user.split(":")
        prefix += ["--reuid", uid, "--regid", groups.split(",")[0], "--groups", groups]
    return prefix


def run_tool(node, name, *arguments):
    return subprocess.run(
        [*as_user(node), node.release.script(name), *map(str, arguments)],
        env=jvm_environment(node.release, node),
        cwd=node.home,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=False,
    )


def format_storage(node, cluster_id, *flags):
    config = node.write_config()
    return run_tool(node, "kafka-storage", "format", "-c", config, f"-t={cluster_id}", *flags)


class Server:
    def __init__(self, node, prefix=()):
        self.node = node
        if isinstance(node, ZooKeeperNode):
            release, script = ZOOKEEPERS[release_of(node)], "zookeeper-server-start"
        else:
            release, script = node.release, "kafka-server-start"
        overrides = [word for pair in node.overrides for word in ("--override", pair)]
        self.log_path = node.world.root / f"{node.name}.log"
        with self.log_path.open("ab") as log:
            self.log_start = log.tell()
            self.process = subprocess.Popen(
                [
                    *node.prefix,
                    *as_user(node),
                    *prefix,
                    release.script(script),
                    node.write_config(),
                    *overrides,
                ],
                env=jvm_environment(release, node),
                cwd=node.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def log(self):
        with self.log_path.open("rb") as log:
            log.seek(self.log_start)
            return log.read().decode(errors="replace")

    def alive(self):
        return self.process.poll() is None

    def wait_for(self, pattern=SERVING, seconds=60):
        def settled():
            ended, log = not self.alive(), self.log()
            if ended or GIVING_UP.search(log):
                raise ServerFailed(f"{self.node.name} fails")
            # These log nothing of the kind once they serve.
            if pattern is SERVING and release_of(self.node) in (ZK34, ZK35):
                return serves(self.node)
            return re.search(pattern, log)

        try:
            wait_until(settled, pattern, seconds)
        except TimeoutError:
            raise ServerFailed(f"{self.node.name} hangs") from None
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(timeout=45)
        except subprocess.TimeoutExpired:
            self.kill()
            raise ServerFailed(f"{self.node.name} hangs") from None

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
