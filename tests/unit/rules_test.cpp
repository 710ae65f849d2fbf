#include <gmock/gmock.h>

#include <set>

#include "preflight/gate/catalogue.hpp"

namespace preflight {
namespace {

using RuleIds = std::set<std::string_view>;

/// The rules that `cause` supersedes, directly or through others.
RuleIds consequences_of(const Rule& cause) {
  RuleIds reached;
  std::vector<const Rule*> pending{&cause};
  while (!pending.empty()) {
    const auto* next = pending.back();
    pending.pop_back();
    for (const auto& rule : all_rules()) {
      if (next->explains(rule.id) && reached.insert(rule.id).second) pending.push_back(&rule);
    }
  }
  return reached;
}

TEST(Rules, EachIsDefinedOnceAndWhole) {
  RuleIds ids;
  for (const auto& rule : all_rules()) {
    EXPECT_TRUE(ids.insert(rule.id).second) << rule.id;
    EXPECT_FALSE(rule.summary.empty() || rule.why.empty() || rule.remedy.empty()) << rule.id;
    EXPECT_NE(rule.check == nullptr, rule.reports == nullptr) << rule.id;
  }
}

TEST(Rules, EachSpeaksInSentencesAndHasAnExampleAndASource) {
  for (const auto& rule : all_rules()) {
    for (const auto text : {rule.summary, rule.why, rule.example})
      EXPECT_TRUE(text.ends_with('.')) << rule.id << ": " << text;
    // A full stop after a command would be pasted with it.
    EXPECT_TRUE(rule.remedy.ends_with('.') || contains(rule.remedy, ": ")) << rule.id;
    EXPECT_FALSE(rule.source.empty()) << rule.id;
  }
}

TEST(Rules, EachIdIsAFamilyAndACondition) {
  RuleIds families;
  for (const auto& rule : all_rules()) {
    EXPECT_THAT(std::string(rule.id), testing::MatchesRegex("[a-z]+\\.[a-z]+(-[a-z]+)*"));
    families.insert(rule.family());
  }
  EXPECT_EQ(families,
            (RuleIds{"access", "cluster",   "config", "disk",   "feature",   "host",
                     "layout", "limits",    "log",    "meta",   "migration", "mount",
                     "policy", "preflight", "quorum", "ready",  "release",   "replica",
                     "retire", "space",     "state",  "tiered", "unit",      "zookeeper"}));
}

TEST(Rules, OnlyThoseAboutTheCallOrTheFactsThemselvesNeedNothing) {
  RuleIds needing_nothing;
  for (const auto& rule : all_rules()) {
    if (std::empty(rule.needs)) needing_nothing.insert(rule.id);
  }
  EXPECT_EQ(needing_nothing,
            (RuleIds{"cluster.duplicate-facts", "cluster.stale-facts", "host.no-facts",
                     "host.older-program", "mount.host-failed", "mount.unresponsive",
                     "policy.expired-waiver", "policy.unused-waiver", "preflight.own-failure",
                     "ready.unknown-state"}));
}

TEST(Rules, EachSupersedesOnlyRulesThatExist) {
  for (const auto& rule : all_rules()) {
    for (const auto* entry : rule.supersedes) {
      EXPECT_TRUE(std::ranges::any_of(all_rules(),
                                      [&](const Rule& other) {
                                        return other.id != rule.id &&
                                               names_or_prefixes(entry, other.id);
                                      }))
          << rule.id << " supersedes " << entry;
    }
  }
}

// The findings of a cycle would all be folded away, and leave a go.
TEST(Rules, NoneIsItsOwnConsequence) {
  for (const auto& rule : all_rules())
    EXPECT_FALSE(consequences_of(rule).contains(rule.id)) << rule.id << " is in a cycle";
}

TEST(Rules, AnyDamageIsExactlyOneRules) {
  for (const auto store : values_of<Store>()) {
    for (const auto fault : values_of<Fault>()) {
      for (const auto effect : values_of<Effect>()) {
        const auto reports_it = [&](const Rule& rule) {
          return rule.reports != nullptr && rule.reports({store, fault, effect});
        };
        EXPECT_EQ(std::ranges::count_if(all_rules(), reports_it), 1)
            << name_of(store) << " " << name_of(fault) << " " << name_of(effect);
      }
    }
  }
}

}  // namespace
}  // namespace preflight
