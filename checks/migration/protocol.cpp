// The releases and protocol versions that cannot migrate.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

Outcome unsupported_kafka(const Context& c) {
  const bool never_left =
      c.operation().rolls_back && c.node.settings.zookeeper_mode && c.node.kafka.has_zookeeper_mode;
  Outcome out;
  if (!c.node.kafka.has_migration && !never_left) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("Kafka {} has no {}.", c.node.version.text(),
                    c.node.kafka.has_zookeeper_mode ? "migration to KRaft" : "ZooKeeper mode"));
  }
  return out;
}

constexpr Rule unsupported_kafka_rule{
    .id = "migration.unsupported-kafka",
    .when = [](const Operation& it) { return it.changes_mode(); },
    .needs = {Need::config},
    .check = unsupported_kafka,
    .summary = "The installed Kafka release cannot migrate or roll back.",
    .why =
        "Only Kafka 3.4 to 3.9 support ZooKeeper mode, KRaft mode and the migration between them.",
    .example =
        "The brokers run Kafka 2.8 with ZooKeeper, and you want to reach Kafka 4. "
        "Kafka 2.8 cannot migrate, and Kafka 4 cannot start in ZooKeeper mode. "
        "You need a release in between.",
    .remedy = "Install Kafka 3.9.",
    .source = "KIP-866; KIP-833",
    .supersedes = {"migration."},
};

Outcome old_protocol(const Context& c) {
  const auto& node = c.node;
  const bool founds_quorum =
      node.settings.controller && node.settings.migration_enabled && node.metadata() == nullptr;
  if (!will_run_flagged(c) && !founds_quorum) return not_applicable();
  const auto level = founds_quorum ? planned_level(c) : protocol_level(node);
  Outcome out;
  if (level < node.kafka.oldest_migration_level) {
    out.refuse(
        node.config_subject(),
        fmt::format("{} is {}, but a migration on Kafka {} needs at least {}.",
                    founds_quorum ? "The quorum's metadata.version" : protocol_key,
                    founds_quorum ? metadata_level_name(level) : c.setting(protocol_key),
                    node.version.text(), metadata_level_name(node.kafka.oldest_migration_level)));
  }
  return out;
}

constexpr Rule old_protocol_rule{
    .id = "migration.old-protocol",
    .needs = {Need::config},
    .draws_on = {Probe::metadata},
    .check = old_protocol,
    .summary = "inter.broker.protocol.version or metadata.version is too old for a migration.",
    .why =
        "The brokers' inter.broker.protocol.version becomes the quorum's metadata.version. "
        "It cannot change until the migration is finalized.",
    .example =
        "You upgraded the brokers to Kafka 3.9, but their config still has inter.broker.protocol.version=3.3 from an earlier upgrade. "
        "The first broker that you restart in migration mode exits.",
    .remedy =
        "Raise inter.broker.protocol.version to the installed release on every broker, with a rolling restart. "
        "Then format the controllers with the same version as --release-version.",
    .source = "KafkaConfig.validateValues; ActivationRecordsGenerator.recordsForEmptyLog",
    .log_lines = {"to 3.4 or higher", "does not support ZK migrations"},
    .supersedes = {"migration.protocol-mismatch", "migration.jbod-unsupported"},
};

Outcome protocol_mismatch(const Context& c) {
  const auto level = quorum_level(c);
  if (!level) return resting_on(Need::quorum_level);
  Outcome out;
  if (const auto own = protocol_level(c.node); own != *level) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "The quorum's metadata.version is {}, but the inter.broker.protocol.version of this broker is {}. "
            "The controller will reject this broker.",
            metadata_level_name(*level), metadata_level_name(own)));
  }
  return out;
}

constexpr Rule protocol_mismatch_rule{
    .id = "migration.protocol-mismatch",
    .applies = will_run_flagged,
    .needs = {Need::config},
    .check = protocol_mismatch,
    .summary =
        "A broker's inter.broker.protocol.version differs from the quorum's metadata.version.",
    .why =
        "The two must be equal, including the -IV suffix. "
        "This also applies when a rollback returns the broker to ZooKeeper mode.",
    .example =
        "The brokers have inter.broker.protocol.version=3.8, and you format the controllers with Kafka 3.9 without --release-version. "
        "The quorum gets metadata.version 3.9-IV0, and rejects each broker that restarts in migration mode.",
    .remedy = "Set inter.broker.protocol.version to the quorum's metadata.version.",
    .source = "ClusterControlManager.registerBroker; KafkaServer.startup",
    .log_lines = {"does not support finalized version", "UNSUPPORTED_VERSION"},
};

constexpr int jbod_level = 17;  // 3.7-IV2

Outcome jbod_unsupported(const Context& c) {
  if (!will_run_flagged(c) || c.node.settings.log_dirs.size() < 2) return not_applicable();
  Outcome out;
  if (protocol_level(c.node) < jbod_level) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "This broker has {}. "
            "A broker with more than one can migrate only with inter.broker.protocol.version 3.7-IV2 or later.",
            counted(std::ssize(c.node.settings.log_dirs), "log directory")));
  }
  return out;
}

constexpr Rule jbod_unsupported_rule{
    .id = "migration.jbod-unsupported",
    .needs = {Need::config},
    .check = jbod_unsupported,
    .summary = "A broker with several log directories (JBOD) cannot migrate at this version.",
    .why = "KRaft supports more than one log directory only since Kafka 3.7.",
    .example =
        "A broker on Kafka 3.9 has two entries in log.dirs, and still has inter.broker.protocol.version=3.6 in its config. "
        "It exits when you restart it in migration mode.",
    .remedy = "Upgrade to Kafka 3.9, and raise inter.broker.protocol.version to the same version.",
    .source = "KIP-858; KafkaConfig.validateValues",
    .log_lines = {"multiple log directories (aka JBOD)"},
};

}  // namespace

Rules migration_protocol_rules() {
  return {unsupported_kafka_rule, old_protocol_rule, protocol_mismatch_rule, jbod_unsupported_rule};
}

}  // namespace preflight
