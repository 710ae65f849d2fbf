// What `meta init` and `meta convert` will not do.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

bool writes(const Context& c) { return !c.edit_targets().empty(); }

Outcome on_controller(const Context& c) {
  if (!writes(c)) return not_applicable();
  Outcome out;
  if (c.node.settings.controller)
    out.refuse(c.node.config_subject(),
               "this node is a controller, which takes more than meta.properties from a format");
  return out;
}

constexpr Rule edit_on_controller_rule{
    .id = "meta.edit-on-controller",
    .when = before_an_edit,
    .needs = {Need::identity},
    .check = on_controller,
    .summary = "meta init or convert is asked of a controller",
    .why =
        "A controller takes its metadata.version, users and voters from what kafka-storage format writes, and never rolls back.",
    .remedy = "format controllers and combined nodes with kafka-storage",
    .cause = Cause::identity,
    .supersedes = {"meta.edit-as-wrong-user", "meta.edit-while-running", "quorum."},
    .always = true,
    .waivable = false,
};

Outcome while_running(const Context& c) {
  if (!writes(c)) return not_applicable();
  Outcome out;
  if (c.node.running) out.refuse(c.node.config_subject(), "the broker is running");
  return out;
}

constexpr Rule edit_while_running_rule{
    .id = "meta.edit-while-running",
    .when = before_an_edit,
    .needs = {Need::contents},
    .check = while_running,
    .summary = "meta init or convert is asked of a running broker",
    .why = "The files are changed only under Kafka's own lock.",
    .remedy = "ask the stop gate, stop the broker, and run the command again",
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
        "the files would be written as root, and a root-owned .lock takes a directory offline");
  } else if (!service.can_become_user) {
    out.refuse(c.node.config_subject(), "the caller is neither root nor " + service.user.name);
  }
  return out;
}

constexpr Rule edit_as_wrong_user_rule{
    .id = "meta.edit-as-wrong-user",
    .when = before_an_edit,
    .needs = {Need::service, Need::identity},
    .check = as_wrong_user,
    .summary = "meta init or convert would not write as the service's user",
    .why = "What another user creates, the broker may be unable to open.",
    .remedy =
        "run it as root or as the service's user, and name that user with --user (--user root, if that is true)",
    .cause = Cause::identity,
    .always = true,
    .waivable = false,
};

Outcome in_doubt(const Context& c) {
  const auto& dirs = c.node.dirs;
  Outcome out;
  if (!c.operation().formats && c.dirs.size() == dirs.size() &&
      std::ranges::none_of(dirs, [](const Dir& dir) { return dir.identity.parsed(); })) {
    out.refuse(c.node.config_subject(), "no directory has a meta.properties to convert");
  }
  if (!writes(c)) return out;
  if (!c.node.id)
    out.refuse(c.node.config_subject(), "neither the config nor any directory gives the node's id");
  if (!c.cluster_id())
    out.refuse(c.node.config_subject(), "no directory gives the cluster's id, and -t is not given");
  for (const auto* dir : c.edit_targets()) {
    if (dir->identity.parsed() && (!dir->identity.node_id || !dir->identity.cluster_id)) {
      out.refuse(meta_path(dir->facts), "it lacks an id, so nothing shows whose directory this is");
    }
  }
  return out;
}

constexpr Rule edit_in_doubt_rule{
    .id = "meta.edit-in-doubt",
    .when = before_an_edit,
    .needs = {Need::identity},
    .check = in_doubt,
    .summary = "meta init or convert does not know whose storage this is",
    .why = "A guessed id would defeat the check that the file exists for.",
    .remedy = "set the node's id in the config, and give the cluster's with -t or --peer",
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
               fmt::format("a {} on Kafka {} cannot run on version {}", c.node.role(),
                           c.node.version.text(), to_version_1 ? 1 : 0));
  }
  return out;
}

constexpr Rule edit_breaks_start_rule{
    .id = "meta.edit-breaks-start",
    .when = before_an_edit,
    .needs = {Need::identity},
    .check = would_not_start,
    .summary = "the broker could not start on the converted file",
    .why = "ZooKeeper mode needs version 0, and KRaft mode before 3.4 version 1.",
    .remedy = "change the mode or the release first",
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
