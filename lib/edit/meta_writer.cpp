#include "preflight/edit/meta_writer.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>

#include "preflight/base/paths.hpp"
#include "preflight/base/sha256.hpp"
#include "preflight/base/text.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/worker.hpp"

namespace preflight {
namespace {

constexpr const char* meta_name = "meta.properties";
// Kafka ignores plain files that it does not know, so a leftover one does no harm.
constexpr const char* temporary_name = "meta.properties.preflight";
constexpr mode_t file_mode = 0644;
constexpr mode_t directory_mode = 0750;

[[noreturn]] void fail(std::string_view action, std::string_view path, std::string_view cause) {
  throw std::runtime_error(fmt::format("cannot {} {}: {}", action, path, cause));
}

void require(bool succeeded, std::string_view action, std::string_view path) {
  if (!succeeded) fail(action, path, error_text(errno));
}

Descriptor open_directory(const std::string& path) {
  Descriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(static_cast<bool>(directory), "open", path);
  return directory;
}

void create_directory(const std::string& path) {
  if (status_of(path).error != ENOENT) return;
  create_directory(parent_path(path));
  require(::mkdir(path.c_str(), directory_mode) == 0, "create", path);
  require(::fsync(open_directory(parent_path(path)).get()) == 0, "sync", parent_path(path));
}

class LockedDirectory {
 public:
  /// An OFD lock conflicts with the POSIX lock that Kafka takes, and lasts until the descriptor
  /// closes.
  explicit LockedDirectory(std::string path)
      : path_(std::move(path)),
        directory_(open_directory(path_)),
        lock_(::openat(directory_.get(), ".lock",
                       O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, file_mode)) {
    require(static_cast<bool>(lock_), "open", path_of(".lock"));
    struct flock whole_file{};
    whole_file.l_type = F_WRLCK;
    require(::fcntl(lock_.get(), F_OFD_SETLK, &whole_file) == 0, "lock", path_of(".lock"));
  }

  void apply(const MetaChange& change) const {
    const auto status = status_at({directory_.get(), path_}, meta_name, AT_SYMLINK_NOFOLLOW);
    if (change.before_sha256.empty()) {
      if (status.error != ENOENT)
        fail("create", change.path,
             status.error == 0 ? "it has appeared meanwhile" : error_text(status.error));
      return replace(meta_name, change.after, std::nullopt);
    }
    if (!status.is_regular())
      fail("convert", change.path,
           error_text(status.error != 0 ? status.error : not_a_regular_file));
    const auto old_text = read_verified(meta_name, change.before_sha256);
    const std::string backup(file_name(change.backup));
    replace(backup, old_text, status);
    [[maybe_unused]] const auto copy = read_verified(backup, change.before_sha256);
    replace(meta_name, change.after, status);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const { return path_join(path_, name); }

  [[nodiscard]] std::string read_verified(const std::string& name,
                                          const std::string& sha256) const {
    auto file = read_all(open_regular({directory_.get(), path_}, name));
    if (file.error != 0) fail("read", path_of(name), error_text(file.error));
    if (sha256_hex(file.text) != sha256)
      fail("trust", path_of(name), "it is not the text that was judged");
    return std::move(file.text);
  }

  void replace(const std::string& name, std::string_view text,
               const std::optional<Status>& model) const {
    const auto temporary = path_of(temporary_name);
    require(::unlinkat(directory_.get(), temporary_name, 0) == 0 || errno == ENOENT, "remove",
            temporary);
    const Descriptor file(::openat(directory_.get(), temporary_name,
                                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file_mode));
    require(static_cast<bool>(file), "create", temporary);
    if (model) {
      // Only root may give a file away. Where that fails, the service's user keeps it, which
      // serves.
      require(::fchown(file.get(), model->data.stx_uid, model->data.stx_gid) == 0 || errno == EPERM,
              "set the owner of", temporary);
      require(::fchmod(file.get(), model->data.stx_mode & 0777U) == 0, "set the mode of",
              temporary);
    }
    if (const int error = write_all(file.get(), text); error != 0)
      fail("write", temporary, error_text(error));
    require(::fsync(file.get()) == 0, "sync", temporary);
    require(::renameat(directory_.get(), temporary_name, directory_.get(), name.c_str()) == 0,
            "replace", path_of(name));
    require(::fsync(directory_.get()) == 0, "sync", path_);
  }

  std::string path_;
  Descriptor directory_;
  Descriptor lock_;
};

void write_files(std::span<const MetaChange> changes, const Facts& facts, Heartbeat& heartbeat) {
  std::vector<LockedDirectory> locked;
  // The existing ones come first, so that nothing is created beside a broker that has just started.
  for (const auto& dir : facts.directories) {
    if (dir.presence == Presence::present) locked.emplace_back(dir.path);
  }
  for (const auto& change : changes) {
    const auto path = parent_path(change.path);
    if (std::ranges::find(locked, path, &LockedDirectory::path) == locked.end()) {
      create_directory(path);
      locked.emplace_back(path);
    }
    std::ranges::find(locked, path, &LockedDirectory::path)->apply(change);
    heartbeat.beat();
  }
}

}  // namespace

void apply_changes(std::span<const MetaChange> changes, const Facts& facts,
                   const Patience& patience) {
  const Job job{facts.service.user, [&](Heartbeat& heartbeat) {
                  write_files(changes, facts, heartbeat);
                  return std::string();
                }};
  const auto result = run_jobs({&job, 1}, patience).front();
  try {
    [[maybe_unused]] const auto nothing = result.text();
  } catch (const std::runtime_error& error) {
    Strings paths;
    std::ranges::transform(changes, std::back_inserter(paths), &MetaChange::path);
    throw std::runtime_error(fmt::format(
        "{} (while writing {}); every directory still has a whole file, old or new, and running the command again finishes the job",
        error.what(), join(paths)));
  }
}

}  // namespace preflight
