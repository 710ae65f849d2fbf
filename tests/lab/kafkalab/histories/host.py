"""Python's end of ServerHost.java."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from ..client import ask
from ..releases import CACHE
from ..servers import QUICK_JVM

SERVER_HOST = Path(__file__).with_name("ServerHost.java")


def exit_class(release):
    return f"org.apache.kafka.common.utils.{'internals.' * (release.line >= (4, 4))}Exit"


class Host:
    """One JVM at a time, which is kept from one history to the next of the same release."""

    def __init__(self):
        self.release = self.process = self.log = None

    def program(self, release):
        return [
            f"-XX:SharedArchiveFile={release.class_archive}",
            # Standard output carries the answers.
            "-Xlog:disable",
            f"-Dlog4j.configuration=file:{release.home}/config/tools-log4j.properties",
            f"-Dlog4j2.configurationFile={release.home}/config/tools-log4j2.properties",
            *("-cp", f"{release.home}/libs/*", SERVER_HOST, exit_class(release)),
        ]

    def use(self, release):
        if release == self.release:
            self.log.truncate(0)
            return
        self.close()
        command = [
            *("setpriv", "--pdeathsig", "KILL", "java", "-Xms256m", "-Xmx1g", *QUICK_JVM.split()),
            "-Djava.net.preferIPv4Stack=true",
            f"-Djdk.net.hosts.file={CACHE}/hosts",
            *self.program(release),
        ]
        self.log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=self.log, text=True
        )
        self.release = release

    def __call__(self, *words):
        return ask(*words, client=self.process)

    def logged(self):
        self.log.seek(0)
        return self.log.read()

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def close(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.log.close()
        self.release = self.process = None
