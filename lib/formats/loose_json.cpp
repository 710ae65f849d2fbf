#include "loose_json.hpp"

#include <rapidjson/reader.h>

#include <utility>

namespace preflight {
namespace {

using Kind = JsonValue::Kind;

class Collector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Collector> {
 public:
  explicit Collector(std::vector<JsonValue>& values) : values_(&values) {}

  bool Default() { return add({}); }
  bool String(const char* text, unsigned length, bool /*copy*/) {
    return add({Kind::text, 0, {text, length}});
  }
  bool RawNumber(const char* text, unsigned length, bool /*copy*/) {
    return add({Kind::number, 0, {text, length}});
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::array); }
  bool EndObject(unsigned /*members*/) { return close(); }
  bool EndArray(unsigned /*items*/) { return close(); }

 private:
  bool add(const JsonValue& value) {
    values_->push_back(value);
    return values_->size() <= JsonText::most_values;
  }

  /// While it is open, `held` is the place of the value around it.
  bool open(Kind kind) {
    const auto outer = std::exchange(innermost_, static_cast<std::uint32_t>(values_->size()));
    return add({kind, outer}) && ++depth_ <= JsonText::deepest;
  }

  bool close() {
    const auto held = static_cast<std::uint32_t>(values_->size()) - innermost_ - 1;
    innermost_ = std::exchange(values_->at(innermost_).held, held);
    --depth_;
    return true;
  }

  std::vector<JsonValue>* values_;
  std::uint32_t innermost_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

std::optional<Ids> LooseJson::ids() const {
  Ids found;
  bool well_formed = is_array();
  each_item([&](LooseJson item) {
    well_formed = well_formed && item.is_int();
    found.push_back(item.small_number());
  });
  return well_formed ? std::optional(std::move(found)) : std::nullopt;
}

JsonText::JsonText(std::string_view text) : text_(text) {
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseStopWhenDoneFlag |
                             rapidjson::kParseNumbersAsStringsFlag;
  constexpr std::size_t usual_values = 32;
  if (text.empty()) return;
  values_.reserve(usual_values);
  rapidjson::InsituStringStream stream(text_.data());
  Collector collector(values_);
  if (rapidjson::Reader().Parse<flags>(stream, collector).IsError()) values_.clear();
}

}  // namespace preflight
