#pragma once

#include "preflight/checks/rule.hpp"

namespace preflight {

/// The directories whose meta.properties the request's edit would write.
[[nodiscard]] std::vector<const Dir*> edit_targets(const Context& c);
/// An edit is judged as a format is, less the rules about what it mends.
[[nodiscard]] bool bears_on_edit(const Rule& rule, const Context& c);

}  // namespace preflight
