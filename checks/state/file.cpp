// The file of --state.
#include "preflight/base/paths.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome unusable(const Context& c) {
  const auto& state = c.cluster.state_file();
  if (!state) return not_applicable();
  Outcome out;
  if (!state->read_error.empty()) {
    out.unknown(
           state->path,
           fmt::format(
               "This node was not compared with its earlier state, because this file cannot be used ({}).",
               state->read_error))
        .remedy =
        "Make the file readable. "
        "If it is damaged, check the node's disks yourself and move the file aside. "
        "The next run writes a new one.";
  }
  if (!state->write_error.empty())
    out.warn(state->path,
             fmt::format("The current state of this node was not saved ({}).", state->write_error));
  for (const auto& [dir, identity] : c.dirs) {
    const auto& volume = dir.mount.volume_point;
    if (!is_within(state->path, dir.path) && (volume == "/" || !is_within(state->path, volume)))
      continue;
    out.warn(
           state->path,
           fmt::format(
               "This file and {} are on the same volume. "
               "If that volume is swapped or restored, the file changes with it, and the gate cannot detect the loss.",
               dir.path))
        .remedy = "Keep the --state file on the host's own disk, not on a data volume.";
    break;
  }
  return out;
}

constexpr Rule unusable_rule{
    .id = "state.unusable",
    .when = before_any_change,
    .nodes = server_nodes,
    .applies = [](const Context& c) { return c.cluster.state_file().has_value(); },
    .needs = {Need::mount},
    .check = unusable,
    .summary = "The --state file cannot be read or written, or it is on a data volume.",
    .why =
        "This file records what the node held at the last run. "
        "Without it, a swapped disk looks like a new disk, and a disk that was restored from a snapshot looks healthy.",
    .example =
        "The --state file is on the same volume as /var/lib/kafka/data. "
        "The volume is restored from yesterday's snapshot, with yesterday's file on it. "
        "The gate finds no difference, although a day of records is gone.",
    .remedy = "Give the user who runs kafka-preflight permission to write to the file's directory.",
    .source = "kafka-preflight-start(1)",
    .in_every_family = true,
};

}  // namespace

Rules state_file_rules() { return {unusable_rule}; }

}  // namespace preflight
