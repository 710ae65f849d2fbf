// Reads JSON straight into the structs, with no tree between.
#pragma once

#include <any>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace preflight::codec {

/// The fields that were absent, or had a value that is not known, as paths such as "kafka/lock".
/// They are passed outwards, up to a type that has an overload of `forget_unread`.
using Unread = std::set<std::string>;

struct Decoder;

/// Where a value goes. With no decoder it is skipped.
struct Target {
  void* value = nullptr;
  const Decoder* decoder = nullptr;
};

struct Field {
  std::string_view name;
  /// Within its struct, in bytes.
  std::ptrdiff_t offset = 0;
  const Decoder* decoder = nullptr;
};

enum class Shape : std::uint8_t { boolean, number, text, list, row, map, object };

/// How one type is filled. Each function takes a pointer to that type.
struct Decoder {
  Shape shape = Shape::object;
  /// Of an optional, which has nothing else: it makes room for the value.
  Target (*engage)(void*) = nullptr;
  /// Of a number or boolean. False where it is out of range.
  bool (*take_number)(void*, std::int64_t) = nullptr;
  /// False for a name that is not known.
  bool (*take_text)(void*, std::string_view) = nullptr;
  /// Of a row or object.
  std::span<const Field> (*fields)() = nullptr;
  void (*forget)(void*, const Unread&) = nullptr;
  /// Of a map.
  Target (*entry)(void*, std::string_view key) = nullptr;
  /// Of a list. The `scratch` lasts from list to list.
  Target (*item)(void*, std::any& scratch) = nullptr;
  void (*end_item)(std::any& scratch) = nullptr;
  void (*end_list)(void*, std::any& scratch) = nullptr;
  std::size_t most_items = SIZE_MAX;
};

struct Reading {
  /// The first value that does not fit its field, in words; or "".
  std::string misfit;
  /// The fields that the outermost object has.
  std::set<std::string_view> present;

  /// Throws UsageError.
  void expect_a_fit(std::string_view origin) const;
};

/// Throws UsageError for what is no JSON, or exceeds a limit.
[[nodiscard]] Reading read(std::string_view text, Target target, std::string_view origin,
                           std::int64_t most_values = INT64_MAX);

}  // namespace preflight::codec
