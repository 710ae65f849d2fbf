#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "preflight/model/report.hpp"
#include "preflight/rules/cause.hpp"
#include "preflight/rules/when.hpp"
#include "preflight/view/coverage.hpp"

namespace preflight {

/// What a rule found. With no findings it passed, unless it says otherwise.
struct Outcome {
  bool applies = true;
  /// What it needs only in this case. If that is missing, the rule is not examined.
  std::optional<Need> also_needs;
  std::vector<Finding> findings;

  /// The finding gets the rule's remedy unless the caller sets another.
  Finding& add(Level level, std::string subject, std::string message);
  Finding& refuse(std::string subject, std::string message);
  Finding& warn(std::string subject, std::string message);
  Finding& unknown(std::string subject, std::string message);
  /// One finding for a whole tally, named after its first example, whose detail it appends.
  Finding& add(Level level, const Tally& tally, std::string_view sentences);
};

[[nodiscard]] inline Outcome not_applicable() { return {.applies = false}; }
[[nodiscard]] inline Outcome resting_on(Need need) { return {.also_needs = need}; }
[[nodiscard]] constexpr Level refuse_if(bool fatal) { return fatal ? Level::refuse : Level::warn; }

[[nodiscard]] inline bool has_baselines(const Context& c) { return c.cluster.has_baselines(); }

inline constexpr Set<NodeKind> kafka_nodes{NodeKind::kafka};
inline constexpr Set<NodeKind> zookeeper_nodes{NodeKind::zookeeper};
inline constexpr Set<NodeKind> server_nodes{NodeKind::kafka, NodeKind::zookeeper};
inline constexpr Set<NodeKind> every_node{NodeKind::kafka, NodeKind::zookeeper,
                                          NodeKind::directories};

/// What shows the phase of a migration, and the cluster's brokers and voters.
inline constexpr Probes cluster_state{Probe::config, Probe::metadata, Probe::database};

/// A line of a server's log that only suggests a rule's fault.
struct Hint {
  const char* text = "";
  Cause cause = Cause::config;
};

/// A rule's one definition. The gates, `explain`, `diagnose` and the manual all come from it.
/// Define it as a constexpr variable: that is what keeps its lists alive.
struct Rule {
  /// family.bad-condition; permanent.
  std::string_view id;
  bool (*when)(const Operation&) = before_a_start;
  Set<NodeKind> nodes = kafka_nodes;
  /// Asked before `needs`, so that nothing is missed on behalf of a rule that does not apply.
  bool (*applies)(const Context&) = nullptr;
  /// Empty only for a rule about the call or the facts themselves.
  std::initializer_list<Need> needs;
  /// It runs without these probes, but passes only if they completed wherever they belong: on the
  /// node, and in its baseline if it needs one.
  Probes draws_on;
  /// The same, of every node that is known.
  Probes draws_on_peers;
  /// A rule has one of these two.
  Outcome (*check)(const Context&) = nullptr;
  /// Whether this damage is the rule's to report. Any damage is exactly one rule's.
  bool (*reports)(const Damage&) = nullptr;
  /// These four are whole sentences; the summary is one.
  std::string_view summary;
  std::string_view why;
  /// One concrete case: what an operator did, and what happened.
  std::string_view example;
  std::string_view remedy;
  /// The ticket or class of Kafka or ZooKeeper that the rule follows, or else the part of Linux.
  std::string_view source;
  Cause cause = Cause::config;
  /// What the server logs when this happens.
  std::initializer_list<const char*> log_lines;
  std::initializer_list<Hint> hints;
  /// Rules whose findings in the same directory are mere consequences of this rule's.
  /// An entry that ends in a dot stands for a family.
  std::initializer_list<const char*> supersedes;
  /// No choice of families or levels leaves it out: only a waiver accepts its findings.
  bool always = false;
  /// No choice of families leaves it out, since it says why the others could not look.
  bool in_every_family = false;
  bool waivable = true;
  /// It looks at all nodes at once, so it runs once, and only where there are peers.
  bool across_nodes = false;
  /// It runs once, after all others.
  bool reviews_waivers = false;

  [[nodiscard]] std::string_view family() const { return cut(id, '.').first; }
  [[nodiscard]] bool explains(std::string_view other_id) const;
};

using Rules = std::vector<Rule>;

/// What came of a rule on one node.
struct Examination {
  bool applies = true;
  /// With one, the rule has not passed.
  std::optional<Gap> gap;
  std::vector<Finding> findings;
};

/// Runs the rule on as much as the facts cover. No policy is applied.
[[nodiscard]] Examination examine(const Rule& rule, const Context& context);

}  // namespace preflight
