// Judges one node from recorded facts, which no command of the program does.
// Each line is `node`, `peer` or `baseline` with facts, `waive RULE`, or `ask GATE NOW_MS ID
// boot?`.
#include <iostream>
#include <sstream>

#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"

namespace preflight {
namespace {

struct Question {
  Request request;
  Facts facts;
  Evidence evidence;
};

std::string answer(Question question, const std::string& words) {
  auto& request = question.request;
  std::string gate;
  std::string boot;
  std::istringstream(words) >> gate >> request.now_ms >> request.cluster_id.emplace() >> boot;
  request.operation = *std::ranges::find(operations::all, gate, &Operation::name);
  request.ignore_formatted = request.operation.formats;
  request.boot = !boot.empty();
  return to_json(judge_node(request, question.facts, question.evidence), JsonStyle::one_line);
}

}  // namespace
}  // namespace preflight

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace preflight;
  Question question;
  for (std::string kind, rest; std::getline(std::cin >> kind >> std::ws, rest);) {
    if (kind == "node") question = {.facts = from_json<Facts>(rest, kind)};
    if (kind == "peer") question.evidence.peers.push_back(from_json<Facts>(rest, kind));
    if (kind == "baseline") question.evidence.baselines.push_back(from_json<Facts>(rest, kind));
    if (kind == "waive") question.request.policy.waivers.push_back({.rule = rest});
    if (kind == "ask") std::cout << answer(question, rest) << '\n';
  }
}
