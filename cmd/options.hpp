#pragma once

#include "commands.hpp"
#include "preflight/base/error.hpp"
#include "preflight/model/request.hpp"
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
[[nodiscard]] NodeQuery node_query(const Arguments& arguments);
[[nodiscard]] const Operation& gate_named(const std::string& name);
[[nodiscard]] Request request_for(const Arguments& arguments, const Operation& operation);

}  // namespace preflight
