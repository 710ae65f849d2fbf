#include "preflight/probes/account.hpp"

#include <grp.h>
#include <unistd.h>

#include <system_error>

#include "preflight/base/error.hpp"
#include "preflight/base/text.hpp"
#include "preflight/probes/file.hpp"
#include "program_output.hpp"

// A static glibc crashes in getpwnam when it loads NSS modules. So the local files are read
// directly, and directory services are asked through the host's own getent and id.
namespace preflight {
namespace {

std::optional<std::uint32_t> parse_id(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number >= UINT32_MAX) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

/// The fields of the passwd or group line whose name, or else whose number, is `key`.
std::optional<Strings> find_entry(std::string_view table, std::string_view key) {
  for (const std::size_t column : {0U, 2U}) {
    for (const auto line : split(table, '\n')) {
      const auto fields = split(line, ':');
      if (fields.size() >= 4 && fields[column] == key) return Strings(fields.begin(), fields.end());
    }
  }
  return std::nullopt;
}

std::optional<Strings> ask_directory(const char* database, const std::string& key) {
  return find_entry(output_of({"/usr/bin/getent", database, "--", key}), key);
}

std::vector<std::uint32_t> local_groups(std::string_view user) {
  std::vector<std::uint32_t> groups;
  const auto table = read_file("/etc/group").text;
  for (const auto line : split(table, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 4 || !has(split(fields[3], ','), user)) continue;
    if (const auto gid = parse_id(fields[2])) groups.push_back(*gid);
  }
  return groups;
}

std::vector<std::uint32_t> directory_groups(const std::string& user) {
  std::vector<std::uint32_t> groups;
  const auto listed = output_of({"/usr/bin/id", "-G", "--", user});
  for (const auto word : words(listed)) {
    if (const auto gid = parse_id(word)) groups.push_back(*gid);
  }
  return groups;
}

}  // namespace

std::optional<Account> find_account(const std::string& name_or_uid) {
  auto entry = find_entry(read_file("/etc/passwd").text, name_or_uid);
  const bool local = entry.has_value();
  if (!local) entry = ask_directory("passwd", name_or_uid);
  if (!entry) return std::nullopt;
  const auto& name = entry->at(0);
  const auto uid = parse_id(entry->at(2));
  const auto gid = parse_id(entry->at(3));
  if (!uid || !gid) return std::nullopt;
  return Account{name, *uid, *gid, local ? local_groups(name) : directory_groups(name)};
}

std::optional<std::uint32_t> find_group(const std::string& name_or_gid) {
  if (const auto gid = parse_id(name_or_gid)) return gid;
  auto entry = find_entry(read_file("/etc/group").text, name_or_gid);
  if (!entry) entry = ask_directory("group", name_or_gid);
  return entry ? parse_id(entry->at(2)) : std::nullopt;
}

std::string user_name(std::uint32_t uid) {
  const auto entry = find_entry(read_file("/etc/passwd").text, std::to_string(uid));
  return entry ? entry->at(0) : std::to_string(uid);
}

Account parse_account(const std::string& text) {
  const auto [user, groups] = cut(text, ':');
  const auto uid = parse_id(user);
  auto account =
      uid && !groups.empty() ? Account{user_name(*uid), *uid} : find_account(std::string(user));
  if (!account) {
    throw UsageError(fmt::format(
        "--user {}: no such user here; for one without an account, give UID:GID[,GID...]", text));
  }
  const auto names = list_items(groups);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto gid = find_group(names[index]);
    if (!gid) throw UsageError(fmt::format("--user {}: no such group, {}", text, names[index]));
    (index == 0 ? account->gid : account->groups.emplace_back()) = *gid;
  }
  return *account;
}

Account account_of(std::uint32_t uid, std::uint32_t gid) {
  if (uid == ::geteuid()) return calling_account();
  return find_account(std::to_string(uid)).value_or(Account{std::to_string(uid), uid, gid});
}

Account calling_account() {
  Account account{user_name(::geteuid()), ::geteuid(), ::getegid()};
  account.groups.resize(static_cast<std::size_t>(std::max(::getgroups(0, nullptr), 0)));
  if (::getgroups(static_cast<int>(account.groups.size()), account.groups.data()) < 0) {
    account.groups.clear();
  }
  return account;
}

void become(const Account& user) {
  if (::geteuid() != 0 || user.uid == 0) return;
  if (::setgroups(user.groups.size(), user.groups.data()) != 0 ||
      ::setresgid(user.gid, user.gid, user.gid) != 0 ||
      ::setresuid(user.uid, user.uid, user.uid) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot become " + user.name);
  }
}

std::optional<Account> unprivileged_owner(const Status& status) {
  if (status.error != 0 || status.data.stx_uid == 0) return std::nullopt;
  return account_of(status.data.stx_uid, status.data.stx_gid);
}

std::optional<Account> planter_of(const std::string& path) {
  std::string way;
  for (const auto part : split(std::string_view(path).substr(1), '/')) {
    way.append("/").append(part);
    const auto status = status_of(way, AT_SYMLINK_NOFOLLOW);
    if (!S_ISLNK(status.data.stx_mode)) continue;
    if (auto owner = unprivileged_owner(status)) return owner;
  }
  return std::nullopt;
}

}  // namespace preflight
