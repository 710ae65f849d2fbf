#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "preflight/formats/stream.hpp"
#include "preflight/model/diagnosis.hpp"
#include "preflight/rules/rule.hpp"

namespace preflight {

/// Finds known errors in server logs of any size, in bounded memory.
class LogReader {
 public:
  LogReader();

  void read(const std::string& file, const Stream& text);
  /// With a gate's report on the node, it says of each symptom whether its cause is still there.
  [[nodiscard]] Diagnosis diagnosis(const std::optional<Report>& now = std::nullopt) const;

  struct Sign {
    /// Within one error, a sign of more weight explains one of less.
    enum class Weight : std::uint8_t { none, vague, of_a_rule, of_the_system };

    std::string_view text;
    Cause cause = Cause::config;
    Weight weight = Weight::none;
    /// Where there is no rule, or its remedy does not fit.
    std::string_view advice;
    const Rule* rule = nullptr;
  };

 private:
  void read_line(std::string_view line);
  void end_event();

  std::vector<Sign> signs_;
  std::vector<std::pair<const Sign*, Symptom>> found_;
  std::int64_t lines_ = 0;
  std::string file_;
  std::int64_t line_ = 0;
  bool quiet_event_ = false;
  bool after_heading_ = false;
  const Sign* best_ = nullptr;
  Symptom pending_;
};

}  // namespace preflight
