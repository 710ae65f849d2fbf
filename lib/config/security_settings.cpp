// What the facts may say of settings whose values stay on the node.
#include "config_parts.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/sha256.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

/// So few bits tell two secrets apart 4,095 times in 4,096, and countless secrets share them.
std::string mark_of(const std::string& written, const Settings& all, const ConfigInput& input) {
  constexpr std::size_t hex_digits = 3;
  if (std::ranges::count(written, '$') > 1) return {};
  try {
    const auto secret = apply_providers(written, all, input);
    return secret ? sha256_hex(trim(*secret)).substr(0, hex_digits) : "";
  } catch (const UsageError&) {
    return {};
  }
}

}  // namespace

Settings marks_of_secrets(const Settings& all, const ConfigInput& input) {
  const bool may_migrate = all.contains("zookeeper.connect") || all.contains(encoder_secret);
  Settings marks;
  for (const auto& [key, known_as] : {std::pair(encoder_secret, encoder_secret),
                                      {"delegation.token.master.key", token_secret},
                                      {token_secret, token_secret}}) {
    if (may_migrate && all.contains(key)) marks[known_as] = mark_of(all.at(key), all, input);
  }
  return marks;
}

std::optional<SuperUsers> super_users_in(const Settings& all) {
  const auto users = setting(all, "super.users");
  if (contains(users, "${")) return std::nullopt;
  const auto is_anonymous = [](std::string_view user) { return trim(user) == "User:ANONYMOUS"; };
  if (std::ranges::any_of(split(users, ';'), is_anonymous)) return SuperUsers::anonymous;
  return trim(users).empty() ? SuperUsers::nobody : SuperUsers::others;
}

}  // namespace preflight
