#include "preflight/model/facts.hpp"

#include <algorithm>
#include <cmath>

#include "preflight/model/text.hpp"

namespace preflight {

std::int64_t partition_count(const DirFacts& dir) {
  std::int64_t count = 0;
  for (const auto& topic : dir.kafka.topics) count += std::ssize(topic.partitions);
  return count;
}

bool is_running(const Facts& facts) {
  return facts.service.pid > 0 || std::ranges::any_of(facts.directories, [](const auto& dir) {
           return dir.kafka.lock == LockState::held;
         });
}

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

std::string describe_user(const ServiceFacts& service) {
  constexpr auto origins = name_list("assumed", "given", "runs the process", "from the unit",
                                     "owns the data", "the caller");
  return fmt::format("{} ({})", service.user.name,
                     origins.at(static_cast<std::size_t>(service.user_source)));
}

std::string describe_version(const ServiceFacts& service) {
  if (service.version.empty()) return {};
  if (service.version_source == Source::option) return service.version + " (given)";
  if (service.version_source == Source::assumed)
    return service.version + " (assumed: no jars found)";
  return fmt::format("{} (from {})", service.version, service.jar_dir);
}

}  // namespace preflight
