#include "preflight/model/report.hpp"

#include <algorithm>

namespace preflight {

std::int64_t count_at(const Report& report, Level level) {
  return std::ranges::count_if(report.findings, [&](const Finding& finding) {
    return finding.level == level && !finding.waived;
  });
}

std::vector<std::string> commands_of(const RulePage& page) {
  auto all = page.gates;
  all.insert(all.end(), page.other_commands.begin(), page.other_commands.end());
  return all;
}

bool is_worth_waiting(const Report& report) {
  return report.verdict != Verdict::go &&
         std::ranges::all_of(report.findings,
                             [](const Finding& each) { return each.retryable || !blocks(each); });
}

int exit_status(Verdict verdict) {
  if (verdict == Verdict::go) return 0;
  return verdict == Verdict::refuse ? 1 : 3;
}

}  // namespace preflight
