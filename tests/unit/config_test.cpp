#include <gmock/gmock.h>

#include "preflight/base/error.hpp"
#include "preflight/config/config_file.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/formats/properties.hpp"

namespace preflight {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Settings loaded(std::string_view text) {
  Settings all;
  for (const auto& entry : parse_properties(text).entries) all[entry.key] = entry.value;
  return all;
}

ConfigFacts resolved(std::string text, Strings overrides = {}) {
  return resolve_config(
             {.path = "server.properties",
              .text = std::move(text),
              .overrides = std::move(overrides),
              .environment = {{"DIRS", "/env"}},
              .read_file = [](const std::string& /*path*/) { return "dirs=/from-file"; }})
      .facts;
}

KafkaSettings settings_of(const Settings& values, KafkaVersion version = {}) {
  return kafka_settings(values, traits_of(version));
}

TEST(Properties, SeparatorsCommentsAndLineEnds) {
  EXPECT_EQ(loaded("a=1\r\nb : 2\rc 3\n# d=4\n  ! e=5\nlone\nf==g"),
            (Settings{{"a", "1"}, {"b", "2"}, {"c", "3"}, {"lone", ""}, {"f", "=g"}}));
}

TEST(Properties, Continuations) {
  EXPECT_EQ(loaded("a=1\\\n   2\\\n#3\nb=4\\ \nc\n#x\\\nd=5\\"),
            (Settings{{"a", "12#3"}, {"b", "4 "}, {"c", ""}, {"d", "5"}}));
}

TEST(Properties, EscapesAndLatin1) {
  EXPECT_EQ(
      loaded("a=D:\\kafka\\tmp\nb=A\\://h\\:9\nc=\\u0041\\ud83d\\ude00\nd=\xe9"),
      (Settings{
          {"a", "D:kafka\tmp"}, {"b", "A://h:9"}, {"c", "A\xf0\x9f\x98\x80"}, {"d", "\xc3\xa9"}}));
  EXPECT_EQ(parse_properties("a=1\nb=C:\\users").malformed_line, 2);
}

TEST(ConfigFile, OverridesWinAndSecretsStayOut) {
  const auto facts =
      resolved("node.id=1 \nssl.key.password=x", {"node.id=2", "node.id=3", "log.dirs", "k=v"});
  EXPECT_EQ(facts.values, (Settings{{"node.id", "3"}, {"log.dirs", ""}}));
  EXPECT_THAT(facts.overridden, ElementsAre("node.id", "log.dirs"));
}

TEST(ConfigFile, Providers) {
  const std::string providers =
      "config.providers=f,e,v\nconfig.providers.f.class=a.FileConfigProvider\n"
      "config.providers.e.class=a.EnvVarConfigProvider\nconfig.providers.v.class=a.Vault\n";
  EXPECT_EQ(resolved(providers + "log.dirs=${f:/p:dirs},${e:DIRS}/x").values.at("log.dirs"),
            "/from-file,/env/x");
  EXPECT_THAT(resolved(providers + "log.dirs=${v:p:k}\nnode.id=${e:UNSET}").unresolved,
              ElementsAre("log.dirs", "node.id"));
}

TEST(ConfigFile, TemplatesAndStrangersAreNamed) {
  for (const char* text :
       {"x=1\nbroker.id=${BROKER_ID}", "x=1\nlog.dirs={{ dirs }}", "node.id=1\n{% if a %}",
        "x=1\nzookeeper.connect=<host>:2181", "node.id=1\n<#if a>", "x=1\nlog.dirs=${env:A}",
        "x=1\nlog.dirs=$HOME/data", "log.dirs=/a\n#init#broker.id=1"}) {
    EXPECT_THAT(
        [&] { resolved(text); },
        ThrowsMessage<UsageError>(AllOf(HasSubstr("server.properties:2"), HasSubstr("unrendered"))))
        << text;
  }
  for (const char* text :
       {"", "gamemode=survival\nserver-port=25565", "bootstrap.servers=a:9092"}) {
    EXPECT_THAT([&] { resolved(text); },
                ThrowsMessage<UsageError>(HasSubstr("not a Kafka or ZooKeeper")));
  }

  EXPECT_TRUE(resolved("node.id=1\nssl.key.password={{<${x}").oddities.empty());
}

TEST(ConfigFile, OdditiesAreNamed) {
  for (const auto& [text, cause] : {std::pair("\xef\xbb\xbflog.dirs=/a", "byte order mark"),
                                    {"log.dirs=\"/a\"", "quotes"},
                                    {"log.dirs=/a # data", "comment"},
                                    {"log.dirs=D:\\kafka", "backslash"},
                                    {"log.dirs=/a\\\nnum.io.threads=8", "swallows"},
                                    {"log.dirs=/d\xc3\xa4ta", "Latin-1"},
                                    {"Log.Dirs=/a", "case-sensitive"},
                                    {"log.dir=/a\nlog.dirs=/b", "no effect"}}) {
    const auto oddities = resolved(std::string(text) + "\nnode.id=1").oddities;
    ASSERT_EQ(oddities.size(), 1) << text;
    EXPECT_THAT(oddities[0].detail, HasSubstr(cause));
  }
  EXPECT_TRUE(resolved("\xef\xbb\xbf# licence\nlog.dirs='/a'\nlog.dirs=/a").oddities.empty());
}

TEST(KafkaSettings, Directories) {
  EXPECT_THAT(settings_of({}).log_dirs, ElementsAre("/tmp/kafka-logs"));
  EXPECT_THAT(settings_of({{"log.dir", "/a , /b"}}).log_dirs, ElementsAre("/a", "/b"));
  EXPECT_EQ(settings_of({{"log.dir", "/a"}, {"log.dirs", "/c,/b"}}).metadata_dir, "/c");
  EXPECT_THAT(settings_of({{"log.dirs", "/a,,/a"}}).log_dirs, ElementsAre("/a", "/a"));
  EXPECT_THAT(settings_of({{"log.dirs", "/a,/a"}}, {4, 2}).log_dirs, ElementsAre("/a"));
}

TEST(KafkaSettings, IdsFillInForEachOtherFrom31) {
  const Settings both{{"process.roles", "broker"}, {"node.id", "1"}, {"broker.id", "2"}};
  EXPECT_TRUE(settings_of(both).ids_conflict);
  EXPECT_FALSE(settings_of(both, {3, 0}).ids_conflict);
  EXPECT_EQ(settings_of(both, {3, 0}).id, 1);
  EXPECT_EQ(settings_of({{"node.id", "4"}}).id, 4);
  EXPECT_EQ(settings_of({{"broker.id", "-1"}}).id, std::nullopt);
}

}  // namespace
}  // namespace preflight
