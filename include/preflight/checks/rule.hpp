#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/checks/context.hpp"
#include "preflight/model/report.hpp"

namespace preflight {

/// What a rule found. With no findings it passed, unless it says otherwise.
struct Outcome {
  bool applies = true;
  /// Why the rule could not be judged.
  std::string not_examined;
  std::vector<Finding> findings;

  /// The finding gets the rule's remedy unless the caller sets another.
  Finding& add(Level level, std::string subject, std::string message);
  Finding& refuse(std::string subject, std::string message);
  Finding& warn(std::string subject, std::string message);
  Finding& unknown(std::string subject, std::string message);
  /// One finding for a whole tally, named after its first example.
  Finding& add(Level level, const Tally& tally, std::string_view consequence);
};

[[nodiscard]] inline Outcome not_applicable() { return {.applies = false}; }
[[nodiscard]] inline Outcome not_examined(std::string reason) {
  return {.not_examined = std::move(reason)};
}
[[nodiscard]] constexpr Level refuse_if(bool fatal) { return fatal ? Level::refuse : Level::warn; }

template <class Enum>
class Set {
 public:
  constexpr Set(std::initializer_list<Enum> members) {
    for (const Enum member : members) bits_ |= 1U << static_cast<unsigned>(member);
  }
  [[nodiscard]] constexpr bool contains(Enum member) const {
    return (bits_ >> static_cast<unsigned>(member) & 1U) != 0;
  }

 private:
  unsigned bits_ = 0;
};

inline constexpr Set<Gate> every_gate{Gate::format,  Gate::start,    Gate::stop,    Gate::restart,
                                      Gate::migrate, Gate::rollback, Gate::finalize};
/// The gates whose operation ends in a start of the server.
inline constexpr Set<Gate> before_a_start{Gate::format,  Gate::start,    Gate::restart,
                                          Gate::migrate, Gate::rollback, Gate::finalize};
inline constexpr Set<Gate> before_a_start_without_format{Gate::start, Gate::restart, Gate::migrate,
                                                         Gate::rollback, Gate::finalize};
inline constexpr Set<NodeKind> kafka_nodes{NodeKind::kafka};
inline constexpr Set<NodeKind> server_nodes{NodeKind::kafka, NodeKind::zookeeper};
inline constexpr Set<NodeKind> every_node{NodeKind::kafka, NodeKind::zookeeper,
                                          NodeKind::directories};

/// A rule's one definition. The gates, `explain`, `diagnose` and the manual all come from it.
struct Rule {
  /// family.bad-condition; permanent.
  std::string_view id;
  /// A rule has one of these two; the one that the gate raises itself has neither.
  Outcome (*check)(const Context&) = nullptr;
  /// Whether this damage is the rule's to report. Any damage is exactly one rule's.
  bool (*reports)(const Damage&) = nullptr;
  Set<Gate> gates = before_a_start;
  Set<NodeKind> nodes = kafka_nodes;
  std::string_view summary;
  std::string_view why;
  std::string_view remedy;
  /// What the server logs when this happens.
  std::vector<std::string_view> log_lines;
  /// Rules whose findings in the same directory are mere consequences of this rule's.
  /// An entry that ends in a dot stands for a family.
  std::vector<std::string_view> supersedes;
  /// No choice of families or levels leaves it out: only a waiver accepts its findings.
  bool always = false;
  bool waivable = true;
  /// It looks at all nodes at once, so it runs once, and only where there are peers.
  bool across_nodes = false;

  [[nodiscard]] std::string_view family() const { return cut(id, '.').first; }
};

inline constexpr std::string_view unused_waiver_rule = "policy.unused-waiver";

using Rules = std::vector<Rule>;

/// Every rule, family by family.
[[nodiscard]] const Rules& all_rules();
/// Throws UsageError, with a suggestion, for an id that does not exist.
[[nodiscard]] const Rule& rule_named(std::string_view id);

[[nodiscard]] RulePage page_of(const Rule& rule);

}  // namespace preflight
