#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "preflight/model/facts.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

/// NAME, or UID:GID[,GID…]. Throws UsageError.
[[nodiscard]] Account parse_account(const std::string& text);
[[nodiscard]] std::optional<Account> find_account(const std::string& name_or_uid);
[[nodiscard]] std::optional<std::uint32_t> find_group(const std::string& name_or_gid);
/// The account of a file's owner; `gid` serves where the uid has no entry.
[[nodiscard]] Account account_of(std::uint32_t uid, std::uint32_t gid);
[[nodiscard]] Account calling_account();
/// The local name of a uid, or the number.
[[nodiscard]] std::string user_name(std::uint32_t uid);

/// A file's owner, unless that is root.
[[nodiscard]] std::optional<Account> unprivileged_owner(const Status& status);
/// The owner of the first link on an absolute path that is not root's.
[[nodiscard]] std::optional<Account> planter_of(const std::string& path);

/// Takes on the user's ids for good, where the caller is root. Throws std::system_error.
void become(const Account& user);

}  // namespace preflight
