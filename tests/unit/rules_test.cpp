#include <gmock/gmock.h>

#include <set>

#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

TEST(Rules, EachIsDefinedOnceAndWhole) {
  std::set<std::string_view> ids;
  for (const auto& rule : all_rules()) {
    EXPECT_TRUE(ids.insert(rule.id).second) << rule.id;
    EXPECT_FALSE(rule.summary.empty() || rule.why.empty() || rule.remedy.empty()) << rule.id;
    EXPECT_EQ((rule.check == nullptr) == (rule.reports == nullptr), rule.id == unused_waiver_rule)
        << rule.id;
    for (const auto entry : rule.supersedes) {
      EXPECT_TRUE(std::ranges::any_of(all_rules(), [&](const Rule& other) {
        return entry.ends_with('.') ? other.id.starts_with(entry) : other.id == entry;
      })) << entry;
    }
  }
}

TEST(Rules, AnyDamageIsExactlyOneRules) {
  for (const auto store : names_of(Store{})) {
    for (const auto fault : names_of(Fault{})) {
      for (const auto effect : names_of(Effect{})) {
        const Damage damage{*named<Store>(store), *named<Fault>(fault), *named<Effect>(effect)};
        EXPECT_EQ(std::ranges::count_if(all_rules(),
                                        [&](const Rule& rule) {
                                          return rule.reports != nullptr && rule.reports(damage);
                                        }),
                  1)
            << store << " " << fault << " " << effect;
      }
    }
  }
}

}  // namespace
}  // namespace preflight
