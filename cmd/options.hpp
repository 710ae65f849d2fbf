#pragma once

#include "commands.hpp"
#include "preflight/checks/cluster.hpp"
#include "preflight/model/error.hpp"
#include "preflight/model/request.hpp"
#include "preflight/probes/facts_file.hpp"
#include "preflight/probes/node.hpp"

// From the text of options to the values that the libraries take. All throw UsageError.
namespace preflight {

template <class Enum>
[[nodiscard]] Enum choice(std::string_view what, const std::string& text) {
  if (const auto value = named<Enum>(text)) return *value;
  throw UsageError(
      fmt::format("{} is \"{}\", but must be one of {}", what, text, join(names_of(Enum{}))));
}

/// Reads --policy, and fills in the options that the command line left out.
void load_policy(const Command& command, Arguments& arguments);
[[nodiscard]] Evidence read_evidence(const Arguments& arguments);
[[nodiscard]] NodeQuery node_query(const Arguments& arguments);
[[nodiscard]] Request gate_request(const Arguments& arguments, Gate gate);

}  // namespace preflight
