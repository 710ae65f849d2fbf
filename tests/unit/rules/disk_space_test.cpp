#include "harness.hpp"

namespace preflight::test {
namespace {

void share_a_host_and_disk(Case& c) {
  c.peer().machine.boot_id = c.facts.machine.boot_id;
  c.peer().directories[0].disks = c.dir(1).disks;
}

}  // namespace

RuleTests disk_tests() {
  return {
      {"disk.degraded-array",
       Case(plain_directories()),
       {Probe::mount},
       {warns("md0 is degraded", [](Case& c) { c.dir().disks.degraded = {"md0 is degraded"}; })}},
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
       {warns("on another filesystem now", [](Case& c) { c.dir().space->filesystem_id = "new"; }),
        warns("on another filesystem now", [](Case& c) { c.mount().volume_point = "/data"; })}},
      {"disk.shared-by-jbod",
       Case(kraft_broker()),
       {Probe::mount},
       {warns("shares sda with /data/a/kafka", [](Case& c) { c.dir(1).disks = c.dir().disks; })}},
      {"disk.uneven-fill",
       Case(kraft_broker()).fill(35),
       {Probe::space},
       {warns("it is 45% full", [](Case& c) { c.fill(45); })}},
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
       {refuses("fails at its first write", [](Case& c) { c.leave(32767); }),
        refuses("fails at its first write", [](Case& c) { c.mount().type = "xfs"; }),
        refuses("no inodes are left", [](Case& c) { c.dir().space->available_inodes = 1; })}},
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
