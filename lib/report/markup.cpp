#include "markup.hpp"

#include <chrono>
#include <map>

#include "preflight/base/wording.hpp"

namespace preflight {

std::string name_nodes(const Strings& names) { return name_all(names, "node"); }

Strings batch_lines(const Report& report) {
  if (!report.batches) return {};
  std::map<std::string_view, std::string_view> rack_of;
  for (const auto& node : report.nodes) rack_of[node.node] = node.rack;
  Strings lines;
  for (const auto& batch : *report.batches) {
    const auto rack = rack_of[batch.front()];
    const bool is_one_rack = !rack.empty() && std::ranges::all_of(batch, [&](const auto& node) {
      return rack_of[node] == rack;
    });
    lines.push_back(fmt::format("--nodes {}{}", join(batch, ","),
                                is_one_rack ? fmt::format(" (in rack {})", rack) : ""));
  }
  return lines;
}

std::string timestamp_text(std::int64_t milliseconds) {
  namespace time = std::chrono;
  const time::sys_seconds moment{time::seconds(milliseconds / 1000)};
  const auto midnight = time::floor<time::days>(moment);
  const time::year_month_day date(midnight);
  const time::hh_mm_ss clock(moment - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace preflight
