#include "preflight/formats/kafka_tree.hpp"

#include <gmock/gmock.h>

#include "preflight/base/text.hpp"

namespace preflight {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

KafkaTree tree_with(std::string_view chroot = "") {
  KafkaTree tree;
  tree.create(fmt::format("{}/cluster/id", chroot), R"({"id":"x"})", 0, 1);
  return tree;
}

DryRun dry_run_of(const KafkaTree& tree) { return tree.summary().at(0).dry_run.value(); }

Strings kinds_in(const KafkaTree& tree) {
  Strings kinds;
  for (const auto& group : dry_run_of(tree).groups) kinds.emplace_back(name_of(group.content));
  return kinds;
}

std::string config(std::string_view key, std::string_view value) {
  return fmt::format(R"({{"version":1,"config":{{"{}":"{}"}}}})", key, value);
}

std::string acl(std::string_view principal, std::string_view permission,
                std::string_view operation) {
  return fmt::format(
      R"({{"version":1,"acls":[{{"principal":"{}","permissionType":"{}","operation":"{}","host":"*"}}]}})",
      principal, permission, operation);
}

TEST(KafkaTree, KnowsWhoElseUsesIt) {
  auto tree = tree_with("/apps/kafka");
  for (const auto* path :
       {"", "/zookeeper", "/zookeeper/quota", "/apps", "/apps/kafka", "/apps/kafka/brokers",
        "/apps/kafka/brokers/ids", "/apps/kafka/schema_registry", "/apps/solr",
        "/apps/solr/live_nodes", "/config", "/config/app", "/gone"})
    tree.create(path, "", 0, 1);
  tree.remove("/gone");
  for (const auto session : {1, 2, 3}) tree.open_session(session);
  tree.close_session(2);
  const auto tenants = tree.tenants_besides(tree.summary());
  Strings paths;
  std::ranges::transform(tenants.znodes.examples, std::back_inserter(paths), &Example::path);
  EXPECT_THAT(paths, ElementsAre("/apps/kafka/schema_registry", "/apps/solr", "/config"));
  EXPECT_EQ(tenants.sessions, 2);
}

TEST(KafkaTree, ListsReassignmentsAndRacks) {
  auto tree = tree_with();
  tree.create("/brokers/ids/2", R"({"rack":"b"})", 7, 1);
  tree.create(
      "/brokers/topics/t",
      R"({"partitions":{"0":[1],"1":[2,1]},"adding_replicas":{"1":[2]},"removing_replicas":{"1":[1]}})",
      0, 1);
  const auto placement = tree.summary().at(0).placement.value();
  ASSERT_EQ(placement.reassignments.size(), 1U);
  const auto& move = placement.reassignments.front();
  EXPECT_EQ(std::tie(move.partition, move.adding, move.removing), std::tuple(1, Ids{2}, Ids{1}));
  EXPECT_EQ(placement.racks.at(0).rack, "b");
}

TEST(KafkaTree, JudgesEachZnodeAsTheCopyDoes) {
  struct Row {
    std::string path;
    std::string data;
    std::string kinds;
  };
  const std::string topic = "/kafka-acl/Topic/a";
  const std::string user = "/config/users/a";
  const std::string scram = "salt=YQ==,stored_key=YWI,server_key=YWJj,iterations=4096";
  const std::vector<Row> rows{
      {topic, acl("User:a", "Allow", "Read"), ""},
      {topic, acl(":a", "DENY", "describeconfigs") + " and more", ""},
      {topic, "", ""},
      {topic, acl("a", "Allow", "Read"), "malformed-acl"},
      {topic, acl("User:a", "Allow", "any"), "malformed-acl"},
      {topic, acl("User:a", "Any", "Read"), "malformed-acl"},
      {topic, R"({"version":2,"acls":[]})", "malformed-acl"},
      {topic, acl("User:a", "Allow", "DESCRIBE_CONFIGS"), "acl-without-meaning"},
      {topic, acl("User:a", "Permit", "Read"), "acl-becomes-denial"},
      {"/kafka-acl-extended/prefixed/Group/a", "{", "acl-not-json"},
      {"/kafka-acl/Topics/a", acl("a", "Allow", "Read"), "acl-without-meaning"},
      {user, config("producer_byte_rate", " 1e3d "), ""},
      {user, config("producer_byte_rate", "9223372036854775807"), ""},
      {user, config("request_percentage", "0.5"), ""},
      {user, config("producer_byte_rate", "1.5"), "unknown-quota"},
      {user, config("producer_byte_rate", "-5"), "unknown-quota"},
      {user, config("connection_creation_rate", "5"), "unknown-quota"},
      {"/config/ips/10.0.0.1", config("connection_creation_rate", "5"), ""},
      {user, config("producer_byte_rate", "1MB"), "quota-not-a-number"},
      {user, R"({"config":{"producer_byte_rate":1}})", "malformed-config"},
      {user, config("SCRAM-SHA-256", scram), ""},
      {user, config("SCRAM-SHA-256", scram + ",more=1"), "malformed-credential"},
      {user, config("SCRAM-SHA-512", "salt=Y" + scram.substr(9)), "malformed-credential"},
      {user + "/clients/b", config("SCRAM-SHA-256", scram), "quota-not-a-number"},
      {"/config/clients/100%", "", "malformed-name"},
      {"/config/users/CN%3Da", config("SCRAM-SHA-256", scram), "escaped-quota-name"},
      {user + "/clients/<default>", config("consumer_byte_rate", "1"), "default-quota"},
      {"/config/brokers/one", "", "broker-without-id"},
      {"/config/brokers/7", config("listener.name.a.ssl.key.password", "x"), "encrypted-setting"},
      {"/config/topics/gone", config("retention.ms", "1"), "config-without-topic"},
      {"/brokers/topics/a", "", "malformed-topic"},
      {"/brokers/topics/a", R"({"partitions":{"0":[1]}})", "partition-without-state"},
      {"/delegation_token/tokens/a", R"({"version":3})", "malformed-token"},
      {"/consumers/old/offsets", "", "consumer-offsets"},
      {"/latest_producer_id_block", "", ""},
      {"/latest_producer_id_block", R"({"broker":1,"block_start":"0","block_end":"999"})",
       "used-producer-ids"},
      {"/latest_producer_id_block", R"({"broker":1,"block_start":0})", "malformed-producer-ids"},
      {"/brokers/topics/a", R"({"topic_id":"1","partitions":{"0":[1]}})", "malformed-topic"},
  };
  for (const auto& [path, data, kinds] : rows) {
    // The chroot is named like one of Kafka's own folders.
    auto tree = tree_with("/config/users");
    tree.create("/config/users" + path, data, 0, 1);
    EXPECT_EQ(join(kinds_in(tree)), kinds) << path << ' ' << data;
    tree.remove("/config/users" + path);
    EXPECT_THAT(kinds_in(tree), IsEmpty()) << path;
  }
}

TEST(KafkaTree, ForgetsAFaultThatWasMended) {
  auto tree = tree_with();
  tree.create("/config/users/a", config("produce_rate", "1"), 0, 1);
  tree.set("/config/users/a", config("producer_byte_rate", "1"), 2);
  EXPECT_THAT(kinds_in(tree), IsEmpty());
}

TEST(KafkaTree, ANestedAclStallsOnlyBelowAnEmptyResource) {
  auto tree = tree_with();
  tree.create("/kafka-acl/Topic/a", "", 0, 1);
  tree.create("/kafka-acl/Topic/a/b", acl("User:a", "Allow", "Read"), 0, 1);
  EXPECT_THAT(kinds_in(tree), ElementsAre("acl-with-slash"));
  EXPECT_EQ(dry_run_of(tree).groups.at(0).znodes.first().detail, "/kafka-acl/Topic/a");
  tree.set("/kafka-acl/Topic/a", acl("User:a", "Allow", "Read"), 2);
  EXPECT_THAT(kinds_in(tree), ElementsAre("acl-without-meaning"));
}

TEST(KafkaTree, KnowsWhenTheOffsetInMigrationLastChanged) {
  auto tree = tree_with();
  tree.create("/migration", R"({"kraft_metadata_offset":-1})", 0, 10);
  tree.set("/migration", R"({"kraft_metadata_offset":7})", 20);
  tree.set("/migration", R"({"kraft_metadata_offset":7})", 30);
  EXPECT_EQ(tree.summary().at(0).migration_offset, 7);
  EXPECT_EQ(tree.summary().at(0).migration_advanced_at_ms, 20);
}

TEST(KafkaTree, MeasuresAListOfChildren) {
  auto tree = tree_with();
  for (int number = 0; number < 6000; ++number)
    tree.create(fmt::format("/config/users/{:096}", number), "", 0, 1);
  const auto reply = dry_run_of(tree).large_replies.at(0);
  EXPECT_EQ(reply.path, "/config/users");
  EXPECT_EQ(reply.bytes, 600'088);
}

}  // namespace
}  // namespace preflight
