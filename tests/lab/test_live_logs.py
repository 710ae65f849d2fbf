"""Reading the files of servers that are running."""

import json
import os
import re
import subprocess
import threading
import time

import pytest
from kafkalab import client, damage, encode, volumes
from kafkalab.client import ask as kafka
from kafkalab.client import wait_until
from kafkalab.gate import REPOSITORY, about, ask, ask_node, run
from kafkalab.images import Image
from kafkalab.releases import K39, K44
from kafkalab.servers import run_tool
from kafkalab.world import World

DESCRIBED = re.compile(
    r"Topic: (\S+)\s+Partition: (\d+)\s+Leader: (\S+)\s+Replicas: (\S*)\s+Isr: ([\d,]*)"
)


def numbers(text):
    return [int(each) for each in text.split(",") if each]


def described(broker):
    output = run_tool(
        broker, "kafka-topics", "--bootstrap-server", broker.address, "--describe"
    ).stdout
    return {
        (topic, int(index)): (
            -1 if leader == "none" else int(leader),
            numbers(replicas),
            numbers(isr),
        )
        for topic, index, leader, replicas, isr in DESCRIBED.findall(output)
    }


def replayed(node):
    metadata = json.loads(run("inspect", *about(node), "-o", "json").stdout)["metadata"]
    return {
        (name, index): (leader, replicas, isr)
        for name, _, _, partitions, *_ in metadata["topics"]
        for index, replicas, isr, leader, *_ in partitions
    }


@pytest.mark.parametrize("release", [K39, K44], ids=str)
def test_replay_equals_kafka_topics(release, tmp_path):
    with World(tmp_path, release) as world:
        world.add_controllers()
        first, second, third = (world.add_broker().as_kraft_broker() for _ in range(3))
        for node in world.nodes:
            node.set({"metadata.log.max.record.bytes.between.snapshots": 3000})
            world.format(node)
        world.start(*world.nodes)

        def assert_equal_once(settled):
            truth = wait_until(
                lambda: (now := described(first)) and settled(now) and now, "the change"
            )
            for broker in world.brokers:
                if broker.name in world.running:
                    assert replayed(broker) == {
                        key: row for key, row in truth.items() if broker.id in row[1]
                    }

        kafka("create", first.address, "kept", "1,2,3 2,3,1 3,1,2", "min.insync.replicas=2")
        kafka("create", first.address, "moved", "1,2 3,1")
        kafka("create", first.address, "deleted", "1,3")
        assert_equal_once(lambda now: len(now) == 6)
        kafka("delete", first.address, "deleted")
        assert_equal_once(lambda now: len(now) == 5)
        kafka("reassign", first.address, "moved", 0, "3,2")
        assert_equal_once(lambda now: now["moved", 0][1] == [3, 2])
        assert ask_node(second, "stop").status == 0
        world.kill(third)
        assert_equal_once(
            lambda now: all(3 not in row[2] for key, row in now.items() if key[0] == "kept")
        )
        assert list(
            first.metadata_log.glob("*.checkpoint")
        ), "the replay should have begun at a snapshot"
        assert set(ask_node(second, "stop").rules()) == {
            "replica.below-min-isr",
            "replica.goes-offline",
        }


@pytest.mark.parametrize("preallocate", ["false", "true"])
def test_verify_beside_a_busy_broker(tmp_path, preallocate):
    with Image("combined").unpack(tmp_path, K39) as world:
        node = world.brokers[0].set(
            {"log.cleaner.backoff.ms": 50, "log.retention.check.interval.ms": 100}
        )
        node.set(
            {
                "log.initial.task.delay.ms": 100,
                "metadata.log.max.record.bytes.between.snapshots": 1024,
            }
        )
        world.start(node)
        eager = ("min.cleanable.dirty.ratio=0.01",)
        small = ("segment.bytes=40000", "file.delete.delay.ms=100", f"preallocate={preallocate}")
        kafka(
            "create",
            node.address,
            "compacted",
            "1 1",
            "cleanup.policy=compact",
            *eager,
            *small,
        )
        kafka("create", node.address, "expiring", "1 1", "retention.bytes=300000", *small)
        loaders = [client.start_client() for _ in range(2)]
        threads = [
            threading.Thread(
                target=kafka, args=("load", node.address, topic, 30_000), kwargs={"client": loader}
            )
            for topic, loader in zip(("compacted", "expiring"), loaders, strict=True)
        ]
        for thread in threads:
            thread.start()
        wait_until(lambda: "cleaned log" in world.running[node.name].log(), "compaction")
        alarms = []
        for _ in range(100):
            alarms += ask("verify", node.dirs[0]).report["findings"]
            time.sleep(0.05)
        still_loading = all(thread.is_alive() for thread in threads)
        for thread, loader in zip(threads, loaders, strict=True):
            thread.join()
            loader.communicate()
        assert alarms == []
        assert still_loading
        assert "Deleted log" in world.running[node.name].log()


def big_segment(folder, mebibytes):
    folder.mkdir(parents=True)
    one = encode.batch(0, [encode.record(bytes(16000))])
    with (folder / f"{0:020}.log").open("wb") as file:
        file.writelines(n.to_bytes(8) + one[8:] for n in range((mebibytes << 20) // len(one)))
        os.fsync(file.fileno())
    return folder / f"{0:020}.log"


@pytest.mark.short
@pytest.mark.parametrize("kind", ["ext4", "btrfs"])
def test_the_page_cache_is_left_as_it_was(tmp_path, kind):
    def cached():
        return int(volumes.sh("fincore", "--bytes", "--noheadings", "--output", "RES", path))

    with World(tmp_path, K39) as stack:
        volumes.volume(stack, tmp_path / "volume", kind)
        path = big_segment(tmp_path / "volume" / "t-0", 40)
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 8 << 20, 0, os.POSIX_FADV_DONTNEED)
        before = cached()
        assert 4 << 20 < before < 12 << 20
        assert ask("verify", path.parent).report["scanned"]["bytes"] > 39 << 20
        assert abs(cached() - before) < 1 << 20


@pytest.mark.short
def test_an_io_error_is_a_finding_and_the_scan_goes_on(tmp_path):
    with World(tmp_path, K39) as stack:
        point = tmp_path / "volume"
        device = volumes.volume(stack, point, mkfs=("-b", "4096"))
        small = big_segment(point / "z-0", 1)
        damage.in_batch(lambda _: small, 3, damage.bad_checksum)(None)
        big_segment(point / "a-0", 40)
        volumes.sh("umount", point)
        volumes.mount(stack, device, point, "-o", "ro")
        small.read_bytes()
        os.truncate(point.with_suffix(".img"), 32 << 20)
        volumes.sh("losetup", "--set-capacity", device)
        answer = ask("verify", point)
        assert answer.rules() == ["mount.failed"]
        assert f"the filesystem at {point} " in answer.finding("mount.failed")["message"]
        assert ask("verify", point, "--waive", "mount.failed").rules() == ["log.records-dropped"]


@pytest.mark.short
def test_crc32c_on_armv8(tmp_path):
    sources = [REPOSITORY / "lib/formats/crc32c.cpp", REPOSITORY / "tests/lab/crc32c_check.cpp"]
    flags = ["-std=c++20", "-O2", "-static", "-Wall", "-Werror", f"-I{REPOSITORY}/include"]
    subprocess.run(
        ["aarch64-linux-gnu-g++", *flags, *sources, "-o", tmp_path / "check"], check=True
    )
    assert (
        volumes.sh("qemu-aarch64", tmp_path / "check")
        == "accelerated, and equal to the portable form"
    )
