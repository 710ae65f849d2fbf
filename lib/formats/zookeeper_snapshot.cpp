// Mirrors ZooKeeper's FileSnap.deserialize, SnapStream and DataTree.deserialize.
#include <utility>

#include "preflight/base/text.hpp"
#include "preflight/formats/stream.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "zlib_sums.hpp"

namespace preflight {
namespace {

constexpr std::string_view seal_ending{"\0\0\0\1/", 5};

/// Reads jute values from a stream, with no copy unless a value spans two pieces, and sums up what
/// it has read only when it must.
class Archive {
 public:
  explicit Archive(Stream stream) : stream_(std::move(stream)) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::int64_t position() const {
    return summed_ + static_cast<std::int64_t>(taken_);
  }
  [[nodiscard]] const LongestRecord& longest() const { return longest_; }
  [[nodiscard]] bool at_end() { return !holds(1); }

  /// The Adler-32 of all that has been taken.
  std::uint32_t checksum() {
    checksum_ = adler32_of(bytes_.substr(0, taken_), checksum_);
    summed_ = position();
    bytes_.remove_prefix(std::exchange(taken_, 0));
    return checksum_;
  }

  /// The bytes last until the next call. Where there are too few, it gives none.
  std::string_view take(std::size_t count) {
    if (!require(count)) return {};
    return {bytes_.data() + std::exchange(taken_, taken_ + count), count};
  }

  template <class Integer>
  Integer read() {
    return Cursor(take(sizeof(Integer))).read<Integer>();
  }

  /// The length of the string or buffer that begins this far ahead.
  std::size_t length_at(std::size_t ahead) {
    if (!require(ahead + 4)) return 0;
    const auto length = big_endian<std::int32_t>(bytes_, taken_ + ahead);
    ok_ = length >= -1 && length <= longest_zookeeper_record;
    if (length > longest_.bytes) {
      longest_.bytes = length;
      longest_.position = position() + static_cast<std::int64_t>(ahead);
    }
    return ok_ && length > 0 ? static_cast<std::size_t>(length) : 0;
  }

  void skip_buffer() { take(4 + length_at(0)); }

  /// Takes these bytes if they come next.
  bool take_if(std::string_view text) {
    return holds(text.size()) && bytes_.substr(taken_).starts_with(text) &&
           !take(text.size()).empty();
  }

  template <class Visit>
  void each(Visit visit) {
    for (auto left = read<std::int32_t>(); left > 0 && ok_; --left) visit();
  }

 private:
  bool holds(std::size_t count) { return bytes_.size() - taken_ >= count || fetch(count); }

  bool require(std::size_t count) {
    if (ok_ && !holds(count)) {
      ok_ = false;
      taken_ = bytes_.size();
    }
    return ok_;
  }

  bool fetch(std::size_t count) {
    checksum();
    // The stream's next call ends the life of its last piece.
    if (is_joined_) {
      joined_.erase(0, joined_.size() - bytes_.size());
    } else {
      joined_ = bytes_;
    }
    while (joined_.size() < count) {
      bytes_ = stream_();
      is_joined_ = !joined_.empty() || bytes_.size() < count;
      if (!is_joined_) return true;
      if (bytes_.empty()) break;
      joined_ += bytes_;
    }
    bytes_ = joined_;
    return bytes_.size() >= count;
  }

  Stream stream_;
  /// A piece of the stream, or the end of `joined_`. None of it is in the checksum yet.
  std::string_view bytes_;
  std::size_t taken_ = 0;
  std::string joined_;
  bool is_joined_ = false;
  std::int64_t summed_ = 0;
  std::uint32_t checksum_ = 1;
  LongestRecord longest_;
  bool ok_ = true;
};

ZnodeStat stat_in(std::string_view bytes) {
  return {.created_zxid = big_endian<std::int64_t>(bytes, 0),
          .modified_zxid = big_endian<std::int64_t>(bytes, 8),
          .created_at_ms = big_endian<std::int64_t>(bytes, 16),
          .modified_at_ms = big_endian<std::int64_t>(bytes, 24),
          .version = big_endian<std::int32_t>(bytes, 32),
          .children_version = big_endian<std::int32_t>(bytes, 36),
          .acl_version = big_endian<std::int32_t>(bytes, 40),
          .ephemeral_owner = big_endian<std::int64_t>(bytes, 44),
          .children_zxid = big_endian<std::int64_t>(bytes, 52)};
}

void read_tree(Archive& archive, const ZnodeVisitor& visit, std::vector<std::int64_t>& sessions) {
  constexpr std::size_t acl_key_size = 8;
  constexpr std::size_t stat_size = 60;
  archive.each([&] {
    const auto session = archive.read<std::int64_t>();
    archive.take(4);  // timeout
    if (sessions.size() < SnapshotLoad::most_sessions) sessions.push_back(session);
  });
  archive.each([&] {
    archive.take(acl_key_size);
    archive.each([&] {
      archive.take(4);
      archive.skip_buffer();
      archive.skip_buffer();
    });
  });
  while (archive.ok() && !archive.take_if(seal_ending)) {
    const auto path_size = archive.length_at(0);
    const auto data_size = archive.length_at(4 + path_size);
    const auto bytes = archive.take(4 + path_size + 4 + data_size + acl_key_size + stat_size);
    if (!archive.ok()) return;
    visit({.path = bytes.substr(4, path_size),
           .data = bytes.substr(4 + path_size + 4, data_size),
           .stat = stat_in(bytes.substr(bytes.size() - stat_size))});
  }
}

std::optional<Damage> check_seal(Archive& archive) {
  const auto computed = archive.checksum();
  const auto position = archive.position();
  const auto stored = archive.read<std::uint64_t>();
  archive.skip_buffer();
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

std::optional<Damage> read_snapshot(Archive& archive, const ZnodeVisitor& visit,
                                    SnapshotLoad& load) {
  constexpr std::size_t header_size = 16;
  if (!archive.take(header_size).starts_with("ZKSN"))
    return Damage{.fault = Fault::framing, .position = 0, .detail = "no snapshot header"};
  read_tree(archive, visit, load.sessions);
  if (auto damage = check_seal(archive); damage || archive.at_end()) return damage;
  // From 3.6 a digest follows, and from 3.9 the last zxid, each with a seal of its own.
  // With digests off only the zxid does, and the seal's zero upper half is where a version would
  // be.
  const auto zxid = archive.read<std::int64_t>();
  const auto before_version = archive.checksum();
  const auto version = archive.read<std::int32_t>();
  if (version == 0 && archive.ok()) {
    if (archive.read<std::uint32_t>() == before_version) return std::nullopt;
    archive.take(4);
  } else if (version < 2) {
    archive.skip_buffer();
  } else if (const auto value = archive.read<std::uint64_t>(); version == 2) {
    load.digest = {zxid, value};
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

bool is_compressed_snapshot(std::string_view name) {
  return name.ends_with(".gz") || name.ends_with(".snappy");
}

SnapshotLoad load_zookeeper_snapshot(ByteSource& file, std::string_view name, KafkaTree& tree) {
  auto load = load_zookeeper_snapshot(file, name, [&](const SnapshotZnode& znode) {
    tree.create(znode.path, znode.data, znode.stat.ephemeral_owner, znode.stat.modified_at_ms);
  });
  for (const auto session : load.sessions) tree.open_session(session);
  return load;
}

SnapshotLoad load_zookeeper_snapshot(ByteSource& file, std::string_view name,
                                     const ZnodeVisitor& visit) {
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
  Archive archive(std::move(stream));
  load.damage = load.candidate ? read_snapshot(archive, visit, load)
                               : Damage{.fault = Fault::incomplete,
                                        .position = file.size(),
                                        .detail = "the snapshot breaks off"};
  load.longest = archive.longest();
  if (load.damage) load.damage->store = Store::zookeeper_snapshot;
  return load;
}

}  // namespace preflight
