// The releases whose jars the tables in lib/releases/tables/ were generated from.
#pragma once

#include <limits>
#include <span>

#include "preflight/releases/kafka_version.hpp"

namespace preflight {

struct KnownRelease {
  /// It stands for every patch release of its line.
  KafkaVersion version;
  int oldest_java = 0;
  /// The levels of metadata.version that it runs; 0 before there were any.
  int oldest_level = 0;
  int newest_level = 0;
  /// It can also name the levels up to this one, which were not final yet.
  int newest_named_level = 0;
};

/// The releases that a row of a table is true of, each as 100 * major + minor.
struct Lines {
  int first = 0;
  int last = std::numeric_limits<int>::max();

  [[nodiscard]] constexpr bool contains(const KnownRelease& release) const {
    const int line = (100 * release.version.major) + release.version.minor;
    return first <= line && line <= last;
  }
};

using KnownReleases = std::span<const KnownRelease>;

/// The oldest comes first.
[[nodiscard]] KnownReleases known_releases();
/// The release's own line, or else the known ones on each side of it. Never empty.
[[nodiscard]] KnownReleases releases_like(KafkaVersion version);
[[nodiscard]] bool is_newer_than_known(KafkaVersion version);
/// The oldest line that runs this level of metadata.version; for a later level, the next line.
[[nodiscard]] KafkaVersion first_release_with_level(int level);

}  // namespace preflight
