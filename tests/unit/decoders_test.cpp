// What the fuzzers do, in a seeded form that is short enough for every run.
#include "../fuzz/decoders.hpp"

#include <gmock/gmock.h>

#include <random>

#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"
#include "preflight/formats/zookeeper_files.hpp"
#include "samples.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_cuts = 1500;
constexpr int flips = 500;

std::string flipped(std::string bytes, std::size_t bit) {
  bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << (bit % 8));
  return bytes;
}

class AnyInput : public testing::TestWithParam<Decoder> {};

TEST_P(AnyInput, IsDecodedOrRejectedByName) {
  const auto folder = path_join("samples", GetParam().name);
  const auto names = list_directory(path_join(FIXTURES, folder)).names;
  ASSERT_FALSE(names.empty());
  std::mt19937 chance(1);
  for (const auto& name : names) {
    const auto bytes = sample(path_join(folder, name));
    // Each cut gets memory of its own, so that ASan sees a read past its end.
    for (std::size_t size = 0; size <= bytes.size(); size += 1 + bytes.size() / most_cuts)
      ASSERT_NO_THROW(GetParam().decode(bytes.substr(0, size))) << name << " cut at " << size;
    for (int round = 0; round < flips; ++round) {
      const auto bit = chance() % (8 * bytes.size());
      ASSERT_NO_THROW(GetParam().decode(flipped(bytes, bit))) << name << " bit " << bit;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Decoders, AnyInput,
                         testing::ValuesIn(all_decoders().begin(), all_decoders().end()),
                         [](const auto& each) { return replace_all(each.param.name, "-", "_"); });

bool snapshot_is_damaged(std::string_view bytes) {
  MemorySource file(bytes);
  KafkaTree tree;
  return load_zookeeper_snapshot(file, "snapshot.0", tree).damage.has_value();
}

TEST(ZooKeeperSnapshot, AnyFlippedBitIsFound) {
  const auto bytes = sample("samples/zookeeper-snapshot/snapshot.0");
  ASSERT_FALSE(snapshot_is_damaged(bytes));
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit)
    ASSERT_TRUE(snapshot_is_damaged(flipped(bytes, bit))) << bit;
}

TEST(ZooKeeperLog, CutAtEveryByteItKeepsTheWholeEntries) {
  const auto bytes = sample("samples/zookeeper-log/log.1");
  std::int64_t entries_before = 0;
  for (std::size_t size = 16; size <= bytes.size(); ++size) {
    MemorySource file(std::string_view(bytes).substr(0, size));
    std::int64_t entries = 0;
    const auto damage = read_transaction_log(file, [&](const Transaction& /*each*/) { ++entries; });
    ASSERT_THAT(entries - entries_before, testing::AnyOf(0, 1)) << size;
    ASSERT_TRUE(entries == entries_before || !damage) << size;
    ASSERT_TRUE(!damage || damage->effect == Effect::cuts_tail) << size;
    entries_before = entries;
  }
  EXPECT_GT(entries_before, 20);
}

}  // namespace
}  // namespace preflight
