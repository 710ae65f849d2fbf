#pragma once

#include <string>

#include "preflight/formats/server_log.hpp"

namespace preflight {

/// Takes the messages out of journalctl's JSON and verbose forms, and passes any other line on.
/// Each entry is known by its own look, so the input may start anywhere, and may mix the forms.
class JournalOutput {
 public:
  explicit JournalOutput(LogLineVisitor visit) : visit_(std::move(visit)) {}

  void add(std::int64_t number, std::string_view line);
  /// After the last line.
  [[nodiscard]] LogFault finish();

 private:
  enum class Verbose : std::uint8_t { outside, in_entry, in_message };

  [[nodiscard]] bool takes_as_verbose(std::int64_t number, std::string_view line);
  [[nodiscard]] bool takes_as_pretty(std::int64_t number, std::string_view line);
  void end_pretty();
  [[nodiscard]] bool is_entry(std::string_view text) const;
  void read_entry(std::int64_t number, std::string_view text);
  void pass_on(std::int64_t number, std::string_view line);

  LogLineVisitor visit_;
  Verbose verbose_ = Verbose::outside;
  /// The lines so far of an object that spans several, and the number of the first.
  std::string pretty_;
  std::int64_t pretty_number_ = 0;
  bool has_entries_ = false;
  bool has_broken_entries_ = false;
  bool has_withheld_messages_ = false;
};

}  // namespace preflight
