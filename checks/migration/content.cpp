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
    "kafka-acls cannot remove it. Read the znode with the command below. Then write it again with zookeeper-shell's set, with that entry corrected or left out, and all others as they are";
constexpr std::string_view rewrite_config =
    "kafka-configs cannot remove it. Read the znode with the command below. Then write it again with zookeeper-shell's set, with that key corrected or left out, and all others as they are";

constexpr auto aborting = std::to_array<Advice>({
    {Content::malformed_acl, "Kafka cannot load this ACL, which has {}", rewrite_acls, show},
    {Content::malformed_config, "the value of {} is not a JSON string", rewrite_config, show},
    {Content::quota_not_a_number, "the value of the quota {} is not a number", rewrite_config,
     show},
    {Content::malformed_credential, "its {} credential is malformed", rewrite_config, show},
    {Content::malformed_name, "its name has a % that is no valid escape",
     "no client can have that name, so delete the znode; then set the quota again with kafka-configs, if it is needed",
     remove},
    {Content::broker_without_id, "its name is neither a broker's id nor <default>",
     "no broker reads it, so delete the znode", remove},
    {Content::malformed_token, "this delegation token is malformed",
     "delete the znode, and create a new token for its owner", remove},
    {Content::malformed_producer_ids, "it is not the JSON that Kafka writes",
     "do not delete it, or producer ids are handed out twice. Write it again with zookeeper-shell's set, as in a backup of ZooKeeper, with a block_start and a block_end above every producer id in use",
     show},
    {Content::malformed_topic, "it is empty, or not the JSON that Kafka writes",
     "if the topic has data on any broker, restore the znode from a backup of ZooKeeper; if it has none, delete the topic's znode with zookeeper-shell's deleteall",
     show},
});

constexpr auto stalling = std::to_array<Advice>({
    {Content::unknown_quota,
     "{} is no quota that Kafka knows for this kind of entity, or its value is not the whole number that it must be",
     rewrite_config, show},
    {Content::acl_with_slash,
     "the name of this ACL's resource has a slash, so it is not copied, and it keeps Kafka from deleting the empty {}",
     "brokers do not load it when they start, so delete the empty resource with all below it; add the ACL again once the migration is finalized",
     remove_resource},
});

constexpr auto changing = std::to_array<Advice>({
    {Content::partition_without_state,
     "this znode is missing or no JSON. The copy puts all replicas into the ISR and makes the first one the leader, whatever it holds",
     "if the topic was just created, ask again. Otherwise stop all replicas but the one with the most records, and delete this znode if it exists. Restart the broker that is the controller, which writes the state anew, and then start the other replicas"},
    {Content::acl_becomes_denial,
     "an entry has {}. In ZooKeeper mode it has no effect, but in KRaft mode it denies access",
     rewrite_acls, show},
});

constexpr auto left_behind = std::to_array<Advice>({
    {Content::acl_not_json,
     "it is not JSON, so it has no effect now. It is not copied, and Kafka then deletes it from ZooKeeper",
     "read it before the copy, and add the ACLs that were meant with kafka-acls", show},
    {Content::acl_without_meaning, "this ACL has {}, so it has no effect in either mode",
     "read it, and add the ACL that was meant with kafka-acls", show},
    {Content::unknown_topic_setting,
     "Apache Kafka has no topic setting {}. It is copied, and in KRaft mode every later change to this topic's settings fails",
     "remove it before the copy, unless your distribution of Kafka knows it", remove_topic_setting},
    {Content::config_without_topic,
     "there is no such topic. Its settings are not copied, and Kafka then deletes them from ZooKeeper",
     "nothing, unless you want to keep a note of them", show},
    {Content::pending_deletion,
     "this topic is marked for deletion. It is not copied, so the deletion takes effect; its data stays on the brokers' disks, in directories that end in -stray",
     "let the deletion finish first; or, to keep the topic, delete this znode and restart the broker that is the controller"},
    {Content::requested_reassignment,
     "a KRaft controller never reads this request, so any part of it that has not begun is lost",
     "wait until this znode is gone, or ask for the reassignment again after the copy", show},
    {Content::client_metrics, "subscriptions to client metrics are not copied",
     "read it, and create it again with kafka-client-metrics once the brokers are in KRaft mode",
     show},
    {Content::consumer_offsets, "offsets that a consumer group stored in ZooKeeper are not copied",
     "if that group is still in use, have it commit its offsets to Kafka before you retire ZooKeeper"},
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
    if (znodes->count > 1) message += fmt::format(" ({} znodes are like this)", znodes->count);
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
          return report(c, aborting, Level::refuse, ". The migration fails on it");
        },
    .summary = "the copy to KRaft would fail on a znode",
    .why =
        "The active controller exits when the copy fails, and the next one meets the same znode. "
        "It has taken /controller by then, so the cluster is left with no controller. On a malformed topic the copy never begins. "
        "If a copy has already failed, mend the znode, start the controllers again, and after the copy restart each broker.",
    .remedy = "correct or delete the znode with zookeeper-shell",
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
              ". After the copy, the controller fails for ever to write back to ZooKeeper");
        },
    .summary = "the migration would stall on a znode, just after the copy",
    .why =
        "The controller logs only \"Encountered ZooKeeper error\", at INFO level, and the stored state says dual-write. "
        "Brokers in ZooKeeper mode then hear of no new leader or topic.",
    .remedy = "correct or delete the znode with zookeeper-shell",
    .across_nodes = true,
};

constexpr Rule content_changes_rule{
    .id = "migration.content-changes",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .check = [](const Context& c) { return report(c, changing, Level::refuse); },
    .summary = "the copy to KRaft would change what a znode means",
    .why =
        "The migration ends with no error, and with another leader or other access rights than before.",
    .remedy = "mend the znode before the copy",
    .across_nodes = true,
};

constexpr Rule content_left_behind_rule{
    .id = "migration.content-left-behind",
    .nodes = every_node,
    .applies = copy_is_ahead,
    .needs = {Need::dry_run},
    .check = [](const Context& c) { return report(c, left_behind, Level::warn); },
    .summary = "a znode would not be copied to KRaft, or be of no use there",
    .why =
        "Kafka copies topics, settings, quotas, SCRAM credentials, ACLs and delegation tokens, and says nothing of the rest.",
    .remedy = "read the znode before the copy, and create again what you still need",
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
          fmt::format("its {} takes {}, which {}",
                      reply.lists_children ? "list of children" : "data", byte_size(reply.bytes),
                      is_certain ? "is more than a controller's jute.maxbuffer lets it read"
                                 : "a controller can read only with a raised jute.maxbuffer"))
      .remedy =
      fmt::format("add -Djute.maxbuffer={} to KAFKA_OPTS on each controller", 2 * reply.bytes);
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
               "its data takes {}. During dual-write, a change to it reaches ZooKeeper only if the servers' jute.maxbuffer is larger",
               byte_size(reply.bytes)))
        .remedy = fmt::format("start each ZooKeeper server with -Djute.maxbuffer={} or more",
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
    .summary = "a znode, or a list of them, is too large for the migration's controllers",
    .why =
        "A controller reads at most 4 MiB at once unless jute.maxbuffer says otherwise, and does not inherit the brokers' value.",
    .remedy = "give the controllers the brokers' jute.maxbuffer",
    .across_nodes = true,
};

}  // namespace

Rules migration_content_rules() {
  return {content_aborts_rule, content_stalls_rule, content_changes_rule, content_left_behind_rule,
          oversized_znode_rule};
}

}  // namespace preflight
