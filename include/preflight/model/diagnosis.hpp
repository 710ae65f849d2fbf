#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "preflight/model/report.hpp"

namespace preflight {

/// One kind of trouble in a server's log, however often it was repeated.
struct Symptom {
  /// "disk full", "identity", "no quorum" and the like.
  std::string cause;
  bool storage = false;
  /// It ends by itself, as when a leader moves.
  bool transient = false;
  /// The rule that looks for this cause, if there is one.
  std::string rule;
  std::string advice;
  std::int64_t count = 0;
  /// The first time that it shows.
  std::string file;
  std::int64_t line = 0;
  std::string text;
  /// Nothing without a config, or where no rule can tell.
  std::optional<bool> still_there;
  std::vector<Finding> findings;
};

struct Diagnosis {
  std::int32_t schema = 1;
  std::int64_t lines = 0;
  bool storage_cause_found = false;
  /// Storage causes first, the system's own before the rest.
  std::vector<Symptom> symptoms;
};

}  // namespace preflight
