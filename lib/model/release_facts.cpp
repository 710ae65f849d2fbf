#include "preflight/model/release_facts.hpp"

#include "preflight/base/text.hpp"

namespace preflight {

std::optional<KafkaVersion> registered_release(const ReleaseDemands& demands, std::int32_t node) {
  for (const auto& each : demands.registrations) {
    const auto range = each.features.find(metadata_version);
    if (range != each.features.end() && (has(each.brokers, node) || has(each.controllers, node)))
      return first_release_with_level(range->second.newest);
  }
  return std::nullopt;
}

}  // namespace preflight
