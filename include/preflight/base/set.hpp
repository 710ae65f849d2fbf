#pragma once

#include <initializer_list>

namespace preflight {

/// Of an enum with up to 32 values.
template <class Enum>
class Set {
 public:
  using value_type = Enum;

  constexpr Set() = default;
  constexpr Set(std::initializer_list<Enum> members) {
    for (const Enum member : members) insert(member);
  }

  [[nodiscard]] constexpr bool contains(Enum member) const { return (bits_ & bit(member)) != 0; }
  constexpr void insert(Enum member) { bits_ |= bit(member); }
  constexpr void insert(Set members) { bits_ |= members.bits_; }
  constexpr void erase(Set members) { bits_ &= ~members.bits_; }

  bool operator==(const Set&) const = default;

 private:
  static constexpr unsigned bit(Enum member) { return 1U << static_cast<unsigned>(member); }

  unsigned bits_ = 0;
};

}  // namespace preflight
