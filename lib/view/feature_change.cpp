// Mirrors Kafka's FeatureCommand and FeatureControlManager.updateFeature.
#include "preflight/view/feature_change.hpp"

#include "preflight/base/unicode.hpp"
#include "preflight/view/migration.hpp"

namespace preflight {
namespace {

int level_in(const Levels& levels, const std::string& feature) {
  const auto found = levels.find(feature);
  return found == levels.end() ? 0 : found->second;
}

std::string fault_of_call(const Context& c) {
  const auto& change = c.request.feature_change;
  if (!change.fault.empty()) return "kafka-features.sh exits, because " + change.fault;
  if (!change.release_version && !change.metadata && change.features.empty())
    return "the command names no feature";
  if (change.release_version && (change.metadata || !change.features.empty()))
    return "kafka-features.sh does not accept --release-version together with --metadata or --feature";
  return {};
}

std::string fault_of_step(const FeatureStep& step, bool lowers) {
  const auto& [feature, from, to] = step;
  if (to != from && (to < from) != lowers) {
    return fmt::format("the cluster has {}, and kafka-features.sh {} cannot {} that to {}",
                       describe_level(feature, from), lowers ? "downgrade" : "upgrade",
                       lowers ? "raise" : "lower", describe_level(feature, to));
  }
  if (feature == kraft_version && to < from) return "kraft.version can never be lowered";
  if (feature != metadata_version || to >= lowest_level_from(from)) return {};
  return fmt::format(
      "{} cannot be lowered below {}, even with --unsafe, because that level changed the format of the metadata",
      describe_level(feature, from), metadata_level_name(lowest_level_from(from)));
}

bool is_heard_of(const std::string& feature, const MetadataFacts& metadata) {
  return has_feature(known_releases().back().version, feature) || !metadata.demands ||
         std::ranges::any_of(metadata.demands->registrations, [&](const Registrations& each) {
           return each.features.contains(feature);
         });
}

/// In the middle of a roll, this node may still be older than the release that makes the change.
KafkaVersion acting_release(const Context& c) {
  const auto level = metadata_level_of(c.request.feature_change.release_version.value_or(""));
  return std::max(c.node.version, first_release_with_level(level.value_or(0)));
}

/// With --release-version the tool adds the other features; an upgrade leaves out those at 0.
void add_defaults(const Context& c, Levels& levels) {
  const auto level = levels.at(metadata_version);
  const auto tool = acting_release(c);
  if (!traits_of(tool).finalizes_by_release) return;
  for (const auto& [feature, wanted] : default_levels(tool, level)) {
    if (wanted > 0 || c.request.feature_change.lowers) levels[feature] = wanted;
  }
}

}  // namespace

WantedLevels wanted_levels(const std::optional<std::string>& release_version,
                           const Strings& features) {
  WantedLevels wanted;
  if (release_version) {
    const auto level = metadata_level_of(*release_version).value_or(0);
    if (level == 0)
      return {.fault = fmt::format("no metadata.version is called \"{}\"", *release_version)};
    wanted.levels[metadata_version] = level;
  }
  for (const auto& text : features) {
    const auto [name, number] = cut(text, '=');
    const auto level = parse_java_int(trim(number));
    if (!level || *level < 0 || *level > INT16_MAX)
      return {.fault =
                  fmt::format("--feature is \"{}\", but must be NAME=LEVEL, with a number", text)};
    if (!wanted.levels.emplace(trim(name), *level).second)
      return {.fault = fmt::format("the command gives {} more than once", name)};
  }
  return wanted;
}

std::string unmet_dependency(KafkaVersion version, const Levels& levels) {
  for (const auto& [feature, level] : levels) {
    if (const auto needed = level_needed_by(version, feature, level);
        needed > level_in(levels, metadata_version)) {
      return fmt::format("{} needs at least {}", describe_level(feature, level),
                         describe_level(metadata_version, needed));
    }
  }
  return {};
}

bool FeaturePlan::enables(std::string_view feature) const {
  return std::ranges::any_of(steps, [&](const FeatureStep& step) {
    return step.feature == feature && step.from == 0 && step.to > 0;
  });
}

FeaturePlan plan_features(const Context& c, const MetadataFacts& metadata) {
  const auto& change = c.request.feature_change;
  if (auto fault = fault_of_call(c); !fault.empty()) return {.fault = std::move(fault)};
  auto [levels, fault] = wanted_levels(
      change.release_version ? change.release_version : change.metadata, change.features);
  if (!fault.empty()) return {.fault = std::move(fault)};
  if (change.release_version) add_defaults(c, levels);
  if (!traits_of(acting_release(c)).raises_kraft_version) {
    if (!change.release_version &&
        level_in(levels, kraft_version) > level_in(metadata.features, kraft_version))
      return {
          .fault =
              "before Kafka 4.1, kafka-features.sh reports that it has raised kraft.version, but the quorum stays static"};
    levels.erase(kraft_version);
  }
  FeaturePlan plan;
  for (const auto& [feature, level] : levels) {
    plan.steps.push_back({feature, level_in(metadata.features, feature), level});
    if (level > 0 && !is_heard_of(feature, metadata))
      return {.fault = "no feature is called " + feature};
    if (plan.fault.empty()) plan.fault = fault_of_step(plan.steps.back(), change.lowers);
  }
  const bool is_migrating =
      c.phase.phase == Phase::dual_write || c.phase.phase == Phase::pre_migration;
  if (is_migrating && c.node.kafka.has_migration && levels.contains(metadata_version))
    plan.fault = "metadata.version cannot change until the migration from ZooKeeper is finalized";
  levels.emplace(metadata_version, level_in(metadata.features, metadata_version));
  if (plan.fault.empty()) plan.fault = unmet_dependency(c.node.version, levels);
  return plan;
}

std::optional<Procedure> feature_procedure(const Context& c) {
  const auto* metadata = freshest_metadata(c);
  if (metadata == nullptr) return std::nullopt;
  Strings now;
  for (const auto& [feature, level] : metadata->features)
    now.push_back(describe_level(feature, level));
  Procedure procedure{fmt::format("The cluster has {}.", join(now))};
  const auto plan = plan_features(c, *metadata);
  Strings changed;
  for (const auto& [feature, from, to] : plan.steps) {
    if (from != to) changed.push_back(describe_level(feature, to));
  }
  if (!plan.fault.empty() || changed.empty()) return procedure;
  const auto& change = c.request.feature_change;
  const auto command =
      change.is_wrapped
          ? std::string("The command")
          : fmt::format(
                "Once this check says go, run kafka-features.sh --bootstrap-server HOST:PORT upgrade --{} {} to finalize. That",
                traits_of(acting_release(c)).finalizes_by_release ? "release-version" : "metadata",
                change.release_version.value_or(""));
  procedure.ahead.push_back({fmt::format("{} gives the cluster {}.", command, join(changed))});
  if (plan.enables(kraft_version)) {
    // Each voter reports to a new leader only after a few fetch timeouts, which no disk shows.
    procedure.ahead.back().action +=
        " If the command says that not all of the voters support the change, nothing has changed. "
        "In that case, run it again in half a minute.";
    procedure.ahead.push_back(
        {"Only after that, run kafka-preflight restart on each controller and broker in turn. "
         "It prints the change to that node's config."});
  }
  return procedure;
}

}  // namespace preflight
