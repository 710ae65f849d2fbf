"""Installs what the lab runs. It needs the network, so it comes before the private namespaces."""

import socket
import sys
import tempfile
from pathlib import Path

from .images import Image
from .releases import CACHE, K41, RELEASES


def archive_classes(release):
    """One real run leaves a class-data archive, which halves every later JVM start."""
    with (
        tempfile.TemporaryDirectory() as root,
        Image("combined").lay_out(Path(root), release) as world,
    ):
        node = world.brokers[0]
        world.format(node)
        node.environment["KAFKA_OPTS"] = f"-XX:ArchiveClassesAtExit={release.class_archive}"
        world.start(node)
        world.stop(node)


def main(versions):
    CACHE.mkdir(parents=True, exist_ok=True)
    (CACHE / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    for release in (*RELEASES, K41):
        if not versions or release.version in versions:
            release.install()
            if not release.class_archive.exists():
                archive_classes(release)


if __name__ == "__main__":
    main(sys.argv[1:])
