#include <gmock/gmock.h>

#include "preflight/config/config_file.hpp"
#include "preflight/config/java_options.hpp"
#include "preflight/config/zookeeper_settings.hpp"

namespace preflight {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Traits = ZooKeeperTraits;

TEST(ZooKeeperReleases, EachTraitHasItsBoundary) {
  struct Boundary {
    bool Traits::* trait;
    ZooKeeperVersion without;
    ZooKeeperVersion with;
  };
  for (const auto& [trait, without, with] : std::to_array<Boundary>({
           {&Traits::has_dynamic_config, {3, 4, 14}, {3, 5, 0}},
           {&Traits::has_multi_address, {3, 5, 10}, {3, 6, 0}},
           {&Traits::rejects_bad_booleans, {3, 6, 4}, {3, 7, 0}},
           {&Traits::has_one_election_algorithm, {3, 5, 10}, {3, 6, 0}},
           {&Traits::has_settings_of_3_6, {3, 5, 10}, {3, 6, 0}},
           {&Traits::has_oracle, {3, 7, 2}, {3, 8, 0}},
           {&Traits::takes_port_zero, {3, 8, 6}, {3, 9, 0}},
           {&Traits::checks_sasl_settings, {3, 4, 9}, {3, 4, 10}},
           {&Traits::checks_sasl_settings, {3, 5, 3}, {3, 5, 4}},
           {&Traits::allows_only_srvr, {3, 5, 2}, {3, 5, 3}},
           {&Traits::rejects_misplaced_files, {3, 4, 11}, {3, 4, 12}},
           {&Traits::rejects_misplaced_files, {3, 5, 3}, {3, 5, 4}},
           {&Traits::may_not_create_directories, {3, 4, 14}, {3, 5, 0}},
           {&Traits::needs_a_snapshot, {3, 5, 2}, {3, 5, 3}},
           {&Traits::can_trust_empty_snapshot, {3, 5, 5}, {3, 5, 6}},
           {&Traits::reads_compressed_snapshots, {3, 5, 10}, {3, 6, 0}},
           {&Traits::reads_last_zxid, {3, 8, 6}, {3, 9, 0}},
           {&Traits::deletes_empty_newest_log, {3, 9, 2}, {3, 9, 3}},
           {&Traits::has_extra_buffer, {3, 5, 6}, {3, 5, 7}},
           {&Traits::caps_buffer_sum, {3, 8, 4}, {3, 8, 5}},
           {&Traits::caps_buffer_sum, {3, 9, 2}, {3, 9, 3}},
           {&Traits::heeds_updating_epoch, {3, 4, 5}, {3, 4, 6}},
           {&Traits::heeds_updating_epoch, {3, 5, 5}, {3, 4, 14}},
           {&Traits::adopts_temporary_epoch, {3, 5, 9}, {3, 5, 10}},
           {&Traits::adopts_temporary_epoch, {3, 6, 2}, {3, 6, 3}},
           {&Traits::adopts_temporary_epoch, {3, 7, 0}, {3, 7, 1}},
       })) {
    EXPECT_FALSE(zookeeper_traits(without).*trait) << without.text();
    EXPECT_TRUE(zookeeper_traits(with).*trait) << with.text();
  }
}

TEST(ZooKeeperReleases, OnlyApachesOwnJarNamesOne) {
  EXPECT_EQ(ZooKeeperVersion::of_jar("zookeeper-3.4.14.jar").value().text(), "3.4.14");
  for (const char* name :
       {"zookeeper-jute-3.8.4.jar", "zookeeper-3.4.5-cdh5.16.2.jar", "zookeeper-3.5.5.7.1.7.jar",
        "zookeeper-3.4.14.jar.asc", "zookeeper.jar"})
    EXPECT_FALSE(ZooKeeperVersion::of_jar(name)) << name;
}

/// Its jute.maxbuffer, "" for none, or "not known".
std::string limit_of(std::string_view command, const Settings& environment = {},
                     const Settings& files = {}) {
  const auto read = [&](const std::string& path) {
    return std::optional(files.contains(path) ? files.at(path) : "");
  };
  auto found = java_properties_of({parse_launch(split_command(command)), "/", environment}, read);
  return found ? (*found)["jute.maxbuffer"] : "not known";
}

constexpr std::string_view kafka_script = "/k/bin/zookeeper-server-start.sh zoo.cfg";
constexpr std::string_view own_script = "/z/bin/zkServer.sh start-foreground";

TEST(JavaOptions, EachScriptTakesItsOwnVariablesAndTheLastOneWins) {
  Settings environment{{"JAVA_TOOL_OPTIONS", "-Djute.maxbuffer=1"}};
  EXPECT_EQ(limit_of(kafka_script, environment), "1");
  environment["KAFKA_OPTS"] = "-Djute.maxbuffer=9 -Djute.maxbuffer=2";
  EXPECT_EQ(limit_of(kafka_script, environment), "2");
  EXPECT_EQ(limit_of(own_script, environment), "1");
  environment["EXTRA_ARGS"] = "-name zookeeper -Djute.maxbuffer=3";
  EXPECT_EQ(limit_of(kafka_script, environment), "3");
  EXPECT_EQ(limit_of("/k/bin/kafka-run-class.sh kafka.Kafka file", environment), "2");
  environment["SERVER_JVMFLAGS"] = "-Djute.maxbuffer=4";
  EXPECT_EQ(limit_of(own_script, environment), "4");
  EXPECT_EQ(limit_of("java -Djute.maxbuffer=0x10 kafka.Kafka file", environment), "16");
  EXPECT_EQ(limit_of("java kafka.Kafka file -Djute.maxbuffer=5"), "");
  EXPECT_EQ(limit_of("env KAFKA_OPTS=-Djute.maxbuffer=6 /k/bin/kafka-server-start.sh file"), "6");
}

TEST(JavaOptions, PlainAssignmentsInJavaEnvCount) {
  const Settings files{
      {"/z/conf/java.env", "N=7\nexport JVMFLAGS=\"$JVMFLAGS -Djute.maxbuffer=${N}\""}};
  EXPECT_EQ(limit_of(own_script, {}, files), "7");
  EXPECT_EQ(limit_of("/z/bin/zkServer.sh --config /etc/z start", {}, files), "");
}

TEST(JavaOptions, WhatOnlyAShellCouldTellIsNotKnown) {
  EXPECT_EQ(limit_of(own_script, {}, {{"/z/conf/java.env", "JVMFLAGS=$(cat flags)"}}), "not known");
  EXPECT_EQ(limit_of(kafka_script, {}, {{"/k/bin/kafka-run-class.sh", "X=-Djute.maxbuffer=8"}}),
            "not known");
  EXPECT_EQ(limit_of(kafka_script, {}, {{"/k/bin/zookeeper-server-start.sh", ". /etc/default/zk"}}),
            "not known");
  EXPECT_EQ(limit_of(kafka_script, {}, {{"/k/bin/kafka-run-class.sh", "# -Djute.maxbuffer=8"}}),
            "");
  EXPECT_EQ(limit_of("java @flags kafka.Kafka file"), "not known");
  EXPECT_EQ(limit_of("sudo -u kafka /k/bin/kafka-server-start.sh file"), "not known");
}

TEST(JavaOptions, NoSecretIsKept) {
  const auto launch =
      parse_launch({"java", "-Dzookeeper.ssl.keyStore.password=swordfish",
                    "-Djute.maxbuffer=1-Dpassword=swordfish", "kafka.Kafka", "file"});
  EXPECT_EQ(java_properties_of({launch, "/", Settings()}, {}),
            (Settings{{"jute.maxbuffer", "[hidden]"}}));
}

TEST(JavaOptions, SizesAreDecodedAsJavaDoes) {
  EXPECT_EQ(decode_java_int("0xfffff"), 0xfffff);
  EXPECT_EQ(decode_java_int("#10"), 16);
  EXPECT_EQ(decode_java_int("010"), 8);
  EXPECT_EQ(decode_java_int("-2147483648"), INT32_MIN);
  for (const char* text : {"", "4M", "2147483648", "0x", "0x-1", "08", " 1"})
    EXPECT_FALSE(decode_java_int(text)) << text;
}

ZooKeeperSettings settings_of(const std::string& lines, const std::string& dynamic_file = {},
                              std::optional<std::string> version = "3.8.4") {
  const auto text = "dataDir=/d\nclientPort=2181\ninitLimit=5\nsyncLimit=2\n" + lines;
  auto config =
      resolve_config({.path = "zoo.cfg", .text = text, .read_file = [&](const auto& /*path*/) {
                        return dynamic_file;
                      }});
  note_member_lines(config.effective, dynamic_file, config.facts);
  return zookeeper_settings(
      Facts{.config = config.facts, .service = {.zookeeper_version = std::move(version)}});
}

TEST(ZooKeeperConfig, EachFaultIsNamedOnce) {
  const std::string pair = "server.1=a:1:2\nserver.2=b:1:2\n";
  const std::string dynamic = "dynamicConfigFile=/members\nstandaloneEnabled=false\n";
  ASSERT_THAT(settings_of(pair).invalid, IsEmpty());
  ASSERT_THAT(settings_of(dynamic, pair).invalid, IsEmpty());
  for (const auto& [lines, members, words] : std::to_array<std::array<std::string, 3>>({
           {pair + "server.3=c:1", "", "server.3=c:1 has no election port"},
           {pair + "server.3=c:1:2 ", "", "white space at the end"},
           {pair + "server.x=c:1:2", "", "server.x must end in a dot and a number"},
           {pair + "group.1=1", "", "server 2 is in none"},
           {pair + "minSessionTimeout=70000", "", "more than maxSessionTimeout"},
           {"server.1=a:1:2\nserver.2=b:1:2:observer", "", "only one voter"},
           {dynamic + pair, pair, "belong in /members"},
           {dynamic, pair + "version=1", "line 3 of /members sets version"},
           {dynamic, "", "/members has no server.N line"},
       }))
    EXPECT_THAT(settings_of(lines, members).invalid, ElementsAre(HasSubstr(words))) << lines;
}

TEST(ZooKeeperConfig, TheOwnLineMustAgreeWithTheClientAddress) {
  const auto faults = [](const char* address, const char* client) {
    return zookeeper_settings(
               Facts{.config = {.values = {{"dataDir", "/d"},
                                           {"clientPort", "2181"},
                                           {"clientPortAddress", address},
                                           {"server.1", std::string("a:1:2;") + client}}},
                     .zookeeper = ZooKeeperFacts{.myid = {true, 1}}})
        .invalid;
  };
  EXPECT_THAT(faults("0.0.0.0", "10.0.0.1:2181"), IsEmpty());
  EXPECT_THAT(faults("zk1", "10.0.0.1:2181"), IsEmpty());
  EXPECT_THAT(faults("0.0.0.0", "2182"), ElementsAre(HasSubstr("another client port")));
  EXPECT_THAT(faults("zk1", "2181"), ElementsAre(HasSubstr("listen on 0.0.0.0")));
}

TEST(ZooKeeperConfig, GroupsInTheDynamicFileCount) {
  const auto settings = settings_of("dynamicConfigFile=/members",
                                    "server.1=a:1:2\nserver.2=b:1:2\ngroup.7=1:2\nweight.2=0");
  EXPECT_EQ(settings.group_of.at(2), 7);
  EXPECT_EQ(settings.weight_of.at(2), 0);
}

TEST(ZooKeeperConfig, WhatOnlySomeReleasesRejectNeedsTheRelease) {
  EXPECT_THAT(settings_of("syncEnabled=yes", "", "3.7.0").invalid,
              ElementsAre(HasSubstr("true or false")));
  EXPECT_THAT(settings_of("syncEnabled=yes", "", "3.6.4").invalid, IsEmpty());
  const auto unknown = settings_of("syncEnabled=yes", "", std::nullopt);
  EXPECT_THAT(unknown.invalid, IsEmpty());
  EXPECT_THAT(unknown.doubtful, ElementsAre(HasSubstr("true or false")));
}

}  // namespace
}  // namespace preflight
