#include "gaps.hpp"
#include "preflight/view/migration.hpp"
#include "preflight/view/quorum.hpp"
#include "preflight/view/release.hpp"

namespace preflight {
namespace {

Gap from_another_release(const Topic& topic, const Node& node) {
  return topic.gap(GapKind::other_release,
                   fmt::format("needs {}, which the facts from kafka-preflight {} do not include",
                               topic.missing, node.facts.written_by));
}

std::optional<Gap> gap_in_cluster_levels(const Context& c, const Topic& topic) {
  if (freshest_metadata(c) != nullptr) return std::nullopt;
  auto gap = c.node.keeps_metadata() ? gap_in(c, Need::metadata) : std::nullopt;
  return gap && gap->kind != GapKind::not_offered ? gap
                                                  : topic.needs("a controller's facts", "--peer");
}

std::optional<Gap> gap_in_cluster_settings(const Context& c) {
  const Topic topic{"the topics' settings", c.operation().changes_release};
  if (cluster_settings(c).source != nullptr) return std::nullopt;
  if (!c.node.settings.zookeeper_mode) {
    if (!c.node.kafka.metadata_is_replayable) return gap_in(c, Need::metadata);
    auto gap = gap_in_cluster_levels(c, topic);
    return gap ? gap : from_another_release(topic, *c.cluster.authority());
  }
  return c.cluster.znodes() == nullptr ? topic.needs("a ZooKeeper server's facts", "--peer")
                                       : from_another_release(topic, *c.cluster.zookeeper());
}

std::optional<Gap> gap_in_demands(const Context& c, Need first) {
  if (auto gap = gap_in(c, first)) return gap;
  const auto& stored = c.node.facts.metadata;
  if (!stored || stored->demands) return std::nullopt;
  return stored->problem.empty() ? from_another_release({"the earlier feature levels"}, c.node)
                                 : gap_in(c, Need::metadata);
}

template <class Holds>
bool holds_for_facts_of(const Context& c, const Ids& ids, Holds holds) {
  return std::ranges::all_of(ids, [&](std::int32_t id) {
    const auto* node = c.cluster.kafka_node(id);
    return node != nullptr && holds(*node);
  });
}

}  // namespace

std::optional<Gap> gap_about_releases(const Context& c, Need need) {
  const auto& node = c.node;
  const auto& service = node.facts.service;
  const auto release = [] {
    return Topic{"the Kafka release"}.needs("the Kafka version", "--kafka-version");
  };
  switch (need) {
    case Need::release:
      return unless(node.release_is_stated, release());
    case Need::installed_release:
      return unless(service.version_source != Source::assumed, release());
    case Need::controllers_releases:
      return unless(holds_for_facts_of(c, quorum_of(node, c.cluster).ids(),
                                       [](const Node& voter) { return voter.release_is_stated; }),
                    Topic{"the controllers' releases"}.needs("every controller's facts", "--peer"));
    case Need::java:
      return unless(
          service.java && service.java->version,
          Topic{"the service's Java", c.operation().changes_release}.gap(
              GapKind::not_offered,
              "the service's Java version was not found through a running process or a systemd unit"));
    case Need::all_settings:
      return unless(node.facts.config.other_values.has_value(),
                    from_another_release({"the rest of the config"}, node));
    case Need::brokers_files:
      return Topic{"the brokers' configs"}.needs("every broker's facts", "--peer");
    case Need::kafkas_answer:
      return unless(kafkas_answer(node) != nullptr,
                    Topic{"Kafka's own check of the config", false}.needs(
                        "Kafka's own check of the config", "--ask-kafka"));
    case Need::cluster_levels:
      return gap_in_cluster_levels(c, {"the feature levels", !c.operation().formats});
    case Need::cluster_settings:
      return gap_in_cluster_settings(c);
    case Need::replayed_levels:
      return gap_in_demands(c, Need::metadata);
    case Need::bootstrap_levels:
      return gap_in_demands(c, Need::metadata_probe);
    default:
      throw std::logic_error("a directory's need was asked of a node");
  }
}

}  // namespace preflight
