// Mirrors ZooKeeper's DigestCalculator, and what DataTree does to a znode's stat.
#include "preflight/formats/zookeeper_digests.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "zlib_sums.hpp"

namespace preflight {
namespace {

using Kind = ZnodeChange::Kind;

std::string_view parent_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

std::string_view own_path(const ZnodeChange& change) {
  return change.path == "/" ? std::string_view() : change.path;
}

/// The server changes these with no transaction, and leaves them out of the digest.
bool is_internal(std::string_view path) { return path.starts_with("/zookeeper/"); }

/// A tree's digest is the sum of these. Nothing for a path whose bytes depend on the JVM's locale.
std::optional<std::uint64_t> digest_of(std::string_view path, std::string_view data,
                                       const ZnodeStat& stat) {
  if (is_internal(path)) return 0;
  if (std::ranges::any_of(path, [](char byte) { return (byte & 0x80) != 0; })) return std::nullopt;
  std::array<char, 60> fields{};
  std::size_t at = 0;
  const auto put = [&](auto... values) {
    const auto put_one = [&](auto value) {
      for (auto left = sizeof value; left-- > 0;)
        fields.at(at++) = static_cast<char>(value >> (8 * left));
    };
    (put_one(values), ...);
  };
  put(stat.created_zxid, stat.modified_zxid, stat.children_zxid, stat.created_at_ms,
      stat.modified_at_ms, stat.version, stat.children_version, stat.acl_version,
      stat.ephemeral_owner);
  return crc32_ieee({fields.data(), fields.size()}, crc32_ieee(data, crc32_ieee(path, 0)));
}

bool is_next(std::int32_t version, std::int32_t before) {
  // At the end of their range, releases differ in how a version wraps.
  return before < 0 || before == INT32_MAX || version == before + 1;
}

}  // namespace

DigestAudit::DigestAudit(std::int64_t snapshot_zxid, std::optional<SnapshotDigest> digest)
    : snapshot_zxid_(snapshot_zxid),
      snapshot_digest_(digest),
      surveyed_zxid_(snapshot_zxid),
      replayed_zxid_(snapshot_zxid) {
  if (digest && digest->zxid == snapshot_zxid && digest->zxid > 0) surveyed_digest_ = digest->value;
}

void DigestAudit::survey(const Transaction& transaction, bool begins_a_log) {
  if (transaction.zxid == surveyed_zxid_ && transaction.digest)
    surveyed_digest_ = transaction.digest;
  if (transaction.zxid <= surveyed_zxid_) return;
  if (begins_a_log && transaction.zxid >> 32 != surveyed_zxid_ >> 32) open_seam(transaction.zxid);
  surveyed_zxid_ = transaction.zxid;
  if (!transaction.digest && transaction.is_explicit && transaction.changes.empty()) return;
  if (open_seam_) close_seam(transaction);
  if (room_for_znodes_ > 0) follow_paths_of(transaction);
  surveyed_digest_ = transaction.digest;
}

void DigestAudit::open_seam(std::int64_t next_zxid) {
  if (open_seam_) {
    open_seam_->next_zxid = next_zxid;
    return;
  }
  // A snapshot that was still being written holds changes from beyond the seam.
  if (snapshot_digest_ && snapshot_digest_->zxid > surveyed_zxid_) return;
  if (surveyed_digest_ || (snapshot_digest_ && surveyed_zxid_ == snapshot_zxid_))
    open_seam_ = {surveyed_zxid_, next_zxid, surveyed_digest_};
}

void DigestAudit::close_seam(const Transaction& first) {
  auto seam = *std::exchange(open_seam_, std::nullopt);
  if (!first.digest || !first.is_explicit || seams_.size() == most_seams) return;
  if (first.changes.empty() && first.digest == seam.digest_before) return;
  if (!seam.digest_before) digest_of_snapshot_ = 0;
  seam.judged_zxid = first.zxid;
  seams_.push_back(seam);
  room_for_znodes_ = most_znodes;
}

void DigestAudit::follow_paths_of(const Transaction& transaction) {
  constexpr std::size_t longest_path = 1024;
  for (const auto& change : transaction.changes) {
    for (const auto path : {own_path(change), parent_of(change.path)}) {
      if (room_for_znodes_ == 0 || path.size() > longest_path || znodes_.contains(path)) continue;
      znodes_.emplace(path, Znode());
      --room_for_znodes_;
    }
  }
}

DigestAudit::Znode* DigestAudit::find(std::string_view path) {
  const auto found = znodes_.find(path);
  return found == znodes_.end() ? nullptr : &found->second;
}

void DigestAudit::set_data(Znode& znode, std::string_view data) {
  data_bytes_ -= znode.data.size();
  is_exact_ = is_exact_ && data_bytes_ + data.size() <= most_data_bytes;
  std::string(is_exact_ ? data : "").swap(znode.data);
  data_bytes_ += znode.data.size();
}

void DigestAudit::load(const SnapshotZnode& znode) {
  // Not every fuzzy snapshot has a digest that says how far it reaches.
  const auto reach = std::max(znode.stat.modified_zxid, znode.stat.children_zxid);
  while (!seams_.empty() && seams_.front().next_zxid <= reach) seams_.erase(seams_.begin());
  if (digest_of_snapshot_) {
    const auto digest = digest_of(znode.path, znode.data, znode.stat);
    digest_of_snapshot_ = digest ? std::optional(*digest_of_snapshot_ + *digest) : std::nullopt;
  }
  if (auto* followed = find(znode.path)) {
    followed->exists = true;
    followed->stat = znode.stat;
    set_data(*followed, znode.data);
  }
}

bool DigestAudit::fits(const ZnodeChange& change) {
  const auto* znode = find(own_path(change));
  if (is_internal(change.path)) return true;
  if (change.kind == Kind::create) {
    const auto* parent = find(parent_of(change.path));
    return (znode == nullptr || !znode->exists) &&
           (parent == nullptr ||
            (parent->exists && is_next(change.version, parent->stat.children_version)));
  }
  return znode == nullptr || (znode->exists && (change.kind != Kind::set_data ||
                                                is_next(change.version, znode->stat.version)));
}

/// Over a fuzzy snapshot a change may be there already; the server then applies it the same way.
void DigestAudit::apply(const ZnodeChange& change, const Transaction& whole) {
  auto* znode = find(own_path(change));
  if (auto* parent = find(parent_of(change.path))) {
    auto& stat = parent->stat;
    if (change.kind == Kind::create && !parent->exists) return;
    if (change.kind == Kind::create && change.version > stat.children_version) {
      stat.children_version = change.version;
      stat.children_zxid = whole.zxid;
    }
    if (change.kind == Kind::remove) stat.children_zxid = std::max(stat.children_zxid, whole.zxid);
  }
  if (znode == nullptr || znode->exists == (change.kind == Kind::create)) return;
  if (change.kind == Kind::set_acl) {
    znode->stat.acl_version = change.version;
    return;
  }
  set_data(*znode, change.data);
  znode->exists = change.kind != Kind::remove;
  if (change.kind == Kind::create) {
    znode->stat = {.created_zxid = whole.zxid,
                   .created_at_ms = whole.time_ms,
                   .ephemeral_owner = change.ephemeral_owner,
                   .children_zxid = whole.zxid};
  } else {
    znode->stat.version = change.version;
  }
  znode->stat.modified_zxid = whole.zxid;
  znode->stat.modified_at_ms = whole.time_ms;
}

/// The part of the tree's digest that comes from the znodes that a transaction can change.
std::optional<std::uint64_t> DigestAudit::digest_around(const Transaction& transaction) {
  std::vector<std::string_view> paths;
  for (const auto& change : transaction.changes)
    paths.insert(paths.end(), {own_path(change), parent_of(change.path)});
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  std::uint64_t sum = 0;
  for (const auto path : paths) {
    const auto* znode = find(path);
    if (znode == nullptr || !is_exact_) return std::nullopt;
    const auto digest = digest_of(path, znode->data, znode->stat);
    if (!digest) return std::nullopt;
    if (znode->exists) sum += *digest;
  }
  return sum;
}

void DigestAudit::replay(const Transaction& transaction) {
  if (transaction.zxid <= replayed_zxid_) return;
  replayed_zxid_ = transaction.zxid;
  is_exact_ = is_exact_ && transaction.is_explicit;
  const auto seam = std::ranges::find(seams_, transaction.zxid, &Seam::judged_zxid);
  const bool is_judged = seam != seams_.end() && !found_;
  const auto before = is_judged ? digest_around(transaction) : std::nullopt;
  bool all_fit = true;
  for (const auto& change : transaction.changes) {
    // A closing session may list a znode that has just been deleted.
    if (is_exact_ && !transaction.closes_session && !fits(change)) all_fit = false;
    apply(change, transaction);
  }
  if (before) {
    const auto of_tree = seam->digest_before ? seam->digest_before : digest_of_snapshot_;
    const auto after = digest_around(transaction);
    if (of_tree && after && *of_tree - *before + *after != transaction.digest)
      found_ = {seam->after_zxid, seam->next_zxid};
  }
  if (found_ && !all_fit) found_->is_confirmed = true;
}

}  // namespace preflight
