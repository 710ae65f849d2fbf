#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "preflight/formats/stream.hpp"
#include "preflight/model/diagnosis.hpp"

namespace preflight {

/// Finds known errors in server logs of any size, in bounded memory.
class LogReader {
 public:
  LogReader();

  void read(const std::string& file, const Stream& text);
  [[nodiscard]] Diagnosis diagnosis() const;

  struct Sign {
    std::string_view text;
    std::string_view cause;
    std::string_view rule;
    /// Within one error, a sign of more weight explains one of less.
    int weight = 0;
    bool storage = true;
    bool transient = false;
    std::string_view advice;
  };

 private:
  void read_line(std::string_view line);
  void end_event();

  std::vector<Sign> signs_;
  Diagnosis found_;
  std::string file_;
  std::int64_t line_ = 0;
  bool quiet_event_ = false;
  bool after_heading_ = false;
  const Sign* best_ = nullptr;
  Symptom pending_;
};

/// Says of each symptom whether a gate's report on the node still shows its cause.
void check_symptoms(Diagnosis& diagnosis, const Report& report);

}  // namespace preflight
