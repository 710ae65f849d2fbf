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
       {refuses("will crash at every start", [](Case& c) { c.meta_version(1); }),
        refuses("once a rollback removes zookeeper.metadata.migration.enable=true",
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
        doubts("Nothing on this node shows", [](Case& c) { c = formatting(kraft_broker()); })}},
      {"meta.version-unsupported",
       Case(kraft_broker()).release("3.3.2"),
       {Probe::identity},
       {refuses("version 0. Kafka 3.3.2 cannot read", [](Case& c) { c.meta_version(0); })}},
      {"meta.inconsistent",
       Case(zookeeper_mode_broker()).release("3.6.2").stamp("directory.id", foreign_id),
       {Probe::identity},
       {refuses("exit unless these files are the same",
                [](Case& c) { c.meta(1).erase("cluster.id"); }),
        refuses("exit unless these files are the same",
                [](Case& c) { c.content(1).meta.other_keys = "digest"; })}},
      {"meta.unreadable",
       Case(kraft_broker()),
       {Probe::identity, Probe::presence},
       {refuses("cannot be read. Kafka will not start",
                [](Case& c) { c.content().meta = {.presence = Presence::unreadable}; }),
        refuses("will take this log directory offline",
                [](Case& c) { c.dir(1).presence = Presence::unreadable; }),
        doubts("/data/a/kafka",
               [](Case& c) { c.before(operations::verify).dir().presence = Presence::missing; })}},
      {"meta.invalid",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("knows only 0 and 1. Kafka will not start",
                [](Case& c) { c.meta()["version"] = "2"; }),
        refuses("not a number. Kafka will take this log directory offline",
                [](Case& c) { c.meta(1)["node.id"] = "one"; }),
        refuses("not a number. Kafka will not start",
                [](Case& c) { c.release("3.6.2").meta(1)["node.id"] = "one"; }),
        warns("The controller will ignore this directory",
              [](Case& c) {
                c.dir(1).use = {};
                c.meta(1)["directory.id"] = "short";
              })}},
      {"meta.missing-id",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("with no cluster.id", [](Case& c) { c.meta().erase("cluster.id"); }),
        refuses("only if the file also has a valid version=1 line",
                [](Case& c) { c.meta().erase("version"); })}},
      {"meta.cluster-id-mismatch",
       Case(kraft_broker()).given_cluster_id(),
       {Probe::identity, given_cluster_id()},
       {refuses("but the id of the cluster is", [](Case& c) { c.stamp("cluster.id", foreign_id); }),
        refuses("this node's other storage has",
                [](Case& c) {
                  c.request.cluster_id.reset();
                  c.meta(1)["cluster.id"] = foreign_id;
                })}},
      {"meta.node-id-mismatch",
       Case(zookeeper_mode_broker()),
       {Probe::identity},
       {refuses("node 2, but the config says that this is node 1",
                [](Case& c) { c.stamp("broker.id", "2"); }),
        refuses("another directory says that this is node 1",
                [](Case& c) { c.unset("broker.id").meta(1)["broker.id"] = "2"; })}},
      {"meta.duplicate-directory-id",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("and /data/a/kafka both have", [](Case& c) { c.meta(1) = c.meta(); })}},
      {"meta.reserved-directory-id",
       Case(kraft_broker()),
       {Probe::identity},
       {refuses("is reserved",
                [](Case& c) { c.meta()["directory.id"] = "AAAAAAAAAAAAAAAAAAAAAQ"; })}},
      {"meta.identity-changed",
       Case(kraft_broker()).with_baseline(),
       {Probe::identity, baseline(), of_baseline(Probe::identity)},
       {refuses("The node id was 1 in the baseline, but it is 2",
                [](Case& c) { c.set("node.id", "2"); }),
        refuses("The cluster id was", [](Case& c) { c.stamp("cluster.id", foreign_id); }),
        refuses("The directory id was", [](Case& c) { c.meta(1)["directory.id"] = foreign_id; }),
        refuses("The node id was zk1 in the baseline, but it is zk2",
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
       {refuses("1 partition but no meta.properties. Kafka will exit",
                [](Case& c) { lose_meta_file(c); }),
        refuses("A format would assign this data",
                [](Case& c) { c.before(operations::format).but(lose_meta_file); }),
        warns("Kafka will use this data",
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
       {refuses("already formatted", [](Case& c) { c.facts = kraft_broker(); }),
        refuses("The Apache image formats without --ignore-formatted",
                [](Case& c) {
                  c.facts = kraft_broker();
                  c.wipe(1).facts.config.image = {.name = "Apache", .is_entered = true};
                })}},
      {"meta.cluster-id-invalid",
       formatting(kraft_broker()),
       {given_cluster_id()},
       {refuses("store it without a check",
                [](Case& c) { c.given_cluster_id("production").release("3.7.0"); }),
        refuses("kafka-storage format will fail",
                [](Case& c) { c.given_cluster_id("production").release("3.6.2"); })}},
      {"meta.format-flags",
       formatting(controller())
           .unset("controller.quorum.voters")
           .given_format_flags({"standalone"}),
       {format_command()},
       {refuses("has no --cluster-id", [](Case& c) { c.request.cluster_id.reset(); }),
        refuses("only one of",
                [](Case& c) { c.given_format_flags({"standalone", "no-initial-controllers"}); }),
        refuses("none before Kafka 3.9", [](Case& c) { c.release("3.8.1"); }),
        refuses("only for a controller", [](Case& c) { c.facts = blank(kraft_broker()); }),
        refuses("without controller.quorum.voters needs",
                [](Case& c) { c.given_format_flags({}); }),
        refuses("will fail, because the command creates a dynamic quorum",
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
        refuses("will elect itself without the other voters",
                [](Case& c) {
                  c.facts = blank(controller());
                  c.release("4.0.0");
                }),
        warns("will ignore that list",
              [](Case& c) {
                c.facts = blank(combined_node());
                c.release("3.9.1");
              })}},
      {"meta.edit-on-controller",
       converting(),
       {Probe::config, Probe::identity},
       {refuses("This node is a controller", [](Case& c) { c.facts = combined_node(); })}},
      {"meta.edit-while-running",
       converting(),
       {Probe::contents},
       {refuses("This broker is running", [](Case& c) { c.facts.service.pid = 4242; }),
        refuses("This broker is running", [](Case& c) { c.content().lock = LockState::held; })}},
      {"meta.edit-as-wrong-user",
       converting(),
       {Probe::service},
       {refuses("written as root", [](Case& c) { c.facts.service.user = {"root"}; }),
        refuses("neither root nor kafka",
                [](Case& c) { c.facts.service.can_become_user = false; })}},
      {"meta.edit-in-doubt",
       converting(),
       {Probe::identity},
       {refuses("No directory has a meta.properties", [](Case& c) { c.wipe(0).wipe(1); }),
        refuses("The node id is not known",
                [](Case& c) { c.wipe(0).wipe(1).unset("node.id").before(operations::meta_init); }),
        refuses("The cluster id is not known",
                [](Case& c) { c.wipe(0).wipe(1).before(operations::meta_init); }),
        refuses("is missing from this file", [](Case& c) { c.meta(1).erase("node.id"); })}},
      {"meta.edit-breaks-start",
       converting().release("3.4.0"),
       {Probe::config, Probe::identity},
       {refuses("cannot start with version 0", [](Case& c) { c.release("3.3.2"); }),
        refuses("cannot start with version 1",
                [](Case& c) {
                  c.facts = zookeeper_mode_broker();
                  c.request.meta_version = 1;
                })}},
  };
}

}  // namespace preflight::test
