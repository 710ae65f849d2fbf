#include "preflight/formats/segment.hpp"

#include <algorithm>

#include "batch_header.hpp"
#include "preflight/formats/crc32c.hpp"
#include "preflight/model/text.hpp"
#include "zlib_sums.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_faults = 8;
constexpr std::int64_t largest_visited_batch = std::int64_t{64} << 20;
constexpr std::int64_t widest_segment = std::numeric_limits<std::int32_t>::max();

struct Header {
  enum class Shape : std::uint8_t { whole, cut, too_short };

  Shape shape = Shape::cut;
  std::int8_t magic = 0;
  std::int32_t epoch = -1;
  std::uint32_t stored_crc = 0;
  std::int64_t size = 0;
  std::int64_t base_offset = 0;
  std::int64_t next_offset = 0;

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
        expected_(request.base_offset) {}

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

  /// Returns whether the index has an entry for this batch.
  bool match_index(const Header& header) {
    bool indexed = false;
    for (; index_at_ < request_.index.size() && request_.index[index_at_].position <= position_;
         ++index_at_) {
      const auto& entry = request_.index[index_at_];
      indexed = entry.position == position_;
      // A follower indexes several batches at once, under the last one's offset.
      const bool offset_fits =
          header.legacy() || header.base_offset <= request_.base_offset + entry.relative_offset;
      if (!indexed || !offset_fits) note_bad_index_entry();
    }
    return indexed;
  }

  /// Returns whether the batch's offsets can be believed.
  bool check_offsets(const Header& header, bool indexed) {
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
    fault.empties_segment = previous_jumped ? previous_indexed_ : indexed;
    fault.stops_recovery = fault.empties_segment;
    return previous_jumped;
  }

  void accept(const Header& header) {
    for (auto& earlier : scan_.faults) earlier.valid_batch_follows = true;
    const bool indexed = match_index(header);
    const bool believed = check_offsets(header, indexed);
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
    previous_indexed_ = indexed;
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
    if (const auto error = file_.error(); !error.empty()) {
      add(Fault::read_error, error);
      position_ = size_;
      index_at_ = request_.index.size();
      return;
    }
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
  bool previous_indexed_ = false;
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
