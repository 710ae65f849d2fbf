#pragma once

#include "preflight/config/config_file.hpp"
#include "preflight/config/secrets.hpp"
#include "preflight/formats/properties.hpp"

// The steps of resolve_config.
namespace preflight {

inline constexpr std::size_t most_oddities = 50;
/// In one value.
inline constexpr std::ptrdiff_t most_variables = 256;

/// Throws UsageError where the file is a template that nothing has filled in.
void reject_templates(const ConfigInput& input, const Properties& file, KeyFilter is_public);
/// The first placeholder in a value that the server would take literally, or "".
[[nodiscard]] std::string_view placeholder_in(std::string_view value);

[[nodiscard]] std::vector<ConfigOddity> find_oddities(const Properties& file, KeyFilter is_public);

/// Replaces `${alias:[path:]key}` as Kafka's config providers do; nothing where a variable belongs
/// to a provider that only the server can ask.
[[nodiscard]] std::optional<std::string> apply_providers(std::string_view value,
                                                         const Settings& all,
                                                         const ConfigInput& input);

/// Fills in `paths` and `reads_login_file`.
void find_needed_paths(const ConfigInput& input, NodeConfig& config);
/// The path, unless a secret may have run into it; then "".
[[nodiscard]] std::string harmless_path(std::string_view path);

/// ConfigFacts::secret_marks.
[[nodiscard]] Settings marks_of_secrets(const Settings& all, const ConfigInput& input);
[[nodiscard]] std::optional<SuperUsers> super_users_in(const Settings& all);

}  // namespace preflight
