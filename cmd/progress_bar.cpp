#include "progress_bar.hpp"

#include "preflight/base/wording.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {

ProgressBar::ProgressBar() : began_ms_(now_ms()), drawn_at_ms_(began_ms_) {}

void ProgressBar::show(std::int64_t done, std::int64_t total) {
  constexpr std::int64_t interval_ms = 200;
  constexpr std::int64_t cells = 30;
  const auto now = now_ms();
  if (now - drawn_at_ms_ < interval_ms) return;
  drawn_at_ms_ = now;
  const auto filled = total > 0 ? std::min(done * cells / total, cells) : 0;
  line_.show(fmt::format("[{:.<{}}] {} of {}, {}/s", std::string(filled, '#'), cells,
                         byte_size(done), byte_size(std::max(total, done)),
                         byte_size(done * 1000 / (now - began_ms_))));
}

}  // namespace preflight
