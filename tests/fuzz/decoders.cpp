#include "decoders.hpp"

#include <cstdlib>

#include "preflight/base/error.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/config_file.hpp"
#include "preflight/config/config_patch.hpp"
#include "preflight/config/container_image.hpp"
#include "preflight/config/host_list.hpp"
#include "preflight/config/java_options.hpp"
#include "preflight/config/kafka_answer.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/launch.hpp"
#include "preflight/config/policy.hpp"
#include "preflight/config/systemd_unit.hpp"
#include "preflight/config/zookeeper_settings.hpp"
#include "preflight/formats/coordinator_records.hpp"
#include "preflight/formats/crc32c.hpp"
#include "preflight/formats/device_status.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/formats/metadata_replay.hpp"
#include "preflight/formats/mount_table.hpp"
#include "preflight/formats/recovery.hpp"
#include "preflight/formats/zookeeper_digests.hpp"
#include "preflight/gate/diagnose.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"
#include "preflight/releases/settings.hpp"
#include "preflight/report/render.hpp"
#include "preflight/view/identity.hpp"

namespace preflight {
namespace {

// Short enough that a window ends inside most structures.
constexpr std::size_t window_size = 97;

void require(bool invariant) {
  if (!invariant) std::abort();
}

void use(const auto&... /*results*/) {}

template <void (*Decode)(std::string_view)>
void or_rejected(std::string_view bytes) {
  try {
    Decode(bytes);
  } catch (const UsageError& error) {
    require(contains(error.what(), "input"));
  }
}

/// A fuzzer never guesses a checksum, so they are all made right for it.
std::string with_right_checksums(std::string_view bytes) {
  constexpr std::size_t checksum_at = 17;
  constexpr std::size_t covered_from = 21;
  std::string mended(bytes);
  for (std::size_t at = 0; at + covered_from <= mended.size();) {
    const auto size = std::size_t{12} + big_endian<std::uint32_t>(mended, at + 8);
    if (size < covered_from || size > mended.size() - at) break;
    const auto sum = crc32c(bytes.substr(at + covered_from, size - covered_from));
    for (unsigned place = 0; place < 4; ++place)
      mended[at + checksum_at + place] = static_cast<char>(sum >> (24 - 8 * place));
    at += size;
  }
  return mended;
}

void config(std::string_view bytes) {
  const auto referred_to = [&](const std::string& /*path*/) { return std::string(bytes); };
  const auto values = resolve_config({.path = "input",
                                      .text = std::string(bytes),
                                      .environment = {{"DIRS", "/d"}},
                                      .read_file = referred_to})
                          .facts.values;
  for (const KafkaVersion version : {KafkaVersion{2, 8}, {3, 9}, {4, 4}})
    use(kafka_directories(kafka_settings(values, traits_of(version)), "/"));
  use(zookeeper_directories(zookeeper_settings(values), "/"));
  for (const auto& [key, value] : values) {
    for (const auto& each : definitions_of(Scope::broker, key))
      use(unmet_demand(each, known_releases().back(), value));
  }
}

void policy(std::string_view bytes) { validate(parse_policy(bytes, "input").policy); }

void host_tables(std::string_view bytes) {
  ServiceUnit unit{.name = {"kafka-broker@b1.service"}};
  unit.merge_defaults(bytes);
  unit.merge(bytes);
  unit.merge_environment_file(bytes);
  use(parse_launch(unit.command()), parse_launch(split_command(bytes)), facts_of(unit),
      paths_of_unit(unit), UnitName{std::string(bytes.substr(0, 256))}.drop_in_names(),
      unescape_unit_name(bytes));
  const Container container{
      unit.environment, unit.command(), [](const auto& /*path*/) { return false; },
      [&](const auto& /*path*/) { return std::optional<std::string>(bytes); }};
  for (const auto image : values_of<ContainerImage>()) {
    try {
      use(image_config(image, container, true));
    } catch (const UsageError& error) {
      // The image's own script exits on some variables.
      require(contains(error.what(), "image"));
    }
  }
  for (const auto& entry : parse_fstab(bytes))
    use(entry.device(), entry.binds_onto_itself({.point = entry.declared.point}));
  for (const auto& mount : parse_mountinfo(bytes)) use(is_ephemeral(mount));
  const auto lines = split(bytes, '\n');
  use(kernel_errors({lines.begin(), lines.end()}, {"sda1", "sda"}),
      permits({.mode = 0750, .acl = std::string(bytes)}, 1, std::array{1U}, 7),
      KafkaVersion::of_jar(bytes));
}

void device_status(std::string_view bytes) {
  const auto pool = parse_target_status(bytes).pool;
  require(!pool || (pool->total_data > 0 && pool->used_data <= pool->total_data));
  use(nvme_health(bytes), ata_health(bytes), scsi_health(bytes), scsi_sense_health(bytes));
}

void log_dir_files(std::string_view bytes) {
  use(parse_checkpoint(bytes, CheckpointKind::offsets),
      parse_checkpoint(bytes, CheckpointKind::leader_epochs), parse_partition_metadata(bytes),
      parse_partition_name(bytes), parse_snapshot_name(bytes), parse_quorum_state(bytes),
      identity_of(parse_meta_properties(bytes), traits_of({})));
  require(!contains(printable(bytes), "\x1b") &&
          valid_utf8(shell_word(bytes)) == shell_word(bytes));
  if (const auto id = Uuid::parse(bytes)) require(Uuid::parse(id->text()) == id);
}

/// Its last bytes serve as its indexes too.
Segment scanned(std::string_view bytes, std::int64_t base_offset, std::size_t window) {
  MemorySource file(bytes, window);
  MemorySource index_file(bytes.substr(bytes.size() - std::min<std::size_t>(bytes.size(), 24)));
  const auto index = parse_offset_index(index_file);
  return {.base_offset = base_offset,
          .size = file.size(),
          .scan = scan_segment(file, {.base_offset = base_offset,
                                      .index = index,
                                      .recovered_with_interval = interval_shown_by(index, 100)}),
          .index_problem = check_time_index(index_file, 100),
          .walk = walk_headers(file, index.empty() ? 0 : index.back().position),
          .whole_walk = walk_headers(file, 0),
          .transactions = parse_transaction_index(file, base_offset, false)};
}

void segment(std::string_view bytes) {
  const auto mended = with_right_checksums(bytes);
  LogState log{.segments = {scanned(mended, 0, window_size), scanned(bytes, 5, window_size)}};
  const auto whole = *scanned(bytes, 5, std::string_view::npos).scan;
  require(whole.next_offset == log.segments[1].scan->next_offset &&
          whole.faults.size() == log.segments[1].scan->faults.size());
  for (const bool clean : {false, true}) {
    log.clean_shutdown = clean;
    for (const auto& damage : assess_data_log(log)) use(describe(damage));
    std::swap(log.segments[0].scan, log.segments[1].scan);
  }
  log.producer_snapshots = {3};
  use(assess_data_log(log));
  auto swapped = log;
  use(complete_swaps({.files = {log.segments[1]}}, swapped), assess_data_log(swapped));
  use(assess_metadata_log(log, 3), assess_snapshot({.scan = whole}, true));
}

void index_files(std::string_view bytes) {
  MemorySource file(bytes, window_size);
  MemorySource whole(bytes);
  for (const bool whole_version : {false, true}) {
    const auto index = parse_transaction_index(file, 100, whole_version);
    require(index.position <= file.size() &&
            index.aborts == parse_transaction_index(whole, 100, whole_version).aborts);
  }
  require(is_valid_producer_snapshot(file) == is_valid_producer_snapshot(whole));
  require(interval_shown_by(parse_offset_index(file), 4096) <= 4096);
  use(check_time_index(file, 100));
}

void metadata(std::string_view bytes) {
  const auto mended = with_right_checksums(bytes);
  MemorySource file(mended, window_size);
  MetadataReplay replay(1);
  use(scan_segment(file, {.visit = [&](std::string_view batch) {
                     use(is_snapshot_footer(Batch(batch)));
                     replay.apply(Batch(batch));
                   }}));
  const auto summary = replay.summary();
  require(summary.problem.empty() || summary.topics.empty());
}

void coordinator_records(std::string_view bytes) {
  const auto mended = with_right_checksums(bytes);
  MemorySource file(mended, window_size);
  std::set<RecordKind> kinds;
  use(scan_segment(file, {.visit = [&](std::string_view batch) {
                     use(add_record_kinds(InternalLog::offsets, Batch(batch), kinds));
                   }}));
  require(kinds.size() <= most_record_kinds + 1);
  for (const auto kind : kinds) use(gets_past({4, 0}, kind), describe_record(kind));
}

void host_list(std::string_view bytes) {
  for (const auto& host : parse_host_list(bytes, "input")) {
    require(parse_host(host.entry(), "input") == host);
    for (const auto& word : {host.name, host.config})
      require(!word.starts_with('-') &&
              word.find_first_of(" \t\n'\"`$\\;&|<>()*?[]{}~!#") == std::string::npos);
    require(inspect_command(default_via, host).at(3) == host.name);
  }
}

void kafka_answer(std::string_view bytes) {
  const auto answer = parse_kafka_answer(bytes, {{"ssl.key.password", "swordfish"}});
  require(!has(words(answer.rejection + " " + answer.problem), "swordfish"));
}

void zookeeper_log(std::string_view bytes) {
  KafkaTree tree;
  MemorySource file(bytes, window_size);
  use(read_transaction_log(file, [&](const Transaction& each) { apply_transaction(each, tree); }));
  // Once more, past the checksums.
  std::vector<Transaction> transactions;
  Cursor entries(bytes);
  for (entries.take(16); entries.ok(); entries.take(1)) {
    entries.take(8);
    transactions.emplace_back().decode(entries.take(entries.read<std::uint32_t>()));
    apply_transaction(transactions.back(), tree);
  }
  use(tree.summary());
  DigestAudit audit(0, SnapshotDigest());
  for (const auto& each : transactions) audit.survey(each, true);
  audit.load({.path = ""});
  for (const auto& each : transactions) audit.replay(each);
  require(!audit.found() || audit.found()->after_zxid < audit.found()->next_zxid);
}

/// It serves as the main file and as the dynamic one.
void zookeeper_config(std::string_view bytes) {
  const auto referred_to = [&](const std::string& /*path*/) { return std::string(bytes); };
  auto resolved =
      resolve_config({.path = "input", .text = std::string(bytes), .read_file = referred_to});
  Facts node{.config = std::move(resolved.facts), .zookeeper = ZooKeeperFacts{.myid = {true, 1}}};
  note_member_lines(resolved.effective, bytes, node.config);
  for (const char* version : {"", "3.4.14", "3.5.9", "3.9.4"}) {
    node.service.zookeeper_version = version;
    const auto settings = zookeeper_settings(node);
    require(settings.voters.size() <= settings.servers.size());
  }
}

/// Each line is a znode's path, a space and its data. One with no space deletes the znode.
void znodes(std::string_view bytes) {
  KafkaTree tree;
  tree.create("/cluster/id", "", 0, 0);
  for (const auto line : split(bytes, '\n')) {
    const auto [path, data] = cut(line, ' ');
    path == line ? tree.remove(path) : tree.create(path, data, 0, std::ssize(line));
  }
  for (const auto& cluster : tree.summary()) require(cluster.dry_run.has_value());
}

void patched_config(std::string_view bytes) {
  const std::vector<ConfigEdit> edits{
      {"node.id", "1", "broker.id"}, {"zookeeper.connect"}, {"process.roles", "broker"}};
  try {
    require(contains(config_patch("input", bytes, edits), "+node.id=1"));
  } catch (const Unpatchable& error) {
    use(error);
  }
}

/// It serves as a command, as a variable and as java.env.
void java_options(std::string_view bytes) {
  const auto read = [&](const std::string& path) {
    return std::optional<std::string>(path.ends_with("java.env") ? bytes : "");
  };
  const Settings environment{{"KAFKA_OPTS", std::string(bytes)}};
  for (const auto command : {bytes, std::string_view("/bin/zkServer.sh start"),
                             std::string_view("/bin/kafka-server-start.sh file")}) {
    const Invocation invocation{parse_launch(split_command(command)), "/", environment};
    const auto java = java_command_of(invocation, read);
    for (const auto& needed :
         paths_of_java(invocation.launch, java.value_or(JavaCommand()), true, read))
      require(!contains(needed.path, "="));
    const auto properties = java_properties_of(invocation, read);
    for (const auto& [name, value] : properties.value_or(Settings()))
      require(!contains(value, "="));
  }
  use(decode_java_int(bytes), ZooKeeperVersion::of_jar(bytes));
}

void zookeeper_snapshot(std::string_view bytes) {
  for (const char* name : {"snapshot.1", "snapshot.1.gz", "snapshot.1.snappy"}) {
    KafkaTree tree;
    MemorySource file(bytes, window_size);
    const auto load = load_zookeeper_snapshot(file, name, tree);
    require(load.candidate || load.damage);
    use(tree.tenants_besides(tree.summary()));
    MemorySource whole(bytes);
    const auto at_once =
        load_zookeeper_snapshot(whole, name, [](const SnapshotZnode& /*znode*/) {});
    require(is_compressed_snapshot(name) || load.damage.has_value() == at_once.damage.has_value());
  }
}

void facts(std::string_view bytes) {
  const auto node = parse_facts(bytes, "input");
  auto peer = node;
  peer.host += "-twin";
  const Evidence evidence{.peers = {node, peer}, .baselines = {node}};
  // One gate for each input keeps the runs short.
  Request request{
      .operation = operations::all.at(crc32c(bytes) % operations::all.size()),
      .target = crc32c(bytes) % 3 == 0 ? std::optional(KafkaVersion{4, 0}) : std::nullopt,
      .feature_change = {.release_version = "4.1"},
      .now_ms = 1'800'000'000'000};
  if (node.kind == NodeKind::directories && !request.operation.starts)
    return;  // No rule would run.
  if (node.kind != NodeKind::kafka &&
      (request.operation.edits || request.operation.changes_features ||
       request.operation.retires_directory))
    return;
  if (const Node judged(node); request.operation.retires_directory) {
    if (judged.dirs.empty() || judged.dirs.back().facts.path.empty()) return;
    request.log_dir = judged.dirs.back().facts.path;
    request.together = {judged.name()};
  }
  const auto report = judge_cluster(request, evidence);
  use(render_text(judge_node(request, node, {}), {.width = 80}), render_html(report),
      render_junit(report), render_markdown(report), render_prometheus(report),
      render_terraform(report));
}

void server_log(std::string_view bytes) {
  MemorySource file(bytes, window_size);
  LogReader reader;
  use(reader.read("input", plain_stream(file)));
  use(render_diagnosis(reader.diagnosis(), {}), to_json(reader.diagnosis()));
}

/// The lines keep to their limit, and do not depend on the pieces in which the bytes arrive.
void journal_output(std::string_view bytes) {
  const auto read_in = [&](std::size_t piece_size) {
    std::vector<std::pair<std::int64_t, std::string>> lines;
    auto rest = bytes;
    const auto next = [&] {
      const auto piece = rest.substr(0, piece_size);
      rest.remove_prefix(piece.size());
      return piece;
    };
    const auto fault = read_server_log(next, [&](std::int64_t number, std::string_view line) {
      require(line.size() <= longest_log_line && !contains(line, "\n"));
      require(lines.empty() || lines.back().first <= number);
      lines.emplace_back(number, line);
    });
    return std::pair(fault, lines);
  };
  // How far a gzip stream is inflated before its text is rejected does depend on them.
  if (!bytes.starts_with(gzip_magic)) require(read_in(window_size) == read_in(bytes.size()));
}

constexpr auto decoders = std::to_array<Decoder>({
    {"config", or_rejected<config>},
    {"policy", or_rejected<policy>},
    {"host-list", or_rejected<host_list>},
    {"host-tables", host_tables},
    {"device-status", device_status},
    {"log-dir-files", log_dir_files},
    {"segment", segment},
    {"index-files", index_files},
    {"metadata", metadata},
    {"coordinator-records", coordinator_records},
    {"kafka-answer", kafka_answer},
    {"java-options", java_options},
    {"zookeeper-config", or_rejected<zookeeper_config>},
    {"zookeeper-log", zookeeper_log},
    {"zookeeper-snapshot", zookeeper_snapshot},
    {"znodes", znodes},
    {"patched-config", patched_config},
    {"facts", or_rejected<facts>},
    {"server-log", server_log},
    {"journal-output", journal_output},
});

}  // namespace

std::span<const Decoder> all_decoders() { return decoders; }

}  // namespace preflight
