#include "preflight/base/text.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string describe(const Symptom& symptom, const Terminal& terminal) {
  auto out = painted(symptom.storage ? "STORAGE" : "NOT STORAGE",
                     symptom.storage ? Tint::red : Tint::dim, terminal) +
             " " + painted(symptom.cause, Tint::bold, terminal) +
             fmt::format("{}{}, {}\n", symptom.rule.empty() ? "" : " (" + symptom.rule + ")",
                         symptom.transient ? ", transient" : "", counted(symptom.count, "time"));
  out +=
      paragraph("  ", fmt::format("{}:{}: {}", symptom.file, symptom.line, symptom.text), terminal);
  if (symptom.still_there)
    out += paragraph(
        "  now:    ", *symptom.still_there ? "the cause is still there" : "the cause is gone",
        terminal);
  for (const auto& finding : symptom.findings) {
    out += paragraph("          ", finding.subject + ": " + finding.message, terminal) +
           paragraph("  remedy: ", finding.remedy, terminal);
  }
  if (!symptom.still_there) out += paragraph("  advice: ", symptom.advice, terminal);
  return out + "\n";
}

}  // namespace

std::string render_diagnosis(const Diagnosis& diagnosis, const Terminal& terminal) {
  std::string out;
  Strings causes;
  for (const auto& symptom : diagnosis.symptoms) {
    out += describe(symptom, terminal);
    if (symptom.storage && !has(causes, symptom.cause)) causes.push_back(symptom.cause);
  }
  return out + paragraph("",
                         fmt::format(
                             "{} in {}",
                             causes.empty() ? "no storage cause" : "storage cause: " + join(causes),
                             counted(diagnosis.lines, "line")),
                         terminal);
}

}  // namespace preflight
