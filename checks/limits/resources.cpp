// The service's limits, against what its logs need.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

// Jars, sockets and the JVM's own files or mappings, at the least.
constexpr std::int64_t jvm_overhead = 150;
// An older JVM allocates a table with a slot for each descriptor.
constexpr std::int64_t enormous_limit = 1'000'000'000;

template <class Count>
std::int64_t total(const Node& node, Count count) {
  std::int64_t sum = 0;
  for (const auto& dir : node.dirs) sum += count(dir.facts);
  return sum;
}

std::int64_t segments(const Node& node) {
  return total(node, [](const DirFacts& dir) { return dir.kafka.segments; });
}

bool is_close(const Context& c, std::int64_t needed, std::int64_t limit) {
  return needed >= limit / 100 * c.thresholds().limit_warn_percent;
}

Outcome open_files(const Context& c) {
  const auto& limits = c.node.facts.service.limits;

  const auto limit = *limits.open_files;
  const auto needed = segments(c.node) + jvm_overhead;
  const auto state = fmt::format("The service can open at most {} files, and this broker has {}.",
                                 limit, counted(segments(c.node), "segment"));
  Outcome out;
  if (needed > limit) {
    out.refuse(
        limits.origin,
        state + " The broker keeps every segment open, so it will fail while it loads them.");
  } else if (is_close(c, needed, limit)) {
    out.warn(
        limits.origin,
        state +
            " Every segment and every connection needs an open file, so the broker may reach the limit.");
  } else if (const auto advised = c.thresholds().open_files_advised; limit < advised) {
    out.warn(
        limits.origin,
        fmt::format(
            "The service can open at most {} files. That is enough for now, but at least {} are recommended.",
            limit, advised));
  } else if (limit > enormous_limit) {
    out.warn(limits.origin,
             fmt::format("The limit on open files is {}, which is too high. "
                         "With such a limit, an older JVM runs out of memory when it starts.",
                         limit));
  }
  return out;
}

constexpr Rule open_files_rule{
    .id = "limits.open-files",
    .applies = [](const Context& c) { return c.node.settings.broker; },
    .needs = {Need::open_files_limit, Need::contents},
    .check = open_files,
    .summary = "The service's limit on open files is too low, or far too high.",
    .why =
        "A broker keeps every segment open. "
        "The limit that counts is the hard limit of the service, not the limit of your shell. "
        "systemd does not read limits.conf.",
    .example =
        "Broker 3 has 5,000 segments, and its unit has LimitNOFILE=4096. "
        "The start fails with the error Too many open files, although limits.conf allows 100000.",
    .remedy =
        "Set the limit to a value between 100000 and 1048576. "
        "Use LimitNOFILE= in a systemd unit, the nofile limit of a container, or ulimit -n in a shell.",
    .source = "FileRecords; getrlimit(2); systemd.exec(5)",
    .cause = Cause::open_files,
    .log_lines = {"Too many open files", "unable to allocate file descriptor table"},
};

Outcome map_count(const Context& c) {
  const auto limit = c.node.facts.machine.max_map_count;

  const auto at_start = 2 * total(c.node, partition_count) + jvm_overhead;
  const auto at_most = 2 * segments(c.node) + jvm_overhead;
  Outcome out;
  if (at_start > *limit || is_close(c, at_most, *limit)) {
    out.add(
           refuse_if(at_start > *limit), "vm.max_map_count",
           fmt::format(
               "vm.max_map_count is {}. "
               "This broker needs about {} memory maps to start, and up to {} as old segments are read. "
               "The broker will fail if it reaches the limit.",
               *limit, at_start, at_most))
        .command =
        fmt::format("sysctl -w vm.max_map_count={}", std::max<std::int64_t>(2 * at_most, 262144));
  }
  return out;
}

constexpr Rule map_count_rule{
    .id = "limits.map-count",
    .applies = [](const Context& c) { return c.node.settings.broker; },
    .needs = {Need::map_count, Need::contents},
    .check = map_count,
    .summary = "vm.max_map_count is too low for the number of segments.",
    .why =
        "Kafka maps the two indexes of a segment into memory when it first uses them. "
        "So a broker can start normally and fail later. "
        "A larger heap does not help.",
    .example =
        "Broker 3 has 40,000 segments, and vm.max_map_count is 65530. "
        "The broker starts normally. "
        "When consumers read the old segments, it can reach the limit and fail with the error: Map failed.",
    .remedy =
        "Raise vm.max_map_count on the host. "
        "Also put the new value in a file in /etc/sysctl.d, so that it survives a reboot.",
    .source = "AbstractIndex; LazyIndex; /proc/sys/vm/max_map_count",
    .cause = Cause::memory_maps,
    .log_lines = {"Map failed"},
};

Outcome stop_timeout(const Context& c) {
  const auto& limits = c.node.facts.service.limits;
  if (!limits.stop_timeout_s) return not_applicable();
  const auto partitions = total(c.node, partition_count);
  const auto needed = c.thresholds().stop_seconds +
                      partitions * c.thresholds().stop_seconds_per_1000_partitions / 1000;
  Outcome out;
  if (*limits.stop_timeout_s >= 0 && *limits.stop_timeout_s < needed) {
    out.warn(limits.origin,
             fmt::format("This broker is killed if it has not stopped after {} s. "
                         "With {}, it may need {} s for a clean shutdown.",
                         *limits.stop_timeout_s, counted(partitions, "partition"), needed));
  }
  return out;
}

constexpr Rule stop_timeout_rule{
    .id = "limits.stop-timeout",
    .when = before_a_start_or_stop,
    .applies = [](const Context& c) { return c.node.settings.broker; },
    .needs = {Need::contents},
    .draws_on = {Probe::service},
    .check = stop_timeout,
    .summary = "The systemd unit gives the broker too little time for a clean shutdown.",
    .why =
        "A broker that is killed does not write its clean shutdown file. "
        "Its next start must then recover every log, which takes much longer.",
    .example =
        "kafka.service has TimeoutStopSec=10, and broker 3 has 4,000 partitions. "
        "systemd kills the broker before it has closed its logs, so each restart includes a log recovery.",
    .remedy = "Raise TimeoutStopSec= in the unit.",
    .source = "LogManager.shutdown; systemd.service(5)",
};

}  // namespace

Rules limits_resources_rules() { return {open_files_rule, map_count_rule, stop_timeout_rule}; }

}  // namespace preflight
