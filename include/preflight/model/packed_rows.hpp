#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

namespace preflight {

using PackedBytes = std::vector<std::uint8_t>;

/// The first of the numbers that were packed there.
[[nodiscard]] std::int64_t leading_number(std::span<const std::uint8_t> bytes);

/// A list in which each number takes only the bytes that it needs, for what a cluster has millions
/// of. It hands out copies. A `Row` has overloads of `pack` and `unpack`.
template <class Row>
class PackedRows {
 public:
  using value_type = Row;

  struct Iterator {
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    const PackedRows* rows = nullptr;
    std::size_t place = 0;

    Row operator*() const { return (*rows)[place]; }
    Iterator& operator++() {
      ++place;
      return *this;
    }
    Iterator operator++(int) { return {rows, place++}; }
    bool operator==(const Iterator&) const = default;
  };

  PackedRows() = default;
  PackedRows(std::initializer_list<Row> rows) : PackedRows(std::span(rows)) {}
  explicit PackedRows(std::span<const Row> rows) {
    for (const auto& row : rows) push_back(row);
  }

  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  [[nodiscard]] bool empty() const { return starts_.empty(); }
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size()}; }
  [[nodiscard]] Row back() const { return (*this)[size() - 1]; }
  [[nodiscard]] Row operator[](std::size_t place) const {
    Row row;
    unpack(bytes_of(place), row);
    return row;
  }
  /// The row's first field, at no cost for the others.
  [[nodiscard]] std::int64_t key_at(std::size_t place) const {
    return leading_number(bytes_of(place));
  }

  void push_back(const Row& row) {
    starts_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    pack(row, bytes_);
  }
  /// The bytes of the old row stay behind, unused.
  void replace(std::size_t place, const Row& row) {
    starts_.at(place) = static_cast<std::uint32_t>(bytes_.size());
    pack(row, bytes_);
  }
  void clear() {
    starts_.clear();
    bytes_.clear();
  }

 private:
  [[nodiscard]] std::span<const std::uint8_t> bytes_of(std::size_t place) const {
    return std::span(bytes_).subspan(starts_.at(place));
  }

  std::vector<std::uint32_t> starts_;
  PackedBytes bytes_;
};

}  // namespace preflight
