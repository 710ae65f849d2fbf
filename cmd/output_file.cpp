#include "output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"
#include "preflight/probes/account.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

constexpr mode_t readable_by_collectors = 0644;
constexpr mode_t left_to_umask = 0777;

int write_in_place(const std::string& path, std::string_view text) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY));
  return file ? write_all(file.get(), text) : errno;
}

int replace(const std::string& path, std::string_view text, const Status& old) {
  const auto temporary = fmt::format("{}.{}.tmp", path, ::getpid());
  const Descriptor file(
      ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, readable_by_collectors));
  if (!file) return errno;
  int error = write_all(file.get(), text);
  if (error == 0 && old.is_regular() && ::fchmod(file.get(), old.data.stx_mode & 0777U) != 0)
    error = errno;
  if (error == 0 && (::fsync(file.get()) != 0 || ::rename(temporary.c_str(), path.c_str()) != 0))
    error = errno;
  if (error != 0) ::unlink(temporary.c_str());
  return error;
}

/// Returns 0 or the errno.
int write_file(const std::string& path, std::string_view text) {
  const auto status = status_of(path, AT_SYMLINK_NOFOLLOW);
  if (::geteuid() == 0 && S_ISLNK(status.data.stx_mode) && status.data.stx_uid != 0) {
    throw UsageError(path + ": a link that another user made; root will not write through it");
  }
  // A container's termination log is a mount point, in a directory that is not ours to write.
  const bool mounted = (status.data.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  int error = status.error == 0 && (mounted || !status.is_regular()) ? write_in_place(path, text)
                                                                     : replace(path, text, status);
  if (status.is_regular() && (error == EBUSY || error == EACCES || error == EROFS))
    error = write_in_place(path, text);
  return error;
}

}  // namespace

void write_shared_file(const std::string& path, std::string_view text, const Patience& patience) {
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) {
    ::umask(S_IWGRP | S_IWOTH);
    if (const auto planter = planter_of(parent_path(path))) become(*planter);
    for (auto slash = path.find('/', 1); slash != std::string::npos;
         slash = path.find('/', slash + 1))
      ::mkdir(path.substr(0, slash).c_str(), left_to_umask);
    if (const int error = replace(path, text, {.error = ENOENT}); error != 0)
      throw UsageError(error_text(error));
    return std::string();
  }};
  std::ignore = run_job(path, job, patience);
}

void make_output_folder(const std::string& path, const Patience& patience) {
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) {
    const int error = ::mkdir(path.c_str(), left_to_umask) == 0 ? 0 : errno;
    if (!status_of(path).is_directory())
      throw UsageError(fmt::format("cannot make the folder {}: {}", path, error_text(error)));
    return std::string();
  }};
  std::ignore = run_job(path, job, patience);
}

void write_output_file(const std::string& path, std::string_view text, const Patience& patience) {
  const Job job{
      .work = [&](Heartbeat& /*heartbeat*/) { return std::to_string(write_file(path, text)); }};
  // A worker has none of the caller's descriptors. In place of stdout and stderr it finds a
  // directory.
  int error = EISDIR;
  try {
    if (!is_within(path, "/dev/fd") && !is_within(path, "/proc"))
      error = static_cast<int>(parse_integer(run_job(path, job, patience)).value_or(EIO));
    if (error == EISDIR) error = write_file(path, text);
  } catch (const std::runtime_error& failure) {
    throw UsageError(fmt::format("cannot write {}", failure.what()));
  }
  if (error != 0) throw UsageError(fmt::format("cannot write {}: {}", path, error_text(error)));
}

}  // namespace preflight
