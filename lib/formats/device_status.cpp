#include "preflight/formats/device_status.hpp"

#include "preflight/base/names.hpp"

namespace preflight {
namespace {

using Fields = std::vector<std::string_view>;

/// "used/total". Counts beyond any real pool are not believed.
std::optional<std::pair<std::int64_t, std::int64_t>> fraction(std::string_view text) {
  constexpr std::int64_t most_blocks = std::int64_t{1} << 40;
  const auto used = parse_integer(cut(text, '/').first);
  const auto total = parse_integer(cut(text, '/').second);
  if (!used || !total || *used < 0 || *used > *total || *total == 0 || *total > most_blocks)
    return std::nullopt;
  return std::pair(*used, *total);
}

std::optional<PoolStatus> pool_status(const Fields& fields) {
  constexpr std::size_t mode_place = 5;
  if (fields.size() <= mode_place) return std::nullopt;
  const auto metadata = fraction(fields[2]);
  const auto data = fraction(fields[3]);
  if (!metadata || !data) return std::nullopt;
  return PoolStatus{data->first,
                    data->second,
                    metadata->first,
                    metadata->second,
                    fields[mode_place] == "out_of_data_space",
                    fields[mode_place] == "ro"};
}

/// One letter for each member: A and a are alive.
std::int64_t dead_members(const Fields& fields, std::size_t place) {
  if (place >= fields.size()) return 0;
  return std::ranges::count_if(fields[place], [](char mark) { return mark == 'D' || mark == '-'; });
}

unsigned byte_at(std::string_view bytes, std::size_t place) {
  return place < bytes.size() ? static_cast<unsigned char>(bytes[place]) : 0;
}

constexpr unsigned fixed_sense = 0x70;
constexpr unsigned descriptor_sense = 0x72;

unsigned format_of(std::string_view sense) { return byte_at(sense, 0) & 0x7eU; }

Health health_by_sense_code(unsigned code, unsigned qualifier) {
  constexpr unsigned failure_predicted = 0x5d;
  constexpr unsigned warning = 0x0b;
  constexpr unsigned only_a_test = 0xff;
  if ((code != failure_predicted && code != warning) || qualifier == only_a_test) return {};
  return {{fmt::format("it {} (SCSI sense code {:02X}/{:02X})",
                       code == warning ? "has a warning" : "predicts its own failure", code,
                       qualifier)}};
}

}  // namespace

TargetStatus parse_target_status(std::string_view line) {
  const auto fields = words(line.substr(0, longest_device_answer));
  if (fields.empty()) return {};
  const auto target = fields.front();
  TargetStatus status{.has_failed =
                          target == "error" ||
                          (fields.size() > 1 && has(name_list("Fail", "Invalid"), fields[1]))};
  if (target == "thin-pool") status.pool = pool_status(fields);
  if (target == "raid") status.lost_members = dead_members(fields, 3);
  if (target == "mirror" && fields.size() > 1) {
    const auto members = std::clamp<std::int64_t>(parse_integer(fields[1]).value_or(0), 0, 256);
    status.lost_members = dead_members(fields, static_cast<std::size_t>(members) + 4);
  }
  for (std::size_t place = 1; target == "multipath" && place + 1 < fields.size(); ++place) {
    if (contains(fields[place], ":") && fields[place + 1] == "F")
      status.failed_paths.emplace_back(fields[place]);
  }
  return status;
}

std::optional<Health> nvme_health(std::string_view log_page) {
  // The bits of Critical Warning, from the lowest.
  constexpr auto meanings =
      name_list("its spare blocks are nearly used up", "its temperature is beyond its limits",
                "its reliability is degraded by errors", "it has made itself read-only",
                "the backup of its cache has failed");
  constexpr unsigned read_only_bit = 3;
  if (log_page.empty()) return std::nullopt;
  const auto bits = byte_at(log_page, 0);
  Health health{.is_read_only = (bits >> read_only_bit & 1U) != 0};
  for (std::size_t bit = 0; bit < meanings.size(); ++bit) {
    if ((bits >> bit & 1U) != 0)
      health.warnings.push_back(
          fmt::format("{} (NVMe critical warning 0x{:02x})", meanings.at(bit), bits));
  }
  return health;
}

std::optional<Health> ata_health(std::string_view sense) {
  constexpr unsigned ata_status_descriptor = 0x09;
  // The registers LBA Mid and LBA High.
  std::pair<unsigned, unsigned> registers;
  if (format_of(sense) == fixed_sense) registers = {byte_at(sense, 10), byte_at(sense, 11)};
  if (format_of(sense) == descriptor_sense && byte_at(sense, 8) == ata_status_descriptor)
    registers = {byte_at(sense, 17), byte_at(sense, 19)};
  if (registers == std::pair(0x4fU, 0xc2U)) return Health();
  if (registers != std::pair(0xf4U, 0x2cU)) return std::nullopt;
  return Health{{"it predicts its own failure (a SMART threshold is exceeded)"}};
}

std::optional<Health> scsi_health(std::string_view log_page) {
  constexpr unsigned informational_exceptions = 0x2f;
  constexpr std::size_t code_place = 8;
  if (log_page.size() <= code_place + 1 ||
      (byte_at(log_page, 0) & 0x3fU) != informational_exceptions)
    return std::nullopt;
  return health_by_sense_code(byte_at(log_page, code_place), byte_at(log_page, code_place + 1));
}

std::optional<Health> scsi_sense_health(std::string_view sense) {
  if (format_of(sense) != fixed_sense && format_of(sense) != descriptor_sense) return std::nullopt;
  const std::size_t code_place = format_of(sense) == fixed_sense ? 12 : 2;
  return health_by_sense_code(byte_at(sense, code_place), byte_at(sense, code_place + 1));
}

}  // namespace preflight
