// Whether the disks are sound, and the same as before.
#include "preflight/rules/rule.hpp"
#include "preflight/view/baseline.hpp"

namespace preflight {
namespace {

Outcome degraded_array(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    for (const auto& state : dir.facts.disks.degraded)
      out.warn(dir.facts.path, state + ": one more failure may lose the data");
  }
  return out;
}

constexpr Rule degraded_array_rule{
    .id = "disk.degraded-array",
    .nodes = every_node,
    .needs = {Need::mount},
    .check = degraded_array,
    .summary = "an array under a directory has lost a member",
    .why = "Its redundancy is gone, and a rebuild slows the server down.",
    .remedy = "replace the member, and let the array rebuild",
};

Outcome smart_failing(const Context& /*context*/) { return resting_on(Need::disk_health); }

constexpr Rule smart_failing_rule{
    .id = "disk.smart-failing",
    .nodes = every_node,
    .needs = {Need::config},
    .check = smart_failing,
    .summary = "a disk's own health report; never examined",
    .why =
        "Reading SMART needs raw access to the device, and virtual disks have none. "
        "It is listed so that a go is not taken for a clean bill of health.",
    .remedy =
        "run smartctl -H on each disk; with --strict, waive this rule or turn it off in the policy",
};

Outcome probe_failed(const Context& c) {
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (const auto& probe = dir.facts.fsync; probe && probe->supported && !probe->error.empty()) {
      out.refuse(dir.facts.path, "a trial write as the service's user failed: " + probe->error);
    }
  }
  return out;
}

constexpr Rule probe_failed_rule{
    .id = "disk.probe-failed",
    .nodes = every_node,
    .needs = {Need::fsync},
    .check = probe_failed,
    .summary = "--probe could not write and fsync a file",
    .why = "A real write finds what no table shows, such as a quota.",
    .remedy = "remove the cause that the error names",
    .cause = Cause::disk_full,
    .log_lines = {"Disk quota exceeded"},
};

Outcome slow_fsync(const Context& c) {
  const auto limit_ms = c.node.zookeeper.fsync_warning_ms.value_or(c.thresholds().fsync_warn_ms);
  Outcome out;
  for (const auto& dir : c.dirs) {
    const auto& probe = dir.facts.fsync;
    if (!probe || !probe->error.empty()) continue;
    if (probe->slowest_us >= limit_ms * 1000) {
      out.warn(dir.facts.path,
               fmt::format("the slowest fsync took {:.1f} ms, and the threshold is {} ms",
                           static_cast<double>(probe->slowest_us) / 1000, limit_ms));
    }
  }
  return out;
}

constexpr Rule slow_fsync_rule{
    .id = "disk.slow-fsync",
    .nodes = every_node,
    .needs = {Need::fsync},
    .check = slow_fsync,
    .summary = "--probe found fsync slow",
    .why =
        "ZooKeeper and KRaft controllers wait for an fsync at each write, and drop out of their quorum when it stalls.",
    .remedy = "use a faster disk, or take other load off this one",
    .cause = Cause::slow_fsync,
    .log_lines = {"fsync-ing the write ahead log in"},
};

Outcome disk_replaced(const Context& c) {
  const auto& before = c.cluster.baseline_of(c.node)->facts;
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    const auto* was = same_dir(before, dir);
    if (was == nullptr || !was->space || !dir.space) continue;
    if (!was->probed.contains(Probe::mount) || !dir.probed.contains(Probe::mount)) continue;
    if (was->space->filesystem_id == dir.space->filesystem_id &&
        was->mount.volume_point == dir.mount.volume_point)
      continue;
    out.warn(dir.path,
             fmt::format("it was on {} at {}, and is on another filesystem now: {} at {}",
                         was->mount.source, was->mount.point, dir.mount.source, dir.mount.point));
  }
  return out;
}

constexpr Rule replaced_rule{
    .id = "disk.replaced",
    .nodes = every_node,
    .applies = has_baselines,
    .needs = {Need::baseline, Need::space},
    .draws_on = {Probe::mount, Probe::space},
    .check = disk_replaced,
    .summary = "another filesystem is under the same path",
    .why =
        "Device names can swap at boot. On xfs the id also changes when a disk only gets another number.",
    .remedy = "check that it is the intended disk",
};

}  // namespace

Rules disk_health_rules() {
  return {degraded_array_rule, smart_failing_rule, probe_failed_rule, slow_fsync_rule,
          replaced_rule};
}

}  // namespace preflight
