// Mirrors Kafka's LocalLog.parseTopicPartitionName, CheckpointFile, PartitionMetadataReadBuffer
// and MetaProperties.
#include "preflight/formats/log_dir_files.hpp"

#include <array>

#include "preflight/base/sha256.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/formats/properties.hpp"

namespace preflight {
namespace {

/// Java's BufferedReader.readLine.
std::optional<std::string_view> take_line(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  std::size_t end = 0;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  const auto line = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  return line;
}

/// Whether the text matches `\S+-\S+\.\S+`.
bool has_unique_suffix(std::string_view stem) {
  const auto dash = stem.find('-', 1);
  if (dash == std::string_view::npos ||
      stem.find_first_of(" \t\n\v\f\r") != std::string_view::npos) {
    return false;
  }
  const auto dot = stem.find('.', dash + 2);
  return dot != std::string_view::npos && dot + 1 < stem.size();
}

std::optional<CheckpointEntry> parse_entry(std::span<const std::string_view> fields,
                                           CheckpointKind kind) {
  const auto number = parse_java_int(fields[fields.size() - 2]);
  const auto offset = parse_java_long(fields.back());
  if (!number || !offset) return std::nullopt;
  if (kind == CheckpointKind::leader_epochs) return CheckpointEntry{"", *offset, *number};
  return CheckpointEntry{fmt::format("{}-{}", fields[0], *number), *offset};
}

std::optional<std::string_view> take_labelled_value(std::string_view& text) {
  const auto [label, value] = cut(take_line(text).value_or(""), ':');
  const auto found = words(value);
  if (found.size() != 1 || value.starts_with(found[0]) || !value.ends_with(found[0])) {
    return std::nullopt;
  }
  return found[0];
}

}  // namespace

std::optional<PartitionName> parse_partition_name(std::string_view name) {
  using State = PartitionName::State;
  constexpr std::array<std::pair<std::string_view, State>, 3> suffixes{
      {{"-delete", State::deleted}, {"-future", State::future}, {"-stray", State::stray}}};
  State state = State::current;
  for (const auto& [suffix, meaning] : suffixes) {
    if (!name.ends_with(suffix)) continue;
    if (!has_unique_suffix(name.substr(0, name.size() - suffix.size()))) return std::nullopt;
    name = name.substr(0, name.rfind('.'));
    state = meaning;
    break;
  }
  const auto dash = name.rfind('-');
  if (dash == std::string_view::npos || dash == 0) return std::nullopt;
  const auto partition = parse_java_int(name.substr(dash + 1));
  if (!partition) return std::nullopt;
  return PartitionName{std::string(name.substr(0, dash)), *partition, state};
}

Checkpoint parse_checkpoint(std::string_view text, CheckpointKind kind) {
  const auto version = take_line(text);
  if (!version) return {};
  if (parse_java_int(*version) != 0) return {.problem = "line 1 is not the version, 0"};
  const auto count_line = take_line(text);
  if (!count_line) return {};
  const auto count = parse_java_int(*count_line);
  if (!count) return {.problem = "line 2 is not a count"};
  Checkpoint checkpoint;
  while (const auto line = take_line(text)) {
    const auto fields = words(*line);
    // Java's split gives an empty first field for leading white space.
    const bool shaped = fields.size() == (kind == CheckpointKind::offsets ? 3 : 2) &&
                        line->starts_with(fields.front());
    auto entry = shaped ? parse_entry(fields, kind) : std::nullopt;
    if (!entry) {
      return {.problem = fmt::format("line {} is malformed", checkpoint.entries.size() + 3),
              .only_a_bad_number = shaped};
    }
    checkpoint.entries.push_back(std::move(*entry));
  }
  if (std::ssize(checkpoint.entries) != *count) {
    return {.problem = fmt::format("it announces {} and has {}", counted(*count, "entry"),
                                   checkpoint.entries.size())};
  }
  return checkpoint;
}

std::optional<Uuid> parse_partition_metadata(std::string_view text) {
  const auto version = take_labelled_value(text);
  const auto id_text = take_labelled_value(text);
  if (!version || !id_text || parse_java_int(*version).value_or(-1) < 0) return std::nullopt;
  const auto id = Uuid::parse(*id_text);
  return id == Uuid{} ? std::nullopt : id;
}

MetaFile parse_meta_properties(std::string_view text) {
  constexpr std::size_t longest_value = 256;
  constexpr auto keys = name_list("version", "broker.id", "node.id", "cluster.id", "directory.id");
  MetaFile file{.presence = Presence::present, .sha256 = sha256_hex(text)};
  const auto properties = parse_properties(text);
  std::map<std::string, std::string> others;
  for (const auto& entry : properties.entries) {
    // None of these values has an equals sign but as padding, so what follows one is some other
    // line.
    const auto sign = entry.value.find('=');
    const bool ran_into =
        has(keys, entry.key) && entry.value.find_first_not_of('=', sign) != std::string::npos;
    (has(keys, entry.key) ? file.values : others)[entry.key] =
        entry.value.substr(0, ran_into ? std::min(sign + 1, longest_value) : longest_value);
  }
  for (const auto& [key, value] : others)
    file.other_keys = sha256_hex(fmt::format("{}{}={}", file.other_keys, key, value));
  if (properties.malformed_line != 0) {
    file.malformed = true;
    file.error = fmt::format("line {} has a malformed \\u escape", properties.malformed_line);
  }
  return file;
}

}  // namespace preflight
