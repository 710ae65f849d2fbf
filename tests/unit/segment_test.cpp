#include "preflight/formats/segment.hpp"

#include <gmock/gmock.h>

#include "preflight/formats/crc32c.hpp"
#include "preflight/formats/metadata_replay.hpp"
#include "samples.hpp"

namespace preflight {
namespace {

std::string real_segment() { return example_file("orders-0/00000000000000000100.log"); }

SegmentScan scan(std::string_view bytes, std::int64_t base = 100,
                 std::size_t window = std::string_view::npos) {
  MemorySource file(bytes, window);
  return scan_segment(file, {.base_offset = base});
}

std::string big_endian_bytes(std::uint64_t value, unsigned size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> (8 * size));
  return bytes;
}

/// The replay trusts the scanner, so this batch needs no checksum.
std::string batch_of(std::initializer_list<std::string_view> hex_values) {
  auto bytes = std::string(57, '\0') + big_endian_bytes(hex_values.size(), 4);
  for (const auto hex : hex_values) {
    const auto value = from_hex(hex);
    const auto body = from_hex("00000001") + static_cast<char>(2 * value.size()) + value + '\0';
    bytes += static_cast<char>(2 * body.size()) + body;
  }
  return bytes;
}

MetadataFacts replayed(std::initializer_list<std::string_view> hex_values) {
  MetadataReplay replay(1);
  replay.apply(Batch(batch_of(hex_values)));
  return replay.summary();
}

TEST(Crc32c, EveryLengthAndSplitAgreesWithThePortableForm) {
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
  const auto bytes = real_segment().substr(0, 7000);
  for (std::size_t length = 0; length <= bytes.size(); length += 7) {
    const auto part = std::string_view(bytes).substr(0, length);
    ASSERT_EQ(crc32c(part), crc32c_portable(part)) << length;
    ASSERT_EQ(crc32c(part.substr(length / 3), crc32c(part.substr(0, length / 3))), crc32c(part));
  }
}

TEST(Segment, ARealOneIsSoundThroughAnyWindow) {
  const auto bytes = real_segment();
  for (const std::size_t window : {64U, 65U, 100U, 127U, 4096U}) {
    const auto found = scan(bytes, 100, window);
    EXPECT_TRUE(found.faults.empty()) << window;
    EXPECT_EQ(found.next_offset, 200);
  }
}

TEST(Segment, CutAtEveryByteItKeepsTheWholeBatches) {
  const auto bytes = real_segment();
  const auto batch_size = 12 + std::size_t{big_endian<std::uint32_t>(bytes, 8)};
  for (std::size_t size = 1; size < 10 * batch_size; ++size) {
    const auto found = scan(std::string_view(bytes).substr(0, size));
    ASSERT_EQ(found.faults.size(), size % batch_size == 0 ? 0 : 1) << size;
    ASSERT_EQ(std::max<std::int64_t>(found.next_offset, 100), 100 + size / batch_size);
    ASSERT_TRUE(found.faults.empty() || found.faults[0].damage.fault == Fault::torn_tail);
  }
}

TEST(Segment, AnyFlippedBitOfAMiddleBatchIsFound) {
  auto bytes = real_segment().substr(0, 2000);
  const auto batch_size = 12 + std::size_t{big_endian<std::uint32_t>(bytes, 8)};
  bytes.resize(5 * batch_size);
  for (std::size_t bit = 8 * batch_size * 2; bit < 8 * batch_size * 3; ++bit) {
    // A negative epoch stands for none.
    if (bit == 8 * (2 * batch_size + 12) + 7) continue;
    auto damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << (bit % 8));
    const auto found = scan(damaged);
    ASSERT_FALSE(found.faults.empty()) << bit / 8 % batch_size;
    ASSERT_EQ(found.next_offset, 105) << bit / 8 % batch_size;
  }
}

TEST(Segment, LegacyMessagesUseTheOtherChecksum) {
  // Versions 0 and 1, each with a null key and the value "hi".
  auto bytes = from_hex(
      "000000000000000000000010fd6ebddb0000ffffffff0000000268690000000000000001000000189d5e773d01000000000000000005ffffffff000000026869");
  EXPECT_TRUE(scan(bytes, 0).faults.empty());
  EXPECT_EQ(scan(bytes, 0).next_offset, 2);
  bytes.back() = '!';
  EXPECT_EQ(scan(bytes, 0).faults.at(0).damage.fault, Fault::checksum);
}

constexpr std::string_view topic_t = "01020002740000000000000000000000000000000900";
constexpr std::string_view partition_3_on_1_and_2 =
    "01030000000003000000000000000000000000000000090300000001000000020200000001010100000001000000000000000000";
constexpr std::string_view isr_1_2_leader_2 =
    "0105000000000300000000000000000000000000000009020009030000000100000002010400000002";

TEST(Replay, AppliesChangesToPartitions) {
  const auto facts = replayed({"010c00116d657461646174612e76657273696f6e001500", topic_t,
                               partition_3_on_1_and_2, isr_1_2_leader_2, "01140000"});
  ASSERT_EQ(facts.problem, "");
  EXPECT_EQ(facts.metadata_level(), 21);
  const auto partition = facts.topics.at(0).partitions[0];
  EXPECT_EQ(partition.index, 3);
  EXPECT_EQ(partition.isr.ids(), (Ids{1, 2}));
  EXPECT_EQ(partition.leader, 2);
  EXPECT_EQ(replayed({topic_t, partition_3_on_1_and_2}).sole_copies.at(0).example, "t-3");
}

TEST(Replay, ATransactionCountsOnlyOnceItEnds) {
  constexpr std::string_view begin = "01170000";
  constexpr std::string_view dual_write = "0115000100";
  EXPECT_EQ(replayed({begin, dual_write}).migration, std::nullopt);
  EXPECT_EQ(replayed({begin, dual_write, "01190000"}).migration, std::nullopt);
  EXPECT_EQ(replayed({begin, dual_write, "01180000"}).migration, MigrationState::dual_write);
}

TEST(Replay, GivesUpOnWhatItCannotKnow) {
  for (const std::string_view record :
       {isr_1_2_leader_2, {"0115010100"}, {"0115000900"}, {"0015000100"}, {"010c0011"}}) {
    EXPECT_NE(replayed({record}).problem, "") << record;
  }
}

}  // namespace
}  // namespace preflight
