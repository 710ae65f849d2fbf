// Keeps passwords out of text that is about to be shown or stored.
#pragma once

#include <string>
#include <string_view>

#include "preflight/formats/properties.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {

using KeyFilter = bool (*)(std::string_view key);

/// The value of an allow-listed key, up to where some other setting has run into it: through a
/// stray backslash, a lost line break or a comment. The rest becomes `hidden_mark`.
[[nodiscard]] std::string value_without_secrets(const Property& entry, KeyFilter is_public);

/// A line of a server's log. Of one that may hold a secret, only the `sign` in it is kept.
[[nodiscard]] std::string quote_without_secrets(std::string_view line, std::string_view sign);

}  // namespace preflight
