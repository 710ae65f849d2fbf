#include "markup.hpp"

#include <chrono>

namespace preflight {

std::string timestamp_text(std::int64_t milliseconds) {
  namespace time = std::chrono;
  const time::sys_seconds moment{time::seconds(milliseconds / 1000)};
  const auto midnight = time::floor<time::days>(moment);
  const time::year_month_day date(midnight);
  const time::hh_mm_ss clock(moment - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace preflight
