#include "waiting.hpp"

#include <thread>

#include "option_values.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/report/render.hpp"
#include "status_line.hpp"

namespace preflight {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

void reject_pipes(const Arguments& arguments) {
  for (const auto& paths :
       {arguments.values("config"), arguments.values("peer"), arguments.operands}) {
    for (const auto& path : paths) {
      if (path == "/dev/stdin" || is_within(path, "/dev/fd") || is_within(path, "/proc/self/fd"))
        throw UsageError(path +
                         ": --wait reads it again and again, so it must be a file and no pipe");
    }
  }
}

std::string progress_of(const Report& report, milliseconds waited, milliseconds limit) {
  const auto& finding = report.findings.front();
  const auto counts = replica_counts(report);
  const bool is_of_one = report.nodes.size() == 1 || finding.node.empty();
  return fmt::format("waiting, {} of {}: {}{}{}{}", duration_text(waited.count() / 1000 * 1000),
                     duration_text(limit.count()), counts, counts.empty() ? "" : "; ",
                     is_of_one ? "" : "node " + finding.node + ": ", finding.message);
}

/// A service manager may return before the process that it forked has become the start script.
bool may_be_too_early(const Request& request, const Report& report) {
  return request.operation.follows_a_start && report.verdict != Verdict::go &&
         !std::ranges::all_of(report.nodes, &NodeSummary::running);
}

}  // namespace

Report judge_patiently(const Arguments& arguments, Request& request,
                       const std::function<Report()>& judge) {
  // A hook has no time to wait, and at its end all that is unknown would be let through.
  const auto limit = request.boot ? milliseconds(0) : wait_of(arguments);
  if (limit.count() == 0) return judge();
  reject_pipes(arguments);
  const auto began = Clock::now();
  const auto waited = [&] { return duration_cast<milliseconds>(Clock::now() - began); };
  StatusLine status;
  for (bool is_first = true;; is_first = false) {
    const auto asked_at = waited();
    auto report = judge();
    report.waited_ms = is_first ? 0 : asked_at.count();
    const auto now = waited();
    if (now >= limit ||
        !(is_worth_waiting(report) || (is_first && may_be_too_early(request, report))))
      return report;
    for (const auto& node : report.nodes) {
      if (node.pid) request.earlier_processes[node.node] = *node.pid;
    }
    if (!arguments.flag("quiet")) status.show(progress_of(report, now, limit));
    // A large cluster is slow to ask, and is asked less often.
    const auto pause = std::clamp(2 * (now - asked_at), milliseconds(500), milliseconds(5000));
    std::this_thread::sleep_for(std::min(pause, limit - now));
  }
}

}  // namespace preflight
