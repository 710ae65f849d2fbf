// What `meta init` and `meta convert` will not do.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool writes(const Context& c) { return !c.edit_targets().empty(); }

Outcome on_controller(const Context& c) {
  if (!writes(c)) return not_applicable();
  Outcome out;
  if (c.node.settings.controller)
    out.refuse(
        c.node.config_subject(),
        "This node is a controller. "
        "It needs more files than meta.properties, and only kafka-storage format writes them.");
  return out;
}

constexpr Rule edit_on_controller_rule{
    .id = "meta.edit-on-controller",
    .when = before_an_edit,
    .needs = {Need::identity},
    .check = on_controller,
    .summary = "meta init and meta convert do not change the storage of a controller.",
    .why =
        "A controller takes its first metadata.version, SCRAM users and voters from the files that kafka-storage format writes. "
        "A controller also never rolls back to ZooKeeper mode, so it does not need version 0.",
    .example =
        "Your automation runs kafka-preflight meta init on every new node, including controller 100. "
        "The command refuses there, because the controller would start without the metadata.version and the users that you chose.",
    .remedy = "Format controllers and combined nodes with kafka-storage.sh format.",
    .source = "Formatter.doFormat; BootstrapDirectory; kafka-preflight-meta-init(1)",
    .cause = Cause::identity,
    .supersedes = {"meta.edit-as-wrong-user", "meta.edit-while-running", "quorum."},
    .always = true,
    .waivable = false,
};

Outcome while_running(const Context& c) {
  if (!writes(c)) return not_applicable();
  Outcome out;
  if (c.node.running)
    out.refuse(c.node.config_subject(),
               "This broker is running, so its meta.properties cannot be changed safely.");
  return out;
}

constexpr Rule edit_while_running_rule{
    .id = "meta.edit-while-running",
    .when = before_an_edit,
    .needs = {Need::contents},
    .check = while_running,
    .summary = "meta init and meta convert do not change the storage of a running broker.",
    .why =
        "These commands change a directory only while they hold Kafka's own lock on it. "
        "A running broker holds that lock.",
    .example =
        "You run kafka-preflight meta convert --to 0 --apply while broker 3 is running. "
        "The command refuses, and changes no file.",
    .remedy =
        "Run kafka-preflight stop to check that a stop is safe. "
        "Then stop the broker, and run this command again.",
    .source = "LogManager.lockLogDirs; kafka-preflight-meta-convert(1)",
    .cause = Cause::identity,
    .always = true,
    .waivable = false,
};

Outcome as_wrong_user(const Context& c) {
  if (!writes(c)) return not_applicable();
  const auto& service = c.node.facts.service;
  Outcome out;
  if (service.user.uid == 0 && service.user_source != Source::option) {
    out.refuse(
        c.node.config_subject(),
        "The files would be written as root. "
        "If the broker runs as another user, a .lock file that root owns takes the log directory offline.");
  } else if (!service.can_become_user) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("You are neither root nor {}, so the files cannot be written as that user.",
                    service.user.name));
  }
  return out;
}

constexpr Rule edit_as_wrong_user_rule{
    .id = "meta.edit-as-wrong-user",
    .when = before_an_edit,
    .needs = {Need::service, Need::identity},
    .check = as_wrong_user,
    .summary = "meta init or meta convert would not write the files as the service's user.",
    .why = "The broker may be unable to open files that another user has created.",
    .example =
        "You run kafka-preflight meta init as root on a new machine, where nothing shows that the broker will run as the user kafka. "
        "The command refuses until you add --user kafka to it.",
    .remedy =
        "Run the command as root or as the service's user, and name the service's user with the --user option. "
        "Use --user root only if the broker really runs as root.",
    .source = "LogManager.lockLogDirs; kafka-preflight-meta-init(1)",
    .cause = Cause::identity,
    .always = true,
    .waivable = false,
};

Outcome in_doubt(const Context& c) {
  const auto& dirs = c.node.dirs;
  Outcome out;
  if (!c.operation().formats && c.dirs.size() == dirs.size() &&
      std::ranges::none_of(dirs, [](const Dir& dir) { return dir.identity.parsed(); })) {
    out.refuse(c.node.config_subject(),
               "No directory has a meta.properties file, so there is nothing to convert.");
  }
  if (!writes(c)) return out;
  if (!c.node.id)
    out.refuse(c.node.config_subject(),
               "The node id is not known. Neither the config nor any directory contains it.");
  if (!c.cluster_id())
    out.refuse(
        c.node.config_subject(),
        "The cluster id is not known. No directory contains it, and --cluster-id was not given.");
  for (const auto* dir : c.edit_targets()) {
    if (dir->identity.parsed() && (!dir->identity.node_id || !dir->identity.cluster_id)) {
      out.refuse(
          meta_path(dir->facts),
          "The node id or the cluster id is missing from this file, so it is not known whose directory this is.");
    }
  }
  return out;
}

constexpr Rule edit_in_doubt_rule{
    .id = "meta.edit-in-doubt",
    .when = before_an_edit,
    .needs = {Need::identity},
    .check = in_doubt,
    .summary =
        "meta init or meta convert cannot tell which node or cluster the storage belongs to.",
    .why =
        "Kafka uses the ids in meta.properties to detect a wrong disk. "
        "A guessed id would make that check useless.",
    .example =
        "You run kafka-preflight meta init on a new broker with blank disks, and give no cluster id. "
        "No directory has one either, so the command refuses.",
    .remedy =
        "Set node.id or broker.id in the config. "
        "Give the cluster id with --cluster-id, or pass another node's facts with the --peer option.",
    .source = "MetaPropertiesEnsemble.verify; kafka-preflight-meta-init(1)",
    .cause = Cause::identity,
    .always = true,
    .waivable = false,
};

Outcome would_not_start(const Context& c) {
  if (!writes(c)) return not_applicable();
  const bool to_version_1 = c.request.meta_version == 1;
  Outcome out;
  if (c.node.settings.zookeeper_mode ? to_version_1
                                     : !to_version_1 && !c.node.kafka.kraft_accepts_version_0) {
    out.refuse(c.node.config_subject(),
               fmt::format("A {} on Kafka {} cannot start with version {} of meta.properties.",
                           c.node.role(), c.node.version.text(), to_version_1 ? 1 : 0));
  }
  return out;
}

constexpr Rule edit_breaks_start_rule{
    .id = "meta.edit-breaks-start",
    .when = before_an_edit,
    .needs = {Need::identity},
    .check = would_not_start,
    .summary = "The broker could not start with the new version of meta.properties.",
    .why = "ZooKeeper mode needs version 0. Before Kafka 3.4, KRaft mode needs version 1.",
    .example =
        "You run kafka-preflight meta convert --to 1 on a broker that is in ZooKeeper mode. "
        "The command refuses, because the broker would exit with \"Found unexpected version\".",
    .remedy =
        "First change the mode or the Kafka release of this broker. Then run the command again.",
    .source = "MetaPropertiesEnsemble.verify; kafka-preflight-meta-convert(1)",
    .cause = Cause::identity,
    .always = true,
    .waivable = false,
};

}  // namespace

Rules meta_writing_rules() {
  return {edit_on_controller_rule, edit_while_running_rule, edit_as_wrong_user_rule,
          edit_in_doubt_rule, edit_breaks_start_rule};
}

}  // namespace preflight
