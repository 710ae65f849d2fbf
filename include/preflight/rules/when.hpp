// The usual answers to "before which operations does this rule run?"
#pragma once

#include "preflight/model/operation.hpp"

namespace preflight {

constexpr bool before_anything(const Operation& /*it*/) { return true; }
constexpr bool before_any_change(const Operation& it) { return !it.audits; }
constexpr bool before_a_start(const Operation& it) { return it.starts; }
constexpr bool before_a_start_on_present_storage(const Operation& it) {
  return it.starts && !it.formats;
}
constexpr bool before_a_start_or_stop(const Operation& it) { return it.starts || it.stops; }
constexpr bool before_a_start_or_edit(const Operation& it) { return it.starts || it.edits; }
constexpr bool before_a_start_or_audit(const Operation& it) { return it.starts || it.audits; }
constexpr bool before_a_stop(const Operation& it) { return it.stops; }
constexpr bool after_a_start(const Operation& it) { return it.follows_a_start; }
constexpr bool before_a_format(const Operation& it) { return it.formats; }
constexpr bool before_kafka_storage(const Operation& it) { return it.runs_kafka_storage(); }
constexpr bool before_an_edit(const Operation& it) { return it.edits; }
constexpr bool before_a_migration(const Operation& it) { return it.migrates; }
constexpr bool before_a_rollback(const Operation& it) { return it.rolls_back; }
constexpr bool before_finalizing(const Operation& it) { return it.finalizes; }
constexpr bool before_a_retirement(const Operation& it) { return it.retires(); }
constexpr bool before_retiring_a_node(const Operation& it) { return it.retires_node; }
constexpr bool before_retiring_a_directory(const Operation& it) { return it.retires_directory; }
constexpr bool before_a_change_of_release(const Operation& it) { return it.changes_release; }
constexpr bool before_a_change_of_features(const Operation& it) { return it.changes_features; }

}  // namespace preflight
