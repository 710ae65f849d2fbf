// Mirrors Kafka's LogLoader.load, UnifiedLog.rebuildProducerState and KafkaMetadataLog.
#include "preflight/formats/recovery.hpp"

#include <bit>

#include "preflight/base/text.hpp"

namespace preflight {
namespace {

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
      const auto before = found_.size();
      judge_transactions(segment, place);
      if (!segment.scan) continue;
      if (!judge_rebuild(segment, place)) judge_faults(segment, place);
      judge_replay(segment, place, before);
      const bool active = place + 1 == log_.segments.size();
      if (active && place < recovered_from_ && segment.has_index && !log_.live && !log_.doomed)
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

  [[nodiscard]] bool recovers(std::size_t place) const {
    return place >= recovered_from_ || !log_.segments[place].has_index;
  }

  void judge_transactions(const Segment& segment, std::size_t place) {
    Damage damage{.fault = Fault::transaction_index, .file = segment.transaction_file};
    if (segment.transactions.state == TransactionIndex::State::fatal) {
      damage.effect = Effect::fails;
      damage.position = segment.transactions.position;
      damage.detail = "an entry of a version that Kafka does not know";
    } else if (segment.unlisted_abort && !recovers(place)) {
      damage.offset = *segment.unlisted_abort;
      damage.detail =
          "it lacks an aborted transaction, so read_committed consumers get its records";
    } else {
      return;
    }
    found_.push_back(std::move(damage));
  }

  /// Returns whether the recovery of this segment ends in an exception.
  bool judge_rebuild(const Segment& segment, std::size_t place) {
    const auto& scan = *segment.scan;
    if (!recovers(place) || !scan.rebuild || !scan.rebuild->failure()) return false;
    const auto [kind, position] = *scan.rebuild->failure();
    const bool out_of_range = kind == IndexRebuild::Failure::Kind::offset_out_of_range;
    if (out_of_range && scan.ends_out_of_range) return false;
    Damage cause{.fault = Fault::offset, .position = position, .detail = "the offsets go back"};
    for (const auto& fault : scan.faults) {
      const auto& damage = fault.damage;
      if (damage.position <= position &&
          (damage.fault == Fault::offset || damage.fault == Fault::repeat))
        cause = damage;
    }
    cause.fault = Fault::offset;
    // Only the recovery after a crash catches the exception, and then empties the whole segment.
    rest_is_deleted_ = !out_of_range && segment.has_index;
    cause.effect = rest_is_deleted_ ? Effect::drops_records : Effect::fails;
    cause.records = rest_is_deleted_ ? end_ - segment.base_offset : 0;
    add(segment, std::move(cause));
    return true;
  }

  void judge_replay(const Segment& segment, std::size_t place, std::size_t first_of_segment) {
    const auto& walk = segment.whole_walk;
    if (!walk || !walk->throws || recovers(place)) return;
    const auto from = replayed_from(log_, end_);
    if (!from || std::max(walk->next_offset, segment.base_offset) < *from) return;
    auto* damage = found_at(walk->stopped_at, first_of_segment);
    if (damage == nullptr)
      damage = &add(
          segment,
          {.fault = Fault::framing, .position = walk->stopped_at, .detail = "a bad batch length"});
    damage->effect = Effect::fails;
  }

  Damage* found_at(std::int64_t position, std::size_t first_of_segment) {
    const auto of_segment = std::span(found_).subspan(first_of_segment);
    const auto found = std::ranges::find(of_segment, position, &Damage::position);
    return found == of_segment.end() ? nullptr : &*found;
  }

  void judge_faults(const Segment& segment, std::size_t place) {
    const bool active = place + 1 == log_.segments.size();
    const bool recovered = recovers(place);
    for (const auto& fault : segment.scan->faults) {
      const bool open_end = active && fault.damage.fault == Fault::torn_tail;
      // A live broker is still writing there, and zeros are what preallocation leaves.
      if (open_end && (log_.live || (fault.only_zeros && recovered))) continue;
      auto& damage = add(segment, fault.damage);
      if (damage.fault == Fault::read_error) damage.effect = Effect::fails;
      if (!recovered || !fault.stops_recovery) continue;
      const auto cut_at = damage.offset;
      // With no index the segment is cut as it loads, and the later ones stay.
      const auto lost_up_to =
          segment.has_index || active ? end_ : log_.segments[place + 1].base_offset;
      const bool harmless = !fault.valid_batch_follows && lost_up_to <= cut_at;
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
    auto* at_stop = found_at(active.walk->stopped_at, first_of_segment);
    auto& damage = at_stop != nullptr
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

std::int64_t log_end(const LogState& log) {
  if (log.segments.empty()) return 0;
  const auto& active = log.segments.back();
  return std::max(active.base_offset, active.scan ? active.scan->next_offset : 0);
}

std::size_t first_recovered(const LogState& log) {
  if (log.live || log.clean_shutdown || log.doomed) return log.segments.size();
  const auto after =
      std::ranges::upper_bound(log.segments, log.recovery_point, {}, &Segment::base_offset);
  return static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - log.segments.begin() - 1, 0));
}

std::optional<std::int64_t> replayed_from(const LogState& log, std::int64_t end) {
  // The stop of a live broker writes a snapshot at the log's end.
  if (log.live || log.doomed) return std::nullopt;
  const auto recovered_from =
      log.segments.begin() + static_cast<std::ptrdiff_t>(first_recovered(log));
  // A recovery starts from the state at its segment's base, and drops the snapshots after that.
  const auto recovered =
      std::find_if_not(log.segments.begin(), recovered_from, std::mem_fn(&Segment::has_index));
  const bool recovers_any = recovered != log.segments.end();
  const auto after =
      std::ranges::upper_bound(log.producer_snapshots, recovers_any ? recovered->base_offset : end);
  if (after != log.producer_snapshots.begin() && *(after - 1) > log.log_start) return *(after - 1);
  return recovers_any ? std::optional(log.log_start) : std::nullopt;
}

std::vector<Damage> assess_data_log(const LogState& log) {
  auto found = Assessment(log, Store::data_log).run();
  if (log.doomed) {
    std::erase_if(found, [](const Damage& each) { return each.effect != Effect::fails; });
    return found;
  }
  if (log.segments.empty() || !log.segments.back().scan || log.live) return found;
  // Damage that is already reported explains a short log.
  const bool ends_in_damage = std::ranges::any_of(found, [&](const Damage& each) {
    const bool in_a_batch = has(
        std::array{Fault::checksum, Fault::framing, Fault::torn_tail, Fault::offset}, each.fault);
    return spoils_the_start(each.effect) ||
           (each.effect == Effect::nothing && each.file == log.segments.back().file && in_a_batch);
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
