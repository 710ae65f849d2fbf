// Whether what remains is enough: brokers, racks and disks.
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/evacuation.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

/// A checklist of every broker leaves the plans to a question about one.
bool is_a_chosen_broker(const Context& c) {
  return c.node.settings.broker && (!c.cluster.is_judged_whole() || !c.request.together.empty());
}

struct Factor {
  const char* key = "";
  /// The topic that is made with it; any topic, where this is empty.
  std::string_view topic;
};

constexpr auto factors = std::to_array<Factor>({
    {"default.replication.factor", ""},
    {"offsets.topic.replication.factor", "__consumer_offsets"},
    {"transaction.state.log.replication.factor", "__transaction_state"},
});

/// The highest that a node which stays sets, since any of them may come to create the topic.
std::optional<std::int32_t> configured(const Context& c, const Factor& factor) {
  const auto value_on = [&](const Node& node) {
    return parse_java_int(setting(judged_values(node), factor.key));
  };
  std::optional<std::int32_t> highest;
  bool is_any_seen = false;
  for (const auto& node : c.cluster.nodes()) {
    if (!node.is_kafka() || is_leaving(c, node.id.value_or(-1))) continue;
    highest = std::max(highest, value_on(node));
    is_any_seen = is_any_seen || node.settings.broker;
  }
  return is_any_seen ? highest : std::max(highest, value_on(c.node));
}

bool is_known_to_exist(const Context& c, std::string_view topic) {
  const auto* znodes = c.cluster.znodes();
  return (znodes != nullptr && znodes->topics && topic_named(*znodes->topics, topic) != nullptr) ||
         std::ranges::any_of(c.cluster.nodes(), [&](const Node& node) {
           const auto* log = node.metadata();
           return log != nullptr &&
                  (topic_named(log->topics, topic) != nullptr ||
                   (log->other_topics && topic_named(*log->other_topics, topic) != nullptr));
         });
}

Outcome too_few_brokers(const Context& c) {
  const auto remaining = std::ssize(remaining_brokers(c));
  const auto left = fmt::format("Only {} would remain", counted(remaining, "broker"));
  Outcome out = resting_on(Need::whole_assignment);
  if (const auto homeless = plan_evacuation(c, replicas_at_stake(c)).homeless; homeless.count > 0)
    out.add(Level::refuse, homeless,
            left +
                ". No other broker can take this replica. "
                "Each one already has the partition, or takes no new replicas.");
  // With no broker left, no topic is created either.
  for (const auto& factor : std::span(factors).first(remaining == 0 ? 0 : factors.size())) {
    const auto wanted = configured(c, factor);
    if (wanted <= remaining || is_known_to_exist(c, factor.topic)) continue;
    out.add(refuse_if(factor.topic.empty()), c.node.config_subject(),
            fmt::format(
                "{}, but {} is {}. {}", left, factor.key, *wanted,
                factor.topic.empty()
                    ? "A new topic can then be created only if it sets a lower replication factor."
                    : fmt::format("If {} does not exist yet, Kafka will not be able to create it.",
                                  factor.topic)))
        .remedy = fmt::format(
        "Add a broker first. "
        "Or lower {} in the config of every broker and controller, and restart them.",
        factor.key);
  }
  return out;
}

constexpr Rule too_few_brokers_rule{
    .id = "retire.too-few-brokers",
    .when = before_retiring_a_node,
    .applies = is_a_chosen_broker,
    .needs = {Need::assignment, Need::all_settings},
    .draws_on_peers = cluster_state,
    .check = too_few_brokers,
    .summary = "Too few brokers would remain for the replication factor.",
    .why =
        "Each replica of a partition must be on a different broker. "
        "A broker whose log directories are all cordoned takes no new replicas.",
    .example =
        "A cluster has brokers 1, 2 and 3, and orders-0 has a replica on each. "
        "You want to retire broker 3. "
        "Its replica cannot move, because brokers 1 and 2 already have one.",
    .remedy =
        "Add a broker first, and ask again. "
        "Or lower the topic's replication factor with kafka-reassign-partitions.sh, but not below the topic's min.insync.replicas.",
    .source = "StripedReplicaPlacer; KIP-1066",
};

Outcome too_few_racks(const Context& c) {
  const auto rack = rack_of(c, c.node.id.value_or(-1));
  if (rack.empty()) return resting_on(Need::placement);
  std::set<std::string> racks;
  std::size_t widest = 0;
  const auto widen = [&](std::span<const Replica> replicas) {
    for (const auto& replica : replicas) {
      const auto* move = reassignment_of(c, replica);
      widest = std::max(widest, replica.state.replicas.size() -
                                    std::min(replica.state.replicas.size(),
                                             move == nullptr ? 0 : move->removing.size()));
    }
  };
  widen(c.assigned->replicas);
  for (const auto id : remaining_brokers(c)) {
    racks.insert(rack_of(c, id));
    widen(c.cluster.listed_for(id, c.assigned->source->is_zookeeper()));
  }
  Outcome out = resting_on(Need::placement);
  if (!racks.contains(rack) && !racks.contains("") && !racks.empty() && racks.size() < widest) {
    out.warn(
        c.node.config_subject(),
        fmt::format(
            "No other broker stays in rack {}. "
            "With only {}, a partition with {} replicas will have several of them in one rack. "
            "If that rack fails, they go offline together.",
            rack, counted(std::ssize(racks), "rack"), widest));
  }
  return out;
}

constexpr Rule too_few_racks_rule{
    .id = "retire.too-few-racks",
    .when = before_retiring_a_node,
    .applies = is_a_chosen_broker,
    .needs = {Need::assignment},
    .draws_on_peers = cluster_state,
    .check = too_few_racks,
    .summary = "Fewer racks would remain than a partition has replicas.",
    .why =
        "Several replicas of a partition must then share a rack. "
        "If that rack fails, the ISR can fall below min.insync.replicas.",
    .example =
        "Broker 3 is the only broker in rack c. "
        "You retire it, and its replica of orders-0 moves to rack a, which already has one. "
        "When rack a loses power, one replica is left, and acks=all writes fail with min.insync.replicas=2.",
    .remedy = "Add a broker in that rack first, or accept the risk.",
    .source = "StripedReplicaPlacer",
};

Outcome no_room_on_this_broker(const Context& c) {
  double bytes = 0;
  for (const auto* replica : replicas_at_stake(c))
    bytes += static_cast<double>(size_of(c, *replica));
  const auto needed = static_cast<std::int64_t>(std::min(bytes, 1e18));
  Outcome out = resting_on(Need::whole_assignment);
  if (const auto room = room_on(c, c.node); room && needed > room) {
    out.refuse(retired_directory(c)->facts.path,
               fmt::format(
                   "The replicas in this log directory take about {}. "
                   "The broker's other log directories can take only {} before they are {}% full.",
                   byte_size(needed), byte_size(*room), c.thresholds().space_refuse_percent))
        .remedy =
        "If you swap in a new disk that is large enough, waive this rule. "
        "Otherwise move partitions to other brokers first, or shorten their retention.";
  }
  return out;
}

Outcome no_room(const Context& c) {
  if (retired_directory(c) != nullptr) return no_room_on_this_broker(c);
  const auto replicas = replicas_at_stake(c);
  Outcome out = resting_on(replicas.empty() ? Need::whole_assignment : Need::other_brokers);
  if (const auto plan = plan_evacuation(c, replicas); plan.too_large.count > 0) {
    out.add(
        Level::refuse, plan.too_large,
        fmt::format("Every broker that could take this replica would then be more than {}% full.",
                    c.thresholds().space_refuse_percent));
  }
  return out;
}

constexpr Rule no_room_rule{
    .id = "retire.no-room",
    .when = before_a_retirement,
    .applies = is_a_chosen_broker,
    .needs = {Need::assignment},
    .draws_on = {Probe::space, Probe::contents},
    .draws_on_peers = {Probe::config, Probe::contents},
    .check = no_room,
    .summary = "The other brokers or log directories do not have room for the data.",
    .why =
        "A log directory whose disk fills up goes offline, with all its partitions. "
        "The sizes are estimates from each topic's average, and count only local segments.",
    .example =
        "Broker 3 holds 900 GiB, and the other brokers have 600 GiB free. "
        "You reassign its partitions to them. "
        "Their disks fill up during the move, so the partitions that were already there go offline too.",
    .remedy = "Add a disk or a broker first, or shorten the retention of the largest topics.",
    .source = "LogDirFailureChannel; statvfs(3)",
};

}  // namespace

Rules retire_capacity_rules() { return {too_few_brokers_rule, too_few_racks_rule, no_room_rule}; }

}  // namespace preflight
