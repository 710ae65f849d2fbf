#include "preflight/view/command.hpp"

#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

using Options = std::vector<GivenOption>;

std::string spelled(const GivenOption& option) {
  auto name = "--" + option.name;
  for (const auto& [full, letter] : {std::pair("--config", "-c"),
                                     {"--cluster-id", "-t"},

                                     {"--output", "-o"}}) {
    if (name == full) name = letter;
  }
  if (!option.value) return name;
  return name + (option.value->starts_with('-') ? "=" : " ") + shell_word(*option.value);
}

std::string user_option(const Account& user) {
  if (!parse_integer(user.name)) return user.name;
  auto ids = fmt::format("{}:{}", user.uid, user.gid);
  for (const auto group : user.groups) ids += group == user.gid ? "" : fmt::format(",{}", group);
  return ids;
}

/// They come from the facts, since the node may have been discovered, or be on another host.
Options naming_the_node(const Context& c, const Operation& operation) {
  const auto& config = c.node.facts.config;
  const auto& service = c.node.facts.service;
  Options options;
  if (!config.path.empty()) options.push_back({"config", config.path});
  if (config.from_environment) options.push_back({"from-env"});
  // The facts have only the allow-listed keys, so no password is printed.
  for (const auto& key : config.overridden) {
    if (config.knows(key)) options.push_back({"override", key + "=" + setting(config.values, key)});
  }
  // An edit never writes as root unless told to, so it is told where root plainly runs the server.
  const bool edits_as_root = operation.edits && service.user.uid == 0 &&
                             service.user_source != Source::caller &&
                             c.node.unprivileged_owner().empty();
  if (service.user_source == Source::option || edits_as_root)
    options.push_back({"user", user_option(service.user)});
  if (service.version_source == Source::option)
    options.push_back({"kafka-version", service.version});
  return options;
}

Options shaping_the_question(const Request& request, const Operation& operation,
                             std::string_view command) {
  Options options;
  // These two may have come from the environment, or from the command after `--`.
  if (request.cluster_id) options.push_back({"cluster-id", request.cluster_id});
  if (request.ignore_formatted && operation.runs_kafka_storage())
    options.push_back({"ignore-formatted"});
  for (const auto& option : request.options) {
    const bool is_for_this_one =
        has(name_list("only", "to", "release-version", "log-dir"), option.name) &&
        operation.name != request.operation.name;
    if (has(option.taken_by, command) && !is_for_this_one) options.push_back(option);
  }
  return options;
}

std::string command_line(const Context& c, const Operation& operation, const Options& added,
                         bool of_all_nodes) {
  const auto& request = c.request;
  Strings words{"kafka-preflight",
                fmt::format("{}{}", of_all_nodes ? "cluster " : "", operation.name)};
  Options options;
  if (operation.edits && !operation.formats)
    options.push_back({"to", std::to_string(request.meta_version)});
  if (!of_all_nodes) std::ranges::move(naming_the_node(c, operation), std::back_inserter(options));
  // An edit runs on its node, where the files of a cluster's checklist are not.
  if (!operation.edits || !c.cluster.is_judged_whole()) {
    for (const auto& path : request.paths) {
      of_all_nodes ? words.push_back(shell_word(path)) : options.push_back({"peer", path});
    }
    std::ranges::move(
        shaping_the_question(request, operation, of_all_nodes ? "cluster" : operation.name),
        std::back_inserter(options));
  }
  options.insert(options.end(), added.begin(), added.end());
  for (const auto& option : options) {
    if (auto word = spelled(option); !has(words, word)) words.push_back(std::move(word));
  }
  return join(words, " ");
}

}  // namespace

std::string command_for(const Context& c, const Operation& operation, const Options& added) {
  return command_line(c, operation, added,
                      c.cluster.is_judged_whole() && operation.name == c.operation().name);
}

std::string command_on_node(const Context& c, const Operation& operation, const Options& added) {
  return command_line(c, operation, added, false);
}

std::string config_word(const Node& node) {
  const auto& path = node.facts.config.path;
  return path.empty() ? R"("$CONFIG")" : shell_word(path);
}

}  // namespace preflight
