#include <gmock/gmock.h>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/formats/log_dir_files.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/model/json.hpp"
#include "preflight/releases/kafka_version.hpp"

namespace preflight {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Text, JavaIntegers) {
  EXPECT_EQ(parse_java_int("+01"), 1);
  EXPECT_EQ(parse_java_int("-5"), -5);
  EXPECT_EQ(parse_java_int("\xd9\xa4\xd9\xa2"), 42);
  for (const char* text : {"", "-", "+-1", "1 ", "2147483648", "0x1"})
    EXPECT_FALSE(parse_java_int(text)) << text;
}

TEST(Text, NodeTextCannotSteerATerminalOrAShell) {
  EXPECT_EQ(printable("a\x1b[0m\n\xff\xc3\xa4"), "a\\x1b[0m\\x0a\\xff\xc3\xa4");
  EXPECT_EQ(shell_word("/a/b-1"), "/a/b-1");
  EXPECT_EQ(shell_word("it's $(x)"), "'it'\\''s $(x)'");
  EXPECT_EQ(shell_word("a\n'"), "$'a\\x0a\\''");
}

TEST(Text, Paths) {
  EXPECT_EQ(absolute_path("./a//b/", "/w"), "/w/a/b");
  EXPECT_TRUE(is_within("/a/b", "/a"));
  EXPECT_TRUE(is_within("/a", "/"));
  EXPECT_FALSE(is_within("/ab", "/a"));
}

TEST(Uuid, ParsesAsKafkaDoes) {
  EXPECT_EQ(Uuid::parse("MkU3OEVBNTcwNTJENDM2Qg==")->text(), "MkU3OEVBNTcwNTJENDM2Qg");
  EXPECT_EQ(Uuid::parse("MkU3OEVBNTcwNTJENDM2Qg"), Uuid::parse("MkU3OEVBNTcwNTJENDM2Qh"));
  for (const char* text :
       {"MkU3OEVBNTcwNTJENDM2Qg=", "+kU3OEVBNTcwNTJENDM2Qg", "MkU3OEVBNTcwNTJENDM2Qg ", ""}) {
    EXPECT_FALSE(Uuid::parse(text)) << text;
  }
  EXPECT_TRUE(Uuid::parse("AAAAAAAAAACAAAAAAAAAAA")->is_reserved());
  EXPECT_TRUE(Uuid::parse("AAAAAAAAAAAAAAAAAAAAYw")->is_reserved());
  EXPECT_FALSE(Uuid::parse("AAAAAAAAAAAAAAAAAAAAZA")->is_reserved());
}

TEST(KafkaVersion, ComesFromJarNames) {
  for (const auto& [jar, version] : {std::pair("kafka_2.13-3.9.2.jar", "3.9.2"),
                                     {"kafka-clients-4.1.0-SNAPSHOT.jar", "4.1.0"},
                                     {"kafka_2.13-3.7.0.redhat-00004.jar", "3.7.0"},
                                     {"kafka-clients-6.2.5-ccs.jar", "2.8"},
                                     {"kafka_2.13-7.6.1-ce.jar", "3.6"},
                                     {"kafka-clients-8.1.0-ccs.jar", "4.1"}}) {
    EXPECT_EQ(KafkaVersion::of_jar(jar)->text(), version);
  }
  EXPECT_FALSE(KafkaVersion::of_jar("kafka-tools-3.9.2.jar"));
}

TEST(LogDirFiles, PartitionNames) {
  EXPECT_EQ(parse_partition_name("my-topic.v1-12")->topic, "my-topic.v1");
  EXPECT_EQ(parse_partition_name("t-0.abc-future")->state, PartitionName::State::future);
  for (const char* name : {"lost+found", "t-0.bak", "-0", "t-", "t-0-delete", "t-2147483648"}) {
    EXPECT_FALSE(parse_partition_name(name)) << name;
  }
}

TEST(FactsJson, RoundTrips) {
  Facts facts{
      .taken_at_ms = 1'800'000'000'000, .host = "h\"1", .config = {.values = {{"node.id", "4"}}}};
  auto& content =
      facts.directories.emplace_back(DirFacts{.path = "/d", .presence = Presence::unreadable})
          .kafka;
  content.topics.push_back({"orders", "id", 7, {0, 2}});
  content.foreign_dirs.add("/d/x", "why");
  const auto back = from_json<Facts>(to_json(facts), "test");
  EXPECT_EQ(to_json(back), to_json(facts));
  EXPECT_EQ(back.directories.at(0).kafka.topics.at(0).partitions, (std::vector{0, 2}));
  EXPECT_EQ(back.directories.at(0).presence, Presence::unreadable);
  EXPECT_EQ(back.taken_at_ms, facts.taken_at_ms);
}

TEST(FactsJson, SkipsNewFieldsAndNamesBadOnes) {
  EXPECT_EQ(from_json<Facts>(R"({"host": "h", "later": [1]})", "f").host, "h");
  EXPECT_THAT([] { return from_json<Facts>(R"({"service": {"user": {"uid": -1}}})", "f"); },
              ThrowsMessage<UsageError>(HasSubstr("f: /service/user/uid is not a whole number")));
  EXPECT_THAT([] { return from_json<Facts>(std::string(100000, '['), "f"); },
              ThrowsMessage<UsageError>(HasSubstr("nested")));
}

TEST(FactsJson, NamesWhatDoesNotFit) {
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {R"({"host": "a", "host": "b"})", "f: /host is given twice"},
           {R"({"host": null})", "f: /host is not a string"},
           {R"({"taken_at_ms": 1.5})", "f: /taken_at_ms is not a whole number"},
           {R"({"taken_at_ms": 0.0000000000001e-2147483639})", "is not a whole number"},
           {R"({"taken_at_ms": 18446744073709551615})", "is not a whole number"},
           {R"({"metadata": {"topics": [["t", "", 0, [[0, {}]]]]}})",
            "f: /metadata/topics/partitions/replicas is not a list"},
           {"[]", "f: is not an object"},
           {"{\n\"host\": \"\xF0", "f: not JSON: line 2"},
           {"{} {}", "f: not JSON: line 1"}}) {
    EXPECT_THAT([&] { return from_json<Facts>(text, "f"); },
                ThrowsMessage<UsageError>(HasSubstr(error)));
  }
}

TEST(FactsJson, ARowMayBeShorterOrLongerAndTakesNothingFromTheOneBefore) {
  const auto facts = from_json<Facts>(
      "\xEF\xBB\xBF"
      R"({"probed": ["metadata"], "metadata": {"problem": ""}, "directories": [{"kafka": {"topics":
          [["t", "", 0, [0, 1], [[9, 1, 5, 4, {"later": [1]}], [7]]]]}}]})",
      "f");
  const auto& positions = facts.directories.at(0).kafka.topics.at(0).positions;
  ASSERT_EQ(positions.size(), 2);
  EXPECT_EQ(std::tuple(positions[0].end, positions[0].epoch), std::tuple(9, 5));
  EXPECT_EQ(std::tuple(positions[1].end, positions[1].epoch), std::tuple(7, -1));
}

TEST(PackedRows, GiveBackEveryNumberAsItWas) {
  const Ids ids{INT32_MIN, -2, -1, 0, 126, 127, 128, INT32_MAX};
  AssignedTopic topic;
  for (const auto id : ids) topic.partitions.push_back({id, ids, {id}, id, id, {}, id, id});
  for (const auto id : ids) {
    const auto row = partition_of(&topic, id).value();
    EXPECT_EQ(std::tuple(row.replicas.ids(), row.isr.ids(), row.eligible.ids()),
              std::tuple(ids, Ids{id}, Ids()));
    EXPECT_EQ((Ids{row.index, row.leader, row.directory, row.last_leader, row.leader_epoch}),
              Ids(5, id));
  }
  EXPECT_FALSE(partition_of(&topic, 1));

  PackedRows<LogPosition> positions{{1}, {2}};
  positions.replace(0, {INT64_MAX, INT64_MIN});
  EXPECT_EQ(std::tuple(positions[0].end, positions[0].uncommitted, positions[1].end),
            std::tuple(INT64_MAX, INT64_MIN, 2));
}

}  // namespace
}  // namespace preflight
