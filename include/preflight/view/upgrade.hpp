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

[[nodiscard]] Procedure upgrade_procedure(const Context& c);

}  // namespace preflight
