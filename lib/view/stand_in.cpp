#include "preflight/view/stand_in.hpp"

#include "preflight/base/error.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/view/quorum.hpp"
#include "preflight/view/voter_change.hpp"

namespace preflight {
namespace {

Facts modelled_on(const Node& model, const std::string& name) {
  const auto& service = model.facts.service;
  return {.host = "absent node " + name,
          .kind = model.facts.kind,
          .config = {.carried = model.facts.config.carried, .other_values = Settings()},
          .service = {.version = service.version, .version_source = Source::peers},
          .written_by = model.facts.written_by,
          .probed = {Probe::config, Probe::service, Probe::host, Probe::metadata, Probe::database}};
}

Facts zookeeper_server(const Node& model, const std::string& name, std::int32_t id) {
  auto facts = modelled_on(model, name);
  facts.config.values = model.facts.config.values;
  facts.service.zookeeper_version = model.facts.service.zookeeper_version;
  facts.zookeeper = {.myid = {true, id}};
  return facts;
}

Facts kafka_node(const Node& model, const Cluster& cluster, std::int32_t id) {
  auto facts = modelled_on(model, std::to_string(id));
  auto& values = facts.config.values;
  for (const char* key : {voters_key, "zookeeper.connect", migration_flag}) {
    if (model.facts.config.values.contains(key)) values[key] = model.facts.config.values.at(key);
  }
  const auto* log = model.metadata();
  values[log == nullptr ? "broker.id" : "node.id"] = std::to_string(id);
  if (log == nullptr) return facts;
  const bool is_controller = has(log->controllers, id) || has(quorum_of(model, cluster).ids(), id);
  const bool is_broker = has(log->brokers, id) || !cluster.listed_for(id, false).empty();
  values["process.roles"] = is_controller ? "controller" : "broker";
  if (is_controller && is_broker) values["process.roles"] = "broker,controller";
  return facts;
}

const Node* model_of_a_kafka_node(const Cluster& cluster) {
  const auto* authority = cluster.authority();
  if (authority != nullptr && authority->migration_state() != MigrationState::pre_migration)
    return authority;
  const auto found = std::ranges::find_if(cluster.nodes(), &Node::is_broker);
  return found == cluster.nodes().end() ? nullptr : &*found;
}

}  // namespace

std::vector<Facts> stand_ins_for(const Strings& names, const Evidence& evidence) {
  std::vector<Facts> made;
  if (evidence.absent.empty()) return made;
  const Cluster cluster(nullptr, evidence);
  for (const auto& name : names) {
    if (!cluster.is_absent(name) || !cluster.nodes_called(name).empty()) continue;
    const bool is_a_server = name.starts_with("zk");
    const auto id = parse_java_int(name.substr(is_a_server ? 2 : 0));
    if (id < 0)
      throw UsageError(fmt::format("--nodes: {} is neither a node id, nor zk and a number", name));
    const auto* model = is_a_server ? cluster.zookeeper() : model_of_a_kafka_node(cluster);
    if (model == nullptr) {
      throw UsageError(fmt::format("--nodes: node {} is gone, so pass the facts of the other {}",
                                   name,
                                   is_a_server ? "ZooKeeper servers" : "brokers and controllers"));
    }
    made.push_back(is_a_server ? zookeeper_server(*model, name, *id)
                               : kafka_node(*model, cluster, *id));
  }
  return made;
}

}  // namespace preflight
