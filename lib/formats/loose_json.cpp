#include "loose_json.hpp"

namespace preflight {

JsonText::JsonText(std::string_view text) {
  // Without recursion, any depth is safe.
  constexpr unsigned flags = rapidjson::kParseIterativeFlag | rapidjson::kParseStopWhenDoneFlag;
  document_.Parse<flags>(text.empty() ? "" : text.data(), text.size());
}

}  // namespace preflight
