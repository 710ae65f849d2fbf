#include "preflight/view/name_index.hpp"

#include <algorithm>
#include <functional>

namespace preflight {
namespace {

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

}  // namespace

void NameIndex::add(std::string_view name, std::size_t list, std::size_t item) {
  places_.push_back(
      {hash_of(name), static_cast<std::uint32_t>(list), static_cast<std::uint32_t>(item)});
}

void NameIndex::sort() {
  std::ranges::stable_sort(places_, {}, &Place::hash);
  places_.shrink_to_fit();
}

std::span<const NameIndex::Place> NameIndex::candidates(std::string_view name) const {
  const auto hash = hash_of(name);
  const auto first = std::ranges::lower_bound(places_, hash, {}, &Place::hash);
  return {first,
          std::find_if(first, places_.end(), [&](const Place& each) { return each.hash != hash; })};
}

}  // namespace preflight
