#pragma once

#include <cstdint>

namespace preflight {

/// One line on stderr, where that is a terminal. It appears after a moment, and wipes itself.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar(ProgressBar&&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ProgressBar& operator=(ProgressBar&&) = delete;
  ~ProgressBar();

  void show(std::int64_t done, std::int64_t total);

 private:
  std::int64_t began_ms_;
  std::int64_t drawn_at_ms_;
  bool on_terminal_;
};

}  // namespace preflight
