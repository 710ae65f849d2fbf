#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace preflight {

/// Kafka's Uuid: 16 bytes, shown as 22 characters of URL-safe base64.
struct Uuid {
  std::array<std::uint8_t, 16> bytes{};

  /// Accepts what Kafka's Uuid.fromString accepts.
  [[nodiscard]] static std::optional<Uuid> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// Whether Kafka keeps this value from use as a directory's id.
  [[nodiscard]] bool is_reserved() const;

  auto operator<=>(const Uuid&) const = default;
};

}  // namespace preflight
