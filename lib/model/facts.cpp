#include "preflight/model/facts.hpp"

#include <algorithm>
#include <cmath>

#include "preflight/base/text.hpp"

namespace preflight {

std::int64_t partition_count(const DirFacts& dir) {
  std::int64_t count = 0;
  for (const auto& topic : dir.kafka.topics) count += std::ssize(topic.partitions);
  return count;
}

bool ConfigFacts::knows(std::string_view key) const {
  return !has(unresolved, key) && std::ranges::any_of(carried, [&](std::string_view entry) {
    return names_or_prefixes(entry, key);
  });
}

bool is_running(const Facts& facts) {
  return facts.service.pid || std::ranges::any_of(facts.directories, [](const auto& dir) {
           return dir.kafka.lock == LockState::held;
         });
}

bool MountFacts::has_option(std::string_view option) const { return has(options, option); }

std::int64_t used_percent(const SpaceFacts& space) {
  const auto used = static_cast<double>(std::max<std::int64_t>(space.used_bytes, 0));
  const auto usable = used + static_cast<double>(std::max<std::int64_t>(space.available_bytes, 0));
  return usable > 0 ? static_cast<std::int64_t>(std::ceil(100 * used / usable)) : 0;
}

Strings shared_disks(const DirFacts& left, const DirFacts& right) {
  auto disks = left.disks.physical;
  std::erase_if(disks, [&](const auto& disk) { return !has(right.disks.physical, disk); });
  return disks;
}

KafkaVersion version_of(const ServiceFacts& service) {
  return KafkaVersion::parse(service.version).value_or(KafkaVersion{});
}

void infer_release(ServiceFacts& service, std::optional<std::int32_t> node,
                   const std::optional<MetadataFacts>& metadata,
                   std::optional<KafkaVersion> of_peers) {
  if (service.version_source != Source::assumed) return;
  const auto take = [&](std::optional<KafkaVersion> version, Source source) {
    if (version)
      std::tie(service.version, service.version_source) = std::pair(version->text(), source);
  };
  take(of_peers, Source::peers);
  if (!metadata) return;
  if (node && metadata->demands)
    take(registered_release(*metadata->demands, *node), Source::metadata);
  const auto least = first_release_with_level(metadata->metadata_level().value_or(0));
  if (least > version_of(service).line()) take(least, Source::metadata);
}

std::optional<KafkaVersion> commonest_release(const std::vector<Facts>& nodes) {
  std::map<KafkaVersion, int> counts;
  for (const auto& node : nodes) {
    if (node.kind == NodeKind::kafka && node.service.version_source != Source::assumed)
      ++counts[version_of(node.service)];
  }
  const auto most =
      std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
  return most == counts.end() ? std::nullopt : std::optional(most->first);
}

std::string describe_user(const ServiceFacts& service) {
  const auto origin = [&]() -> std::string_view {
    switch (service.user_source) {
      case Source::option:
        return "given";
      case Source::process:
        return "runs the process";
      case Source::unit:
        return "from the unit";
      case Source::files:
        return "owns the data";
      case Source::caller:
        return "the caller";
      default:
        break;
    }
    return "assumed";
  };
  return service.user.name.empty() ? "" : fmt::format("{} ({})", service.user.name, origin());
}

std::string describe_version(const ServiceFacts& service) {
  if (service.version.empty()) return {};
  if (service.version_source == Source::option) return service.version + " (given)";
  if (service.version_source == Source::assumed)
    return service.version + " (assumed: no jars found)";
  if (service.version_source == Source::metadata)
    return service.version + " (no jars found; from the metadata log)";
  if (service.version_source == Source::peers)
    return service.version + " (no jars found; as on the peers)";
  return fmt::format("{} (from {})", service.version, service.jar_dir);
}

}  // namespace preflight
