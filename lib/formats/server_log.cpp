#include "preflight/formats/server_log.hpp"

#include <array>
#include <utility>

#include "journal_output.hpp"
#include "preflight/base/names.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;
/// What a file is, is decided by this many bytes.
constexpr std::size_t head_size = 512;

/// Shows the start of a stream, and still yields all of it. A pipe may give one byte at a time.
class Peeked {
 public:
  explicit Peeked(Stream rest) : rest_(std::move(rest)) {
    while (!has_ended_ && start_.size() < head_size) start_ += more();
  }

  [[nodiscard]] std::string_view head() const {
    return std::string_view(start_).substr(0, head_size);
  }
  std::string_view next() {
    return std::exchange(is_at_start_, false) ? std::string_view(start_) : more();
  }

 private:
  std::string_view more() {
    const auto piece = has_ended_ ? std::string_view() : rest_();
    has_ended_ = piece.empty();
    return piece;
  }

  Stream rest_;
  std::string start_;
  bool is_at_start_ = true;
  bool has_ended_ = false;
};

/// Without a byte order mark, every second byte of ASCII is zero.
bool is_utf16(std::string_view head) {
  const auto is_wide = [&](std::size_t at) { return (head[at] == 0) != (head[at + 1] == 0); };
  return head.size() >= 6 && is_wide(0) && is_wide(2) && is_wide(4);
}

/// An error may quote the raw bytes of a damaged file, so a start in plain words decides.
bool starts_in_words(std::string_view head) {
  constexpr std::size_t enough = 32;
  return head.size() >= enough && std::ranges::all_of(head.substr(0, enough), [](char each) {
           return each >= ' ' && each <= '~';
         });
}

/// A crash, or logrotate's copytruncate, leaves long runs of zeros in a text.
bool is_binary(std::string_view head) {
  constexpr std::size_t long_run = 32;
  constexpr auto of_text = "\t\n\v\f\r\x1b\x1e"sv;
  std::size_t controls = 0;
  std::size_t others = 0;
  while (!head.empty()) {
    const auto zeros = std::min(head.find_first_not_of('\0'), head.size());
    const bool is_control =
        static_cast<unsigned char>(head[0]) < ' ' && of_text.find(head[0]) == npos;
    const auto length = std::max<std::size_t>(zeros, 1);
    if (zeros < long_run) (is_control ? controls : others) += length;
    head.remove_prefix(length);
  }
  return controls > 1 + others / 32;
}

LogFault fault_in_head(std::string_view head) {
  struct Magic {
    std::string_view bytes;
    LogFault fault = LogFault::none;
    std::size_t at = 0;
  };
  constexpr auto magics = std::to_array<Magic>({
      {"\xfd\x37zXZ", LogFault::xz},
      {"\x28\xb5\x2f\xfd", LogFault::zstd},
      {"1AY&SY", LogFault::bzip2, 4},
      {"\x04\x22\x4d\x18", LogFault::lz4},
      {"PK\x03\x04", LogFault::zip},
      {"ustar\0"sv, LogFault::tar, 257},
      {"ustar  \0"sv, LogFault::tar, 257},
      {"\xff\xfe", LogFault::utf16},
      {"\xfe\xff", LogFault::utf16},
      {"LPKSHHRH", LogFault::journal_file},
      {gzip_magic, LogFault::binary},
  });
  for (const auto& [bytes, fault, at] : magics) {
    if (head.substr(std::min(at, head.size())).starts_with(bytes)) return fault;
  }
  if (is_utf16(head)) return LogFault::utf16;
  return !starts_in_words(head) && is_binary(head) ? LogFault::binary : LogFault::none;
}

/// Removes ECMA-48's control sequences. rsyslog spells their escape character as #033.
std::string without_colours(std::string_view line) {
  std::string plain;
  while (true) {
    const auto at = std::min(line.find("\x1b["), line.find("#033["));
    plain += line.substr(0, at);
    if (at == npos) return plain;
    line.remove_prefix(line.find('[', at) + 1);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789:;?"), line.size()));
    if (!line.empty()) line.remove_prefix(1);
  }
}

std::string cleaned(std::string_view line) {
  line = without_byte_order_mark(line);
  while (line.ends_with('\r')) line.remove_suffix(1);
  return without_colours(line);
}

/// Leaves zeros out, and what is over the limit.
void append_to_line(std::string& line, std::string_view piece) {
  // A hole in a file may be gigabytes long.
  static constexpr std::array<char, 4096> zeros{};
  while (!piece.empty() && line.size() < longest_journal_entry) {
    const auto text = piece.substr(0, piece.find('\0'));
    line += text.substr(0, longest_journal_entry - line.size());
    piece.remove_prefix(text.size());
    while (piece.starts_with({zeros.data(), zeros.size()})) piece.remove_prefix(zeros.size());
    piece.remove_prefix(std::min(piece.find_first_not_of('\0'), piece.size()));
  }
}

/// Such as "-- No entries --".
bool is_a_remark_of_journalctl(std::string_view line) {
  return line.starts_with("-- ") && line.ends_with(" --");
}

LogFault read_text(Peeked& text, const LogLineVisitor& visit) {
  if (const auto fault = fault_in_head(text.head()); fault != LogFault::none) return fault;
  bool is_empty = true;
  // A message may hold colour codes of its own, which JSON has escaped.
  JournalOutput journal([&](std::int64_t number, std::string_view message) {
    const auto line = cleaned(message.substr(0, longest_log_line));
    is_empty = is_empty && (trim(line).empty() || is_a_remark_of_journalctl(line));
    visit(number, line);
  });
  std::int64_t number = 0;
  std::string begun;
  for (auto piece = text.next(); !piece.empty(); piece = text.next()) {
    for (auto end = piece.find('\n'); end != npos; end = piece.find('\n')) {
      append_to_line(begun, piece.substr(0, end));
      journal.add(++number, cleaned(begun));
      begun.clear();
      piece.remove_prefix(end + 1);
    }
    append_to_line(begun, piece);
  }
  if (const auto last = cleaned(begun); !last.empty()) journal.add(++number, last);
  const auto fault = journal.finish();
  return fault == LogFault::none && is_empty ? LogFault::empty : fault;
}

}  // namespace

LogFault read_server_log(const Stream& bytes, const LogLineVisitor& visit) {
  Peeked stored(bytes);
  if (!stored.head().starts_with(gzip_magic)) return read_text(stored, visit);
  bool damaged = false;
  Peeked unpacked(gunzip([&] { return stored.next(); }, &damaged));
  const auto fault = read_text(unpacked, visit);
  return damaged ? LogFault::cut_gzip : fault;
}

}  // namespace preflight
