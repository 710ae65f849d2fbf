#include <gmock/gmock.h>

#include "harness.hpp"
#include "preflight/gate/catalogue.hpp"

namespace preflight::test {
namespace {

const RuleTests& rule_tests() {
  static const auto tests = all_rule_tests();
  return tests;
}

Examination examine_case(const Rule& rule, const Case& c) {
  auto evidence = c.evidence;
  if (c.whole_cluster) evidence.peers.insert(evidence.peers.begin(), c.facts);
  const Cluster cluster(c.whole_cluster ? nullptr : &c.facts, evidence, c.request.target);
  Context context(c.request, cluster.nodes().front(), cluster);
  context.unused_waivers = c.unused_waivers;
  return examine(rule, context);
}

/// `examine` does not ask this, and a case that no gate gives to the rule shows nothing.
bool reaches(const Case& c, const Rule& rule) {
  return rule.when(c.request.operation) && rule.nodes.contains(c.facts.kind);
}

bool passed(const Examination& result) {
  return result.applies && !result.gap && result.findings.empty();
}

bool is_expected(const Finding& finding, const Twin& twin) {
  return finding.level == twin.level && finding.irreversible == twin.irreversible &&
         (contains(finding.subject, twin.fragment) || contains(finding.message, twin.fragment) ||
          contains(finding.remedy, twin.fragment));
}

std::string account_of(const Examination& result) {
  if (!result.applies) return "it does not apply";
  if (passed(result)) return "it passes";
  auto text = result.gap ? "gap: " + result.gap->reason : "no gap";
  for (const auto& finding : result.findings) {
    text += fmt::format("; {}{} {}: {}", name_of(finding.level),
                        finding.irreversible ? " (irreversible)" : "", finding.subject,
                        finding.message);
  }
  return text;
}

Case without(const Input& input, Case c) {
  input.remove(c);
  return c;
}

/// The parameter is a place in rule_tests().
class EachRule : public testing::TestWithParam<std::size_t> {
 protected:
  static const RuleTest& test() { return rule_tests().at(GetParam()); }
  static const Rule& rule() { return rule_named(test().rule); }
  static Case damaged(const Twin& twin) { return Case(test().healthy).but(twin.change); }

  static void expect_no_twin_to_pass_without(const Input& input) {
    for (const auto& twin : test().twins) {
      EXPECT_FALSE(passed(examine_case(rule(), without(input, damaged(twin)))))
          << rule().id << " passes without " << input.name << ", and misses \"" << twin.fragment
          << '"';
    }
  }
};

TEST_P(EachRule, PassesWhenHealthy) {
  EXPECT_TRUE(reaches(test().healthy, rule()));
  const auto result = examine_case(rule(), test().healthy);
  EXPECT_TRUE(passed(result)) << rule().id << ": " << account_of(result);
}

TEST_P(EachRule, FiresWhenDamaged) {
  EXPECT_FALSE(test().twins.empty());
  for (const auto& twin : test().twins) {
    const auto c = damaged(twin);
    EXPECT_TRUE(reaches(c, rule())) << twin.fragment;
    const auto result = examine_case(rule(), c);
    EXPECT_TRUE(std::ranges::any_of(result.findings,
                                    [&](const Finding& each) { return is_expected(each, twin); }))
        << rule().id << " should " << name_of(twin.level) << " with \"" << twin.fragment
        << "\": " << account_of(result);
  }
}

TEST_P(EachRule, IsNotExaminedWithoutItsInputs) {
  EXPECT_EQ(test().rests_on.empty(), std::empty(rule().needs));
  for (const auto& input : test().rests_on) {
    const auto result = examine_case(rule(), without(input, test().healthy));
    const bool blocked =
        std::ranges::any_of(result.findings, [](const Finding& each) { return blocks(each); });
    EXPECT_TRUE(result.gap && !blocked)
        << rule().id << " without " << input.name << ": " << account_of(result);
  }
}

TEST_P(EachRule, NeverPassesForLackOfAProbe) {
  for (const auto probe : values_of<Probe>()) expect_no_twin_to_pass_without(probe);
}

TEST_P(EachRule, NeverPassesForLackOfAProbeInTheEvidence) {
  for (const auto probe : values_of<Probe>()) {
    expect_no_twin_to_pass_without(of_peers(probe));
    expect_no_twin_to_pass_without(of_baseline(probe));
  }
}

std::string name_of_test(const testing::TestParamInfo<std::size_t>& place) {
  std::string name(rule_tests().at(place.param).rule);
  std::ranges::replace_if(name, [](char letter) { return letter == '.' || letter == '-'; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Rules, EachRule, testing::Range(std::size_t{0}, rule_tests().size()),
                         name_of_test);

TEST(Rules, EachHasATest) {
  for (const auto& rule : all_rules()) {
    EXPECT_EQ(std::ranges::count(rule_tests(), rule.id, &RuleTest::rule), 1)
        << rule.id << " needs one row in " << rule.family() << "_tests()";
  }
}

TEST(Rules, ADiskThatCannotBeAskedIsNotExaminedAndAddsNoLine) {
  for (const auto& [answer, kind] : {std::pair(Answer::not_offered, GapKind::not_offered),
                                     std::pair(Answer::no_rights, GapKind::no_rights)}) {
    Case c(kraft_broker());
    c.dir().devices.health = answer;
    const auto gap = examine_case(rule_named("disk.smart-failing"), c).gap.value();
    EXPECT_EQ(gap.kind, kind);
    EXPECT_TRUE(gap.routine);
  }
}

TEST(Rules, ADiskThatDoesNotAnswerAddsALine) {
  Case c(kraft_broker());
  c.dir().devices.health = Answer::failed;
  EXPECT_FALSE(examine_case(rule_named("disk.smart-failing"), c).gap.value().routine);
}

}  // namespace
}  // namespace preflight::test
