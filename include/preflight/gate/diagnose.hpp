#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "preflight/formats/server_log.hpp"
#include "preflight/model/diagnosis.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {

/// A line that `diagnose` knows.
struct Sign {
  /// Within one error, a sign of more weight explains one of less.
  enum class Weight : std::uint8_t { none, vague, of_a_rule, of_the_system };

  std::string_view text;
  Cause cause = Cause::config;
  Weight weight = Weight::none;
  /// Where there is no rule, or its remedy does not fit.
  std::string_view advice;
  const Rule* rule = nullptr;
  /// Why the cause may be there although the rule passes. Empty where the rule would see it.
  std::string_view blind_spot;
};

/// A symptom, and what decides whether a rule can tell that its cause is gone.
struct Sighting {
  const Sign* sign = nullptr;
  Symptom symptom;
  std::string_view blind_spot;
  /// Some error named a path in one of the node's directories.
  bool in_a_directory = false;
  /// Some error named only other paths.
  bool elsewhere = false;
};

/// The node as it is now, and the gate to ask about it.
struct NodeNow {
  Request request;
  Facts facts;
};

/// Finds known errors in server logs of any size, in bounded memory.
class LogReader {
 public:
  /// With a node, it says of each symptom whether its cause is still there.
  explicit LogReader(std::optional<NodeNow> now = std::nullopt);

  [[nodiscard]] LogFault read(const std::string& file, const Stream& bytes);
  [[nodiscard]] Diagnosis diagnosis() const;

 private:
  enum class Place : std::uint8_t { unnamed, elsewhere, in_a_directory };

  /// A heading, and the stack trace under it.
  struct Event {
    const Sign* sign = nullptr;
    /// Of the line that has the sign.
    std::int64_t number = 0;
    std::string text;
    /// The best that any of its lines names.
    Place place = Place::unnamed;
  };

  void read_line(std::int64_t number, std::string_view line);
  [[nodiscard]] const Sign* best_sign_in(std::string_view line, bool quiet) const;
  [[nodiscard]] Place place_in(std::string_view line) const;
  void end_event();

  std::optional<NodeNow> now_;
  std::vector<Sign> signs_;
  std::vector<Sign> signs_of_quiet_lines_;
  std::vector<Sighting> found_;
  std::int64_t lines_ = 0;
  std::int64_t other_errors_ = 0;
  bool is_an_error_ = false;
  std::string file_;
  bool quiet_event_ = false;
  bool after_heading_ = false;
  Event event_;
};

}  // namespace preflight
