#include "json_codec.hpp"

namespace preflight::codec {
namespace {

constexpr std::size_t deepest_nesting = 32;
constexpr int most_fields = 512;

// The library copies and frees values by recursion, and finds a field by a linear search. So the
// shape is bounded before it sees the text.
std::string exceeded_limit(std::string_view text, std::int64_t most_values) {
  std::vector<int> fields_by_depth{0};
  std::int64_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == '[' || letter == '{') {
      if (fields_by_depth.size() > deepest_nesting)
        return fmt::format("nested more than {} levels deep", deepest_nesting);
      fields_by_depth.push_back(0);
    } else if ((letter == ']' || letter == '}') && fields_by_depth.size() > 1) {
      fields_by_depth.pop_back();
    } else if (letter == ':' && ++fields_by_depth.back() > most_fields) {
      return fmt::format("an object has more than {} fields", most_fields);
    } else if (letter == ',' && ++values > most_values) {
      return fmt::format("more than {} values", most_values);
    }
  }
  return {};
}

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

Parsed parse(std::string_view text, std::string_view origin, std::int64_t most_values) {
  if (const auto limit = exceeded_limit(text, most_values); !limit.empty())
    throw UsageError(fmt::format("{}: {}", origin, limit));
  try {
    return Parsed::parse(text);
  } catch (const Json::exception& error) {
    // The library goes on to quote the input, which may be some other, secret file.
    const auto cause = cut(cut(error.what(), ' ').second, ';').first;
    throw UsageError(fmt::format("{}: not JSON: {}", origin, cause));
  }
}

std::string dump(const Json& json, JsonStyle style) {
  if (style == JsonStyle::one_line) return json.dump();
  std::string out;
  write_indented(json, 0, out);
  return out + "\n";
}

void expect(bool holds, std::string_view what) {
  if (!holds) throw UsageError(fmt::format(" is not {}", what));
}

}  // namespace preflight::codec
