// A server's log as it is stored or piped: text or gzip, plain or in one of journalctl's forms.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "preflight/formats/stream.hpp"

namespace preflight {

/// The rest of a longer line is skipped.
inline constexpr std::size_t longest_log_line = 8192;
/// A longer entry of journalctl's JSON counts as broken.
inline constexpr std::size_t longest_journal_entry = std::size_t{4} << 20U;

/// Why a log gave no lines, or not all of them.
enum class LogFault : std::uint8_t {
  none,
  /// Nothing but white space, zeros, or journalctl's own remarks.
  empty,
  xz,
  zstd,
  bzip2,
  lz4,
  zip,
  tar,
  utf16,
  journal_file,
  binary,
  cut_gzip,
  broken_entries,
  /// journalctl leaves some messages out unless it is given --all.
  withheld_messages,
};

/// `number` is that of the input's line; for an entry in JSON, of its first line.
using LogLineVisitor = std::function<void(std::int64_t number, std::string_view line)>;

/// Visits each line that the server wrote, without colour codes, in bounded memory. It reads on
/// after a fault wherever it can.
[[nodiscard]] LogFault read_server_log(const Stream& bytes, const LogLineVisitor& visit);

}  // namespace preflight
