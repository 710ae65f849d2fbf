#pragma once

#include <optional>
#include <string>
#include <vector>

#include "preflight/base/text.hpp"
#include "preflight/model/metadata_facts.hpp"

namespace preflight {

/// A value is followed by all that it holds; in an object, by each key and then its value.
struct JsonValue {
  enum class Kind : std::uint8_t { other, text, number, object, array };

  Kind kind = Kind::other;
  /// How many follow that it holds.
  std::uint32_t held = 0;
  std::string_view text;
};

/// JSON that Kafka wrote and something may have damaged: asking for what is not there yields
/// nothing.
class LooseJson {
 public:
  explicit LooseJson(std::span<const JsonValue> values = {})
      : values_(values.empty() ? values : values.first(values.front().held + 1)) {}

  [[nodiscard]] bool is_there() const { return !values_.empty(); }
  [[nodiscard]] bool is_object() const { return is(JsonValue::Kind::object); }
  [[nodiscard]] bool is_array() const { return is(JsonValue::Kind::array); }
  [[nodiscard]] bool is_text() const { return is(JsonValue::Kind::text); }
  [[nodiscard]] bool is_long() const { return is(JsonValue::Kind::number) && number(); }
  [[nodiscard]] bool is_int() const {
    return is(JsonValue::Kind::number) && number() == small_number();
  }

  /// Of a repeated key the last counts, as in Jackson.
  [[nodiscard]] LooseJson operator[](std::string_view key) const {
    LooseJson found;
    each_member([&](std::string_view name, LooseJson value) {
      if (name == key) found = value;
    });
    return found;
  }
  [[nodiscard]] std::string_view text() const { return is_text() ? values_.front().text : ""; }
  /// A whole number, in quotes or not.
  [[nodiscard]] std::optional<std::int64_t> number() const {
    return is_there() ? parse_integer(values_.front().text) : std::nullopt;
  }
  [[nodiscard]] std::int32_t small_number(std::int32_t fallback = 0) const {
    return static_cast<std::int32_t>(number().value_or(fallback));
  }
  template <class Visit>
  void each_member(Visit visit) const {
    if (!is_object()) return;
    for (std::size_t at = 1; at < values_.size(); at += values_[at + 1].held + 2)
      visit(values_[at].text, LooseJson(values_.subspan(at + 1)));
  }
  template <class Visit>
  void each_item(Visit visit) const {
    if (!is_array()) return;
    for (std::size_t at = 1; at < values_.size(); at += values_[at].held + 1)
      visit(LooseJson(values_.subspan(at)));
  }
  /// Nothing for anything but a list of ints.
  [[nodiscard]] std::optional<Ids> ids() const;

 private:
  [[nodiscard]] bool is(JsonValue::Kind kind) const {
    return is_there() && values_.front().kind == kind;
  }

  std::span<const JsonValue> values_;
};

/// A parsed text. Like Kafka, it ignores what follows the first value.
class JsonText {
 public:
  /// Beyond either limit a text counts as no JSON. The depth is Jackson's limit too.
  static constexpr std::size_t deepest = 1000;
  static constexpr std::size_t most_values = 8'000'000;

  explicit JsonText(std::string_view text);
  JsonText(const JsonText&) = delete;
  JsonText(JsonText&&) = delete;
  JsonText& operator=(const JsonText&) = delete;
  JsonText& operator=(JsonText&&) = delete;
  ~JsonText() = default;

  /// It is not there for a text that is no JSON.
  [[nodiscard]] LooseJson root() const { return LooseJson(values_); }
  [[nodiscard]] LooseJson operator[](std::string_view key) const { return root()[key]; }

 private:
  /// The values point into it.
  std::string text_;
  std::vector<JsonValue> values_;
};

}  // namespace preflight
