#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace preflight {

using Ids = std::vector<std::int32_t>;

/// The brokers of one partition. The usual three need no allocation.
class BrokerList {
 public:
  using value_type = std::int32_t;

  BrokerList() = default;
  BrokerList(std::initializer_list<std::int32_t> ids) {
    for (const auto id : ids) emplace_back() = id;
  }
  BrokerList(const Ids& ids) {
    for (const auto id : ids) emplace_back() = id;
  }

  [[nodiscard]] const std::int32_t* begin() const {
    return many_.empty() ? few_.data() : many_.data();
  }
  [[nodiscard]] const std::int32_t* end() const { return begin() + size(); }
  [[nodiscard]] std::size_t size() const { return many_.empty() ? count_ : many_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Ids ids() const { return {begin(), end()}; }
  bool operator==(const BrokerList& other) const { return std::ranges::equal(*this, other); }

  std::int32_t& emplace_back() {
    if (count_ < few_.size()) return few_.at(count_++);
    if (many_.empty()) many_.assign(few_.begin(), few_.end());
    return many_.emplace_back();
  }

 private:
  std::array<std::int32_t, 3> few_{};
  std::uint32_t count_ = 0;
  /// All of them, once there are more.
  Ids many_;
};

}  // namespace preflight
