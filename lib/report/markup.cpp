#include "markup.hpp"

#include <chrono>
#include <map>

#include "preflight/base/wording.hpp"

namespace preflight {
namespace {

Strings ranges_of(Strings names) {
  constexpr std::ptrdiff_t shortest_range = 3;
  std::ranges::sort(names, comes_before);
  const auto is_a_break = [](const std::string& left, const std::string& right) {
    const auto id = parse_java_int(left);
    return !id || *id < 0 || parse_integer(right) != std::int64_t{*id} + 1;
  };
  Strings ranges;
  for (auto first = names.begin(); first != names.end();) {
    const auto last = std::min(std::adjacent_find(first, names.end(), is_a_break), names.end() - 1);
    if (last - first + 1 >= shortest_range) {
      ranges.push_back(fmt::format("{}-{}", *first, *last));
    } else {
      ranges.insert(ranges.end(), first, last + 1);
    }
    first = last + 1;
  }
  return ranges;
}

}  // namespace

std::string name_nodes(const Strings& names) { return name_all(names, "node"); }

bool comes_before(std::string_view node, std::string_view other) {
  const auto rank = [](std::string_view name) {
    return std::tuple(!parse_integer(name), name.size(), name);
  };
  return rank(node) < rank(other);
}

std::string node_ranges(Strings names) { return join(ranges_of(std::move(names))); }

std::string list_nodes(const Strings& names) {
  constexpr std::size_t most_listed = 12;
  if (names.size() <= most_listed)
    return fmt::format("node{} {}", names.size() == 1 ? "" : "s", node_ranges(names));
  auto ranges = ranges_of(names);
  if (ranges.size() > most_listed) {
    ranges.resize(most_listed);
    ranges.back() += " and more";
  }
  return fmt::format("{} nodes ({})", names.size(), join(ranges));
}

const Procedure* sole_procedure(const Report& report) {
  if (report.procedure) return &*report.procedure;
  if (report.nodes.size() != 1 || !report.nodes.front().procedure) return nullptr;
  return &*report.nodes.front().procedure;
}

bool needs_caution(const Report& report) {
  const auto leads_on = [](const std::optional<Procedure>& procedure) {
    return procedure && !procedure->ahead.empty();
  };
  return report.verdict != Verdict::go &&
         (leads_on(report.procedure) ||
          std::ranges::any_of(report.nodes, leads_on, &NodeSummary::procedure));
}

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
