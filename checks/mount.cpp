#include "families.hpp"

namespace preflight {
namespace {

Outcome unresponsive(const Context& c) {
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (dir.facts.presence != Presence::unresponsive) continue;
    out.unknown(dir.facts.path, dir.facts.error + ": nothing is known of this directory");
  }
  return out;
}

}  // namespace

Rules mount_rules() {
  return {
      {.id = "mount.unresponsive",
       .check = unresponsive,
       .gates = every_gate,
       .nodes = every_node,
       .summary = "a directory's filesystem does not answer",
       .why = "A dead disk or a lost network mount blocks every access, the server's too.",
       .remedy =
           "look at the device and the kernel's log; if the storage is only slow, raise --timeout",
       .always = true},
  };
}

}  // namespace preflight
