#include "harness.hpp"

namespace preflight::test {
namespace {

Case formatting(Facts facts) {
  return Case(blank(std::move(facts)), operations::format).given_cluster_id();
}

/// From version 1 to version 0.
Case converting() { return Case(kraft_broker(), operations::meta_convert); }

void lose_meta_file(Case& c) { c.content(1).meta = {}; }

void leave_data_beside(Case& c) {
  const auto old = kraft_broker().directories[0].kafka.meta;
  c.content().neighbours = {{"/data/a/old", old}};
}

}  // namespace

RuleTests meta_tests() {
  return {
      {"meta.version-blocks-rollback",
       Case(zookeeper_mode_broker()),
       {Probe::identity},
       {refuses("crashes on it at every start", [](Case& c) { c.meta_version(1); }),
        refuses("once a rollback removes the migration flag",
                [](Case& c) { c = Case(migrating_broker()).meta_version(1); }),
        refuses("crash on the second",
                [](Case& c) { c = Case(kraft_broker(), operations::rollback).release("3.7.0"); }),
        refuses("crash on the first",
                [](Case& c) { c = Case(kraft_broker(), operations::rollback).release("3.6.2"); }),
        warns("version=1",
              [](Case& c) {
                c = Case(kraft_broker());
                c.metadata().migration = MigrationState::dual_write;
              }),
        refuses("in phase dual-write",
                [](Case& c) { c = formatting(kraft_broker()).given_phase(Phase::dual_write); }),
        doubts("nothing here shows", [](Case& c) { c = formatting(kraft_broker()); })}},
      {"meta.version-unsupported",
       Case(kraft_broker()).release("3.3.2"),
       {Probe::identity},
       {refuses("version 0: Kafka 3.3.2 exits", [](Case& c) { c.meta_version(0); })}},
      {"meta.inconsistent",
       Case(zookeeper_mode_broker()).release("3.6.2").stamp("directory.id", foreign_id),
       {Probe::identity},
       {refuses("exits unless all are alike", [](Case& c) { c.meta(1).erase("cluster.id"); }),
        refuses("exits unless all are alike",
                [](Case& c) { c.content(1).meta.other_keys = "digest"; })}},
      {"meta.unreadable",
       Case(kraft_broker()),
       {Probe::identity, Probe::presence},
       {refuses("Kafka does not start",
                [](Case& c) { c.content().meta = {.presence = Presence::unreadable}; }),
        refuses("takes the directory offline",
                [](Case& c) { c.dir(1).presence = Presence::unreadable; }),
        doubts("/data/a/kafka",
               [](Case& c) { c.before(operations::verify).dir().presence = Presence::missing; })}},
      {"meta.invalid",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("knows only 0 and 1: Kafka does not start",
                [](Case& c) { c.meta()["version"] = "2"; }),
        refuses("not a number: Kafka takes the directory offline",
                [](Case& c) { c.meta(1)["node.id"] = "one"; }),
        refuses("not a number: Kafka does not start",
                [](Case& c) { c.release("3.6.2").meta(1)["node.id"] = "one"; }),
        warns("the controller ignores the directory",
              [](Case& c) {
                c.dir(1).use = {};
                c.meta(1)["directory.id"] = "short";
              })}},
      {"meta.missing-id",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("with no cluster.id", [](Case& c) { c.meta().erase("cluster.id"); }),
        refuses("only after a clean version=1 line", [](Case& c) { c.meta().erase("version"); })}},
      {"meta.cluster-id-mismatch",
       Case(kraft_broker()).given_cluster_id(),
       {Probe::identity, given_cluster_id()},
       {refuses("but the cluster is", [](Case& c) { c.stamp("cluster.id", foreign_id); }),
        refuses("this node's other storage says",
                [](Case& c) {
                  c.request.cluster_id.reset();
                  c.meta(1)["cluster.id"] = foreign_id;
                })}},
      {"meta.node-id-mismatch",
       Case(zookeeper_mode_broker()),
       {Probe::identity},
       {refuses("node 2, but the config says 1", [](Case& c) { c.stamp("broker.id", "2"); }),
        refuses("another directory says 1",
                [](Case& c) { c.unset("broker.id").meta(1)["broker.id"] = "2"; })}},
      {"meta.duplicate-directory-id",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("is also that of /data/a/kafka", [](Case& c) { c.meta(1) = c.meta(); })}},
      {"meta.reserved-directory-id",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("is reserved",
                [](Case& c) { c.meta()["directory.id"] = "AAAAAAAAAAAAAAAAAAAAAQ"; })}},
      {"meta.identity-changed",
       Case(kraft_broker()).with_baseline(),
       {Probe::identity, baseline(), of_baseline(Probe::identity)},
       {refuses("the node id was 1, and is 2", [](Case& c) { c.set("node.id", "2"); }),
        refuses("the cluster id was", [](Case& c) { c.stamp("cluster.id", foreign_id); }),
        refuses("the directory id was", [](Case& c) { c.meta(1)["directory.id"] = foreign_id; }),
        refuses("the node id was zk1, and is zk2",
                [](Case& c) {
                  c = Case(zookeeper_server()).with_baseline();
                  c.database().myid.value = 2;
                })}},
      {"meta.unformatted",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("never formats itself", [](Case& c) { c.wipe(1); })}},
      {"meta.orphaned-data",
       Case(kraft_broker()),
       {Probe::identity, Probe::contents},
       {refuses("1 partition but no meta.properties: Kafka exits",
                [](Case& c) { lose_meta_file(c); }),
        refuses("format would claim them",
                [](Case& c) { c.before(operations::format).but(lose_meta_file); }),
        warns("Kafka will claim them",
              [](Case& c) { c = Case(zookeeper_mode_broker()).but(lose_meta_file); }),
        refuses("would take a new id",
                [](Case& c) {
                  c = Case(zookeeper_mode_broker()).unset("broker.id").wipe(0).but(lose_meta_file);
                })}},
      {"meta.data-elsewhere",
       formatting(kraft_broker()),
       {Probe::identity, Probe::contents},
       {refuses("/data/a/old holds the data of node 1", [](Case& c) { leave_data_beside(c); }),
        warns("of another cluster",
              [](Case& c) { c.given_cluster_id(foreign_id).but(leave_data_beside); })}},
      {"meta.format-needs-kraft",
       formatting(kraft_broker()),
       {Probe::config},
       {refuses("process.roles is not set",
                [](Case& c) { c = formatting(zookeeper_mode_broker()); })}},
      {"meta.already-formatted",
       formatting(kraft_broker()),
       {Probe::identity},
       {refuses("already formatted", [](Case& c) { c.facts = kraft_broker(); })}},
      {"meta.cluster-id-invalid",
       formatting(kraft_broker()),
       {given_cluster_id()},
       {refuses("stores it unchecked",
                [](Case& c) { c.given_cluster_id("production").release("3.7.0"); }),
        refuses("kafka-storage format exits",
                [](Case& c) { c.given_cluster_id("production").release("3.6.2"); })}},
      {"meta.format-flags",
       formatting(controller())
           .unset("controller.quorum.voters")
           .given_format_flags({"standalone"}),
       {format_command()},
       {refuses("it has no --cluster-id", [](Case& c) { c.request.cluster_id.reset(); }),
        refuses("only one of",
                [](Case& c) { c.given_format_flags({"standalone", "no-initial-controllers"}); }),
        refuses("none before 3.9", [](Case& c) { c.release("3.8.1"); }),
        refuses("only for a controller", [](Case& c) { c.facts = blank(kraft_broker()); }),
        refuses("no static voters needs", [](Case& c) { c.given_format_flags({}); }),
        refuses("is set: kafka-storage format exits",
                [](Case& c) { c.facts = blank(controller()); }),
        refuses("has no metadata.version 4.0-IV3",
                [](Case& c) { c.request.format_flags->emplace("release-version", "4.0"); }),
        refuses("has no group.version 0",
                [](Case& c) { c.request.format_flags->emplace("feature", "group.version=0"); }),
        refuses("needs kraft.version 1",
                [](Case& c) { c.request.format_flags->emplace("feature", "kraft.version=0"); }),
        refuses("id@host:port:directory-id",
                [](Case& c) {
                  c.request.format_flags = Settings{{"initial-controllers", "100@a:9093"}};
                }),
        refuses("it has no flag",
                [](Case& c) { c.request.format_flags->emplace(flags_fault, "it has no flag"); }),
        refuses("will elect itself alone",
                [](Case& c) {
                  c.facts = blank(controller());
                  c.release("4.0.0");
                }),
        warns("that list will be ignored",
              [](Case& c) {
                c.facts = blank(combined_node());
                c.release("3.9.1");
              })}},
      {"meta.edit-on-controller",
       converting(),
       {Probe::config, Probe::identity},
       {refuses("this node is a controller", [](Case& c) { c.facts = combined_node(); })}},
      {"meta.edit-while-running",
       converting(),
       {Probe::contents},
       {refuses("the broker is running", [](Case& c) { c.facts.service.pid = 4242; }),
        refuses("the broker is running", [](Case& c) { c.content().lock = LockState::held; })}},
      {"meta.edit-as-wrong-user",
       converting(),
       {Probe::service},
       {refuses("written as root", [](Case& c) { c.facts.service.user = {"root"}; }),
        refuses("neither root nor kafka",
                [](Case& c) { c.facts.service.can_become_user = false; })}},
      {"meta.edit-in-doubt",
       converting(),
       {Probe::identity},
       {refuses("no directory has a meta.properties", [](Case& c) { c.wipe(0).wipe(1); }),
        refuses("gives the node's id",
                [](Case& c) { c.wipe(0).wipe(1).unset("node.id").before(operations::meta_init); }),
        refuses("gives the cluster's id",
                [](Case& c) { c.wipe(0).wipe(1).before(operations::meta_init); }),
        refuses("it lacks an id", [](Case& c) { c.meta(1).erase("node.id"); })}},
      {"meta.edit-breaks-start",
       converting().release("3.4.0"),
       {Probe::config, Probe::identity},
       {refuses("cannot run on version 0", [](Case& c) { c.release("3.3.2"); }),
        refuses("cannot run on version 1",
                [](Case& c) {
                  c.facts = zookeeper_mode_broker();
                  c.request.meta_version = 1;
                })}},
  };
}

}  // namespace preflight::test
