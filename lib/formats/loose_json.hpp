#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "preflight/base/text.hpp"
#include "preflight/model/metadata_facts.hpp"

namespace preflight {

/// JSON that Kafka wrote and something may have damaged: asking for what is not there yields
/// nothing.
class LooseJson {
 public:
  explicit LooseJson(const nlohmann::json& value) : value_(&value) {}
  [[nodiscard]] static nlohmann::json parse(std::string_view text) {
    return nlohmann::json::parse(text, nullptr, false);
  }

  [[nodiscard]] LooseJson operator[](const char* key) const {
    return value_ != nullptr && value_->contains(key) ? LooseJson((*value_)[key]) : LooseJson();
  }
  [[nodiscard]] std::string text() const {
    return value_ != nullptr && value_->is_string() ? value_->get<std::string>() : "";
  }
  [[nodiscard]] std::optional<std::int64_t> number() const {
    return value_ != nullptr && value_->is_number_integer() ? value_->get<std::int64_t>()
                                                            : parse_integer(text());
  }
  [[nodiscard]] std::int32_t small_number(std::int32_t fallback = 0) const {
    return static_cast<std::int32_t>(number().value_or(fallback));
  }
  template <class Visit>
  void each(Visit visit) const {
    if (value_ == nullptr || !value_->is_structured()) return;
    for (const auto& item : value_->items()) visit(item.key(), LooseJson(item.value()));
  }
  [[nodiscard]] Ids ids() const {
    Ids found;
    each([&](const std::string& /*key*/, LooseJson item) { found.push_back(item.small_number()); });
    return found;
  }

 private:
  LooseJson() = default;
  const nlohmann::json* value_ = nullptr;
};

}  // namespace preflight
