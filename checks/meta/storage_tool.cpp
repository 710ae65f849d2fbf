// What kafka-storage format rejects.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome format_needs_kraft(const Context& c) {
  Outcome out;
  if (c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(),
               "process.roles is not set: kafka-storage format rejects the config");
  }
  return out;
}

constexpr Rule format_needs_kraft_rule{
    .id = "meta.format-needs-kraft",
    .when = before_kafka_storage,
    .needs = {Need::config},
    .check = format_needs_kraft,
    .summary = "format is asked of a ZooKeeper-mode broker",
    .why =
        "Only KRaft nodes are formatted. "
        "A ZooKeeper-mode broker writes its own meta.properties, in version 0, at its first start.",
    .remedy = "skip the format, and ask the start gate",
    .cause = Cause::identity,
    .log_lines = {"appears to be for a legacy cluster"},
    .supersedes = {"meta.version-blocks-rollback", "meta.already-formatted"},
};

Outcome already_formatted(const Context& c) {
  if (c.request.ignore_formatted) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.identity.parsed()) continue;
    out.refuse(dir.facts.path,
               "it is already formatted: kafka-storage format exits and writes nothing");
  }
  return out;
}

constexpr Rule already_formatted_rule{
    .id = "meta.already-formatted",
    .when = before_kafka_storage,
    .needs = {Need::identity},
    .check = already_formatted,
    .summary = "format meets a formatted directory",
    .why = "Without --ignore-formatted, one formatted directory makes the whole command fail.",
    .remedy = "skip the format; to add a new directory, pass -g both here and to kafka-storage",
    .cause = Cause::identity,
    .log_lines = {"is already formatted"},
    .supersedes = {"layout.lock-held", "meta.version-blocks-rollback"},
};

Outcome cluster_id_invalid(const Context& c) {
  const auto& id = c.request.cluster_id;
  if (!id) return c.cluster_id() ? not_applicable() : resting_on(Need::cluster_id);
  Outcome out;
  // A cluster that already lives under such an id has no other.
  if (Uuid::parse(*id) || id == c.node.stored_cluster_id) return out;
  out.refuse(
      *id,
      c.node.kafka.has_directory_ids
          ? "this cluster id is no Uuid: format stores it unchecked, and the node can join no cluster that has a real one"
          : "this cluster id is no Uuid: kafka-storage format exits");
  return out;
}

constexpr Rule cluster_id_invalid_rule{
    .id = "meta.cluster-id-invalid",
    .when = [](const Operation& it) { return it.formats || it.edits; },
    .needs = {Need::config},
    .check = cluster_id_invalid,
    .summary = "the cluster id to format with is no Uuid",
    .why =
        "From 3.7 kafka-storage format takes any text, so a cut or unexpanded id shows only later, when the controller turns the node away.",
    .remedy =
        "use the cluster's 22-character id; for a new cluster, make one with kafka-storage random-uuid",
    .cause = Cause::identity,
    .log_lines = {"does not appear to be a valid UUID"},
    .supersedes = {"meta.cluster-id-mismatch"},
};

}  // namespace

Rules meta_storage_tool_rules() {
  return {format_needs_kraft_rule, already_formatted_rule, cluster_id_invalid_rule};
}

}  // namespace preflight
