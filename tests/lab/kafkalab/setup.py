"""Installs what the lab runs. It needs the network, so it comes before the private namespaces."""

import socket
import sys
import tempfile
from pathlib import Path

from .images import Image
from .releases import CACHE, EVERY_RELEASE, K41, K370, K400, RELEASES, ZOOKEEPERS_ALONE, Release
from .tiered import plug_in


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


def chosen(arguments):
    """What most of the lab runs; with `--every`, what the upgrades run too; or the named ones."""
    if arguments == ["--every"]:
        return (*EVERY_RELEASE, K370, K400)
    return [*map(Release, arguments)] or (*RELEASES, K41)


def main(arguments):
    CACHE.mkdir(parents=True, exist_ok=True)
    (CACHE / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    for release in chosen(arguments):
        release.install()
        if not release.class_archive.exists():
            archive_classes(release)
    if arguments in ([], ["--every"]):
        for release in ZOOKEEPERS_ALONE:
            release.install()
    if arguments == ["--every"]:
        for release in plug_in.TIERED_RELEASES:
            plug_in.install(release)


if __name__ == "__main__":
    main(sys.argv[1:])
