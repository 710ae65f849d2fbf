#include "preflight/probes/io_error.hpp"

#include <cerrno>
#include <system_error>

#include "preflight/base/text.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

int expected_error(int error, const std::string& path) {
  constexpr std::array of_the_name{ENOENT,       ENOTDIR, EISDIR, ELOOP,
                                   ENAMETOOLONG, EACCES,  EPERM,  ESRCH};
  constexpr std::array of_this_process{EMFILE, ENFILE, ENOMEM, ENOSYS, EINTR, EAGAIN};
  if (has(of_the_name, error)) return error;
  if (has(of_this_process, error)) throw std::system_error(error, std::generic_category(), path);
  throw IoError(path, error_text(error));
}

void note_fault(const IoError& error, IoFaults& faults, bool beside) {
  if (std::ranges::find(faults.listed, error.path(), &IoFault::path) != faults.listed.end()) return;
  ++faults.count;
  if (faults.listed.size() < IoFaults::most_listed)
    faults.listed.push_back({.path = error.path(),
                             .real_path = follow_readable_links(error.path()),
                             .error = error.cause(),
                             .beside = beside});
}

}  // namespace preflight
