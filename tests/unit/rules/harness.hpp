// A rule's test is data: runner_test.cpp runs it, and fails for a rule that has none.
#pragma once

#include <functional>

#include "case.hpp"

namespace preflight::test {

/// Something that a rule's finding rests on, and how to take it out of a case.
struct Input {
  /// The node's own probe.
  Input(Probe probe);
  Input(std::string what, std::function<void(Case&)> removal);

  std::string name;
  std::function<void(Case&)> remove;
};

[[nodiscard]] Input peers();
[[nodiscard]] Input of_peers(Probe probe);
/// Without it there are baselines, but only of other nodes.
[[nodiscard]] Input baseline();
[[nodiscard]] Input of_baseline(Probe probe);
[[nodiscard]] Input given_cluster_id();
[[nodiscard]] Input format_command();

using Change = void (*)(Case&);

/// The healthy case after a change, and the finding that it must bring.
struct Twin {
  Level level = Level::refuse;
  /// Of the finding's subject, message or remedy.
  std::string_view fragment;
  Change change = nullptr;
  bool irreversible = false;
};

constexpr Twin notes(std::string_view fragment, Change change) {
  return {Level::note, fragment, change};
}
constexpr Twin warns(std::string_view fragment, Change change) {
  return {Level::warn, fragment, change};
}
constexpr Twin doubts(std::string_view fragment, Change change) {
  return {Level::unknown, fragment, change};
}
constexpr Twin refuses(std::string_view fragment, Change change) {
  return {Level::refuse, fragment, change};
}
constexpr Twin refuses_irreversible(std::string_view fragment, Change change) {
  return {Level::refuse, fragment, change, true};
}

struct RuleTest {
  std::string_view rule;
  Case healthy;
  /// Taken from what the rule reads, not from its `needs`: the test holds one against the other.
  std::vector<Input> rests_on;
  std::vector<Twin> twins;
};

using RuleTests = std::vector<RuleTest>;

[[nodiscard]] RuleTests access_tests();
[[nodiscard]] RuleTests cluster_tests();
[[nodiscard]] RuleTests config_tests();
[[nodiscard]] RuleTests disk_tests();
[[nodiscard]] RuleTests feature_tests();
[[nodiscard]] RuleTests host_tests();
[[nodiscard]] RuleTests layout_tests();
[[nodiscard]] RuleTests limits_tests();
[[nodiscard]] RuleTests log_tests();
[[nodiscard]] RuleTests meta_tests();
[[nodiscard]] RuleTests migration_tests();
[[nodiscard]] RuleTests migration_content_tests();
[[nodiscard]] RuleTests mount_tests();
[[nodiscard]] RuleTests policy_tests();
[[nodiscard]] RuleTests preflight_tests();
[[nodiscard]] RuleTests quorum_tests();
[[nodiscard]] RuleTests ready_tests();
[[nodiscard]] RuleTests release_tests();
[[nodiscard]] RuleTests replica_tests();
[[nodiscard]] RuleTests retire_tests();
[[nodiscard]] RuleTests retire_voter_tests();
[[nodiscard]] RuleTests space_tests();
[[nodiscard]] RuleTests state_tests();
[[nodiscard]] RuleTests tiered_tests();
[[nodiscard]] RuleTests unit_tests();
[[nodiscard]] RuleTests zookeeper_tests();

[[nodiscard]] RuleTests all_rule_tests();

}  // namespace preflight::test
