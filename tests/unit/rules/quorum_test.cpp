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

void record_dynamic_quorum(Case& c) { c.metadata().voters = {{100, c.meta()["directory.id"]}}; }

}  // namespace

RuleTests quorum_tests() {
  return {
      {"quorum.unproven-format",
       formatting_a_voter(),
       {Probe::identity},
       {doubts("this blank voter may replace one", [](Case& c) { c.alone(); }),
        doubts("this blank voter may replace one", [](Case& c) { c.evidence.peers.pop_back(); }),
        doubts("this blank voter may replace one",
               [](Case& c) { c = Case(blank(zookeeper_server()), operations::format); })}},
      {"quorum.no-majority",
       restarting_a_voter(),
       {peers(), of_peers(Probe::metadata)},
       {refuses("101 is not running", [](Case& c) { c.peer() = controller(101); }),
        refuses("101 is behind",
                [](Case& c) { c.peer().metadata->last_record_at_ms -= minute_ms; }),
        refuses("101 has a damaged log",
                [](Case& c) {
                  c.peer().directories[0].scan.add(
                      {.store = Store::metadata_log, .effect = Effect::fails});
                }),
        refuses("102 is gone",
                [](Case& c) {
                  c.evidence.peers.pop_back();
                  c.evidence.absent = {"102"};
                }),
        refuses("101 is not running",
                [](Case& c) {
                  c = formatting_a_voter();
                  c.peer() = controller(101);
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
       {refuses("--new-cluster founds a new quorum", [](Case& c) { c.peer() = controller(101); }),
        refuses("--standalone founds a new quorum",
                [](Case& c) { c.given_format_flags({"standalone"}).peer() = controller(101); })}},
      {"quorum.unknown-state",
       restarting_a_voter(),
       {peers()},
       {doubts("whether the other voters form a majority",
               [](Case& c) { c.alone().before(operations::stop); })}},
      {"quorum.not-redundant",
       restarting_a_voter(),
       {Probe::config},
       {warns("with 1 voter", [](Case& c) { c.facts = running(combined_node()); }),
        warns("with 2 voters", [](Case& c) { c.metadata().voters = {{100}, {101}}; })}},
      {"quorum.even-voters",
       Case(zookeeper_server()),
       {Probe::config},
       {warns("4 voters survive no more failures than 3",
              [](Case& c) { c.set("server.4", "zk4:2888:3888"); })}},
      {"quorum.damaged-state",
       Case(controller()),
       {Probe::metadata},
       {refuses("no JSON: Kafka exits",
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
       {refuses("it cannot vote or lead", [](Case& c) { c.stamp("directory.id", foreign_id); }),
        refuses("directory.id is not set", [](Case& c) { c.meta().erase("directory.id"); })}},
      {"quorum.unsupported-version",
       Case(controller()),
       {Probe::metadata},
       {refuses("3.9-IV0, which Kafka 3.8.1 cannot", [](Case& c) { c.release("3.8.1"); }),
        refuses("3.3-IV2, which Kafka 4.0.0 cannot",
                [](Case& c) { c.release("4.0.0").metadata().features["metadata.version"] = 6; })}},
  };
}

}  // namespace preflight::test
