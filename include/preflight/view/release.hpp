// A node and its cluster, held against the tables of the release that will run.
#pragma once

#include "preflight/releases/settings.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

struct Objection {
  /// What the value should have been; empty where no release in question objects.
  std::string demand;
  /// Otherwise it depends on which release runs, and that is not known.
  bool is_certain = true;
};

[[nodiscard]] Objection objection_to(const Node& node, Scope scope, std::string_view key,
                                     std::string_view value);
/// None of the releases in question has it.
[[nodiscard]] bool lacks_setting(const Node& node, Scope scope, std::string_view key);

/// Every setting of the node's file that Kafka knows, and whose value is known.
[[nodiscard]] Settings judged_values(const Node& node);
/// What Kafka's own code said of the config, if it was asked for the release that will run.
[[nodiscard]] const KafkaAnswer* kafkas_answer(const Node& node);
/// Its config lets it run levels and records that are not final, of which the tables know nothing.
[[nodiscard]] bool runs_previews(const Node& node);

struct ClusterSettings {
  /// Null where nothing shows them.
  const Node* source = nullptr;
  std::span<const StoredSetting> settings;
};

/// The topics' and the dynamic broker settings, by the newest evidence.
[[nodiscard]] ClusterSettings cluster_settings(const Context& c);

}  // namespace preflight
