#include "preflight/base/text.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_examples = 3;

std::string present_state(const Symptom& symptom) {
  if (!symptom.still_there)
    return "It is not known whether the cause is still there. " + symptom.why_unknown;
  if (*symptom.still_there) return "The cause is still there.";
  return fmt::format("The cause is gone. The rule {} examined this node and passed.", symptom.rule);
}

std::string describe(const Finding& finding, const Terminal& terminal) {
  auto out = paragraph("          ",
                       fmt::format("{}: {} ({}{})", finding.subject, finding.message, finding.rule,
                                   finding.waived ? ", waived" : ""),
                       terminal) +
             paragraph("  remedy: ", finding.remedy, terminal);
  // A command must stay on one line, so that it can be pasted.
  return finding.command.empty() ? out : out + paragraph("  run:    ", finding.command, {});
}

std::string describe(const Symptom& symptom, const Terminal& terminal) {
  auto out = painted(symptom.storage ? "STORAGE CAUSE:" : "OTHER CAUSE:",
                     symptom.storage ? Tint::red : Tint::dim, terminal) +
             " " + painted(symptom.cause, Tint::bold, terminal) +
             fmt::format("{}{}, {}\n", symptom.rule.empty() ? "" : " (" + symptom.rule + ")",
                         symptom.transient ? ", transient" : "", counted(symptom.count, "time"));
  out +=
      paragraph("  ", fmt::format("{}:{}: {}", symptom.file, symptom.line, symptom.text), terminal);
  if (symptom.still_there || (!symptom.why_unknown.empty() && !symptom.transient))
    out += paragraph("  now:    ", present_state(symptom), terminal);
  const auto shown = std::min(symptom.findings.size(), most_examples);
  for (const auto& finding : std::span(symptom.findings).first(shown))
    out += describe(finding, terminal);
  if (shown < symptom.findings.size())
    out += paragraph("          ",
                     fmt::format("There are {} findings in all. The option -o json lists them.",
                                 symptom.findings.size()),
                     terminal);
  if (!symptom.still_there) out += paragraph("  advice: ", symptom.advice, terminal);
  return out + "\n";
}

/// One block for each reason, since a folder may hold hundreds of rotated files.
std::string describe(std::span<const UnreadLog> logs, const std::string& title,
                     const Terminal& terminal) {
  std::string out;
  Strings reasons;
  for (const auto& first : logs) {
    if (has(reasons, first.reason)) continue;
    reasons.push_back(first.reason);
    Strings files;
    for (const auto& log : logs) {
      if (log.reason == first.reason) files.push_back(log.file);
    }
    const auto more = files.size() - std::min(files.size(), most_examples);
    files.resize(files.size() - more);
    out += title +
           paragraph(" ", join(files) + (more == 0 ? "" : fmt::format(" and {} more", more)), {}) +
           paragraph("  ", first.reason, terminal);
    if (!first.remedy.empty()) out += paragraph("  remedy: ", first.remedy, {});
  }
  return out.empty() ? out : out + "\n";
}

std::string last_line(const Diagnosis& diagnosis) {
  Strings causes;
  for (const auto& symptom : diagnosis.symptoms) {
    if (symptom.storage && !has(causes, symptom.cause)) causes.push_back(symptom.cause);
  }
  auto read = counted(diagnosis.lines, "line");
  if (diagnosis.files.size() > 1) read += " of " + counted(std::ssize(diagnosis.files), "file");
  const auto missed = counted(std::ssize(diagnosis.unread), "input") + " could not be read in full";
  if (!causes.empty())
    return fmt::format("storage cause: {} in {}{}", join(causes), read,
                       diagnosis.unread.empty() ? "" : "; " + missed);
  if (diagnosis.unread.empty()) return "no storage cause in " + read;
  return fmt::format("incomplete: {}, so a storage cause is not ruled out (read {})", missed, read);
}

}  // namespace

std::string render_diagnosis(const Diagnosis& diagnosis, const Terminal& terminal) {
  auto out = describe(diagnosis.passed_over, painted("PASSED OVER", Tint::dim, terminal), terminal);
  for (const auto& symptom : diagnosis.symptoms) out += describe(symptom, terminal);
  if (diagnosis.other_errors > 0) {
    out +=
        paragraph(
            "",
            fmt::format(
                "The logs also have {} that this program does not know. Search them for ERROR and FATAL.",
                counted(diagnosis.other_errors, "error")),
            terminal) +
        "\n";
  }
  return out + describe(diagnosis.unread, painted("NOT READ", Tint::yellow, terminal), terminal) +
         paragraph("", last_line(diagnosis), terminal);
}

}  // namespace preflight
