#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "preflight/model/directory_facts.hpp"
#include "preflight/probes/io_error.hpp"

// Reading files that someone else controls: nothing here blocks on a FIFO or opens a device.
// The errors that it returns are those of `expected_error`; it throws the others.
namespace preflight {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Errors are errno values, or one of these.
inline constexpr int not_a_regular_file = -1;
inline constexpr int over_size_limit = -2;
[[nodiscard]] std::string error_text(int error);
[[nodiscard]] Presence presence_after(int error);

/// An open directory. The default is the working directory.
struct Folder {
  int descriptor = AT_FDCWD;
  std::string_view path;

  [[nodiscard]] std::string path_of(const std::string& name) const;
};

struct OpenFile {
  Descriptor descriptor;
  std::int64_t size = 0;
  int error = 0;
  std::string path;
};

struct FileText {
  std::string text;
  int error = 0;
};

inline constexpr std::int64_t small_file_limit = std::int64_t{4} << 20;

[[nodiscard]] OpenFile open_regular(Folder folder, const std::string& name);
[[nodiscard]] inline OpenFile open_regular(const std::string& path) {
  return open_regular({}, path);
}
/// For a name that has just been seen to be a regular file of that size; it saves two stats.
[[nodiscard]] OpenFile open_seen(Folder folder, const std::string& name, std::int64_t size);
/// Reads to the end, whatever size the file claims, as /proc and /sys need.
[[nodiscard]] FileText read_all(const OpenFile& file, std::int64_t limit = small_file_limit);
[[nodiscard]] FileText read_file(const std::string& path, std::int64_t limit = small_file_limit);
/// The trimmed text of a file in /proc or /sys, or "" where the kernel does not offer it.
[[nodiscard]] std::string read_value(const std::string& path);
/// A file that the caller named, which may be one of the caller's own pipes.
[[nodiscard]] OpenFile open_input(const std::string& path);
/// Throws UsageError.
[[nodiscard]] std::string read_input(const std::string& path,
                                     std::int64_t limit = small_file_limit);
/// The same for text, where UTF-16 is an error too.
[[nodiscard]] std::string read_text_input(const std::string& path,
                                          std::int64_t limit = small_file_limit);

/// Returns 0 or the errno.
[[nodiscard]] int write_all(int descriptor, std::string_view bytes);

/// Follows links unless `flags` says otherwise.
struct Status {
  struct statx data{};
  int error = 0;

  [[nodiscard]] bool is_directory() const { return error == 0 && S_ISDIR(data.stx_mode); }
  [[nodiscard]] bool is_regular() const { return error == 0 && S_ISREG(data.stx_mode); }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(data.stx_size); }
  [[nodiscard]] std::int64_t modified_at_ms() const {
    return (data.stx_mtime.tv_sec * 1000) + (data.stx_mtime.tv_nsec / 1'000'000);
  }
  [[nodiscard]] std::string file_id() const;
};
[[nodiscard]] Status status_at(Folder folder, const std::string& name, int flags = 0);
/// Of the name itself, if the kernel can answer from its cache. So it never waits for a disk.
[[nodiscard]] std::optional<Status> cached_status_of(const std::string& path);
[[nodiscard]] inline Status status_of(const std::string& path, int flags = 0) {
  return status_at({}, path, flags);
}

struct Listing {
  Descriptor descriptor;
  /// Sorted, without `.` and `..`.
  std::vector<std::string> names;
  int error = 0;
  std::string path;

  [[nodiscard]] Folder folder() const { return {descriptor.get(), path}; }
};
[[nodiscard]] Listing list_at(Folder folder, const std::string& name);
[[nodiscard]] inline Listing list_directory(const std::string& path) { return list_at({}, path); }

/// Resolves the links in as much of the path as exists.
[[nodiscard]] std::string real_path(const std::string& path);
/// The same for a path that answers with errors: it gives what it can, and throws nothing.
[[nodiscard]] std::string follow_readable_links(const std::string& path);
/// Empty where the path is no link.
[[nodiscard]] std::string link_target(const std::string& path);

[[nodiscard]] std::string current_directory();

}  // namespace preflight
