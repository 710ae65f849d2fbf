// What a ZooKeeper server's release and JVM options make of a database that has no damaged file.

#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

/// The facts of release 1.0 have none, and a rule that ran on them would pass for lack of them.
const StartFacts& start_of(const Context& c) {
  const auto& start = c.node.database()->start;
  if (!start) throw SettingNotKnown("jute.maxbuffer");
  return *start;
}

/// Twice the record, in whole MiB, leaves room for it to grow.
std::int64_t enough_for(const LongestRecord& record) {
  constexpr std::int64_t most_mebibytes = 512;
  return std::min(most_mebibytes, 2 * ((record.bytes >> 20) + 1)) << 20;
}

std::string where_to_set(const Context& c, std::int64_t bytes) {
  return fmt::format(
      "move no file. Add -Djute.maxbuffer={} to the server's JVM options (KAFKA_OPTS for Kafka's scripts, SERVER_JVMFLAGS for zkServer.sh), and do the same on every server of the ensemble{}",
      bytes,
      c.node.facts.config.values.contains("jute.maxbuffer")
          ? fmt::format(". The jute.maxbuffer line in {} has no effect", c.node.config_subject())
          : "");
}

Outcome jute_maxbuffer(const Context& c) {
  const auto& settings = c.node.zookeeper;
  const auto& limit = settings.record_limit;
  const auto& record = start_of(c).longest_record;
  Outcome out;
  if (limit.overflows) {
    out.add(
           refuse_if(settings.version.has_value()), c.node.config_subject(),
           fmt::format(
               "jute.maxbuffer ({}) and zookeeper.jute.maxbuffer.extrasize ({}) add up to more than {}. "
               "ZooKeeper before 3.8.5, and 3.9.0 to 3.9.2, then cannot read any snapshot, log or request",
               limit.max_buffer, limit.extra_size, INT32_MAX))
        .remedy =
        "move no file. Lower jute.maxbuffer and zookeeper.jute.maxbuffer.extrasize to at most 1000000000 each";
  } else if (record.bytes > limit.bytes()) {
    out.add(
           refuse_if(settings.command_is_known), record.file,
           fmt::format(
               "the record at byte {} is intact, but has {} bytes, and {}", record.position,
               record.bytes,
               settings.command_is_known
                   ? fmt::format(
                         "with jute.maxbuffer={} ZooKeeper reads at most {}: the next start fails",
                         limit.max_buffer, limit.bytes())
                   : fmt::format(
                         "by default ZooKeeper reads at most {}. The server's JVM options are not known here: unless they raise jute.maxbuffer, the next start fails",
                         limit.bytes())))
        .remedy = where_to_set(c, enough_for(record));
  }
  return out;
}

constexpr Rule jute_maxbuffer_rule{
    .id = "zookeeper.jute-maxbuffer",
    .nodes = zookeeper_nodes,
    .needs = {Need::service, Need::database},
    .check = jute_maxbuffer,
    .summary = "a transaction or znode is larger than jute.maxbuffer allows",
    .why =
        "ZooKeeper can write a record that it will not read again, for example when a session with many ephemeral znodes ends. "
        "Its error, Unreasonable length, looks like corruption, but the file is intact.",
    .remedy =
        "move no file. Set the JVM option -Djute.maxbuffer above the length in the error, and to at most 1000000000, on every server. "
        "If the error stays, `kafka-preflight verify` says whether the file is damaged",
    .log_lines = {"Unreasonable length = "},
};

Outcome digest_mismatch(const Context& c) {
  const auto& found = start_of(c).digest_mismatch;
  Outcome out;
  if (!found) return out;
  const bool skips_an_epoch = (found->next_zxid >> 32) - 1 > found->after_zxid >> 32;
  out.add(
      skips_an_epoch ? Level::unknown : Level::warn, found->file,
      fmt::format(
          "the digest of zxid {:#x} does not follow from that of zxid {:#x}, the transaction before it. "
          "Either a log between them is missing, or the two leaders had different digests",
          found->next_zxid, found->after_zxid));
  return out;
}

constexpr Rule digest_mismatch_rule{
    .id = "zookeeper.digest-mismatch",
    .nodes = zookeeper_nodes,
    .needs = {Need::database},
    .check = digest_mismatch,
    .summary = "the digests suggest that a log is missing",
    .why =
        "Each epoch counts its transactions from 1, so only the digests show a missing log between two epochs. "
        "But servers that once ran ZooKeeper 3.5 or earlier can have different digests for the same data.",
    .remedy =
        "if a log was moved or deleted, put it back into version-2 under dataLogDir. "
        "Otherwise compare `Node count` in the answer to srvr with the other servers, or accept the difference with a waiver",
    .cause = Cause::corruption,
};

Outcome digests_turned_off(const Context& c) {
  const auto& snapshot = start_of(c).snapshot_with_digest;
  Outcome out;
  if (c.node.zookeeper.misreads_digests && !snapshot.empty()) {
    out.add(
        refuse_if(c.node.zookeeper.command_is_known), snapshot,
        "it ends with a digest, and with digest.enabled=false ZooKeeper 3.9 takes every such snapshot for corrupt");
  }
  return out;
}

constexpr Rule digests_turned_off_rule{
    .id = "zookeeper.digests-turned-off",
    .nodes = zookeeper_nodes,
    .needs = {Need::service, Need::database},
    .check = digests_turned_off,
    .summary = "digests were turned off, and the snapshots still have them",
    .why =
        "From 3.9 the last zxid follows the digest in a snapshot. With digests off, ZooKeeper reads the one for the other.",
    .remedy =
        "move no file. Remove digest.enabled=false, or also set serializeLastProcessedZxid.enabled=false",
    .cause = Cause::corruption,
};

Outcome doubtful_config(const Context& c) {
  Outcome out;
  for (const auto& problem : c.node.zookeeper.doubtful) {
    out.warn(
        c.node.config_subject(),
        problem +
            ". The server's release or JVM options are not known here, so it may exit on this");
  }
  return out;
}

constexpr Rule doubtful_config_rule{
    .id = "zookeeper.doubtful-config",
    .nodes = zookeeper_nodes,
    .needs = {Need::service},
    .check = doubtful_config,
    .summary = "the server may reject its config",
    .why =
        "Newer releases reject more values, and some settings need a JVM option. "
        "Only the server's process, its unit or its start command shows those.",
    .remedy = "correct the setting, or put the start command after `--`, so that it can be judged",
};

}  // namespace

Rules zookeeper_start_rules() {
  return {jute_maxbuffer_rule, digest_mismatch_rule, digests_turned_off_rule, doubtful_config_rule};
}

}  // namespace preflight
