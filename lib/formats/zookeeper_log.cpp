// Mirrors ZooKeeper's FileTxnLog.FileTxnIterator and DataTree.processTxn.
#include "preflight/base/text.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "zlib_sums.hpp"

namespace preflight {
namespace {

constexpr std::int64_t file_header_size = 16;
constexpr std::int64_t entry_header_size = 12;
constexpr std::int32_t least_payload = 32;
constexpr char end_of_entry = 0x42;
// ZooKeeper's own limit is twice jute.maxbuffer, 2 MiB unless a flag that we cannot see raises it.
// So a longer entry counts as absurd only if it does not check out.
constexpr std::int32_t usual_longest_payload = 2 << 20;
constexpr std::int32_t longest_payload = 128 << 20;

enum Type : std::int8_t {
  close_session = -11,
  error = -1,
  create = 1,
  remove = 2,
  set_data = 5,
  multi = 14,
  create2 = 15,
  create_container = 19,
  remove_container = 20,
  create_ttl = 21,
};

std::string_view buffer(Cursor& cursor) {
  const auto length = cursor.read<std::int32_t>();
  return length > 0 ? cursor.take(static_cast<std::uint64_t>(length)) : std::string_view();
}

void apply_change(std::int32_t type, std::string_view bytes, const Transaction& whole,
                  KafkaTree& tree) {
  Cursor body(bytes);
  const auto path = buffer(body);
  if (type == remove || type == remove_container) tree.remove(path);
  const auto data = buffer(body);
  if (type == set_data) tree.set(path, data, whole.time_ms);
  if (type == create_container || type == create_ttl) tree.create(path, data, 0, whole.time_ms);
  if (type != create && type != create2) return;
  for (auto acls = body.read<std::int32_t>(); acls > 0 && body.ok(); --acls) {
    body.take(4);
    buffer(body);
    buffer(body);
  }
  tree.create(path, data, body.read<std::uint8_t>() != 0 ? whole.session : 0, whole.time_ms);
}

struct Entry {
  enum class State : std::uint8_t { valid, ends_file, bad_checksum, absurd };

  State state = State::ends_file;
  std::uint64_t stored = 0;
  std::uint32_t computed = 0;
  std::string_view payload;
};

Entry read_entry(ByteSource& file, std::int64_t position, std::string& spare) {
  Cursor header(file.window(position));
  Entry entry{.stored = header.read<std::uint64_t>()};
  const auto length = header.read<std::int32_t>();
  if (length == 0 || length == -1) return entry;
  if (length < 0 || length > usual_longest_payload) entry.state = Entry::State::absurd;
  if (length < 0 || length > longest_payload ||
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

Transaction decode(std::string_view payload) {
  Cursor cursor(payload);
  Transaction transaction{.session = cursor.read<std::int64_t>()};
  cursor.take(4);  // cxid
  transaction.zxid = std::clamp<std::int64_t>(cursor.read<std::int64_t>(), 0, INT64_MAX - 1);
  transaction.time_ms = cursor.read<std::int64_t>();
  transaction.type = cursor.read<std::int32_t>();
  transaction.body = cursor.rest();
  return transaction;
}

/// The zxid of the last valid entry that lies beyond the point where ZooKeeper stops reading.
std::optional<std::int64_t> last_hidden_zxid(ByteSource& file, std::int64_t position) {
  std::optional<std::int64_t> last;
  std::string spare;
  for (auto budget = 4 * file.size(); budget > 0;) {
    // An entry starts with the four zero bytes of its checksum's upper half.
    const auto next_data = file.skip_zeros(position);
    if (next_data >= file.size()) break;
    position = std::max(position, next_data - 7);
    const auto header = file.window(position);
    if (std::ssize(header) < entry_header_size) break;
    const auto length = big_endian<std::int32_t>(header, 8);
    const bool plausible = big_endian<std::uint32_t>(header) == 0 && length >= least_payload &&
                           length <= usual_longest_payload;
    const auto entry = plausible ? read_entry(file, position, spare) : Entry{};
    budget -= plausible && position + length < file.size() ? length : 0;
    if (entry.state == Entry::State::valid) last = decode(entry.payload).zxid;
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
  damage.detail = "an absurd entry length";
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

void apply_transaction(const Transaction& transaction, KafkaTree& tree) {
  if (transaction.type == close_session) return tree.close_session(transaction.session);
  if (transaction.type != multi)
    return apply_change(transaction.type, transaction.body, transaction, tree);
  std::vector<std::pair<std::int32_t, std::string_view>> parts;
  Cursor body(transaction.body);
  for (auto left = body.read<std::int32_t>(); left > 0 && body.ok(); --left) {
    const auto type = body.read<std::int32_t>();
    // A failed multi keeps its earlier parts in the log, real data and all.
    if (type == error) return;
    parts.emplace_back(type, buffer(body));
  }
  for (const auto& [type, bytes] : parts) apply_change(type, bytes, transaction, tree);
}

std::optional<Damage> read_transaction_log(ByteSource& file,
                                           const std::function<void(const Transaction&)>& visit) {
  Damage at{.store = Store::zookeeper_log, .effect = Effect::fails, .position = 0};
  std::optional<Damage> damage;
  if (file.size() < file_header_size || !file.window(0).starts_with("ZKLG")) {
    damage = at;
    damage->fault = Fault::framing;
    damage->detail = file.size() == 0 ? "the log is empty, with no header" : "no log header";
  } else {
    std::string spare;
    at.position = file_header_size;
    auto entry = read_entry(file, at.position, spare);
    for (; entry.state == Entry::State::valid; entry = read_entry(file, at.position, spare)) {
      const auto transaction = decode(entry.payload);
      visit(transaction);
      at.offset = transaction.zxid + 1;
      at.position += entry_header_size + std::ssize(entry.payload) + 1;
    }
    damage = judge_end(file, entry, at);
  }
  return damage;
}

}  // namespace preflight
