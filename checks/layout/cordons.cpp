// Mirrors KafkaConfig.validateCordonedLogDirs, and what DynamicBrokerConfig makes of its failure.
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/majority.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

/// Kafka compares the entries by their text. The others are left in `paths`.
Strings take_strangers(const Context& c, Strings& paths) {
  if (paths == Strings{every_directory}) return {};
  const auto strangers = std::ranges::stable_partition(
      paths, [&](const std::string& path) { return has(c.node.settings.log_dirs, path); });
  Strings taken(strangers.begin(), strangers.end());
  paths.erase(strangers.begin(), strangers.end());
  return taken;
}

void judge_dynamic(const Context& c, const Cordon& cordon, Outcome& out) {
  auto paths = cordon.paths;
  const auto strangers = take_strangers(c, paths);
  if (strangers.empty()) return;
  const auto& source = *c.cluster.authority();
  // A cordon is lifted while its broker is stopped, so the broker's own log still has it then.
  const bool is_certain = shows_the_present(c, source);
  auto& finding = out.add(
      is_certain ? Level::refuse : Level::unknown, c.node.config_subject(),
      fmt::format(
          "The dynamic setting {} names {}, which is not in log.dirs{}. "
          "This broker will then ignore its dynamic settings.{}",
          cordon_key, join(strangers), according_to(c, source),
          cordon.other_settings.empty()
              ? ""
              : fmt::format(" Its config file may then decide {} instead. "
                            "If the retention there is shorter, the broker deletes records.",
                            join(cordon.other_settings))));
  finding.irreversible = is_certain && !cordon.other_settings.empty();
  finding.remedy =
      is_certain
          ? "Set BROKER or CONTROLLER to the host:port of a running broker or controller, and lift the cordon with this command. "
            "Then ask again with new facts. "
            "If no controller is running, put the directory back into log.dirs until one is."
          : "Pass the facts of a running controller with --host or --peer. "
            "They show whether the cordon was lifted since then.";
  if (is_certain) finding.command = cordon_command(c, paths);
}

Outcome outside_log_dirs(const Context& c) {
  Outcome out = resting_on(Need::placement);
  auto in_file = list_items(c.setting(cordon_key));
  if (const auto strangers = take_strangers(c, in_file); !strangers.empty()) {
    out.refuse(c.node.config_subject(),
               fmt::format("{} names {}, which is not in log.dirs. Kafka will exit.", cordon_key,
                           join(strangers)));
  }
  if (const auto* cordon = dynamic_cordon(c, c.node.id)) judge_dynamic(c, *cordon, out);
  // A broker that has never run has no dynamic cordon, unless it replaces one.
  if (c.node.is_blank()) out.also_needs.reset();
  return out;
}

constexpr Rule outside_log_dirs_rule{
    .id = "layout.cordon-outside-log-dirs",
    .applies = [](const Context& c) { return c.node.settings.broker && c.node.kafka.has_cordons; },
    .needs = {Need::config},
    .draws_on_peers = {Probe::metadata},
    .check = outside_log_dirs,
    .summary = "cordoned.log.dirs names a directory that is not in log.dirs.",
    .why =
        "If the entry is in the config file, the broker does not start. "
        "If it is a dynamic setting, the broker starts, but ignores all its own dynamic settings. "
        "Sometimes it also ignores the cluster-wide defaults.",
    .example =
        "You cordon /data/2/kafka with kafka-configs.sh, move its replicas away and remove it from log.dirs, but leave the cordon in place. "
        "At the next start the broker ignores its dynamic log.retention.ms. "
        "It uses the shorter value in its config file, and deletes records.",
    .remedy =
        "Remove that entry from cordoned.log.dirs, or write it exactly as it is written in log.dirs.",
    .source = "KafkaConfig.validateCordonedLogDirs; DynamicBrokerConfig",
    .cause = Cause::layout,
    .log_lines = {"All entries in cordoned.log.dirs must be present in"},
};

}  // namespace

Rules layout_cordons_rules() { return {outside_log_dirs_rule}; }

}  // namespace preflight
