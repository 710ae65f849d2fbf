#include "status_line.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

StatusLine::~StatusLine() {
  if (is_shown_) std::ignore = write_all(STDERR_FILENO, "\r\x1b[K");
}

void StatusLine::show(std::string_view text) {
  constexpr std::size_t usual_width = 80;
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
  // A line that wraps cannot be drawn over.
  const std::size_t width = size.ws_col > 0 ? size.ws_col : usual_width;
  std::ignore = write_all(STDERR_FILENO, fmt::format("\r{:.{}}\x1b[K", printable(text), width - 1));
  is_shown_ = true;
}

}  // namespace preflight
