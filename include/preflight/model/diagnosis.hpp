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
  /// Why no rule can tell, where a config was given.
  std::string why_unknown;
};

/// A file or folder that was not read, or not all of it.
struct UnreadLog {
  std::string file;
  std::string reason;
  /// Empty where nothing needs to be done.
  std::string remedy;
};

struct Diagnosis {
  std::int32_t schema = 1;
  std::int64_t lines = 0;
  bool storage_cause_found = false;
  /// Storage causes first, the system's own before the rest.
  std::vector<Symptom> symptoms;
  /// Those that had lines, in the order in which they were read.
  std::vector<std::string> files;
  /// With any of these, a storage cause may have been missed.
  std::vector<UnreadLog> unread;
  /// What a folder holds beside the server's logs.
  std::vector<UnreadLog> passed_over;
  /// ERROR and FATAL entries in which nothing was recognised.
  std::int64_t other_errors = 0;
};

}  // namespace preflight
