#include "preflight/model/identity.hpp"
#include "preflight/model/text.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string describe_meta(const Identity& identity) {
  if (identity.state == Identity::State::absent) return "none";
  if (!identity.parsed()) return identity.problem;
  return fmt::format("version {}, node {}, cluster {}{}", identity.version,
                     identity.node_id ? std::to_string(*identity.node_id) : "unset",
                     identity.cluster_id.value_or("unset"),
                     identity.directory_id ? ", directory " + identity.directory_id->text() : "");
}

}  // namespace

std::string render_facts(const Facts& facts, const Terminal& terminal) {
  const auto kafka = traits_of(KafkaVersion::parse(facts.service.version).value_or(KafkaVersion{}));
  auto out = paragraph("config  ", facts.config.path, terminal);
  for (const auto& dir : facts.directories) {
    out += "\n" + painted(printable(dir.path), Tint::bold, terminal) + "\n";
    out += paragraph("  state  ", name_of(dir.presence), terminal);
    out += paragraph("  meta   ", describe_meta(identity_of(dir.kafka.meta, kafka)), terminal);
    out += paragraph("  holds  ", counted(partition_count(dir), "partition"), terminal);
  }
  return out;
}

}  // namespace preflight
