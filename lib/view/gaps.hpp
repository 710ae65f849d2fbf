// The two halves of coverage: the node's needs, and its directories'.
#pragma once

#include "preflight/view/coverage.hpp"

namespace preflight {

/// What a need is about.
struct Topic {
  std::string_view missing;
  bool matters = true;
  bool routine = false;

  [[nodiscard]] Gap gap(GapKind kind, std::string reason, std::string option = {}) const {
    return {.reason = std::move(reason),
            .kind = kind,
            .missing = std::string(missing),
            .option = std::move(option),
            .matters = matters,
            .routine = routine};
  }
  [[nodiscard]] Gap needs(std::string_view what, const std::string& option) const {
    return gap(GapKind::not_asked, fmt::format("needs {} ({})", what, option), option);
  }
};

[[nodiscard]] inline std::optional<Gap> unless(bool met, Gap gap) {
  return met ? std::nullopt : std::optional(std::move(gap));
}

/// For a probe that did not run on the node, or on the directory at `subject`.
[[nodiscard]] Gap unprobed(const Topic& topic, const Facts& facts, const IoFaults& faults,
                           std::string_view subject = {});

/// REQUIRES: it is a probe of the node, not of its directories.
[[nodiscard]] std::optional<Gap> gap_in_probe(const Facts& facts, Probe probe);

/// For the needs of the rules about releases. REQUIRES: it is one of those.
[[nodiscard]] std::optional<Gap> gap_about_releases(const Context& c, Need need);

struct DirNeed {
  Need need = Need::presence;
  Probe probe = Probe::presence;
  Topic topic;
  bool (*concerns)(const Node&, const Dir&) = nullptr;
  /// The question to the devices that must have been answered, if any.
  Answer DeviceFacts::* answer = nullptr;
};

/// Null for a need of the node.
[[nodiscard]] const DirNeed* dir_need(Need need);
/// The widest need that the probe serves. Null for a probe of the node.
[[nodiscard]] const DirNeed* dir_need(Probe probe);
/// Works out `Node::lacking`.
[[nodiscard]] Probes probes_lacking_on(const Node& node);
[[nodiscard]] inline bool lacks(const Node& node, Probe probe) {
  return node.lacking.contains(probe);
}
/// Whether the directory has facts of that kind, though perhaps not all.
[[nodiscard]] bool has_facts_for(const DirNeed& need, const DirFacts& dir);
[[nodiscard]] std::optional<Gap> gap_in_dir(const DirNeed& need, const Facts& facts,
                                            const DirFacts& dir);

}  // namespace preflight
