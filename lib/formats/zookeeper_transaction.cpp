// Mirrors ZooKeeper's SerializeUtils.deserializeTxn and DataTree.processTxn.
#include <algorithm>

#include "preflight/formats/zookeeper_files.hpp"

namespace preflight {
namespace {

using Kind = ZnodeChange::Kind;

enum Type : std::int8_t {
  close_session = -11,
  create_session = -10,
  error = -1,
  create = 1,
  remove = 2,
  set_data = 5,
  set_acl = 7,
  check = 13,
  multi = 14,
  create2 = 15,
  reconfig = 16,
  create_container = 19,
  remove_container = 20,
  create_ttl = 21,
};

// As EphemeralType puts them in place of a session.
constexpr std::int64_t container_mark = INT64_MIN;
constexpr auto ttl_mark = static_cast<std::int64_t>(0xff00000000000000U);

std::string_view buffer(Cursor& cursor) {
  const auto length = cursor.read<std::int32_t>();
  return length > 0 ? cursor.take(static_cast<std::uint64_t>(length)) : std::string_view();
}

void skip_acls(Cursor& body) {
  for (auto left = body.read<std::int32_t>(); left > 0 && body.ok(); --left) {
    body.take(4);
    buffer(body);
    buffer(body);
  }
}

bool is_a_digest(std::string_view bytes) {
  constexpr std::int32_t known_version = 2;
  return bytes.size() == 12 && big_endian<std::int32_t>(bytes) == known_version;
}

void add(const ZnodeChange& change, Transaction& whole) {
  if (whole.changes.size() < Transaction::most_changes) {
    whole.changes.push_back(change);
  } else {
    whole.is_explicit = false;
  }
}

void read_create(std::int32_t type, Cursor& body, Transaction& whole) {
  ZnodeChange change{.kind = Kind::create, .path = buffer(body), .data = buffer(body)};
  skip_acls(body);
  if (type == create_container) change.ephemeral_owner = container_mark;
  if ((type == create || type == create2) && body.read<std::uint8_t>() != 0)
    change.ephemeral_owner = whole.session;
  change.version = body.read<std::int32_t>();
  if (type == create_ttl) change.ephemeral_owner = ttl_mark | body.read<std::int64_t>();
  if (change.version <= 0) whole.is_explicit = false;
  add(change, whole);
}

void read_operation(std::int32_t type, Cursor& body, Transaction& whole) {
  switch (type) {
    case create:
    case create2:
    case create_container:
    case create_ttl:
      return read_create(type, body, whole);
    case remove:
    case remove_container:
      return add({Kind::remove, buffer(body)}, whole);
    case set_data:
    case reconfig:
      return add({Kind::set_data, buffer(body), buffer(body), body.read<std::int32_t>()}, whole);
    case set_acl: {
      const auto path = buffer(body);
      skip_acls(body);
      return add({Kind::set_acl, path, {}, body.read<std::int32_t>()}, whole);
    }
    case create_session:
    case error:
      body.take(4);
      return;
    default:
      if (type != check) whole.is_explicit = false;
  }
}

void read_multi(Cursor& body, Transaction& whole) {
  bool failed = false;
  for (auto left = body.read<std::int32_t>(); left > 0 && body.ok(); --left) {
    const auto type = body.read<std::int32_t>();
    Cursor part(buffer(body));
    read_operation(type, part, whole);
    failed = failed || type == error;
  }
  // A failed multi keeps its earlier parts in the log, real data and all.
  if (failed) whole.changes.clear();
}

void read_closed_session(Cursor& body, Transaction& whole) {
  // Before 3.6, or with zookeeper.closeSessionTxn.enabled=false, it lists no paths.
  if (body.rest().empty() || is_a_digest(body.rest())) {
    whole.is_explicit = false;
    return;
  }
  for (auto left = body.read<std::int32_t>(); left > 0 && body.ok(); --left)
    add({Kind::remove, buffer(body)}, whole);
}

}  // namespace

void Transaction::decode(std::string_view payload) {
  Cursor body(payload);
  size = std::ssize(payload);
  session = body.read<std::int64_t>();
  body.take(4);  // cxid
  zxid = std::clamp<std::int64_t>(body.read<std::int64_t>(), 0, INT64_MAX - 1);
  time_ms = body.read<std::int64_t>();
  const auto type = body.read<std::int32_t>();
  opens_session = type == create_session;
  closes_session = type == close_session;
  changes.clear();
  is_explicit = true;
  if (closes_session) {
    read_closed_session(body, *this);
  } else if (type == multi) {
    read_multi(body, *this);
  } else {
    read_operation(type, body, *this);
  }
  digest.reset();
  if (is_a_digest(body.rest())) digest = big_endian<std::uint64_t>(body.rest(), 4);
}

void apply_transaction(const Transaction& transaction, KafkaTree& tree) {
  if (transaction.opens_session) return tree.open_session(transaction.session);
  if (transaction.closes_session) return tree.close_session(transaction.session);
  for (const auto& change : transaction.changes) {
    if (change.kind == Kind::remove) tree.remove(change.path);
    if (change.kind == Kind::set_data) tree.set(change.path, change.data, transaction.time_ms);
    if (change.kind != Kind::create) continue;
    const auto owner = change.ephemeral_owner == transaction.session ? transaction.session : 0;
    tree.create(change.path, change.data, owner, transaction.time_ms);
  }
}

}  // namespace preflight
