// The system calls that ask a device how it is. None changes anything, and each may hang.
#pragma once

#include "preflight/formats/device_status.hpp"
#include "preflight/probes/host.hpp"

namespace preflight {

template <class Value>
struct Asked {
  Answer answer = Answer::not_offered;
  Value value;
};

/// `dev` is the folder of the device files.
[[nodiscard]] Asked<Health> ask_for_health(const BlockDevice& disk, const std::string& dev);
[[nodiscard]] Asked<std::vector<TargetStatus>> ask_the_mapper(const BlockDevice& mapped,
                                                              const std::string& dev);
/// Those of the user and of its group that have a limit.
[[nodiscard]] Asked<std::vector<Allowance>> ask_for_quotas(const std::string& device,
                                                           const Account& user);

}  // namespace preflight
