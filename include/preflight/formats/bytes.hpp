#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "preflight/model/uuid.hpp"

namespace preflight {

/// A big-endian integer. REQUIRES: `bytes` has `at + sizeof(Integer)` bytes.
template <class Integer>
[[nodiscard]] Integer big_endian(std::string_view bytes, std::size_t at = 0) {
  std::make_unsigned_t<Integer> value = 0;
  std::memcpy(&value, bytes.data() + at, sizeof value);
  if constexpr (sizeof value == 2) value = __builtin_bswap16(value);
  if constexpr (sizeof value == 4) value = __builtin_bswap32(value);
  if constexpr (sizeof value == 8) value = __builtin_bswap64(value);
  return static_cast<Integer>(value);
}

/// Reads values off the front of some bytes. Past the end it yields zeros, and remembers.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  void fail() {
    ok_ = false;
    rest_ = {};
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) {
      fail();
      return {};
    }
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Integer>
  Integer read() {
    const auto bytes = take(sizeof(Integer));
    return ok_ ? big_endian<Integer>(bytes) : Integer{};
  }

  std::uint64_t unsigned_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }

  std::int64_t zigzag_varint() {
    const auto value = unsigned_varint();
    return static_cast<std::int64_t>(value >> 1U ^ (0 - (value & 1U)));
  }

  Uuid uuid() {
    Uuid id;
    if (const auto bytes = take(id.bytes.size()); ok_)
      std::memcpy(id.bytes.data(), bytes.data(), id.bytes.size());
    return id;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

/// A file, read through a moving window. A read that fails throws, so no decoder mistakes it for
/// damage.
class ByteSource {
 public:
  /// No window is shorter than this, but at the end of the file.
  static constexpr std::int64_t least_window = 64;

  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource(ByteSource&&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ByteSource& operator=(ByteSource&&) = delete;
  virtual ~ByteSource() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  /// Some of the bytes from `position` on. They stay valid until the next call.
  [[nodiscard]] virtual std::string_view window(std::int64_t position) = 0;
  /// Where the hole at `position` ends, if the file is sparse there.
  [[nodiscard]] virtual std::int64_t skip_hole(std::int64_t position) const { return position; }

  /// Up to `count` bytes in one piece, copied into `spare` only if no window holds them all.
  [[nodiscard]] std::string_view read(std::int64_t position, std::size_t count, std::string& spare);
  /// The position of the first byte from `position` on that is not zero, or the size.
  [[nodiscard]] std::int64_t skip_zeros(std::int64_t position);
};

class MemorySource : public ByteSource {
 public:
  /// A small `window_size` lets tests put a window's end anywhere.
  explicit MemorySource(std::string_view bytes, std::size_t window_size = std::string_view::npos)
      : bytes_(bytes), window_size_(window_size) {}

  [[nodiscard]] std::int64_t size() const override { return std::ssize(bytes_); }
  [[nodiscard]] std::string_view window(std::int64_t position) override {
    return bytes_.substr(std::min(static_cast<std::size_t>(position), bytes_.size()), window_size_);
  }

 private:
  std::string_view bytes_;
  std::size_t window_size_;
};

}  // namespace preflight
