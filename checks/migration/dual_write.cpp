// Whether ZooKeeper still has what a rollback would return to.
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/rules/rule.hpp"
#include "preflight/view/dry_run.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/write_back.hpp"

namespace preflight {
namespace {

constexpr bool before_a_migration_step(const Operation& it) { return it.is_migration_step(); }

/// Finalizing leaves ZooKeeper behind, so it does not matter what that holds.
Level level_for(const Context& c) { return refuse_if(!c.operation().finalizes); }

const Tally* unwritable_acls(const Context& c) {
  const auto* log = freshest_metadata(c);
  return log != nullptr && log->unwritable_acls && log->unwritable_acls->count > 0
             ? &*log->unwritable_acls
             : nullptr;
}

std::string removal_of_acls(std::string_view znode) {
  const bool prefixed = znode.starts_with("/kafka-acl-extended/");
  const auto root = std::string_view(prefixed ? "/kafka-acl-extended/prefixed/" : "/kafka-acl/");
  const auto [type, name] = cut(znode.substr(std::min(root.size(), znode.size())), '/');
  auto option = lower_case(type);
  if (type == "TransactionalId") option = "transactional-id";
  if (type == "DelegationToken") option = "delegation-token";
  if (type == "User") option = "user-principal";
  return fmt::format(
      R"(kafka-acls.sh --bootstrap-server "$BROKER" --remove --force {} --resource-pattern-type {})",
      shell_word(fmt::format("--{}={}", option, name)), prefixed ? "prefixed" : "literal");
}

void explain_stall(const Context& c, const WriteBack& state, Finding& finding) {
  const auto* quota = znodes_with(c.cluster, Content::unknown_quota);
  const auto* slash = znodes_with(c.cluster, Content::acl_with_slash);
  if (const auto* acls = unwritable_acls(c)) {
    finding.remedy = fmt::format(
        "The controller cannot write {} to ZooKeeper. Remove the ACLs of that resource. "
        "Add them again after the migration is finalized.",
        acls->first().path);
    finding.command = removal_of_acls(acls->first().path);
  } else if (quota != nullptr) {
    finding.remedy = fmt::format(
        "The controller cannot write back the quota {} of {} to ZooKeeper. "
        "That quota is now in the metadata log too. "
        "If a broker is in KRaft mode, remove the quota through that broker with alterClientQuotas of the Admin API, because kafka-configs.sh rejects an unknown name. "
        "Otherwise, waive this rule in the rollback gate with --waive, roll back, and repair the znode.",
        quota->first().detail, quota->first().path);
  } else if (slash != nullptr) {
    finding.remedy = fmt::format(
        "The controller cannot delete {} because there are znodes below it. Delete them. "
        "The controller then continues by itself.",
        slash->first().detail);
    finding.command = znode_command(c.cluster, "deleteall", slash->first().detail);
  } else {
    // A new leader first compares all of ZooKeeper with the log, which can take minutes.
    finding.retryable = state.quorum_runs && c.cluster.znodes()->has_migration;
  }
  if (!state.quorum_runs)
    finding.remedy =
        "Start the controllers again with zookeeper.metadata.migration.enable=true, and run this check again. "
        "If the controllers no longer exist, or if you accept the loss, waive this rule with --waive.";
}

Outcome write_back_stalled(const Context& c) {
  const auto state = write_back_of(c);
  Outcome out;
  if (!state.is_stalled) return out;
  auto message =
      state.written < 0
          ? std::string(
                "The metadata log says dual-write, but this znode does not show that anything has been written back to ZooKeeper.")
          : fmt::format(
                "ZooKeeper has the metadata log up to offset {} and has not advanced for {}. "
                "The log itself has reached offset {}.",
                state.written, duration_text(state.idle_ms), state.last);
  if (const auto losses = topic_differences(c.cluster).describe(); !losses.empty()) {
    message += fmt::format(
        " {} It would also lose any change to leaders, settings, quotas and ACLs since then.",
        losses);
  } else if (state.has_unwritten_changes) {
    message +=
        " A rollback would lose every change to leaders, settings, quotas and ACLs since then.";
  } else {
    message +=
        " Any change from now on would be lost in a rollback. "
        "Brokers in ZooKeeper mode would not learn of it either.";
  }
  explain_stall(
      c, state,
      out.add(level_for(c), c.cluster.znodes()->chroot + "/migration", std::move(message)));
  return out;
}

constexpr Rule write_back_stalled_rule{
    .id = "migration.write-back-stalled",
    .when = before_a_migration_step,
    .nodes = every_node,
    .applies = should_write_back,
    .needs = {Need::dry_run, Need::listed_topics},
    .draws_on_peers = cluster_state,
    .check = write_back_stalled,
    .summary = "The active controller has stopped writing to ZooKeeper during dual-write.",
    .why =
        "The metadata log still says dual-write, and the only sign is a log line at INFO level. "
        "Brokers in ZooKeeper mode get no updates, and a rollback returns to old metadata.",
    .example =
        "The writes to ZooKeeper stall after a controller restarts. "
        "You create the topic invoices, which works, and later you roll back. "
        "The brokers in ZooKeeper mode do not know that topic.",
    .remedy =
        "If the active controller has just changed, wait. "
        "If the stall continues, look for \"Encountered ZooKeeper error\" in the log of the active controller. "
        "Check that it can reach ZooKeeper and write there.",
    .source = "KRaftMigrationDriver; KafkaZkClient.updateMigrationState",
    .hints = {{"Encountered ZooKeeper error during event", Cause::config}},
    .supersedes = {"migration.unwritable-acl"},
    .across_nodes = true,
};

Outcome zookeeper_differs(const Context& c) {
  const auto state = write_back_of(c);
  // A stall is reported with its losses, and changes that are on their way are no difference.
  if (state.is_stalled) return not_applicable();
  Outcome out;
  if (state.has_unwritten_changes && state.quorum_runs) return out;
  const auto losses = topic_differences(c.cluster).describe();
  if (losses.empty()) return out;
  auto& finding = out.add(level_for(c), c.cluster.znodes()->chroot + "/brokers/topics",
                          "ZooKeeper's topics differ from those in the metadata log. " + losses);
  // ZooKeeper's facts are then the newer ones, and may show a change that the log's do not.
  finding.retryable = state.quorum_runs && state.written >= state.last;
  return out;
}

constexpr Rule zookeeper_differs_rule{
    .id = "migration.zookeeper-differs",
    .when = [](const Operation& it) { return it.rolls_back || it.finalizes; },
    .nodes = every_node,
    .applies = should_write_back,
    .needs = {Need::dry_run, Need::listed_topics},
    .draws_on_peers = cluster_state,
    .check = zookeeper_differs,
    .summary = "The topics in ZooKeeper differ from the topics in the metadata log.",
    .why =
        "Kafka does not repeat a write that failed, and does not notice when someone else changes a znode. "
        "A controller compares ZooKeeper with the metadata log only when it becomes the active controller.",
    .example =
        "During dual-write, someone deletes /brokers/topics/orders by hand. "
        "The topic still works, because the controller uses the metadata log. "
        "A rollback would now lose it.",
    .remedy =
        "Take new facts and run this check again. "
        "If the difference remains, restart the active controller, or start the controllers if they are stopped. "
        "The new active controller writes all topics to ZooKeeper.",
    .source = "KRaftMigrationZkWriter.handleSnapshot",
    .across_nodes = true,
};

Outcome unwritable_acl(const Context& c) {
  const auto* log = freshest_metadata(c);
  if (log == nullptr) return resting_on(Need::listed_topics);
  const auto* acls = unwritable_acls(c);
  Outcome out;
  if (acls == nullptr) return out;
  const bool stalls_brokers = c.node.settings.controller && !c.operation().is_migration_step() &&
                              !log->zookeeper_mode_brokers.empty();
  out.add(refuse_if(c.operation().rolls_back || stalls_brokers), *acls,
          "The resource name of this ACL has a slash, so ZooKeeper cannot store it. "
          "A rollback loses it, and the next active controller may stop writing to ZooKeeper.")
      .command = removal_of_acls(acls->first().path);
  return out;
}

constexpr Rule unwritable_acl_rule{
    .id = "migration.unwritable-acl",
    .when = [](const Operation& it) { return it.stops || it.changes_mode(); },
    .applies =
        [](const Context& c) {
          return should_write_back(c) &&
                 (c.operation().changes_mode() || c.node.settings.controller);
        },
    .needs = {Need::config},
    .draws_on_peers = cluster_state,
    .check = unwritable_acl,
    .summary = "An ACL that ZooKeeper cannot store was created during dual-write.",
    .why =
        "KRaft accepts any name for a resource. "
        "In ZooKeeper that name becomes the name of a znode, which cannot contain a slash.",
    .example =
        "During dual-write you add an ACL for the group team/app. "
        "The command succeeds, but the ACL never reaches ZooKeeper. "
        "After the next restart of the active controller, the writes to ZooKeeper stall.",
    .remedy = "Remove the ACLs of that resource. Add them again after the migration is finalized.",
    .source = "ZkAclMigrationClient.writeResourceAcls",
    .across_nodes = true,
};

}  // namespace

Rules migration_dual_write_rules() {
  return {write_back_stalled_rule, zookeeper_differs_rule, unwritable_acl_rule};
}

}  // namespace preflight
