// The flags of a wrapped kafka-storage format, held against the release and the config.
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/feature_change.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

bool is_given(const Context& c, const char* flag) { return c.request.format_flags->contains(flag); }

bool founds_quorum(const Context& c) {
  return is_given(c, "standalone") || is_given(c, "initial-controllers");
}

bool needs_choice(const Context& c) {
  return c.node.settings.controller && c.node.settings.static_voters.empty();
}

/// DynamicVoter.parse.
bool is_a_voter(std::string_view text) {
  const auto [id, rest] = cut(text, '@');
  const auto after_host = rest.starts_with('[')
                              ? cut(rest, ']').second
                              : rest.substr(std::min(rest.find(':'), rest.size()));
  const auto parts = split(after_host, ':');
  constexpr int highest_port = 65535;
  return parse_java_int(id) >= 0 && parts.size() == 3 && parts[0].empty() &&
         parse_java_int(parts[1]) >= 0 && parse_java_int(parts[1]) <= highest_port &&
         Uuid::parse(parts[2]);
}

std::string fault_of_quorum_flags(const Context& c) {
  const auto choices = std::ranges::count_if(
      std::array{"standalone", "initial-controllers", "no-initial-controllers"},
      [&](const char* flag) { return is_given(c, flag); });
  if (choices > (c.node.kafka.has_dynamic_quorum ? 1 : 0))
    return "only one of --standalone, --initial-controllers and --no-initial-controllers may be given, and none before Kafka 3.9";
  if (is_given(c, "standalone") && !c.node.settings.controller)
    return "--standalone is only for a controller";
  if (needs_choice(c) && choices == 0)
    return "a controller without controller.quorum.voters needs one of the options --standalone, --initial-controllers and --no-initial-controllers";
  const auto voters = list_items(setting(*c.request.format_flags, "initial-controllers"));
  if (is_given(c, "initial-controllers") &&
      (voters.empty() || !std::ranges::all_of(voters, is_a_voter)))
    return "--initial-controllers must be a list of id@host:port:directory-id";
  return {};
}

std::string fault_of_kraft_version(const Context& c, const Levels& levels) {
  const auto level = levels.find(kraft_version);
  if (level == levels.end()) return {};
  if (level->second == 0 && founds_quorum(c)) return "a dynamic quorum needs kraft.version 1";
  if (level->second > 0 && !founds_quorum(c) && !is_given(c, "no-initial-controllers") &&
      !c.node.settings.static_voters.empty())
    return "kraft.version 1 is for a dynamic quorum, but controller.quorum.voters is set";
  return {};
}

std::string fault_of_levels(const Context& c) {
  const auto& node = c.node;
  const auto& flags = *c.request.format_flags;
  const auto release = node.version.text();
  for (const auto& [flag, is_there] :
       {std::pair("release-version", node.kafka.formats_with_release_version),
        {"add-scram", node.kafka.formats_with_scram},
        {"feature", node.kafka.formats_with_features}}) {
    if (is_given(c, flag) && !is_there)
      return fmt::format("Kafka {} has no --{} option", release, flag);
  }
  auto [levels, fault] = wanted_levels(
      is_given(c, "release-version") ? std::optional(flags.at("release-version")) : std::nullopt,
      list_items(setting(flags, "feature")));
  if (!fault.empty()) return fault;
  for (const auto& [feature, level] : levels) {
    if (!has_feature(node.version, feature) || !runs_level(node.version, feature, level))
      return fmt::format("Kafka {} has no {}", release, describe_level(feature, level));
  }
  if (fault = fault_of_kraft_version(c, levels); !fault.empty()) return fault;
  if (founds_quorum(c)) levels[kraft_version] = 1;
  const auto level =
      levels.emplace(metadata_version, node.releases.back().newest_level).first->second;
  if (is_given(c, "add-scram") && level < metadata_level_of("3.5-IV2"))
    return "--add-scram needs at least metadata.version 3.5-IV2";
  return unmet_dependency(node.version, levels);
}

Outcome format_flags(const Context& c) {
  if (!c.request.format_flags)
    return needs_choice(c) ? resting_on(Need::format_command) : not_applicable();
  Outcome out;
  auto fault = setting(*c.request.format_flags, flags_fault);
  if (fault.empty())
    fault =
        c.request.cluster_id ? fault_of_quorum_flags(c) : "the command has no --cluster-id option";
  const bool knows_levels = !is_newer_than_known(c.node.version) && !runs_previews(c.node);
  if (auto of_levels = fault.empty() && knows_levels ? fault_of_levels(c) : "";
      !of_levels.empty()) {
    if (!c.node.release_is_stated) return resting_on(Need::release);
    fault = std::move(of_levels);
  }
  const auto& voters = c.node.settings.static_voters;
  if (fault.empty() && founds_quorum(c) && !voters.empty()) {
    fault = "the command creates a dynamic quorum, but controller.quorum.voters is set";
    if (!c.node.kafka.rejects_quorum_flag_with_static_voters) {
      const bool splits = is_given(c, "standalone") && voters.size() > 1;
      out.add(refuse_if(splits), c.node.config_subject(),
              fmt::format(
                  "{} Kafka will ignore that list of voters.{}", as_sentence(fault),
                  splits ? " This controller will elect itself without the other voters." : ""));
      return out;
    }
  }
  if (!fault.empty())
    out.refuse(c.node.config_subject(),
               fmt::format("kafka-storage format will fail, because {}.", fault));
  return out;
}

constexpr Rule format_flags_rule{
    .id = "meta.format-flags",
    .when = before_kafka_storage,
    .needs = {Need::config},
    .check = format_flags,
    .summary = "The options of kafka-storage format do not fit the config or the Kafka release.",
    .why =
        "From Kafka 3.9, a controller is formatted for either a static or a dynamic quorum. "
        "A dynamic quorum needs exactly one of --standalone, --initial-controllers and --no-initial-controllers. "
        "A static quorum needs none of them. "
        "Each release also accepts only the feature levels that it knows.",
    .example =
        "On Kafka 4.0.0 you format a controller with --standalone, while controller.quorum.voters lists three voters. "
        "The format succeeds. "
        "The controller then ignores the list, elects itself and accepts writes alone.",
    .remedy =
        "Correct the options of the format command. "
        "Use --standalone only for the first voter of a new cluster.",
    .source = "StorageTool.runFormatCommand; Formatter; DynamicVoter.parse",
    .cause = Cause::identity,
    .log_lines = {"is not set on this controller", "You can only use --standalone on a controller",
                  "You cannot specify controller.quorum.voters"},
};

}  // namespace

Rules meta_format_flags_rules() { return {format_flags_rule}; }

}  // namespace preflight
