#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace preflight {

struct Property {
  std::string key;
  std::string value;
  std::int32_t line = 0;
  /// The value's text held a backslash that Java dropped or made a control character of.
  bool lost_backslash = false;
  /// Where in the value each line begins that a backslash joined to it.
  std::vector<std::size_t> continuations;
};

struct Properties {
  /// In file order, repeats included; the last one wins. Keys and values are UTF-8.
  std::vector<Property> entries;
  /// Where loading failed on a bad `\u` escape, the only syntax error there is; else 0.
  std::int32_t malformed_line = 0;
};

enum class Encoding : std::uint8_t { latin1, utf8 };

/// java.util.Properties.load. Kafka and ZooKeeper read their configs as Latin-1.
[[nodiscard]] Properties parse_properties(std::string_view text,
                                          Encoding encoding = Encoding::latin1);

}  // namespace preflight
