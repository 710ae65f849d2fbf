#include <boost/filesystem/operations.hpp>

#include "preflight/model/text.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

std::string real_path(const std::string& path) {
  boost::system::error_code error;
  const auto resolved = boost::filesystem::weakly_canonical(path, error);
  return error ? path : absolute_path(resolved.string(), "/");
}

}  // namespace preflight
