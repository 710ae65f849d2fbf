// What Kafka's copy to KRaft, and its write back, make of one znode.
#pragma once

#include <string>
#include <vector>

#include "loose_json.hpp"
#include "preflight/model/znode_facts.hpp"
#include "znode_paths.hpp"

namespace preflight {

struct Remark {
  Content content = Content::malformed_acl;
  /// A key or an ACL's entry; never a value.
  std::string detail;
};
/// At most one of each kind.
using Remarks = std::vector<Remark>;

struct AclContent {
  Remarks remarks;
  /// Kafka reads no entry from it, and so deletes the znode at its next full write back.
  bool is_empty = true;
};

[[nodiscard]] AclContent examine_acls(std::string_view data);
/// Of a user, a client, a user's client or an IP address.
[[nodiscard]] Remarks examine_quotas(const KafkaPath& znode, std::string_view data);
[[nodiscard]] Remarks examine_token(std::string_view data);
/// `config` is that member of the znode.
[[nodiscard]] Remarks examine_broker_config(std::string_view name, LooseJson config);
[[nodiscard]] Remarks examine_topic_config(LooseJson config);

}  // namespace preflight
