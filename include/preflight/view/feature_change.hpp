// What a call of kafka-features or kafka-storage does to the feature levels.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

struct WantedLevels {
  Levels levels;
  /// Why the tool rejects its arguments.
  std::string fault;
};

/// From the text after --release-version or --metadata, and each NAME=LEVEL after --feature.
[[nodiscard]] WantedLevels wanted_levels(const std::optional<std::string>& release_version,
                                         const Strings& features);
/// Why this release's features cannot have these levels together, or "".
[[nodiscard]] std::string unmet_dependency(KafkaVersion version, const Levels& levels);

struct FeatureStep {
  std::string feature;
  int from = 0;
  int to = 0;
};

struct FeaturePlan {
  /// One for each feature that the tool sends, even where its level stays.
  std::vector<FeatureStep> steps;
  /// Why the tool or the controller rejects the whole change, whoever has registered.
  std::string fault;

  /// Whether it takes the feature from 0 to a higher level.
  [[nodiscard]] bool enables(std::string_view feature) const;
};

[[nodiscard]] FeaturePlan plan_features(const Context& c, const MetadataFacts& metadata);
[[nodiscard]] std::optional<Procedure> feature_procedure(const Context& c);

}  // namespace preflight
