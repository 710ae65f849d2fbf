#include "harness.hpp"

namespace preflight::test {
namespace {

Case among_voters(Facts facts, const Operation& operation) {
  return Case(std::move(facts), operation)
      .with(running(controller(101)))
      .with(running(controller(102)));
}

Case restarting_a_voter() { return among_voters(running(controller()), operations::restart); }

Case formatting_a_voter() { return among_voters(blank(controller()), operations::format); }

std::string directory_id_of(const Facts& node) {
  return node.directories.at(0).kafka.meta.values.at("directory.id");
}

void go_back(Facts& node) {
  node.metadata->end_offset -= 100;
  node.metadata->last_record_at_ms -= minute_ms;
}

void elect_in_epoch_9(Case& c) { c.peer().metadata->quorum_state = {.leader = 100, .epoch = 9}; }

void record_dynamic_quorum(Case& c) { c.metadata().voters = {{100, c.meta()["directory.id"]}}; }

void found_alone(Case& c) {
  auto& log = c.stamp("directory.id", foreign_id).metadata();
  log.voters = log.first_voters = {{100, foreign_id}};
  log.end_offset = 0;
}

}  // namespace

RuleTests quorum_tests() {
  return {
      {"quorum.unproven-format",
       formatting_a_voter(),
       {Probe::identity},
       {doubts("This blank voter may replace one", [](Case& c) { c.alone(); }),
        doubts("This blank voter may replace one", [](Case& c) { c.evidence.peers.pop_back(); }),
        doubts("This blank voter may replace one",
               [](Case& c) { c = Case(blank(zookeeper_server()), operations::format); })}},
      {"quorum.no-majority",
       restarting_a_voter(),
       {peers(), of_peers(Probe::metadata)},
       {refuses("101 is not running", [](Case& c) { c.peer() = controller(101); }),
        refuses("101 is behind",
                [](Case& c) { c.peer().metadata->last_record_at_ms -= minute_ms; }),
        refuses("101 is behind", [](Case& c) { c.peer() = just_started(controller(101)); }),
        refuses("zk2 is behind",
                [](Case& c) {
                  c = Case(running(zookeeper_server()), operations::restart)
                          .with(just_started(zookeeper_server(2)))
                          .with(running(zookeeper_server(3)));
                }),
        refuses("101 has a damaged log",
                [](Case& c) {
                  c.peer().directories[0].scan.add(
                      {.store = Store::metadata_log, .effect = Effect::fails});
                }),
        refuses("none can lead",
                [](Case& c) {
                  for (auto& voter : c.evidence.peers) {
                    voter.config.values.erase("controller.quorum.voters");
                    voter.metadata->quorum_state->voters.clear();
                  }
                }),
        refuses("102 is gone",
                [](Case& c) {
                  c.evidence.peers.pop_back();
                  c.evidence.absent = {"102"};
                }),
        refuses("101 is not running",
                [](Case& c) {
                  c = formatting_a_voter();
                  c.peer() = blank(controller(101));
                }),
        refuses("is only an observer",
                [](Case& c) {
                  for (auto* node : {&c.facts, &c.peer(0), &c.peer(1)}) {
                    node->metadata->voters = {{100, c.meta()["directory.id"]},
                                              {101, foreign_id},
                                              {102, directory_id_of(c.peer(1))}};
                  }
                }),
        refuses("zk2 is caught up; zk3 is caught up",
                [](Case& c) {
                  c = Case(running(zookeeper_server()), operations::stop)
                          .with(running(zookeeper_server(2)))
                          .with(running(zookeeper_server(3)));
                  c.set("group.1", "1:2:3").set("weight.1", "3");
                }),
        refuses("zk2 is caught up; zk3 is not running",
                [](Case& c) {
                  c = Case(running(zookeeper_server()), operations::stop)
                          .with(running(zookeeper_server(2)))
                          .with(zookeeper_server(3));
                  auto& newest = *c.facts.zookeeper;
                  newest.last_zxid = (newest.last_zxid | UINT32_MAX) + 1;
                  newest.last_transaction_at_ms = 0;
                }),
        refuses("zk2 is not running",
                [](Case& c) {
                  c = Case(zookeeper_server(), operations::stop).with(zookeeper_server(2));
                })}},
      {"quorum.not-new",
       Case(blank(controller()), operations::format)
           .given_new_cluster()
           .with(blank(controller(101))),
       {Probe::identity, of_peers(Probe::metadata)},
       {refuses("--new-cluster is for a new quorum", [](Case& c) { c.peer() = controller(101); }),
        refuses("This controller has run before",
                [](Case& c) {
                  c.request.new_cluster = false;
                  c.given_format_flags({"initial-controllers"}).peer() = controller(101);
                  c.peer().metadata->controllers = {100, 101};
                }),
        refuses("--standalone is for a new quorum",
                [](Case& c) { c.given_format_flags({"standalone"}).peer() = controller(101); })}},
      {"quorum.unfinished-change",
       restarting_a_voter().with_dynamic_quorum(),
       {Probe::config},
       {warns("still has the directory.id of the old disk",
              [](Case& c) {
                c.peer().directories[0].kafka.meta.values["directory.id"] = foreign_id;
              }),
        warns("runs as an observer", [](Case& c) { c.with(running(controller(103))); })}},
      {"quorum.second-founder",
       among_voters(controller(), operations::start).with_dynamic_quorum(),
       {Probe::metadata, Probe::identity},
       {refuses("formatted with --standalone", found_alone),
        refuses("formatted with --standalone",
                [](Case& c) {
                  found_alone(c);
                  c.metadata().voters = c.peer().metadata->voters;
                }),
        refuses("formatted with --standalone",
                [](Case& c) {
                  found_alone(c);
                  c.metadata().end_offset = 2000;
                  c.peer().metadata->first_voters = c.peer().metadata->voters;
                })}},
      {"quorum.unknown-state",
       restarting_a_voter(),
       {peers()},
       {doubts("whether the other voters form a majority",
               [](Case& c) { c.alone().before(operations::stop); }),
        doubts("102 has no facts here",
               [](Case& c) {
                 c.evidence.peers.pop_back();
                 c.evidence.hosts = {{"controller101"}};
               })}},
      {"quorum.down",
       Case(running(kraft_broker()), operations::stop).with_controllers(),
       {of_peers(Probe::metadata)},
       {refuses("100 is not running; 101 is not running",
                [](Case& c) {
                  c.peer(0) = controller(100);
                  c.peer(1) = controller(101);
                })}},
      {"quorum.older-log-wins",
       Case(controller()).with(controller(101)).with(controller(102)),
       {Probe::metadata, of_peers(Probe::metadata)},
       {refuses_irreversible("the log of node 102 ends at offset 1000",
                             [](Case& c) {
                               go_back(c.facts);
                               go_back(c.peer() = running(controller(101)));
                             }),
        refuses_irreversible("This metadata log ends at offset 0",
                             [](Case& c) {
                               c.metadata() = {};
                               go_back(c.peer());
                             }),
        refuses_irreversible("the log of node 2 ends at offset 1000",
                             [](Case& c) {
                               c = Case(combined_node()).with(kraft_broker(2));
                               go_back(c.facts);
                             }),
        refuses_irreversible("the log of node 2 ends at offset 900",
                             [](Case& c) {
                               c = Case(combined_node()).with_baseline().with(kraft_broker(2));
                               go_back(c.peer());
                               go_back(c.facts);
                               go_back(c.facts);
                             })}},
      {"quorum.forgotten-leadership",
       Case(controller()).with(controller(101)).with(controller(102)).release("4.0.0"),
       {Probe::metadata, of_peers(Probe::metadata)},
       {refuses("Controller 101 still has this node as the leader of epoch 9", elect_in_epoch_9),
        warns("the leader of epoch 9", [](Case& c) { elect_in_epoch_9(c.release("3.9.2")); })}},
      {"quorum.lost-metadata",
       Case(kraft_broker()).with(running(controller())),
       {Probe::contents, of_peers(Probe::metadata)},
       {refuses_irreversible("does not know this partition",
                             [](Case& c) {
                               c.metadata().last_change_offset = 990;
                               auto& restored = *c.peer().metadata;
                               restored.end_offset = 900;
                               restored.last_record_at_ms = now_ms;
                               restored.other_topics->clear();
                             })}},
      {"quorum.no-voters",
       Case(controller()).set("controller.quorum.bootstrap.servers", "kafka100:9093"),
       {Probe::metadata, Probe::identity},
       {refuses("the quorum is static", [](Case& c) { c.unset("controller.quorum.voters"); }),
        refuses("names only this node",
                [](Case& c) { c.unset("controller.quorum.voters").metadata() = {}; })}},
      {"quorum.not-redundant",
       restarting_a_voter(),
       {Probe::config},
       {warns("only 1 voter", [](Case& c) { c.facts = running(combined_node()); }),
        warns("only 2 voters", [](Case& c) { c.metadata().voters = {{100}, {101}}; })}},
      {"quorum.even-voters",
       Case(zookeeper_server()),
       {Probe::config},
       {warns("4 voters survives no more failures than a quorum of 3",
              [](Case& c) { c.set("server.4", "zk4:2888:3888"); })}},
      {"quorum.damaged-state",
       Case(controller()),
       {Probe::metadata},
       {refuses("(no JSON). Kafka exits",
                [](Case& c) { c.release("3.8.0").metadata().quorum_state->problem = "no JSON"; }),
        warns("forgets its last vote",
              [](Case& c) { c.release("3.7.2").metadata().quorum_state->problem = "no JSON"; })}},
      {"quorum.voters-changed",
       Case(controller()),
       {Probe::metadata},
       {warns("can outvote those with data",
              [](Case& c) { c.release("3.8.0").metadata().quorum_state->voters = {100}; }),
        refuses("Kafka exits",
                [](Case& c) { c.release("3.7.2").metadata().quorum_state->voters = {100}; })}},
      {"quorum.directory-id-mismatch",
       Case(controller()).but(record_dynamic_quorum),
       {Probe::metadata, Probe::identity},
       {refuses("this controller cannot vote or lead",
                [](Case& c) { c.stamp("directory.id", foreign_id); }),
        warns("this controller cannot vote or lead",
              [](Case& c) { c.metadata().voters = {{100, foreign_id}, {101}, {102}}; }),
        refuses("directory.id is not set", [](Case& c) { c.meta().erase("directory.id"); })}},
      {"quorum.ignored-voters",
       Case(controller()),
       {Probe::metadata},
       {warns("its voters are 100, 101",
              [](Case& c) { c.metadata().voters = {{100, "a"}, {101, "b"}}; }),
        refuses("will elect itself alone",
                [](Case& c) { c.facts.metadata = {.voters = {{100, "a"}}}; })}},
      {"quorum.unsupported-version",
       Case(controller()),
       {Probe::metadata},
       {refuses("3.9-IV0, which Kafka 3.8.1 cannot", [](Case& c) { c.release("3.8.1"); }),
        refuses("kafka-features downgrade",
                [](Case& c) { c.metadata().features["transaction.version"] = 2; }),
        refuses("can never be lowered that far",
                [](Case& c) { c.metadata().features[metadata_version] = 25; }),
        refuses("4.0-IV3, which Kafka 3.9.2 cannot",
                [](Case& c) {
                  c.metadata().features[metadata_version] = 25;
                  c = Case(blank(kraft_broker()), operations::format).with(c.facts);
                }),
        refuses("3.3-IV2, which Kafka 4.0.0 cannot",
                [](Case& c) { c.release("4.0.0").metadata().features["metadata.version"] = 6; })}},
  };
}

}  // namespace preflight::test
