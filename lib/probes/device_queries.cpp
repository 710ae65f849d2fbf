#include "device_queries.hpp"

#include <linux/dm-ioctl.h>
#include <linux/nvme_ioctl.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>
#include <sys/quota.h>
#include <sys/sysmacros.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "call_filter.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/node.hpp"

namespace preflight {
namespace {

constexpr unsigned command_timeout_ms = 30'000;

Answer answer_after(int error) {
  if (error == EACCES || error == EPERM) return Answer::no_rights;
  return error == EIO || error == EINTR ? Answer::failed : Answer::not_offered;
}

/// For reading alone: closing a disk that was open for writing makes udev scan it again.
Descriptor open_device(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
}

Asked<Health> verdict(std::optional<Health> health) {
  return health ? Asked<Health>{Answer::given, std::move(*health)} : Asked<Health>();
}

Asked<Health> ask_nvme(const Descriptor& device) {
  constexpr std::uint8_t get_log_page = 0x02;
  constexpr std::uint32_t health_page = 0x02;
  // Without it, reading the page would clear the event that a monitor waits for.
  constexpr std::uint32_t retain_event = 1U << 15U;
  constexpr std::uint32_t page_size = 512;
  std::string page(page_size, '\0');
  nvme_admin_cmd command{.opcode = get_log_page,
                         .nsid = UINT32_MAX,
                         .addr = std::bit_cast<std::uintptr_t>(page.data()),
                         .data_len = page_size,
                         .cdw10 = health_page | retain_event | (page_size / 4 - 1) << 16U};
  const int status = ::ioctl(device.get(), NVME_IOCTL_ADMIN_CMD, &command);
  if (status != 0) return {status < 0 ? answer_after(errno) : Answer::not_offered};
  return verdict(nvme_health(page));
}

struct ScsiAnswer {
  int error = 0;
  /// Empty unless the command succeeded.
  std::string data;
  std::string sense;
};

ScsiAnswer send(const Descriptor& device, std::vector<unsigned char> command, unsigned data_size) {
  std::string data(data_size, '\0');
  std::array<unsigned char, 64> sense{};
  sg_io_hdr request{.interface_id = 'S',
                    .dxfer_direction = data_size == 0 ? SG_DXFER_NONE : SG_DXFER_FROM_DEV,
                    .cmd_len = static_cast<unsigned char>(command.size()),
                    .mx_sb_len = sense.size(),
                    .dxfer_len = data_size,
                    .dxferp = data.data(),
                    .cmdp = command.data(),
                    .sbp = sense.data(),
                    .timeout = command_timeout_ms};
  if (::ioctl(device.get(), SG_IO, &request) != 0) return {errno};
  const bool succeeded = (request.info & SG_INFO_OK_MASK) == SG_INFO_OK;
  return {.data = succeeded ? std::move(data) : "", .sense = {sense.begin(), sense.end()}};
}

Asked<Health> ask_ata(const Descriptor& device) {
  // ATA PASS-THROUGH(16) of SMART RETURN STATUS, with the registers in the sense data.
  const auto answer =
      send(device, {0x85, 0x06, 0x2c, 0, 0xda, 0, 0, 0, 0, 0, 0x4f, 0, 0xc2, 0, 0xb0, 0}, 0);
  return answer.error != 0 ? Asked<Health>{answer_after(answer.error)}
                           : verdict(ata_health(answer.sense));
}

Asked<Health> ask_scsi(const Descriptor& device) {
  constexpr unsigned char size = 64;
  const auto log_sense = send(device, {0x4d, 0, 0x6f, 0, 0, 0, 0, 0, size, 0}, size);
  if (log_sense.error != 0) return {answer_after(log_sense.error)};
  if (auto health = scsi_health(log_sense.data)) return verdict(std::move(health));
  const auto request_sense = send(device, {0x03, 0, 0, 0, size, 0}, size);
  return verdict(scsi_sense_health(request_sense.data));
}

/// The soft limit counts once its grace period is over.
void add_quota(Allowance quota, std::uint64_t soft_limit, std::uint64_t grace_ends_at,
               std::vector<Allowance>& quotas) {
  const auto soft = static_cast<std::int64_t>(soft_limit);
  const bool is_overdue = soft > 0 && quota.used > soft && grace_ends_at != 0 &&
                          std::cmp_less_equal(grace_ends_at, now_ms() / 1000);
  if (is_overdue) quota.limit = soft;
  quota.is_spent = quota.used >= quota.limit;
  if (quota.limit > 0) quotas.push_back(std::move(quota));
}

}  // namespace

Asked<Health> ask_for_health(const BlockDevice& disk, const std::string& dev) {
  const auto device = open_device(path_join(dev, disk.name));
  if (!device) return {answer_after(errno)};
  if (disk.kind == BlockDevice::Kind::nvme) return ask_nvme(device);
  return disk.kind == BlockDevice::Kind::ata ? ask_ata(device) : ask_scsi(device);
}

Asked<std::vector<TargetStatus>> ask_the_mapper(const BlockDevice& mapped, const std::string& dev) {
  const auto control = open_device(dev + "/mapper/control");
  // A container has the devices in its sysfs, and no file for them.
  if (!control) return {Answer::no_rights};
  const auto part = [](std::string_view text) {
    return static_cast<unsigned>(parse_integer(text).value_or(0));
  };
  const auto [high, low] = cut(mapped.number, ':');
  // Without that flag, a thin pool would commit its metadata first.
  dm_ioctl header{.version = {DM_VERSION_MAJOR, 0, 0},
                  .data_size = longest_device_answer,
                  .data_start = sizeof(dm_ioctl),
                  .flags = DM_NOFLUSH_FLAG,
                  .dev = ::makedev(part(high), part(low))};
  std::string buffer(longest_device_answer, '\0');
  std::memcpy(buffer.data(), &header, sizeof header);
  if (::ioctl(control.get(), DM_TABLE_STATUS, buffer.data()) != 0)
    return {std::max(answer_after(errno), Answer::no_rights)};
  std::memcpy(&header, buffer.data(), sizeof header);
  Asked<std::vector<TargetStatus>> asked{Answer::given};
  dm_target_spec target{};
  for (std::size_t at = header.data_start;
       asked.value.size() < header.target_count && at + sizeof target < buffer.size();
       at = header.data_start + target.next) {
    std::memcpy(&target, &buffer[at], sizeof target);
    asked.value.push_back(parse_target_status(
        fmt::format("{} {}", std::data(target.target_type), &buffer[at + sizeof target])));
    if (header.data_start + target.next <= at) break;
  }
  return asked;
}

Asked<std::vector<Allowance>> ask_for_quotas(const std::string& device, const Account& user) {
  constexpr std::uint64_t block = 1024;
  if (is_in_a_filtered_unit()) return {Answer::no_rights};
  Asked<std::vector<Allowance>> asked;
  for (const auto& [type, id, whose] :
       {std::tuple(USRQUOTA, user.uid, "user " + user.name),
        std::tuple(GRPQUOTA, user.gid, fmt::format("group {}", user.gid))}) {
    dqblk quota{};
    if (::quotactl(static_cast<int>(QCMD(unsigned{Q_GETQUOTA}, static_cast<unsigned>(type))),
                   device.c_str(), static_cast<int>(id), std::bit_cast<char*>(&quota)) != 0) {
      asked.answer = std::max(asked.answer, answer_after(errno));
      continue;
    }
    asked.answer = std::max(asked.answer, Answer::given);
    const auto count = [](std::uint64_t number) { return static_cast<std::int64_t>(number); };
    add_quota({"the block quota of " + whose, count(quota.dqb_curspace),
               count(quota.dqb_bhardlimit * block)},
              quota.dqb_bsoftlimit * block, quota.dqb_btime, asked.value);
    add_quota({"the inode quota of " + whose, count(quota.dqb_curinodes),
               count(quota.dqb_ihardlimit), false},
              quota.dqb_isoftlimit, quota.dqb_itime, asked.value);
  }
  return asked;
}

}  // namespace preflight
