#include "preflight/model/paths.hpp"

#include "preflight/model/text.hpp"

namespace preflight {

bool is_within(std::string_view path, std::string_view directory) {
  if (directory.empty() || !path.starts_with(directory)) return false;
  return path.size() == directory.size() || directory.ends_with('/') ||
         path[directory.size()] == '/';
}

std::string path_join(std::string_view directory, std::string_view name) {
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

std::string parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string absolute_path(std::string_view path, std::string_view working_dir) {
  const auto whole = path.starts_with('/') ? std::string(path) : path_join(working_dir, path);
  std::string result;
  for (const auto part : split(whole, '/')) {
    if (!part.empty() && part != ".") result.append("/").append(part);
  }
  return result.empty() ? "/" : result;
}

}  // namespace preflight
