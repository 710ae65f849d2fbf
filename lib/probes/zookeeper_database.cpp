#include <cerrno>

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/formats/zookeeper_digests.hpp"
#include "stores.hpp"

// Loads ZooKeeper's database as FileTxnSnapLog.restore would. The table is in docs/damage.md.
namespace preflight {
namespace {

struct DataFile {
  std::int64_t zxid = 0;
  std::string path;
};

std::vector<DataFile> files_of_kind(const std::string& folder, std::string_view kind) {
  std::vector<DataFile> files;
  for (const auto& name : list_directory(folder).names) {
    if (const auto zxid = zxid_in_name(name, kind))
      files.push_back({*zxid, path_join(folder, name)});
  }
  std::ranges::sort(files, {}, &DataFile::zxid);
  return files;
}

std::string first_starting_with(const std::string& folder, std::string_view prefix) {
  for (const auto& name : list_directory(folder).names) {
    if (name.starts_with(prefix)) return path_join(folder, name);
  }
  return {};
}

NumberFile read_number(const std::string& path) {
  const auto file = read_file(path);
  if (file.error == ENOENT) return {};
  return {true, parse_java_long(cut(cut(file.text, '\n').first, '\r').first)};
}

/// 0 for a file that is not there.
std::int64_t written_at_ms(const std::string& path) { return status_of(path).modified_at_ms(); }

void ignore_znode(const SnapshotZnode& /*znode*/) {}

class DatabaseReader {
 public:
  DatabaseReader(const ZooKeeperQuery& query, Reading& reading, ScanFacts& facts)
      : query_(query),
        reading_(reading),
        facts_(facts),
        snapshot_dir_(path_join(query.data_dir, "version-2")),
        log_dir_(path_join(query.log_dir, "version-2")),
        snapshots_(files_of_kind(snapshot_dir_, "snapshot")),
        logs_(files_of_kind(log_dir_, "log")) {}

  ZooKeeperFacts read() {
    found_ = {
        .myid = read_number(path_join(query_.data_dir, "myid")),
        .current_epoch = read_number(snapshot_dir_ + "/currentEpoch"),
        .current_epoch_tmp = read_number(snapshot_dir_ + "/currentEpoch.tmp"),
        .accepted_epoch = read_number(snapshot_dir_ + "/acceptedEpoch"),
        .epoch_written_at_ms = written_at_ms(snapshot_dir_ + "/currentEpoch"),
        .snapshot_written_at_ms = snapshots_.empty() ? 0 : written_at_ms(snapshots_.back().path),
        .start = StartFacts{.is_updating_epoch =
                                status_of(snapshot_dir_ + "/updatingEpoch").error == 0}};
    for (const auto& folder : {snapshot_dir_, log_dir_}) {
      const int error = list_directory(folder).error;
      if (error == ENOENT) found_.start->missing_folder = folder;
      if (error != 0) note_unopened(folder, error, Store::zookeeper_log, facts_);
    }
    const bool misplaced = find_misplaced_files();
    found_.empty = !misplaced && snapshots_.empty() && logs_.empty();
    if (!misplaced && !found_.empty && load_snapshot()) replay_logs();
    if (!misplaced && logs_.empty()) find_ignored_logs();
    if (facts_.barred.count > 0) found_.problem = "some of its files may not be read";
    found_.clusters = tree_.summary();
    found_.tenants = tree_.tenants_besides(found_.clusters);
    return found_;
  }

 private:
  void add(Store store, Fault fault, Effect effect, const std::string& file, std::string detail,
           std::int64_t records = 0) {
    facts_.add({.store = store,
                .fault = fault,
                .effect = effect,
                .file = file,
                .records = records,
                .detail = std::move(detail)});
  }

  bool find_misplaced_files() {
    if (snapshot_dir_ == log_dir_ || !query_.settings.release.rejects_misplaced_files) return false;
    const auto snapshot = first_starting_with(log_dir_, "snapshot.");
    const auto log = first_starting_with(snapshot_dir_, "log.");
    if (snapshot.empty() && log.empty()) return false;
    add(Store::zookeeper_log, Fault::misplaced, Effect::fails, snapshot.empty() ? log : snapshot,
        snapshot.empty()
            ? "dataDir holds what is named like a transaction log, although dataLogDir is set"
            : "dataLogDir holds what is named like a snapshot");
    return true;
  }

  /// A release that does not exit on them starts without them, and 3.4 may have no snapshot either.
  void find_ignored_logs() {
    const auto ignored = files_of_kind(snapshot_dir_, "log");
    if (ignored.empty() || std::ranges::any_of(facts_.damage, spoils_the_start, &Damage::effect))
      return;
    found_.empty = false;
    add(Store::zookeeper_log, Fault::gap, Effect::drops_records, ignored.front().path,
        "the transaction logs are in dataDir, but only dataLogDir is read");
  }

  void note_length(LongestRecord record, const std::string& file) {
    record.file = file;
    if (record.bytes > found_.start->longest_record.bytes)
      found_.start->longest_record = std::move(record);
  }

  SnapshotLoad read_snapshot(FileSource& file, const std::string& path, KafkaTree& tree) const {
    if (is_compressed_snapshot(path) && !query_.settings.release.reads_compressed_snapshots) {
      return {.damage =
                  Damage{.store = Store::zookeeper_snapshot,
                         .fault = Fault::framing,
                         .detail = "a compressed snapshot, which ZooKeeper reads only from 3.6"}};
    }
    return loaded_ != nullptr ? load_zookeeper_snapshot(file, path, ignore_znode)
                              : load_zookeeper_snapshot(file, path, tree);
  }

  [[nodiscard]] std::string lack_of_snapshot() const {
    const auto& settings = query_.settings;
    if (!snapshots_.empty() && !settings.release.reads_compressed_snapshots &&
        is_compressed_snapshot(snapshots_.back().path))
      return "the snapshots are compressed, and ZooKeeper reads those only from 3.6";
    if (!snapshots_.empty()) return "none of the snapshots is intact";
    std::string lack = "there are transaction logs but no snapshot";
    if (settings.version && settings.command_is_known) return lack;
    return lack + ", and nothing shows that this is ZooKeeper 3.4 or has snapshot.trust.empty=true";
  }

  /// Returns whether the start goes on to the logs.
  bool load_snapshot() {
    std::vector<Damage> skipped;
    bool any_candidate = false;
    for (auto each = snapshots_.rbegin();
         each != snapshots_.rend() && (loaded_ == nullptr || reading_.options().deep); ++each) {
      FileSource file(open_regular(each->path), reading_);
      if (file.open_error() != 0)
        note_unopened(each->path, file.open_error(), Store::zookeeper_snapshot, facts_);
      if (file.open_error() != 0) continue;
      ++facts_.files;
      KafkaTree tree;
      auto load = read_snapshot(file, each->path, tree);
      any_candidate = any_candidate || load.candidate;
      const bool being_written = query_.live && each == snapshots_.rbegin() && load.damage &&
                                 load.damage->fault != Fault::checksum;
      if (load.damage && !being_written) {
        load.damage->file = each->path;
        skipped.push_back(std::move(*load.damage));
      } else if (!load.damage && loaded_ == nullptr) {
        loaded_ = &*each;
        audit_ = DigestAudit(each->zxid, load.digest);
        note_length(load.longest, each->path);
        if (load.digest) found_.start->snapshot_with_digest = each->path;
        tree_ = std::move(tree);
        found_.last_zxid = each->zxid;
      }
    }
    if (loaded_ == nullptr && facts_.barred.count > 0) return false;
    if (loaded_ == nullptr &&
        (any_candidate || (!logs_.empty() && !query_.settings.trusts_empty_snapshot))) {
      add(Store::zookeeper_snapshot, Fault::gap, Effect::fails, snapshot_dir_, lack_of_snapshot());
      return false;
    }
    for (auto& damage : skipped) facts_.add(std::move(damage));
    return true;
  }

  /// The next counter, or the first of a later epoch. Only a snapshot's name or a cut log shows
  /// that the earlier epoch went further.
  [[nodiscard]] bool follows(std::int64_t zxid) const {
    const auto last = found_.last_zxid;
    if (zxid >> 32 == last >> 32) return zxid == last + 1;
    return (zxid & UINT32_MAX) <= 1 && !log_was_cut_ &&
           std::ranges::none_of(snapshots_, [&](const DataFile& each) {
             return each.zxid > last && each.zxid < zxid && (each.zxid & UINT32_MAX) != 0;
           });
  }

  void receive(const Transaction& transaction, const std::string& file) {
    if (transaction.zxid <= found_.last_zxid) return;
    if (!follows(transaction.zxid) && !loss_is_known_) {
      const bool one_epoch = transaction.zxid >> 32 == found_.last_zxid >> 32;
      add(Store::zookeeper_log, Fault::gap, Effect::drops_records, file,
          fmt::format("no log holds the transactions between zxid {:#x} and {:#x}",
                      found_.last_zxid, transaction.zxid),
          one_epoch ? transaction.zxid - found_.last_zxid - 1 : 0);
    }
    loss_is_known_ = log_was_cut_ = false;
    apply_transaction(transaction, tree_);
    found_.last_zxid = transaction.zxid;
    found_.last_transaction_at_ms = transaction.time_ms;
  }

  /// A limit that overflows is reported as that, and not as damage to every log.
  [[nodiscard]] std::int64_t record_limit() const {
    return std::clamp<std::int64_t>(query_.settings.record_limit.bytes(), 0, INT32_MAX);
  }

  void replay_log(const DataFile& log, bool opened) {
    FileSource file(open_regular(log.path), reading_);
    if (file.open_error() != 0)
      return note_unopened(log.path, file.open_error(), Store::zookeeper_log, facts_);
    ++facts_.files;
    if (file.size() == 0 && &log == &logs_.back() &&
        query_.settings.release.deletes_empty_newest_log)
      return add(Store::zookeeper_log, Fault::torn_tail, Effect::cuts_tail, log.path,
                 "the newest log is empty");
    const auto visit = [&](const Transaction& transaction) {
      if (!opened) return;
      if (transaction.size > found_.start->longest_record.bytes)
        note_length({.position = transaction.position, .bytes = transaction.size}, log.path);
      audit_.survey(transaction, transaction.zxid == log.zxid);
      receive(transaction, log.path);
    };
    auto damage = read_transaction_log(file, visit, record_limit());
    if (!damage || (query_.live && damage->fault == Fault::torn_tail)) return;
    damage->file = log.path;
    // A crash leaves padding behind the entry that it breaks off.
    constexpr std::int64_t least_padding = 4096;
    log_was_cut_ = opened && damage->fault == Fault::torn_tail && damage->offset > snapshot_zxid_ &&
                   file.size() - damage->position < least_padding;
    // What the snapshot already holds is not lost.
    const bool covered = damage->effect == Effect::drops_records && damage->records > 0 &&
                         damage->offset + damage->records - 1 <= snapshot_zxid_;
    if (damage->fault != Fault::torn_tail && (!opened || covered)) damage->effect = Effect::nothing;
    loss_is_known_ = loss_is_known_ || spoils_the_start(damage->effect);
    facts_.add(std::move(*damage));
  }

  void audit_digests(std::span<const DataFile> opened) {
    if (loaded_ == nullptr) {
      for (const char* path : {"", "/zookeeper"}) audit_.load({.path = path});
    } else {
      FileSource file(open_regular(loaded_->path), reading_);
      const auto load = [&](const SnapshotZnode& znode) { audit_.load(znode); };
      // A running server may have purged a file since the first pass.
      if (file.open_error() != 0 || load_zookeeper_snapshot(file, loaded_->path, load).damage)
        return;
    }
    for (const auto& log : opened) {
      FileSource file(open_regular(log.path), reading_);
      if (file.open_error() != 0) return;
      // The first pass has reported its damage.
      std::ignore = read_transaction_log(
          file, [&](const Transaction& each) { audit_.replay(each); }, record_limit());
    }
    const auto& seam = audit_.found();
    if (!seam) return;
    const auto log = std::ranges::find(opened, seam->next_zxid, &DataFile::zxid);
    if (!seam->is_confirmed) {
      found_.start->digest_mismatch = {log->path, seam->after_zxid, seam->next_zxid};
      return;
    }
    add(Store::zookeeper_log, Fault::gap, Effect::drops_records, log->path,
        fmt::format(
            "the digests and the znodes' versions show that there were transactions between zxid {:#x} and {:#x}, and no log holds them",
            seam->after_zxid, seam->next_zxid));
  }

  void replay_logs() {
    snapshot_zxid_ = found_.last_zxid;
    // ZooKeeper opens the logs that start after the snapshot, and the one before them.
    const auto later = std::ranges::upper_bound(logs_, snapshot_zxid_, {}, &DataFile::zxid);
    for (auto log = logs_.begin(); log != logs_.end(); ++log) {
      const bool opened = log + 1 >= later;
      if (opened || reading_.options().deep) replay_log(*log, opened);
    }
    const auto reached = snapshots_.empty() ? 0 : snapshots_.back().zxid;
    if (loss_is_known_ || facts_.barred.count > 0) return;
    if (audit_.needs_second_pass() &&
        std::ranges::none_of(facts_.damage, spoils_the_start, &Damage::effect))
      audit_digests({later == logs_.begin() ? later : later - 1, logs_.end()});
    if (reached > found_.last_zxid && (reached & UINT32_MAX) != 0) {
      add(Store::zookeeper_log, Fault::gap, Effect::drops_records, log_dir_,
          fmt::format("the database reached zxid {:#x}, and what is intact ends at {:#x}", reached,
                      found_.last_zxid));
    } else if (logs_.empty() && reached > 0) {
      add(Store::zookeeper_log, Fault::incomplete, Effect::drops_records, log_dir_,
          fmt::format("there is a snapshot at zxid {:#x}, but no transaction log here", reached));
    }
  }

  const ZooKeeperQuery& query_;
  Reading& reading_;
  ScanFacts& facts_;
  std::string snapshot_dir_;
  std::string log_dir_;
  std::vector<DataFile> snapshots_;
  std::vector<DataFile> logs_;
  KafkaTree tree_;
  ZooKeeperFacts found_;
  std::int64_t snapshot_zxid_ = 0;
  const DataFile* loaded_ = nullptr;
  DigestAudit audit_{0, std::nullopt};
  bool log_was_cut_ = false;
  /// The gap that follows has been reported as the damage that causes it.
  bool loss_is_known_ = false;
};

}  // namespace

ZooKeeperFacts read_zookeeper_database(const ZooKeeperQuery& query, Reading& reading,
                                       ScanFacts& facts) {
  return read_until_settled(query.live, facts,
                            [&] { return DatabaseReader(query, reading, facts).read(); });
}

void check_zookeeper_file(const std::string& path, Reading& reading, ScanFacts& facts) {
  const bool is_log = zxid_in_name(file_name(path), "log").has_value();
  FileSource file(open_regular(path), reading, FileSource::Cache::leave_as_found);
  if (file.open_error() != 0)
    return note_unopened(path, file.open_error(),
                         is_log ? Store::zookeeper_log : Store::zookeeper_snapshot, facts);
  ++facts.files;
  auto damage = is_log ? read_transaction_log(file, [](const Transaction& /*transaction*/) {})
                       : load_zookeeper_snapshot(file, path, ignore_znode).damage;
  if (!damage) return;
  damage->file = path;
  if (is_log) damage->detail = "if the start opens this log: " + damage->detail;
  facts.add(std::move(*damage));
}

}  // namespace preflight
