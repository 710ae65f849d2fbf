#include "access_audit.hpp"

#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>

#include "preflight/base/paths.hpp"
#include "preflight/formats/mount_table.hpp"
#include "preflight/probes/account.hpp"

namespace preflight {
namespace {

constexpr unsigned bits(Right need) { return static_cast<unsigned>(need); }

std::string acl_of(const std::string& path) {
  constexpr std::size_t largest = 65536;
  std::string acl(largest, '\0');
  const auto size = ::getxattr(path.c_str(), "system.posix_acl_access", acl.data(), acl.size());
  if (size < 0 && errno != ENODATA && errno != EOPNOTSUPP) expected_error(errno, path);
  return acl.substr(0, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
}

bool kernel_denies(Folder folder, const std::string& name, unsigned wanted) {
  if (::faccessat(folder.descriptor, name.c_str(), static_cast<int>(wanted), 0) == 0) return false;
  // Read-only mounts and immutable flags have rules of their own.
  const int error = errno;
  return error != EROFS && error != ETXTBSY &&
         expected_error(error, folder.path_of(name)) == EACCES;
}

}  // namespace

Right need_for_data_file(std::string_view name) {
  constexpr auto rewritten = name_list(".log", "index", ".tmp", ".swap");
  constexpr auto only_read = name_list("checkpoint", ".snapshot", ".metadata", "meta.properties",
                                       "quorum-state", "Epoch", "myid");
  const auto ends = [&](std::string_view ending) { return name.ends_with(ending); };
  if (std::ranges::any_of(rewritten, ends) || name == ".lock") return Right::write;
  const bool of_zookeeper = name.starts_with("log.") || name.starts_with("snapshot.");
  return of_zookeeper || std::ranges::any_of(only_read, ends) ? Right::read : Right::nothing;
}

AccessAudit::AccessAudit(const DirProbeOptions& options, AccessFacts& facts)
    : options_(options), facts_(facts), groups_(options.user.groups) {
  groups_.push_back(options.user.gid);
}

bool AccessAudit::allowed(Folder folder, const std::string& name, const Status& status,
                          Right need) const {
  if (options_.as_user) return !kernel_denies(folder, name, bits(need));
  const FileRights rights{status.data.stx_uid, status.data.stx_gid, status.data.stx_mode,
                          acl_of(folder.path_of(name))};
  return options_.user.uid == 0 || permits(rights, options_.user.uid, groups_, bits(need));
}

std::string AccessAudit::describe_denial(const Status& status, Right need) const {
  std::string_view verb = (bits(need) & W_OK) != 0 ? "write to" : "read";
  if (need == Right::traverse) verb = "pass through";
  return fmt::format("{} may not {} it (owner {}, mode {:04o})", options_.user.name, verb,
                     user_name(status.data.stx_uid), status.data.stx_mode & 07777U);
}

void AccessAudit::examine(Folder folder, const std::string& name, const Status& status,
                          Right need) {
  if (need == Right::nothing || (status.error != 0 && status.error != EACCES)) return;
  const auto path = [&] { return folder.path_of(name); };
  if (status.error == EACCES) {
    (options_.as_user ? facts_.denied : facts_.hidden)
        .add(path(), options_.as_user ? options_.user.name + " may not reach it" : "");
    return;
  }
  const auto& file = status.data;
  const bool writes = (bits(need) & W_OK) != 0;
  if (need != Right::traverse && need != Right::create) {
    if ((file.stx_mode & S_IWOTH) != 0) facts_.world_writable.add(path());
    if (!options_.as_user && kernel_denies(folder, name, bits(need) & ~unsigned{W_OK}))
      facts_.hidden.add(path());
  }
  // Kafka replaces checkpoints and deletes snapshots, but never has to change these.
  const bool left_alone = !writes && (need != Right::read || name.ends_with("meta.properties") ||
                                      name.ends_with("myid"));
  if (!left_alone && (file.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND)) != 0) {
    facts_.immutable.add(path(), (file.stx_attributes & STATX_ATTR_APPEND) != 0
                                     ? "append-only (chattr +a)"
                                     : "immutable (chattr +i)");
  }
  // The common case needs no further system call: no ACL overrides the owner's bits.
  if (file.stx_uid == options_.user.uid && (file.stx_mode >> 6U & bits(need)) == bits(need)) return;
  if (!allowed(folder, name, status, need)) {
    facts_.denied.add(path(), facts_.denied.wants_example() ? describe_denial(status, need) : "");
  }
}

void AccessAudit::examine(const std::string& path, Right need) {
  examine({}, path, status_of(path), need);
}

std::string AccessAudit::examine_way_to(const std::string& path) {
  std::string reached = "/";
  for (const auto part : split(std::string_view(path).substr(1), '/')) {
    const auto next = path_join(reached, part);
    const auto before = facts_.denied.count;
    examine(reached, Right::traverse);
    if (facts_.denied.count > before) return reached;
    const auto status = status_of(next);
    if (status.error == ENOENT) examine(reached, Right::create);
    if (status.error == EACCES) examine(next, Right::traverse);
    if (!status.is_directory()) return reached;
    reached = next;
  }
  return reached;
}

void AccessAudit::examine_tree(const std::string& path, Heartbeat& heartbeat, int depth) {
  constexpr int deepest = 8;
  const auto listing = list_directory(path);
  for (const auto& name : listing.names) {
    const auto status = status_at(listing.folder(), name, AT_SYMLINK_NOFOLLOW);
    heartbeat.beat();
    if (name == "lost+found" || S_ISLNK(status.data.stx_mode)) continue;
    examine(listing.folder(), name, status,
            status.is_directory() ? Right::manage : need_for_data_file(name));
    if (status.is_directory() && depth < deepest)
      examine_tree(path_join(path, name), heartbeat, depth + 1);
  }
}

}  // namespace preflight
