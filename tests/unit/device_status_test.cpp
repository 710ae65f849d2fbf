#include "preflight/formats/device_status.hpp"

#include <gmock/gmock.h>

#include <array>
#include <map>

#include "samples.hpp"

namespace preflight {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// As the guest's kernel or one of its disks gave it.
std::string answer(const std::string& name) { return sample("samples/device-status/" + name); }

TargetStatus status_in(const std::string& name) { return parse_target_status(answer(name)); }

/// No disk of the guest predicts its failure, so those answers are healthy ones, changed.
std::string with_bytes(std::string bytes, const std::map<std::size_t, unsigned>& changes) {
  for (const auto& [place, value] : changes) bytes.at(place) = static_cast<char>(value);
  return bytes;
}

Strings warnings_of(const std::optional<Health>& health) {
  return health ? health->warnings : Strings{"no verdict"};
}

TEST(TargetStatus, OnlySomeTargetsFailAllAccess) {
  EXPECT_TRUE(status_in("dm-error").has_failed);
  for (const char* line : {"thin Fail", "thin-pool Fail", "snapshot Invalid"})
    EXPECT_TRUE(parse_target_status(line).has_failed) << line;
  for (const char* name : {"multipath-one-path", "raid-degraded", "thin-pool-full"})
    EXPECT_FALSE(status_in(name).has_failed) << name;
  for (const char* line : {"", "linear ", "thin 0 -"})
    EXPECT_FALSE(parse_target_status(line).has_failed) << line;
}

TEST(TargetStatus, CountsTheMembersThatAnArrayHasLost) {
  EXPECT_EQ(status_in("raid").lost_members, 0);
  EXPECT_EQ(status_in("raid-degraded").lost_members, 1);
  EXPECT_EQ(parse_target_status("raid raid1 2 Aa 512/131072 recover 0 0 -").lost_members, 0);
  EXPECT_EQ(parse_target_status("raid raid6_zr 5 AD-AA 64/64 idle 0 0 -").lost_members, 2);
  EXPECT_EQ(parse_target_status("mirror 2 253:4 253:5 64/64 1 AA 1 core").lost_members, 0);
  EXPECT_EQ(parse_target_status("mirror 2 253:4 253:5 63/64 1 AD 1 core").lost_members, 1);
}

TEST(TargetStatus, NamesTheFailedPaths) {
  EXPECT_THAT(status_in("multipath").failed_paths, IsEmpty());
  EXPECT_THAT(status_in("multipath-one-path").failed_paths, ElementsAre(HasSubstr(":")));
  EXPECT_THAT(
      parse_target_status("multipath 2 0 0 0 1 1 A 0 3 0 8:0 F 1 8:16 A 0 8:32 F 2").failed_paths,
      ElementsAre("8:0", "8:32"));
}

PoolStatus pool_in(std::string_view line) {
  return parse_target_status(line).pool.value_or(PoolStatus());
}

TEST(TargetStatus, TellsHowFullAThinPoolIs) {
  const auto roomy = pool_in(answer("thin-pool"));
  EXPECT_LT(roomy.used_data, roomy.total_data / 2);
  EXPECT_FALSE(roomy.is_out_of_data || roomy.is_read_only);

  const auto full = pool_in(answer("thin-pool-full"));
  EXPECT_EQ(full.used_data, full.total_data);
  EXPECT_LT(full.used_metadata, full.total_metadata);
  EXPECT_TRUE(full.is_out_of_data);

  const auto frozen = pool_in("thin-pool 1 7/8 3/9 - ro discard_passdown error_if_no_space - 2");
  EXPECT_THAT((std::array{frozen.used_metadata, frozen.total_metadata, frozen.used_data,
                          frozen.total_data}),
              ElementsAre(7, 8, 3, 9));
  EXPECT_TRUE(frozen.is_read_only);
}

TEST(TargetStatus, BelievesNoImpossiblePool) {
  for (const std::string data : {"0/0", "5/4", "-1/4", "1/9223372036854775807", "4", "x/y"})
    EXPECT_FALSE(parse_target_status("thin-pool 1 1/8 " + data + " - rw").pool) << data;
  EXPECT_FALSE(parse_target_status("thin-pool Fail").pool);
}

TEST(DiskHealth, OfNvmeIsInTheCriticalWarning) {
  EXPECT_THAT(warnings_of(nvme_health(answer("nvme"))), IsEmpty());
  const auto failing = nvme_health(answer("nvme-failing")).value_or(Health());
  EXPECT_THAT(failing.warnings, ElementsAre(HasSubstr("reliability")));
  EXPECT_FALSE(failing.is_read_only);

  const auto worn = nvme_health(with_bytes(answer("nvme"), {{0, 0x09}})).value_or(Health());
  EXPECT_THAT(worn.warnings, ElementsAre(HasSubstr("spare"), HasSubstr("read-only")));
  EXPECT_TRUE(worn.is_read_only);
  EXPECT_FALSE(nvme_health(""));
}

TEST(DiskHealth, OfAtaIsInTwoRegisters) {
  const auto predicts = ElementsAre(HasSubstr("predicts its own failure"));
  EXPECT_THAT(warnings_of(ata_health(answer("ata"))), IsEmpty());
  EXPECT_THAT(warnings_of(ata_health(with_bytes(answer("ata"), {{17, 0xf4}, {19, 0x2c}}))),
              predicts);
  EXPECT_FALSE(ata_health(with_bytes(answer("ata"), {{17, 0}, {19, 0}})));

  const auto fixed_format = answer("scsi");
  EXPECT_THAT(warnings_of(ata_health(with_bytes(fixed_format, {{10, 0x4f}, {11, 0xc2}}))),
              IsEmpty());
  EXPECT_THAT(warnings_of(ata_health(with_bytes(fixed_format, {{10, 0xf4}, {11, 0x2c}}))),
              predicts);
  EXPECT_FALSE(ata_health(fixed_format));
}

TEST(DiskHealth, OfScsiIsInTheLogPage) {
  const auto page = answer("scsi-log-page");
  EXPECT_THAT(warnings_of(scsi_health(page)), IsEmpty());
  EXPECT_THAT(warnings_of(scsi_health(with_bytes(page, {{8, 0x5d}, {9, 0x10}}))),
              ElementsAre("it predicts its own failure (SCSI sense code 5D/10)"));
  EXPECT_THAT(warnings_of(scsi_health(with_bytes(page, {{8, 0x0b}, {9, 0x01}}))),
              ElementsAre(HasSubstr("has a warning")));
  const auto only_a_test = with_bytes(page, {{8, 0x5d}, {9, 0xff}});
  EXPECT_THAT(warnings_of(scsi_health(only_a_test)), IsEmpty());
  EXPECT_FALSE(scsi_health(with_bytes(page, {{0, 0x0d}})));
  EXPECT_FALSE(scsi_health(page.substr(0, 9)));
}

TEST(DiskHealth, OfScsiWithNoLogPageIsInTheSense) {
  const auto sense = answer("scsi");
  EXPECT_THAT(warnings_of(scsi_sense_health(sense)), IsEmpty());
  EXPECT_THAT(warnings_of(scsi_sense_health(with_bytes(sense, {{12, 0x5d}}))),
              ElementsAre(HasSubstr("5D/00")));
  EXPECT_THAT(warnings_of(scsi_sense_health(from_hex("72005d4300000000"))),
              ElementsAre(HasSubstr("5D/43")));
  EXPECT_FALSE(scsi_sense_health(""));
}

}  // namespace
}  // namespace preflight
