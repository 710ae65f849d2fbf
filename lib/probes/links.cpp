#include <boost/filesystem/operations.hpp>
#include <cerrno>

#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr int most_links = 8;

std::string target_if_readable(const std::string& path) {
  boost::system::error_code ignored;
  return boost::filesystem::read_symlink(path, ignored).string();
}

/// Boost stops at a link whose target is missing, as one into an unmounted volume is.
std::string follow_last_link(const std::string& path,
                             std::string (*target_of)(const std::string&)) {
  for (auto link = path; link != "/" && link != "."; link = parent_path(link)) {
    if (const auto target = target_of(link); !target.empty())
      return absolute_path(target + path.substr(link.size()), parent_path(link));
  }
  return path;
}

}  // namespace

std::string link_target(const std::string& path) {
  boost::system::error_code error;
  const auto target = boost::filesystem::read_symlink(path, error);
  if (error && error.value() != EINVAL) expected_error(error.value(), path);
  return target.string();
}

std::string real_path(const std::string& path) {
  auto current = path;
  for (int links = 0; links < most_links; ++links) {
    boost::system::error_code error;
    const auto resolved = boost::filesystem::weakly_canonical(current, error);
    if (error && expected_error(error.value(), path) != 0) break;
    auto known = absolute_path(resolved.string(), "/");
    current = follow_last_link(known, link_target);
    if (current == known) break;
  }
  return current;
}

std::string follow_readable_links(const std::string& path) {
  auto current = path;
  for (int links = 0; links < most_links; ++links)
    current = follow_last_link(current, target_if_readable);
  return boost::filesystem::path(current).lexically_normal().string();
}

std::string current_directory() {
  boost::system::error_code error;
  const auto path = boost::filesystem::current_path(error);
  // A directory that was removed has no path.
  return error ? "/" : path.string();
}

}  // namespace preflight
