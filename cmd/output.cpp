#include "output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "option_values.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "preflight/base/unicode.hpp"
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

void complain(std::string_view message, const Strings& details) {
  auto text = "kafka-preflight: " + printable(message) + "\n";
  for (const auto& detail : details) text += "  " + printable(detail) + "\n";
  [[maybe_unused]] const int nowhere_to_say = write_all(STDERR_FILENO, text);
}

Output::Output(const Arguments& arguments, std::initializer_list<Format> offered)
    : format_(choice<Format>("--output", arguments.value("output").value_or("text"))),
      descriptor_(arguments.wrapped.empty() ? STDOUT_FILENO : STDERR_FILENO),
      file_(arguments.value("output-file")),
      terminal_(file_ ? Terminal{} : terminal_at(descriptor_, arguments.environment)),
      // A file that was asked for gets the whole report. Beside a patch, the report goes to stderr.
      detail_{.quiet = arguments.flag("quiet") && (!file_ || format_ == Format::patch),
              .all_findings = arguments.flag("all-findings")},
      patience_(patience_of(arguments)) {
  if (offered.size() > 0 && !has(offered, format_)) {
    throw UsageError(
        fmt::format("{} has no output format {}", arguments.command, name_of(format_)));
  }
}

void Output::write(std::string_view text) const {
  if (file_) return write_output_file(*file_, text, patience_);
  if (const int error = write_all(descriptor_, text); error != 0) {
    throw UsageError("cannot write the report: " + error_text(error));
  }
}

int Output::deliver(const Report& report) const {
  const auto render = [&] {
    switch (format_) {
      case Format::json:
        return to_json(report);
      case Format::markdown:
        return render_markdown(report, detail_);
      case Format::html:
        return render_html(report);
      case Format::junit:
        return render_junit(report);
      case Format::prometheus:
        return render_prometheus(report);
      case Format::terraform:
        return render_terraform(report);
      default:
        return render_text(report, terminal_, detail_);
    }
  };
  write(render());
  return format_ == Format::terraform ? 0 : exit_status(report.verdict);
}

}  // namespace preflight
