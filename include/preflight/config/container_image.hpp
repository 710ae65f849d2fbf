// How the entry point of a container image builds a config, and what it writes into the storage.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// For ZooKeeper, `apache` is the Docker official image.
enum class ContainerImage : std::uint8_t { apache, confluent, bitnami };
constexpr auto names_of(ContainerImage /*tag*/) {
  return name_list("apache", "confluent", "bitnami");
}

struct Container {
  Settings environment;
  /// What follows `--`.
  Strings command;
  std::function<bool(const std::string& path)> exists;
  /// Nothing for a file that cannot be read.
  std::function<std::optional<std::string>(const std::string& path)> read;

  [[nodiscard]] std::string variable(const std::string& name,
                                     std::string_view otherwise = {}) const;
  /// Whether the name of some variable starts so.
  [[nodiscard]] bool has_variable_like(std::string_view start) const;
};

struct ImageConfig {
  ImageFacts facts;
  /// The file that the settings are added to, or "".
  std::string file;
  /// As the image writes them: Java reads them as properties.
  std::string lines;
  /// The keys whose value is the output of a command.
  Strings computed;
  /// The image copies files there as it starts, so they cannot be missed before.
  std::string filled_folder;

  void set(std::string_view key, std::string_view value) {
    lines += fmt::format("{}={}\n", key, value);
  }
};

/// With no image given, the container must show it. Where it does not, the variables are read as
/// the images agree to read them, and the facts have no name. Throws NothingToJudge.
[[nodiscard]] ImageConfig image_config(std::optional<ContainerImage> image, Container container,
                                       bool has_config);

}  // namespace preflight
