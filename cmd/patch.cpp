#include "patch.hpp"

#include <unistd.h>

#include "preflight/base/error.hpp"
#include "preflight/base/sha256.hpp"
#include "preflight/config/config_patch.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

std::string patch_for(const Step& step, const ConfigFacts& config) {
  Strings unknown;
  for (const auto& edit : step.edits) {
    if (!edit.unknown.empty())
      unknown.push_back(fmt::format("{} must be {}", edit.key, edit.unknown));
    for (const auto& key : {edit.key, edit.replaces}) {
      if (has(config.overridden, key))
        throw Unpatchable(key + " comes from --override or the environment, so change it there");
    }
  }
  if (!unknown.empty())
    throw Unpatchable(join(unknown, "; ") +
                      ". The facts do not show that; pass the other nodes' with --peer or --host");
  if (config.path.empty() || config.from_environment)
    throw Unpatchable("the config does not come from a file");
  const auto text = read_text_input(config.path);
  if (sha256_hex(text) != config.sha256)
    throw Unpatchable("the file has changed while it was judged");
  return config_patch(config.path, text, step.edits);
}

/// Only the gate that is named for it prints the change that cannot be undone.
bool ends_the_way_back(const Step& step) {
  return std::ranges::all_of(
      step.edits, [](const ConfigEdit& edit) { return !edit.value && edit.unknown.empty(); });
}

}  // namespace

bool edits_the_config(const Operation& operation) {
  return operation.is_migration_step() || operation.changes_release || operation.retires() ||
         (operation.stops && operation.starts);
}

void check_offers_patch(const Arguments& arguments, const Operation& operation) {
  if (!edits_the_config(operation) || !arguments.wrapped.empty())
    throw UsageError(
        "only migrate, rollback, upgrade, retire, restart, and finalize for a migration have the output format patch");
}

int deliver_patch(const Output& output, const Report& report, const Operation& operation,
                  const ConfigFacts& config) {
  [[maybe_unused]] const int nowhere_to_say =
      write_all(STDERR_FILENO, render_text(report, {}, output.detail()));
  const auto give_up = [&](std::string_view reason, Verdict verdict) {
    if (verdict != Verdict::go || !output.detail().quiet)
      complain(fmt::format("no patch for {}: {}", config.path.empty() ? "this node" : config.path,
                           reason));
    output.write("");
    return exit_status(verdict);
  };
  if (report.verdict != Verdict::go) return give_up("the gate does not say go", report.verdict);
  const auto& procedure = report.nodes.front().procedure;
  if (!procedure || procedure->ahead.empty()) return give_up("no step is ahead", Verdict::go);
  const auto& next = procedure->ahead.front();
  if (next.edits.empty()) {
    const bool is_due_later =
        std::ranges::any_of(procedure->ahead, [](const Step& step) { return !step.edits.empty(); });
    if (is_due_later && operation.retires())
      return give_up("another step comes first: " + next.action, Verdict::unknown);
    if (is_due_later && report.peers == 0)
      return give_up(
          "nothing shows that the cluster has taken the step before this node's, or the values that it needs; pass the other nodes' facts with --peer or --host",
          Verdict::unknown);
    return give_up("the next step needs no change in it, or you have already made that change",
                   Verdict::go);
  }
  if ((operation.migrates || operation.finalizes) && operation.finalizes != ends_the_way_back(next))
    return give_up(operation.finalizes ? "the next step is the migrate gate's"
                                       : "the next step is the finalize gate's",
                   Verdict::go);
  try {
    output.write(patch_for(next, config));
  } catch (const Unpatchable& error) {
    return give_up(error.what(), Verdict::unknown);
  }
  return exit_status(Verdict::go);
}

}  // namespace preflight
