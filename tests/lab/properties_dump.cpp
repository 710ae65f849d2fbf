// Prints what the parser makes of each file in a bundle, in the form that PropertiesDump.java does.
#include <iostream>
#include <map>

#include "preflight/base/text.hpp"
#include "preflight/formats/bytes.hpp"
#include "preflight/formats/properties.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

std::string hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

std::string dump(std::string_view file) {
  const auto properties = parse_properties(file);
  if (properties.malformed_line != 0) return "malformed";
  std::map<std::string, std::string> entries;
  for (const auto& entry : properties.entries) entries[hex(entry.key)] = hex(entry.value);
  std::string line;
  for (const auto& [key, value] : entries) line += fmt::format("{}={} ", key, value);
  return line;
}

}  // namespace
}  // namespace preflight

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace preflight;
  const auto bundle = read_input("/dev/stdin", std::int64_t{1} << 30);
  for (Cursor files(bundle); !files.rest().empty();)
    std::cout << dump(files.take(files.read<std::uint32_t>())) << '\n';
}
