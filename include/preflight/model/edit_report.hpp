#pragma once

#include <string>
#include <vector>

#include "preflight/model/report.hpp"

namespace preflight {

struct MetaChange {
  std::string path;
  /// The keys that Kafka reads; empty where there is no file yet.
  std::string before;
  std::string after;
  /// Of the whole file as it was judged, and where its copy goes.
  std::string before_sha256;
  std::string backup;
};

/// The result of `meta init` or `meta convert`.
struct EditReport {
  std::int32_t schema = 1;
  std::string command;
  Verdict verdict = Verdict::go;
  /// Files were written. A plan without --apply has `changes` and is not `changed`.
  bool changed = false;
  std::vector<MetaChange> changes;
  std::vector<NodeSummary> nodes;
  std::vector<Finding> findings;
  std::vector<std::string> passed;
  std::vector<NotExamined> not_examined;
};

}  // namespace preflight
