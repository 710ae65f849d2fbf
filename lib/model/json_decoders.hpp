// The decoder of each type, from its list of fields.
#pragma once

#include "json_codec.hpp"
#include "json_events.hpp"

namespace preflight::codec {

template <class Type>
constexpr Decoder make_decoder();

template <class Type>
Target target_of(Type& value) {
  static constexpr Decoder decoder = make_decoder<Type>();
  return {&value, &decoder};
}

template <class Type>
Type& as(void* value) {
  return *static_cast<Type*>(value);
}

template <class Type>
bool take_number(void* value, std::int64_t number) {
  if constexpr (std::is_same_v<Type, bool>) {
    as<Type>(value) = number != 0;
    return true;
  } else if constexpr (std::is_same_v<Type, Stated>) {
    as<Type>(value) = Stated::if_positive(static_cast<std::int32_t>(number));
    return std::in_range<std::int32_t>(number);
  } else {
    // No real figure comes near the bound, and within it the rules' sums cannot overflow.
    constexpr auto bound = std::int64_t{1} << 53;
    as<Type>(value) = static_cast<Type>(std::clamp(number, -bound, bound));
    return std::in_range<Type>(number);
  }
}

template <class Type>
bool take_text(void* value, std::string_view text) {
  if constexpr (std::is_enum_v<Type>) {
    const auto found = named<Type>(text);
    if (!found) return false;
    as<Type>(value) = *found;
  } else if constexpr (is_a<Type, Set>) {
    if (const auto member = named<typename Type::value_type>(text)) as<Type>(value).insert(*member);
  } else {
    as<Type>(value) = text;
  }
  return true;
}

template <class Type>
Target member_of_set(void* value, std::any& /*scratch*/) {
  static constexpr Decoder member{.shape = Shape::text, .take_text = take_text<Type>};
  return {value, &member};
}

template <class Type>
std::span<const Field> fields_of() {
  static const auto fields = [] {
    Type sample{};
    std::vector<Field> found;
    Fields<Type>::each(sample, [&](std::string_view name, auto& member) {
      const auto [value, decoder] = target_of(member);
      found.push_back(
          {name, static_cast<char*>(value) - reinterpret_cast<char*>(&sample), decoder});
    });
    return found;
  }();
  return fields;
}

/// A struct takes a thousand times the memory of the "{}" that stands for it.
template <class List>
inline constexpr auto most_items = (std::size_t{128} << 20U) / sizeof(typename List::value_type);

template <class List>
constexpr Decoder decoder_of_list() {
  Decoder decoder{
      .shape = Shape::list,
      .item = [](void* list,
                 std::any& /*scratch*/) { return target_of(as<List>(list).emplace_back()); },
      .most_items = most_items<List>};
  if constexpr (is_a<List, std::vector>)
    decoder.end_list = [](void* list, std::any& /*scratch*/) { as<List>(list).shrink_to_fit(); };
  return decoder;
}

/// The lists grow in one buffer, and each gets a copy of just the right size.
template <class List>
constexpr Decoder decoder_of_packed_rows() {
  using Row = typename List::value_type;
  struct Scratch {
    Row row;
    List rows;

    static Scratch& in(std::any& scratch) {
      auto* found = std::any_cast<Scratch>(&scratch);
      return found != nullptr ? *found : scratch.emplace<Scratch>();
    }
  };
  return {
      .shape = Shape::list,
      .item = [](void* /*list*/, std::any& scratch) { return target_of(Scratch::in(scratch).row); },
      .end_item =
          [](std::any& scratch) {
            auto& [row, rows] = Scratch::in(scratch);
            rows.push_back(row);
            row = {};
          },
      .end_list =
          [](void* list, std::any& scratch) {
            as<List>(list) = Scratch::in(scratch).rows;
            Scratch::in(scratch).rows.clear();
          },
      .most_items = most_items<List>};
}

template <class Type>
constexpr Decoder decoder_of_struct() {
  Decoder decoder{.shape = Fields<Type>::row ? Shape::row : Shape::object,
                  .fields = fields_of<Type>};
  if constexpr (requires(Type value) { forget_unread(value, Unread()); })
    decoder.forget = [](void* value, const Unread& unread) {
      forget_unread(as<Type>(value), unread);
    };
  return decoder;
}

template <class Type>
constexpr Decoder make_decoder() {
  if constexpr (std::is_enum_v<Type> || std::is_same_v<Type, std::string>) {
    return {.shape = Shape::text, .take_text = take_text<Type>};
  } else if constexpr (std::is_integral_v<Type> || std::is_same_v<Type, Stated>) {
    return {.shape = std::is_same_v<Type, bool> ? Shape::boolean : Shape::number,
            .take_number = take_number<Type>};
  } else if constexpr (is_a<Type, Set>) {
    return {.shape = Shape::list, .item = member_of_set<Type>};
  } else if constexpr (is_a<Type, std::optional>) {
    return {.engage = [](void* value) { return target_of(as<Type>(value).emplace()); }};
  } else if constexpr (is_a<Type, PackedRows>) {
    return decoder_of_packed_rows<Type>();
  } else if constexpr (is_a_list<Type>) {
    return decoder_of_list<Type>();
  } else if constexpr (is_a<Type, std::map>) {
    return {.shape = Shape::map, .entry = [](void* map, std::string_view key) {
              return target_of(as<Type>(map)[std::string(key)]);
            }};
  } else {
    return decoder_of_struct<Type>();
  }
}

}  // namespace preflight::codec

namespace preflight {

template <class Value>
Value from_json(std::string_view text, std::string_view origin) {
  Value value{};
  codec::read(text, codec::target_of(value), origin).expect_a_fit(origin);
  return value;
}

}  // namespace preflight
