#include "preflight/probes/file.hpp"

#include <dirent.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <system_error>

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/wording.hpp"

namespace preflight {

namespace {

/// While it lives, this thread alone opens files as a link's owner would, with none of root's
/// groups.
class LinkOwnersRights {
 public:
  explicit LinkOwnersRights(const Status& link)
      : groups_(static_cast<std::size_t>(std::max(::getgroups(0, nullptr), 0))) {
    if (::getgroups(static_cast<int>(groups_.size()), groups_.data()) < 0) groups_.clear();
    // The C library's setgroups would change every thread.
    ::syscall(SYS_setgroups, 0, nullptr);
    ::setfsgid(link.data.stx_gid);
    ::setfsuid(link.data.stx_uid);
  }
  LinkOwnersRights(const LinkOwnersRights&) = delete;
  LinkOwnersRights(LinkOwnersRights&&) = delete;
  LinkOwnersRights& operator=(const LinkOwnersRights&) = delete;
  LinkOwnersRights& operator=(LinkOwnersRights&&) = delete;
  ~LinkOwnersRights() {
    ::setfsuid(0);
    ::setfsgid(::getegid());
    ::syscall(SYS_setgroups, groups_.size(), groups_.data());
  }

 private:
  std::vector<gid_t> groups_;
};

/// Where a node is judged as root, another user's link must not lead to what only root may read.
OpenFile open_at(Folder folder, const std::string& name, int flags) {
  const int directory = folder.descriptor;
  const auto open = [&](int more) -> OpenFile {
    int number = ::openat(directory, name.c_str(), flags | more);
    // Only a file's owner may ask for O_NOATIME.
    if (number < 0 && errno == EPERM)
      number = ::openat(directory, name.c_str(), (flags | more) & ~O_NOATIME);
    const int error = number < 0 ? errno : 0;
    auto path = folder.path_of(name);
    return {.descriptor = Descriptor(number),
            .error = error != 0 ? expected_error(error, path) : 0,
            .path = std::move(path)};
  };
  auto file = open(O_NOFOLLOW);
  if (file.error != ELOOP && file.error != ENOTDIR) return file;
  const auto link = status_at(folder, name, AT_SYMLINK_NOFOLLOW);
  if (::geteuid() != 0 || link.data.stx_uid == 0) return open(0);
  const LinkOwnersRights lowered(link);
  return open(0);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string error_text(int error) {
  if (error == not_a_regular_file) return "not a regular file";
  if (error == over_size_limit) return "far larger than such a file can be";
  return std::generic_category().message(error);
}

Presence presence_after(int error) {
  if (error == 0) return Presence::present;
  if (error == ENOENT) return Presence::missing;
  if (error == ENOTDIR || error == not_a_regular_file) return Presence::wrong_type;
  return Presence::unreadable;
}

std::string Status::file_id() const {
  return fmt::format("{}:{}:{}", data.stx_dev_major, data.stx_dev_minor, data.stx_ino);
}

std::string Folder::path_of(const std::string& name) const {
  if (path.empty() || name.empty()) return path.empty() ? name : std::string(path);
  return path_join(path, name);
}

Status status_at(Folder folder, const std::string& name, int flags) {
  Status status;
  if (::statx(folder.descriptor, name.c_str(), flags, STATX_BASIC_STATS | STATX_MNT_ID,
              &status.data) != 0) {
    const int error = errno;
    status.error = expected_error(error, folder.path_of(name));
  }
  return status;
}

std::optional<Status> cached_status_of(const std::string& path) {
  const open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_CACHED};
  const Descriptor file(
      static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
  if (!file && errno == EIO) throw IoError(path, error_text(EIO));
  if (!file) return std::nullopt;
  return status_at({file.get(), path}, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC);
}

OpenFile open_seen(Folder folder, const std::string& name, std::int64_t size) {
  auto file = open_at(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY | O_NOATIME);
  file.size = file.error == 0 ? size : 0;
  return file;
}

OpenFile open_regular(Folder folder, const std::string& name) {
  auto status = status_at(folder, name);
  if (status.is_regular()) {
    auto file = open_seen(folder, name, 0);
    if (file.error != 0) return file;
    // The name may have been given to something else meanwhile.
    status = status_at({file.descriptor.get(), file.path}, "", AT_EMPTY_PATH);
    file.size = status.size();
    if (status.is_regular()) return file;
  }
  return {.error = status.error != 0 ? status.error : not_a_regular_file};
}

FileText read_all(const OpenFile& file, std::int64_t limit) {
  if (file.error != 0) return {.error = file.error};
  if (file.size > limit) return {.error = over_size_limit};
  FileText result;
  auto& text = result.text;
  // One byte more than the size shows, in the same call, that the file ends there.
  for (auto room = file.size > 0 ? static_cast<std::size_t>(file.size) + 1 : 4096;;
       room = text.size() + 4096) {
    const auto filled = text.size();
    text.resize(filled + room);
    const auto got = ::read(file.descriptor.get(), &text[filled], room);
    if (got < 0) {
      // A kernel's attribute that has no value here says so as it is read.
      constexpr std::array not_offered{EINVAL, ENODEV, ENXIO, ENODATA, EOPNOTSUPP};
      const int error = errno;
      const bool of_the_kernel = is_within(file.path, "/sys") || is_within(file.path, "/proc");
      return {.error = of_the_kernel && has(not_offered, error) ? error
                                                                : expected_error(error, file.path)};
    }
    text.resize(filled + static_cast<std::size_t>(got));
    if (std::ssize(text) > limit) return {.error = over_size_limit};
    if (got == 0 || std::ssize(text) == file.size) return result;
  }
}

FileText read_file(const std::string& path, std::int64_t limit) {
  return read_all(open_regular(path), limit);
}

std::string read_value(const std::string& path) { return std::string(trim(read_file(path).text)); }

OpenFile open_input(const std::string& path) {
  auto file = open_regular(path);
  if (file.error == not_a_regular_file && (path.starts_with("/dev/fd/") || path == "/dev/stdin")) {
    file = {Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC))};
    file.error = file.descriptor ? 0 : errno;
    file.path = path;
  }
  return file;
}

std::string read_input(const std::string& path, std::int64_t limit) {
  auto content = read_all(open_input(path), limit);
  if (content.error == over_size_limit) {
    throw UsageError(fmt::format("{}: larger than the limit of {}", path, byte_size(limit)));
  }
  if (content.error != 0) throw UsageError(path + ": " + error_text(content.error));
  return std::move(content.text);
}

std::string read_text_input(const std::string& path, std::int64_t limit) {
  auto text = read_input(path, limit);
  const bool wide =
      text.size() >= 4 && ((text[1] == 0 && text[3] == 0) != (text[0] == 0 && text[2] == 0));
  if (wide || text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw UsageError(path + ": the file is UTF-16; save it as UTF-8, with no byte order mark");
  return text;
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

Listing list_at(Folder folder, const std::string& name) {
  auto opened = open_at(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOATIME);
  if (opened.error != 0) return {.error = opened.error, .path = std::move(opened.path)};
  Listing listing{.descriptor = std::move(opened.descriptor), .path = std::move(opened.path)};
  alignas(dirent64) std::array<char, 32768> buffer;  // NOLINT(*-member-init): the kernel fills it
  while (true) {
    const auto filled = ::getdents64(listing.descriptor.get(), buffer.data(), buffer.size());
    if (filled < 0) listing.error = expected_error(errno, listing.path);
    if (filled <= 0) break;
    for (std::size_t at = 0; at < static_cast<std::size_t>(filled);) {
      const std::string_view entry(&buffer.at(at + offsetof(dirent64, d_name)));
      if (entry != "." && entry != "..") listing.names.emplace_back(entry);
      unsigned short length = 0;
      std::memcpy(&length, &buffer.at(at + offsetof(dirent64, d_reclen)), sizeof length);
      at += length;
    }
  }
  std::ranges::sort(listing.names);
  return listing;
}

}  // namespace preflight
