// Mirrors ZooKeeper's FileSnap.deserialize, SnapStream and DataTree.deserialize.
#include "preflight/base/text.hpp"
#include "preflight/formats/stream.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "zlib_sums.hpp"

namespace preflight {
namespace {

constexpr std::string_view seal_ending{"\0\0\0\1/", 5};
// Far above jute.maxbuffer's default of 1 MiB, since sites raise that.
constexpr std::int32_t longest_field = 128 << 20;

/// Reads jute values from a stream, and keeps the Adler-32 of all that it has read.
class Archive {
 public:
  explicit Archive(Stream stream) : stream_(std::move(stream)) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }
  [[nodiscard]] bool at_end() {
    if (piece_.empty()) piece_ = stream_();
    return piece_.empty();
  }

  std::string take(std::size_t count) {
    std::string bytes;
    while (bytes.size() < count && (ok_ = ok_ && !at_end())) {
      const auto part = piece_.substr(0, count - bytes.size());
      bytes += part;
      piece_.remove_prefix(part.size());
    }
    checksum_ = adler32_of(bytes, checksum_);
    position_ += std::ssize(bytes);
    return bytes;
  }

  template <class Integer>
  Integer read() {
    return Cursor(take(sizeof(Integer))).read<Integer>();
  }

  std::string buffer() {
    const auto length = read<std::int32_t>();
    ok_ = ok_ && length >= -1 && length <= longest_field;
    return ok_ && length > 0 ? take(static_cast<std::size_t>(length)) : "";
  }

  template <class Visit>
  void each(Visit visit) {
    for (auto left = read<std::int32_t>(); left > 0 && ok_; --left) visit();
  }

 private:
  Stream stream_;
  std::string_view piece_;
  std::int64_t position_ = 0;
  std::uint32_t checksum_ = 1;
  bool ok_ = true;
};

void read_tree(Archive& archive, KafkaTree& tree) {
  constexpr std::size_t session_size = 12;
  constexpr std::size_t acl_key_and_stat_size = 68;
  constexpr std::size_t mtime_at = 32;
  constexpr std::size_t owner_at = 52;
  archive.each([&] { archive.take(session_size); });
  archive.each([&] {
    archive.take(8);
    archive.each([&] {
      archive.take(4);
      archive.buffer();
      archive.buffer();
    });
  });
  for (auto path = archive.buffer(); archive.ok() && path != "/"; path = archive.buffer()) {
    const auto data = archive.buffer();
    const auto stat = archive.take(acl_key_and_stat_size);
    if (archive.ok())
      tree.create(path, data, big_endian<std::int64_t>(stat, owner_at),
                  big_endian<std::int64_t>(stat, mtime_at));
  }
}

std::optional<Damage> check_seal(Archive& archive) {
  const auto computed = archive.checksum();
  const auto position = archive.position();
  const auto stored = archive.read<std::uint64_t>();
  archive.buffer();
  if (!archive.ok())
    return Damage{.fault = Fault::framing,
                  .position = archive.position(),
                  .detail = "the snapshot breaks off"};
  if (stored == computed) return std::nullopt;
  return Damage{.fault = Fault::checksum,
                .position = position,
                .stored_checksum = fmt::format("{:08x}", stored),
                .computed_checksum = fmt::format("{:08x}", computed),
                .detail = "a bad checksum"};
}

std::optional<Damage> read_snapshot(Archive archive, KafkaTree& tree) {
  constexpr std::size_t header_size = 16;
  if (!archive.take(header_size).starts_with("ZKSN"))
    return Damage{.fault = Fault::framing, .position = 0, .detail = "no snapshot header"};
  read_tree(archive, tree);
  if (auto damage = check_seal(archive); damage || archive.at_end()) return damage;
  // From 3.6 a digest follows, and from 3.9 the last zxid, each with a seal of its own.
  // With digests off only the zxid does, and the seal's zero upper half is where a version would
  // be.
  archive.take(8);
  const auto before_version = archive.checksum();
  const auto version = archive.read<std::int32_t>();
  if (version == 0 && archive.ok()) {
    if (archive.read<std::uint32_t>() == before_version) return std::nullopt;
    archive.take(4);
  } else if (version < 2) {
    archive.buffer();
  } else {
    archive.take(8);
  }
  if (auto damage = check_seal(archive); damage || archive.at_end()) return damage;
  archive.take(8);
  return check_seal(archive);
}

}  // namespace

std::optional<std::int64_t> zxid_in_name(std::string_view name, std::string_view kind) {
  const auto [first, rest] = cut(name, '.');
  const auto zxid = first == kind ? parse_integer(cut(rest, '.').first, 16) : std::nullopt;
  return zxid >= 0 ? zxid : std::nullopt;
}

SnapshotLoad load_zookeeper_snapshot(ByteSource& file, std::string_view name, KafkaTree& tree) {
  SnapshotLoad load;
  auto stream = plain_stream(file);
  if (name.ends_with(".gz")) {
    load.candidate = file.window(0).starts_with(gzip_magic);
    stream = gunzip(std::move(stream));
  } else if (name.ends_with(".snappy")) {
    load.candidate = file.window(0).starts_with(snappy_magic);
    stream = snappy_stream(file);
  } else {
    load.candidate =
        file.size() >= 10 && file.window(file.size() - std::ssize(seal_ending)) == seal_ending;
  }
  load.damage = load.candidate ? read_snapshot(Archive(std::move(stream)), tree)
                               : Damage{.fault = Fault::incomplete,
                                        .position = file.size(),
                                        .detail = "the snapshot breaks off"};

  if (load.damage) load.damage->store = Store::zookeeper_snapshot;
  return load;
}

}  // namespace preflight
