#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "preflight/model/directory_facts.hpp"
#include "preflight/model/uuid.hpp"
#include "preflight/releases/kafka_version.hpp"

namespace preflight {

/// A meta.properties as one Kafka release understands it.
struct Identity {
  enum class State : std::uint8_t { absent, unreadable, invalid, parsed };

  State state = State::absent;
  std::string problem;
  int version = 0;
  std::optional<std::int32_t> node_id;
  std::optional<std::string> cluster_id;
  std::optional<Uuid> directory_id;

  [[nodiscard]] bool parsed() const { return state == State::parsed; }
};

[[nodiscard]] Identity identity_of(const MetaFile& file, const KafkaTraits& kafka);
[[nodiscard]] std::string meta_path(const DirFacts& dir);

}  // namespace preflight
