#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace preflight {

/// Finds the places of a name in several lists, with no comparison of texts. The rules of a large
/// cluster look up millions of topics.
class NameIndex {
 public:
  struct Place {
    std::uint32_t hash = 0;
    std::uint32_t list = 0;
    std::uint32_t item = 0;
  };

  void add(std::string_view name, std::size_t list, std::size_t item);
  /// Call it after the last `add`.
  void sort();
  /// In order of list and item. Now and then another name's place is among them.
  [[nodiscard]] std::span<const Place> candidates(std::string_view name) const;

 private:
  std::vector<Place> places_;
};

}  // namespace preflight
