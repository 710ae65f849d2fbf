#include "preflight/model/packed_rows.hpp"

#include <tuple>

#include "preflight/model/directory_facts.hpp"
#include "preflight/model/metadata_facts.hpp"

namespace preflight {
namespace {

using Unpacking = std::span<const std::uint8_t>;

constexpr unsigned bits_in_a_byte = 7;
constexpr std::uint8_t more_follow = 0x80;

/// One is added, so that the usual -1 takes a single byte.
void put(std::int64_t number, PackedBytes& bytes) {
  auto left = static_cast<std::uint64_t>(number) + 1;
  for (; left >= more_follow; left >>= bits_in_a_byte)
    bytes.push_back(static_cast<std::uint8_t>(left | more_follow));
  bytes.push_back(static_cast<std::uint8_t>(left));
}

void put(const BrokerList& ids, PackedBytes& bytes) {
  put(std::ssize(ids), bytes);
  for (const auto id : ids) put(id, bytes);
}

template <class Number>
void take(Unpacking::iterator& next, Number& number) {
  std::uint64_t sum = 0;
  for (unsigned shift = 0;; shift += bits_in_a_byte) {
    const std::uint64_t byte = *next++;
    sum |= (byte % more_follow) << shift;
    if (byte < more_follow) break;
  }
  number = static_cast<Number>(sum - 1);
}

void take(Unpacking::iterator& next, BrokerList& ids) {
  std::size_t count = 0;
  take(next, count);
  for (; count > 0; --count) take(next, ids.emplace_back());
}

// The structured bindings stop the build when a struct gains a member.
auto fields_of_position(auto& row) {
  auto& [end, uncommitted, epoch, epoch_start] = row;
  return std::tie(end, uncommitted, epoch, epoch_start);
}

auto fields_of_partition(auto& row) {
  auto& [index, replicas, isr, leader, directory, eligible, last_leader, leader_epoch] = row;
  return std::tie(index, replicas, isr, leader, directory, eligible, last_leader, leader_epoch);
}

void put_all(const auto& fields, PackedBytes& bytes) {
  std::apply([&](const auto&... field) { (put(field, bytes), ...); }, fields);
}

void take_all(Unpacking bytes, const auto& fields) {
  auto next = bytes.begin();
  std::apply([&](auto&... field) { (take(next, field), ...); }, fields);
}

}  // namespace

std::int64_t leading_number(Unpacking bytes) {
  std::int64_t number = 0;
  take_all(bytes, std::tie(number));
  return number;
}

[[gnu::flatten]] void pack(const LogPosition& row, PackedBytes& bytes) {
  put_all(fields_of_position(row), bytes);
}

[[gnu::flatten]] void unpack(Unpacking bytes, LogPosition& row) {
  take_all(bytes, fields_of_position(row));
}

[[gnu::flatten]] void pack(const AssignedPartition& row, PackedBytes& bytes) {
  put_all(fields_of_partition(row), bytes);
}

[[gnu::flatten]] void unpack(Unpacking bytes, AssignedPartition& row) {
  take_all(bytes, fields_of_partition(row));
}

}  // namespace preflight
