#include "gaps.hpp"

namespace preflight {
namespace {

/// Without one of these, the facts may be of other directories than the server's.
std::optional<Gap> gap_in_location(const Node& node) {
  constexpr auto locating = name_list("log.dirs", "log.dir", "metadata.log.dir", "process.roles",
                                      "node.id", "broker.id", "dataDir", "dataLogDir");
  const auto& unresolved = node.facts.config.unresolved;
  const auto found = std::ranges::find_first_of(unresolved, locating);
  return found == unresolved.end() ? std::nullopt : std::optional(gap_for_setting(node, *found));
}

/// Narrows the directories to those that have facts for the need.
void cover_directories(const Node& node, const DirNeed& need, Coverage& coverage) {
  const auto concerns = [&](const Dir& dir) { return need.concerns(node, dir); };
  if (std::ranges::none_of(node.dirs, concerns)) coverage.applies = false;
  std::vector<Dir> kept;
  for (const auto& dir : coverage.dirs) {
    if (!concerns(dir)) continue;
    if (!coverage.gap) coverage.gap = gap_in_dir(need, node.facts, dir.facts);
    if (has_facts_for(need, dir.facts)) kept.push_back(dir);
  }
  coverage.dirs = std::move(kept);
}

bool is_lacking(const Node& node, Probe probe) {
  if (const auto* need = dir_need(probe)) {
    return std::ranges::any_of(node.dirs, [&](const Dir& dir) {
      return need->concerns(node, dir) && !dir.facts.probed.contains(probe);
    });
  }
  if (node.facts.probed.contains(probe)) return false;
  if (probe == Probe::metadata) return node.is_kafka() && node.metadata_home() != nullptr;
  return probe != Probe::database || node.is_zookeeper();
}

}  // namespace

Probes probes_lacking_on(const Node& node) {
  Probes lacking;
  for (const auto probe : values_of<Probe>()) {
    if (is_lacking(node, probe)) lacking.insert(probe);
  }
  return lacking;
}

std::optional<Gap> gap_in_probes(const Node& node, Probes probes) {
  for (const auto probe : values_of<Probe>()) {
    if (!probes.contains(probe) || !lacks(node, probe)) continue;
    const auto* need = dir_need(probe);
    if (need == nullptr) return gap_in_probe(node.facts, probe);
    Coverage coverage{.dirs = node.dirs};
    cover_directories(node, *need, coverage);
    return coverage.gap;
  }
  return std::nullopt;
}

Coverage coverage_of(const Context& c, std::span<const Need> needs) {
  Coverage coverage{.dirs = c.node.dirs};
  if (needs.empty()) return coverage;
  if (auto gap = gap_in(c, Need::config)) return {.runs = false, .gap = std::move(gap)};
  coverage.gap = gap_in_location(c.node);
  for (const auto need : needs) {
    if (const auto* of_dirs = dir_need(need)) {
      cover_directories(c.node, *of_dirs, coverage);
    } else if (auto gap = coverage.runs ? gap_in(c, need) : std::nullopt) {
      coverage.runs = false;
      coverage.gap = std::move(gap);
    }
  }
  return coverage;
}

std::optional<Gap> gap_in_peers(const Context& c, std::span<const Need> needs) {
  if (needs.empty()) return std::nullopt;
  for (const auto& peer : c.cluster.nodes()) {
    if (!peer.facts.probed.contains(Probe::config))
      return unprobed({"another node's config"}, peer.facts, peer.facts.io_faults);
    Coverage coverage{.dirs = peer.dirs};
    for (const auto need : needs) {
      if (const auto* of_dirs = dir_need(need)) cover_directories(peer, *of_dirs, coverage);
    }
    if (coverage.gap) return coverage.gap;
  }
  return std::nullopt;
}

}  // namespace preflight
