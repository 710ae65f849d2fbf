#include "harness.hpp"

namespace preflight::test {
namespace {

void move_metadata_dir(Case& c) {
  c.with_metadata_dir().facts.directories.back().kafka.metadata_bytes = 0;
}

}  // namespace

RuleTests layout_tests() {
  return {
      {"layout.duplicate-dir",
       Case(kraft_broker()),
       {Probe::presence},
       {refuses("are the same directory", [](Case& c) { c.dir(1).file_id = c.dir().file_id; }),
        refuses("is listed twice",
                [](Case& c) { c.set("log.dirs", "/data/a/kafka,/data/b/kafka,/data/a/kafka"); })}},
      {"layout.nested-dir",
       Case(kraft_broker()),
       {Probe::presence},
       {refuses("/data/b/kafka is inside this log directory",
                [](Case& c) { c.dir(1).real_path = "/data/a/kafka/b"; })}},
      {"layout.not-a-directory",
       Case(plain_directories()),
       {Probe::presence},
       {refuses("is not a directory", [](Case& c) { c.dir().presence = Presence::wrong_type; })}},
      {"layout.lock-held",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses("Process 4242 holds this lock", [](Case& c) { c.run(); }),
        refuses("A second server that uses this directory will exit",
                [](Case& c) { c = Case(controller()).release("3.4.0").run(); }),
        warns("would not notice", [](Case& c) { c = Case(controller()).release("3.3.2").run(); })}},
      {"layout.lock-unsupported",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses("does not support locks",
                [](Case& c) { c.content().lock = LockState::unsupported; }),
        refuses("cannot be opened", [](Case& c) { c.content().lock = LockState::unreadable; })}},
      {"layout.foreign-directory",
       Case(kraft_broker()).release("3.6.1").but([](Case& c) {
         c.content().stray_dirs.add("old-0.1-stray");
       }),
       {Probe::contents},
       {refuses("not named like a partition",
                [](Case& c) { c.content().foreign_dirs.add("/data/a/kafka/lost+found"); }),
        refuses("Kafka 3.6.0 does not know", [](Case& c) { c.release("3.6.0"); }),
        refuses("remote-log-index-cache",
                [](Case& c) { c.release("3.4.1").content().has_remote_index_cache = true; })}},
      {"layout.foreign-file",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses(
           "copy.log",
           [](Case& c) { c.content().foreign_files.add("/data/a/kafka/orders-0/copy.log"); })}},
      {"layout.duplicate-partition",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses("/data/a/kafka also holds it",
                [](Case& c) { c.content(1).topics = c.content().topics; }),
        refuses("its -future directory",
                [](Case& c) { c.content().future_replicas = {"orders-0"}; }),
        warns("its -future directory",
              [](Case& c) {
                c = Case(zookeeper_mode_broker());
                c.content().future_replicas = {"orders-0"};
              })}},
      {"layout.misplaced-metadata-log",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses("the config makes /data/a/kafka the metadata directory",
                [](Case& c) { c.content(1).metadata_log = c.content().metadata_log; })}},
      {"layout.malformed-checkpoint",
       Case(zookeeper_mode_broker()),
       {Probe::contents},
       {refuses("whole log directory offline",
                [](Case& c) { c.content().bad_checkpoints.add("checkpoint"); }),
        warns(
            "use 0 for every offset",
            [](Case& c) { c.release("3.1.0").content().discarded_checkpoints.add("checkpoint"); }),
        refuses("whole log directory offline",
                [](Case& c) {
                  c.release("3.0.2").content().discarded_checkpoints.add("checkpoint");
                })}},
      {"layout.malformed-partition-metadata",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses("offline, or exit",
                [](Case& c) { c.content().bad_topic_id_files.add("partition.metadata"); })}},
      {"layout.missing-topic-id",
       Case(kraft_broker()),
       {Probe::contents},
       {refuses(
            "set it aside",
            [](Case& c) { c.release("3.7.1").content().records_without_topic_id.add("orders-0"); }),
        refuses("empty partition has no partition.metadata",
                [](Case& c) { c.release("3.7.0").content().empty_without_topic_id.add("idle-0"); }),
        refuses("will not start",
                [](Case& c) {
                  c.release("3.7.0").content().records_without_topic_id.add("orders-0");
                })}},
      {"layout.cordon-outside-log-dirs",
       Case(running(kraft_broker()), operations::restart)
           .release("4.3.1")
           .set(cordon_key, "/data/b/kafka"),
       {Probe::metadata},
       {refuses("/data/b/kafka/, which is not in log.dirs. Kafka will exit",
                [](Case& c) { c.set(cordon_key, "/data/b/kafka/"); }),
        refuses("Kafka will exit", [](Case& c) { c.set(cordon_key, "*,/data/b/kafka"); }),
        refuses("ignore its dynamic settings",
                [](Case& c) { c.metadata().placement->cordons = {{1, {"/gone"}}}; }),
        refuses_irreversible("log.retention.ms",
                             [](Case& c) {
                               c.metadata().placement->cordons = {
                                   {1, {"/gone"}, {"log.retention.ms"}}};
                             }),
        doubts("whether the cordon was lifted since",
               [](Case& c) {
                 c = Case(kraft_broker()).release("4.3.1");
                 c.metadata().placement->cordons = {{1, {"/gone"}}};
               })}},
      {"layout.dir-dropped",
       Case(kraft_broker()).with_baseline(),
       {Probe::contents, baseline(), of_baseline(Probe::contents)},
       {refuses("held 1 partition that this broker has in no other directory",
                [](Case& c) { c.set("log.dirs", "/data/a/kafka").facts.directories.pop_back(); })}},
      {"layout.metadata-dir-moved",
       Case(kraft_broker()).with_baseline(),
       {Probe::contents, baseline(), of_baseline(Probe::contents)},
       {warns("The metadata log was in /data/a/kafka", [](Case& c) { move_metadata_dir(c); }),
        refuses("The metadata log was in /data/a/kafka",
                [](Case& c) { c = Case(controller()).with_baseline().but(move_metadata_dir); })}},
      {"layout.dir-emptied",
       Case(kraft_broker()).with_baseline(),
       {Probe::contents, baseline(), of_baseline(Probe::contents)},
       {refuses("This directory held 1 partition", [](Case& c) { c.wipe(1); }),
        warns("This directory held 1 partition",
              [](Case& c) { c.wipe(1).before(operations::format); }),
        warns("This directory held 1 partition", [](Case& c) { c.content(1).topics.clear(); }),
        refuses("This directory held 3 files",
                [](Case& c) { c = Case(zookeeper_server()).with_baseline().wipe(0); })}},
  };
}

}  // namespace preflight::test
