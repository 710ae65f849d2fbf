#include "preflight/releases/kafka_version.hpp"

#include "preflight/base/names.hpp"
#include "preflight/base/text.hpp"

namespace preflight {
namespace {

// Level 1 is first.
constexpr auto metadata_levels =
    name_list("3.0-IV1", "3.1-IV0", "3.2-IV0", "3.3-IV0", "3.3-IV1", "3.3-IV2", "3.3-IV3",
              "3.4-IV0", "3.5-IV0", "3.5-IV1", "3.5-IV2", "3.6-IV0", "3.6-IV1", "3.6-IV2",
              "3.7-IV0", "3.7-IV1", "3.7-IV2", "3.7-IV3", "3.7-IV4", "3.8-IV0", "3.9-IV0",
              "4.0-IV0", "4.0-IV1", "4.0-IV2", "4.0-IV3", "4.1-IV0", "4.1-IV1", "4.2-IV0",
              "4.2-IV1", "4.3-IV0", "4.4-IV0", "4.4-IV1", "4.4-IV2");

std::optional<int> newest_level_starting_with(std::string_view prefix) {
  const auto found = std::ranges::find_if(metadata_levels.rbegin(), metadata_levels.rend(),
                                          [&](auto name) { return name.starts_with(prefix); });
  if (found == metadata_levels.rend()) return std::nullopt;
  return static_cast<int>(metadata_levels.rend() - found);
}

}  // namespace

std::optional<KafkaVersion> KafkaVersion::parse(std::string_view text) {
  std::vector<int> numbers;
  for (const auto part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number || *number < 0 || *number >= newest_patch) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() == 2) numbers.push_back(newest_patch);
  if (numbers.size() != 3) return std::nullopt;
  return KafkaVersion{numbers[0], numbers[1], numbers[2]};
}

std::optional<KafkaVersion> KafkaVersion::of_jar(std::string_view file_name) {
  constexpr std::string_view clients = "kafka-clients-";
  const bool core = file_name.starts_with("kafka_2.");
  if (!file_name.ends_with(".jar") || (!core && !file_name.starts_with(clients))) {
    return std::nullopt;
  }
  const auto rest = core ? cut(file_name, '-').second : file_name.substr(clients.size());
  const auto parts = split(cut(rest.substr(0, rest.rfind('.')), '-').first, '.');
  if (parts.size() < 3) return std::nullopt;
  const auto version = parse(fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]));
  if (!version || (!contains(rest, "-ccs") && !contains(rest, "-ce"))) return version;
  // Confluent's jars carry the platform's version, whose patch numbers are not Kafka's.
  if (version->major >= 7) return KafkaVersion{version->major - 4, version->minor};
  return KafkaVersion{2, version->minor + (version->major == 6 ? 6 : 0)};
}

std::string KafkaVersion::text() const {
  if (patch == newest_patch) return fmt::format("{}.{}", major, minor);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

KafkaTraits traits_of(KafkaVersion version) {
  const auto since = [&](int major, int minor, int patch = 0) {
    return version >= KafkaVersion{major, minor, patch};
  };
  return {
      .supported = since(2, 8) && !since(5, 0),
      .has_zookeeper_mode = !since(4, 0),
      .has_migration = since(3, 4) && !since(4, 0),
      .has_dynamic_quorum = since(3, 9),
      .has_directory_ids = since(3, 7),
      .kraft_accepts_version_0 = since(3, 4),
      .migrating_broker_formats_metadata_dir = since(3, 8),
      .ids_are_synonyms = since(3, 1),
      .broker_id_may_not_vote = since(3, 0),
      .rejects_kraft_keys_in_zookeeper_mode = since(3, 1),
      .rejects_empty_list_items = since(4, 2),
      .drops_repeated_list_items = since(4, 2),
      .trims_authorizer_flag = since(3, 6),
      .locks_metadata_dir = since(3, 4),
      .knows_stray_dirs = since(3, 6, 1),
      .survives_bad_checkpoint_numbers = since(3, 1),
      .knows_remote_index_cache = since(3, 5),
      .needs_topic_ids = since(3, 7),
      .strays_logs_without_topic_id = since(3, 7, 1),
      .metadata_is_replayable = since(3, 3),
      .compares_stored_voters = !since(3, 8),
      .rejects_damaged_quorum_state = since(3, 8),
      .has_pre_vote = since(4, 0),
      .migrates_with_authorizer = since(3, 5, 1),
      .migration_needs_explicit_id = since(3, 9),
      .deletes_leftover_metadata_log = since(3, 7, 1),
      .survives_empty_migration_znode = since(3, 9, 2),
      .rejects_quorum_flag_with_static_voters =
          since(4, 1, 1) || (version.patch >= 2 && since(3, 9)),
      .trusts_swap_files = since(3, 0),
      .checks_whole_transaction_version = since(4, 4),
      .promotes_assigned_future_logs = since(3, 7, 1),
      .oldest_migration_level = *newest_level_starting_with(since(3, 9) ? "3.6-IV1" : "3.4-IV0"),
      .oldest_metadata_level = since(4, 0) ? *newest_level_starting_with("3.3-") : 1,
      .newest_metadata_level =
          newest_level_starting_with(fmt::format("{}.{}-", version.major, version.minor)),
  };
}

std::string metadata_level_name(int level) {
  return level >= 1 && level <= std::ssize(metadata_levels)
             ? std::string(metadata_levels.at(level - 1))
             : fmt::format("level {}", level);
}

std::optional<int> metadata_level_of(std::string_view text) {
  const auto [release, step] = cut(text, '-');
  const auto parts = split(release, '.');
  const auto version = parts.size() >= 2
                           ? KafkaVersion::parse(fmt::format("{}.{}", parts[0], parts[1]))
                           : std::nullopt;
  if (!version) return std::nullopt;
  if (version->major < 3 || text == "3.0-IV0") return 0;
  return newest_level_starting_with(fmt::format("{}-{}", version->text(), step));
}

}  // namespace preflight
