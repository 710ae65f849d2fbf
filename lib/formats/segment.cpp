// Mirrors Kafka's FileLogInputStream, DefaultRecordBatch.ensureValid and LogSegment.recover.
#include "preflight/formats/segment.hpp"

#include <algorithm>
#include <unordered_set>

#include "batch_header.hpp"
#include "preflight/base/text.hpp"
#include "preflight/formats/crc32c.hpp"
#include "zlib_sums.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_faults = 8;
constexpr std::int64_t largest_visited_batch = std::int64_t{64} << 20;
constexpr std::int64_t widest_segment = std::numeric_limits<std::int32_t>::max();

/// All that is needed of it later: after the checksum, the window may have moved on.
struct Header {
  enum class Shape : std::uint8_t { whole, cut, too_short };

  Shape shape = Shape::cut;
  std::int8_t magic = 0;
  bool transactional = false;
  bool control = false;
  std::int32_t records = 0;
  std::int32_t epoch = -1;
  std::uint32_t stored_crc = 0;
  std::int64_t size = 0;
  std::int64_t base_offset = 0;
  std::int64_t next_offset = 0;
  std::int64_t max_timestamp = -1;
  std::int64_t producer = -1;

  [[nodiscard]] bool legacy() const { return magic < 2; }
};

Header read_header(std::string_view bytes, std::int64_t bytes_left) {
  if (bytes.size() < least_header) return {};
  Header header{.magic = big_endian<std::int8_t>(bytes, batch_at::magic),
                .size = batch_overhead + big_endian<std::int32_t>(bytes, batch_at::length),
                .base_offset = offset_in(bytes)};
  const auto least_size =
      header.legacy() ? batch_overhead + least_length : std::int64_t{batch_at::records};
  if (header.size < least_size) header.shape = Header::Shape::too_short;
  if (header.size < least_size || header.size > bytes_left || std::ssize(bytes) < least_size)
    return header;
  header.shape = Header::Shape::whole;
  header.stored_crc =
      big_endian<std::uint32_t>(bytes, header.legacy() ? batch_at::legacy_crc : batch_at::crc);
  header.next_offset = header.base_offset + 1;
  if (!header.legacy()) {
    const auto attributes = big_endian<std::uint16_t>(bytes, batch_at::attributes);
    header.transactional = (attributes & transactional_bit) != 0;
    header.control = (attributes & control_bit) != 0;
    header.records = big_endian<std::int32_t>(bytes, batch_at::record_count);
    header.max_timestamp = big_endian<std::int64_t>(bytes, batch_at::max_timestamp);
    header.producer = big_endian<std::int64_t>(bytes, batch_at::producer_id);
    header.epoch = big_endian<std::int32_t>(bytes, batch_at::epoch);
    header.next_offset += big_endian<std::int32_t>(bytes, batch_at::last_offset_delta);
  }
  return header;
}

class Scanner {
 public:
  Scanner(ByteSource& file, const ScanRequest& request)
      : file_(file),
        request_(request),
        size_(file.size()),
        position_(request.from_position),
        expected_(request.base_offset) {
    if (request.recovered_with_interval)
      scan_.rebuild.emplace(request.base_offset, *request.recovered_with_interval);
  }

  SegmentScan run() && {
    if (size_ > largest_segment) {
      add(Fault::read_error, "it is larger than the 2 GiB that a segment can be");
      return std::move(scan_);
    }
    while (position_ < size_) {
      const auto header = read_header(window(position_), size_ - position_);
      if (header.shape != Header::Shape::whole) {
        leave_broken_frame(header);
      } else if (const auto computed = checksum(header, position_); !computed) {
        leave_broken_frame({});
      } else if (*computed != header.stored_crc) {
        leave_bad_checksum(header, *computed);
      } else {
        accept(header);
      }
    }
    if (index_at_ < request_.index.size()) note_bad_index_entry();
    if (scan_.rebuild) scan_.rebuild->finish();
    if (rewind_) scan_.next_offset = std::max(scan_.next_offset, rewind_->from_offset);
    return std::move(scan_);
  }

 private:
  /// Asks the file only when the last window runs out: that keeps small batches fast.
  std::string_view window(std::int64_t position) {
    const auto into = position - window_at_;
    if (into < 0 || into + ByteSource::least_window > std::ssize(window_)) {
      window_ = file_.window(position);
      window_at_ = position;
      return window_;
    }
    return window_.substr(static_cast<std::size_t>(into));
  }

  std::optional<std::uint32_t> checksum(const Header& header, std::int64_t position) {
    const auto end = position + header.size;
    std::uint32_t sum = 0;
    for (position +=
         static_cast<std::int64_t>(header.legacy() ? batch_at::magic : batch_at::attributes);
         position < end;) {
      const auto bytes = window(position).substr(0, static_cast<std::size_t>(end - position));
      if (bytes.empty()) return std::nullopt;
      sum = header.legacy() ? crc32_ieee(bytes, sum) : crc32c(bytes, sum);
      position += std::ssize(bytes);
    }
    return sum;
  }

  BatchFault& add(Fault fault, std::string detail) {
    // Past the limit the last place is reused, but never at the cost of the first cut.
    const bool full = scan_.faults.size() == most_faults;
    if (full && scan_.faults.back().stops_recovery) return unlisted_;
    auto& added = full ? scan_.faults.back() : scan_.faults.emplace_back();
    added = {.damage = {.fault = fault,
                        .position = position_,
                        .offset = expected_,
                        .detail = std::move(detail)}};
    return added;
  }

  void note_bad_index_entry() {
    if (!scan_.bad_index_entry) scan_.bad_index_entry = index_at_;
  }

  void match_index(const Header& header) {
    for (; index_at_ < request_.index.size() && request_.index[index_at_].position <= position_;
         ++index_at_) {
      const auto& entry = request_.index[index_at_];

      // A follower indexes several batches at once, under the last one's offset.
      const bool offset_fits =
          header.legacy() || header.base_offset <= request_.base_offset + entry.relative_offset;
      if (entry.position != position_ || !offset_fits) note_bad_index_entry();
    }
  }

  /// One batch with a low offset may be damaged. If the next goes on from it, the log did go back.
  bool continues_rewind(const Header& header) {
    if (header.base_offset != rewind_->next_offset) {
      rewind_.reset();
      return false;
    }
    rewind_->next_offset = header.next_offset;
    if (header.next_offset < rewind_->from_offset) return true;
    for (auto& fault : scan_.faults) {
      if (fault.damage.position == rewind_->position) fault.damage.fault = Fault::repeat;
    }
    rewind_.reset();
    return true;
  }

  /// Returns whether the batch's offsets can be believed.
  bool check_offsets(const Header& header) {
    if (rewind_ && continues_rewind(header)) return true;
    // A compressed legacy batch carries only its last offset, so there a gap means nothing.
    if (header.base_offset == expected_) return true;
    const bool first = scan_.next_offset < 0;
    const bool beyond = header.next_offset - 1 - request_.base_offset > widest_segment;
    if (header.base_offset > expected_ && !beyond) {
      if (header.legacy() || (first && request_.from_position > 0)) return true;
      if (scan_.gaps++ == 0)
        std::tie(scan_.gap_position, scan_.gap_from, scan_.gap_to) =
            std::tuple(position_, expected_, header.base_offset);
      return true;
    }
    // If this batch goes on where the one before should have ended, that one had jumped ahead.
    const bool previous_jumped =
        !beyond && !first && header.base_offset == expected_had_it_not_jumped_;
    auto& fault =
        add(Fault::offset, fmt::format("a batch claims offset {}",
                                       previous_jumped ? previous_base_ : header.base_offset));
    if (previous_jumped) {
      fault.damage.position = scan_.last_batch_position;
      fault.damage.offset = header.base_offset - (expected_ - previous_base_);
      --scan_.gaps;
    }
    if (!previous_jumped && header.base_offset >= request_.base_offset && !beyond)
      rewind_ = {position_, expected_, header.next_offset};
    return previous_jumped;
  }

  void follow_rebuild(const Header& header) {
    scan_.ends_out_of_range = header.next_offset - 1 - request_.base_offset > widest_segment;
    if (!was_cut_) scan_.rebuild->add(position_, header.next_offset - 1, header.max_timestamp);
  }

  /// A marker gets an entry in the transaction index only if its transaction had records.
  void follow_transaction(const Header& header) {
    constexpr std::int64_t largest_marker = 1024;
    if (header.records == 0) return;
    if (!header.control) {
      if (open_transactions_.size() < TransactionIndex::most_listed)
        open_transactions_.insert(header.producer);
      return;
    }
    const auto bytes = file_.read(
        position_, static_cast<std::size_t>(std::min(header.size, largest_marker)), spare_);
    window_ = {};
    if (bytes.size() < batch_at::records) return;
    bool aborts = false;
    const bool decoded = Batch(bytes).each_record([&](const Record& marker) {
      aborts = marker.key.size() >= 4 && big_endian<std::int16_t>(marker.key, 2) == 0;
    });
    if (open_transactions_.erase(header.producer) > 0 && decoded && aborts &&
        scan_.aborts.size() < TransactionIndex::most_listed)
      scan_.aborts.push_back(header.base_offset);
  }

  void accept(const Header& header) {
    for (auto& earlier : scan_.faults) earlier.valid_batch_follows = true;
    match_index(header);
    const bool believed = check_offsets(header);
    if (scan_.rebuild) follow_rebuild(header);
    if (header.transactional && believed) follow_transaction(header);
    if (header.magic > 2)
      add(Fault::framing, fmt::format("a batch of unknown version {}", header.magic));
    if (header.epoch >= 0 && header.epoch < scan_.last_epoch) {
      add(Fault::epoch,
          fmt::format("the leader epoch goes back from {} to {}", scan_.last_epoch, header.epoch));
    }
    if (request_.visit && header.magic == 2 && header.size <= largest_visited_batch) {
      const auto batch = file_.read(position_, static_cast<std::size_t>(header.size), spare_);
      window_ = {};
      if (std::ssize(batch) == header.size) request_.visit(batch);
    }
    const auto count = header.next_offset - header.base_offset;
    if (scan_.first_offset < 0) {
      scan_.first_offset = believed ? header.base_offset : expected_;
      scan_.first_epoch = header.epoch;
    }
    expected_had_it_not_jumped_ = header.base_offset > expected_ ? expected_ + count : -1;
    expected_ = believed ? header.next_offset : expected_ + count;
    previous_base_ = header.base_offset;

    scan_.next_offset = expected_;
    scan_.last_epoch = header.epoch;
    scan_.last_batch_position = position_;
    position_ += header.size;
  }

  /// The next position that holds a whole, valid batch of this segment, or the end.
  std::int64_t next_valid_batch(std::int64_t position) {
    for (; position < size_ && search_budget_ > 0; ++position) {
      const auto bytes = window(position);
      if (bytes.size() < batch_at::records) break;
      if (bytes[batch_at::magic] != 2) {
        position +=
            static_cast<std::int64_t>(std::min(bytes.find('\2', batch_at::magic), bytes.size()) -
                                      batch_at::magic) -
            1;
        continue;
      }
      const auto header = read_header(bytes, size_ - position);
      if (header.shape != Header::Shape::whole || header.base_offset < expected_ ||
          header.base_offset - request_.base_offset > widest_segment) {
        continue;
      }
      search_budget_ -= header.size;
      if (checksum(header, position) == header.stored_crc) return position;
    }
    return size_;
  }

  void resume_at(std::int64_t position) {
    was_cut_ = true;
    // What was skipped may have ended them.
    open_transactions_.clear();
    position_ = position;
    while (index_at_ < request_.index.size() && request_.index[index_at_].position < position)
      ++index_at_;
    if (position < size_ && window(position).size() >= least_header)
      expected_ = std::max(expected_, offset_in(window(position)));
    expected_had_it_not_jumped_ = -1;
  }

  void leave_bad_checksum(const Header& header, std::uint32_t computed) {
    auto& fault = add(Fault::checksum, "a bad checksum");
    fault.stops_recovery = true;
    fault.damage.stored_checksum = fmt::format("{:08x}", header.stored_crc);
    fault.damage.computed_checksum = fmt::format("{:08x}", computed);
    // The length may be what is wrong, so trust it only if a batch follows there.
    const auto after = position_ + header.size;
    const auto following = read_header(window(after), size_ - after);
    const bool aligned =
        after == size_ ||
        (following.shape == Header::Shape::whole && following.base_offset > expected_ &&
         following.base_offset - request_.base_offset <= widest_segment);
    resume_at(aligned ? after : next_valid_batch(position_ + 1));
  }

  void leave_broken_frame(const Header& header) {
    window_ = {};
    const bool only_zeros =
        header.shape != Header::Shape::whole && file_.skip_zeros(position_) == size_;
    const auto resumed = only_zeros ? size_ : next_valid_batch(position_ + 1);

    auto& fault = resumed < size_ ? add(Fault::framing, "a bad batch length")
                                  : add(Fault::torn_tail,
                                        only_zeros ? "a tail of zeros" : "an incomplete batch");
    fault.stops_recovery = true;
    fault.only_zeros = only_zeros;
    resume_at(resumed);
  }

  ByteSource& file_;
  const ScanRequest& request_;
  const std::int64_t size_;
  std::int64_t position_;
  std::int64_t expected_;
  std::int64_t expected_had_it_not_jumped_ = -1;
  std::int64_t previous_base_ = -1;
  struct Rewind {
    std::int64_t position;
    std::int64_t from_offset;
    std::int64_t next_offset;
  };
  std::optional<Rewind> rewind_;
  bool was_cut_ = false;
  std::unordered_set<std::int64_t> open_transactions_;
  std::size_t index_at_ = 0;
  /// Bounds the work that a file full of false headers can cause.
  std::int64_t search_budget_ = 4 * size_;
  std::string_view window_;
  std::int64_t window_at_ = 0;
  std::string spare_;
  SegmentScan scan_;
  BatchFault unlisted_;
};

}  // namespace

SegmentScan scan_segment(ByteSource& file, const ScanRequest& request) {
  return Scanner(file, request).run();
}

}  // namespace preflight
