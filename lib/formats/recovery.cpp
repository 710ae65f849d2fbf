#include "preflight/formats/recovery.hpp"

#include <bit>

#include "preflight/model/text.hpp"

namespace preflight {
namespace {

std::int64_t log_end(const LogState& log) {
  if (log.segments.empty()) return 0;
  const auto& active = log.segments.back();
  return std::max(active.base_offset, active.scan ? active.scan->next_offset : 0);
}

bool looks_compacted(const LogState& log) {
  return log.compacted || std::ranges::any_of(log.segments, [&](const Segment& segment) {
           const bool active = &segment == &log.segments.back();
           return segment.scan &&
                  (segment.scan->gaps > (active ? 1 : 0) || (!active && segment.size == 0));
         });
}

class Assessment {
 public:
  Assessment(const LogState& log, Store store)
      : log_(log),
        store_(store),
        end_(log_end(log)),
        recovered_from_(store == Store::metadata_log ? 0 : first_recovered(log)),
        may_have_gaps_(store == Store::data_log && looks_compacted(log)) {}

  std::vector<Damage> run() && {
    for (std::size_t place = 0; place < log_.segments.size() && !rest_is_deleted_; ++place) {
      const auto& segment = log_.segments[place];
      if (!segment.scan) continue;
      const auto before = found_.size();
      judge_faults(segment, place);
      const bool active = place + 1 == log_.segments.size();
      if (active && place < recovered_from_ && segment.has_index && !log_.live)
        judge_clean_load(segment, before);
      if (found_.size() > before) continue;
      judge_gaps(segment, active);
      if (!active) judge_join(segment, log_.segments[place + 1]);
      if (found_.size() == before && !segment.index_problem.empty())
        add(segment, {.fault = Fault::index, .detail = segment.index_problem});
    }
    return std::move(found_);
  }

 private:
  Damage& add(const Segment& segment, Damage damage) {
    damage.store = store_;
    damage.file = segment.file;
    return found_.emplace_back(std::move(damage));
  }

  void judge_faults(const Segment& segment, std::size_t place) {
    const bool active = place + 1 == log_.segments.size();
    const bool recovered = place >= recovered_from_ || !segment.has_index;
    for (const auto& fault : segment.scan->faults) {
      const bool open_end = active && fault.damage.fault == Fault::torn_tail;
      // A live broker is still writing there, and zeros are what preallocation leaves.
      if (open_end && (log_.live || (fault.only_zeros && recovered))) continue;
      auto& damage = add(segment, fault.damage);
      if (damage.fault == Fault::read_error && (recovered || segment.size > largest_segment))
        damage.effect = Effect::fails;
      if (!recovered || !fault.stops_recovery) continue;
      const auto cut_at = fault.empties_segment ? segment.base_offset : damage.offset;
      // With no index the segment is cut as it loads, and the later ones stay.
      const auto lost_up_to =
          segment.has_index || active ? end_ : log_.segments[place + 1].base_offset;
      const bool harmless =
          !fault.valid_batch_follows && !fault.empties_segment && lost_up_to <= cut_at;
      damage.effect = harmless ? Effect::cuts_tail : Effect::drops_records;
      damage.records = harmless ? 0 : lost_up_to - cut_at;
      rest_is_deleted_ = segment.has_index;
      return;
    }
  }

  void judge_clean_load(const Segment& active, std::size_t first_of_segment) {
    if (!active.walk) return;
    const auto seen_end = std::max(active.walk->next_offset, active.base_offset);
    if (!active.walk->throws && (seen_end >= end_ || active.walk->stopped_at == active.size))
      return;
    const auto at_stop =
        std::find_if(found_.begin() + static_cast<std::ptrdiff_t>(first_of_segment), found_.end(),
                     [&](const Damage& each) { return each.position == active.walk->stopped_at; });
    auto& damage = at_stop != found_.end()
                       ? *at_stop
                       : add(active, {.fault = Fault::index,
                                      .position = active.walk->stopped_at,
                                      .detail = "the last index entry leads to no batch"});
    damage.effect = active.walk->throws ? Effect::fails : Effect::drops_records;
    damage.records = active.walk->throws ? 0 : end_ - seen_end;
  }

  void judge_gaps(const Segment& segment, bool active) {
    const auto& scan = *segment.scan;
    if (scan.gaps == 0 || may_have_gaps_) return;
    // A follower of a compacted topic has gaps in its active segment too, but hardly this one
    // alone.
    const bool one_flipped_bit =
        active && scan.gap_position == scan.last_batch_position &&
        scan.gap_to - scan.gap_from >= 256 &&
        std::has_single_bit(static_cast<std::uint64_t>(scan.gap_from ^ scan.gap_to));
    if (store_ == Store::data_log && !one_flipped_bit) return;
    add(segment, {.fault = Fault::offset,
                  .position = scan.gap_position,
                  .offset = scan.gap_from,
                  .detail = fmt::format("a batch claims offset {}", scan.gap_to)});
  }

  void judge_join(const Segment& segment, const Segment& next) {
    const auto end = std::max(segment.scan->next_offset, segment.base_offset);
    if (end > next.base_offset) {
      add(segment, {.fault = Fault::offset,
                    .position = segment.scan->last_batch_position,
                    .offset = end - 1,
                    .detail = fmt::format("it runs past the next segment's first offset, {},",
                                          next.base_offset)});
    } else if (end < next.base_offset && !may_have_gaps_ && next.base_offset > log_.log_start) {
      add(segment,
          {.fault = Fault::gap,
           .offset = end,
           .detail = fmt::format("offsets {} to {} should follow it, and are in no segment", end,
                                 next.base_offset - 1)});
    } else if (next.scan && next.scan->first_epoch >= 0 &&
               next.scan->first_epoch < segment.scan->last_epoch) {
      add(segment, {.fault = Fault::epoch,
                    .position = segment.scan->last_batch_position,
                    .offset = end - 1,
                    .detail = fmt::format("the leader epoch goes back from {} to {}",
                                          segment.scan->last_epoch, next.scan->first_epoch)});
    }
  }

  const LogState& log_;
  Store store_;
  std::int64_t end_;
  std::size_t recovered_from_;
  bool may_have_gaps_;
  bool rest_is_deleted_ = false;
  std::vector<Damage> found_;
};

}  // namespace

std::size_t first_recovered(const LogState& log) {
  if (log.live || log.clean_shutdown) return log.segments.size();
  const auto after =
      std::ranges::upper_bound(log.segments, log.recovery_point, {}, &Segment::base_offset);
  return static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - log.segments.begin() - 1, 0));
}

std::vector<Damage> assess_data_log(const LogState& log) {
  auto found = Assessment(log, Store::data_log).run();
  if (log.segments.empty() || !log.segments.back().scan || log.live) return found;
  // Damage that is already reported explains a short log.
  const bool ends_in_damage = std::ranges::any_of(found, [&](const Damage& each) {
    return each.effect > Effect::nothing ||
           (each.effect == Effect::nothing && each.file == log.segments.back().file &&
            each.fault <= Fault::offset);
  });
  if (const auto first = log.segments.front().base_offset, end = log_end(log);
      log.log_start > end && end > first) {
    found.push_back(
        {.fault = Fault::offset,
         .effect = Effect::drops_records,
         .file = log.segments.back().file,
         .records = end - first,
         .detail = fmt::format("log-start-offset-checkpoint says {}, beyond the log's end at {}",
                               log.log_start, end)});
  } else if (const auto reached = std::max(log.recovery_point, log.high_watermark);
             reached > end && !ends_in_damage) {
    const bool flushed = log.clean_shutdown || log.recovery_point > end;
    found.push_back(
        {.fault = flushed ? Fault::incomplete : Fault::unflushed,
         .file = log.segments.back().file,
         .offset = end,
         .detail = fmt::format("offsets {} to {} were {}, and are in no segment", end, reached - 1,
                               flushed ? "flushed to this disk" : "committed before the crash")});
  }
  return found;
}

std::vector<Damage> assess_metadata_log(const LogState& log, std::int64_t snapshot_end) {
  auto found = Assessment(log, Store::metadata_log).run();
  for (auto& damage : found) {
    // A log that is cut below the snapshot is dropped whole, and starts again at the snapshot.
    if (damage.effect != Effect::drops_records) continue;
    damage.records =
        std::min(damage.records, std::max<std::int64_t>(log_end(log) - snapshot_end, 0));
    if (damage.records == 0) damage.effect = Effect::cuts_tail;
  }
  std::erase_if(found, [&](const Damage& damage) {
    return damage.fault == Fault::index ||
           (damage.fault == Fault::gap &&
            std::ranges::any_of(log.segments, [&](const Segment& next) {
              return next.base_offset > damage.offset && next.base_offset <= snapshot_end;
            }));
  });
  if (!log.segments.empty() && log.segments.front().base_offset > snapshot_end) {
    found.push_back(
        {.store = Store::metadata_snapshot,
         .fault = Fault::gap,
         .effect = Effect::fails,
         .file = log.segments.front().file,
         .detail = fmt::format("the log starts at offset {}, and no snapshot reaches that far",
                               log.segments.front().base_offset)});
  }
  return found;
}

std::optional<Damage> assess_snapshot(const SnapshotScan& snapshot, bool loaded) {
  const auto& faults = snapshot.scan.faults;
  const auto fault = std::ranges::find_if(faults, [](const BatchFault& each) {
    return each.damage.fault != Fault::offset && each.damage.fault != Fault::epoch;
  });
  const bool cut_short =
      fault == faults.end() || (fault->damage.fault == Fault::torn_tail && !fault->only_zeros);
  if (cut_short && snapshot.has_footer) return std::nullopt;
  auto damage = fault == faults.end() ? Damage{} : fault->damage;
  if (cut_short) {
    damage.fault = Fault::incomplete;
    damage.detail = "the snapshot ends before its footer";
  }
  damage.store = Store::metadata_snapshot;
  damage.file = snapshot.file;
  // The reader never looks for the footer, but it does need the header.
  if (loaded)
    damage.effect =
        cut_short && snapshot.scan.next_offset >= 0 ? Effect::drops_records : Effect::fails;
  return damage;
}

}  // namespace preflight
