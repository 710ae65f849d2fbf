#include "preflight/gate/diagnose.hpp"

#include <cctype>
#include <utility>

#include "preflight/base/paths.hpp"
#include "preflight/config/secrets.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "recheck.hpp"
#include "signs.hpp"

namespace preflight {
namespace {

using Weight = Sign::Weight;

constexpr std::size_t longest_quote = 300;

enum class Heading : std::uint8_t { none, quiet, warning, error };

/// A journal or a container runtime may put its own prefix before the level.
Heading heading_of(std::string_view line) {
  constexpr std::size_t reach = 160;
  for (auto word : words(line.substr(0, reach))) {
    if (word.size() > 2 && word.front() == '[' && word.back() == ']')
      word = word.substr(1, word.size() - 2);
    if (word == "INFO" || word == "DEBUG" || word == "TRACE") return Heading::quiet;
    if (word == "WARN") return Heading::warning;
    if (word == "ERROR" || word == "FATAL") return Heading::error;
  }
  return Heading::none;
}

bool continues_a_trace(std::string_view line) {
  return std::ranges::any_of(
      name_list("\tat ", "  at ", "#011at ", "Caused by: ", "Suppressed: ", "... "),
      [&](auto mark) { return contains(line, mark); });
}

/// Such as the lines of a config dump. What a tool, the JVM or the kernel prints has no heading,
/// and belongs to none.
bool belongs_to_a_quiet_heading(std::string_view line) {
  return (contains(line, " = ") || continues_a_trace(line)) && !contains(line, "Exception") &&
         !contains(line, "Error");
}

/// Java writes an address as /10.0.0.1, which is no path.
std::vector<std::string_view> paths_in(std::string_view line) {
  constexpr std::string_view around = " \t\"'`()[]{}=,:;";
  std::vector<std::string_view> paths;
  for (auto at = line.find('/'); at < line.size(); at = line.find('/', at + 1)) {
    if (at > 0 && around.find(line[at - 1]) == std::string_view::npos) continue;
    auto path = line.substr(at, line.find_first_of(around, at) - at);
    at += path.size();
    if (path.ends_with('.')) path.remove_suffix(1);
    if (path.size() > 1 && std::isalpha(static_cast<unsigned char>(path[1])) != 0)
      paths.push_back(path);
  }
  return paths;
}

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

/// Drops the symptoms that only follow from another, and puts the deepest cause first.
void put_in_order(std::vector<Sighting>& found) {
  const auto is_offline = [](const Sighting& each) {
    return each.sign->cause == Cause::directory_offline;
  };
  if (std::ranges::any_of(
          found, [&](const Sighting& each) { return each.symptom.storage && !is_offline(each); }))
    std::erase_if(found, is_offline);
  if (std::ranges::any_of(found,
                          [](const Sighting& each) { return each.sign->text == over_the_limit; }))
    std::erase_if(found, [](const Sighting& each) { return follows_from_the_limit(*each.sign); });
  // A full or failing disk explains the corruption that is logged before it.
  std::ranges::stable_sort(found, std::greater(), [](const Sighting& each) {
    const auto cause = each.sign->cause;
    return std::tuple(
        is_storage(cause), weight_of(cause) == Weight::of_the_system,
        weight_of(cause) == Weight::of_the_system && cause != Cause::mapped_file_fault);
  });
}

}  // namespace

LogReader::LogReader(std::optional<NodeNow> now) : now_(std::move(now)), signs_(all_signs()) {
  std::ranges::copy_if(signs_, std::back_inserter(signs_of_quiet_lines_), shows_in_quiet_lines);
}

LogReader::Place LogReader::place_in(std::string_view line) const {
  if (!now_) return Place::unnamed;
  const auto paths = paths_in(line);
  for (const auto& dir : now_->facts.directories) {
    if (std::ranges::any_of(paths, [&](auto path) { return is_within(path, dir.path); }))
      return Place::in_a_directory;
  }
  return paths.empty() ? Place::unnamed : Place::elsewhere;
}

void LogReader::end_event() {
  const auto event = std::exchange(event_, {});
  const auto* sign = event.sign;
  if (std::exchange(is_an_error_, false) && sign == nullptr) ++other_errors_;
  if (sign == nullptr) return;
  auto known = std::ranges::find_if(found_, [&](const Sighting& each) {
    return each.sign->cause == sign->cause && each.sign->rule == sign->rule;
  });
  if (known == found_.end()) {
    const bool has_rule = sign->rule != nullptr;
    Symptom symptom{
        .cause = std::string(name_of(sign->cause)),
        .storage = is_storage(sign->cause),
        .rule = std::string(has_rule ? sign->rule->id : ""),
        .advice = std::string(sign->advice.empty() && has_rule ? sign->rule->remedy : sign->advice),
        .file = file_,
        .line = event.number,
        .text = quote_without_secrets(event.text, sign->text).substr(0, longest_quote)};
    known = found_.insert(found_.end(), {sign, std::move(symptom), sign->blind_spot});
  }
  ++known->symptom.count;
  // A line that names the fault settles what a hint left open. Any other doubt stays.
  if (sign->weight > known->sign->weight ||
      (known->blind_spot.empty() && sign->weight == known->sign->weight))
    known->blind_spot = sign->blind_spot;
  known->sign = sign->weight > known->sign->weight ? sign : known->sign;
  // The heading may name a log directory, and the exception under it another file.
  const auto own = place_in(event.text);
  const auto place = own == Place::unnamed ? event.place : own;
  known->in_a_directory = known->in_a_directory || place == Place::in_a_directory;
  known->elsewhere = known->elsewhere || place == Place::elsewhere;
}

/// On one line, the sign of most weight counts, and among equals the longer text says more.
const Sign* LogReader::best_sign_in(std::string_view line, bool quiet) const {
  const auto rank = [](const Sign& sign) { return std::pair(sign.weight, sign.text.size()); };
  const Sign* best = nullptr;
  for (const auto& sign : quiet ? signs_of_quiet_lines_ : signs_) {
    if ((best != nullptr && rank(sign) <= rank(*best)) || !shows(line, sign)) continue;
    const bool is_of_zeros =
        sign.cause == Cause::crash_recovery && sign.weight == Weight::of_the_system;
    // Zeros are harmless only where recovery meets them.
    if (!is_of_zeros || contains(line, "WARN") ||
        (event_.sign != nullptr && is_a_cut_by_recovery(*event_.sign)))
      best = &sign;
  }
  return best;
}

void LogReader::read_line(std::int64_t number, std::string_view line) {
  ++lines_;
  const auto heading = heading_of(line);
  if (heading != Heading::none || (!after_heading_ && !continues_a_trace(line))) end_event();
  if (heading != Heading::none) quiet_event_ = heading == Heading::quiet;
  if (heading == Heading::error) is_an_error_ = true;
  if (line.empty()) quiet_event_ = false;
  after_heading_ = heading != Heading::none;
  const bool quiet = quiet_event_ && (after_heading_ || belongs_to_a_quiet_heading(line));
  if (!quiet) event_.place = std::max(event_.place, place_in(line));
  const auto* sign = best_sign_in(line, quiet);
  // Among equals the later wins, since each "Caused by" goes deeper.
  if (sign != nullptr && (event_.sign == nullptr || sign->weight >= event_.sign->weight))
    event_ = {sign, number, std::string(trim(line)), event_.place};
}

LogFault LogReader::read(const std::string& file, const Stream& bytes) {
  file_ = file;
  quiet_event_ = false;
  after_heading_ = false;
  const auto fault = read_server_log(
      bytes, [&](std::int64_t number, std::string_view line) { read_line(number, line); });
  end_event();
  return fault;
}

Diagnosis LogReader::diagnosis() const {
  // A leader that moves this often is not settling.
  constexpr std::int64_t most_transient = 1000;
  auto found = found_;
  put_in_order(found);
  if (now_) recheck(found, *now_);
  Diagnosis result{.lines = lines_, .other_errors = other_errors_};
  for (auto& each : found) {
    auto& symptom = each.symptom;
    symptom.transient =
        each.sign->cause == Cause::crash_recovery ||
        (each.sign->cause == Cause::lost_leadership && symptom.count <= most_transient);
    result.storage_cause_found = result.storage_cause_found || symptom.storage;
    result.symptoms.push_back(std::move(symptom));
  }
  return result;
}

}  // namespace preflight
