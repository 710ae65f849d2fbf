#include "preflight/releases/known_releases.hpp"

#include <algorithm>
#include <array>

namespace preflight {
namespace {

constexpr auto releases = std::to_array<KnownRelease>({
#include "tables/releases.inc"
});

constexpr KafkaVersion line_of(const KnownRelease& release) { return release.version.line(); }

}  // namespace

KnownReleases known_releases() { return releases; }

KnownReleases releases_like(KafkaVersion version) {
  const auto same = std::ranges::equal_range(releases, version.line(), {}, line_of);
  if (!same.empty()) return same;
  return {same.begin() == releases.begin() ? same.begin() : std::prev(same.begin()),
          same.end() == releases.end() ? same.end() : std::next(same.end())};
}

bool is_newer_than_known(KafkaVersion version) { return version > line_of(releases.back()); }

KafkaVersion first_release_with_level(int level) {
  const auto* found = std::ranges::lower_bound(releases, level, {}, &KnownRelease::newest_level);
  const auto newest = releases.back().version;
  return found == releases.end() ? KafkaVersion{newest.major, newest.minor + 1} : line_of(*found);
}

}  // namespace preflight
