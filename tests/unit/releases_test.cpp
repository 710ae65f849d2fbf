#include <gmock/gmock.h>

#include "preflight/base/text.hpp"
#include "preflight/config/kafka_answer.hpp"
#include "preflight/config/launch.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

KafkaVersion version(std::string_view text) { return KafkaVersion::parse(text).value(); }

struct Boundary {
  bool KafkaTraits::* trait;
  /// The releases on each side. X.Y is the last patch release of its line.
  std::string_view without;
  std::string_view with;
};

using T = KafkaTraits;

constexpr auto boundaries = std::to_array<Boundary>({
    {&T::supported, "2.7", "2.8.0"},
    {&T::supported, "5.0.0", "4.99"},
    {&T::has_zookeeper_mode, "4.0.0", "3.9"},
    {&T::has_migration, "3.3", "3.4.0"},
    {&T::has_migration, "4.0.0", "3.9"},
    {&T::has_dynamic_quorum, "3.8", "3.9.0"},
    {&T::has_directory_ids, "3.6", "3.7.0"},
    {&T::kraft_accepts_version_0, "3.3", "3.4.0"},
    {&T::migrating_broker_formats_metadata_dir, "3.7", "3.8.0"},
    {&T::ids_are_synonyms, "3.0", "3.1.0"},
    {&T::broker_id_may_not_vote, "2.8", "3.0.0"},
    {&T::rejects_kraft_keys_in_zookeeper_mode, "3.0", "3.1.0"},
    {&T::drops_repeated_list_items, "4.1", "4.2.0"},
    {&T::trims_authorizer_flag, "3.5", "3.6.0"},
    {&T::locks_metadata_dir, "3.3", "3.4.0"},
    {&T::knows_stray_dirs, "3.6.0", "3.6.1"},
    {&T::survives_bad_checkpoint_numbers, "3.0", "3.1.0"},
    {&T::knows_remote_index_cache, "3.4", "3.5.0"},
    {&T::has_tiered_storage, "3.5", "3.6.0"},
    {&T::tiers_with_several_dirs, "3.7", "3.8.0"},
    {&T::needs_topic_ids, "3.6", "3.7.0"},
    {&T::strays_logs_without_topic_id, "3.7.0", "3.7.1"},
    {&T::handover_needs_topic_ids, "3.6.1", "3.6.2"},
    {&T::metadata_is_replayable, "3.2", "3.3.0"},
    {&T::compares_stored_voters, "3.8.0", "3.7"},
    {&T::rejects_damaged_quorum_state, "3.7", "3.8.0"},
    {&T::has_pre_vote, "3.9", "4.0.0"},
    {&T::migrates_with_authorizer, "3.5.0", "3.5.1"},
    {&T::migration_needs_explicit_id, "3.8", "3.9.0"},
    {&T::deletes_leftover_metadata_log, "3.7.0", "3.7.1"},
    {&T::survives_empty_migration_znode, "3.9.1", "3.9.2"},
    {&T::rejects_quorum_flag_with_static_voters, "3.8", "3.9.2"},
    {&T::rejects_quorum_flag_with_static_voters, "3.9.1", "3.9.2"},
    {&T::rejects_quorum_flag_with_static_voters, "4.0.1", "4.0.2"},
    {&T::rejects_quorum_flag_with_static_voters, "4.1.0", "4.1.1"},
    {&T::trusts_swap_files, "2.8", "3.0.0"},
    {&T::checks_whole_transaction_version, "4.3", "4.4.0"},
    {&T::promotes_assigned_future_logs, "3.7.0", "3.7.1"},
    {&T::parses_bootstrap_level, "4.0.1", "4.0.0"},
    {&T::starts_from_snapshot, "3.5", "3.6.0"},
    {&T::skips_unknown_coordinator_records, "3.4.0", "3.4.1"},
    {&T::has_new_group_coordinator, "3.9", "4.0.0"},
    {&T::writes_offsets_in_version_4, "4.0", "4.1.0"},
    {&T::finalizes_by_release, "3.9", "4.0.0"},
    {&T::raises_kraft_version, "4.0", "4.1.0"},
    {&T::has_auto_join, "4.1", "4.2.0"},
    {&T::has_cordons, "4.2", "4.3.0"},
    {&T::formats_with_release_version, "3.2", "3.3.0"},
    {&T::formats_with_scram, "3.4", "3.5.0"},
    {&T::formats_with_features, "3.7", "3.8.0"},
});

TEST(Traits, EachChangesAtItsBoundary) {
  for (const auto& [trait, without, with] : boundaries) {
    EXPECT_FALSE(traits_of(version(without)).*trait) << without << " beside " << with;
    EXPECT_TRUE(traits_of(version(with)).*trait) << with << " beside " << without;
  }
  for (const auto& [release, level] :
       {std::pair("3.7.1", 8), {"3.7.2", 13}, {"3.8.0", 8}, {"3.8.1", 13}})
    EXPECT_EQ(traits_of(version(release)).oldest_migration_level, level) << release;
  EXPECT_EQ(traits_of(version("2.8")).newest_metadata_level, std::nullopt);
  EXPECT_EQ(traits_of(version("3.7.0")).newest_metadata_level, 19);
}

Strings lines_like(std::string_view text) {
  Strings lines;
  for (const auto& release : releases_like(version(text)))
    lines.push_back(release.version.line().text());
  return lines;
}

TEST(KnownReleases, ALineWithNoTableGetsItsNeighbours) {
  EXPECT_THAT(lines_like("3.7.0"), ElementsAre("3.7"));
  EXPECT_THAT(lines_like("3.1.2"), ElementsAre("2.8", "3.3"));
  EXPECT_THAT(lines_like("2.1"), ElementsAre("2.8"));
  EXPECT_THAT(lines_like("9.0"), ElementsAre(known_releases().back().version.line().text()));
  EXPECT_FALSE(is_newer_than_known(known_releases().back().version.line()));
  EXPECT_EQ(first_release_with_level(17), version("3.7"));
  EXPECT_TRUE(
      is_newer_than_known(first_release_with_level(known_releases().back().newest_level + 1)));
}

TEST(Features, ALevelFallsOnlyToTheLastChangeOfFormat) {
  EXPECT_EQ(lowest_level_from(21), 17);
  EXPECT_EQ(lowest_level_from(22), 17);
  EXPECT_EQ(lowest_level_from(29), 23);
  EXPECT_EQ(lowest_level_from(30), 30);
  EXPECT_EQ(default_levels(version("4.4"), 27), (Levels{{metadata_version, 27},
                                                        {kraft_version, 1},
                                                        {elr_version, 1},
                                                        {"group.version", 1},
                                                        {"transaction.version", 2},
                                                        {"share.version", 0},
                                                        {"streams.version", 0}}));
}

std::string demand(std::string_view release, std::string_view key, std::string_view value) {
  const auto& table = releases_like(version(release)).front();
  return unmet_demand(*find_setting(table, Scope::broker, key), table, value);
}

TEST(Settings, SayWhatAValueMustBe) {
  EXPECT_EQ(demand("3.9", "log.segment.bytes", " 65536 "), "");
  EXPECT_EQ(demand("4.0", "log.segment.bytes", "65536"), "at least 1048576");
  EXPECT_EQ(demand("4.0", "log.segment.bytes", "1G"), "a whole number");
  EXPECT_EQ(demand("4.0", "log.segment.bytes", "2147483648"),
            "a whole number from -2147483648 to 2147483647");
  EXPECT_EQ(demand("3.9", "compression.gzip.level", "0"), "-1 or from 1 to 9");
  EXPECT_EQ(demand("3.9", "log.cleaner.min.cleanable.ratio", "5e-1f"), "");
  EXPECT_EQ(demand("3.9", "log.cleaner.min.cleanable.ratio", "0,5"), "a number");
  EXPECT_EQ(demand("4.1", "listeners", "A://:1,"), "");
  EXPECT_EQ(demand("4.2", "listeners", "A://:1,"), "a list with no empty item");
  EXPECT_EQ(demand("4.2", "listeners", "A://1.2.3.4:1,B://[::1]:1"), "");
  EXPECT_EQ(demand("4.2", "listeners", "A://:1,B://h:1"), "a list with no port in it twice");
  EXPECT_EQ(demand("4.0", "group.coordinator.rebalance.protocols", "consumer"),
            "a list that has classic");
  EXPECT_EQ(demand("3.7", "inter.broker.protocol.version", "3.7.2"), "");
  EXPECT_EQ(demand("3.7", "inter.broker.protocol.version", "3.9"), "a Kafka version up to 3.7");
}

TEST(Settings, AHarmlessValueFaresAsTheRealOne) {
  constexpr auto values =
      name_list("", "hunter2", "0", "-1", "000000000000000000000000000007", "1G", "1e400",
                "0.1234567890123456789012345", "0.50000000000000000000001e0", "NaN", "TRUE", "gzip",
                "GZIP", "compact, delete", "compact,,hunter2", ",", "classic,hunter2",
                "3.7.hunter2", "kafka.security.authorizer.AclAuthorizer", "com.example.hunter2");
  for (const auto& setting : all_settings()) {
    // These are on the allow-list, and so are carried as they are.
    if (contains(setting.name, "listener") || contains(setting.name, "quorum") ||
        contains(setting.name, "overrides"))
      continue;
    const auto& release = *std::ranges::find_if(
        known_releases(), [&](const auto& each) { return setting.lines.contains(each); });
    for (const auto value : values) {
      const auto harmless = harmless_value(setting.scope, setting.name, value);
      EXPECT_FALSE(contains(harmless, "hunter2")) << setting.name;
      EXPECT_EQ(unmet_demand(setting, release, harmless).empty(),
                unmet_demand(setting, release, value).empty())
          << setting.name << "=" << value << " as " << harmless;
    }
  }
}

KafkaAnswer answer_to(std::string_view thrown, const Settings& effective) {
  return parse_kafka_answer(
      fmt::format(
          "Exception in thread \"main\" {}\n\tat kafka.server.KafkaConfig.<init>(KafkaConfig.scala:1)\n",
          thrown),
      effective);
}

TEST(KafkasAnswer, KeepsTheSettingsAndHidesTheValues) {
  const Settings effective{{"inter.broker.listener.name", "INSIDE"},
                           {"ssl.key.password", "hunter2-Swordfish"},
                           {"num.io.threads", "8 x=opensesame"},
                           {"sasl.mechanism.inter.broker.protocol", "${vault:a}"}};
  EXPECT_EQ(answer_to("a.ConfigException: Listener INSIDE in inter.broker.listener.name", effective)
                .rejection,
            "Listener INSIDE in inter.broker.listener.name");
  EXPECT_EQ(answer_to("a.B: Invalid value 8 x=opensesame for num.io.threads; SWORDFISH", effective)
                .rejection,
            "Invalid value [hidden] [hidden]=[hidden] for num.io.threads; [hidden]");
  EXPECT_THAT(
      answer_to("a.B: topsecret in sasl.mechanism.inter.broker.protocol", effective).rejection,
      testing::AllOf(HasSubstr("sasl.mechanism.inter.broker.protocol"),
                     Not(HasSubstr("topsecret"))));
}

TEST(KafkasAnswer, OnlyAReportOnTheDirectoriesIsAYes) {
  const auto accepted =
      parse_kafka_answer("WARN something\nFound problem:\n  /data does not exist\n", {});
  EXPECT_EQ(accepted.problem + accepted.rejection, "");
  for (const auto* output : {"", "Error: Could not find or load main class",
                             "Exception in thread \"main\" java.lang.OutOfMemoryError"})
    EXPECT_NE(parse_kafka_answer(output, {}).problem, "") << output;
}

TEST(ToolFlags, AreReadAsArgparse4jReadsThem) {
  const auto flags = [](std::string_view text) {
    return parse_launch(split_command(fmt::format("kafka-storage.sh format -c s {}", text)))
        .format_flags;
  };
  EXPECT_EQ(flags("-gs -f a=1 --feat=b=2 -S 'SCRAM-SHA-256=[password=x]'"),
            (Settings{{"ignore-formatted", ""},
                      {"standalone", ""},
                      {"feature", "a=1,b=2"},
                      {"add-scram", ""}}));
  EXPECT_THAT(flags("-t -kOnce").at(flags_fault), HasSubstr("--cluster-id=VALUE"));
  EXPECT_THAT(flags("--force").at(flags_fault), HasSubstr("no flag --force"));
  EXPECT_THAT(flags("--c x").at(flags_fault), HasSubstr("no flag --c"));
  const auto change =
      parse_launch(
          split_command("kafka-features --bootstrap-server b:1 disable --feature a --unsafe"))
          .feature_change;
  EXPECT_TRUE(change.lowers);
  EXPECT_THAT(change.features, ElementsAre("a=0"));
}

}  // namespace
}  // namespace preflight::test
