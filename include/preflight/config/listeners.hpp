#pragma once

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

inline constexpr auto security_protocols =
    name_list("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL");

/// The security protocol of a listener, as written; "" where the settings give it none.
[[nodiscard]] std::string protocol_in(const Settings& values, std::string_view listener);
/// Of a list such as listeners or listener.security.protocol.map, in lower case.
[[nodiscard]] Strings listener_names(std::string_view list);

}  // namespace preflight
