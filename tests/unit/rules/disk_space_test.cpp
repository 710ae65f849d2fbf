#include "harness.hpp"

namespace preflight::test {
namespace {

void share_a_host_and_disk(Case& c) {
  c.peer().machine.boot_id = c.facts.machine.boot_id;
  c.peer().directories[0].disks = c.dir(1).disks;
}

/// The first directory lies in a thin pool and under a quota, each a tenth used.
Case with_allowances() {
  Case c(kraft_broker());
  c.dir().devices.pools = {{"the data space of thin pool vg-pool", 10 * gibibyte, 100 * gibibyte}};
  c.dir().devices.quotas = {{"the quota of the user kafka", 10'000, 100'000, false}};
  return c;
}

}  // namespace

RuleTests disk_tests() {
  return {
      {"disk.degraded-array",
       Case(plain_directories()),
       {Probe::mount, Probe::devices},
       {warns("md0 is degraded", [](Case& c) { c.dir().disks.degraded = {"md0 is degraded"}; }),
        warns("lost a path", [](Case& c) { c.dir().devices.lost = {"mpatha has lost a path"}; })}},
      {"disk.offline",
       Case(kraft_broker()),
       {Probe::devices},
       {refuses("sda is offline", [](Case& c) { c.dir().devices.offline = {"sda is offline"}; })}},
      {"disk.smart-failing",
       Case(kraft_broker()),
       {Probe::devices, {"root", [](Case& c) { c.dir().devices.health = Answer::no_rights; }}},
       {warns("sda is worn", [](Case& c) { c.dir().devices.failing = {"sda is worn"}; })}},
      {"disk.probe-failed",
       Case(kraft_broker()),
       {Probe::fsync},
       {refuses("failed: Disk quota exceeded",
                [](Case& c) { c.dir().fsync->error = "Disk quota exceeded"; })}},
      {"disk.slow-fsync",
       Case(zookeeper_server()),
       {Probe::fsync},
       {warns("the threshold is 1000 ms", [](Case& c) { c.dir().fsync->slowest_us = 1'000'000; }),
        warns("the threshold is 2 ms", [](Case& c) { c.set("fsync.warningthresholdms", "2"); })}},
      {"disk.replaced",
       Case(kraft_broker()).with_baseline(),
       {Probe::space, Probe::mount, baseline(), of_baseline(Probe::space)},
       {warns("now on another filesystem", [](Case& c) { c.dir().space->filesystem_id = "new"; }),
        warns("now on another filesystem", [](Case& c) { c.mount().volume_point = "/data"; })}},
      {"disk.shared-by-jbod",
       Case(kraft_broker()),
       {Probe::mount},
       {warns("shares sda with /data/a/kafka", [](Case& c) { c.dir(1).disks = c.dir().disks; })}},
      {"disk.uneven-fill",
       Case(kraft_broker()).fill(35),
       {Probe::space},
       {warns("is 45% full", [](Case& c) { c.fill(45); })}},
      {"disk.txn-log-shared",
       Case(zookeeper_server()),
       {Probe::mount},
       {warns("shares sda with the snapshots", [](Case& c) { c.dir(1).disks = c.dir().disks; }),
        warns("dataLogDir is not set",
              [](Case& c) { c.unset("dataLogDir").facts.directories.pop_back(); })}},
      {"disk.txn-log-beside-kafka",
       Case(zookeeper_server()).with(zookeeper_mode_broker()),
       {Probe::mount, Probe::host, of_peers(Probe::mount)},
       {warns("of Kafka node 1", [](Case& c) { share_a_host_and_disk(c); })}},
  };
}

RuleTests space_tests() {
  return {
      {"space.exhausted",
       Case(kraft_broker()).leave(32768),
       {Probe::space},
       {refuses("will fail at its first write", [](Case& c) { c.leave(32767); }),
        refuses("will fail at its first write", [](Case& c) { c.mount().type = "xfs"; }),
        refuses("no inodes left", [](Case& c) { c.dir().space->available_inodes = 1; })}},
      {"space.nearly-full",
       Case(kraft_broker()).fill(74),
       {Probe::space},
       {warns("75% of the filesystem is used", [](Case& c) { c.fill(75); }),
        warns("95% of the filesystem is used", [](Case& c) { c.fill(95); }),
        warns("89% of the filesystem is used",
              [](Case& c) { c.fill(89).before(operations::format); }),
        refuses("90% of the filesystem is used",
                [](Case& c) { c.fill(90).before(operations::format); }),
        warns("inodes are used", [](Case& c) { c.dir().space->available_inodes = 1000; })}},
      {"space.thin-pool-full",
       with_allowances(),
       {Probe::devices, {"root", [](Case& c) { c.dir().devices.mapper = Answer::no_rights; }}},
       {warns("90% of the data space", [](Case& c) { c.dir().devices.pools[0].used *= 9; }),
        refuses("90% of the data space",
                [](Case& c) { c.before(operations::format).dir().devices.pools[0].used *= 9; }),
        refuses("Nothing more can be written",
                [](Case& c) { c.dir().devices.pools[0].used *= 10; }),
        refuses("Nothing more can be written",
                [](Case& c) { c.dir().devices.pools[0].is_spent = true; })}},
      {"space.quota-reached",
       with_allowances(),
       {Probe::devices},
       {warns("80% of the quota", [](Case& c) { c.dir().devices.quotas[0].used *= 8; }),
        refuses("Nothing more can be written",
                [](Case& c) { c.dir().devices.quotas[0].used *= 10; })}},
      {"space.low-headroom",
       Case(kraft_broker()).leave(2 * gibibyte),
       {Probe::space},
       {warns("less than 2 segments", [](Case& c) { c.leave(2 * gibibyte - 1); }),
        warns("less than 2 preallocations",
              [](Case& c) {
                c = Case(zookeeper_server());
                c.dir(1).space->available_bytes = 100 * mebibyte;
              })}},
      {"space.retention-exceeds-disk",
       Case(kraft_broker()).set("log.retention.bytes", std::to_string(60 * gibibyte)),
       {Probe::space, Probe::contents},
       {warns("each of 2 partitions", [](Case& c) { c.content().topics[0].partitions = {0, 2}; })}},
  };
}

}  // namespace preflight::test
