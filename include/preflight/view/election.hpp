// Whether this broker can become a partition's leader when it starts, and who should instead.
#pragma once

#include "preflight/view/context.hpp"

namespace preflight {

enum class Chance : std::uint8_t {
  /// It must catch up from a leader first.
  none,
  /// The evidence is too old, or too little, to tell.
  unknown,
  /// It is still in the ISR, but others of the ISR run, and the controller will take it out.
  passing,
  real,
};

struct Election {
  Chance chance = Chance::none;
  /// What makes it a candidate, such as "in the ISR".
  std::string_view reason;
};

[[nodiscard]] Election election_of(const Context& c, const Replica& replica);

/// With ELR, a broker stays eligible only if the controller accepts its clean-shutdown markers.
[[nodiscard]] bool comes_back_clean(const Node& broker, const Replica& replica);

/// The other brokers' copies of a partition, set against this broker's.
struct Alternatives {
  /// The broker with the most complete copy, if that has more than this broker will have.
  std::optional<std::int32_t> best;
  /// It has every committed record that this broker ever had.
  bool has_everything = false;
  /// Brokers whose damaged copies have committed records that the best one lacks.
  Ids with_more_after_damage;
  /// The replicas whose facts are not here.
  Ids unseen;
  /// Running brokers with less, which an unclean election would take before it.
  Ids in_the_way;
};

[[nodiscard]] Alternatives alternatives_to(const Context& c, const Replica& replica);

}  // namespace preflight
