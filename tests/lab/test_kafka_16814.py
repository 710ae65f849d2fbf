"""A crash leaves a new, empty partition with no topic id. Only Kafka 3.7.0 cannot start on it."""

import shutil

import pytest
from kafkalab.client import wait_until
from kafkalab.gate import ask_node
from kafkalab.releases import K39, K370
from kafkalab.servers import ServerFailed
from kafkalab.world import World


@pytest.mark.parametrize("release", [K370, K39], ids=str)
def test_an_empty_partition_with_no_topic_id(release, tmp_path):
    with World(tmp_path, release) as world:
        node = world.subject = world.add_broker().as_combined()
        world.format(node)
        world.start(node)
        world.seed_records()
        world.create_topic("idle", "1 1")
        lost, other = (node.dirs[0] / f"idle-{n}/partition.metadata" for n in range(2))
        wait_until(lambda: lost.exists() and other.exists(), "the topic ids")
        world.stop(node)
        lost.unlink()

        if release == K370:
            answer = ask_node(node, "start")
            assert answer.rules() == ["layout.missing-topic-id"], answer
            with pytest.raises(ServerFailed):
                world.start(node)
            assert "does not have a topic ID" in world.running[node.name].log()
            world.kill(node)
            assert "from another partition" in answer.finding("layout.missing-topic-id")["remedy"]
            shutil.copy(other, lost)
        assert ask_node(node, "start").status == 0
        world.start(node)
        assert world.missing_records() == 0
