#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace preflight {

/// An enum gets its public names from an overload `names_of(Enum)`, in the enumerators' order.
template <class... Text>
constexpr auto name_list(Text... text) {
  return std::array{std::string_view(text)...};
}

template <class Enum>
[[nodiscard]] constexpr std::string_view name_of(Enum value) {
  return names_of(Enum{}).at(static_cast<std::size_t>(value));
}

template <class Enum>
[[nodiscard]] constexpr auto values_of() {
  return []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{static_cast<Enum>(Index)...};
  }(std::make_index_sequence<names_of(Enum{}).size()>());
}

template <class Enum>
[[nodiscard]] constexpr std::optional<Enum> named(std::string_view name) {
  for (const Enum value : values_of<Enum>()) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

}  // namespace preflight
