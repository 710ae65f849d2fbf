#include "preflight/gate/gate.hpp"

namespace preflight {
namespace {

/// Bitnami's, which differ between its images of 3.x, 4.0 and later releases.
std::optional<Settings> flags_of(const ImageFacts& image, const Node& node) {
  if (node.kafka.has_zookeeper_mode) return Settings();
  auto flags = image.controller_flags;
  // A command supplies the list.
  if (flags.contains("initial-controllers") && flags.at("initial-controllers").empty())
    return std::nullopt;
  if (node.version.line() == KafkaVersion{4, 0} && flags.erase("standalone") != 0)
    flags["no-initial-controllers"] = "";
  return flags;
}

}  // namespace

Request as_the_image_does(Request request, const Facts& facts, bool has_cluster_id) {
  const auto& image = facts.config.image;
  if (!image) return request;
  if (!has_cluster_id) request.cluster_id = image->cluster_id;
  if (!image->is_entered || !request.operation.runs_kafka_storage()) return request;
  const Node node(facts);
  const bool formats = node.is_kafka() && image->writes_identity != Writing::never &&
                       !(node.settings.zookeeper_mode && image->has_zookeeper_mode);
  if (!formats) {
    // A server that makes its own identity is started as by a hook.
    request.operation = operations::start;
    request.boot = !node.is_kafka() || node.settings.zookeeper_mode;
    return request;
  }
  // The others take the tool's "already formatted" for a success.
  request.ignore_formatted = image->writes_identity == Writing::where_missing ||
                             std::ranges::none_of(node.dirs, &Dir::unformatted) ||
                             std::ranges::all_of(node.dirs, &Dir::unformatted);
  // With no id of its own, Bitnami's takes the stored one, or makes one up.
  if (request.cluster_id || image->writes_identity != Writing::where_missing)
    request.format_flags = flags_of(*image, node);
  return request;
}

}  // namespace preflight
