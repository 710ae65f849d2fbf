#include "harness.hpp"

namespace preflight::test {

Input::Input(Probe probe)
    : name(name_of(probe)), remove([probe](Case& c) { forget(c.facts, probe); }) {}

Input::Input(std::string what, std::function<void(Case&)> removal)
    : name(std::move(what)), remove(std::move(removal)) {}

Input peers() {
  return {"the peers", [](Case& c) { c.alone(); }};
}

Input of_peers(Probe probe) {
  return {"the peers' " + std::string(name_of(probe)), [probe](Case& c) {
            for (auto& peer : c.evidence.peers) forget(peer, probe);
          }};
}

Input baseline() {
  // A single baseline is taken for the node's own, whoever's it is.
  return {"the baseline",
          [](Case& c) { c.evidence.baselines = {kraft_broker(2), kraft_broker(3)}; }};
}

Input of_baseline(Probe probe) {
  return {"the baseline's " + std::string(name_of(probe)), [probe](Case& c) {
            for (auto& earlier : c.evidence.baselines) forget(earlier, probe);
          }};
}

Input given_cluster_id() {
  return {"--cluster-id", [](Case& c) { c.request.cluster_id.reset(); }};
}

Input format_command() {
  return {"the format command", [](Case& c) { c.request.format_flags.reset(); }};
}

RuleTests all_rule_tests() {
  RuleTests all;
  for (const auto family :
       {access_tests,       cluster_tests,  config_tests,    disk_tests,
        feature_tests,      host_tests,     layout_tests,    limits_tests,
        log_tests,          meta_tests,     migration_tests, migration_content_tests,
        mount_tests,        policy_tests,   preflight_tests, quorum_tests,
        ready_tests,        release_tests,  replica_tests,   retire_tests,
        retire_voter_tests, space_tests,    state_tests,     tiered_tests,
        unit_tests,         zookeeper_tests}) {
    for (auto& test : family()) all.push_back(std::move(test));
  }
  return all;
}

}  // namespace preflight::test
