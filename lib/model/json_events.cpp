#include "json_events.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <array>
#include <bitset>
#include <charconv>

#include "preflight/base/error.hpp"
#include "preflight/base/names.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight::codec {
namespace {

constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t most_fields = 512;
constexpr std::size_t most_members = 64;

constexpr auto shape_names = name_list("true or false", "a whole number in range", "a string",
                                       "a list", "a list", "an object", "an object");

/// A list or object that is open.
struct Frame {
  Target target;
  bool has_keys = false;
  std::size_t count = 0;
  /// Of a row or object: all, and the one that is being read.
  std::span<const Field> fields;
  const Field* current = nullptr;
  /// For the value after a key.
  Target keyed;
  std::bitset<most_members> seen;
  /// Rows of an older release are all short alike, which is noted once for their list.
  std::size_t noted_length = SIZE_MAX;
  Unread unread;
  std::any scratch;

  [[nodiscard]] Target turn_to(const Field& field) {
    current = &field;
    return {static_cast<char*>(target.value) + field.offset, field.decoder};
  }
};

class Filler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Filler> {
 public:
  Filler(Target whole, std::int64_t most_values) : most_values_(most_values) {
    frames_.front().has_keys = true;
    frames_.front().keyed = whole;
  }

  [[nodiscard]] const std::string& exceeded() const { return exceeded_; }
  [[nodiscard]] Reading result() && { return std::move(reading_); }

  bool Null() {
    const auto target = next_target();
    if (target.decoder != nullptr && target.decoder->engage == nullptr) note_misfit(target);
    return end_value();
  }
  bool Bool(bool value) {
    if (const auto target = next_target(Shape::boolean, Shape::boolean); target.decoder != nullptr)
      target.decoder->take_number(target.value, value ? 1 : 0);
    return end_value();
  }
  [[gnu::flatten]] bool RawNumber(const char* text, unsigned length, bool /*copy*/) {
    if (const auto target = next_target(Shape::number, Shape::number); target.decoder != nullptr) {
      std::int64_t number = 0;
      const auto [end, error] = std::from_chars(text, text + length, number);
      if (error != std::errc() || end != text + length ||
          !target.decoder->take_number(target.value, number))
        note_misfit(target);
    }
    return end_value();
  }
  bool String(const char* text, unsigned length, bool /*copy*/) {
    const auto [value, decoder] = next_target(Shape::text, Shape::text);
    if (decoder != nullptr && !decoder->take_text(value, {text, length})) note_unread();
    return end_value();
  }
  bool StartArray() { return open(false, Shape::list, Shape::row); }
  bool StartObject() { return open(true, Shape::map, Shape::object); }
  bool EndArray(unsigned /*items*/) { return close(); }
  bool EndObject(unsigned /*members*/) { return close(); }

  bool Key(const char* text, unsigned length, bool /*copy*/) {
    if (top().count == most_fields) return exceed("an object has more than {} fields", most_fields);
    const auto [value, decoder] = top().target;
    top().current = nullptr;
    top().keyed = {};
    if (decoder == nullptr) return true;
    if (decoder->shape == Shape::map) {
      top().keyed = decoder->entry(value, {text, length});
    } else {
      find_field({text, length});
    }
    return true;
  }

 private:
  Frame& top() { return *top_; }

  [[gnu::noinline]] bool exceed(std::string_view words, std::int64_t limit) {
    exceeded_ = fmt::format(fmt::runtime(words), limit);
    return false;
  }

  /// The names of the fields that are being read, from this frame inwards.
  [[nodiscard]] std::string path_from(const Frame* frame) const {
    std::string path;
    for (; frame <= top_; ++frame) {
      if (frame->current != nullptr) path.append("/").append(frame->current->name);
    }
    return path;
  }

  void note_misfit(std::string_view words) {
    if (reading_.misfit.empty())
      reading_.misfit = trim(fmt::format("{} {}", path_from(frames_.data()), words));
  }

  [[gnu::noinline]] void note_too_long(std::size_t most_items) {
    note_misfit(fmt::format("is not a list of at most {} items", most_items));
  }

  [[gnu::noinline]] void note_misfit(Target target) {
    note_misfit(
        fmt::format("is not {}", shape_names.at(static_cast<std::size_t>(target.decoder->shape))));
  }

  void note_unread() {
    for (auto* frame = top_; frame != frames_.data(); --frame) {
      if (frame->target.decoder->forget == nullptr) continue;
      frame->unread.insert(path_from(frame).substr(1));
      return;
    }
  }

  void find_field(std::string_view key) {
    auto& frame = top();
    const auto field = std::ranges::find(frame.fields, key, &Field::name);
    if (field == frame.fields.end()) return;
    frame.keyed = frame.turn_to(*field);
    const auto place = static_cast<std::size_t>(field - frame.fields.begin());
    if (frame.seen.test(place)) note_misfit("is given twice");
    frame.seen.set(place);
    if (&frame == &frames_.at(1)) reading_.present.insert(field->name);
  }

  Target next_target() {
    auto& frame = top();
    if (frame.has_keys) return frame.keyed;
    if (frame.count < frame.fields.size()) return frame.turn_to(frame.fields[frame.count]);
    const auto [value, decoder] = frame.target;
    if (decoder == nullptr || decoder->item == nullptr) return {};
    if (frame.count < decoder->most_items) return decoder->item(value, frame.scratch);
    if (frame.count == decoder->most_items) note_too_long(decoder->most_items);
    return {};
  }

  /// For a value that is not null, and that may have either shape.
  Target next_target(Shape one, Shape other) {
    auto target = next_target();
    if (target.decoder == nullptr) return {};
    if (target.decoder->engage != nullptr) target = target.decoder->engage(target.value);
    if (target.decoder->shape == one || target.decoder->shape == other) return target;
    note_misfit(target);
    return {};
  }

  bool end_value() {
    auto& frame = top();
    const auto* decoder = frame.target.decoder;
    if (decoder != nullptr && decoder->end_item != nullptr && frame.count < decoder->most_items)
      decoder->end_item(frame.scratch);
    if (frame.count++ > 0 && ++values_ > most_values_)
      return exceed("more than {} values", most_values_);
    return true;
  }

  bool open(bool has_keys, Shape one, Shape other) {
    if (top_ == &frames_.back()) return exceed("nested more than {} levels deep", deepest_nesting);
    const auto target = next_target(one, other);
    auto& frame = *++top_;
    frame.target = target;
    frame.has_keys = has_keys;
    frame.count = 0;
    const bool has_fields = target.decoder != nullptr && target.decoder->fields != nullptr;
    frame.fields = has_fields ? target.decoder->fields() : std::span<const Field>();
    frame.current = nullptr;
    frame.seen.reset();
    frame.noted_length = SIZE_MAX;
    return true;
  }

  void note_absent_fields(Frame& frame) {
    auto& outer = *(top_ - 1);
    const bool is_listed_row = !frame.has_keys && outer.current == nullptr;
    if (is_listed_row && std::exchange(outer.noted_length, frame.count) == frame.count) return;
    for (auto place = frame.has_keys ? 0 : frame.count; place < frame.fields.size(); ++place) {
      frame.current = &frame.fields[place];
      if (!frame.seen.test(place)) note_unread();
    }
  }

  bool close() {
    auto& frame = top();
    if (const auto [value, decoder] = frame.target; decoder != nullptr) {
      if (decoder->end_list != nullptr) decoder->end_list(value, frame.scratch);
      if (!frame.fields.empty()) note_absent_fields(frame);
      if (decoder->forget != nullptr) decoder->forget(value, std::exchange(frame.unread, {}));
    }
    --top_;
    return end_value();
  }

  /// The first stands for the text itself.
  std::array<Frame, deepest_nesting + 1> frames_;
  Frame* top_ = frames_.data();
  std::int64_t values_ = 0;
  std::int64_t most_values_;
  std::string exceeded_;
  Reading reading_;
};

}  // namespace

void Reading::expect_a_fit(std::string_view origin) const {
  if (!misfit.empty()) throw UsageError(fmt::format("{}: {}", origin, misfit));
}

Reading read(std::string_view text, Target target, std::string_view origin,
             std::int64_t most_values) {
  // The library's own conversion of numbers overflows on a huge exponent.
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                             rapidjson::kParseValidateEncodingFlag;
  text = without_byte_order_mark(text);
  // It checks a sequence of UTF-8 to its end, even where the text ends first.
  constexpr std::size_t longest_letter = 4;
  std::string copy;
  copy.reserve(text.size() + longest_letter);
  copy.append(text).append(longest_letter, '\0');
  rapidjson::InsituStringStream stream(copy.data());
  Filler filler(target, most_values);
  const auto parsed = rapidjson::Reader().Parse<flags>(stream, filler);
  if (!filler.exceeded().empty())
    throw UsageError(fmt::format("{}: {}", origin, filler.exceeded()));
  if (parsed.IsError()) {
    // The text is not quoted, since it may be some other, secret file.
    const auto before = text.substr(0, parsed.Offset());
    throw UsageError(fmt::format("{}: not JSON: line {}: {}", origin,
                                 std::ranges::count(before, '\n') + 1,
                                 rapidjson::GetParseError_En(parsed.Code())));
  }
  return std::move(filler).result();
}

}  // namespace preflight::codec
