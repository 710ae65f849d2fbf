#include "findings.hpp"
#include "preflight/view/procedure.hpp"
#include "preflight/view/quorum.hpp"
#include "preflight/view/readiness.hpp"
#include "preflight/view/replicas.hpp"

namespace preflight {
namespace {

bool is_configured(const Node& node) { return node.facts.probed.contains(Probe::config); }

/// As the node with the newest epoch knew it.
std::optional<std::int32_t> last_known_leader(const Cluster& cluster) {
  std::pair newest(-1, -1);
  for (const auto& node : cluster.nodes()) {
    const auto* log = node.metadata();
    if (log != nullptr && log->quorum_state && log->quorum_state->problem.empty())
      newest = std::max(newest, {log->quorum_state->epoch, log->quorum_state->leader});
  }
  return newest.second < 0 ? std::nullopt : std::optional(newest.second);
}

QuorumSummary summarise_quorum(const Node& witness, const Cluster& cluster) {
  if (witness.is_zookeeper() && witness.zookeeper.standalone)
    return {"zookeeper", {{witness.name(), witness.running}}, witness.running};
  const auto quorum = quorum_of(witness, cluster);
  const auto leader = witness.is_zookeeper() ? std::nullopt : last_known_leader(cluster);
  QuorumSummary summary{witness.is_zookeeper() ? "zookeeper" : "kraft"};
  Ids voting;
  for (const auto id : quorum.ids()) {
    VoterSummary voter{quorum.name_of_voter(id)};
    if (cluster.is_absent(voter.node)) {
      voter.running = false;
    } else if (const auto* node = quorum.node_of(id, cluster);
               node != nullptr && is_configured(*node)) {
      voter.running = node->running;
      if (node->running && quorum.counts(*node)) voting.push_back(id);
    }
    voter.leads = id == leader && voter.running.value_or(true);
    summary.voters.push_back(std::move(voter));
  }
  summary.has_majority = quorum.is_carried_by(voting);
  return summary;
}

}  // namespace

std::vector<QuorumSummary> summarise_quorums(const Cluster& cluster) {
  const auto* kraft = cluster.authority();
  const auto* zookeeper = cluster.zookeeper();
  for (const auto& node : cluster.nodes()) {
    if (!is_configured(node)) continue;
    if (kraft == nullptr && node.is_kafka() && !node.settings.zookeeper_mode) kraft = &node;
    if (zookeeper == nullptr && node.is_zookeeper()) zookeeper = &node;
  }
  std::vector<QuorumSummary> quorums;
  for (const auto* witness : {kraft, zookeeper}) {
    if (witness == nullptr) continue;
    if (auto summary = summarise_quorum(*witness, cluster); !summary.voters.empty())
      quorums.push_back(std::move(summary));
  }
  return quorums;
}

NodeSummary summarise(const Context& context) {
  const auto& facts = context.node.facts;
  NodeSummary summary{.node = context.node.name(),
                      .host = facts.host,
                      .role = context.node.role(),
                      .running = context.node.running,
                      .config = facts.config.path,
                      .config_source = facts.config.source,
                      .version = describe_version(facts.service),
                      .user = describe_user(facts.service),
                      .limits_source = facts.service.limits.origin,
                      .procedure = procedure_of(context),
                      .release = facts.service.version,
                      .rack = facts.config.rack.value_or(""),
                      .pid = facts.service.pid};
  if (context.node.is_zookeeper() && summary.release.empty())
    summary.release = facts.service.zookeeper_version.value_or("");
  if (context.operation().follows_a_start) summary.replicas = count_replicas(context);
  if (const auto& [phase, evidence, recorded] = context.phase; phase) {
    summary.phase =
        fmt::format("{} ({})", name_of(*phase), evidence.empty() ? "given" : "from " + evidence);
  }
  if (const auto* source = context.assigned->source)
    summary.metadata = describe_source(context, *source);
  for (const auto& dir : facts.directories) {
    summary.directories.push_back(
        {dir.path, dir.mount.point, dir.disks.physical,
         dir.space ? std::optional(used_percent(*dir.space)) : std::nullopt});
  }
  return summary;
}

void report_on_files(Report& report, const Facts& facts) {
  report.nodes.clear();
  for (auto& finding : report.findings) finding.node.clear();
  report.scanned.emplace();
  for (const auto& dir : facts.directories) {
    report.scanned->files += dir.scan.files;
    report.scanned->bytes += dir.scan.bytes;
  }
}

}  // namespace preflight
