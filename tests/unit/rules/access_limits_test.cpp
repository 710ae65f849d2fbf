#include "harness.hpp"

namespace preflight::test {

namespace {

NeededPath& key_store(Case& c) { return c.facts.service.paths.at(0); }

Case with_key_store() {
  Case c(kraft_broker());
  const std::string path = "/etc/kafka/ssl/broker.jks";
  c.facts.service.paths = {{.path = path,
                            .named_by = "ssl.keystore.location",
                            .real_path = path,
                            .state = PathState::usable,
                            .obstacle = path}};
  return c;
}

}  // namespace

RuleTests access_tests() {
  return {
      {"access.not-writable",
       Case(kraft_broker()),
       {Probe::access, Probe::service},
       {refuses("The server cannot use /data/a/kafka",
                [](Case& c) { c.dir().access.denied.add("/data/a/kafka/.lock"); }),
        warns("The server cannot use /data/b/kafka",
              [](Case& c) {
                c.dir(1).use = {};
                c.dir(1).access.denied.add("/data/b");
              })}},
      {"access.path-unusable",
       with_key_store(),
       {Probe::paths,
        Probe::service,
        {"the right to try it", [](Case& c) { key_store(c).state = PathState::not_seen; }},
        {"the JVM's options", [](Case& c) { c.facts.service.paths_include_java = false; }}},
       {refuses("This path does not exist",
                [](Case& c) { key_store(c).state = PathState::missing; }),
        refuses("kafka has no permission to read",
                [](Case& c) { key_store(c).state = PathState::denied; }),
        refuses("kafka has no permission to enter",
                [](Case& c) {
                  key_store(c).state = PathState::denied;
                  key_store(c).obstacle = "/etc/kafka/ssl";
                }),
        warns("The server may start",
              [](Case& c) {
                key_store(c).state = PathState::missing;
                key_store(c).harm = Harm::connections_fail;
              }),
        warns("ExecStartPre=",
              [](Case& c) {
                key_store(c).state = PathState::missing;
                c.facts.service.unit->prepares = true;
              })}},
      {"access.not-visible",
       Case(kraft_broker()),
       {Probe::access, Probe::logs},
       {doubts("no permission to look at /data/a",
               [](Case& c) { c.dir().access.hidden.add("/data/a"); }),
        doubts("no permission to read this path",
               [](Case& c) { c.dir().scan.barred.add("/data/a/kafka/orders-0"); })}},
      {"access.immutable",
       Case(kraft_broker()),
       {Probe::access},
       {refuses("even for root",
                [](Case& c) { c.dir().access.immutable.add("/data/a/kafka/.lock"); }),
        warns("even for root",
              [](Case& c) {
                c.dir(1).use = {};
                c.dir(1).access.immutable.add("/data/b/kafka");
              })}},
      {"access.wrong-user",
       Case(kraft_broker()).but([](Case& c) { c.request.command_user = c.facts.service.user; }),
       {Probe::service},
       {refuses("would run as root", [](Case& c) { c.request.command_user = Account{"root"}; })}},
      {"access.world-writable",
       Case(plain_directories()),
       {Probe::access},
       {warns("Any user on this host",
              [](Case& c) { c.dir().access.world_writable.add("/data/a/new"); })}},
      {"access.judged-as-root",
       Case(kraft_broker()).but([](Case& c) { c.facts.service.user = {"root"}; }),
       {Probe::service, Probe::access},
       {warns("The service's user could not be found",
              [](Case& c) { c.facts.service.user_source = Source::caller; }),
        warns("Root owns the node's identity file",
              [](Case& c) { c.facts.service.user_source = Source::files; })}},
  };
}

RuleTests limits_tests() {
  return {
      {"limits.open-files",
       Case(kraft_broker()),
       {Probe::service, Probe::contents},
       {refuses("will fail while it loads them", [](Case& c) { c.content().segments = 200'000; }),
        warns("every connection needs an open file",
              [](Case& c) { c.content().segments = 150'000; }),
        warns("100000 are recommended", [](Case& c) { c.facts.service.limits.open_files = 4096; }),
        warns("an older JVM", [](Case& c) { c.facts.service.limits.open_files = 1'073'741'816; })}},
      {"limits.map-count",
       Case(kraft_broker()),
       {Probe::host, Probe::contents},
       {refuses("vm.max_map_count is 150", [](Case& c) { c.facts.machine.max_map_count = 150; }),
        warns("as old segments are read", [](Case& c) { c.content().segments = 100'000; })}},
      {"limits.stop-timeout",
       Case(kraft_broker()),
       {Probe::service, Probe::contents},
       {warns("has not stopped after 29 s",
              [](Case& c) { c.facts.service.limits.stop_timeout_s = 29; })}},
  };
}

}  // namespace preflight::test
