#pragma once

#include "preflight/config/container_image.hpp"

// One for each image, from its start scripts.
namespace preflight {

[[nodiscard]] ImageConfig apache_kafka(const Container& container);
[[nodiscard]] ImageConfig confluent_kafka(const Container& container);
/// Throws NothingToJudge, unless the caller has a config.
[[nodiscard]] ImageConfig bitnami_kafka(const Container& container, bool has_config);
[[nodiscard]] ImageConfig official_zookeeper(const Container& container);
[[nodiscard]] ImageConfig confluent_zookeeper(const Container& container);
[[nodiscard]] ImageConfig bitnami_zookeeper(const Container& container);

/// Throws UsageError where the script `configure` of Apache's or Confluent's Kafka image exits.
void check_as_configure_does(ContainerImage image, const Container& container);
/// What Apache's and Confluent's images both make of the variables.
[[nodiscard]] ImageConfig plain_variables(const Container& container);
/// Bitnami takes some variables from the file that NAME_FILE names.
[[nodiscard]] std::string variable_or_file(const Container& container, const std::string& name,
                                           std::string_view otherwise = {});
[[nodiscard]] bool is_yes(std::string_view value);

}  // namespace preflight
