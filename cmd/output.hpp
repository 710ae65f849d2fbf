#pragma once

#include "commands.hpp"
#include "preflight/probes/worker.hpp"
#include "preflight/report/render.hpp"

namespace preflight {

enum class Format : std::uint8_t {
  text,
  json,
  markdown,
  html,
  junit,
  prometheus,
  terraform,
  patch
};
constexpr auto names_of(Format /*tag*/) {
  return name_list("text", "json", "markdown", "html", "junit", "prometheus", "terraform", "patch");
}

/// Says it on stderr, with each detail on a line of its own.
void complain(std::string_view message, const Strings& details = {});

/// Where a command's result goes, and in which form. Failing to write it throws UsageError:
/// a report that nobody could read is no `go`.
class Output {
 public:
  /// `offered` are the formats that the command has; empty for all.
  explicit Output(const Arguments& arguments, std::initializer_list<Format> offered = {});

  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] const Terminal& terminal() const { return terminal_; }
  [[nodiscard]] Detail detail() const { return detail_; }
  void write(std::string_view text) const;
  /// Renders and writes the report, and returns the exit status.
  [[nodiscard]] int deliver(const Report& report) const;

 private:
  Format format_;
  int descriptor_;
  std::optional<std::string> file_;
  Terminal terminal_;
  Detail detail_;
  Patience patience_;
};

}  // namespace preflight
