#include "harness.hpp"

namespace preflight::test {
namespace {

void unmount(Case& c) { c.mount().point = c.mount().volume_point = "/"; }

void fail_at(Case& c, const std::string& path) {
  c.dir().io_faults = {1, {{.path = path, .error = "Input/output error"}}};
}

}  // namespace

RuleTests mount_tests() {
  return {
      {"mount.unresponsive",
       Case(kraft_broker()),
       {},
       {doubts("(no answer). Nothing is known",
               [](Case& c) {
                 c.facts.failures = {{"/data/a/kafka", ProbeFailure::Kind::silent, "no answer"}};
               })}},
      {"mount.not-mounted",
       Case(kraft_broker()),
       {Probe::mount, Probe::host},
       {refuses_irreversible("/etc/fstab declares a volume at /data/a",
                             [](Case& c) { unmount(c); }),
        refuses("that volume is not mounted",
                [](Case& c) { c.but(unmount).dir().access.denied.add("/data/a"); }),
        refuses_irreversible("/etc/fstab declares a volume at /data/a",
                             [](Case& c) { c.mount().volume_point = "/"; }),
        refuses_irreversible("The policy expects xfs",
                             [](Case& c) { c.request.policy.mounts = {{"/data/a", "xfs"}}; })}},
      {"mount.failed",
       Case(kraft_broker()),
       {Probe::presence, Probe::mount},
       {refuses("cannot use this directory", [](Case& c) { fail_at(c, "/data/a/kafka/orders-0"); }),
        warns("cannot use this directory",
              [](Case& c) { fail_at(c.before(operations::stop), "/data/a/kafka/orders-0"); }),
        refuses("has shut down", [](Case& c) { c.mount().options.emplace_back("shutdown"); }),
        warns("That path is not in the config", [](Case& c) { fail_at(c, "/data/c"); }),
        doubts("That path is not in the config",
               [](Case& c) {
                 fail_at(c, "/data/c");
                 c.mount().io_error = true;
               })}},
      {"mount.host-failed",
       Case(kraft_broker()),
       {},
       {doubts("/etc/fstab",
               [](Case& c) {
                 c.facts.io_faults = {1, {{.path = "/etc/fstab", .error = "Input/output error"}}};
               })}},
      {"mount.read-only",
       Case(kraft_broker()),
       {Probe::mount},
       {refuses("is mounted read-only", [](Case& c) { c.mount().read_only = true; }),
        refuses("is mounted read-only", [](Case& c) { c.mount().options = {"ro"}; }),
        refuses("after a filesystem error",
                [](Case& c) { c.mount().options = {"emergency_ro"}; })}},
      {"mount.filesystem-errors",
       Case(kraft_broker()),
       {Probe::mount},
       {warns("has recorded 3 errors", [](Case& c) { c.mount().recorded_errors = 3; })}},
      {"mount.io-errors",
       Case(kraft_broker()),
       {Probe::mount, Probe::host},
       {warns("such as \"medium error\"",
              [](Case& c) { c.mount().kernel_errors.add("sda", "medium error"); })}},
      {"mount.unsafe-option",
       Case(kraft_broker()),
       {Probe::mount},
       {warns("mounted with nobarrier",
              [](Case& c) { c.mount().options.emplace_back("nobarrier"); })}},
      {"mount.slow-option",
       Case(kraft_broker()),
       {Probe::mount},
       {warns("mounted with sync", [](Case& c) { c.mount().options.emplace_back("sync"); }),
        warns("strict atime", [](Case& c) { c.mount().options = {"rw"}; })}},
      {"mount.network-filesystem",
       Case(plain_directories()),
       {Probe::mount},
       {warns("of type nfs4", [](Case& c) { c.mount().type = "nfs4"; }),
        warns("of type fuse.s3fs", [](Case& c) { c.mount().type = "fuse.s3fs"; })}},
      {"mount.volatile",
       Case(kraft_broker()),
       {Probe::mount},
       {warns("the next reboot", [](Case& c) { c.mount().type = "tmpfs"; }),
        warns("when the container is replaced", [](Case& c) { c.mount().type = "overlay"; }),
        warns("an anonymous volume", [](Case& c) { c.mount().ephemeral = true; }),
        warns("is under /tmp",
              [](Case& c) { c.but(unmount).dir().real_path = "/tmp/kafka-logs"; })}},
      {"mount.not-persistent",
       Case(kraft_broker()),
       {Probe::mount, Probe::host},
       {warns("will mount /data/a at the next boot", [](Case& c) { c.mount().declared.clear(); }),
        warns("will mount /data/a at the next boot",
              [](Case& c) { c.mount().declared[0].at_boot = false; }),
        warns("no such device",
              [](Case& c) { c.mount().declared[0].missing_device = "UUID=1234"; })}},
      {"mount.not-awaited",
       Case(kraft_broker()).but([](Case& c) {
         c.mount().declared[0].is_optional = true;
         c.facts.service.unit->awaited = {"/data/a/kafka"};
       }),
       {Probe::paths, Probe::mount, Probe::host},
       {warns("does not wait for it", [](Case& c) { c.facts.service.unit->awaited = {"/data"}; })}},
  };
}

}  // namespace preflight::test
