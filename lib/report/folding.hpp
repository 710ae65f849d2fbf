// Findings of one kind, which a report for people tells once.
#pragma once

#include <span>

#include "preflight/base/text.hpp"
#include "preflight/model/report.hpp"

namespace preflight {

/// One finding, or the very same words on several nodes.
struct Instance {
  const Finding* finding = nullptr;
  Strings nodes;
  std::int64_t count = 0;
};

/// Findings with the same rule, level, marks and waiver, whose remedies differ at most in the
/// paths, numbers and topics that they name.
struct Kind {
  std::vector<const Finding*> findings;
  std::vector<Instance> instances;
  Strings nodes;
  /// What is the same in all is told once, and anything else with each instance.
  bool shares_message = true;
  bool shares_remedy = true;
  bool shares_command = true;

  [[nodiscard]] const Finding& first() const { return *findings.front(); }
  /// Nobody must come upon a command before the remedy that says what to do first.
  [[nodiscard]] std::string in_reading_order(const std::string& shared,
                                             const std::string& own) const {
    return shares_remedy && shares_command ? own + shared : shared + own;
  }
};

/// In the order of the findings. With `apart`, each finding is a kind of its own.
[[nodiscard]] std::vector<Kind> kinds_of(std::span<const Finding> findings, bool apart = false);

/// The items that are shown as examples: all of a short list, or else the first few.
template <class Item>
[[nodiscard]] std::span<const Item> examples_of(const std::vector<Item>& items, bool all) {
  constexpr std::size_t short_list = 5;
  constexpr std::size_t few = 3;
  return std::span(items).first(all || items.size() <= short_list ? items.size() : few);
}

/// The subjects that are shown of a finding, and then a line that counts the others.
[[nodiscard]] Strings subject_lines(const Finding& finding, bool all);
/// Counts the findings beyond the examples, and says how to see them; "" where there are none.
[[nodiscard]] std::string rest_of(const Kind& kind);
/// " (irreversible)" and the like.
[[nodiscard]] std::string marks_of(const Finding& finding);

}  // namespace preflight
