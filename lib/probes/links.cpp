#include <array>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr int most_links = 8;

std::string without_dots(const std::string& path) {
  return absolute_path(
      boost::filesystem::path(absolute_path(path, "/")).lexically_normal().string(), "/");
}

std::string target_if_readable(const std::string& path) {
  boost::system::error_code ignored;
  return boost::filesystem::read_symlink(path, ignored).string();
}

/// realpath stops at a link whose target is missing, as one into an unmounted volume is.
std::string follow_last_link(const std::string& path,
                             std::string (*target_of)(const std::string&)) {
  for (auto link = path; link != "/" && link != "."; link = parent_path(link)) {
    if (const auto target = target_of(link); !target.empty())
      return absolute_path(target + path.substr(link.size()), parent_path(link));
  }
  return path;
}

/// Boost's weakly_canonical would do, but it reports every errno as EPERM.
std::string resolve_what_exists(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  auto head = path;
  for (; ::realpath(head.c_str(), resolved.data()) == nullptr; head = parent_path(head)) {
    const int error = expected_error(errno, head);
    if ((error != ENOENT && error != ENOTDIR) || head == "/" || head == ".") return path;
  }
  return without_dots(path_join(resolved.data(), path.substr(head.size())));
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
    auto known = resolve_what_exists(current);
    current = follow_last_link(known, link_target);
    if (current == known) break;
  }
  return current;
}

std::string follow_readable_links(const std::string& path) {
  auto current = path;
  for (int links = 0; links < most_links; ++links)
    current = follow_last_link(current, target_if_readable);
  return without_dots(current);
}

std::string current_directory() {
  boost::system::error_code error;
  const auto path = boost::filesystem::current_path(error);
  // A directory that was removed has no path.
  return error ? "/" : path.string();
}

}  // namespace preflight
