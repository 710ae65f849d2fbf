#pragma once

#include <rapidjson/document.h>

#include <array>
#include <optional>

#include "preflight/base/text.hpp"
#include "preflight/model/metadata_facts.hpp"

namespace preflight {

/// JSON that Kafka wrote and something may have damaged: asking for what is not there yields
/// nothing.
class LooseJson {
 public:
  explicit LooseJson(const rapidjson::Value* value = nullptr) : value_(value) {}

  [[nodiscard]] bool is_there() const { return value_ != nullptr; }
  [[nodiscard]] bool is_object() const { return is_there() && value_->IsObject(); }
  [[nodiscard]] bool is_array() const { return is_there() && value_->IsArray(); }
  [[nodiscard]] bool is_text() const { return is_there() && value_->IsString(); }
  [[nodiscard]] bool is_int() const { return is_there() && value_->IsInt(); }
  [[nodiscard]] bool is_long() const { return is_there() && value_->IsInt64(); }

  /// Of a repeated key the last counts, as in Jackson.
  [[nodiscard]] LooseJson operator[](std::string_view key) const {
    LooseJson found;
    each_member([&](std::string_view name, LooseJson value) {
      if (name == key) found = value;
    });
    return found;
  }
  [[nodiscard]] std::string_view text() const {
    return is_text() ? std::string_view(value_->GetString(), value_->GetStringLength()) : "";
  }
  [[nodiscard]] std::optional<std::int64_t> number() const {
    return is_long() ? value_->GetInt64() : parse_integer(text());
  }
  [[nodiscard]] std::int32_t small_number(std::int32_t fallback = 0) const {
    return static_cast<std::int32_t>(number().value_or(fallback));
  }
  template <class Visit>
  void each_member(Visit visit) const {
    if (!is_object()) return;
    for (const auto& member : value_->GetObject())
      visit(LooseJson(&member.name).text(), LooseJson(&member.value));
  }
  template <class Visit>
  void each_item(Visit visit) const {
    if (!is_array()) return;
    for (const auto& item : value_->GetArray()) visit(LooseJson(&item));
  }
  /// Nothing for anything but a list of ints.
  [[nodiscard]] std::optional<Ids> ids() const {
    Ids found;
    bool well_formed = is_array();
    each_item([&](LooseJson item) {
      well_formed = well_formed && item.is_int();
      found.push_back(item.small_number());
    });
    return well_formed ? std::optional(std::move(found)) : std::nullopt;
  }

 private:
  const rapidjson::Value* value_;
};

/// A parsed text. Like Kafka, it ignores what follows the first value.
class JsonText {
 public:
  explicit JsonText(std::string_view text);

  /// It is not there for a text that is no JSON.
  [[nodiscard]] LooseJson root() const {
    return LooseJson(document_.HasParseError() ? nullptr : &document_);
  }
  [[nodiscard]] LooseJson operator[](std::string_view key) const { return root()[key]; }

 private:
  /// Most znodes fit, and so cost no allocation.
  std::array<std::uint64_t, 128> room_{};
  rapidjson::MemoryPoolAllocator<> pool_{room_.data(), sizeof room_};
  rapidjson::Document document_{&pool_};
};

}  // namespace preflight
