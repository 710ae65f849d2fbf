#include "harness.hpp"

namespace preflight::test {

RuleTests access_tests() {
  return {
      {"access.not-writable",
       Case(kraft_broker()),
       {Probe::access, Probe::service},
       {refuses("the server cannot use /data/a/kafka",
                [](Case& c) { c.dir().access.denied.add("/data/a/kafka/.lock"); }),
        warns("the server cannot use /data/b/kafka",
              [](Case& c) {
                c.dir(1).use = {};
                c.dir(1).access.denied.add("/data/b");
              })}},
      {"access.not-visible",
       Case(kraft_broker()),
       {Probe::access, Probe::logs},
       {doubts("may not look at /data/a", [](Case& c) { c.dir().access.hidden.add("/data/a"); }),
        doubts("it may not be read",
               [](Case& c) { c.dir().scan.barred.add("/data/a/kafka/orders-0"); })}},
      {"access.immutable",
       Case(kraft_broker()),
       {Probe::access},
       {refuses("not even root",
                [](Case& c) { c.dir().access.immutable.add("/data/a/kafka/.lock"); }),
        warns("not even root",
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
       {warns("any local user",
              [](Case& c) { c.dir().access.world_writable.add("/data/a/new"); })}},
      {"access.judged-as-root",
       Case(kraft_broker()).but([](Case& c) { c.facts.service.user = {"root"}; }),
       {Probe::service, Probe::access},
       {warns("nothing shows the service's user",
              [](Case& c) { c.facts.service.user_source = Source::caller; }),
        warns("root owns the node's identity file",
              [](Case& c) { c.facts.service.user_source = Source::files; })}},
  };
}

RuleTests limits_tests() {
  return {
      {"limits.open-files",
       Case(kraft_broker()),
       {Probe::service, Probe::contents},
       {refuses("fails while it loads them", [](Case& c) { c.content().segments = 200'000; }),
        warns("so does each connection", [](Case& c) { c.content().segments = 150'000; }),
        warns("100000 are advised", [](Case& c) { c.facts.service.limits.open_files = 4096; }),
        warns("an older JVM", [](Case& c) { c.facts.service.limits.open_files = 1'073'741'816; })}},
      {"limits.map-count",
       Case(kraft_broker()),
       {Probe::host, Probe::contents},
       {refuses("it is 150", [](Case& c) { c.facts.machine.max_map_count = 150; }),
        warns("as old segments are read", [](Case& c) { c.content().segments = 100'000; })}},
      {"limits.stop-timeout",
       Case(kraft_broker()),
       {Probe::service, Probe::contents},
       {warns("killed 29 s after a stop",
              [](Case& c) { c.facts.service.limits.stop_timeout_s = 29; })}},
  };
}

}  // namespace preflight::test
