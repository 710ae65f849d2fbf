#include "preflight/gate/diagnose.hpp"

#include <utility>

#include "preflight/config/secrets.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "preflight/gate/catalogue.hpp"
#include "signs.hpp"

namespace preflight {
namespace {

using Sign = LogReader::Sign;
using Weight = Sign::Weight;

constexpr std::size_t longest_line = 8192;
constexpr std::size_t longest_quote = 300;

enum class Heading : std::uint8_t { none, quiet, loud };

/// A journal or a container runtime may put its own prefix before the level.
Heading heading_of(std::string_view line) {
  constexpr std::size_t reach = 160;
  for (auto word : words(line.substr(0, reach))) {
    if (word.size() > 2 && word.front() == '[' && word.back() == ']')
      word = word.substr(1, word.size() - 2);
    if (word == "INFO" || word == "DEBUG" || word == "TRACE") return Heading::quiet;
    if (word == "WARN" || word == "ERROR" || word == "FATAL") return Heading::loud;
  }
  return Heading::none;
}

bool continues_a_trace(std::string_view line) {
  return std::ranges::any_of(
      name_list("\tat ", "  at ", "#011at ", "Caused by: ", "Suppressed: ", "... "),
      [&](auto mark) { return contains(line, mark); });
}

/// The few things of note that the servers log as mere information.
bool shows_in_quiet_lines(const Sign& sign) {
  return sign.cause == Cause::blocked_command || sign.text == "INCONSISTENT_CLUSTER_ID" ||
         sign.text == "as part of log recovery";
}

constexpr std::string_view over_the_limit = "Unreasonable length = ";

/// ZooKeeper says the same of a record above its limit and of a damaged length, which is mostly
/// negative or huge.
bool shows(std::string_view line, const Sign& sign) {
  const auto at = line.find(sign.text);
  if (at == std::string_view::npos || sign.text != over_the_limit)
    return at != std::string_view::npos;
  const auto rest = line.substr(at + sign.text.size());
  const auto length = parse_integer(rest.substr(0, rest.find_first_not_of("0123456789")));
  return length && *length <= longest_zookeeper_record;
}

/// What ZooKeeper goes on to say when its limit has made it skip every snapshot.
bool follows_from_the_limit(const Sign& sign) {
  return sign.text.starts_with("Not able to find valid snapshots") ||
         sign.text == "Unable to load database on disk";
}

bool is_a_cut_by_recovery(const Sign* sign) {
  return sign != nullptr && sign->rule != nullptr && sign->rule->reports != nullptr &&
         sign->rule->reports({.store = Store::data_log, .effect = Effect::drops_records});
}

bool is_storage(Cause cause) {
  constexpr Set<Cause> others{Cause::config, Cause::invalid_config, Cause::crash_recovery,
                              Cause::lost_leadership, Cause::no_quorum};
  return !others.contains(cause);
}

bool could_show_as(Cause found, Cause logged) {
  if (logged == Cause::mapped_file_fault)
    return found == Cause::disk_full || found == Cause::io_error;
  return logged == Cause::directory_offline || name_of(found) == name_of(logged);
}

void look_for_cause(const Sign& sign, const Report& now, Symptom& symptom) {
  if (sign.rule == nullptr) return;
  // A damaged length can be small too.
  const auto logged = sign.text == over_the_limit ? Cause::corruption : sign.cause;
  std::ranges::copy_if(now.findings, std::back_inserter(symptom.findings),
                       [&](const Finding& finding) {
                         return finding.rule == symptom.rule ||
                                (finding.level == Level::refuse &&
                                 could_show_as(rule_named(finding.rule).cause, logged));
                       });
  // Free space does not clear a disk that may have failed under a mapped file.
  const bool is_gone = has(now.passed, symptom.rule) && sign.cause != Cause::mapped_file_fault;
  if (!symptom.findings.empty() || is_gone) symptom.still_there = !symptom.findings.empty();
}

}  // namespace

LogReader::LogReader() : signs_(all_signs()) {}

void LogReader::end_event() {
  const auto* sign = std::exchange(best_, nullptr);
  if (sign == nullptr) return;
  auto known = std::ranges::find_if(found_, [&](const auto& each) {
    return each.first->cause == sign->cause && each.first->rule == sign->rule;
  });
  if (known == found_.end()) {
    pending_.cause = name_of(sign->cause);
    pending_.storage = is_storage(sign->cause);
    pending_.rule = sign->rule != nullptr ? sign->rule->id : "";
    pending_.advice =
        sign->advice.empty() && sign->rule != nullptr ? sign->rule->remedy : sign->advice;
    pending_.text = quote_without_secrets(pending_.text, sign->text).substr(0, longest_quote);
    known = found_.emplace(found_.end(), sign, pending_);
  }
  ++known->second.count;
}

void LogReader::read_line(std::string_view line) {
  ++line_;
  const auto heading = heading_of(line);
  if (heading != Heading::none || (!after_heading_ && !continues_a_trace(line))) end_event();
  if (heading != Heading::none) quiet_event_ = heading == Heading::quiet;
  if (line.empty()) quiet_event_ = false;
  after_heading_ = heading != Heading::none;
  // The lines of a config dump follow a quiet heading; an exception that a tool prints follows
  // none.
  const bool quiet =
      heading == Heading::quiet || (heading == Heading::none && quiet_event_ &&
                                    !contains(line, "Exception") && !contains(line, "Error"));
  for (const auto& sign : signs_) {
    // Among equals the later wins, since each "Caused by" goes deeper.
    if ((quiet && !shows_in_quiet_lines(sign)) ||
        (best_ != nullptr && sign.weight < best_->weight) || !shows(line, sign))
      continue;
    // Zeros are harmless only where recovery meets them.
    const bool in_recovery = contains(line, "WARN") || is_a_cut_by_recovery(best_);
    if (sign.cause == Cause::crash_recovery && sign.weight == Weight::of_the_system && !in_recovery)
      continue;
    // On one line, the longer text says more.
    if (best_ != nullptr && pending_.line == line_ && sign.weight == best_->weight &&
        sign.text.size() <= best_->text.size())
      continue;
    best_ = &sign;
    pending_ = {.file = file_, .line = line_, .text = std::string(trim(line))};
  }
}

void LogReader::read(const std::string& file, const Stream& text) {
  file_ = file;
  line_ = 0;
  quiet_event_ = false;
  std::string begun;
  for (auto piece = text(); !piece.empty(); piece = text()) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      begun += piece.substr(0, std::min(end, longest_line - begun.size()));
      read_line(begun);
      begun.clear();
      piece.remove_prefix(end + 1);
    }
    begun += piece.substr(0, longest_line - begun.size());
  }
  if (!begun.empty()) read_line(begun);
  end_event();
  lines_ += line_;
}

Diagnosis LogReader::diagnosis(const std::optional<Report>& now) const {
  // A leader that moves this often is not settling.
  constexpr std::int64_t most_transient = 1000;
  auto found = found_;
  const auto is_offline = [](const auto& each) {
    return each.first->cause == Cause::directory_offline;
  };
  if (std::ranges::any_of(
          found, [&](const auto& each) { return each.second.storage && !is_offline(each); }))
    std::erase_if(found, is_offline);
  if (std::ranges::any_of(found,
                          [](const auto& each) { return each.first->text == over_the_limit; }))
    std::erase_if(found, [](const auto& each) { return follows_from_the_limit(*each.first); });
  // A full or failing disk explains the corruption that is logged before it.
  std::ranges::stable_sort(found, std::greater(), [](const auto& each) {
    const auto cause = each.first->cause;
    return std::tuple(
        is_storage(cause), weight_of(cause) == Weight::of_the_system,
        weight_of(cause) == Weight::of_the_system && cause != Cause::mapped_file_fault);
  });
  Diagnosis result{.lines = lines_};
  for (auto& [sign, symptom] : found) {
    symptom.transient = sign->cause == Cause::crash_recovery ||
                        (sign->cause == Cause::lost_leadership && symptom.count <= most_transient);
    if (now) look_for_cause(*sign, *now, symptom);
    result.storage_cause_found = result.storage_cause_found || symptom.storage;
    result.symptoms.push_back(std::move(symptom));
  }
  return result;
}

}  // namespace preflight
