"""Odd content, and what a migration is expected to make of it."""

# A table keeps one declaration together.
# ruff: noqa: E501

import enum
from collections.abc import Callable
from dataclasses import dataclass

from .znodes import acls, compact, config, entry, scram, token

ABORTING, STALLING, CHANGING, LEAVING = (
    f"migration.content-{word}" for word in ("aborts", "stalls", "changes", "left-behind")
)
TOPIC = "/brokers/topics/orders"
STATE = f"{TOPIC}/partitions/0/state"
TOPIC_CONFIG = "/config/topics/orders"
ACL = "/kafka-acl/Topic/orders"
USER = "/config/users/alice"
TOKEN_ID = "dG9rZW4tb2YtYWxpY2UtMQ"
TOKEN = f"/delegation_token/tokens/{TOKEN_ID}"
PRODUCER_IDS = "/latest_producer_id_block"
OTHER_TOPIC_ID = "b3RoZXItdG9waWMtaWQtMQ"
RATE = "producer_byte_rate"
DENIAL = entry("User:mallory", permission="Deny")
UNKNOWN, READ, DESCRIBE_CONFIGS, DENY, ALLOW, PREFIXED = 0, 3, 10, 2, 3, 4  # in Kafka's records


class Fate(enum.Enum):
    """The pass that throws, and the gate's finding."""

    HARMLESS = (None, None, None)
    LEFT_BEHIND = (None, "warn", LEAVING)
    CHANGED = (None, "refuse", CHANGING)
    # Copied as it is, but no ZooKeeper-mode broker starts with it.
    STOPS_BROKERS = (None, "refuse", "release.invalid-topic-setting")
    WAITS = (None, "refuse", "migration.absent-broker")
    NEVER_BEGINS = ("wait", "refuse", ABORTING)
    ABORTS = ("copy", "refuse", ABORTING)
    STALLS = ("write-back", "refuse", STALLING)
    # Only the write-back reads it, but the gate treats all unreadable configs alike.
    UNREADABLE_LATER = ("write-back", "refuse", ABORTING)
    # The next ZooKeeper-mode controller mends it, and the roll into migration mode elects one.
    MENDS_ITSELF = ("wait", None, None)

    def __init__(self, failed_pass, level, rule):
        self.failed_pass, self.level, self.rule = failed_pass, level, rule


@dataclass(frozen=True)
class Row:
    name: str
    fate: Fate
    znodes: dict  # as Tree.put takes them; the first is the one that a finding should name
    shows: Callable = lambda outcome, tree: True  # what Kafka makes of it
    by_hand: dict | None = None  # the edit, where a remedy has only words; by default a deletion
    spares: Callable = lambda outcome, tree: True  # sound content that must outlive the remedy

    @property
    def subject(self):
        return next(iter(self.znodes), None)

    @property
    def edit(self):
        return self.by_hand or {self.subject: None}


def copied(kind, times=1, **fields):
    return lambda outcome, tree: outcome.count(f"{kind}Record", **fields) == times


def acl_copied(times=1, **fields):
    return copied("AccessControlEntry", times, **fields)


def quota_copied(value, key=RATE, **names):
    entity = [
        {"entityType": kind.replace("_", "-"), "entityName": name} for kind, name in names.items()
    ]
    return copied("ClientQuota", entity=entity, key=key, value=value)


def not_copied(text):
    return lambda outcome, tree: not outcome.mentions(text)


def dropped(path):
    """Neither in KRaft nor, after the write-back, in ZooKeeper."""
    name = path.rpartition("/")[2]
    return lambda outcome, tree: not outcome.mentions(name) and path not in tree.read()


def with_fields(**fields):
    """None removes one."""
    return lambda old: {key: value for key, value in (old | fields).items() if value is not None}


def assigned(replicas, **fields):
    return lambda old: old | {"partitions": old["partitions"] | {"0": replicas}} | fields


def bad_entry(name, bad):
    """Beside a denial, which no remedy may lift."""
    znodes = {ACL: acls(bad, DENIAL)}
    spares = acl_copied(principal="User:mallory", permissionType=DENY)
    return Row(name, Fate.ABORTS, znodes, by_hand={ACL: acls(DENIAL)}, spares=spares)


def odd_entry(name, fate, odd, path=ACL, **fields):
    return Row(name, fate, {path: acls(odd)}, acl_copied(**fields))


def bad_user_key(name, fate, key, value):
    """Beside a credential and a client's quota, which no remedy may remove."""
    sound = {"SCRAM-SHA-512": scram()}
    znodes = {USER: config(sound | {key: value}), f"{USER}/clients/app": config({RATE: "7"})}
    credential = copied("UserScramCredential", name="alice", mechanism=2)
    quota = quota_copied(7, user="alice", client_id="app")

    def spares(*result):
        return credential(*result) and quota(*result)

    return Row(name, fate, znodes, by_hand={USER: config(sound)}, spares=spares)


def number(name, text, value, key=RATE):
    return Row(
        f"quota-{name}",
        Fate.HARMLESS,
        {USER: config({key: text})},
        quota_copied(value, key, user="alice"),
    )


def block(**fields):
    return compact({"version": 1, "broker": 1, "block_start": "0", "block_end": "999"} | fields)


# fmt: off
ACLS = [
    odd_entry("acl-plain", Fate.HARMLESS, entry(), principal="User:alice", operation=READ, permissionType=ALLOW),
    bad_entry("acl-principal-without-a-colon", entry("alice")),
    bad_entry("acl-empty-principal", entry("")),
    bad_entry("acl-operation-any", entry(operation="Any")),
    bad_entry("acl-operation-any-in-capitals", entry(operation="ANY")),
    bad_entry("acl-permission-any", entry(permission="Any")),
    bad_entry("acl-without-a-host", entry(host=None)),
    bad_entry("acl-without-a-principal", entry(None)),
    bad_entry("acl-host-is-a-number", entry(host=1)),
    bad_entry("acl-entry-is-a-string", "User:alice"),
    Row("acl-version-2", Fate.ABORTS, {ACL: acls(entry(), version=2)}),
    Row("acl-version-as-a-string", Fate.ABORTS, {ACL: acls(entry(), version="1")}),
    Row("acl-without-a-list", Fate.ABORTS, {ACL: '{"version":1}'}),
    Row("acl-json-array", Fate.ABORTS, {ACL: "[]"}),
    Row("acl-prefixed-without-a-colon", Fate.ABORTS, {"/kafka-acl-extended/prefixed/Group/app": acls(entry("alice"))}),
    odd_entry("acl-unknown-operation", Fate.LEFT_BEHIND, entry(operation="Peek"), operation=UNKNOWN),
    odd_entry("acl-unknown-permission", Fate.CHANGED, entry(permission="Permit"), permissionType=UNKNOWN),
    odd_entry("acl-words-in-capitals", Fate.HARMLESS, entry(operation="READ", permission="DENY"), operation=READ, permissionType=DENY),
    odd_entry("acl-words-in-mixed-case", Fate.HARMLESS, entry(operation="rEAd", permission="allow"), operation=READ, permissionType=ALLOW),
    odd_entry("acl-operation-of-two-words", Fate.HARMLESS, entry(operation="describeconfigs"), operation=DESCRIBE_CONFIGS),
    odd_entry("acl-operation-with-an-underscore", Fate.LEFT_BEHIND, entry(operation="DESCRIBE_CONFIGS"), operation=UNKNOWN),
    odd_entry("acl-empty-principal-type", Fate.HARMLESS, entry(":alice"), principal=":alice"),
    odd_entry("acl-empty-principal-name", Fate.HARMLESS, entry("User:"), principal="User:"),
    odd_entry("acl-group-principal", Fate.HARMLESS, entry("Group:ops"), principal="Group:ops"),
    odd_entry("acl-principal-with-colons", Fate.HARMLESS, entry("User:CN=a:b, O=x/y"), principal="User:CN=a:b, O=x/y"),
    odd_entry("acl-extra-field", Fate.HARMLESS, entry() | {"note": 1}, principal="User:alice"),
    odd_entry("acl-prefix-of-a-star", Fate.HARMLESS, entry(), "/kafka-acl-extended/prefixed/Topic/*", resourceName="*", patternType=PREFIXED),
    odd_entry("acl-odd-cluster-name", Fate.HARMLESS, entry(), "/kafka-acl/Cluster/main", resourceName="main"),
    odd_entry("acl-percent-in-the-name", Fate.HARMLESS, entry(), "/kafka-acl/Group/100%z", resourceName="100%z"),
    Row("acl-text-after-the-json", Fate.HARMLESS, {ACL: acls(entry()) + " and more"}, acl_copied(principal="User:alice")),
    Row("acl-empty-list", Fate.HARMLESS, {"/kafka-acl/Topic/unused": acls()}, dropped("/kafka-acl/Topic/unused")),
    Row("acl-empty-znode", Fate.HARMLESS, {"/kafka-acl/Topic/unused": ""}, dropped("/kafka-acl/Topic/unused")),
    Row("acl-not-json", Fate.LEFT_BEHIND, {"/kafka-acl/Topic/garbled": "allow alice"}, dropped("/kafka-acl/Topic/garbled")),
    Row("acl-unknown-resource-type", Fate.LEFT_BEHIND, {"/kafka-acl/Schema/subject": acls(entry("alice"))}, not_copied("subject")),
    Row("acl-name-with-a-slash", Fate.STALLS, {"/kafka-acl/Group/team/app": acls(entry())}, not_copied("team")),
    Row("acl-prefix-with-two-slashes", Fate.STALLS, {"/kafka-acl-extended/prefixed/Group/team/app/1": acls(entry())}, not_copied("team")),
    Row("acl-name-with-a-slash-below-another-acl", Fate.LEFT_BEHIND, {"/kafka-acl/Group/team/app": acls(entry()), "/kafka-acl/Group/team": acls(DENIAL)},
        acl_copied(principal="User:alice", times=0)),
]

CREDENTIALS = [
    Row("scram", Fate.HARMLESS, {"/config/users/a%40b": config({"SCRAM-SHA-256": scram()})}, copied("UserScramCredential", name="a@b")),
    Row("scram-few-iterations", Fate.HARMLESS, {USER: config({"SCRAM-SHA-256": scram(iterations="+1")})}, copied("UserScramCredential", iterations=1)),
    Row("scram-without-padding", Fate.HARMLESS, {USER: config({"SCRAM-SHA-256": scram(salt="c2FsdA")})}, copied("UserScramCredential", salt="c2FsdA==")),
    bad_user_key("scram-garbled", Fate.ABORTS, "SCRAM-SHA-256", "password=secret"),
    bad_user_key("scram-without-a-salt", Fate.ABORTS, "SCRAM-SHA-256", scram(salt=None)),
    bad_user_key("scram-extra-field", Fate.ABORTS, "SCRAM-SHA-256", scram(note="x")),
    bad_user_key("scram-not-base64", Fate.ABORTS, "SCRAM-SHA-256", scram(salt="a-b_")),
    bad_user_key("scram-iterations-no-number", Fate.ABORTS, "SCRAM-SHA-256", scram(iterations="many")),
    bad_user_key("scram-unknown-mechanism", Fate.ABORTS, "SCRAM-SHA-1", scram()),
    Row("scram-of-a-users-client", Fate.ABORTS, {f"{USER}/clients/app": config({"SCRAM-SHA-256": scram()})}),
    Row("token", Fate.HARMLESS, {TOKEN: token(TOKEN_ID)}, copied("DelegationToken", tokenId=TOKEN_ID, owner="User:alice")),
    Row("token-version-1", Fate.HARMLESS, {TOKEN: token(TOKEN_ID, version=1, tokenRequester=None)}, copied("DelegationToken", requester="User:alice")),
    Row("token-not-json", Fate.HARMLESS, {TOKEN: "garbled"}, dropped(TOKEN)),
    Row("token-version-4", Fate.ABORTS, {TOKEN: token(TOKEN_ID, version=4)}),
    Row("token-without-a-requester", Fate.ABORTS, {TOKEN: token(TOKEN_ID, tokenRequester=None)}),
    Row("token-owner-without-a-colon", Fate.ABORTS, {TOKEN: token(TOKEN_ID, owner="alice")}),
]

QUOTAS = [
    Row("quota-plain", Fate.HARMLESS, {USER: config({RATE: "1024"})}, quota_copied(1024, user="alice")),
    Row("quota-default-user", Fate.HARMLESS, {"/config/users/<default>": config({RATE: "5"})}, quota_copied(5, user=None)),
    Row("quota-escaped-name", Fate.HARMLESS, {"/config/users/CN%3Dbilling": config({RATE: "5"})}, quota_copied(5, user="CN=billing")),
    Row("quota-of-a-client", Fate.HARMLESS, {"/config/clients/app": config({"controller_mutation_rate": "0.5"})}, quota_copied(0.5, "controller_mutation_rate", client_id="app")),
    Row("quota-of-a-users-default-client", Fate.HARMLESS, {f"{USER}/clients/<default>": config({RATE: "5"})}, quota_copied(5, user="alice", client_id=None)),
    Row("quota-of-an-address", Fate.HARMLESS, {"/config/ips/127.0.0.2": config({"connection_creation_rate": "9"})}, quota_copied(9, "connection_creation_rate", ip="127.0.0.2")),
    Row("quota-of-the-default-address", Fate.HARMLESS, {"/config/ips/<default>": config({"connection_creation_rate": "9"})}, quota_copied(9, "connection_creation_rate", ip=None)),
    Row("quota-without-keys", Fate.HARMLESS, {USER: config({})}, not_copied("alice")),
    Row("quota-empty-znode", Fate.HARMLESS, {USER: ""}, not_copied("alice")),
    Row("quota-not-json", Fate.HARMLESS, {USER: f"{RATE}=5"}, not_copied("alice")),
    number("with-an-exponent", "1.5E3", 1500),
    number("with-a-point", "1024.0", 1024),
    number("with-a-suffix", "1024d", 1024),
    number("with-spaces-and-a-sign", " +1024 ", 1024),
    number("in-hexadecimal", "0x1p10", 1024),
    number("zero", "0", 0),
    number("fraction-of-a-percentage", ".5f", 0.5, "request_percentage"),
    number("infinite-percentage", "Infinity", "Infinity", "request_percentage"),
    number("largest-long", "9223372036854775807", 2.0**63),
    bad_user_key("quota-no-number", Fate.ABORTS, RATE, "fast"),
    bad_user_key("quota-empty", Fate.ABORTS, RATE, ""),
    bad_user_key("quota-with-a-unit", Fate.ABORTS, RATE, "10M"),
    bad_user_key("quota-with-a-long-suffix", Fate.ABORTS, RATE, "10L"),
    bad_user_key("quota-hexadecimal-without-an-exponent", Fate.ABORTS, RATE, "0x400"),
    bad_user_key("quota-inf", Fate.ABORTS, "request_percentage", "inf"),
    bad_user_key("quota-json-number", Fate.ABORTS, RATE, 1024),
    bad_user_key("quota-json-null", Fate.ABORTS, RATE, None),
    bad_user_key("quota-unknown-key-and-no-number", Fate.ABORTS, "owner", "ops"),
    bad_user_key("quota-unknown-key", Fate.STALLS, "producer_rate", "5"),
    bad_user_key("quota-key-of-an-address", Fate.STALLS, "connection_creation_rate", "5"),
    bad_user_key("quota-fraction-of-a-byte", Fate.STALLS, RATE, "1.5"),
    bad_user_key("quota-below-zero", Fate.STALLS, RATE, "-1"),
    bad_user_key("quota-beyond-a-long", Fate.STALLS, RATE, "1e19"),
    Row("quota-unknown-key-of-a-client", Fate.STALLS, {"/config/clients/app": config({"producer_rate": "5"})}),
    Row("quota-unknown-key-of-a-users-client", Fate.STALLS, {f"{USER}/clients/app": config({"producer_rate": "5"})}),
    Row("quota-byte-rate-of-an-address", Fate.STALLS, {"/config/ips/127.0.0.2": config({RATE: "5"})}),
    Row("quota-beyond-an-int", Fate.STALLS, {"/config/ips/127.0.0.2": config({"connection_creation_rate": "3000000000"})}),
    Row("quota-bad-escape", Fate.ABORTS, {"/config/users/100%z": config({RATE: "5"})}),
    Row("quota-bad-escape-without-keys", Fate.ABORTS, {"/config/clients/app%": config({})}),
    Row("quota-bad-escape-of-a-users-client", Fate.ABORTS, {f"{USER}/clients/%zz": config({RATE: "5"})}),
]

CONFIGS = [
    Row("broker-config", Fate.HARMLESS, {"/config/brokers/1": config({"log.cleaner.threads": "1"})}, copied("Config", resourceName="1")),
    Row("broker-config-default", Fate.HARMLESS, {"/config/brokers/<default>": config({"log.cleaner.threads": "1"})}, copied("Config", resourceName="")),
    Row("broker-config-of-a-retired-id", Fate.HARMLESS, {"/config/brokers/7": config({"log.cleaner.threads": "1"})}, copied("Config", resourceName="7")),
    Row("broker-config-with-a-sign", Fate.HARMLESS, {"/config/brokers/+7": config({})}),
    Row("broker-config-by-name", Fate.ABORTS, {"/config/brokers/kafka-1": config({"log.cleaner.threads": "1"})}),
    Row("broker-config-default-without-brackets", Fate.ABORTS, {"/config/brokers/default": ""}),
    Row("broker-config-beyond-an-int", Fate.ABORTS, {"/config/brokers/3000000000": config({})}),
    Row("broker-config-json-number", Fate.ABORTS, {"/config/brokers/7": config({"log.cleaner.threads": 1})}),
    Row("topic-config-unknown-key", Fate.LEFT_BEHIND, {TOPIC_CONFIG: config({"owner": "ops"})}, copied("Config", name="owner")),
    Row("topic-config-invalid-value", Fate.STOPS_BROKERS, {TOPIC_CONFIG: config({"segment.ms": "soon", "retention.ms": "-1"})}, copied("Config", value="soon"),
        {TOPIC_CONFIG: config({"retention.ms": "-1"})}),
    Row("topic-config-json-number", Fate.ABORTS, {TOPIC_CONFIG: config({"segment.ms": 86400000, "retention.ms": "-1"})},
        by_hand={TOPIC_CONFIG: config({"segment.ms": "86400000", "retention.ms": "-1"})}, spares=copied("Config", name="retention.ms")),
    Row("topic-config-without-a-topic", Fate.LEFT_BEHIND, {"/config/topics/gone": config({"retention.ms": "1"})}, dropped("/config/topics/gone")),
    Row("topic-config-without-a-topic-json-number", Fate.UNREADABLE_LATER, {"/config/topics/gone": config({"retention.ms": 1})}),
    Row("client-metrics", Fate.LEFT_BEHIND, {"/config/client-metrics/all": config({"interval.ms": "1000"})}, not_copied('"interval.ms"')),
]

TOPICS = [
    Row("nothing-odd", Fate.HARMLESS, {}, copied("Partition", 3)),
    Row("topic-to-be-deleted", Fate.LEFT_BEHIND, {"/admin/delete_topics/orders": ""}, dropped(TOPIC)),
    Row("topic-to-be-deleted-on-a-broker-that-is-gone", Fate.LEFT_BEHIND, {"/admin/delete_topics/orders": "", TOPIC: assigned([1, 9])},
        lambda outcome, tree: not outcome.awaited),
    Row("topic-to-be-deleted-without-a-state", Fate.LEFT_BEHIND, {"/admin/delete_topics/orders": "", STATE: None}, dropped(TOPIC)),
    Row("topic-without-an-id", Fate.MENDS_ITSELF, {TOPIC: with_fields(topic_id=None)}),
    Row("topic-empty", Fate.NEVER_BEGINS, {"/brokers/topics/broken": ""}),
    Row("topic-not-json", Fate.NEVER_BEGINS, {"/brokers/topics/broken": "0:1"}),
    Row("topic-id-garbled", Fate.NEVER_BEGINS, {"/brokers/topics/broken": compact({"topic_id": "1", "partitions": {}})}),
    Row("topic-partition-by-name", Fate.NEVER_BEGINS, {"/brokers/topics/broken": compact({"topic_id": OTHER_TOPIC_ID, "partitions": {"first": [1]}})}),
    Row("topic-replica-as-a-string", Fate.NEVER_BEGINS, {"/brokers/topics/broken": compact({"topic_id": OTHER_TOPIC_ID, "partitions": {"0": ["1"]}})}),
    Row("topic-without-reassignment-fields", Fate.HARMLESS, {TOPIC: with_fields(adding_replicas=None, removing_replicas=None, version=None)}, copied("Partition", 3)),
    Row("partition-without-a-state", Fate.CHANGED, {STATE: None, TOPIC: assigned([2, 1])}, copied("Partition", isr=[2, 1], leader=2, leaderEpoch=0)),
    Row("partition-state-not-json", Fate.CHANGED, {STATE: "leader=1", TOPIC: assigned([2, 1])}, copied("Partition", isr=[2, 1], leader=2, leaderEpoch=0)),
    Row("partition-state-without-an-epoch", Fate.ABORTS, {STATE: with_fields(leader_epoch=None)}, by_hand={STATE: with_fields(leader_epoch=0)}),
    Row("partition-state-without-a-version", Fate.HARMLESS, {STATE: with_fields(version=None)}, copied("Partition", 3, isr=[1])),
    Row("assignment-to-a-broker-that-is-gone", Fate.WAITS, {TOPIC: assigned([1, 9])}, lambda outcome, tree: 9 in outcome.awaited),
    Row("reassignment-in-flight", Fate.HARMLESS, {TOPIC: assigned([2, 1], adding_replicas={"0": [2]}, removing_replicas={"0": [1]})},
        copied("Partition", addingReplicas=[2], removingReplicas=[1])),
    Row("reassignment-requested", Fate.LEFT_BEHIND, {"/admin/reassign_partitions": compact({"version": 1, "partitions": [{"topic": "orders", "partition": 0, "replicas": [2]}]})},
        copied("Partition", 3, replicas=[1])),
    Row("old-consumers-offsets", Fate.LEFT_BEHIND, {"/consumers/billing/offsets/orders/0": "42"}, not_copied("billing")),
    Row("producer-ids", Fate.HARMLESS, {PRODUCER_IDS: block()}, copied("ProducerIds", nextProducerId=1000)),
    Row("producer-ids-garbled", Fate.ABORTS, {PRODUCER_IDS: block(block_end=999)}, by_hand={PRODUCER_IDS: block()}, spares=copied("ProducerIds", nextProducerId=1000)),
]
# fmt: on

ROWS = {row.name: row for row in (*ACLS, *CREDENTIALS, *QUOTAS, *CONFIGS, *TOPICS)}
