// Mirrors Kafka's AclEntry.fromBytes, ZkConfigMigrationClient, ScramCredentialUtils and
// DelegationTokenManagerZk.fromBytes.
#include "znode_content.hpp"

#include <cctype>
#include <cmath>

#include "preflight/base/java_double.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {
namespace {

constexpr std::size_t longest_detail = 200;

void remark(Remarks& remarks, Content content, std::string_view detail = {}) {
  if (std::ranges::find(remarks, content, &Remark::content) == remarks.end())
    remarks.push_back({content, std::string(detail.substr(0, longest_detail))});
}

/// What stands in the place of a key may be anything, if the znode was made by hand.
std::string_view harmless_key(std::string_view key) {
  const bool is_plain = std::ranges::all_of(key, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  });
  return is_plain ? key : hidden_mark;
}

bool is_one_of(std::span<const std::string_view> names, std::string_view word) {
  const auto same = [](unsigned char left, unsigned char right) {
    return std::tolower(left) == std::tolower(right);
  };
  return has(names, word) || std::ranges::any_of(names, [&](std::string_view name) {
           return std::ranges::equal(name, word, same);
         });
}

void examine_entry(LooseJson entry, Remarks& remarks) {
  constexpr auto operations = name_list("Read", "Write", "Describe", "All", "Create", "Delete",
                                        "Alter", "ClusterAction", "DescribeConfigs", "AlterConfigs",
                                        "IdempotentWrite", "CreateTokens", "DescribeTokens");
  constexpr auto permissions = name_list("Allow", "Deny");
  constexpr auto any = name_list("Any");
  const auto principal = entry["principal"];
  const auto operation = entry["operation"];
  const auto permission = entry["permissionType"];
  const auto fault = [&](Content content, std::string_view field) {
    remark(remarks, content, fmt::format("{} \"{}\"", field, entry[field].text()));
  };
  if (!principal.is_text() || !operation.is_text() || !permission.is_text() ||
      !entry["host"].is_text()) {
    remark(remarks, Content::malformed_acl, "an entry that lacks a field");
  } else if (!contains(principal.text(), ":")) {
    fault(Content::malformed_acl, "principal");
  } else if (is_one_of(any, operation.text())) {
    fault(Content::malformed_acl, "operation");
  } else if (is_one_of(any, permission.text())) {
    fault(Content::malformed_acl, "permissionType");
  } else if (!is_one_of(operations, operation.text())) {
    fault(Content::acl_without_meaning, "operation");
  } else if (!is_one_of(permissions, permission.text())) {
    // StandardAuthorizerData.findResult denies for whatever does not allow.
    fault(Content::acl_becomes_denial, "permissionType");
  }
}

/// Java's URLDecoder.
bool has_sound_escapes(std::string_view name) {
  for (auto at = name.find('%'); at != std::string_view::npos; at = name.find('%', at + 3)) {
    auto digits = name.substr(at + 1, 2);
    if (digits.size() < 2) return false;
    if (digits.front() == '+') digits.remove_prefix(1);
    if (parse_integer(digits, 16).value_or(-1) < 0) return false;
  }
  return true;
}

/// Java's Base64.getDecoder, for which the padding is optional.
bool is_base64(std::string_view text) {
  const auto body = text.substr(0, text.find('='));
  const auto padding = text.substr(body.size());
  const auto rest = body.size() % 4;
  return rest != 1 && (padding.empty() || (rest > 0 && padding == std::string(4 - rest, '='))) &&
         std::ranges::all_of(body, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '+' || letter == '/';
         });
}

bool is_credential(std::string_view text) {
  constexpr auto keys = name_list("salt", "stored_key", "server_key", "iterations");
  std::array<bool, keys.size()> is_sound{};
  for (const auto field : split(text, ',')) {
    const auto [key, value] = cut(field, '=');
    if (key.empty() || key == field) continue;
    const auto* place = std::ranges::find(keys, key);
    if (place == keys.end()) return false;
    is_sound.at(place - keys.begin()) =
        key == keys.back() ? parse_java_int(value).has_value() : is_base64(value);
  }
  return !has(is_sound, false);
}

/// Whether writeClientQuotas can turn the value into the key's type.
bool can_be_written_back(ZnodeKind entity, std::string_view key, double value) {
  constexpr double tolerance = 1e-6;
  const auto is_whole = [&](double least, double most) {
    return std::isnan(value) ||
           std::abs(std::clamp(std::trunc(value + tolerance), least, most) - value) <= tolerance;
  };
  if (entity == ZnodeKind::ip)
    return key == "connection_creation_rate" && is_whole(INT32_MIN, INT32_MAX);
  if (key == "producer_byte_rate" || key == "consumer_byte_rate") return is_whole(-0x1p63, 0x1p63);
  return key == "request_percentage" || key == "controller_mutation_rate";
}

bool is_principal(LooseJson escaped) {
  return has_sound_escapes(escaped.text()) &&
         (contains(escaped.text(), ":") || contains(lower_case(escaped.text()), "%3a"));
}

/// DynamicBrokerConfig.isPasswordConfig, in every release that migrates.
bool is_encrypted(std::string_view key) {
  constexpr auto endings = name_list(
      "sasl.jaas.config", "ssl.key.password", "ssl.keystore.certificate.chain", "ssl.keystore.key",
      "ssl.keystore.password", "ssl.truststore.certificates", "ssl.truststore.password");
  return std::ranges::any_of(endings, [&](auto ending) { return key.ends_with(ending); });
}

}  // namespace

AclContent examine_acls(std::string_view data) {
  AclContent found;
  if (data.empty()) return found;
  const JsonText json(data);
  if (!json.root().is_there()) {
    remark(found.remarks, Content::acl_not_json);
  } else if (!json["version"].is_int() || json["version"].number() != 1 ||
             !json["acls"].is_array()) {
    remark(found.remarks, Content::malformed_acl, "no version 1 list of ACLs");
  }
  json["acls"].each_item([&](LooseJson entry) {
    found.is_empty = false;
    examine_entry(entry, found.remarks);
  });
  return found;
}

Remarks examine_quotas(const KafkaPath& znode, std::string_view data) {
  Remarks remarks;
  if (!has_sound_escapes(znode.name)) remark(remarks, Content::malformed_name);
  const JsonText json(data);
  json["config"].each_member([&](std::string_view key, LooseJson value) {
    const bool is_scram = key == "SCRAM-SHA-256" || key == "SCRAM-SHA-512";
    if (contains(znode.path, "%")) remark(remarks, Content::escaped_quota_name);
    if (!is_scram && contains(znode.path, "/<default>")) remark(remarks, Content::default_quota);
    if (!value.is_text()) {
      remark(remarks, Content::malformed_config, harmless_key(key));
    } else if (is_scram && znode.kind != ZnodeKind::user_client) {
      if (!is_credential(value.text())) remark(remarks, Content::malformed_credential, key);
    } else if (const auto number = parse_java_double(trim(value.text())); !number) {
      remark(remarks, Content::quota_not_a_number, harmless_key(key));
    } else if (!can_be_written_back(znode.kind, key, *number)) {
      remark(remarks, Content::unknown_quota, harmless_key(key));
    }
  });
  return remarks;
}

Remarks examine_token(std::string_view data) {
  constexpr std::int64_t newest_version = 3;
  const JsonText json(data);
  if (!json.root().is_there()) return {};
  const auto version = json["version"].is_int() ? json["version"].small_number() : 0;
  bool is_sound = version >= 1 && version <= newest_version && is_principal(json["owner"]) &&
                  (version < newest_version || is_principal(json["tokenRequester"])) &&
                  json["renewers"].is_array() && json["tokenId"].is_text();
  json["renewers"].each_item([&](LooseJson each) { is_sound = is_sound && is_principal(each); });
  for (const auto time : name_list("issueTimestamp", "expiryTimestamp", "maxTimestamp"))
    is_sound = is_sound && json[time].is_long();
  return {{is_sound ? Content::delegation_token : Content::malformed_token}};
}

Remarks examine_broker_config(std::string_view name, LooseJson config) {
  Remarks remarks;
  if (name != "<default>" && !parse_java_int(name)) remark(remarks, Content::broker_without_id);
  config.each_member([&](std::string_view key, LooseJson value) {
    if (!value.is_text()) remark(remarks, Content::malformed_config, harmless_key(key));
    if (is_encrypted(key)) remark(remarks, Content::encrypted_setting, harmless_key(key));
  });
  return remarks;
}

Remarks examine_topic_config(LooseJson config) {
  const auto& last_to_migrate = releases_like(KafkaVersion{3, 9}).back();
  Remarks remarks;
  config.each_member([&](std::string_view key, LooseJson value) {
    if (!value.is_text()) remark(remarks, Content::malformed_config, harmless_key(key));
    if (find_setting(last_to_migrate, Scope::topic, key) == nullptr)
      remark(remarks, Content::unknown_topic_setting, harmless_key(key));
  });
  return remarks;
}

}  // namespace preflight
