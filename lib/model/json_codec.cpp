#include "json_codec.hpp"

namespace preflight::codec {
namespace {

// Objects get a line per field. Lists of numbers and of rows stay on one line, which keeps the
// facts of a large node small.
void write_indented(const Json& json, std::size_t depth, std::string& out) {
  const bool spread =
      json.is_structured() && !json.empty() && (json.is_object() || json.front().is_object());
  if (!spread) {
    out += json.dump();
    return;
  }
  out += json.is_object() ? '{' : '[';
  std::string_view separator = "\n";
  for (const auto& item : json.items()) {
    out.append(separator).append(2 * (depth + 1), ' ');
    if (json.is_object()) out += Json(item.key()).dump() + ": ";
    write_indented(item.value(), depth + 1, out);
    separator = ",\n";
  }
  out.append("\n").append(2 * depth, ' ') += json.is_object() ? '}' : ']';
}

}  // namespace

std::string dump(const Json& json, JsonStyle style) {
  if (style == JsonStyle::one_line) return json.dump();
  std::string out;
  write_indented(json, 0, out);
  return out + "\n";
}

}  // namespace preflight::codec
