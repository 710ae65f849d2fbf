import os

import pytest
from kafkalab.images import Image
from kafkalab.releases import K39
from made_up_host import Host

# What `./dev arm64` leaves out, and why.
BEYOND_THE_EMULATOR = {
    "test_with_no_threads_one_reads_everything": "qemu aborts when it cannot start its own thread",
}


def pytest_runtest_setup(item):
    reason = BEYOND_THE_EMULATOR.get(item.originalname)
    if reason and os.environ.get("KAFKA_PREFLIGHT_EMULATED"):
        pytest.skip(f"{item.name} cannot run under qemu-user: {reason}")


@pytest.fixture
def stage(tmp_path_factory):
    """Unpacks a cluster that real Kafka wrote."""
    worlds = []

    def unpack(cluster, dirs=1, variant="", release=K39):
        root = tmp_path_factory.mktemp(cluster)
        worlds.append(Image(cluster, dirs, variant).unpack(root, release))
        for node in worlds[-1].nodes:
            node.write_config()
        return worlds[-1]

    yield unpack
    for world in worlds:
        world.close()


@pytest.fixture
def node(stage):
    """A healthy, stopped node that is broker and controller."""
    return stage("combined").brokers[0]


@pytest.fixture
def migrated(stage):
    """A KRaft broker in dual-write, with version 0 metadata."""
    return stage("migrated").brokers[0]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "host")
