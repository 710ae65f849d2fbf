// Mirrors the first passes of Kafka's LogLoader.load, and Log.completeSwapOperations before 3.0.
#include "preflight/base/text.hpp"
#include "preflight/formats/recovery.hpp"

namespace preflight {
namespace {

std::int64_t end_of(const Segment& swap) {
  return std::max(swap.scan->next_offset, swap.base_offset);
}

bool is_replaced(const Segment& segment, const Swaps& swaps) {
  const auto base = segment.base_offset;
  const auto covers = [&](const Segment& swap) {
    return base == swap.base_offset || (base > swap.base_offset && base < end_of(swap));
  };
  const bool between = base >= swaps.files.front().base_offset && base < end_of(swaps.files.back());
  return std::ranges::any_of(swaps.files, covers) || (swaps.trusted && between);
}

/// `replaced_up_to` is where the segments that go in its favour ended.
std::optional<Damage> judge_swap(const Segment& swap, std::int64_t replaced_up_to,
                                 const Swaps& swaps) {
  const auto& faults = swap.scan->faults;
  const auto fault = std::ranges::find_if(faults, [&](const BatchFault& each) {
    return each.stops_recovery && (swaps.trusted || !each.only_zeros);
  });
  Damage damage{.offset = end_of(swap)};
  if (fault != faults.end()) {
    damage = fault->damage;
    damage.detail += " in a file that is about to replace its segment";
  } else if (!swaps.of_a_cleaner && end_of(swap) < replaced_up_to) {
    damage.detail = fmt::format("it lacks offsets {} to {} of the segments that it replaces",
                                end_of(swap), replaced_up_to - 1);
  } else {
    return std::nullopt;
  }
  damage.fault = Fault::swap;
  damage.file = swap.file;
  const bool throws = swaps.trusted && swap.whole_walk && swap.whole_walk->throws;
  damage.effect = throws ? Effect::fails : Effect::drops_records;
  damage.records = throws ? 0 : std::max<std::int64_t>(replaced_up_to - damage.offset, 0);
  return damage;
}

}  // namespace

std::vector<Damage> complete_swaps(const Swaps& swaps, LogState& log) {
  std::vector<Damage> found;
  if (swaps.files.empty() ||
      !std::ranges::all_of(swaps.files, [](const Segment& swap) { return swap.scan.has_value(); }))
    return found;
  const auto old_end = log_end(log);
  const auto before = log.segments;
  std::erase_if(log.segments, [&](const Segment& segment) { return is_replaced(segment, swaps); });
  for (const auto& swap : swaps.files)
    log.segments.push_back({.file = swap.file, .base_offset = swap.base_offset, .size = swap.size});
  std::ranges::sort(log.segments, {}, &Segment::base_offset);
  for (const auto& swap : swaps.files) {
    const auto next =
        std::ranges::upper_bound(log.segments, swap.base_offset, {}, &Segment::base_offset);
    const auto up_to = next == log.segments.end() ? old_end : next->base_offset;
    const bool replaces_any = std::ranges::any_of(before, [&](const Segment& old) {
      return old.base_offset >= swap.base_offset && old.base_offset < up_to;
    });
    if (auto damage = judge_swap(swap, replaces_any ? up_to : 0, swaps))
      found.push_back(std::move(*damage));
    const auto place = static_cast<std::size_t>(next - log.segments.begin()) - 1;
    if (swap.unlisted_abort && place < first_recovered(log)) {
      found.push_back(
          {.fault = Fault::transaction_index,
           .file = swap.file,
           .offset = *swap.unlisted_abort,
           .detail =
               "no .txnindex.swap file lists its aborted transactions, so read_committed consumers will get their records"});
    }
  }
  return found;
}

}  // namespace preflight
