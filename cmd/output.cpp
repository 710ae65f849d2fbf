#include "output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "options.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

Terminal terminal_at(int descriptor, const Settings& environment) {
  constexpr std::size_t usual_width = 80;
  constexpr std::size_t widest_readable = 110;
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
  return {
      .colour = setting(environment, "NO_COLOR").empty() && setting(environment, "TERM") != "dumb",
      .width = std::min<std::size_t>(size.ws_col > 0 ? size.ws_col : usual_width, widest_readable)};
}

}  // namespace

Output::Output(const Arguments& arguments, std::initializer_list<Format> offered)
    : format_(choice<Format>("--output", arguments.value("output").value_or("text"))),
      descriptor_(arguments.wrapped.empty() ? STDOUT_FILENO : STDERR_FILENO),
      terminal_(terminal_at(descriptor_, arguments.environment)) {
  if (offered.size() > 0 && !has(offered, format_)) {
    throw UsageError(
        fmt::format("{} has no output format {}", arguments.command, name_of(format_)));
  }
}

void Output::write(std::string_view text) const {
  if (const int error = write_all(descriptor_, text); error != 0) {
    throw UsageError("cannot write the report: " + error_text(error));
  }
}

int Output::deliver(const Report& report) const {
  write(format_ == Format::json ? to_json(report) : render_text(report, terminal_));
  return exit_status(report.verdict);
}

}  // namespace preflight
