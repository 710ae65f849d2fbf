#include "progress_bar.hpp"

#include <unistd.h>

#include "preflight/base/wording.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {
namespace {

void draw(std::string_view line) {
  [[maybe_unused]] const int only_decoration =
      write_all(STDERR_FILENO, fmt::format("\r{}\x1b[K", line));
}

}  // namespace

ProgressBar::ProgressBar()
    : began_ms_(now_ms()), drawn_at_ms_(began_ms_), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_at_ms_ > began_ms_) draw("");
}

void ProgressBar::show(std::int64_t done, std::int64_t total) {
  constexpr std::int64_t interval_ms = 200;
  constexpr std::int64_t cells = 30;
  const auto now = now_ms();
  if (!on_terminal_ || now - drawn_at_ms_ < interval_ms) return;
  drawn_at_ms_ = now;
  const auto filled = total > 0 ? std::min(done * cells / total, cells) : 0;
  draw(fmt::format("[{:.<{}}] {} of {}, {}/s", std::string(filled, '#'), cells, byte_size(done),
                   byte_size(std::max(total, done)), byte_size(done * 1000 / (now - began_ms_))));
}

}  // namespace preflight
