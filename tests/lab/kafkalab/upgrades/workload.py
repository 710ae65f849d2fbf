"""Records, transactions and committed offsets that must outlive each change of release."""

import functools
import itertools
from pathlib import Path

from ..client import ClientError, ask, start_client, wait_until
from ..releases import K44

EVENTS, PAYMENTS = "events", "payments"
PATIENCE = 20


def internal_topics(replicas):
    """One partition each, so that all groups share the fate of one coordinator."""
    return {
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": replicas,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": 1,
        "group.initial.rebalance.delay.ms": 0,
    }


@functools.cache
def newest_client():
    """It speaks to every release, and takes up each new protocol once that is switched on."""
    return start_client(Path(__file__).with_name("UpgradeClient.java"), K44)


class Workload:
    def __init__(self, *brokers):
        self.servers = ",".join(broker.address for broker in brokers)
        self.values = {}
        self.offsets = {}
        self.numbers = itertools.count()

    def ask(self, command, *words):
        return ask(command, self.servers, *words, client=newest_client())

    def create(self, topic, replicas=1):
        self.ask("create", topic, replicas)
        self.values[topic] = []

    def produce(self, topic, ahead_ms=0):
        value = f"record-{next(self.numbers)}"
        self.ask("produce", topic, value, ahead_ms)
        self.values[topic].append(value)

    def consume(self, topic, protocol="classic"):
        """Each time in a new group, so that no later commit covers up a lost one."""
        group = f"{protocol}-{next(self.numbers)}"
        self.offsets[group] = self.ask("consume", topic, group, protocol)

    def begin(self, replicas=1):
        for topic in (EVENTS, PAYMENTS):
            self.create(topic, replicas)
        self.advance()

    def advance(self):
        """Has the running release write each kind of record in its own way."""
        self.produce(EVENTS)
        self.values[PAYMENTS].append(self.ask("transact", PAYMENTS, f"paid-{next(self.numbers)}"))
        self.consume(EVENTS)

    def loss(self):
        for topic, values in self.values.items():
            if (found := self.ask("read", topic)) != ",".join(values):
                return f"{topic} holds [{found}], not {values}"
        for group, offset in self.offsets.items():
            if (found := self.ask("committed", group)) != offset:
                return f"group {group} is at [{found}], not {offset}"
        return None

    def lasting_loss(self):
        """A new leader may show less for a moment."""
        try:
            wait_until(lambda: not self.loss(), "all that was written", PATIENCE)
        except TimeoutError:
            return self.loss()
        return None

    def harm(self):
        """What is lost or no longer works; None if all is there and more can be added."""
        try:
            if loss := self.lasting_loss():
                return loss
            self.advance()
            return self.lasting_loss()
        except ClientError as error:
            return str(error)

    def levels(self):
        pairs = (word.split("=") for word in self.ask("levels").split())
        return {name: int(level) for name, level in pairs if level != "0"}

    def configure(self, kind, name, key, value):
        """None deletes the key."""
        self.ask(
            *(("unset", kind, name, key) if value is None else ("set", kind, name, key, value))
        )

    def await_setting(self, kind, name, key, value):
        wait_until(lambda: self.ask("setting", kind, name, key) == str(value), key, PATIENCE)
