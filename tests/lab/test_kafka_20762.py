"""A broker replaced during dual-write: formatted by the real tool, crashed by the real rollback."""

import pytest
from kafkalab import faults, trials
from kafkalab.gate import ask_node
from kafkalab.images import Image
from kafkalab.releases import K39
from kafkalab.servers import ServerFailed


@pytest.mark.short
def test_the_trap_is_refused_before_it_springs(tmp_path):
    with Image("migrated").unpack(tmp_path, K39) as world:
        broker = world.subject = world.brokers[0]
        faults.blank(broker)
        assert ask_node(broker, "format", "--phase", "dual-write").status == 1
        assert ask_node(broker, "format").status == 3
        assert ask_node(broker, "format", "--phase", "kraft").status == 0
        assert ask_node(broker, "format", "--new-cluster").status == 0

        world.format(broker)
        world.start(*world.nodes)
        answer = ask_node(broker, "rollback")
        # The broker may not have reported its new directory to the controller yet.
        lasting = [each for each in answer.findings("refuse") if not each["retryable"]]
        assert [(each["rule"], each["subject"]) for each in lasting] == [
            ("meta.version-blocks-rollback", str(broker.meta()))
        ]

        with pytest.raises(ServerFailed):
            trials.rollback(world, None)
        assert not world.controllers, "the first roll must succeed"
        assert f"Found unexpected version in {broker.meta()}" in world.running[broker.name].log()
