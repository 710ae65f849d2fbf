#include "log_files.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/formats/metadata_replay.hpp"
#include "stores.hpp"

namespace preflight {
namespace {

using Visit = std::function<void(const Batch&)>;

void check_snapshot(const std::string& path, bool loaded, const Visit& visit, Reading& reading,
                    ScanFacts& facts) {
  FileSource file(open_regular(path), reading);
  if (file.open_error() != 0)
    return note_unopened(path, file.open_error(), Store::metadata_snapshot, facts);
  SnapshotScan snapshot{.file = path};
  snapshot.scan = scan_segment(file, {.visit = [&](std::string_view bytes) {
                                 snapshot.has_footer = is_snapshot_footer(Batch(bytes));
                                 if (visit) visit(Batch(bytes));
                               }});
  ++facts.files;
  if (auto damage = assess_snapshot(snapshot, loaded)) facts.add(std::move(*damage));
}

class MetadataReader {
 public:
  MetadataReader(const MetadataQuery& query, Reading& reading, ScanFacts& facts)
      : query_(query), reading_(reading), facts_(facts), replay_(query.node_id.value_or(-1)) {}

  MetadataFacts read() {
    const auto listing = list_directory(query_.path);
    if (listing.error != 0) note_unopened(query_.path, listing.error, Store::metadata_log, facts_);
    const auto barred_before = facts_.barred.count;
    read_snapshots(listing.names);
    read_log(listing.names);
    auto metadata = replay_.summary(query_.with_other_topics);
    if (!metadata.problem.empty() && before_damage_) metadata = *before_damage_;
    if (broken_) metadata = {.problem = "its snapshot is damaged, or does not join its log"};
    if (facts_.barred.count > barred_before || listing.error == EACCES)
      metadata = {.problem = "some of its files may not be read"};
    metadata.end_offset = next_offset_;
    metadata.last_epoch = last_epoch_;
    // A snapshot numbers its own batches, and does not say when its last change was.
    metadata.last_change_offset =
        std::min(next_offset_, std::max(metadata.last_change_offset.value_or(0), snapshot_end_));
    if (snapshot_end_ > 0) metadata.first_voters.clear();
    metadata.epoch_start_offset = epoch_start_;
    metadata.written_at_ms = written_at_ms_;
    // Format leaves the first records in an empty snapshot, or beside the log.
    const auto bootstrap = read_bootstrap();
    metadata.bootstrap_level = bootstrap.metadata_level();
    if (metadata.demands) metadata.demands->bootstrap_levels = bootstrap.features;
    if (next_offset_ == 0 && metadata.metadata_level())
      metadata.bootstrap_level =
          std::max(*metadata.metadata_level(), metadata.bootstrap_level.value_or(1));
    if (const auto state = read_file(path_join(query_.path, "quorum-state"));
        state.error != ENOENT && state.error != EACCES) {
      metadata.quorum_state = state.error == 0 ? parse_quorum_state(state.text)
                                               : QuorumState{.problem = error_text(state.error)};
    }
    return metadata;
  }

 private:
  void read_snapshots(const Strings& names) {
    std::vector<std::pair<SnapshotId, std::string>> snapshots;
    for (const auto& name : names) {
      if (!name.ends_with(".checkpoint")) continue;
      if (const auto id = parse_snapshot_name(name)) {
        snapshots.emplace_back(*id, path_join(query_.path, name));
      } else {
        facts_.add({.store = Store::metadata_snapshot,
                    .fault = Fault::misplaced,
                    .effect = Effect::fails,
                    .file = path_join(query_.path, name),
                    .detail = "it ends in .checkpoint but is not named like a snapshot"});
      }
    }
    if (snapshots.empty()) return;
    const auto [id, newest] = snapshots.back();
    snapshots.pop_back();
    const auto damage_before = facts_.damage.size();
    check_snapshot(newest, true,
                   query_.node_id ? [&](const Batch& batch) { replay_.apply(batch); } : Visit(),
                   reading_, facts_);
    broken_ = facts_.damage.size() > damage_before;
    snapshot_end_ = next_offset_ = id.end_offset;
    last_epoch_ = id.epoch;
    if (!reading_.options().deep) return;
    for (const auto& older : snapshots) check_snapshot(older.second, false, {}, reading_, facts_);
  }

  /// A broker fetches again what damage cuts off, so the batches beyond it still say what the
  /// cluster expects of this node.
  void follow(const Batch& batch) {
    begins_at_zero_ = begins_at_zero_ || batch.base_offset() == 0;
    if (batch.base_offset() < snapshot_end_) {
      if (begins_at_zero_ && query_.node_id) replay_.skim(batch);
      return;
    }
    if (batch.base_offset() == next_offset_) {
      if (batch.leader_epoch() != last_epoch_) epoch_start_ = next_offset_;
      next_offset_ = batch.next_offset();
      last_epoch_ = batch.leader_epoch();
    } else if (!before_damage_) {
      before_damage_ = replay_.summary();
    }
    if (query_.node_id) replay_.apply(batch);
  }

  void read_log(const Strings& names) {
    LogState log{.segments = list_segments(query_.path, names), .live = query_.live};
    for (auto& segment : log.segments) {
      FileSource file(open_regular(segment.file), reading_);
      if (file.open_error() != 0) {
        note_unopened(segment.file, file.open_error(), Store::metadata_log, facts_);
        continue;
      }
      ++facts_.files;
      segment.size = file.size();
      written_at_ms_ = status_of(segment.file).modified_at_ms();
      segment.scan =
          scan_segment(file, {.base_offset = segment.base_offset,
                              .visit = [&](std::string_view bytes) { follow(Batch(bytes)); }});
    }
    for (auto& damage : assess_metadata_log(log, snapshot_end_)) {
      broken_ = broken_ || damage.store == Store::metadata_snapshot;
      facts_.add(std::move(damage));
    }
  }

  MetadataFacts read_bootstrap() {
    MetadataReplay bootstrap(-1);
    check_snapshot(
        path_join(parent_path(query_.path), "bootstrap.checkpoint"), true,
        [&](const Batch& batch) { bootstrap.apply(batch); }, reading_, facts_);
    return bootstrap.summary();
  }

  const MetadataQuery& query_;
  Reading& reading_;
  ScanFacts& facts_;
  MetadataReplay replay_;
  std::optional<MetadataFacts> before_damage_;
  std::int64_t snapshot_end_ = 0;
  std::int64_t next_offset_ = 0;
  std::int32_t last_epoch_ = 0;
  std::optional<std::int64_t> epoch_start_;
  std::optional<std::int64_t> written_at_ms_;
  bool begins_at_zero_ = false;
  bool broken_ = false;
};

}  // namespace

MetadataFacts read_metadata_log(const MetadataQuery& query, Reading& reading, ScanFacts& facts) {
  return read_until_settled(query.live, facts,
                            [&] { return MetadataReader(query, reading, facts).read(); });
}

void check_metadata_snapshot(const std::string& path, Reading& reading, ScanFacts& facts) {
  const auto name = file_name(path);
  const bool superseded =
      std::ranges::any_of(list_directory(parent_path(path)).names, [&](const std::string& other) {
        return other.ends_with(".checkpoint") && parse_snapshot_name(other) && other > name;
      });
  check_snapshot(path, !superseded, {}, reading, facts);
}

}  // namespace preflight
