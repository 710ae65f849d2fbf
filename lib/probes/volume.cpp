#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

#include "directory_parts.hpp"
#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

/// From Linux 6.12 to 6.14 an ext4 that went read-only after an error shows it nowhere else.
bool fsync_says_read_only(const std::string& path, const Status& status) {
  const auto device = link_target(
      fmt::format("/sys/dev/block/{}:{}", status.data.stx_dev_major, status.data.stx_dev_minor));
  const auto errors = read_value(fmt::format("/sys/fs/ext4/{}/errors_count", file_name(device)));
  if (parse_integer(errors).value_or(0) == 0) return false;
  const Descriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory && ::fsync(directory.get()) == 0) return false;
  if (errno == EROFS) return true;
  expected_error(errno, path);
  return false;
}

}  // namespace

void probe_volume(DirFacts& dir, const std::string& existing, const Account& user) {
  struct statvfs volume{};
  if (::statvfs(existing.c_str(), &volume) != 0 && expected_error(errno, existing) != 0) return;
  const auto bytes = [&](fsblkcnt_t blocks) {
    return static_cast<std::int64_t>(blocks * volume.f_frsize);
  };
  dir.space = {.filesystem_id = volume.f_fsid == 0 ? "" : fmt::format("{:016x}", volume.f_fsid),
               .total_bytes = bytes(volume.f_blocks),
               .used_bytes = bytes(volume.f_blocks - volume.f_bfree),
               .available_bytes = bytes(user.uid == 0 ? volume.f_bfree : volume.f_bavail),
               .total_inodes = static_cast<std::int64_t>(volume.f_files),
               .available_inodes = static_cast<std::int64_t>(volume.f_favail)};
  dir.probed.insert(Probe::space);
  const auto status = status_of(existing);
  dir.mount.read_only = (volume.f_flag & ST_RDONLY) != 0 || fsync_says_read_only(existing, status);
  if ((status.data.stx_mask & STATX_MNT_ID) != 0)
    dir.mount.id = static_cast<std::int64_t>(status.data.stx_mnt_id);
}

void read_past_the_cache(const std::string& path) {
  constexpr std::size_t block = 4096;
  const auto file = open_regular(path);
  if (file.error != 0) return;
  const int descriptor = file.descriptor.get();
  const int flags = ::fcntl(descriptor, F_GETFL);
  alignas(block) std::array<char, block> buffer;  // NOLINT(*-member-init): the kernel fills it
  const bool failed = flags < 0 || ::fcntl(descriptor, F_SETFL, flags | O_DIRECT) != 0 ||
                      ::pread(descriptor, buffer.data(), block, 0) < 0;
  // Some filesystems have no such reads.
  if (failed && errno != EINVAL) expected_error(errno, path);
}

FsyncProbe time_fsync(const std::string& directory, Heartbeat& heartbeat) {
  using Clock = std::chrono::steady_clock;
  constexpr int rounds = 5;
  const Descriptor file(
      ::open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file)
    return {.error = error_text(errno), .supported = errno != EOPNOTSUPP && errno != EISDIR};
  const std::string block(4096, 'p');
  FsyncProbe probe;
  for (int round = 0; round < rounds; ++round) {
    int error = write_all(file.get(), block);
    const auto began = Clock::now();
    if (error == 0 && ::fsync(file.get()) != 0) error = errno;
    if (error != 0) return {.error = error_text(error)};
    probe.slowest_us = std::max(
        probe.slowest_us, duration_cast<std::chrono::microseconds>(Clock::now() - began).count());
    heartbeat.beat();
  }
  return probe;
}

}  // namespace preflight
