#pragma once

#include <cstdint>

#include "status_line.hpp"

namespace preflight {

/// It appears after a moment.
class ProgressBar {
 public:
  ProgressBar();

  void show(std::int64_t done, std::int64_t total);

 private:
  std::int64_t began_ms_;
  std::int64_t drawn_at_ms_;
  StatusLine line_;
};

}  // namespace preflight
