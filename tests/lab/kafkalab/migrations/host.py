"""Python's end of MigrationHost.java."""

import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..histories.host import SERVER_HOST, Host, exit_class
from ..releases import CACHE

HERE = Path(__file__).parent
SOURCES = (SERVER_HOST, HERE / "MigrationHost.java")


def compiled_for(release):
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()[:12]
    classes = CACHE / "classes" / f"{release}-{digest}"
    if not classes.exists():
        classes.parent.mkdir(exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=classes.parent))
        flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", f"{release.home}/libs/*"]
        subprocess.run(["javac", *flags, "-d", partial, *SOURCES], check=True)
        try:
            partial.rename(classes)
        except OSError:  # Another shard was quicker.
            shutil.rmtree(partial)
    return classes


class MigrationHost(Host):
    """Its clusters all lie in `root`, since ZooKeeper's config is on its command line."""

    def __init__(self, root):
        super().__init__()
        self.root = root

    def program(self, release):
        return [
            f"-XX:SharedArchiveFile={release.class_archive}",
            # Standard output carries the answers.
            "-Xlog:disable",
            f"-Dlog4j.configuration=file:{HERE}/log4j.properties",
            *("-cp", f"{release.home}/libs/*:{compiled_for(release)}", "MigrationHost"),
            exit_class(release),
            "org.apache.zookeeper.server.ZooKeeperServerMain",
            self.root / "zookeeper" / "zoo.cfg",
        ]

    def json(self, *words):
        return json.loads(self(*words))
