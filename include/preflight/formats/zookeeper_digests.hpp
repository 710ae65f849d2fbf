#pragma once

#include <unordered_map>

#include "preflight/formats/zookeeper_files.hpp"

namespace preflight {

/// A place where the digests say that the leader had another tree than the files give.
struct DigestBreak {
  std::int64_t after_zxid = 0;
  std::int64_t next_zxid = 0;
  /// Later changes do not fit the znodes' versions either. Only that proves a loss: servers that
  /// once ran 3.5 or earlier can differ in their digests, and hold the same data.
  bool is_confirmed = false;
};

/// Each epoch counts its transactions from 1, so where a log begins with a new epoch, zxids cannot
/// show whether a log before it is missing. This asks the digests on both sides of each such seam.
///
/// It does not hold the tree. A first pass finds the seams and the znodes that change after them,
/// and a second pass, where there is need of one, follows only those znodes.
class DigestAudit {
 public:
  static constexpr std::size_t most_seams = 64;
  /// Of the transactions after a seam. One that changes more than this is not judged.
  static constexpr std::size_t most_znodes = 4096;
  /// Of those znodes together. With more, no seam that needs their state is judged.
  static constexpr std::size_t most_data_bytes = 64 << 20;

  DigestAudit(std::int64_t snapshot_zxid, std::optional<SnapshotDigest> digest);

  /// The first pass: every transaction of the logs that the start opens.
  void survey(const Transaction& transaction, bool begins_a_log);
  [[nodiscard]] bool needs_second_pass() const { return !seams_.empty(); }

  /// The second pass: the snapshot, and then the same transactions.
  void load(const SnapshotZnode& znode);
  void replay(const Transaction& transaction);
  /// The first one.
  [[nodiscard]] const std::optional<DigestBreak>& found() const { return found_; }

 private:
  struct Seam {
    std::int64_t after_zxid = 0;
    std::int64_t next_zxid = 0;
    /// Nothing where it must be computed from the snapshot.
    std::optional<std::uint64_t> digest_before;
    /// The first transaction after it that has a digest. A failed request has none.
    std::int64_t judged_zxid = 0;
  };
  struct Znode {
    bool exists = false;
    std::string data;
    ZnodeStat stat;
  };
  struct PathHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view path) const {
      return std::hash<std::string_view>()(path);
    }
  };

  void open_seam(std::int64_t next_zxid);
  void close_seam(const Transaction& first);
  void follow_paths_of(const Transaction& transaction);
  Znode* find(std::string_view path);
  void set_data(Znode& znode, std::string_view data);
  [[nodiscard]] bool fits(const ZnodeChange& change);
  void apply(const ZnodeChange& change, const Transaction& whole);
  [[nodiscard]] std::optional<std::uint64_t> digest_around(const Transaction& transaction);

  std::int64_t snapshot_zxid_;
  std::optional<SnapshotDigest> snapshot_digest_;
  std::int64_t surveyed_zxid_;
  std::optional<std::uint64_t> surveyed_digest_;
  std::optional<Seam> open_seam_;
  std::vector<Seam> seams_;
  std::size_t room_for_znodes_ = 0;

  std::unordered_map<std::string, Znode, PathHash, std::equal_to<>> znodes_;
  std::size_t data_bytes_ = 0;
  /// Has a value for as long as it is needed, and can be computed.
  std::optional<std::uint64_t> digest_of_snapshot_;
  std::int64_t replayed_zxid_;
  /// The znodes are as the server has them.
  bool is_exact_ = true;
  std::optional<DigestBreak> found_;
};

}  // namespace preflight
