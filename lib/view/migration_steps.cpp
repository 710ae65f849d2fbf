// The steps of a migration, and of its rollback.
#include "migration_edits.hpp"
#include "migration_stage.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/replicas.hpp"
#include "preflight/view/write_back.hpp"
#include "steps.hpp"

namespace preflight {
namespace {

template <class Chosen>
std::vector<const Node*> nodes_where(const Cluster& cluster, Chosen chosen) {
  std::vector<const Node*> found;
  for (const auto& node : cluster.nodes()) {
    if (chosen(node)) found.push_back(&node);
  }
  return found;
}

std::string name_each(const std::vector<const Node*>& nodes, std::string_view noun) {
  Strings names;
  for (const auto* node : nodes) names.push_back(node->name());
  return name_all(names, noun);
}

/// "Brokers 1, 2 are running."
std::string say_of(const std::vector<const Node*>& nodes, std::string_view noun,
                   std::string_view state) {
  return as_sentence(
      fmt::format("{} {} {}", name_each(nodes, noun), nodes.size() == 1 ? "is" : "are", state));
}

/// The steps ahead, for the context's node or for the whole cluster.
class Planner {
 public:
  Planner(const Context& context, bool for_all) : c_(context), for_all_(for_all) {}

  [[nodiscard]] std::vector<Step> steps() const {
    if (!c_.node.kafka.has_migration) return {};
    return c_.operation().rolls_back ? back() : forward();
  }

 private:
  [[nodiscard]] std::vector<Step> forward() const {
    const auto next = next_forward(c_);
    std::vector<Step> steps;
    if (next == Forward::controllers) steps.push_back(begin());
    if (next <= Forward::migration_mode) {
      add_roll(
          steps, "Restart each broker in migration mode.", operations::migrate,
          [](const Node& node) { return mode_of(node) == Mode::zookeeper; },
          edits_into_migration_mode);
    }
    if (next == Forward::copy) steps.push_back(await_copy());
    if (next <= Forward::kraft_mode) {
      add_roll(
          steps,
          next < Forward::copy ? "When the copy is done, restart each broker in KRaft mode."
                               : "Restart each broker in KRaft mode.",
          operations::migrate,
          [](const Node& node) { return node.is_broker() && node.settings.zookeeper_mode; },
          edits_into_kraft_mode);
    }
    if (next <= Forward::finalize) {
      add_roll(
          steps,
          c_.phase.phase == Phase::kraft
              ? fmt::format(
                    "The migration is finalized. Restart each remaining controller without {}.",
                    migration_flag)
              : fmt::format(
                    "Finalize the migration. After this step, you cannot roll back. "
                    "Restart each controller without {}, and use the waiver that the finalize gate prints.",
                    migration_flag),
          operations::finalize,
          [](const Node& node) {
            return node.is_kafka() && node.settings.controller && node.settings.migration_enabled;
          },
          [](const Context& /*c*/) { return edits_to_finalize(); });
    }
    return steps;
  }

  [[nodiscard]] Step await_copy() const {
    Step step{
        R"(Wait until the active controller has copied the metadata. It logs "Completed migration of metadata".)"};
    const auto stopped =
        nodes_where(c_.cluster, [](const Node& node) { return node.is_broker() && !node.running; });
    if (!stopped.empty())
      step.action += " The copy begins only when every broker has started in migration mode. " +
                     say_of(stopped, "broker", "not running");
    return step;
  }

  [[nodiscard]] std::vector<Step> back() const {
    const auto next = next_back(c_);
    std::vector<Step> steps;
    if (next == Back::migration_mode) {
      add_roll(
          steps, "Restart each KRaft broker in migration mode.", operations::rollback,
          [](const Node& node) { return mode_of(node) == Mode::kraft; },
          edits_back_to_migration_mode);
    }
    if (next <= Back::controllers) steps.push_back(dismantle());
    if (next <= Back::zookeeper_mode) {
      add_roll(
          steps,
          "When a broker has become the controller, restart each broker in plain ZooKeeper mode.",
          operations::rollback,
          [](const Node& node) { return node.is_broker() && mode_of(node) != Mode::zookeeper; },
          [](const Context& /*c*/) { return edits_back_to_zookeeper_mode(); });
    }
    return steps;
  }

  /// A whole cluster's next step shows the changes of the first node that is to take it.
  void add_roll(std::vector<Step>& steps, std::string action, const Operation& operation,
                bool (*is_due)(const Node&), Edits (*edits)(const Context&)) const {
    auto& step = steps.emplace_back(Step{std::move(action)});
    if (!for_all_ && is_due(c_.node)) add_edits(c_, operation, edits(c_), step);
    if (!for_all_ || steps.size() > 1) return;
    const auto due = nodes_where(c_.cluster, is_due);
    if (due.empty()) return;
    const Context first(c_.request, *due.front(), c_.cluster);
    add_edits(first, operation, edits(first), step);
    step.edits.clear();
    step.action += fmt::format(" This is still to do on {}.", name_each(due, "node"));
    if (due.size() > 1 && !step.changes.empty())
      step.action += fmt::format(" The changes below are for node {}.", first.node.name());
  }

  [[nodiscard]] Step dismantle() const {
    Step step;
    const auto controllers = c_.cluster.controllers();
    for (const auto* node : controllers) {
      if (node->is_blank()) continue;
      Strings paths;
      for (const auto& dir : node->dirs) paths.push_back(dir.facts.path);
      step.changes.push_back(
          node->settings.broker
              ? fmt::format("Node {} is a broker too, so move only {} aside.", node->name(),
                            node->metadata_path())
              : fmt::format("Empty {} on controller {}.", join(paths), node->name()));
    }
    const auto voters = c_.node.voters();
    const bool are_gone =
        step.changes.empty() && !voters.empty() &&
        std::ranges::all_of(voters, [&](std::int32_t id) { return is_down(c_, id); });
    step.action = are_gone ? "Delete /controller and /migration in ZooKeeper."
                           : "Stop the controllers and wipe their metadata. "
                             "Then delete /controller and /migration in ZooKeeper.";
    const auto* znodes = c_.cluster.znodes();
    // A /controller that a broker holds is not in the way.
    if (znodes == nullptr || znodes->controller_is_persistent)
      step.commands.push_back(znode_command(c_.cluster, "delete", "/controller"));
    if (znodes == nullptr || znodes->has_migration)
      step.commands.push_back(znode_command(c_.cluster, "delete", "/migration"));
    return step;
  }

  [[nodiscard]] Step begin() const {
    const auto controllers = c_.cluster.controllers();
    if (!controllers.empty() && std::ranges::none_of(controllers, &Node::is_blank))
      return {"Start the controllers that are not running. They are already formatted."};
    Step step{"Format the controllers with the cluster id from ZooKeeper, and start them."};
    for (const auto& edit : edits_to_begin(c_)) {
      step.changes.push_back(edit.unknown.empty()
                                 ? as_sentence(describe(edit) + " on the controllers")
                                 : as_sentence("on the controllers, " + describe(edit)));
    }
    for (const auto& [content, secret] : {std::pair(Content::encrypted_setting, encoder_secret),
                                          {Content::delegation_token, token_secret}}) {
      if (znodes_with(c_.cluster, content) != nullptr)
        step.changes.push_back(
            fmt::format("On the controllers, set {} to the brokers' value.", secret));
    }
    if (broker_with_authorizer(c_.cluster) != nullptr) {
      step.changes.push_back(
          fmt::format("On the controllers, set super.users and {} to the brokers' values. "
                      "Add the principals of the controllers and the brokers to super.users. "
                      "On a PLAINTEXT listener, User:ANONYMOUS is the principal.",
                      authorizer_flag));
    }
    if (controllers.empty()) step.commands.push_back(format_command(R"("$CONTROLLER_CONFIG")"));
    for (const auto* node : controllers) {
      const auto command = format_command(shell_word(node->facts.config.path));
      const bool is_asked = for_all_ || node == &c_.node || !c_.node.settings.controller;
      if (is_asked && node->is_blank() && !has(step.commands, command))
        step.commands.push_back(command);
    }
    return step;
  }

  [[nodiscard]] std::string format_command(std::string_view config) const {
    const auto id = c_.cluster.id() ? c_.cluster.id() : c_.cluster_id();
    auto command = fmt::format("kafka-storage.sh format --cluster-id={} --config {}",
                               id ? shell_word(*id) : R"("$CLUSTER_ID")", config);
    const auto* broker = zookeeper_mode_broker(c_.cluster);
    if (broker != nullptr &&
        (broker->release_is_stated || broker->facts.config.values.contains(protocol_key)))
      command += " --release-version " + metadata_level_name(protocol_level(*broker));
    return command;
  }

  const Context& c_;
  bool for_all_;
};

std::string position_of_node(const Context& c) {
  const auto& settings = c.node.settings;
  const bool dual_write = c.phase.phase == Phase::dual_write;
  // The numbers are those of the way forward.
  const auto at = [&](int stage, std::string_view where) {
    return c.operation().rolls_back
               ? std::string(where)
               : fmt::format("{} That is stage {} of the migration.", where, stage);
  };
  if (c.phase.phase == Phase::kraft) return "This node is permanently in KRaft mode.";
  if (settings.controller)
    return dual_write ? at(3, "This controller is in dual-write.")
                      : at(1, "This controller waits for the brokers.");
  if (!settings.zookeeper_mode)
    return c.phase.phase ? at(3, "This broker is in KRaft mode, with dual-write.")
                         : "This broker is in KRaft mode.";
  if (!settings.migration_enabled) return at(0, "This broker is in ZooKeeper mode.");
  if (c.operation().rolls_back) return "This broker is in migration mode.";
  return at(2, dual_write
                   ? "This broker is in migration mode, and the copy to KRaft is done."
                   : "This broker is in migration mode, and the copy to KRaft is not done yet.");
}

std::string position_of_cluster(const Context& c) {
  constexpr auto modes = name_list("in ZooKeeper mode", "in migration mode", "in KRaft mode");
  Strings parts;
  for (const auto mode : {Mode::zookeeper, Mode::migration, Mode::kraft}) {
    const auto brokers =
        nodes_where(c.cluster, [&](const Node& node) { return mode_of(node) == mode; });
    if (!brokers.empty())
      parts.push_back(say_of(brokers, "broker", modes.at(static_cast<std::size_t>(mode))));
  }
  for (const bool running : {true, false}) {
    const auto controllers = nodes_where(c.cluster, [&](const Node& node) {
      return node.is_kafka() && node.settings.controller && node.running == running;
    });
    if (!controllers.empty())
      parts.push_back(say_of(controllers, "controller", running ? "running" : "not running"));
  }
  std::string_view state = "The metadata is in ZooKeeper only.";
  if (c.phase.phase == Phase::dual_write && should_write_back(c))
    state = "The cluster is in dual-write.";
  if (c.phase.phase == Phase::kraft)
    state = "No migration is left to do. The cluster is permanently in KRaft mode.";
  if (!c.phase.phase) state = "The facts do not show the phase of the migration.";
  return fmt::format("{} {}", state, join(parts, " "));
}

}  // namespace

Procedure migration_procedure(const Context& c) {
  return {position_of_node(c), Planner(c, false).steps()};
}

Procedure migration_procedure_of_cluster(const Context& c) {
  return {position_of_cluster(c), Planner(c, true).steps()};
}

}  // namespace preflight
