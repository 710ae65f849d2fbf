#pragma once

#include <map>
#include <set>

#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/model/report.hpp"

// What the formats for documents and machines share.
namespace preflight {

/// Text that is safe in XML or HTML, in an attribute too.
[[nodiscard]] inline std::string escaped(std::string_view text) {
  auto safe = replace_all(printable(text), "&", "&amp;");
  for (const auto& [letter, entity] :
       {std::pair("<", "&lt;"), {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})
    safe = replace_all(safe, letter, entity);
  return safe;
}

/// The level's name, or "waived".
[[nodiscard]] inline std::string_view standing_of(const Finding& finding) {
  return finding.waived ? "waived" : name_of(finding.level);
}

[[nodiscard]] inline Strings subjects_of(const Finding& finding) {
  auto subjects = finding.also;
  if (!finding.subject.empty()) subjects.insert(subjects.begin(), finding.subject);
  return subjects;
}

/// "nodes 1, 2", or just their number where they are many.
[[nodiscard]] std::string name_nodes(const Strings& names);
/// Ids come first, in rising order, and then other names.
[[nodiscard]] bool comes_before(std::string_view node, std::string_view other);
/// "1, 2, 10-40": every name, with each run of ids as a range.
[[nodiscard]] std::string node_ranges(Strings names);
/// As name_nodes, but many are named too, as far as a line of ranges can: "33 nodes (1, 2, 10-40)".
[[nodiscard]] std::string list_nodes(const Strings& names);

/// The cluster's, or else that of the only node; null where each node has its own, or none has.
[[nodiscard]] const Procedure* sole_procedure(const Report& report);
/// Nobody must take the step that was just refused for the next thing to do.
[[nodiscard]] bool needs_caution(const Report& report);
inline constexpr std::string_view caution_before_steps =
    "The verdict is not go. Follow the findings above before you take a step.";
/// Any other later step's commands would not work yet.
[[nodiscard]] inline bool shows_commands(const Procedure& procedure, const Step& step) {
  return &step == procedure.ahead.data() || step.needs_go;
}

/// The items that have the same key, in the order in which each key first comes.
template <class Range, class KeyOf>
[[nodiscard]] auto grouped_by(const Range& items, KeyOf key_of) {
  using Item = std::ranges::range_value_t<Range>;
  std::map<decltype(key_of(std::declval<const Item&>())), std::size_t> places;
  std::vector<std::vector<Item>> groups;
  for (const auto& item : items) {
    const auto [place, is_new] = places.emplace(key_of(item), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(item);
  }
  return groups;
}

template <class Range>
[[nodiscard]] auto addresses_of(const Range& items) {
  std::vector<const std::ranges::range_value_t<Range>*> addresses;
  addresses.reserve(std::size(items));
  for (const auto& item : items) addresses.push_back(&item);
  return addresses;
}

/// The nodes that these findings or summaries are of, each once.
template <class Item>
[[nodiscard]] Strings nodes_of(const std::vector<const Item*>& items) {
  std::set<std::string_view> seen;
  Strings names;
  for (const auto* item : items) {
    if (!item->node.empty() && seen.insert(item->node).second) names.push_back(item->node);
  }
  return names;
}

inline constexpr std::string_view batches_title =
    "Safe batches, in order. Ask again before each, and wait until its nodes are ready:";
/// Each batch as the option that asks about it, with the rack that its nodes share.
[[nodiscard]] Strings batch_lines(const Report& report);

/// ISO 8601, in UTC.
[[nodiscard]] std::string timestamp_text(std::int64_t milliseconds);

}  // namespace preflight
