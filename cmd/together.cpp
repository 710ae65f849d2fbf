#include "together.hpp"

#include <set>

#include "preflight/base/error.hpp"

namespace preflight {
namespace {

void add_rack(const std::string& rack, const Evidence& evidence, Strings& names) {
  for (const auto& facts : evidence.peers) {
    const Node node(facts);
    if (node.is_broker() && !facts.config.rack) {
      throw UsageError(fmt::format(
          "--rack: the facts of node {} do not show its broker.rack; name the rack's nodes with --nodes",
          node.name()));
    }
    if (facts.config.rack == rack && !has(names, node.name())) names.push_back(node.name());
  }
}

void reject_strangers(const Strings& names, const std::optional<std::string>& rack,
                      const Evidence& evidence, const Operation& operation) {
  std::set<std::string> known;
  std::set<std::string> racks;
  for (const auto& facts : evidence.peers) {
    known.insert(Node(facts).name());
    if (!facts.config.rack.value_or("").empty()) racks.insert(facts.config.rack.value_or(""));
  }
  if (rack && !racks.contains(*rack)) {
    throw UsageError(
        fmt::format("--rack: no node has broker.rack={}; {}", *rack,
                    racks.empty() ? "none has a rack" : "the racks are " + join(racks)));
  }
  for (const auto& name : names) {
    if (known.contains(name) || (operation.retires_node && has(evidence.absent, name))) continue;
    throw UsageError(
        fmt::format("--nodes: there are no facts of a node {}, but of {}{}", name, join(known),
                    operation.retires_node ? "; if that node is gone, add --absent " + name : ""));
  }
}

}  // namespace

Strings nodes_that_stop_together(const Arguments& arguments, const Operation& operation,
                                 const Evidence& evidence) {
  const auto rack = arguments.value("rack");
  if (!rack && !arguments.flag("nodes")) return {};
  if (!operation.stops && !operation.retires())
    throw UsageError("only stop, restart and retire take --nodes and --rack");
  Strings names;
  for (const auto& name : list_items(join(arguments.values("nodes"), ","))) {
    if (!has(names, name)) names.push_back(name);
  }
  if (rack ? rack->empty() : names.empty())
    throw UsageError(rack ? "--rack is empty" : "--nodes is empty");
  if (rack) add_rack(*rack, evidence, names);
  // A host that failed may be the node that was meant, and the report will name that host.
  const bool has_failures = std::ranges::any_of(
      evidence.hosts, [](const AskedHost& host) { return !host.failure.empty(); });
  if (!has_failures) reject_strangers(names, rack, evidence, operation);
  return names;
}

}  // namespace preflight
