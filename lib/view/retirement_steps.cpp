// The steps that are left when a node or a directory retires.
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/view/brokers.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/retirement.hpp"
#include "preflight/view/voter_change.hpp"
#include "preflight/view/zookeeper_users.hpp"
#include "steps.hpp"

namespace preflight {
namespace {

Step& after_a_go(std::vector<Step>& steps, std::string action, std::string command = {}) {
  auto& step = steps.emplace_back(Step{.action = std::move(action), .needs_go = true});
  if (!command.empty()) step.commands.push_back(std::move(command));
  return step;
}

constexpr std::string_view stay_off =
    "Disable its service, so that it does not start again at the next boot.";

Procedure of_zookeeper_server(const Context& c) {
  const auto users = zookeeper_users(c);
  std::vector<Step> steps;
  if (users.is_unused()) {
    after_a_go(steps,
               "Stop every ZooKeeper server. "
               "Disable their services, so that they do not start again at the next boot.");
    after_a_go(
        steps,
        "If you may need the old metadata later, keep a copy of one server's dataDir and dataLogDir.");
    return {"Nothing uses ZooKeeper any more, so you can retire the entire ensemble.",
            std::move(steps)};
  }
  if (ends_the_ensemble(c))
    return {"No other server would remain, so this would be the end of the ZooKeeper ensemble."};
  const auto key = fmt::format("server.{}", c.node.id.value_or(0));
  const auto& values = c.node.facts.config.values;
  const bool is_listed = values.contains(key);
  const bool reconfigures = parse_flag(setting(values, "reconfigEnabled")).value_or(false);
  if (is_listed && reconfigures) {
    after_a_go(steps,
               "Remove this server from the ensemble, as a user that may reconfigure ZooKeeper. "
               "Set ZOOKEEPER to the host:port of a server that stays. "
               "If the command loses its connection, the change may still have been made. "
               "In that case, run kafka-preflight retire again.",
               fmt::format(R"(zookeeper-shell.sh "$ZOOKEEPER" reconfig -remove {})",
                           c.node.id.value_or(0)));
  }
  if (c.node.running) after_a_go(steps, fmt::format("Stop this server. {}", stay_off));
  if (is_listed && !reconfigures)
    after_a_go(
        steps,
        fmt::format(
            "Restart each other server without the line {} in its config, one at a time. "
            "After each restart, run kafka-preflight ready on that server.{}",
            key,
            c.node.voters().size() <= 4
                ? " With so few servers, ZooKeeper has no majority during each restart, so keep the restarts short."
                : ""));
  after_a_go(
      steps,
      "Remove this server's address from zookeeper.connect on the Kafka nodes, before their next restart.");
  return {"ZooKeeper may still be in use, so the other servers must stay.", std::move(steps)};
}

std::string position_of_node(const Context& c, const Quorum& quorum) {
  Strings parts;
  if (c.node.settings.broker) {
    const auto count = std::ssize(c.assigned->replicas);
    parts.push_back(count == 0
                        ? "No partition is assigned to this broker."
                        : fmt::format("This broker still has {}.", counted(count, "replica")));
    if (!c.assigned->complete) parts.back() = "The partitions of this broker are not known.";
  }
  if (c.node.settings.controller && !quorum.voters.empty()) {
    parts.push_back(fmt::format("This controller is {} the voters ({}) of a {} quorum.",
                                quorum.seat_of(c.node) != nullptr ? "among" : "not among",
                                join(quorum.ids()), quorum.is_dynamic() ? "dynamic" : "static"));
  }
  return parts.empty() ? "The voters are not known." : join(parts, " ");
}

Procedure of_kafka_node(const Context& c) {
  const auto quorum = quorum_of(c.node, c.cluster);
  const auto* authority = c.cluster.authority();
  const auto id = c.node.id.value_or(-1);
  std::vector<Step> steps;
  if (const auto* seat = quorum.seat_of(c.node); seat != nullptr && quorum.is_dynamic()) {
    after_a_go(steps,
               "Remove this controller from the voters. "
               "Set CONTROLLER to the host:port of a voter that stays.",
               remove_voter_command(*seat));
  }
  if (c.node.running) after_a_go(steps, fmt::format("Stop this node. {}", stay_off));
  if (c.node.running && c.node.settings.broker) {
    after_a_go(steps,
               "Run kafka-preflight retire again, with new facts of the other nodes. "
               "A new topic may have been assigned to this broker before it stopped.");
  }
  if (authority != nullptr && has(authority->metadata()->brokers, id)) {
    after_a_go(steps, "Unregister the broker. Set BROKER to the host:port of a broker that stays.",
               unregister_broker_command(id));
  }
  if (authority != nullptr && has(authority->metadata()->controllers, id)) {
    auto command = unregister_controller_command(c.cluster, id);
    std::string action =
        command.empty()
            ? "Keep this controller's config. "
              "Below metadata.version 4.4-IV2, a controller cannot be unregistered. "
              "So before you finalize any later release, this controller must run once on that release, as an observer."
            : "Unregister the controller. Set CONTROLLER to the host:port of a voter.";
    after_a_go(steps, std::move(action), std::move(command));
  }
  if (c.node.settings.controller) {
    after_a_go(
        steps,
        fmt::format(
            "Remove this controller's address from {} on the other nodes, before their next restart.",
            bootstrap_servers_key));
  }
  after_a_go(steps,
             "Remove this node from your list of hosts and from your facts files. "
             "Otherwise kafka-preflight treats it as a node that should be started.");
  return {position_of_node(c, quorum), std::move(steps)};
}

std::string position_of_directory(const Context& c, const Dir& dir) {
  const auto replicas = replicas_at_stake(c);
  const auto last =
      std::ranges::count_if(replicas, [&](const Replica* each) { return is_last_copy(c, *each); });
  const auto& path = dir.facts.path;
  if (!dir.facts.use.partitions) return path + " holds no partitions.";
  if (!knows_the_assignment(c))
    return fmt::format("Nothing shows which partitions {} holds now.", path);
  if (replicas.empty() && moves_between_directories(c).empty())
    return fmt::format("{} is empty, {}", path,
                       is_open_to_new_replicas(c)
                           ? "but the broker can still create new replicas in it."
                           : "and no new replica can be created in it.");
  if (replicas.empty()) return fmt::format("A replica is being moved into {} at the moment.", path);
  return fmt::format(
      "{} {} {}. {}", path,
      c.node.serves_from(dir) && !dir.unformatted() ? "holds"
                                                    : "is blank or out of service, and held",
      counted(std::ssize(replicas), "replica"),
      last == 0 ? "Every replica can be fetched again from another broker."
                : fmt::format("Of these, {} cannot be fetched again from another broker.", last));
}

std::vector<ConfigEdit> edits_to_drop(const Context& c, const Dir& dir) {
  const auto& values = c.node.facts.config.values;
  std::vector<ConfigEdit> edits;
  for (const char* key :
       {values.contains("log.dirs") ? "log.dirs" : "log.dir", "metadata.log.dir", cordon_key}) {
    auto items = list_items(setting(values, key));
    if (std::erase(items, dir.facts.configured) > 0)
      edits.push_back({key, items.empty() ? std::nullopt : std::optional(join(items, ","))});
  }
  return edits;
}

void add_change_of_disk(const Context& c, const Dir& dir, std::vector<Step>& steps) {
  const auto swap = fmt::format(
      "Mount the new disk, and create {} on it as an empty directory, with the same owner as before.",
      dir.facts.path);
  const auto& log_dirs = c.node.settings.log_dirs;
  const bool can_be_dropped =
      c.node.settings.broker &&
      std::ssize(log_dirs) > std::ranges::count(log_dirs, dir.facts.configured);
  if (!can_be_dropped) {
    after_a_go(steps, swap);
    return;
  }
  auto& step = after_a_go(
      steps,
      fmt::format("Choose one of two cases. "
                  "To REPLACE the disk, leave the config as it is, and do not apply a patch. {} "
                  "To REMOVE the directory permanently, make this change.",
                  swap));
  add_edits(c, operations::retire_directory, edits_to_drop(c, dir), step);
  // The gate prints the patch only when that is the next step.
  if (steps.size() > 1) step.commands.clear();
}

Procedure of_directory(const Context& c, const Dir& dir) {
  std::vector<Step> steps;
  if (c.node.running) {
    const bool is_drained = replicas_at_stake(c).empty() || !c.node.serves_from(dir);
    // Its cordon stays until then, so the gate cannot say go before the stop.
    const bool needs_go = !(is_drained && cordon_remains(c) && !c.node.settings.controller);
    steps.push_back({"Check that the cluster can work without this node.",
                     {},
                     {command_on_node(c, operations::stop, {})},
                     {},
                     needs_go});
    steps.push_back({.action = "Stop this node.", .needs_go = needs_go});
    steps.push_back({.action =
                         "Run kafka-preflight retire again, with new facts of the other nodes. "
                         "It then prints the next command.",
                     .needs_go = needs_go});
  }
  add_change_of_disk(c, dir, steps);
  after_a_go(steps,
             "Run kafka-preflight start, with new facts of the other nodes. "
             "It says how to format a new disk.");
  after_a_go(steps, "Start this node.");
  after_a_go(steps, "Wait until this node is in service: kafka-preflight ready --wait 600");
  return {position_of_directory(c, dir), std::move(steps)};
}

}  // namespace

Procedure retirement_procedure(const Context& c) {
  if (c.node.is_zookeeper()) return of_zookeeper_server(c);
  const auto* dir = retired_directory(c);
  return dir == nullptr ? of_kafka_node(c) : of_directory(c, *dir);
}

}  // namespace preflight
