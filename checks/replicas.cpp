#include "replicas.hpp"

#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {

Ids others_in(const AssignedPartition& partition, std::optional<std::int32_t> self) {
  auto others = partition.isr;
  others.insert(others.end(), partition.eligible.begin(), partition.eligible.end());
  std::erase(others, self);
  return others;
}

const MetadataFacts* broker_metadata(const Context& c) {
  return c.node.settings.broker ? c.node.metadata() : nullptr;
}

Ids other_complete_copies(const Context& c, std::string_view partition) {
  const auto name = parse_partition_name(partition);
  const auto* assigned = name ? c.node.assignment(name->topic, name->partition).second : nullptr;
  return assigned == nullptr ? Ids() : others_in(*assigned, c.node.id);
}

std::string age_of_metadata(const Context& c) {
  const auto* metadata = c.node.metadata();
  if (metadata == nullptr || c.node.running) return {};
  return fmt::format(" (as of {} ago)", duration_text(std::max<std::int64_t>(
                                            c.request.now_ms - metadata->last_record_at_ms, 0)));
}

}  // namespace preflight
