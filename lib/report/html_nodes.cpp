#include "html.hpp"
#include "preflight/base/wording.hpp"

namespace preflight::html {
namespace {

/// Beyond this, nodes that are alike share a row.
constexpr std::size_t most_rows = 12;

struct Sign {
  std::string_view style;
  std::string_view symbol;
  std::string_view meaning;
};

constexpr Sign passed{"passed", "✓", "passed"};
constexpr Sign partly{"partly", "◐", "partly examined"};
constexpr Sign unexamined{"unexamined", "○", "not examined"};
constexpr Sign inapplicable{"inapplicable", "–", "not applicable"};

const Sign& coverage_of(const NodeSummary& node, std::string_view family) {
  const auto count = std::ranges::find(node.families, family, &FamilyCount::family);
  if (count == node.families.end()) return inapplicable;
  if (count->not_examined > 0) return count->passed > 0 ? partly : unexamined;
  return count->passed > 0 ? passed : inapplicable;
}

std::string legend() {
  std::string out;
  const auto add = [&](const Sign& sign) {
    out +=
        fmt::format(R"(<li><b class="{}">{}</b> {}</li>)", sign.style, sign.symbol, sign.meaning);
  };
  for (const auto& sign : {passed, partly, unexamined, inapplicable}) add(sign);
  for (const auto* standing : {"refuse", "unknown", "warn", "note", "waived"})
    add({standing, symbol_of(standing), standing});
  return R"(<ul class="legend">)" + out + "</ul>\n";
}

class Matrix {
 public:
  Matrix(const Report& report, std::span<const Kind> kinds) : report_(report), kinds_(kinds) {
    std::set<std::string_view> nodes;
    for (const auto& node : report.nodes) {
      nodes.insert(node.node);
      for (const auto& count : node.families) families_.insert(count.family);
    }
    // Kinds come worst first, so the first that is seen for a place is its worst.
    for (std::size_t number = 0; number < kinds.size(); ++number) {
      for (const auto* finding : kinds[number].findings) {
        const auto family = cut(finding->rule, '.').first;
        const auto row = nodes.contains(finding->node) ? std::string_view(finding->node) : no_node;
        families_.insert(family);
        worst_in_cell_.emplace(std::pair(row, family), number);
        worst_of_node_.emplace(row, number);
      }
    }
  }

  [[nodiscard]] std::string draw() const {
    std::string out = R"(<div class="wide"><table class="matrix"><thead><tr><th>Node</th>)";
    for (const auto family : families_) out += fmt::format("<th><span>{}</span></th>", family);
    out += "</tr></thead>\n";
    if (worst_of_node_.contains(no_node))
      out += R"(<tr><th scope="row"><b>The cluster as a whole</b></th>)" + cells_of(nullptr) +
             "</tr>\n";
    auto nodes = addresses_of(report_.nodes);
    std::ranges::stable_sort(nodes, {}, [&](const NodeSummary* node) {
      const auto worst = worst_of_node_.find(node->node);
      return worst == worst_of_node_.end() ? kinds_.size() : worst->second;
    });
    for (const auto& alike : grouped_by(nodes, [&](const NodeSummary* node) {
           return std::tuple(nodes.size() <= most_rows ? node : nullptr, node->role,
                             cells_of(node));
         })) {
      out += fmt::format(R"(<tr><th scope="row"><b>{}</b> <small>{}{}</small></th>{}</tr>)"
                         "\n",
                         escaped(node_ranges(nodes_of(alike))), escaped(alike.front()->role),
                         alike.size() == 1 ? "" : ", " + counted(std::ssize(alike), "node"),
                         cells_of(alike.front()));
    }
    return out + "</table></div>\n";
  }

 private:
  static constexpr std::string_view no_node{};

  /// Null stands for the cluster as a whole, which has only findings.
  [[nodiscard]] std::string cell(const NodeSummary* node, std::string_view family) const {
    const auto& coverage = node == nullptr ? inapplicable : coverage_of(*node, family);
    const auto worst = worst_in_cell_.find({node == nullptr ? no_node : node->node, family});
    if (worst == worst_in_cell_.end()) {
      if (node == nullptr) return "<td></td>";
      return fmt::format(R"(<td class="{}" title="{}: {}">{}</td>)", coverage.style, family,
                         coverage.meaning, coverage.symbol);
    }
    const auto standing = standing_of(kinds_[worst->second].first());
    const bool has_gap = &coverage == &partly || &coverage == &unexamined;
    return fmt::format(R"(<td class="{0}" title="{1}: {0}{2}"><a href="#f{3}">{4}{5}</a></td>)",
                       standing, family, has_gap ? ", partly examined" : "", worst->second,
                       symbol_of(standing), has_gap ? partly.symbol : "");
  }

  [[nodiscard]] std::string cells_of(const NodeSummary* node) const {
    std::string out;
    for (const auto family : families_) out += cell(node, family);
    return out;
  }

  const Report& report_;
  std::span<const Kind> kinds_;
  std::set<std::string_view> families_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> worst_in_cell_;
  std::map<std::string_view, std::size_t> worst_of_node_;
};

std::string disks_of(const NodeSummary& node) {
  std::string out;
  for (const auto& dir : node.directories) {
    const auto use =
        dir.used_percent
            ? fmt::format(R"(<span class="bar"><i style="width:{0}%"></i></span>{0}% )",
                          *dir.used_percent)
            : "";
    out +=
        fmt::format("<div>{}<code>{}</code>{}</div>", use, escaped(dir.path),
                    dir.disks.empty() ? "" : " <small>on " + escaped(join(dir.disks)) + "</small>");
  }
  return out;
}

}  // namespace

std::string matrix(const Report& report, std::span<const Kind> kinds) {
  return report.nodes.empty() ? "" : legend() + Matrix(report, kinds).draw();
}

std::string hosts(const Report& report) {
  if (report.nodes.empty()) return "";
  auto nodes = addresses_of(report.nodes);
  std::ranges::stable_sort(nodes, comes_before, &NodeSummary::node);
  std::string out =
      R"(<div class="wide"><table><thead><tr><th>Node</th><th>Host</th><th>Rack</th><th>Role</th><th>State</th>)"
      "<th>Directories, and how full their disks are</th></tr></thead>\n";
  for (const auto* node : nodes) {
    out += fmt::format(
        "<tr><td><b>{}</b></td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
        escaped(node->node), escaped(node->host), escaped(node->rack), escaped(node->role),
        node->running ? "running" : "not running", disks_of(*node));
  }
  out += "</table></div>";
  if (nodes.size() <= most_rows) return out;
  return fmt::format("<details><summary>All {} nodes</summary><div>{}</div></details>",
                     nodes.size(), out);
}

}  // namespace preflight::html
