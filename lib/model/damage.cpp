#include "preflight/model/damage.hpp"

#include "preflight/base/text.hpp"
#include "preflight/base/wording.hpp"

namespace preflight {

void ScanFacts::add(Damage found) {
  if (damage.size() < most_listed) {
    damage.push_back(std::move(found));
    return;
  }
  const auto gravity = [](const Damage& each) { return gravity_of(each.effect); };
  auto& mildest = *std::ranges::min_element(damage, {}, gravity);
  if (gravity(mildest) < gravity(found)) std::swap(mildest, found);
  if (found.effect != Effect::cuts_tail) ++unlisted;
}

std::string describe(const Damage& damage) {
  const bool zookeeper =
      damage.store == Store::zookeeper_log || damage.store == Store::zookeeper_snapshot;
  const bool snapshot =
      damage.store == Store::metadata_snapshot || damage.store == Store::zookeeper_snapshot;
  auto text =
      fmt::format("This {} has a problem: {}", snapshot ? "snapshot" : "log", damage.detail);
  if (damage.position >= 0) text += fmt::format(" at byte {}", damage.position);
  if (damage.position >= 0 && damage.offset >= 0) {
    text += zookeeper ? fmt::format(", zxid {:#x}", damage.offset)
                      : fmt::format(", offset {}", damage.offset);
  }
  if (!damage.stored_checksum.empty()) {
    text +=
        fmt::format(" (stored {}, computed {})", damage.stored_checksum, damage.computed_checksum);
  }
  if (damage.effect == Effect::fails) return text + ". Because of this, the next start fails.";
  if (damage.effect == Effect::cuts_tail)
    return text + ". The next start cuts this tail, which holds no valid data.";
  if (damage.effect == Effect::nothing) return text + ". The next start does nothing about it.";
  const std::string_view unit = zookeeper ? "transaction" : "record";
  return fmt::format("{}. The next start silently drops {}.", text,
                     damage.records > 0 ? counted(damage.records, unit)
                                        : fmt::format("an unknown number of {}s", unit));
}

}  // namespace preflight
