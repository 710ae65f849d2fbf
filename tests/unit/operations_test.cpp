// A new row of the table of operations gets its rules from its properties alone.
#include <gmock/gmock.h>

#include "preflight/base/error.hpp"
#include "preflight/gate/catalogue.hpp"
#include "preflight/gate/gate.hpp"
#include "rules/harness.hpp"

namespace preflight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Operation bounce{.name = "bounce", .stops = true, .starts = true};
constexpr Operation halt{.name = "halt", .stops = true};
constexpr Operation grow{.name = "grow", .stops = true, .starts = true, .adds_data = true};

Report judged(Case c, const Operation& operation) {
  c.before(operation);
  return judge_node(c.request, c.facts, c.evidence);
}

Strings findings_of(const Report& report) {
  Strings found;
  for (const auto& finding : report.findings)
    found.push_back(fmt::format("{} {}", name_of(finding.level), finding.rule));
  return found;
}

/// The verdict, and what came of each rule.
Strings outcome_of(const Report& report) {
  auto lines = findings_of(report);
  lines.emplace_back(name_of(report.verdict));
  for (const auto& rule : report.passed) lines.push_back("passed " + rule);
  for (const auto& gap : report.not_examined) lines.push_back("not examined " + gap.rule);
  return lines;
}

TEST(Operations, HealthyNodesStartWithNoFinding) {
  for (const auto& facts : {zookeeper_mode_broker(), migrating_broker(), kraft_broker(),
                            controller(), migration_controller(MigrationState::dual_write),
                            combined_node(), zookeeper_server(), plain_directories()}) {
    const auto report = judged(Case(facts), operations::start);
    EXPECT_THAT(findings_of(report), IsEmpty()) << report.nodes.at(0).role;
    EXPECT_EQ(report.verdict, Verdict::go);
  }
}

TEST(Operations, ARowThatStopsAndStartsIsJudgedAsARestart) {
  const auto expect_alike = [](const Case& c) {
    EXPECT_EQ(outcome_of(judged(c, bounce)), outcome_of(judged(c, operations::restart)));
  };
  for (const auto& test : all_rule_tests()) {
    SCOPED_TRACE(test.rule);
    expect_alike(test.healthy);
    for (const auto& twin : test.twins) expect_alike(Case(test.healthy).but(twin.change));
  }
}

TEST(Operations, ARowThatOnlyStopsMindsTheReplicasAndNotTheNextStart) {
  Case c(running(kraft_broker()));
  c.content().foreign_dirs.add("/data/a/kafka/backup");
  EXPECT_THAT(findings_of(judged(c, bounce)), ElementsAre("refuse layout.foreign-directory"));
  EXPECT_THAT(findings_of(judged(c, halt)), IsEmpty());

  const auto report = judged(c.in_sync({1}), halt);
  EXPECT_THAT(findings_of(report), ElementsAre("refuse replica.goes-offline"));
  EXPECT_EQ(report.verdict, Verdict::refuse);
}

TEST(Operations, ANewCombinationGetsTheRulesOfEachProperty) {
  Case c(running(kraft_broker()));
  EXPECT_EQ(judged(c, grow).verdict, Verdict::go);

  c.fill(95);
  EXPECT_EQ(judged(c, bounce).verdict, Verdict::go);
  EXPECT_EQ(judged(c, grow).verdict, Verdict::refuse);
  EXPECT_THAT(findings_of(judged(c, grow)), Contains("refuse space.nearly-full"));
  EXPECT_THAT(findings_of(judged(c.in_sync({1}), grow)), Contains("refuse replica.goes-offline"));
}

TEST(Operations, ARowWithNoPropertyCannotSayGo) {
  for (const auto& facts : {kraft_broker(), zookeeper_server(), plain_directories()})
    EXPECT_THROW(judged(Case(facts), {.name = "idle"}), UsageError) << facts.host;
}

TEST(Operations, EveryShippedRowRunsRulesOfItsOwn) {
  const auto is_particular = [](const std::string& id) {
    return !rule_named(id).when(Operation{});
  };
  for (const auto& operation : operations::all) {
    Case c(running(kraft_broker()));
    if (operation.retires_directory) c.request.log_dir = c.dir().path;
    EXPECT_TRUE(std::ranges::any_of(judged(c, operation).passed, is_particular)) << operation.name;
  }
}

}  // namespace
}  // namespace preflight::test
