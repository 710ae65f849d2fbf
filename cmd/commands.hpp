#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"
#include "preflight/model/policy.hpp"

namespace preflight {

/// A parsed command line.
struct Arguments {
  std::string command;
  /// By long name. A flag has one empty value.
  std::map<std::string, Strings, std::less<>> options;
  Strings operands;
  /// What follows `--`.
  Strings wrapped;
  Settings environment;
  /// What --policy names; its option defaults are already in `options`.
  Policy policy;
  /// The options that the command line itself has.
  Strings given;

  [[nodiscard]] bool flag(std::string_view name) const { return options.contains(name); }
  [[nodiscard]] Strings values(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
};

struct Option {
  std::string_view name;
  std::string_view letter;
  /// The placeholder for its value; empty for a flag.
  std::string_view value;
  std::string_view help;
  bool repeatable = false;
};

/// A subcommand's one definition. The parser, --help, the manual and completion come from it.
struct Command {
  /// One word, or two for a subcommand of a group.
  std::string_view name;
  std::string_view summary;
  std::string_view description;
  std::string_view operands;
  std::vector<std::string_view> options;
  std::string_view example;
  int (*run)(const Arguments&);
};

[[nodiscard]] const std::vector<Command>& all_commands();
[[nodiscard]] const std::vector<Option>& all_options();
[[nodiscard]] const Option& option_named(std::string_view name);

int run_gate(const Arguments& arguments);
int run_inspect(const Arguments& arguments);
int run_cluster(const Arguments& arguments);
int run_diagnose(const Arguments& arguments);
int run_meta(const Arguments& arguments);
int run_verify(const Arguments& arguments);
int run_explain(const Arguments& arguments);

}  // namespace preflight
