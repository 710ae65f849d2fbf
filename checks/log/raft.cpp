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
    .summary = "the metadata log is damaged",
    .why =
        "It is recovered at every start, and cut at the first bad batch; if that lies below the snapshot, all that follows the snapshot goes. "
        "A voter then forgets records that it acknowledged.",
    .remedy =
        "copy the metadata log's directory aside. "
        "Pass the other nodes' facts with --peer to learn whether this node may be rebuilt from them. If none has a newer copy, it needs a backup, or the waiver to accept the loss",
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
    .summary = "a metadata snapshot is damaged, missing or misnamed",
    .why =
        "Only the newest is tried. "
        "A bad checksum stops the node, and a snapshot that was cut short loads without a word, lacking topics.",
    .remedy =
        "copy the metadata log's directory aside. "
        "Move a misnamed file out; a damaged snapshot too, if an older one or the log from offset 0 is there. "
        "Otherwise pass the other voters' facts with --peer to learn whether this node may be rebuilt from them",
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
                "the metadata log cannot be replayed: " + metadata->problem);
  return out;
}

constexpr Rule metadata_unreadable_rule{
    .id = "log.metadata-unreadable",
    .when = before_a_start_or_stop,
    .applies = [](const Context& c) { return c.node.keeps_metadata(); },
    .needs = {Need::metadata_probe},
    .check = unreadable_metadata,
    .summary = "the metadata log cannot be replayed",
    .why =
        "The migration's phase and the in-sync replicas come from it. "
        "Fields have been inserted mid-record before, so an unknown version is not guessed at.",
    .remedy = "use a newer kafka-preflight, or waive this rule to be judged without the metadata",
    .cause = Cause::corruption,
    .supersedes = {"replica.unknown-state"},
};

}  // namespace

Rules log_raft_rules() {
  return {metadata_damaged_rule, snapshot_damaged_rule, metadata_unreadable_rule};
}

}  // namespace preflight
