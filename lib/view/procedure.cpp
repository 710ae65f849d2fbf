#include "preflight/view/procedure.hpp"

#include "preflight/view/feature_change.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/upgrade.hpp"

namespace preflight {
namespace {

class Planner {
 public:
  explicit Planner(const Context& context)
      : c_(context), settings_(context.node.settings), values_(context.node.facts.config.values) {}

  [[nodiscard]] std::string position() const {
    if (c_.phase.phase == Phase::kraft) return "in KRaft mode for good";
    if (settings_.controller)
      return dual_write() ? "step 3, a controller in dual-write"
                          : "step 1, a controller that waits for the brokers";
    if (!settings_.zookeeper_mode)
      return c_.phase.phase ? "step 3, in KRaft mode with dual-write" : "in KRaft mode";
    if (!settings_.migration_enabled) return "step 0, in ZooKeeper mode";
    return dual_write() ? "step 2, in migration mode, with the copy done"
                        : "step 2, in migration mode, before the copy";
  }

  [[nodiscard]] std::vector<Step> forward() const {
    std::vector<Step> steps;
    if (settings_.zookeeper_mode && !settings_.migration_enabled) {
      steps.push_back({"format the controllers with ZooKeeper's cluster id, and start them",
                       controller_settings()});
      steps.push_back({"restart each broker in migration mode", into_migration_mode()});
    }
    if (settings_.zookeeper_mode) {
      steps.push_back({dual_write() ? "restart each broker in KRaft mode"
                                    : "when the copy is done, restart each broker in KRaft mode",
                       into_kraft_mode()});
    } else if (settings_.controller) {
      steps.push_back(
          {dual_write()
               ? "restart each broker in KRaft mode"
               : "restart each broker in migration mode, and after the copy in KRaft mode"});
    }
    steps.push_back(finalizing());
    return steps;
  }

  [[nodiscard]] std::vector<Step> back() const {
    if (settings_.zookeeper_mode && !settings_.migration_enabled) return {};
    const Strings plain_again{fmt::format("remove {}", migration_flag),
                              "remove controller.listener.names", "remove controller.quorum.*"};
    std::vector<Step> steps{
        {"restart each KRaft broker in migration mode",
         settings_.controller ? Strings() : back_to_migration_mode()},
        {"stop the controllers and wipe their disks; then delete /controller and /migration in ZooKeeper"},
        {"restart each broker in plain ZooKeeper mode",
         settings_.controller ? Strings() : plain_again}};
    if (settings_.zookeeper_mode) steps.erase(steps.begin());
    return steps;
  }

  [[nodiscard]] Step finalizing() const {
    Step step{
        "finalize: restart each controller without the flag, with the waiver that the finalize gate prints"};
    if (settings_.controller) step.changes = removals({migration_flag, "zookeeper.connect"});
    return step;
  }

 private:
  [[nodiscard]] bool dual_write() const { return c_.phase.phase == Phase::dual_write; }
  [[nodiscard]] std::string id() const {
    return c_.node.id ? std::to_string(*c_.node.id) : "<its id>";
  }

  [[nodiscard]] Strings removals(std::initializer_list<const char*> keys) const {
    Strings changes;
    for (const char* key : keys) {
      if (values_.contains(key)) changes.push_back(fmt::format("remove {}", key));
    }
    return changes;
  }

  void swap_authorizer(Strings& changes, std::string_view from, std::string_view to) const {
    if (setting(values_, "authorizer.class.name").ends_with(from))
      changes.push_back(fmt::format("set authorizer.class.name={}", to));
  }

  [[nodiscard]] Strings controller_settings() const {
    Strings changes{
        fmt::format("on the controllers, set {}=true", migration_flag),
        "on the controllers, set zookeeper.connect=" + settings_.zookeeper_connect,
        "on the controllers, set inter.broker.listener.name=" + settings_.inter_broker_listener};
    if (values_.contains(protocol_key))
      changes.push_back("format with --release-version " +
                        metadata_level_name(protocol_level(c_.node)));
    return changes;
  }

  [[nodiscard]] Strings into_migration_mode() const {
    Strings changes{fmt::format("set {}=true", migration_flag), "set controller.quorum.voters",
                    "set controller.listener.names",
                    "add that listener to listener.security.protocol.map"};
    if (!settings_.id) changes.push_back("set broker.id=" + id());
    return changes;
  }

  [[nodiscard]] Strings into_kraft_mode() const {
    Strings changes{"set process.roles=broker", "replace broker.id with node.id=" + id(),
                    "remove zookeeper.*, the flag too"};
    std::ranges::move(removals({protocol_key, "control.plane.listener.name"}),
                      std::back_inserter(changes));
    swap_authorizer(changes, ".AclAuthorizer",
                    "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    return changes;
  }

  [[nodiscard]] Strings back_to_migration_mode() const {
    const auto level = quorum_level(c_);
    Strings changes{
        "remove process.roles", "replace node.id with broker.id=" + id(),
        fmt::format("set {}=true", migration_flag), "set zookeeper.connect",
        fmt::format("set {}={}", protocol_key,
                    level ? metadata_level_name(*level) : "<the quorum's metadata.version>")};
    swap_authorizer(changes, ".StandardAuthorizer", "kafka.security.authorizer.AclAuthorizer");
    return changes;
  }

  const Context& c_;
  const KafkaSettings& settings_;
  const Settings& values_;
};

}  // namespace

std::optional<Procedure> procedure_of(const Context& c) {
  if (!c.node.is_kafka() || !c.node.facts.probed.contains(Probe::config)) return std::nullopt;
  if (c.operation().changes_release) return upgrade_procedure(c);
  if (c.operation().changes_features) return feature_procedure(c);
  if (!c.operation().is_migration_step()) return std::nullopt;
  const Planner planner(c);
  Procedure procedure{planner.position()};
  if (c.phase.phase == Phase::kraft || !c.node.kafka.has_migration) return procedure;
  if (c.operation().rolls_back) {
    procedure.ahead = planner.back();
  } else if (c.operation().finalizes && !c.node.settings.zookeeper_mode) {
    procedure.ahead = {planner.finalizing()};
  } else {
    procedure.ahead = planner.forward();
  }
  return procedure;
}

}  // namespace preflight
