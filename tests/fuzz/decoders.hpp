#pragma once

#include <span>
#include <string_view>

namespace preflight {

/// Feeds any bytes to a group of decoders, and on to whatever uses their result. It returns, having
/// caught the one exception that bad input may cause, or aborts on a broken invariant.
struct Decoder {
  /// Also that of its folder under fixtures/samples.
  std::string_view name;
  void (*decode)(std::string_view bytes);
};

[[nodiscard]] std::span<const Decoder> all_decoders();

}  // namespace preflight
