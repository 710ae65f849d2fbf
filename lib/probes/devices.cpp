// Whether the devices under the directories are alive, and will last.
#include <unistd.h>

#include "device_queries.hpp"
#include "node_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/wording.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/io_error.hpp"

namespace preflight {
namespace {

using Kind = BlockDevice::Kind;

/// As `lvextend` takes it. LVM maps the pool group/pool as group-pool-tpool, and doubles the dashes
/// in each name.
std::string pool_name(std::string_view label) {
  constexpr std::string_view layer = "-tpool";
  if (!label.ends_with(layer)) return std::string(label);
  label.remove_suffix(layer.size());
  return replace_all(replace_all(label, "-", "/"), "//", "-");
}

class DeviceProbe {
 public:
  /// With no heartbeat, it asks nothing that could hang, and what it would ask gets `unasked`.
  DeviceProbe(const std::string& sysroot, Heartbeat* heartbeat, Answer unasked)
      : dev_(sysroot + "/dev"), heartbeat_(heartbeat), unasked_(unasked) {}

  DeviceFacts run(const Disks& disks, const Account& user) && {
    for (const auto& device : disks.to_ask) {
      if (device.kind == Kind::mapped) {
        examine_mapped(device);
      } else if (device.is_multipath) {
        if (working_path(device, {}) != nullptr) examine_health(device);
      } else if (!device.bad_state.empty()) {
        note_loss(device, fmt::format("the kernel has disk {} in the state {}", device.name,
                                      device.bad_state));
      } else {
        examine_health(device);
      }
    }
    if (disks.has_quotas && user.uid != 0) {
      found_.quotas = ask(found_.quota, [&] {
        return ask_for_quotas(path_join(dev_, disks.devices.front()), user);
      });
    }
    // One disk's report says nothing of the others.
    if (has_mute_disk_ && found_.health == Answer::given) found_.health = Answer::not_offered;
    return std::move(found_);
  }

 private:
  template <class Question>
  auto ask(Answer& so_far, Question question) -> decltype(question().value) {
    auto asked = heartbeat_ != nullptr ? question() : decltype(question()){unasked_};
    if (heartbeat_ != nullptr) heartbeat_->beat();
    so_far = std::max(so_far, asked.answer);
    return std::move(asked.value);
  }

  void note_loss(const BlockDevice& device, std::string state) {
    (device.is_spared ? found_.lost : found_.offline).push_back(std::move(state));
  }

  void examine_health(const BlockDevice& disk) {
    auto answer = Answer::not_offered;
    const auto health = disk.kind == Kind::other
                            ? Health()
                            : ask(answer, [&] { return ask_for_health(disk, dev_); });
    has_mute_disk_ = has_mute_disk_ || answer == Answer::not_offered;
    found_.health = std::max(found_.health, answer);
    for (const auto& warning : health.warnings)
      found_.failing.push_back(fmt::format("disk {} reports that {}", disk.name, warning));
    if (health.is_read_only)
      note_loss(disk, fmt::format("disk {} has made itself read-only", disk.name));
  }

  /// Notes those that are lost. `failed` are the ones that the device mapper has given up.
  const BlockDevice* working_path(const BlockDevice& map, const Strings& failed) {
    const auto name = (map.kind == Kind::nvme ? "NVMe namespace " : "multipath map ") + map.label;
    const auto is_up = [&](const BlockDevice& path) {
      return path.bad_state.empty() && !has(failed, path.number);
    };
    const auto up = std::ranges::count_if(map.paths, is_up);
    if (up == 0) {
      note_loss(map, name + " has no working path");
      return nullptr;
    }
    if (up < std::ssize(map.paths)) {
      found_.lost.push_back(fmt::format("{} has lost {} of its {}", name,
                                        std::ssize(map.paths) - up,
                                        counted(std::ssize(map.paths), "path")));
    }
    return &*std::ranges::find_if(map.paths, is_up);
  }

  void note_pool(const std::string& label, const PoolStatus& pool, std::int64_t bytes) {
    constexpr std::int64_t metadata_block = 4096;
    const auto block = bytes / pool.total_data;
    found_.pools.push_back({.name = "the data space of thin pool " + label,
                            .used = pool.used_data * block,
                            .limit = pool.total_data * block,
                            .is_spent = pool.is_out_of_data || pool.used_data == pool.total_data});
    found_.pools.push_back({.name = "the metadata space of thin pool " + label,
                            .used = pool.used_metadata * metadata_block,
                            .limit = pool.total_metadata * metadata_block,
                            .is_spent = pool.is_read_only});
  }

  void examine_mapped(const BlockDevice& mapped) {
    const auto targets = ask(found_.mapper, [&] { return ask_the_mapper(mapped, dev_); });
    Strings failed_paths;
    for (const auto& target : targets) {
      if (target.pool) note_pool(pool_name(mapped.label), *target.pool, mapped.bytes);
      if (target.lost_members > 0) {
        found_.lost.push_back(fmt::format("the raid volume {} lacks {}", mapped.label,
                                          counted(target.lost_members, "member")));
      }
      std::ranges::copy(target.failed_paths, std::back_inserter(failed_paths));
    }
    if (std::ranges::any_of(targets, &TargetStatus::has_failed))
      return note_loss(mapped, fmt::format("the device mapper fails the I/O to {}", mapped.label));
    if (!mapped.is_multipath) return;
    if (const auto* path = working_path(mapped, failed_paths)) examine_health(*path);
  }

  std::string dev_;
  Heartbeat* heartbeat_;
  Answer unasked_;
  bool has_mute_disk_ = false;
  DeviceFacts found_;
};

/// Anyone may ask for its own quota, and only root the rest.
bool is_worth_a_worker(const Disks& disks) {
  return disks.has_quotas ||
         (::geteuid() == 0 && std::ranges::any_of(disks.to_ask, [](const BlockDevice& device) {
            return device.kind != Kind::other;
          }));
}

}  // namespace

void probe_mounts_and_devices(const HostTables& host, const Patience& patience, Facts& facts) {
  const auto& user = facts.service.user;
  std::vector<Job> jobs;
  std::vector<std::reference_wrapper<DirFacts>> asked;
  for (auto& dir : facts.directories) {
    std::optional<Disks> disks;
    attempt(facts.io_faults, [&] { disks = place_directory(dir, host); });
    if (!disks) continue;
    // This much stands if the worker brings nothing.
    const auto unasked = is_worth_a_worker(*disks) ? Answer::failed : Answer::no_rights;
    dir.devices = DeviceProbe(host.sysroot, nullptr, unasked).run(*disks, user);
    dir.probed.insert(Probe::devices);
    if (unasked == Answer::no_rights) continue;
    asked.emplace_back(dir);
    jobs.push_back({.work = [&, disks = *disks](Heartbeat& heartbeat) {
      return to_json(
          DirFacts{.devices =
                       DeviceProbe(host.sysroot, &heartbeat, Answer::failed).run(disks, user)},
          JsonStyle::one_line);
    }});
  }
  const auto results = run_jobs(jobs, patience);
  for (std::size_t index = 0; index < results.size(); ++index) {
    DirFacts& dir = asked[index];
    try {
      dir.devices = from_json<DirFacts>(results[index].text(), dir.path).devices;
    } catch (const NoResult&) {
      // A disk that is slow to report, or a sandbox that forbids the question, decides nothing.
      continue;
    }
  }
}

}  // namespace preflight
