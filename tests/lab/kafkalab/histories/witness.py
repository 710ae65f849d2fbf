"""Writes with acks=all, and says what harm the real cluster shows. No client's timeout counts."""

import itertools
import time
from dataclasses import dataclass

from ..client import wait_until
from . import disks, wire
from .stage import CHECKPOINT_SECONDS

METADATA = "the metadata log"


@dataclass(frozen=True)
class Harm:
    what: str
    where: str
    record: object = None


class Witness:
    def __init__(self, stage):
        self.stage = stage
        self.numbers = itertools.count()
        self.acknowledged = {}  # by topic; and the committed changes of the metadata log
        self.given_up = set()  # (where, record)
        self.keeps_damage = set()  # the brokers that started on a waiver, or with no gate
        self.seen = set()
        self.writable = set()

    def takes_a_write(self, topic):
        stage = self.stage
        codes = []

        def is_stuck():
            leader = stage.leader_of(topic).id
            return not stage.partitions[topic].isr <= stage.up or stage.is_stalled(topic, leader)

        def answer():
            number = next(self.numbers)
            patience = 500 if is_stuck() else 10_000
            code = wire.produce(stage.leader_of(topic), topic, b"record-%d;" % number, patience)
            if code == 0:
                self.acknowledged.setdefault(topic, set()).add(number)
            codes.append(code)
            # On a busy machine a broker can miss its heartbeats, and the ISR change unseen.
            if code == wire.NOT_LEADER or (code == wire.TIMED_OUT and not is_stuck()):
                stage.settle()
                return not stage.leader_of(topic)
            return code in (0, wire.NOT_ENOUGH_REPLICAS) or (code == wire.TIMED_OUT and is_stuck())

        wait_until(answer, ("an answer to a write", topic, codes), stage.rest_seconds)
        return codes[-1] == 0

    def write(self):
        stage = self.stage
        self.writable = {t for t in stage.topics if stage.leader_of(t) and self.takes_a_write(t)}
        if stage.leader:
            changes = disks.metadata_changes(stage.leader, below=stage.committed)
            self.acknowledged.setdefault(METADATA, set()).update(changes)

    def await_checkpoints(self):
        time.sleep(2 * CHECKPOINT_SECONDS * bool(self.writable))

    def copies(self, where):
        stage = self.stage
        if where == METADATA:
            return {node: list(disks.metadata_changes(node)) for node in stage.nodes}
        return {broker: disks.records_on(broker, where) for broker in stage.brokers}

    def existing(self, nodes=None):
        return {
            (where, record)
            for where, records in self.acknowledged.items()
            for node, copy in self.copies(where).items()
            if nodes is None or node in nodes
            for record in records.intersection(copy)
        }

    def give_up_what_no_copy_has_whole(self):
        """What an operator accepts with a waiver: all beyond the longest undamaged copy."""
        for where, records in self.acknowledged.items():
            sound = (
                records.intersection(itertools.takewhile(lambda each: each is not None, copy))
                for copy in self.copies(where).values()
            )
            self.given_up |= {(where, record) for record in records - max(sound, key=len)}

    def give_up_what_no_leader_has(self):
        """Of two logs that have each taken records of their own, Kafka can keep only one."""
        for topic in self.stage.topics:
            if leader := self.stage.leader_of(topic):
                copies = self.copies(topic)
                kept = self.acknowledged.get(topic, set()) & set(copies[leader])
                if not any(
                    kept <= set(copy)
                    for node, copy in copies.items()
                    if node.id not in self.stage.up and set(copy) - kept
                ):
                    self.given_up |= {
                        (topic, each) for each in self.acknowledged.get(topic, set()) - kept
                    }

    def give_up_the_metadata_that_is_not_on(self, node):
        undone = self.acknowledged[METADATA] - disks.metadata_changes(node)
        self.given_up |= {(METADATA, each) for each in undone}

    def losses(self, existed):
        stage = self.stage
        found = {Harm("destroyed", *pair) for pair in existed - self.existing()}
        for where, records in self.acknowledged.items():
            leader = stage.leader if where == METADATA else stage.leader_of(where)
            if not leader:
                continue
            copies = self.copies(where)
            found |= {Harm("not served", where, each) for each in records - set(copies[leader])}
            in_sync = set() if where == METADATA else stage.partitions[where].isr & stage.up
            for follower in in_sync - self.keeps_damage:
                lacking = records & set(copies[leader]) - set(copies[stage.node(follower)])
                found |= {
                    Harm(f"missing from in-sync broker {follower}", where, each) for each in lacking
                }
        return found

    def standstills(self):
        """What has no leader although all of its nodes run."""
        stage, found = self.stage, set()
        if not stage.leader and stage.controllers:
            if stage.live(stage.controllers) == stage.controllers:
                found.add(Harm("no leader", "the quorum"))
            return found
        for name, topic in stage.topics.items():
            if set(topic.replicas) <= stage.serving(name) and not stage.leader_of(name):
                found.add(Harm("no leader", name))
        return found

    def new_harm(self, existed):
        found = (self.losses(existed) | self.standstills()) - self.seen
        self.seen |= found
        return found

    def service(self):
        """What a stop can take away, but for what is set up to survive none."""
        stage, found = self.stage, set()
        if stage.leader and len(stage.controllers) > 2:
            found.add(Harm("no leader", "the quorum"))
        for name, topic in stage.topics.items():
            if stage.leader_of(name) and len(topic.replicas) > 1:
                found.add(Harm("no leader", name))
            if name in self.writable and len(topic.replicas) > topic.minimum:
                found.add(Harm("no writes", name))
        return found

    def unreadable(self):
        """What a consumer does not get, of all that is not known to be lost."""
        known = {(harm.where, harm.record) for harm in self.seen}

        found = set()
        for topic in self.writable:
            read = disks.records_in(wire.fetch(self.stage.leader_of(topic), topic))
            found |= {
                Harm("not read back", topic, each) for each in self.acknowledged[topic] - set(read)
            }
        return {harm for harm in found if (harm.where, harm.record) not in known}
