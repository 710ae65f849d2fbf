#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/base/names.hpp"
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

/// The headings of --help and the manual, in their order.
enum class Topic : std::uint8_t { operation, node, cluster, history, depth, policy, output };
constexpr auto names_of(Topic /*tag*/) {
  return name_list("The operation", "Which node", "The rest of the cluster", "Earlier facts",
                   "How much to examine, and for how long", "Policy and waivers", "Output");
}

struct Option {
  Topic topic = Topic::node;
  std::string_view name;
  std::string_view letter;
  /// The placeholder for its value; empty for a flag.
  std::string_view value;
  std::string_view help;
  bool repeatable = false;
};

/// What an option means to one command, where its usual help would not fit.
struct OwnHelp {
  std::string_view option;
  std::string_view help;
};

/// A subcommand's one definition. The parser, --help, the manual and completion come from it.
struct Command {
  /// One word, or two for a subcommand of a group.
  std::string_view name;
  std::string_view summary;
  std::string_view description;
  std::string_view operands;
  /// All that it accepts.
  std::vector<std::string_view> options;
  /// Those that its help shows first.
  std::vector<std::string_view> common;
  /// Those that do not bear on it, and that its help leaves out.
  std::vector<std::string_view> unlisted;
  std::vector<OwnHelp> own_help;
  std::string_view example;
  int (*run)(const Arguments&) = nullptr;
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
