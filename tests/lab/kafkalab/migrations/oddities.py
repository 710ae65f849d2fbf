"""Znodes that years of tools and hands leave behind. Some spoil a migration, and some do not.

Every name has MARK in it, so that what a remedy removes can be told from what must stay.
"""

from ..content.znodes import acls, compact, config, entry, scram

MARK = "odd"
ODD_TOPIC = "/brokers/topics/odd"
GROUP = "/kafka-acl/Group/odd"


def topic(*replicas):
    return {
        "/config/topics/odd": config({}),
        ODD_TOPIC: compact({"version": 1, "partitions": {"0": replicas}}),
    }


ODDITIES = {
    "acl-principal-without-a-colon": {GROUP: acls(entry("odd"))},
    "acl-for-any-operation": {GROUP: acls(entry(operation="Any"))},
    "acl-for-an-unknown-operation": {GROUP: acls(entry(operation="Peek"))},
    "acl-for-a-team": {GROUP: acls(entry("Team:odd"))},
    "acl-that-is-not-json": {GROUP: "User:alice may read"},
    "acl-below-a-slash": {f"{GROUP}/name": acls(entry())},
    "malformed-scram": {"/config/users/odd": config({"SCRAM-SHA-256": scram(salt=None)})},
    "quota-that-is-no-number": {"/config/clients/odd": config({"producer_byte_rate": "1MB"})},
    "quota-with-a-bad-escape": {"/config/users/odd%zz": config({"producer_byte_rate": "9000"})},
    "quota-with-an-unknown-key": {"/config/clients/odd": config({"produce_rate": "9000"})},
    "config-of-a-named-broker": {"/config/brokers/odd": config({"log.retention.ms": "9000"})},
    "config-of-a-retired-broker": {"/config/brokers/7": config({"log.retention.ms": "9000"})},
    "config-of-no-topic": {"/config/topics/odd": config({"retention.ms": "9000"})},
    "unknown-topic-setting": topic(1, 2) | {"/config/topics/odd": config({"odd.ms": "1"})},
    "invalid-topic-setting": topic(1, 2) | {"/config/topics/odd": config({"segment.ms": "x"})},
    "topic-without-an-id": topic(2, 1),
    "replica-on-a-broker-that-is-gone": topic(1, 7),
    "client-metrics": {"/config/client-metrics/odd": config({"interval.ms": "9000"})},
    "old-consumers": {"/consumers/odd/offsets/orders/0": "1"},
}
