"""Gives the cluster its content, changes it, and says what of it is gone. No timeout counts."""

import base64
import hashlib
import hmac
import itertools
import time

from ..client import ClientError, wait_until
from ..content import znodes
from ..histories import disks, wire
from ..histories.plan import Topic
from ..histories.stage import Restless
from ..world import Broken
from .configs import SECRETS, TOKEN_KEY
from .oddities import MARK, ODD_TOPIC, ODDITIES

PASSWORD = "listener.name.plaintext.ssl.key.password"
TOKEN = "dGhlLW9uZS10b2tlbi1pZA"
LOOKS = 20


def stored_key(password, salt):
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), 4096)
    return hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).hexdigest()


class Witness:
    def __init__(self, stage):
        self.stage = stage
        self.numbers, self.rounds = itertools.count(), itertools.count(1)
        self.acknowledged = {}
        self.expected = {}  # of every broker, as MigrationHost.holdings() words it
        self.clients = []
        self.needed_warnings = set()

    def admin(self, command, *words):
        """An answer that stays the same is Kafka's refusal."""
        stage = self.stage
        for _ in range(5):
            try:
                return stage.host(command, stage.live(stage.brokers)[0].address, *words)
            except ClientError as error:
                stage.check_for_exits()
                if "TimeoutException" in str(error):
                    raise Restless(error) from None
                failure = error
                time.sleep(0.5)
        raise Broken(f"a change is turned down: {failure}")

    def create(self, name, replicas):
        self.admin("create", f"{name} {','.join(map(str, replicas))} retention.ms=-1")
        self.stage.topics[name] = Topic(name, replicas, 1)
        self.expected[f"topic {name} retention.ms"] = "-1"

    def delete(self, name):
        self.admin("delete", name)
        del self.stage.topics[name], self.expected[f"topic {name} retention.ms"]
        self.acknowledged.pop(name, None)

    def grant(self, group, principal, rule="LITERAL ALLOW READ", command="grant"):
        if self.stage.layout.authorizer:
            self.admin(command, group, principal, *rule.split())
            self.expected[f"acl {group} {principal}"] = rule
            if command == "revoke":
                del self.expected[f"acl {group} {principal}"]

    def grant_a_name_with_a_slash(self):
        self.grant(f"{MARK}/late", "User:alice")
        # Before the copy any restart loses it, migration or not.
        if not self.stage.is_copied:
            self.give_up_the_oddities()

    def limit(self, kind, name, client, rate):
        self.admin("limit", kind, name, rate)
        self.clients.append(client)
        self.expected[f"quota {client}"] = str(rate)

    def enrol(self, user):
        self.admin("enrol", user, "password", f"salt of {user}")
        self.expected[f"scram {user}"] = stored_key("password", f"salt of {user}")

    def set(self, scope, key, value):
        """`scope` is "cluster", "broker" for each of them, or "topic NAME"."""
        kind, _, name = scope.partition(" ")
        for each in self.stage.layout.broker_ids if kind == "broker" else [name]:
            self.admin("set", "TOPIC" if name else "BROKER", each, key, value)
        self.expected[f"{scope} {key}"] = str(value)

    def furnish(self):
        stage, layout = self.stage, self.stage.layout
        self.create("orders", layout.broker_ids)
        self.create("payments", (2, 1))
        stage.settle()
        self.set("cluster", "log.retention.bytes", 1 << 30)
        self.set("broker", "log.flush.interval.messages", 9000)
        self.grant("billing", "User:alice")
        self.grant("audit-", "User:CN=bob,O=b c", "PREFIXED DENY DESCRIBE")
        self.limit("user", "CN=bob,O=b c", "CN=bob,O=b c|any", 2_000_000)
        self.limit("client-id", "", "anyone|any", 3_000_000)
        self.limit("client-id", "app/one", "anyone|app/one", 4_000_000)
        self.enrol("CN=bob,O=b c")
        if layout.password:
            self.set("broker", PASSWORD, "the-password")
        if layout.token:
            stage.put(f"/delegation_token/tokens/{TOKEN}", znodes.token(TOKEN))
            stage.put("/delegation_token/token_changes/token_change_0000000000", TOKEN)
            digest = hmac.digest(SECRETS[TOKEN_KEY].encode(), TOKEN.encode(), "sha512")
            self.expected[f"token {TOKEN}"] = base64.b64encode(digest).decode()
        self.write()
        self.compare()
        for path, data in ODDITIES.get(layout.oddity, {}).items():
            stage.put(path, data)
        if stage.kind_of(ODD_TOPIC) != "absent":
            state = f"{ODD_TOPIC}/partitions/0/state"
            wait_until(lambda: stage.kind_of(state) != "absent", "the odd topic's first leader")

    def change(self):
        """One change of each kind, which takes back some of the last."""
        stage, number = self.stage, next(self.rounds)
        name, last = f"late{number}", f"late{number - 1}"
        self.create(name, stage.layout.broker_ids[-2:])
        self.grant(name, "User:alice")
        self.limit("user", name, f"{name}|any", 5_000_000 + number)
        self.enrol(name)
        self.set("topic orders", "max.message.bytes", 100_000 + number)
        self.set("cluster", "log.retention.bytes", (1 << 30) + number)
        if last in stage.topics:
            self.delete(last)
            self.grant(last, "User:alice", command="revoke")
        stage.settle()
        self.write()

    def write(self):
        stage = self.stage

        def is_taken(topic):
            number, leader = next(self.numbers), stage.leader_of(topic)
            if leader and wire.produce(leader, topic, b"record-%d;" % number, 10_000):
                stage.settle()
                return False
            self.acknowledged.setdefault(topic, set()).update([number] if leader else [])
            return True

        for topic in stage.topics:
            wait_until(lambda topic=topic: is_taken(topic), f"a write to {topic}", 40)

    def lost_records(self):
        stage = self.stage
        for topic, records in self.acknowledged.items():
            if not (leader := stage.leader_of(topic)):
                continue
            if lost := records - set(disks.records_in(wire.fetch(leader, topic))):
                yield f"{topic}: a consumer does not get {len(lost)} acknowledged records"
            for number in stage.partitions[topic].isr:
                if lost := records - set(disks.records_on(stage.node(number), topic)):
                    yield f"{topic}: in-sync broker {number} lacks {len(lost)} records"

    def changed_holdings(self):
        stage = self.stage
        for node in stage.live(stage.brokers):
            found = stage.host.json("holdings", node.name, *self.clients)
            for key in sorted({*found, *self.expected}):
                counts = key in self.expected or MARK not in key
                if counts and found.get(key) != self.expected.get(key):
                    yield f"{node.name}: {key} is {found.get(key)}, not {self.expected.get(key)}"

    def look_at_the_token(self):
        """Brokers still accept one that the controller cannot renew, so a warning is enough."""
        stage, key = self.stage, f"token {TOKEN}"
        if not (stage.leader and stage.is_copied):
            return
        for _ in range(LOOKS):
            if stage.host.json("holdings", stage.leader.name).get(key) == self.expected.get(key):
                return
            time.sleep(0.2)
        self.needed_warnings.add("migration.token-key-differs")

    def give_up_the_oddities(self):
        self.expected = {key: value for key, value in self.expected.items() if MARK not in key}

    def compare(self):
        """A change takes a moment to reach each broker, so only a lasting difference counts."""
        for look in range(LOOKS):
            self.stage.settle()
            if not (found := [*self.lost_records(), *self.changed_holdings()]):
                return self.look_at_the_token()
            time.sleep(0.05 * (look + 1))
        raise Broken("; ".join(found))
