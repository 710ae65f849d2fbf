#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "preflight/base/error.hpp"
#include "preflight/base/names.hpp"
#include "preflight/base/set.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/model/broker_list.hpp"
#include "preflight/model/json.hpp"
#include "preflight/model/packed_rows.hpp"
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

/// What is written keeps the order of its fields.
using Json = nlohmann::ordered_json;

template <class Type>
struct Fields;

template <class Type, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;
template <class Type>
inline constexpr bool is_a_list =
    is_a<Type, std::vector> || is_a<Type, PackedRows> || std::is_same_v<Type, BrokerList>;

[[nodiscard]] std::string dump(const Json& json, JsonStyle style);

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
  } else if constexpr (is_a_list<Type>) {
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
  } else if constexpr (is_a_list<Type>) {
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
std::string json_schema(std::string_view title) {
  codec::Json schema;
  schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
  schema["title"] = title;
  schema.update(codec::describe<Value>());
  return codec::dump(schema, JsonStyle::indented);
}

}  // namespace preflight
