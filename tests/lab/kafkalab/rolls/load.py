"""Python's end of LoadClient.java."""

from collections import Counter
from pathlib import Path

from ..client import ask, start_client, wait_until

LACK_OF_REPLICAS = {"NotEnoughReplicasException", "NotEnoughReplicasAfterAppendException"}
# What any change of leader costs a producer that never retries.
LEADER_MOVED = {"NotLeaderOrFollowerException", "NetworkException"}


class Load:
    def __init__(self, brokers, topic, partitions):
        self.client = start_client(Path(__file__).with_name("LoadClient.java"))
        ask(",".join(broker.address for broker in brokers), topic, partitions, client=self.client)

    def close(self):
        self.client.kill()
        self.client.communicate()

    def fates(self):
        pairs = (word.split("=") for word in ask("fates", client=self.client).split())
        return Counter({fate: int(count) for fate, count in pairs})

    def await_writes(self, count=100):
        goal = self.fates()["acknowledged"] + count
        wait_until(lambda: self.fates()["acknowledged"] >= goal, "acknowledged writes")

    def finish(self):
        tried = int(ask("finish", client=self.client))
        fates = self.fates()
        print(f"{tried} writes: {dict(fates)}")
        assert fates.total() == tried
        return fates

    def lost(self):
        return int(ask("lost", client=self.client))

    def assert_unharmed(self):
        self.await_writes()
        fates = self.finish()
        assert set(fates) <= {"acknowledged", *LEADER_MOVED}, fates
        assert fates["acknowledged"] > 0.8 * fates.total(), fates
        assert self.lost() == 0
