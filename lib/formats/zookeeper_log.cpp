// Mirrors ZooKeeper's FileTxnLog.FileTxnIterator.
#include "preflight/base/text.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "zlib_sums.hpp"

namespace preflight {
namespace {

constexpr std::int64_t file_header_size = 16;
constexpr std::int64_t entry_header_size = 12;
constexpr std::int32_t least_payload = 32;
constexpr char end_of_entry = 0x42;

struct Entry {
  enum class State : std::uint8_t { valid, ends_file, bad_checksum, absurd };

  State state = State::ends_file;
  std::uint64_t stored = 0;
  std::uint32_t computed = 0;
  std::string_view payload;
};

Entry read_entry(ByteSource& file, std::int64_t position, std::int64_t limit, std::string& spare) {
  Cursor header(file.window(position));
  Entry entry{.stored = header.read<std::uint64_t>()};
  const auto length = header.read<std::int32_t>();
  if (length == 0) return entry;
  if (length < 0 || length > limit) entry.state = Entry::State::absurd;
  if (length < 0 || length > longest_zookeeper_record ||
      position + entry_header_size + length >= file.size())
    return entry;
  const auto bytes =
      file.read(position + entry_header_size, static_cast<std::size_t>(length) + 1, spare);
  if (std::ssize(bytes) <= length || bytes.back() != end_of_entry) return entry;
  entry.payload = bytes.substr(0, bytes.size() - 1);
  entry.computed = adler32_of(entry.payload);
  entry.state = entry.stored == entry.computed && length >= least_payload
                    ? Entry::State::valid
                    : Entry::State::bad_checksum;
  return entry;
}

/// The zxid of the last valid entry that lies beyond the point where ZooKeeper stops reading.
std::optional<std::int64_t> last_hidden_zxid(ByteSource& file, std::int64_t position) {
  std::optional<std::int64_t> last;
  std::string spare;
  Transaction transaction;
  for (auto budget = 4 * file.size(); budget > 0;) {
    // An entry starts with the four zero bytes of its checksum's upper half.
    const auto next_data = file.skip_zeros(position);
    if (next_data >= file.size()) break;
    position = std::max(position, next_data - 7);
    const auto header = file.window(position);
    if (std::ssize(header) < entry_header_size) break;
    const auto length = big_endian<std::int32_t>(header, 8);
    const bool plausible = big_endian<std::uint32_t>(header) == 0 && length >= least_payload &&
                           length <= usual_record_limit;
    const auto entry = plausible ? read_entry(file, position, usual_record_limit, spare) : Entry{};
    budget -= plausible && position + length < file.size() ? length : 0;
    if (entry.state == Entry::State::valid) {
      transaction.decode(entry.payload);
      last = transaction.zxid;
    }
    position += entry.state == Entry::State::valid ? entry_header_size + length + 1 : 1;
  }
  return last;
}

std::optional<Damage> judge_end(ByteSource& file, const Entry& entry, Damage damage) {
  if (entry.state == Entry::State::bad_checksum) {
    damage.stored_checksum = fmt::format("{:08x}", entry.stored);
    damage.computed_checksum = fmt::format("{:08x}", entry.computed);
    damage.detail = "a bad checksum";
    return damage;
  }
  damage.fault = Fault::framing;
  damage.detail = "an impossible entry length";
  if (entry.state == Entry::State::absurd) return damage;
  if (file.skip_zeros(damage.position) == file.size()) return std::nullopt;
  const auto hidden = last_hidden_zxid(file, damage.position + 1);
  damage.fault = hidden ? Fault::framing : Fault::torn_tail;
  damage.effect = hidden ? Effect::drops_records : Effect::cuts_tail;
  damage.detail = hidden ? "valid entries follow what looks like the end" : "an incomplete entry";
  if (hidden && damage.offset >= 0 && *hidden >> 32 == damage.offset >> 32)
    damage.records = *hidden - damage.offset + 1;
  return damage;
}

}  // namespace

std::optional<Damage> read_transaction_log(ByteSource& file,
                                           const std::function<void(const Transaction&)>& visit,
                                           std::int64_t record_limit) {
  Damage at{.store = Store::zookeeper_log, .effect = Effect::fails, .position = 0};
  std::optional<Damage> damage;
  if (file.size() < file_header_size || !file.window(0).starts_with("ZKLG")) {
    damage = at;
    damage->fault = Fault::framing;
    damage->detail = file.size() == 0 ? "the log is empty, with no header" : "no log header";
  } else {
    std::string spare;
    Transaction transaction;
    at.position = file_header_size;
    auto entry = read_entry(file, at.position, record_limit, spare);
    for (; entry.state == Entry::State::valid;
         entry = read_entry(file, at.position, record_limit, spare)) {
      transaction.decode(entry.payload);
      transaction.position = at.position;
      visit(transaction);
      at.offset = transaction.zxid + 1;
      at.position += entry_header_size + std::ssize(entry.payload) + 1;
    }
    damage = judge_end(file, entry, at);
  }
  return damage;
}

}  // namespace preflight
