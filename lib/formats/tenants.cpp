// Mirrors the top of Kafka's ZkData.
#include "tenants.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"

namespace preflight {
namespace {

constexpr auto kafkas_names =
    name_list("brokers", "config", "kafka-acl", "admin", "cluster", "consumers", "controller",
              "controller_epoch", "delegation_token", "feature", "isr_change_notification",
              "kafka-acl-changes", "kafka-acl-extended", "kafka-acl-extended-changes",
              "latest_producer_id_block", "log_dir_event_notification", "migration");

/// Beyond that, only the root's own children are kept, up to as many again.
constexpr std::size_t most_kept = 10'000;

std::string_view parent_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

bool lies_below_a_name_of_kafkas(std::string_view path) {
  for (auto rest = cut(parent_of(path), '/').second; !rest.empty();) {
    const auto [name, below] = cut(rest, '/');
    if (has(kafkas_names, name)) return true;
    rest = below;
  }
  return false;
}

}  // namespace

void TreeTop::create(std::string_view path) {
  if (path.empty() || lies_below_a_name_of_kafkas(path)) return;
  if (paths_.size() < (parent_of(path).empty() ? 2 * most_kept : most_kept)) paths_.emplace(path);
}

void TreeTop::remove(std::string_view path) {
  if (const auto found = paths_.find(path); found != paths_.end()) paths_.erase(found);
}

Tally TreeTop::outside(std::span<const KafkaZnodes> clusters) const {
  const auto leads_to_a_cluster = [&](std::string_view path) {
    return path.empty() || std::ranges::any_of(clusters, [&](const KafkaZnodes& cluster) {
             return !cluster.chroot.empty() && is_within(cluster.chroot, path);
           });
  };
  Tally found;
  for (const auto& path : paths_) {
    const auto parent = parent_of(path);
    const bool is_kafkas =
        has(kafkas_names, file_name(path)) &&
        std::ranges::find(clusters, parent, &KafkaZnodes::chroot) != clusters.end();
    if (path != "/zookeeper" && !is_kafkas && leads_to_a_cluster(parent) &&
        !leads_to_a_cluster(path))
      found.add(path);
  }
  return found;
}

}  // namespace preflight
