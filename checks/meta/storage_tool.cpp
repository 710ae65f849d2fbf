// What kafka-storage format rejects.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome format_needs_kraft(const Context& c) {
  Outcome out;
  if (c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(),
               "process.roles is not set, so this config is for ZooKeeper mode. "
               "kafka-storage format will reject it.");
  }
  return out;
}

constexpr Rule format_needs_kraft_rule{
    .id = "meta.format-needs-kraft",
    .when = before_kafka_storage,
    .needs = {Need::config},
    .check = format_needs_kraft,
    .summary = "kafka-storage format does not work for a broker in ZooKeeper mode.",
    .why =
        "Only KRaft nodes are formatted. "
        "A broker in ZooKeeper mode writes its own meta.properties, with version 0, at its first start.",
    .example =
        "Your provisioning script runs kafka-storage.sh format on every new broker. "
        "On a ZooKeeper-mode broker it fails, and says that the config \"appears to be for a legacy cluster\".",
    .remedy =
        "Do not format this broker. "
        "Check instead whether it is safe to start: kafka-preflight start",
    .source = "StorageTool.runFormatCommand",
    .cause = Cause::identity,
    .log_lines = {"appears to be for a legacy cluster"},
    .supersedes = {"meta.version-blocks-rollback", "meta.already-formatted"},
};

Outcome already_formatted(const Context& c) {
  if (c.request.ignore_formatted) return not_applicable();
  Outcome out;
  const auto& image = c.node.facts.config.image;
  const bool by_an_image = image && image->is_entered;
  for (const auto& dir : c.dirs) {
    if (by_an_image && dir.unformatted()) {
      out.refuse(dir.facts.path,
                 fmt::format(
                     "This directory is blank, but another one is formatted. "
                     "The {} image formats without --ignore-formatted, so it will write nothing. "
                     "Kafka will then exit.",
                     image->name))
          .remedy =
          "If this directory held data before, find its volume. "
          "If it is new, format it yourself before the start. "
          "To do that safely, put your kafka-storage.sh format --ignore-formatted command after \"kafka-preflight format --\".";
    } else if (!by_an_image && dir.identity.parsed()) {
      out.refuse(dir.facts.path,
                 "This directory is already formatted. "
                 "kafka-storage format will fail, and will write nothing.");
    }
  }
  return out;
}

constexpr Rule already_formatted_rule{
    .id = "meta.already-formatted",
    .when = before_kafka_storage,
    .needs = {Need::identity},
    .check = already_formatted,
    .summary = "A directory is already formatted, so kafka-storage format will fail.",
    .why = "Without --ignore-formatted, one formatted directory makes the whole command fail.",
    .example =
        "You add the new disk /data/2/kafka to log.dirs, and run kafka-storage.sh format. "
        "The command fails because /data/1/kafka is already formatted, and the new disk stays blank.",
    .remedy =
        "Skip the format. "
        "If you are adding a new directory, pass --ignore-formatted to both kafka-preflight format and kafka-storage.sh format.",
    .source = "Formatter.doFormat",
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
  out.refuse(*id, c.node.kafka.has_directory_ids
                      ? "This cluster id is not a valid Uuid. "
                        "kafka-storage format will store it without a check. "
                        "The node then cannot join any cluster that has a valid id."
                      : "This cluster id is not a valid Uuid. kafka-storage format will fail.");
  return out;
}

constexpr Rule cluster_id_invalid_rule{
    .id = "meta.cluster-id-invalid",
    .when = [](const Operation& it) { return it.formats || it.edits; },
    .needs = {Need::config},
    .check = cluster_id_invalid,
    .summary = "The cluster id for the format is not a valid Uuid.",
    .why =
        "From Kafka 3.7, kafka-storage format accepts any text as the cluster id. "
        "You notice an incomplete id or an unexpanded variable only later, when the controller rejects the node.",
    .example =
        "You lose the last character of the cluster id when you copy it, and format broker 3 on Kafka 3.9. "
        "The format succeeds, but the broker cannot join the cluster.",
    .remedy =
        "Use the cluster's 22-character id. "
        "For a new cluster, create one: kafka-storage.sh random-uuid",
    .source = "Uuid.fromString; Formatter; ClusterControlManager.registerBroker",
    .cause = Cause::identity,
    .log_lines = {"does not appear to be a valid UUID"},
    .supersedes = {"meta.cluster-id-mismatch"},
};

}  // namespace

Rules meta_storage_tool_rules() {
  return {format_needs_kraft_rule, already_formatted_rule, cluster_id_invalid_rule};
}

}  // namespace preflight
