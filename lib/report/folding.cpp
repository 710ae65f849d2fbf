#include "folding.hpp"

#include "markup.hpp"

namespace preflight {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view how_to_see_all = "Add --all-findings to see them.";

/// The topic of a partition, or of a file in one; else the subject's own name.
std::string_view topic_in(std::string_view subject) {
  std::string_view topic = subject;
  for (const auto part : split(subject, '/')) {
    const auto dash = part.find_last_not_of(digits);
    if (dash != std::string_view::npos && dash + 1 < part.size() && part[dash] == '-')
      topic = part.substr(0, dash);
  }
  return topic;
}

/// The remedy without the words that say where to apply it.
std::string wording_of_remedy(const Finding& finding) {
  const auto topic = topic_in(finding.subject);
  std::string wording;
  for (const auto word : words(finding.remedy)) {
    const auto bare = word.substr(0, word.find_last_not_of(".,:;`)") + 1);
    if (bare != topic && !contains(word, "/") &&
        word.find_first_of(digits) == std::string_view::npos)
      wording.append(word).append(" ");
  }
  return wording;
}

auto key_of_kind(const Finding* finding) {
  return std::tuple(finding->rule, finding->level, finding->waived, finding->irreversible,
                    finding->retryable, finding->command.empty(),
                    finding->waived ? finding->waiver_reason : wording_of_remedy(*finding));
}

auto key_of_instance(const Finding* finding) {
  return std::tie(finding->subject, finding->also, finding->message, finding->remedy,
                  finding->command);
}

Kind kind_from(std::vector<const Finding*> findings) {
  Kind kind{.findings = std::move(findings)};
  kind.nodes = nodes_of(kind.findings);
  for (const auto& same : grouped_by(kind.findings, key_of_instance))
    kind.instances.push_back({same.front(), nodes_of(same), std::ssize(same)});
  const auto is_shared = [&](std::string Finding::* text) {
    return std::ranges::all_of(
        kind.findings, [&](const Finding* each) { return each->*text == kind.first().*text; });
  };
  kind.shares_message = is_shared(&Finding::message);
  // A waived finding is told with the waiver's reason, and with neither remedy nor command.
  kind.shares_remedy = kind.first().waived || is_shared(&Finding::remedy);
  kind.shares_command = kind.first().waived || kind.first().command.empty() ||
                        (kind.shares_remedy && is_shared(&Finding::command));
  return kind;
}

}  // namespace

std::vector<Kind> kinds_of(std::span<const Finding> findings, bool apart) {
  std::vector<Kind> kinds;
  if (apart) {
    for (const auto& finding : findings) kinds.push_back(kind_from({&finding}));
  } else {
    for (auto& alike : grouped_by(addresses_of(findings), key_of_kind))
      kinds.push_back(kind_from(std::move(alike)));
  }
  return kinds;
}

Strings subject_lines(const Finding& finding, bool all) {
  auto subjects = subjects_of(finding);
  const auto shown = examples_of(subjects, all).size();
  if (const auto rest = subjects.size() - shown; rest > 0) {
    subjects.resize(shown);
    subjects.push_back(fmt::format("... and {} more. {}", rest, how_to_see_all));
  }
  return subjects;
}

std::string rest_of(const Kind& kind) {
  auto rest = std::ssize(kind.findings);
  for (const auto& instance : examples_of(kind.instances, false)) rest -= instance.count;
  if (rest == 0) return "";
  Strings own;
  if (!kind.shares_remedy) own.emplace_back("remedies");
  if (!kind.shares_command) own.emplace_back("commands");
  return fmt::format("... and {} more{}{}. {}", rest, own.empty() ? "" : ", with their own ",
                     join(own, " and "), how_to_see_all);
}

std::string marks_of(const Finding& finding) {
  return fmt::format("{}{}", finding.irreversible ? " (irreversible)" : "",
                     finding.retryable ? " (may pass by waiting)" : "");
}

}  // namespace preflight
