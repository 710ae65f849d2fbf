// Limits that df does not show: thin pools and quotas.
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

void judge(const Context& c, const DirFacts& dir, const Allowance& allowance, Outcome& out) {
  const auto& thresholds = c.thresholds();
  const auto left = std::max<std::int64_t>(allowance.limit - allowance.used, 0);
  const auto amount = [&](std::int64_t number) {
    return allowance.counts_bytes ? byte_size(number) : counted(number, "file");
  };
  const auto percent = used_percent({.used_bytes = allowance.used, .available_bytes = left});
  const auto state = fmt::format("{} used of {}", amount(allowance.used), amount(allowance.limit));
  if (allowance.is_spent ||
      left < (allowance.counts_bytes ? 2 * thresholds.space_floor_bytes : thresholds.inode_floor)) {
    out.refuse(dir.path,
               fmt::format("Nothing more can be written within {} ({}). "
                           "The server's writes will fail or hang, although df shows free space.",
                           allowance.name, state));
    return;
  }
  const bool too_full = c.operation().adds_data && percent >= thresholds.space_refuse_percent;
  if (too_full || percent >= thresholds.space_warn_percent)
    out.add(refuse_if(too_full), dir.path,
            fmt::format("{}% of {} is in use ({}). df does not show this limit.", percent,
                        allowance.name, state));
}

template <std::vector<Allowance> DeviceFacts::* Kind>
Outcome judge_each(const Context& c) {
  Outcome out{.applies = false};
  for (const auto& dir : c.dirs) {
    for (const auto& allowance : dir.facts.devices.*Kind) {
      out.applies = true;
      judge(c, dir.facts, allowance, out);
    }
  }
  return out;
}

constexpr Rule thin_pool_full_rule{
    .id = "space.thin-pool-full",
    .nodes = every_node,
    .needs = {Need::mapped_devices},
    .check = judge_each<&DeviceFacts::pools>,
    .summary = "The thin pool under a directory is full or nearly full.",
    .why =
        "A thin volume can be larger than the space that its pool really has. "
        "When the pool is full, writes hang and then fail, and the filesystem may be damaged. "
        "The thresholds are the same as for a filesystem. "
        "Only root can read the state of a pool.",
    .example =
        "/var/lib/kafka/data is a 2 TiB thin volume in a 1 TiB pool. "
        "df shows 50% free when the pool runs out, and the broker's writes hang.",
    .remedy =
        "Run lvs -a to see the pool's data and metadata usage. "
        "Grow the pool with lvextend, or its metadata with lvextend --poolmetadatasize. "
        "You can also free space by removing old LVM snapshots, or with fstrim.",
    .source = "lvmthin(7)",
    .cause = Cause::disk_full,
    .log_lines = {"switching pool to out-of-data-space"},
    .supersedes = {"disk.probe-failed"},
};

constexpr Rule quota_reached_rule{
    .id = "space.quota-reached",
    .nodes = every_node,
    .needs = {Need::quotas},
    .draws_on = {Probe::service},
    .check = judge_each<&DeviceFacts::quotas>,
    .summary = "The service's user or group has reached its disk quota, or is close to it.",
    .why =
        "A write beyond the quota fails, and the server treats that as a failed disk. "
        "A soft limit counts once its grace period is over. "
        "The thresholds are the same as for a filesystem.",
    .example =
        "The user kafka has a quota of 500 GiB on a 2 TiB filesystem. "
        "At 500 GiB the broker gets the error Disk quota exceeded, and takes the log directory offline.",
    .remedy =
        "Raise the quota with setquota or xfs_quota. Do not delete the server's segments or snapshots.",
    .source = "quotactl(2); LogManager.handleLogDirFailure",
    .cause = Cause::disk_full,
    .supersedes = {"disk.probe-failed"},
};

}  // namespace

Rules space_allowances_rules() { return {thin_pool_full_rule, quota_reached_rule}; }

}  // namespace preflight
