// The commands that findings print.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

/// A command line that asks about `operation` on the context's node, safely quoted. It keeps every
/// option of the request that this operation takes, so it never asks a weaker question.
[[nodiscard]] std::string command_for(const Context& c, const Operation& operation,
                                      const std::vector<GivenOption>& added = {});
/// The same, but always for the node itself, also where a whole cluster is judged.
[[nodiscard]] std::string command_on_node(const Context& c, const Operation& operation,
                                          const std::vector<GivenOption>& added);
/// The node's config file as a word of a command; "$CONFIG" where it has none.
[[nodiscard]] std::string config_word(const Node& node);

}  // namespace preflight
