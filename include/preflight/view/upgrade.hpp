// A change of the binaries: its order, and the way back.
#pragma once

#include "preflight/model/report.hpp"
#include "preflight/view/context.hpp"

namespace preflight {

struct Hindrance {
  std::string message;
  std::string remedy;
};

/// What a start with the new release does that the installed one could not live with afterwards.
[[nodiscard]] std::vector<Hindrance> hindrances_to_going_back(const Node& node);

struct ChangedDefault {
  std::string key;
  std::string present;
  std::string coming;
};

/// The settings that touch storage, that the file leaves out, and whose default changes.
[[nodiscard]] std::vector<ChangedDefault> changed_defaults(const Node& node);
/// What keeps the node's present behaviour, and the way back.
[[nodiscard]] std::vector<ConfigEdit> edits_before_upgrade(const Node& node);

[[nodiscard]] Procedure upgrade_procedure(const Context& c);

}  // namespace preflight
