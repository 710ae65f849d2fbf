#include "family_tally.hpp"

#include <utility>

namespace preflight {
namespace {

/// `counts` stays in order of name.
FamilyCount& entry_for(std::string_view family, std::vector<FamilyCount>& counts) {
  const auto place = std::ranges::lower_bound(counts, family, std::less(), &FamilyCount::family);
  if (place != counts.end() && place->family == family) return *place;
  return *counts.insert(place, {std::string(family)});
}

}  // namespace

FamilyCount& FamilyTally::count_for(const Rule& rule) {
  return entry_for(rule.family(), rule.across_nodes || rule.reviews_waivers ? shared_ : own_);
}

void FamilyTally::count(const Rule& rule, const Examination& examination) {
  if (!examination.applies) return;
  auto& family = count_for(rule);
  if (examination.gap) {
    ++family.not_examined;
  } else if (examination.findings.empty()) {
    ++family.passed;
  } else {
    with_findings_.push_back(&rule);
  }
}

std::vector<FamilyCount> FamilyTally::take_node(std::span<const Finding> shown) {
  for (const auto* rule : std::exchange(with_findings_, {})) {
    if (std::ranges::find(shown, rule->id, &Finding::rule) == shown.end())
      ++count_for(*rule).not_examined;
  }
  return std::exchange(own_, {});
}

void FamilyTally::add_shared_rules_to(std::span<NodeSummary> nodes) const {
  for (auto& node : nodes) {
    for (const auto& shared : shared_) {
      auto& family = entry_for(shared.family, node.families);
      family.passed += shared.passed;
      family.not_examined += shared.not_examined;
    }
  }
}

}  // namespace preflight
