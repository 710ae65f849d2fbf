#include "preflight/view/copies.hpp"

#include "gaps.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {

std::int64_t common_end(const LogPosition& left, const LogPosition& right) {
  const auto shorter = std::min(left.end, right.end);
  if (left.epoch == right.epoch || std::min(left.epoch, right.epoch) < 0) return shorter;
  // A log has nothing of an epoch that is later than its last.
  return std::min(shorter, (left.epoch > right.epoch ? left : right).epoch_start);
}

std::int64_t offsets_lacking(const LogPosition& log, const LogPosition& other) {
  return std::max<std::int64_t>(other.committed() - common_end(log, other), 0);
}

const Damage* damage_to(const Node& broker, const Replica& replica) {
  const Damage* first = nullptr;
  for (const auto& dir : broker.dirs) {
    for (const auto& damage : dir.facts.scan.damage) {
      const bool costs_records =
          damage.effect != Effect::cuts_tail && damage.fault != Fault::transaction_index &&
          (damage.effect != Effect::nothing || !outside_any_checksum(damage));
      if (costs_records && file_name(parent_path(damage.file)) == replica.name() &&
          (first == nullptr || damage.offset < first->offset))
        first = &damage;
    }
  }
  return first;
}

std::optional<LogPosition> sound_part(const Node* broker, const Replica& replica) {
  if (broker == nullptr) return std::nullopt;
  return sound_part(*broker, replica, broker->copy_of(replica.topic->name, replica.state.index));
}

std::optional<LogPosition> sound_part(const Node& broker, const Replica& replica,
                                      const std::optional<Copy>& copy) {
  if (lacks(broker, Probe::config) || lacks(broker, Probe::contents) || lacks(broker, Probe::logs))
    return std::nullopt;
  if (!copy) {
    const bool sees_all = std::ranges::none_of(broker.dirs, [&](const Dir& dir) {
      return gap_in_dir(*dir_need(Need::contents), broker.facts, dir.facts).has_value();
    });
    return sees_all ? std::optional(LogPosition{.end = 0}) : std::nullopt;
  }
  const auto& id = copy->topic->id;
  if (!id.empty() && !replica.topic->id.empty() && id != replica.topic->id)
    return LogPosition{.end = 0};
  auto position = copy->position;
  if (position.end < 0) return std::nullopt;
  if (const auto* damage = damage_to(broker, replica)) {
    const auto committed = position.committed();
    position.end = std::clamp<std::int64_t>(damage->offset, 0, position.end);
    position.uncommitted = std::max<std::int64_t>(position.end - committed, 0);
    if (position.epoch_start > position.end) position.epoch = -1;
  }
  return position;
}

}  // namespace preflight
