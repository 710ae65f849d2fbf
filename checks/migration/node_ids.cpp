// The ids that would stop a later step of the migration, or the way back.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

Outcome generated_id(const Context& c) {
  if (!will_run_flagged(c) || !c.node.kafka.migration_needs_explicit_id) return not_applicable();
  Outcome out;
  if (!c.node.settings.id) {
    out.refuse(c.node.config_subject(),
               "broker.id is not set. "
               "With zookeeper.metadata.migration.enable=true, this broker will exit at startup.")
        .remedy =
        fmt::format("Set broker.id={} and broker.id.generation.enable=false in the config.",
                    c.node.id ? std::to_string(*c.node.id) : "<the id in meta.properties>");
  }
  return out;
}

constexpr Rule generated_id_rule{
    .id = "migration.generated-id",
    .needs = {Need::config},
    .check = generated_id,
    .summary = "The broker id is generated, and is not set in the config.",
    .why =
        "A broker in migration mode needs broker.id. "
        "A generated id is above reserved.broker.max.id, so you must also turn off the generation of ids.",
    .example =
        "A broker has no broker.id, and got the id 1001 from ZooKeeper at its first start. "
        "On Kafka 3.9, it exits when you restart it in migration mode.",
    .remedy =
        "Set broker.id to the id in meta.properties, and set broker.id.generation.enable=false in the config.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"broker.id generation is incompatible"},
};

bool may_roll_back(const Context& c) {
  return c.node.kafka.has_zookeeper_mode && c.phase.phase.value_or(Phase::kraft) != Phase::kraft;
}

Outcome id_above_reserved(const Context& c) {
  const auto& settings = c.node.settings;
  const bool fatal = settings.zookeeper_mode || c.operation().changes_mode();
  if (!settings.broker_only() || !c.node.kafka.has_zookeeper_mode || (!fatal && !may_roll_back(c)))
    return not_applicable();
  Outcome out;
  if (settings.generates_ids && settings.id > settings.highest_manual_id) {
    out.add(refuse_if(fatal), c.node.config_subject(),
            fmt::format(
                "The broker id {} is above reserved.broker.max.id ({}). {}",
                settings.id.value_or(0), settings.highest_manual_id,
                settings.zookeeper_mode
                    ? "This broker will exit at startup."
                    : "KRaft mode accepts that, but the first restart of a rollback will fail."));
  }
  return out;
}

constexpr Rule id_above_reserved_rule{
    .id = "migration.id-above-reserved",
    .when = [](const Operation& it) { return it.starts && !it.finalizes; },
    .needs = {Need::config},
    .check = id_above_reserved,
    .summary = "The broker id is above reserved.broker.max.id.",
    .why =
        "Only ZooKeeper mode checks this limit. "
        "So a broker that was added in KRaft mode fails only in a rollback.",
    .example =
        "During dual-write you add a broker with node.id=2001, and it runs normally. "
        "In a rollback you restart it with broker.id=2001. "
        "It exits, because reserved.broker.max.id is 1000 by default.",
    .remedy = "Set broker.id.generation.enable=false in the config.",
    .source = "KafkaConfig.validateValues",
    .log_lines = {"not greater than reserved.broker.max.id"},
};

Outcome id_collision(const Context& c) {
  const auto voters = planned_voters(c);
  Outcome out;
  if (has(voters, c.node.id)) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("A controller also has the id {}. This broker cannot move to KRaft mode.",
                    c.node.name()));
  }
  return out;
}

constexpr Rule id_collision_rule{
    .id = "migration.id-collision",
    .applies = will_run_flagged,
    .needs = {Need::planned_voters},
    .check = id_collision,
    .summary = "A broker has the same id as a controller.",
    .why =
        "In KRaft mode, brokers and controllers share one range of ids. "
        "In ZooKeeper mode, nothing checks this.",
    .example =
        "The brokers have the ids 0, 1 and 2, and you give the new controllers the same ids. "
        "Broker 0 fails partway through the migration.",
    .remedy = "Renumber the controllers. Never change the id of a broker.",
    .source = "KafkaConfig.validateValues",
};

}  // namespace

Rules migration_node_ids_rules() {
  return {generated_id_rule, id_above_reserved_rule, id_collision_rule};
}

}  // namespace preflight
