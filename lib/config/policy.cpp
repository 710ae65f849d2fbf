#include "preflight/config/policy.hpp"

#include <array>
#include <chrono>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "toml.hpp"

namespace preflight {
namespace {

using T = Thresholds;
constexpr auto thresholds = std::to_array<ThresholdInfo>({
    {"space_warn_percent", &T::space_warn_percent,
     "Warn from this share of bytes or inodes in use."},
    {"space_refuse_percent", &T::space_refuse_percent,
     "format and migrate refuse from this share in use."},
    {"space_floor_bytes", &T::space_floor_bytes, "With less room than this, a start fails."},
    {"inode_floor", &T::inode_floor, "With fewer free inodes than this, a start fails."},
    {"headroom_segments", &T::headroom_segments,
     "Warn with less room than this many segments or preallocations."},
    {"uneven_fill_percent", &T::uneven_fill_percent,
     "Warn where JBOD directories differ in fill by this many points."},
    {"fsync_warn_ms", &T::fsync_warn_ms,
     "--probe warns from here, unless zoo.cfg sets fsync.warningthresholdms."},
    {"open_files_advised", &T::open_files_advised, "Warn where a broker may open fewer files."},
    {"limit_warn_percent", &T::limit_warn_percent,
     "Warn where the segments need this share of a limit."},
    {"stop_seconds", &T::stop_seconds, "The time that any clean shutdown should be given."},
    {"stop_seconds_per_1000_partitions", &T::stop_seconds_per_1000_partitions,
     "And this much more for its partitions."},
    {"recovery_limit_bytes", &T::recovery_limit_bytes,
     "After a crash, a gate reads this much of a directory, last copies first. If more is left, the answer is unknown."},
    {"boot_seconds", &T::boot_seconds,
     "--boot stops reading logs after this time, and ends within twice this time."},
    {"metadata_stale_seconds", &T::metadata_stale_seconds,
     "A running node's metadata that is older than this is stale."},
    {"facts_max_age_seconds", &T::facts_max_age_seconds, "Other nodes' facts may be this old."},
    {"live_facts_max_age_seconds", &T::live_facts_max_age_seconds,
     "And this old for stop, restart and the format of a voter."},
    {"metadata_room_bytes", &T::metadata_room_bytes,
     "migrate warns with less room than this for the metadata log."},
});

class PolicyReader {
 public:
  explicit PolicyReader(std::string path) : path_(std::move(path)) {}

  PolicyFile read(const toml::table& root) {
    only_keys(root, name_list("version", "options", "thresholds", "levels", "mounts", "waivers"));
    if (const auto* version = root.get("version");
        version != nullptr && version->value<std::int64_t>() != 1) {
      fail(*version, "version must be the bare number 1: this release reads version 1 only");
    }
    for (const auto& [key, value] : table_at(root, "options")) read_option(key.str(), value);
    for (const auto& [key, value] : table_at(root, "thresholds")) read_threshold(key.str(), value);
    for (const auto& [key, value] : table_at(root, "levels"))
      read_level(std::string(key.str()), value);
    for (const auto* table : tables_at(root, "mounts")) read_mount(*table);
    for (const auto* table : tables_at(root, "waivers")) read_waiver(*table);
    return std::move(file_);
  }

 private:
  [[nodiscard]] std::string origin(const toml::node& node) const {
    return fmt::format("{}:{}", path_, node.source().begin.line);
  }

  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    throw UsageError(fmt::format("{}: {}", origin(node), cause));
  }

  void only_key(std::string_view key, const toml::node& value,
                std::span<const std::string_view> known) const {
    if (has(known, key)) return;
    const auto hint = suggestion(key, known);
    fail(value, fmt::format("unknown key {}{}", key,
                            hint.empty() ? "; the keys here are " + join(known) : hint));
  }

  void only_keys(const toml::table& table, std::span<const std::string_view> known) const {
    for (const auto& [key, value] : table) only_key(key.str(), value, known);
  }

  [[nodiscard]] const toml::table& table_at(const toml::table& root, std::string_view key) const {
    const auto* node = root.get(key);
    if (node == nullptr) return empty_;
    if (!node->is_table()) fail(*node, fmt::format("{0} must be a table: [{0}]", key));
    return *node->as_table();
  }

  [[nodiscard]] std::vector<const toml::table*> tables_at(const toml::table& root,
                                                          std::string_view key) const {
    std::vector<const toml::table*> tables;
    const auto* node = root.get(key);
    if (node == nullptr || (node->is_array() && node->as_array()->empty())) return tables;
    if (!node->is_array_of_tables())
      fail(*node, fmt::format("write each of the {0} as [[{0}]]", key));
    for (const auto& item : *node->as_array()) tables.push_back(item.as_table());
    return tables;
  }

  [[nodiscard]] std::string text_of(const toml::node& node, std::string_view key) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (node.is_floating_point() && key == "timeout") return fmt::format("{}", node.value_or(0.0));
    fail(node, fmt::format("{} must be text in quotes", key));
  }

  [[nodiscard]] std::string text_at(const toml::table& table, std::string_view key,
                                    bool required = false) const {
    const auto* node = table.get(key);
    auto text = node == nullptr ? "" : text_of(*node, key);
    if (required && trim(text).empty()) fail(table, fmt::format("{} is missing", key));
    if (key != "path" || text.empty()) return text;
    if (!text.starts_with('/')) fail(table, "path must be absolute");
    return absolute_path(text, "/");
  }

  void read_option(std::string_view key, const toml::node& value) {
    OptionDefault option{replace_all(key, "_", "-"), {}, origin(value)};
    if (const auto* items = value.as_array()) {
      for (const auto& item : *items) option.values.push_back(text_of(item, key));
    } else {
      option.values.push_back(text_of(value, key));
    }
    file_.options.push_back(std::move(option));
  }

  void read_threshold(std::string_view key, const toml::node& value) {
    std::vector<std::string_view> keys;
    std::ranges::transform(thresholds, std::back_inserter(keys), &ThresholdInfo::key);
    only_key(key, value, keys);
    std::int64_t highest = key.ends_with("_bytes") ? std::int64_t{1} << 60 : 1'000'000'000;
    if (key.ends_with("_percent")) highest = 101;
    const auto number = value.is_integer() ? value.value_or(std::int64_t{-1}) : -1;
    if (number < 0 || number > highest)
      fail(value, fmt::format("{} must be a whole number from 0 to {}", key, highest));
    file_.policy.thresholds.*std::ranges::find(thresholds, key, &ThresholdInfo::key)->member =
        number;
  }

  void read_level(const std::string& rule, const toml::node& value) {
    // Without quotes, TOML takes the dot in a rule's id for a nested table.
    if (const auto* family = value.as_table()) {
      for (const auto& [key, inner] : *family)
        read_level(fmt::format("{}.{}", rule, key.str()), inner);
      return;
    }
    const auto text = text_of(value, rule);
    const auto level = named<Level>(text);
    if (!level && text != "off")
      fail(value, fmt::format("the level of {} must be off, {}", rule, join(names_of(Level{}))));
    file_.policy.levels.push_back({rule, level, origin(value)});
  }

  void read_mount(const toml::table& table) {
    only_keys(table, name_list("path", "type", "source"));
    file_.policy.mounts.push_back(
        {text_at(table, "path", true), text_at(table, "type"), text_at(table, "source")});
  }

  void read_waiver(const toml::table& table) {
    only_keys(table, name_list("rule", "node", "path", "reason", "expires"));
    Waiver waiver{.rule = text_at(table, "rule", true),
                  .node = text_at(table, "node"),
                  .path = text_at(table, "path"),
                  .reason = text_at(table, "reason", true),
                  .origin = origin(table)};
    if (const auto* node = table.get("expires")) {
      if (!node->is_date())
        fail(*node, "expires must be a date without quotes, such as 2027-01-31");
      namespace time = std::chrono;
      const toml::date date = node->as_date()->get();
      const time::sys_days last_day = time::year(date.year) / date.month / date.day;
      waiver.expires = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
      waiver.ends_at_ms = time::milliseconds((last_day + time::days(1)).time_since_epoch()).count();
    }
    file_.policy.waivers.push_back(std::move(waiver));
  }

  std::string path_;
  toml::table empty_;
  PolicyFile file_;
};

}  // namespace

std::span<const ThresholdInfo> all_thresholds() { return thresholds; }

PolicyFile parse_policy(std::string_view text, const std::string& path) {
  // The library builds and frees dotted keys by recursion.
  constexpr std::int64_t most_dots = 256;
  for (const auto line : split(text, '\n')) {
    if (std::ranges::count(line, '.') > most_dots)
      throw UsageError(fmt::format("{}: a line has more than {} dots", path, most_dots));
  }

  try {
    return PolicyReader(path).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    // The library goes on to quote the input, which may be some other, secret file.
    const auto cause = error.description().substr(0, error.description().find(", saw"));
    throw UsageError(fmt::format("{}:{}: not TOML: {}", path, error.source().begin.line, cause));
  }
}

Waiver parse_waiver(std::string_view text, const std::string& origin) {
  const auto [rule, path] = cut(text, ':');
  return {.rule = std::string(rule),
          .path = path.starts_with('/') ? absolute_path(path, "/") : std::string(path),
          .reason = "by " + origin,
          .origin = origin};
}

}  // namespace preflight
