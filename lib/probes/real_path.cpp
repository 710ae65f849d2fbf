#include <boost/filesystem/operations.hpp>

#include "preflight/model/paths.hpp"
#include "preflight/model/text.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

/// Boost stops at a link whose target is missing, as one into an unmounted volume is.
std::string follow_dangling_link(const std::string& path) {
  for (auto link = path; link != "/" && link != "."; link = parent_path(link)) {
    if (const auto target = link_target(link); !target.empty()) {
      return absolute_path(target + path.substr(link.size()), parent_path(link));
    }
  }
  return path;
}

}  // namespace

std::string real_path(const std::string& path) {
  constexpr int most_links = 8;
  auto current = path;
  for (int links = 0; links < most_links; ++links) {
    boost::system::error_code error;
    const auto resolved = boost::filesystem::weakly_canonical(current, error);
    if (error) break;
    auto known = absolute_path(resolved.string(), "/");
    current = follow_dangling_link(known);
    if (current == known) break;
  }
  return current;
}

}  // namespace preflight
