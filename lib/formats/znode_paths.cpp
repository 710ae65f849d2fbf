#include "znode_paths.hpp"

#include "preflight/base/names.hpp"
#include "preflight/base/text.hpp"

namespace preflight {
namespace {

using Found = std::optional<KafkaPath>;

/// Drops the prefix where the text has it.
bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Found leaf(ZnodeKind kind, std::string_view path, std::string_view name) {
  return name.empty() || contains(name, "/") ? Found() : KafkaPath{kind, path, name};
}

Found below_topics(std::string_view path, std::string_view rest) {
  auto [topic, below] = cut(rest, '/');
  if (below.empty()) return leaf(ZnodeKind::topic, path, topic);
  if (!skip(below, "partitions/")) return {};
  const auto [digits, last] = cut(below, '/');
  const auto index = last == "state" ? parse_integer(digits) : std::nullopt;
  if (!index || *index < 0 || *index > INT32_MAX) return {};
  return KafkaPath{ZnodeKind::partition_state, path, topic, static_cast<std::int32_t>(*index)};
}

Found below_config(std::string_view path, std::string_view rest) {
  if (skip(rest, "topics/")) return leaf(ZnodeKind::topic_config, path, rest);
  if (skip(rest, "brokers/")) return leaf(ZnodeKind::plain, path, rest);
  if (skip(rest, "clients/")) return leaf(ZnodeKind::client, path, rest);
  if (skip(rest, "ips/")) return leaf(ZnodeKind::ip, path, rest);
  if (skip(rest, "client-metrics/")) return leaf(ZnodeKind::client_metrics, path, rest);
  if (!skip(rest, "users/")) return {};
  auto [user, below] = cut(rest, '/');
  if (below.empty()) return leaf(ZnodeKind::user, path, user);
  return skip(below, "clients/") ? leaf(ZnodeKind::user_client, path, below) : Found();
}

Found below_acls(std::string_view path, std::string_view rest) {
  constexpr auto types =
      name_list("Topic", "Group", "Cluster", "TransactionalId", "DelegationToken", "User");
  const auto [type, name] = cut(rest, '/');
  if (name.empty()) return {};
  const bool is_read = has(types, type) && !contains(name, "/");
  return KafkaPath{is_read ? ZnodeKind::acl : ZnodeKind::misplaced_acl, path, name};
}

}  // namespace

std::optional<KafkaPath> kafka_path(std::string_view path) {
  constexpr auto single = name_list("/cluster/id", "/controller", "/controller_epoch", "/migration",
                                    "/latest_producer_id_block", "/admin/reassign_partitions");
  auto rest = path;
  if (skip(rest, "/brokers/topics/")) return below_topics(path, rest);
  if (skip(rest, "/brokers/ids/")) return leaf(ZnodeKind::plain, path, rest);
  if (skip(rest, "/config/")) return below_config(path, rest);
  if (skip(rest, "/kafka-acl/") || skip(rest, "/kafka-acl-extended/prefixed/"))
    return below_acls(path, rest);
  if (skip(rest, "/admin/delete_topics/")) return leaf(ZnodeKind::deletion, path, rest);
  if (skip(rest, "/delegation_token/tokens/")) return leaf(ZnodeKind::token, path, rest);
  if (skip(rest, "/consumers/")) {
    const auto [group, below] = cut(rest, '/');
    return below == "offsets" ? leaf(ZnodeKind::consumer_offsets, path, group) : Found();
  }
  return has(single, path) ? Found({ZnodeKind::plain, path}) : Found();
}

}  // namespace preflight
