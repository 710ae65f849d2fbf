#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <type_traits>
#include <utility>
#include <vector>

#include "preflight/base/error.hpp"
#include "preflight/base/names.hpp"
#include "preflight/base/set.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/model/json.hpp"
#include "preflight/model/stated.hpp"

// One list of fields drives writing, reading and the schema. The structured binding stops the
// build when a struct gains a member that its list lacks.
#define PREFLIGHT_JSON_MEMBER(member) visit(#member, whole.member);
#define PREFLIGHT_JSON_FIELDS(Type, as_row, ...)                                    \
  template <>                                                                       \
  struct Fields<Type> {                                                             \
    static constexpr bool row = as_row;                                             \
    static void each(auto& whole, auto&& visit) {                                   \
      [[maybe_unused]] const auto& [__VA_ARGS__] = whole;                           \
      NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(PREFLIGHT_JSON_MEMBER, __VA_ARGS__)) \
    }                                                                               \
  }
#define PREFLIGHT_JSON_OBJECT(Type, ...) PREFLIGHT_JSON_FIELDS(Type, false, __VA_ARGS__)
// A row is an array of the values alone, for what a node has thousands of. It only grows at the
// end.
#define PREFLIGHT_JSON_ROW(Type, ...) PREFLIGHT_JSON_FIELDS(Type, true, __VA_ARGS__)

namespace preflight::codec {

/// What is written keeps the order of its fields. That costs copies, so what is read does not.
using Json = nlohmann::ordered_json;
using Parsed = nlohmann::json;

template <class Type>
struct Fields;

/// The fields that were absent, or had a value that is not known, as paths such as "kafka/lock".
/// They are passed outwards, up to a type that has an overload of `forget_unread`.
using Unread = std::set<std::string>;

template <class Type, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

[[nodiscard]] Parsed parse(std::string_view text, std::string_view origin,
                           std::int64_t most_values = INT64_MAX);
[[nodiscard]] std::string dump(const Json& json, JsonStyle style);
/// Throws UsageError saying that the value is not `what`.
void expect(bool holds, std::string_view what);

template <class Type>
Json write(const Type& value) {
  if constexpr (std::is_enum_v<Type>) {
    return name_of(value);
  } else if constexpr (std::is_arithmetic_v<Type>) {
    return value;
  } else if constexpr (std::is_same_v<Type, std::string>) {
    return valid_utf8(value);
  } else if constexpr (std::is_same_v<Type, Stated>) {
    return value.value_or(0);
  } else if constexpr (is_a<Type, Set>) {
    auto names = Json::array();
    for (const auto member : values_of<typename Type::value_type>()) {
      if (value.contains(member)) names.push_back(name_of(member));
    }
    return names;
  } else if constexpr (is_a<Type, std::optional>) {
    return value ? write(*value) : Json();
  } else if constexpr (is_a<Type, std::vector>) {
    auto items = Json::array();
    for (const auto& item : value) items.push_back(write(item));
    return items;
  } else if constexpr (is_a<Type, std::map>) {
    auto items = Json::object();
    for (const auto& [key, item] : value) items[valid_utf8(key)] = write(item);
    return items;
  } else {
    auto json = Fields<Type>::row ? Json::array() : Json::object();
    if constexpr (!Fields<Type>::row) {
      // An object that outgrows its room copies all that it holds.
      std::size_t count = 0;
      Fields<Type>::each(value, [&](const char* /*name*/, const auto& /*member*/) { ++count; });
      json.template get_ref<Json::object_t&>().reserve(count);
    }
    Fields<Type>::each(value, [&](const char* name, const auto& member) {
      (Fields<Type>::row ? json[json.size()] : json[name]) = write(member);
    });
    return json;
  }
}

template <class Type>
void read(const Parsed& json, Type& value, Unread& unread);

template <class Type>
void read_fields(const Parsed& json, Type& value, Unread& unread) {
  constexpr bool row = Fields<Type>::row;
  expect(row ? json.is_array() : json.is_object(), row ? "a list" : "an object");
  Unread here;
  std::size_t index = 0;
  Fields<Type>::each(value, [&](const char* name, auto& member) {
    try {
      Unread within;
      if (row ? index < json.size() : json.contains(name)) {
        read(row ? json[index] : json[name], member, within);
      } else {
        within.emplace();
      }
      for (const auto& path : within) here.insert(name + (path.empty() ? "" : "/" + path));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("/{}{}", name, error.what()));
    }
    ++index;
  });
  if constexpr (requires { forget_unread(value, here); }) {
    forget_unread(value, here);
  } else if (!here.empty()) {
    unread.merge(here);
  }
}

template <class Type>
void read_scalar(const Parsed& json, Type& value, Unread& unread) {
  if constexpr (std::is_enum_v<Type>) {
    expect(json.is_string(), "a string");
    const auto found = named<Type>(json.get<std::string>());
    if (!found) unread.emplace();
    value = found.value_or(value);
  } else if constexpr (std::is_same_v<Type, bool>) {
    expect(json.is_boolean(), "true or false");
    value = json.get<bool>();
  } else {
    expect(json.is_number_integer() && std::in_range<Type>(json.get<std::int64_t>()),
           "a whole number in range");
    // No real figure comes near the bound, and within it the rules' sums cannot overflow.
    constexpr auto bound = std::int64_t{1} << 53;
    value = static_cast<Type>(std::clamp(json.get<std::int64_t>(), -bound, bound));
  }
}

template <class Type>
void read(const Parsed& json, Type& value, Unread& unread) {
  if constexpr (std::is_scalar_v<Type>) {
    read_scalar(json, value, unread);
  } else if constexpr (std::is_same_v<Type, std::string>) {
    expect(json.is_string(), "a string");
    value = json.get<std::string>();
  } else if constexpr (std::is_same_v<Type, Stated>) {
    read(json, value.emplace(), unread);
    value = Stated::if_positive(value);
  } else if constexpr (is_a<Type, Set>) {
    Strings names;
    read(json, names, unread);
    for (const auto member : values_of<typename Type::value_type>()) {
      if (has(names, name_of(member))) value.insert(member);
    }
  } else if constexpr (is_a<Type, std::optional>) {
    if (!json.is_null()) read(json, value.emplace(), unread);
  } else if constexpr (is_a<Type, std::vector>) {
    expect(json.is_array(), "a list");
    // A struct takes a thousand times the memory of the "{}" that stands for it.
    constexpr auto most_items = (std::size_t{128} << 20U) / sizeof(typename Type::value_type);
    if (json.size() > most_items)
      expect(false, fmt::format("a list of at most {} items", most_items));
    value.reserve(json.size());
    for (const auto& item : json) read(item, value.emplace_back(), unread);
  } else if constexpr (is_a<Type, std::map>) {
    expect(json.is_object(), "an object");
    for (const auto& item : json.items()) read(item.value(), value[item.key()], unread);
  } else {
    read_fields(json, value, unread);
  }
}

template <class Type>
Type decode(const Parsed& json, std::string_view origin) {
  try {
    Type value{};
    Unread unread;
    read(json, value, unread);
    return value;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", origin, trim(error.what())));
  }
}

template <class Type>
Json describe() {
  Json schema;
  if constexpr (std::is_enum_v<Type>) {
    for (const auto name : names_of(Type{})) schema["enum"].push_back(name);
  } else if constexpr (std::is_arithmetic_v<Type>) {
    schema["type"] = std::is_same_v<Type, bool> ? "boolean" : "integer";
  } else if constexpr (std::is_same_v<Type, std::string>) {
    schema["type"] = "string";
  } else if constexpr (std::is_same_v<Type, Stated>) {
    schema = describe<std::int32_t>();
  } else if constexpr (is_a<Type, Set>) {
    schema = describe<std::vector<typename Type::value_type>>();
  } else if constexpr (is_a<Type, std::optional>) {
    schema["anyOf"][0] = describe<typename Type::value_type>();
    schema["anyOf"][1]["type"] = "null";
  } else if constexpr (is_a<Type, std::vector>) {
    schema["type"] = "array";
    schema["items"] = describe<typename Type::value_type>();
  } else if constexpr (is_a<Type, std::map>) {
    schema["type"] = "object";
    schema["additionalProperties"] = describe<typename Type::mapped_type>();
  } else {
    schema["type"] = Fields<Type>::row ? "array" : "object";
    const Type sample{};
    Fields<Type>::each(sample, [&]<class Member>(const char* name, const Member& /*member*/) {
      if (Fields<Type>::row) {
        schema["prefixItems"].emplace_back(describe<Member>())["title"] = name;
      } else {
        schema["properties"][name] = describe<Member>();
      }
    });
  }
  return schema;
}

}  // namespace preflight::codec

namespace preflight {

template <class Value>
std::string to_json(const Value& value, JsonStyle style) {
  return codec::dump(codec::write(value), style);
}

template <class Value>
Value from_json(std::string_view text, std::string_view origin) {
  return codec::decode<Value>(codec::parse(text, origin), origin);
}

template <class Value>
std::string json_schema(std::string_view title) {
  codec::Json schema;
  schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
  schema["title"] = title;
  schema.update(codec::describe<Value>());
  return codec::dump(schema, JsonStyle::indented);
}

}  // namespace preflight
