// Damage to the metadata log.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

/// A ZooKeeper-mode broker throws its copy away.
bool opens_metadata_log(const Context& c) {
  return c.operation().audits || !c.node.settings.zookeeper_mode;
}

constexpr Rule metadata_damaged_rule{
    .id = "log.metadata-damaged",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .applies = opens_metadata_log,
    .needs = {Need::metadata_log},
    .reports = [](const Damage& d) { return is_damage_to(Store::metadata_log, d); },
    .summary = "The metadata log is damaged.",
    .why =
        "Kafka recovers the metadata log at every start, and truncates it at the first bad batch. "
        "If that batch is older than the newest snapshot, all records after the snapshot are lost. "
        "A voter then forgets records that it has acknowledged.",
    .example =
        "The only controller of a cluster has one batch with a bad checksum in its metadata log. "
        "At the next start it truncates the log there. "
        "It no longer knows the topics that were created after that batch.",
    .remedy =
        "Copy the metadata log's directory to a safe place. "
        "Then pass the other nodes' facts with --peer to learn whether this node may be rebuilt from them. "
        "If no other node has a newer metadata log, you need a backup, or you must accept the loss with the waiver.",
    .source = "KafkaMetadataLog; LogLoader.recoverLog",
    .cause = Cause::corruption,
    .log_lines = {"Error loading metadata log record from offset",
                  "did not match the current broker epoch", "Unable to replay"},
    .hints = {{"Metadata log corruption detected", Cause::corruption}},
    .supersedes = {"replica.", "log.metadata-unreadable"},
};

constexpr Rule snapshot_damaged_rule{
    .id = "log.snapshot-damaged",
    .when = before_a_start_or_audit,
    .nodes = every_node,
    .applies = opens_metadata_log,
    .needs = {Need::metadata_log},
    .reports = [](const Damage& d) { return is_damage_to(Store::metadata_snapshot, d); },
    .summary = "A metadata snapshot is damaged, is missing or has a wrong name.",
    .why =
        "Kafka tries to load only the newest snapshot. "
        "A bad checksum in it stops the node. "
        "If the end of the snapshot is missing, Kafka loads the rest without an error, and topics are missing.",
    .example =
        "The newest snapshot of controller 100 has a bad checksum. "
        "An older snapshot in the same directory is intact, but Kafka does not try it, and the start fails.",
    .remedy =
        "Copy the metadata log's directory to a safe place. "
        "If a file has a wrong name, move it out. "
        "Move out a damaged snapshot too, but only if an older snapshot is there, or if the log starts at offset 0. "
        "Otherwise, pass the other voters' facts with --peer to learn whether this node may be rebuilt from them.",
    .source = "KafkaMetadataLog.recoverSnapshots; Snapshots.parse; RecordsIterator",
    .cause = Cause::corruption,
    .log_lines = {"Inconsistent snapshot state", "MetadataLoader#handleLoadSnapshot",
                  "Snapshots.parse"},
    .supersedes = {"replica.", "log.metadata-unreadable"},
};

Outcome unreadable_metadata(const Context& c) {
  const auto& metadata = c.node.facts.metadata;

  Outcome out;
  if (metadata && !metadata->problem.empty())
    out.unknown(c.node.metadata_path(),
                fmt::format("The metadata log cannot be replayed ({}).", metadata->problem));
  return out;
}

constexpr Rule metadata_unreadable_rule{
    .id = "log.metadata-unreadable",
    .when = before_a_start_or_stop,
    .applies = [](const Context& c) { return c.node.keeps_metadata(); },
    .needs = {Need::metadata_probe},
    .check = unreadable_metadata,
    .summary = "kafka-preflight cannot replay the metadata log.",
    .why =
        "The phase of a migration and the ISR of each partition come from this log. "
        "Kafka has added fields in the middle of a record before, so kafka-preflight does not guess the content of an unknown record version.",
    .example =
        "You upgrade to a Kafka release that is newer than kafka-preflight, and it writes a new version of PartitionRecord. "
        "kafka-preflight can no longer tell which replicas are in sync, and answers unknown.",
    .remedy =
        "Use a newer kafka-preflight, or waive this rule to check the node without its metadata.",
    .source = "MetadataRecordSerde; AbstractApiMessageSerde",
    .cause = Cause::corruption,
    .supersedes = {"replica.unknown-state"},
};

}  // namespace

Rules log_raft_rules() {
  return {metadata_damaged_rule, snapshot_damaged_rule, metadata_unreadable_rule};
}

}  // namespace preflight
