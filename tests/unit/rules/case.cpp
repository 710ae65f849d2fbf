#include "case.hpp"

namespace preflight::test {
namespace {

std::string file_in(Store store) {
  if (store == Store::data_log) return "/orders-0/00000000000000000000.log";
  if (store == Store::metadata_log) return "/__cluster_metadata-0/00000000000000000000.log";
  if (store == Store::metadata_snapshot)
    return "/__cluster_metadata-0/00000000000000000500-0000000003.checkpoint";
  return store == Store::zookeeper_log ? "/version-2/log.1" : "/version-2/snapshot.0";
}

std::deque<FirstRow<AssignedPartition>> states_of_orders(Case& c) {
  std::deque<FirstRow<AssignedPartition>> states;
  const auto add = [&](std::vector<AssignedTopic>& topics) {
    if (!topics.empty() && !topics.front().partitions.empty())
      states.emplace_back(topics.front().partitions);
  };
  const auto add_those_of = [&](Facts& facts) {
    if (facts.metadata)
      add(facts.metadata->other_topics ? *facts.metadata->other_topics : facts.metadata->topics);
    if (facts.zookeeper && facts.zookeeper->clusters.at(0).topics)
      add(*facts.zookeeper->clusters[0].topics);
  };
  add_those_of(c.facts);
  std::ranges::for_each(c.evidence.peers, add_those_of);
  return states;
}

}  // namespace

Case::Case(Facts node, const Operation& operation)
    : request{.operation = operation, .now_ms = now_ms}, facts(std::move(node)) {}

Case& Case::before(const Operation& operation) {
  request.operation = operation;
  return *this;
}

Case& Case::given_cluster_id(const std::string& id) {
  request.cluster_id = id;
  return *this;
}

Case& Case::given_phase(Phase phase) {
  request.phase = phase;
  return *this;
}

Case& Case::given_new_cluster() {
  request.new_cluster = true;
  return *this;
}

Case& Case::given_format_flags(const Strings& flags) {
  request.format_flags.emplace();
  for (const auto& flag : flags) request.format_flags->emplace(flag, "");
  return *this;
}

Case& Case::with(Facts peer) {
  evidence.peers.push_back(std::move(peer));
  return *this;
}

Case& Case::alone() {
  evidence.peers.clear();
  return *this;
}

Case& Case::as_whole_cluster() {
  whole_cluster = true;
  return *this;
}

Case& Case::with_baseline() {
  evidence.baselines = {facts};
  return *this;
}

Case& Case::set(const std::string& key, const std::string& value) {
  const bool is_listed = facts.kind != NodeKind::kafka || is_public_kafka_key(key);
  (is_listed ? facts.config.values : facts.config.other_values.value())[key] = value;
  return *this;
}

Case& Case::unset(const std::string& key) {
  facts.config.values.erase(key);
  if (facts.config.other_values) facts.config.other_values->erase(key);
  return *this;
}

Case& Case::release(const std::string& version) {
  facts.service.version = version;
  facts.service.jar_versions = {version};
  return *this;
}

Case& Case::upgrade_to(const std::string& version) {
  request.target = KafkaVersion::parse(version);
  return before(operations::upgrade);
}

Case& Case::run() {
  facts = running(std::move(facts));
  return *this;
}

Case& Case::stamp(const std::string& key, const std::string& value) {
  for (auto& each : facts.directories) each.kafka.meta.values[key] = value;
  return *this;
}

Case& Case::meta_version(int version) {
  for (auto& each : facts.directories) {
    auto& values = each.kafka.meta.values;
    auto id = values.extract(values.contains("node.id") ? "node.id" : "broker.id");
    id.key() = version == 0 ? "broker.id" : "node.id";
    values.insert(std::move(id));
  }
  stamp("version", std::to_string(version));
  return *this;
}

Case& Case::wipe(std::size_t index) {
  wipe_directory(facts, dir(index));
  return *this;
}

Case& Case::with_metadata_dir() {
  auto added = dir();
  added.configured = added.path = added.real_path = "/data/a/metadata";
  added.file_id = "a:3";
  added.use = {.metadata_log = true};
  added.kafka.topics.clear();
  added.kafka.meta.values["directory.id"] = "bWV0YWRhdGEtbG9nLWRpcg";
  dir().use.metadata_log = false;
  content().metadata_log.clear();
  content().metadata_bytes = 0;
  set("metadata.log.dir", added.path);
  facts.directories.push_back(std::move(added));
  return *this;
}

Case& Case::fill(std::int64_t percent) {
  leave(dir().space->total_bytes / 100 * (100 - percent));
  return *this;
}

Case& Case::leave(std::int64_t bytes) {
  auto& space = dir().space.value();
  space.available_bytes = bytes;
  space.used_bytes = space.total_bytes - bytes;
  return *this;
}

Case& Case::damage(Store store, Fault fault, Effect effect) {
  dir().scan.add({.store = store,
                  .fault = fault,
                  .effect = effect,
                  .file = dir().path + file_in(store),
                  .detail = "it is damaged"});
  return *this;
}

Case& Case::in_sync(const Ids& brokers) {
  for (auto& state : states_of_orders(*this)) state->isr = brokers;
  return *this;
}

Case& Case::led_by(std::int32_t broker) {
  for (auto& state : states_of_orders(*this)) state->leader = broker;
  return *this;
}

Case& Case::eligible(const Ids& brokers, std::int32_t last_leader) {
  for (auto& state : states_of_orders(in_sync({}).led_by(-1))) {
    state->eligible = brokers;
    state->last_leader = last_leader;
  }
  return *this;
}

Case& Case::with_controllers() {
  for (const auto id : {100, 101, 102}) {
    with(running(controller(id)));
    evidence.peers.back().metadata->end_offset += 100;
  }
  return *this;
}

Case& Case::each_log(const std::function<void(MetadataFacts&)>& change) {
  if (facts.metadata) change(*facts.metadata);
  for (auto& each : evidence.peers) {
    if (each.metadata) change(*each.metadata);
  }
  return *this;
}

Case& Case::assign(std::size_t partition, const Ids& brokers) {
  const auto index = static_cast<std::int32_t>(partition);
  const auto change = [&](Facts& node) {
    if (!node.metadata) return;
    auto& log = *node.metadata;
    change_partitions(
        (log.other_topics ? *log.other_topics : log.topics).at(0), [&](auto& partitions) {
          std::erase_if(partitions,
                        [&](const AssignedPartition& each) { return each.index == index; });
          if (log.other_topics || has(brokers, Node(node).id))
            partitions.push_back({index, brokers, brokers, brokers.front(), index});
          std::ranges::sort(partitions, {}, &AssignedPartition::index);
        });
  };
  change(facts);
  std::ranges::for_each(evidence.peers, change);
  return *this;
}

Case& Case::with_spare_broker() {
  auto spare = running(kraft_broker(4));
  spare.metadata->topics.at(0).partitions.clear();
  for (auto& each : spare.directories) each.kafka.topics.clear();
  return with(spare).each_log([](MetadataFacts& log) { log.brokers.push_back(4); });
}

Case& Case::with_dynamic_quorum() {
  std::vector<Voter> voters;
  const auto add = [&](Facts& node) {
    auto& values = node.config.values;
    values.erase("controller.quorum.voters");
    values["controller.quorum.bootstrap.servers"] = "kafka100:9093,kafka101:9093";
    if (Node(node).settings.controller)
      voters.push_back(
          {Node(node).id.value(), node.directories.at(0).kafka.meta.values.at("directory.id")});
  };
  add(facts);
  std::ranges::for_each(evidence.peers, add);
  return each_log([&](MetadataFacts& log) {
    log.voters = voters;
    log.controllers.clear();
    for (const auto& voter : voters) log.controllers.push_back(voter.id);
  });
}

Case& Case::retiring_directory(std::size_t index) {
  request.log_dir = dir(index).path;
  return before(operations::retire_directory);
}

Case& Case::but(void (*change)(Case&)) {
  change(*this);
  return *this;
}

}  // namespace preflight::test
