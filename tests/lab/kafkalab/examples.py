"""Rewrites fixtures/examples from the dual-write image, with real Kafka."""

import shutil
import tempfile
import time
from pathlib import Path

from . import faults
from .images import FIXTURES, Image
from .releases import K39

CONFIG = """# A KRaft broker in a cluster that still dual-writes to ZooKeeper.
process.roles=broker
node.id=1
controller.quorum.voters=100@127.0.0.1:19100
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:9001
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
log.dirs=data
"""


def save(broker, name):
    home = FIXTURES / "examples" / name
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(broker.dirs[0], home / "data")
    (home / "server.properties").write_text(CONFIG)


def main():
    with tempfile.TemporaryDirectory() as root, Image("migrated").unpack(Path(root), K39) as world:
        broker = world.brokers[0]
        save(broker, "migrated-broker")
        faults.blank(broker)
        world.format(broker)
        world.start(*world.nodes)
        time.sleep(2)
        world.stop(broker)
        save(broker, "replaced-broker")


if __name__ == "__main__":
    main()
