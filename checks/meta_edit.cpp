#include "families.hpp"
#include "preflight/checks/edit.hpp"

// What `meta init` and `meta convert` will not do.
namespace preflight {
namespace {

bool writes(const Context& c) { return c.request.edit && !edit_targets(c).empty(); }

Outcome on_controller(const Context& c) {
  if (!writes(c)) return not_applicable();
  Outcome out;
  if (c.node.settings.controller)
    out.refuse(c.node.config_subject(),
               "this node is a controller, which takes more than meta.properties from a format");
  return out;
}

Outcome while_running(const Context& c) {
  if (!writes(c)) return not_applicable();
  Outcome out;
  if (c.node.running) out.refuse(c.node.config_subject(), "the broker is running");
  return out;
}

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

Outcome in_doubt(const Context& c) {
  if (!c.request.edit) return not_applicable();
  const auto& dirs = c.node.dirs;
  Outcome out;
  if (*c.request.edit != Edit::init &&
      std::ranges::none_of(dirs, [](const Dir& dir) { return dir.identity.parsed(); })) {
    out.refuse(c.node.config_subject(), "no directory has a meta.properties to convert");
  }
  if (!writes(c)) return out;
  if (!c.node.id)
    out.refuse(c.node.config_subject(), "neither the config nor any directory gives the node's id");
  if (!c.cluster_id())
    out.refuse(c.node.config_subject(), "no directory gives the cluster's id, and -t is not given");
  for (const auto* dir : edit_targets(c)) {
    if (dir->identity.parsed() && (!dir->identity.node_id || !dir->identity.cluster_id)) {
      out.refuse(meta_path(dir->facts), "it lacks an id, so nothing shows whose directory this is");
    }
  }
  return out;
}

Outcome would_not_start(const Context& c) {
  if (!writes(c)) return not_applicable();
  const bool to_version_1 = c.request.edit == Edit::to_version_1;
  Outcome out;
  if (c.node.settings.zookeeper_mode ? to_version_1
                                     : !to_version_1 && !c.node.kafka.kraft_accepts_version_0) {
    out.refuse(c.node.config_subject(),
               fmt::format("a {} on Kafka {} cannot run on version {}", c.node.role(),
                           c.node.version.text(), to_version_1 ? 1 : 0));
  }
  return out;
}

}  // namespace

std::vector<const Dir*> edit_targets(const Context& c) {
  std::vector<const Dir*> targets;
  for (const auto& dir : c.node.all_dirs) {
    const int wanted = c.request.edit == Edit::to_version_1 ? 1 : 0;
    if (c.request.edit == Edit::init ? dir.unformatted()
                                     : dir.identity.parsed() && dir.identity.version != wanted)
      targets.push_back(&dir);
  }
  return targets;
}

bool bears_on_edit(const Rule& rule, const Context& c) {
  constexpr auto mended_or_moot =
      name_list("meta.version-blocks-rollback", "meta.format-needs-kraft", "meta.already-formatted",
                "meta.version-unsupported", "layout.lock-held", "access.judged-as-root");
  // A conversion comes between two configs, so it asks only whose files these are and whether it
  // can write them.
  constexpr auto for_conversion =
      name_list("config.invalid-value", "config.id-conflict", "layout.duplicate-dir",
                "layout.not-a-directory", "access.not-writable", "access.immutable",
                "mount.not-mounted", "mount.failed", "mount.read-only");
  if (has(mended_or_moot, rule.id)) return false;
  if (rule.family() == "meta")
    return rule.id != "meta.inconsistent" || c.request.edit == Edit::init;
  if (rule.always || rule.id == "cluster.id-mismatch") return true;
  if (edit_targets(c).empty()) return rule.family() == "config" && has(for_conversion, rule.id);
  return c.request.edit == Edit::init || has(for_conversion, rule.id);
}

Rules edit_rules() {
  constexpr Set<Gate> edits{Gate::format};
  return {
      {.id = "meta.edit-on-controller",
       .check = on_controller,
       .gates = edits,
       .summary = "meta init or convert is asked of a controller",
       .why = "A controller takes its metadata.version, users and voters from what kafka-storage "
              "format writes, and never rolls back.",
       .remedy = "format controllers and combined nodes with kafka-storage",
       .supersedes = {"meta.edit-as-wrong-user", "meta.edit-while-running", "quorum."},
       .always = true,
       .waivable = false},
      {.id = "meta.edit-while-running",
       .check = while_running,
       .gates = edits,
       .summary = "meta init or convert is asked of a running broker",
       .why = "The files are changed only under Kafka's own lock.",
       .remedy = "ask the stop gate, stop the broker, and run the command again",
       .always = true,
       .waivable = false},
      {.id = "meta.edit-as-wrong-user",
       .check = as_wrong_user,
       .gates = edits,
       .summary = "meta init or convert would not write as the service's user",
       .why = "What another user creates, the broker may be unable to open.",
       .remedy = "run it as root or as the service's user, and name that user with --user (--user "
                 "root, if that is true)",
       .always = true,
       .waivable = false},
      {.id = "meta.edit-in-doubt",
       .check = in_doubt,
       .gates = edits,
       .summary = "meta init or convert does not know whose storage this is",
       .why = "A guessed id would defeat the check that the file exists for.",
       .remedy = "set the node's id in the config, and give the cluster's with -t or --peer",
       .always = true,
       .waivable = false},
      {.id = "meta.edit-breaks-start",
       .check = would_not_start,
       .gates = edits,
       .summary = "the broker could not start on the converted file",
       .why = "ZooKeeper mode needs version 0, and KRaft mode before 3.4 version 1.",
       .remedy = "change the mode or the release first",
       .always = true,
       .waivable = false},
  };
}

}  // namespace preflight
