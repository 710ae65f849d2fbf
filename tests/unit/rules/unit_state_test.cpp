#include "harness.hpp"

namespace preflight::test {
namespace {

std::vector<SandboxEntry>& sandbox(Case& c) { return c.facts.service.unit.value().sandbox; }

Case hardened() {
  Case c(kraft_broker());
  sandbox(c) = {{"/", Reach::read_only, "ProtectSystem=strict"},
                {"/tmp", Reach::scratch, "PrivateTmp=yes"},
                {"/data", Reach::writable, "ReadWritePaths=/data"}};
  return c;
}

void log_collections_to(Case& c, const std::string& path) {
  c.facts.service.paths = {{.path = path,
                            .named_by = "-Xlog",
                            .use = PathUse::rotate_file,
                            .harm = Harm::jvm_exits,
                            .real_path = path,
                            .state = PathState::usable}};
}

Case with_state() {
  Case c(kraft_broker());
  c.evidence.state = {.path = "/var/lib/kafka-preflight/kafka/state.json"};
  return c;
}

}  // namespace

RuleTests unit_tests() {
  return {
      {"unit.not-reloaded",
       Case(kraft_broker()),
       {Probe::paths},
       {warns("limits.conf",
              [](Case& c) { c.facts.service.unit->changed_file = "/limits.conf"; })}},
      {"unit.sandbox-blocks",
       hardened().but([](Case& c) { log_collections_to(c, "/tmp/gc.log"); }),
       {Probe::paths, Probe::presence},
       {refuses("makes this path read-only", [](Case& c) { sandbox(c).back().path = "/data/a"; }),
        refuses("deleted at each stop", [](Case& c) { c.dir().real_path = "/tmp/kafka-logs"; }),
        refuses("InaccessiblePaths=/data in kafka.service hides this path",
                [](Case& c) {
                  sandbox(c).back().path = "/data/a";
                  sandbox(c).push_back({"/data", Reach::hidden, "InaccessiblePaths=/data"});
                }),
        warns("a different directory at this path",
              [](Case& c) { sandbox(c).back().reach = Reach::elsewhere; }),
        refuses("The JVM will not start",
                [](Case& c) { log_collections_to(c, "/var/log/kafka/gc.log"); })}},
  };
}

RuleTests state_tests() {
  return {
      {"state.unusable",
       with_state(),
       {Probe::mount},
       {doubts("not compared", [](Case& c) { c.evidence.state->read_error = "it is no JSON"; }),
        warns("not saved", [](Case& c) { c.evidence.state->write_error = "Permission denied"; }),
        warns("on the same volume", [](Case& c) { c.evidence.state->path = "/data/b/state"; })}},
  };
}

}  // namespace preflight::test
