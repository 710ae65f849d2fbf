#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "preflight/formats/bytes.hpp"

namespace preflight {

/// Yields the next piece of a stream, valid until the next call. It is empty at the end, and at
/// the first damage in compressed data.
using Stream = std::function<std::string_view()>;

inline constexpr std::string_view gzip_magic = "\x1f\x8b";
inline constexpr std::string_view snappy_magic{"\x82SNAPPY\0", 8};

/// The file must outlive the stream.
[[nodiscard]] Stream plain_stream(ByteSource& file);
/// Reads on through concatenated members. `damaged`, if given, must outlive the stream; it is set
/// where the data is corrupt or ends within a member.
[[nodiscard]] Stream gunzip(Stream compressed, bool* damaged = nullptr);
/// snappy-java's own framing, which is not Google's.
[[nodiscard]] Stream snappy_stream(ByteSource& file);

}  // namespace preflight
