#include "preflight/view/identity.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

Identity invalid(std::string problem) {
  return {.state = Identity::State::invalid, .problem = std::move(problem)};
}

}  // namespace

Identity identity_of(const MetaFile& file, const KafkaTraits& kafka) {
  if (file.presence == Presence::missing) return {};
  if (file.presence != Presence::present) {
    return {.state = Identity::State::unreadable, .problem = file.error};
  }
  if (file.malformed) return invalid(file.error);
  const auto value = [&](const char* key) -> std::optional<std::string> {
    const auto found = file.values.find(key);
    return found == file.values.end() ? std::nullopt : std::optional(found->second);
  };

  Identity identity{.state = Identity::State::parsed, .cluster_id = value("cluster.id")};
  if (const auto text = value("version")) {
    const auto version = parse_java_int(kafka.has_directory_ids ? trim(*text) : *text);
    if (!version || *version < 0 || *version > 1) {
      return invalid(fmt::format("version is \"{}\", but Kafka knows only 0 and 1", *text));
    }
    identity.version = *version;
  }
  const char* id_key = identity.version == 0 ? "broker.id" : "node.id";
  if (const auto text = value(id_key)) {
    identity.node_id = parse_java_int(*text);
    if (!identity.node_id)
      return invalid(fmt::format("{} is \"{}\", which is not a number", id_key, *text));
  }
  if (const auto text = value("directory.id")) {
    identity.directory_id = Uuid::parse(*text);
    if (!identity.directory_id && kafka.has_directory_ids) {
      return invalid(fmt::format("directory.id is \"{}\", which is not a valid Uuid", *text));
    }
  }
  return identity;
}

std::string meta_path(const DirFacts& dir) { return path_join(dir.path, "meta.properties"); }

}  // namespace preflight
