#pragma once

#include "preflight/checks/rule.hpp"

namespace preflight {

[[nodiscard]] Rules config_rules();
[[nodiscard]] Rules meta_rules();
[[nodiscard]] Rules format_rules();
[[nodiscard]] Rules edit_rules();
[[nodiscard]] Rules layout_rules();
[[nodiscard]] Rules access_rules();
[[nodiscard]] Rules mount_rules();
[[nodiscard]] Rules disk_rules();
[[nodiscard]] Rules space_rules();
[[nodiscard]] Rules limits_rules();
[[nodiscard]] Rules log_rules();
[[nodiscard]] Rules replica_stop_rules();
[[nodiscard]] Rules replica_placement_rules();
[[nodiscard]] Rules quorum_rules();
[[nodiscard]] Rules migration_phase_rules();
[[nodiscard]] Rules migration_config_rules();
[[nodiscard]] Rules migration_storage_rules();
[[nodiscard]] Rules znode_rules();
[[nodiscard]] Rules zookeeper_rules();
[[nodiscard]] Rules cluster_facts_rules();
[[nodiscard]] Rules cluster_rules();
[[nodiscard]] Rules cluster_replacement_rules();
[[nodiscard]] Rules baseline_rules();
[[nodiscard]] Rules policy_rules();

}  // namespace preflight
