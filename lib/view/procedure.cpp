#include "preflight/view/procedure.hpp"

#include "migration_edits.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/view/command.hpp"
#include "preflight/view/feature_change.hpp"
#include "preflight/view/upgrade.hpp"
#include "steps.hpp"

namespace preflight {
namespace {

std::string patch_command(const Context& c, const Operation& operation) {
  const auto& config = c.node.facts.config;
  if (config.path.empty() || config.from_environment) return {};
  return fmt::format("{} > next.patch && patch {} next.patch",
                     command_on_node(c, operation, {{"output", "patch"}}), shell_word(config.path));
}

/// The full stop must not follow a value, where it could be taken for a part of it.
std::string change_sentence(const ConfigEdit& edit) {
  if (!edit.unknown.empty()) return as_sentence(describe(edit));
  return as_sentence(describe(edit) + (edit.value ? " in the config" : " from the config"));
}

bool is_plannable(const Context& c) {
  return c.node.is_kafka() && c.node.facts.probed.contains(Probe::config);
}

}  // namespace

std::string describe(const ConfigEdit& edit) {
  if (!edit.unknown.empty()) return fmt::format("set {} to {}", edit.key, edit.unknown);
  if (!edit.value) return "remove " + edit.key;
  return fmt::format("{} {}={}",
                     edit.replaces.empty() ? "set" : "replace " + edit.replaces + " with", edit.key,
                     *edit.value);
}

void add_edits(const Context& c, const Operation& operation, std::vector<ConfigEdit> edits,
               Step& step) {
  const auto& values = c.node.facts.config.values;
  std::erase_if(edits, [&](const ConfigEdit& edit) {
    if (!edit.unknown.empty() || !edit.replaces.empty()) return false;
    return edit.value ? setting(values, edit.key) == *edit.value : !values.contains(edit.key);
  });
  for (const auto& edit : edits) step.changes.push_back(change_sentence(edit));
  if (const auto command = edits.empty() ? "" : patch_command(c, operation); !command.empty())
    step.commands.push_back(command);
  step.edits = std::move(edits);
}

std::optional<Procedure> procedure_of(const Context& c) {
  const auto& operation = c.operation();
  if (operation.retires() && c.node.is_zookeeper()) return retirement_procedure(c);
  if (!is_plannable(c)) return std::nullopt;
  if (operation.retires()) return retirement_procedure(c);
  if (operation.changes_features) return feature_procedure(c);
  if (operation.is_migration_step()) return migration_procedure(c);
  if (!operation.changes_release) return joining_procedure(c);
  auto procedure = upgrade_procedure(c);
  if (!procedure.ahead.empty())
    add_edits(c, operation, edits_before_upgrade(c.node), procedure.ahead.front());
  return procedure;
}

std::optional<Procedure> procedure_of_cluster(const Context& c) {
  if (!is_plannable(c) || !c.operation().is_migration_step()) return std::nullopt;
  return migration_procedure_of_cluster(c);
}

}  // namespace preflight
