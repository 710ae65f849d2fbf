// What ZooKeeper holds that the copy to KRaft fails on, changes or leaves behind.
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"

namespace preflight {
namespace {

using Command = std::string (*)(const Cluster&, const Example&);

struct Advice {
  Content content = Content::malformed_acl;
  /// {} is the example's detail.
  std::string_view message;
  std::string_view remedy;
  Command command = nullptr;
};

std::string show(const Cluster& cluster, const Example& znode) {
  return znode_command(cluster, "get", znode.path);
}

std::string remove(const Cluster& cluster, const Example& znode) {
  return znode_command(cluster, "deleteall", znode.path);
}

std::string remove_resource(const Cluster& cluster, const Example& znode) {
  return znode_command(cluster, "deleteall", znode.detail);
}

std::string remove_topic_setting(const Cluster& /*cluster*/, const Example& znode) {
  return fmt::format(
      R"(kafka-configs.sh --bootstrap-server "$BROKER" --alter --entity-type topics --entity-name {} --delete-config {})",
      shell_word(file_name(znode.path)), shell_word(znode.detail));
}

/// Kafka's tools reject what they cannot parse, and deleting the znode would cost its sound parts.
constexpr std::string_view rewrite_acls =
    "kafka-acls.sh cannot remove this entry. Read the znode with the command below. "
    "Then write it back with the set command of zookeeper-shell.sh, with that entry corrected or left out. "
    "Keep all other entries as they are.";
constexpr std::string_view rewrite_config =
    "kafka-configs.sh cannot remove this key. Read the znode with the command below. "
    "Then write it back with the set command of zookeeper-shell.sh, with that key corrected or left out. "
    "Keep all other keys as they are.";

constexpr auto aborting = std::to_array<Advice>({
    {Content::malformed_acl, "Kafka cannot load this ACL, which has {}.", rewrite_acls, show},
    {Content::malformed_config, "The value of {} is not a JSON string.", rewrite_config, show},
    {Content::quota_not_a_number, "The value of the quota {} is not a number.", rewrite_config,
     show},
    {Content::malformed_credential, "This user's {} credential is malformed.", rewrite_config,
     show},
    {Content::malformed_name, "The name of this znode has a % that is not a valid escape.",
     "Delete the znode, because no client can have that name. "
     "If you need the quota, set it again with kafka-configs.sh afterwards.",
     remove},
    {Content::broker_without_id, "The name of this znode is neither a broker id nor <default>.",
     "Delete the znode. No broker reads it.", remove},
    {Content::malformed_token, "This delegation token is malformed.",
     "Delete the znode. Then create a new token for the owner of this one.", remove},
    {Content::malformed_producer_ids, "This znode does not hold the JSON that Kafka writes.",
     "Do not delete this znode, or Kafka will give out the same producer ids twice. "
     "Write it again with the set command of zookeeper-shell.sh, in the form that it has in a backup of ZooKeeper. "
     "Its block_start and block_end must be above every producer id in use.",
     show},
    {Content::malformed_topic, "This znode is empty, or does not hold the JSON that Kafka writes.",
     "If the topic has data on any broker, restore the znode from a backup of ZooKeeper. "
     "If it has no data, delete the topic's znode with the deleteall command of zookeeper-shell.sh.",
     show},
});

constexpr auto stalling = std::to_array<Advice>({
    {Content::unknown_quota,
     "{} is not a quota that Kafka knows for this type of entity, or its value is not the whole number that Kafka requires.",
     rewrite_config, show},
    {Content::acl_with_slash,
     "The resource name of this ACL has a slash, so the ACL will not be copied. "
     "It also prevents Kafka from deleting the empty resource {} in ZooKeeper.",
     "Delete the empty resource and all znodes below it. "
     "Brokers do not load this ACL when they start. "
     "Add the ACL again after the migration is finalized.",
     remove_resource},
});

constexpr auto changing = std::to_array<Advice>({
    {Content::partition_without_state,
     "This znode is missing or is not JSON. "
     "The copy to KRaft will put all replicas into the ISR. "
     "It will make the first replica the leader, even if that replica lacks records.",
     "If the topic was just created, run this check again. "
     "Otherwise, stop the brokers of all replicas except the one with the most records. "
     "Delete this znode if it exists. "
     "Restart the broker that is the controller, so that it writes the state again. "
     "Then start the brokers of the other replicas."},
    {Content::acl_becomes_denial,
     "An entry of this ACL has {}. "
     "In ZooKeeper mode that entry has no effect, but in KRaft mode it denies access.",
     rewrite_acls, show},
});

constexpr auto left_behind = std::to_array<Advice>({
    {Content::acl_not_json,
     "This ACL is not JSON, so it has no effect now. "
     "Kafka will not copy it to KRaft, and will then delete it from ZooKeeper.",
     "Read the znode before the copy. Then add the intended ACLs with kafka-acls.sh.", show},
    {Content::acl_without_meaning,
     "This ACL has {}. It has no effect in ZooKeeper mode or in KRaft mode.",
     "Read the znode. Then add the intended ACL with kafka-acls.sh.", show},
    {Content::unknown_topic_setting,
     "{} is not a topic setting of Apache Kafka. "
     "It will be copied, and in KRaft mode every later change to this topic's settings will fail.",
     "Remove this topic setting before the copy, unless your distribution of Kafka supports it.",
     remove_topic_setting},
    {Content::config_without_topic,
     "The topic of these settings does not exist. "
     "Kafka will not copy them to KRaft, and will then delete them from ZooKeeper.",
     "You do not need to do anything. "
     "If you want a record of the settings, read the znode before the copy.",
     show},
    {Content::pending_deletion,
     "This topic is marked for deletion. "
     "It will not be copied to KRaft, so the deletion takes effect. "
     "Its data will stay on the brokers' disks, in directories whose names end in -stray.",
     "Wait until the deletion has finished. "
     "If you want to keep the topic instead, delete this znode and restart the broker that is the controller."},
    {Content::requested_reassignment,
     "A KRaft controller never reads this reassignment request. "
     "Any part of it that has not begun will be lost.",
     "Wait until this znode is gone, or request the reassignment again after the copy.", show},
    {Content::client_metrics, "This client metrics subscription will not be copied to KRaft.",
     "Read the znode. "
     "When the brokers are in KRaft mode, create the subscription again with kafka-client-metrics.sh.",
     show},
    {Content::consumer_offsets,
     "A consumer group has stored offsets in ZooKeeper. They will not be copied to KRaft.",
     "If that group is still in use, make it commit its offsets to Kafka before you retire ZooKeeper."},
});

Outcome report(const Context& c, std::span<const Advice> table, Level level,
               std::string_view consequence = {}) {
  const auto& chroot = c.cluster.znodes()->chroot;
  Outcome out;
  for (const auto& advice : table) {
    const auto* znodes = znodes_with(c.cluster, advice.content);
    if (znodes == nullptr) continue;
    const auto first = znodes->first();
    auto message = replace_all(advice.message, "{}", first.detail) + std::string(consequence);
    if (znodes->count > 1)
      message += fmt::format(" There are {} such znodes in all.", znodes->count);
    auto& finding = out.add(level, chroot + first.path, std::move(message));
    for (const auto& other : znodes->examples) {
      if (other.path != first.path) finding.also.push_back(chroot + other.path);
    }
    finding.remedy = advice.remedy;
    if (advice.command != nullptr) finding.command = advice.command(c.cluster, first);
  }
  return out;
}

constexpr Rule content_aborts_rule{
    .id = "migration.content-aborts",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .check =
        [](const Context& c) {
          return report(c, aborting, Level::refuse, " The migration will fail on this znode.");
        },
    .summary = "The copy of the metadata from ZooKeeper to KRaft would fail on a znode.",
    .why =
        "When the copy fails, the active controller exits, and the next one fails on the same znode. "
        "KRaft has taken over /controller by then, so the cluster is left without a controller. "
        "If a topic is malformed, the copy never begins. "
        "If a copy has already failed, repair the znode and start the controllers again. "
        "After the copy, restart each broker.",
    .example =
        "A script once wrote an ACL for the topic orders with the principal \"alice\" instead of \"User:alice\". "
        "You restart the last broker in migration mode. "
        "The copy begins, and the active controller exits with \"Aborting the ZK migration\".",
    .remedy = "Correct or delete the znode with zookeeper-shell.sh, as the finding says.",
    .source = "ZkMigrationClient.readAllMetadata; KRaftMigrationDriver",
    .log_lines = {"Aborting the ZK migration", "Aborting the metadata migration"},
    .across_nodes = true,
};

constexpr Rule content_stalls_rule{
    .id = "migration.content-stalls",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .check =
        [](const Context& c) {
          return report(
              c, stalling, Level::refuse,
              " After the copy to KRaft, every attempt of the controller to write back to ZooKeeper will fail.");
        },
    .summary = "The migration would stall on a znode, just after the copy to KRaft.",
    .why =
        "The controller logs only \"Encountered ZooKeeper error\", at INFO level, and the metadata log says dual-write. "
        "Brokers in ZooKeeper mode then do not learn of any new leader or topic.",
    .example =
        "/config/users/alice has the key producer_rate instead of producer_byte_rate. "
        "The controller logs that the copy is complete. "
        "It then tries to write that quota back to ZooKeeper, and fails each time.",
    .remedy = "Correct or delete the znode with zookeeper-shell.sh, as the finding says.",
    .source = "KRaftMigrationZkWriter; ZkConfigMigrationClient; ZkAclMigrationClient",
    .across_nodes = true,
};

constexpr Rule content_changes_rule{
    .id = "migration.content-changes",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .check = [](const Context& c) { return report(c, changing, Level::refuse); },
    .summary = "The copy to KRaft would change the meaning of a znode.",
    .why =
        "The migration ends without an error. "
        "But afterwards a partition has a different leader, or a client has different access rights.",
    .example =
        "An ACL for the topic orders has the permissionType \"Permit\" instead of \"Allow\". "
        "ZooKeeper mode ignores that entry. "
        "After the broker restarts in KRaft mode, the producer that it names gets a TopicAuthorizationException.",
    .remedy = "Repair the znode before the copy, as the finding says.",
    .source = "ZkTopicMigrationClient; StandardAuthorizerData.findResult",
    .across_nodes = true,
};

constexpr Rule content_left_behind_rule{
    .id = "migration.content-left-behind",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .check = [](const Context& c) { return report(c, left_behind, Level::warn); },
    .summary = "A znode would not be copied to KRaft, or would be of no use there.",
    .why =
        "Kafka copies topics, settings, quotas, SCRAM credentials, ACLs and delegation tokens. "
        "It does not report what it leaves behind.",
    .example =
        "The topic old-orders is marked for deletion when the copy begins, so KRaft never learns of it. "
        "A broker that restarts in KRaft mode renames old-orders-0 to a name that ends in -stray, and the data still takes disk space.",
    .remedy = "Read the znode before the copy. Then create again what you still need.",
    .source = "ZkMigrationClient.readAllMetadata; KRaftMigrationZkWriter",
    .across_nodes = true,
};

/// KafkaZkClient.apply, and ZooKeeper's BinaryInputArchive.
constexpr std::int64_t client_limit = 4 << 20;
constexpr std::int64_t server_limit = 0xfffff;
/// The write of /migration travels in the same request.
constexpr std::int64_t write_overhead = 1024;

void check_reading(const Context& c, const Reply& reply, Outcome& out) {
  const auto controllers = migrating_controllers(c);
  const auto fails = [&](const Node* node) {
    return reply.bytes > jute_limit(*node).value_or(client_limit);
  };
  if (controllers.empty() ? reply.bytes <= client_limit : std::ranges::none_of(controllers, fails))
    return;
  const bool is_certain = std::ranges::any_of(controllers, [&](const Node* node) {
    return fails(node) && node->facts.service.java_properties;
  });
  out.add(refuse_if(is_certain), c.cluster.znodes()->chroot + reply.path,
          fmt::format("The {} of this znode takes {}. {}",
                      reply.lists_children ? "list of children" : "data", byte_size(reply.bytes),
                      is_certain ? "That is more than a controller's jute.maxbuffer lets it read."
                                 : "A controller can read that only with a raised jute.maxbuffer."))
      .remedy =
      fmt::format("Add -Djute.maxbuffer={} to KAFKA_OPTS on each controller.", 2 * reply.bytes);
}

Outcome oversized_znode(const Context& c) {
  const auto& znodes = *c.cluster.znodes();
  const auto& server = *c.cluster.zookeeper();
  Outcome out;
  for (const auto& reply : znodes.dry_run.value_or(DryRun()).large_replies) {
    check_reading(c, reply, out);
    if (reply.lists_children ||
        reply.bytes + write_overhead <= jute_limit(server).value_or(server_limit))
      continue;
    out.warn(
           znodes.chroot + reply.path,
           fmt::format(
               "The data of this znode takes {}. "
               "During dual-write, a change to it reaches ZooKeeper only if the ZooKeeper servers' jute.maxbuffer is larger than that.",
               byte_size(reply.bytes)))
        .remedy = fmt::format("Start each ZooKeeper server with -Djute.maxbuffer={} or more.",
                              2 * reply.bytes);
  }
  return out;
}

constexpr Rule oversized_znode_rule{
    .id = "migration.oversized-znode",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .draws_on_peers = {Probe::service},
    .check = oversized_znode,
    .summary =
        "A znode, or its list of children, is too large for the controllers of the migration.",
    .why =
        "A controller reads at most 4 MiB from ZooKeeper at once, unless jute.maxbuffer allows more. "
        "It does not inherit the brokers' value.",
    .example =
        "The brokers run with -Djute.maxbuffer=16777216, and one znode holds 5 MiB. "
        "The new controllers run without that option. "
        "The active controller cannot read the znode, and the copy does not complete.",
    .remedy = "Add the brokers' -Djute.maxbuffer option to KAFKA_OPTS on each controller.",
    .source = "KafkaZkClient.apply; BinaryInputArchive",
    .across_nodes = true,
};

}  // namespace

Rules migration_content_rules() {
  return {content_aborts_rule, content_stalls_rule, content_changes_rule, content_left_behind_rule,
          oversized_znode_rule};
}

}  // namespace preflight
