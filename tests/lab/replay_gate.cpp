// Judges recorded facts at their own time, which no command of the program does.
// A question begins with `node FACTS`, or with `cluster whole`. The lines that follow are `peer` or
// `baseline` with facts, `waive RULE`, `absent ID`, `together ID`, `log_dir PATH`, or `ask GATE
// NOW_MS ID (boot|new-cluster)?`.
#include <iostream>
#include <sstream>

#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"

namespace preflight {
namespace {

struct Question {
  Request request;
  /// Nothing for a cluster's checklist.
  std::optional<Facts> facts;
  Evidence evidence;
};

std::string answer(Question question, const std::string& words) {
  auto& request = question.request;
  std::string gate;
  std::string flag;
  std::istringstream(words) >> gate >> request.now_ms >> request.cluster_id.emplace() >> flag;
  request.operation = *std::ranges::find(operations::all, gate, &Operation::name);
  if (request.operation.retires() && !request.log_dir.empty())
    request.operation = operations::retire_directory;
  request.boot = flag == "boot";
  request.new_cluster = flag == "new-cluster";
  request.ignore_formatted = request.operation.formats && !request.new_cluster;
  if (!question.facts) {
    request.cluster_id.reset();
    return to_json(judge_cluster(request, question.evidence), JsonStyle::one_line);
  }
  return to_json(judge_node(request, *question.facts, question.evidence), JsonStyle::one_line);
}

}  // namespace
}  // namespace preflight

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace preflight;
  Question question;
  for (std::string kind, rest; std::getline(std::cin >> kind >> std::ws, rest);) {
    if (kind == "node") question = {.facts = from_json<Facts>(rest, kind)};
    if (kind == "cluster") question = {};
    if (kind == "absent") question.evidence.absent.push_back(rest);
    if (kind == "together") question.request.together.push_back(rest);
    if (kind == "log_dir") question.request.log_dir = rest;
    if (kind == "peer") question.evidence.peers.push_back(from_json<Facts>(rest, kind));
    if (kind == "baseline") question.evidence.baselines.push_back(from_json<Facts>(rest, kind));
    if (kind == "waive") question.request.policy.waivers.push_back({.rule = rest});
    if (kind == "ask") std::cout << answer(question, rest) << '\n';
  }
}
