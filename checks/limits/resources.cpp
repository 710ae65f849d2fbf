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
  const auto state = fmt::format("the service may open {} files, and has {}", limit,
                                 counted(segments(c.node), "segment"));
  Outcome out;
  if (needed > limit) {
    out.refuse(limits.origin, state + ": each stays open, so it fails while it loads them");
  } else if (is_close(c, needed, limit)) {
    out.warn(limits.origin, state + "; each stays open, and so does each connection");
  } else if (const auto advised = c.thresholds().open_files_advised; limit < advised) {
    out.warn(limits.origin,
             fmt::format("the service may open {} files: enough for now, but {} are advised", limit,
                         advised));
  } else if (limit > enormous_limit) {
    out.warn(limits.origin,
             fmt::format("the limit on open files is {}: an older JVM runs out of memory on that",
                         limit));
  }
  return out;
}

constexpr Rule open_files_rule{
    .id = "limits.open-files",
    .applies = [](const Context& c) { return c.node.settings.broker; },
    .needs = {Need::open_files_limit, Need::contents},
    .check = open_files,
    .summary = "the service may open too few files",
    .why =
        "A broker keeps every segment open. "
        "The limit that counts is the service's hard limit, not that of the shell that asks. systemd does not read limits.conf.",
    .remedy =
        "set the limit to between 100000 and 1048576: LimitNOFILE= in a unit, nofile in a container, or ulimit -n in a shell",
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
               "it is {}; the broker maps {} indexes as it starts, and up to {} as old segments are read",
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
    .summary = "vm.max_map_count is too low for the segments",
    .why =
        "Each segment's two indexes are mapped on first use, so a broker can start and fail later. "
        "More heap does not help.",
    .remedy = "raise the limit on the host, and keep it in /etc/sysctl.d",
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
             fmt::format("the broker is killed {} s after a stop, and with {} it may need {} s",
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
    .summary = "the unit gives a clean shutdown too little time",
    .why =
        "A broker that is killed leaves no clean-shutdown marker, and its next start recovers every log.",
    .remedy = "raise TimeoutStopSec= in the unit",
};

}  // namespace

Rules limits_resources_rules() { return {open_files_rule, map_count_rule, stop_timeout_rule}; }

}  // namespace preflight
