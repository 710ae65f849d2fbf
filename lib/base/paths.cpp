#include "preflight/base/paths.hpp"

#include <boost/filesystem/path.hpp>

namespace preflight {

using Path = boost::filesystem::path;

bool is_within(std::string_view path, std::string_view directory) {
  if (directory.empty() || !path.starts_with(directory)) return false;
  return path.size() == directory.size() || directory.ends_with('/') ||
         path[directory.size()] == '/';
}

std::string path_join(std::string_view directory, std::string_view name) {
  // A walk does this for every file, and a Path would double its allocations.
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  return std::move(path.append(directory).append(directory.ends_with('/') ? "" : "/").append(name));
}

std::string parent_path(std::string_view path) {
  const auto parent = Path(std::string(path)).parent_path();
  if (!parent.empty()) return parent.string();
  return path.starts_with('/') ? "/" : ".";
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string absolute_path(std::string_view path, std::string_view working_dir) {
  // Boost takes two leading slashes for a network name, which Linux does not have.
  const auto whole =
      "/./" + (path.starts_with('/') ? std::string(path) : path_join(working_dir, path));
  Path result;
  for (const auto& part : Path(whole)) {
    if (part != ".") result /= part;
  }
  return result.string();
}

}  // namespace preflight
