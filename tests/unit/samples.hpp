#pragma once

#include <string>

#include "preflight/probes/file.hpp"

namespace preflight {

/// A file under fixtures/. All but the text ones were written by the real servers.
inline std::string sample(const std::string& path) { return read_input(FIXTURES "/" + path); }

inline std::string example_file(const std::string& name) {
  return sample("examples/migrated-broker/data/" + name);
}

inline std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  return bytes;
}

}  // namespace preflight
