"""What a whole change has cost: the cluster after its last step, against that before its first."""

from ..witness import Harm


class Audit:
    def __init__(self, witness, node, at_stake):
        """`at_stake` has the records that the node had before a mishap."""
        self.witness, self.stage = witness, witness.stage
        self.node, self.ran = node, node.id in self.stage.up
        self.service, self.known = self.services(), set(witness.seen)
        self.existed, self.at_stake = set(), at_stake
        self.unwritable = set()

    def services(self):
        """Each harm that could still befall the cluster."""
        stage = self.stage
        led = [*filter(stage.leader_of, stage.topics), *["the quorum"] * bool(stage.leader)]
        writes = {Harm("no writes", name) for name in self.witness.writable}
        return writes | {Harm("no leader", name) for name in led}

    def begin(self):
        self.existed = self.witness.existing()

    def note_the_refill(self, topics):
        """Until these are refilled, they are as they are now that the broker is stopped."""
        self.unwritable = topics - self.witness.writable

    def outages(self):
        """Those that the refill has caused, and those of topics that are set up to survive none."""
        caused, foreseen = set(), set()
        for name in self.unwritable:
            if Harm("no writes", name) in self.service | self.services():
                topic = self.stage.topics[name]
                found = caused if len(topic.replicas) > topic.minimum else foreseen
                found.add(Harm("no writes until it is refilled", name))
        return caused, foreseen

    def lasting(self):
        stage = self.stage
        found = {
            Harm("a voter that is gone", f"seat {n}") for n in stage.retired & {*stage.seats()}
        }
        for name, topic in stage.topics.items():
            if stage.retired.intersection(topic.replicas):
                found.add(Harm("assigned to a broker that is gone", name))
        for broker in stage.live(stage.brokers):
            if not stage.keeps_its_settings(broker):
                found.add(Harm("a dynamic setting is lost", broker.name))
        return found

    def result(self):
        """The harm, and that which the operator has accepted."""
        witness, at_stake = self.witness, self.existed | self.at_stake
        lost = {h for h in witness.losses(self.existed) if (h.where, h.record) in at_stake}
        found = (lost | witness.standstills()) - self.known
        witness.seen |= found
        caused, foreseen = self.outages()
        found |= (self.service - self.services()) | caused | self.lasting()
        accepted = {harm for harm in found if (harm.where, harm.record) in witness.given_up}
        return found - accepted, accepted | foreseen
