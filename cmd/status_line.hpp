#pragma once

#include <string_view>

namespace preflight {

/// One line on stderr, where that is a terminal. It wipes itself.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine(StatusLine&&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  StatusLine& operator=(StatusLine&&) = delete;
  ~StatusLine();

  void show(std::string_view text);

 private:
  bool is_shown_ = false;
};

}  // namespace preflight
