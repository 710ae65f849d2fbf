// What a ZooKeeper server's release and JVM options make of a database that has no damaged file.

#include "preflight/base/wording.hpp"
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
      "Do not move any file. "
      "Add -Djute.maxbuffer={} to the server's JVM options (KAFKA_OPTS for Kafka's scripts, SERVER_JVMFLAGS for zkServer.sh). "
      "Do the same on every server of the ensemble.{}",
      bytes,
      c.node.facts.config.values.contains("jute.maxbuffer")
          ? fmt::format(" The jute.maxbuffer line in {} has no effect.", c.node.config_subject())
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
               "jute.maxbuffer ({}) and zookeeper.jute.maxbuffer.extrasize ({}) add up to more than {} bytes. "
               "With these values, ZooKeeper before 3.8.5, and 3.9.0 to 3.9.2, cannot read any snapshot, log or request.",
               limit.max_buffer, limit.extra_size, INT32_MAX))
        .remedy =
        "Do not move any file. "
        "Lower jute.maxbuffer and zookeeper.jute.maxbuffer.extrasize to at most 1000000000 each.";
  } else if (record.bytes > limit.bytes()) {
    out.add(
           refuse_if(settings.command_is_known), record.file,
           fmt::format(
               "The record at byte {} is intact, but it is {} bytes long. {}", record.position,
               record.bytes,
               settings.command_is_known
                   ? fmt::format(
                         "With jute.maxbuffer={}, ZooKeeper reads at most {} bytes. The next start will fail.",
                         limit.max_buffer, limit.bytes())
                   : fmt::format("By default, ZooKeeper reads at most {} bytes. "
                                 "The server's JVM options are not known here. "
                                 "Unless they raise jute.maxbuffer, the next start will fail.",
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
    .summary = "A transaction or a znode is larger than jute.maxbuffer allows.",
    .why =
        "ZooKeeper can write a record that is too large for it to read again, for example when a session with many ephemeral znodes ends. "
        "The error, Unreasonable length, looks like corruption, but the file is intact.",
    .example =
        "A client with many thousands of ephemeral znodes disconnects, and ZooKeeper writes one 3 MiB transaction that deletes them. "
        "The server keeps running, but it exits at its next start.",
    .remedy =
        "Do not move any file. "
        "On every server, set the JVM option -Djute.maxbuffer above the length in the error, and to at most 1000000000. "
        "If the error stays, check whether the file is damaged: kafka-preflight verify",
    .source = "BinaryInputArchive; FileTxnLog",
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
          "The digest of zxid {:#x} does not follow from the digest of zxid {:#x}, which is the transaction before it. "
          "Either a transaction log between them is missing, or the two leaders had different digests.",
          found->next_zxid, found->after_zxid));
  return out;
}

constexpr Rule digest_mismatch_rule{
    .id = "zookeeper.digest-mismatch",
    .nodes = zookeeper_nodes,
    .needs = {Need::database},
    .check = digest_mismatch,
    .summary = "ZooKeeper's digests suggest that a transaction log is missing.",
    .why =
        "Each epoch counts its transactions from 1, so only the digests can show that a log is missing between two epochs. "
        "A mismatch does not prove a loss. "
        "Servers that once ran ZooKeeper 3.5 or earlier can have different digests for the same data.",
    .example =
        "A cleanup job deletes log.400000001, which holds all of epoch 4. "
        "ZooKeeper replays epoch 3 and then epoch 5, and starts without the changes of epoch 4.",
    .remedy =
        "If a log was moved or deleted, put it back into version-2 under dataLogDir. "
        "Otherwise, send srvr to each server and compare the Node count lines, or accept the difference with a waiver.",
    .source = "DataTree.compareDigest",
    .cause = Cause::corruption,
};

Outcome digests_turned_off(const Context& c) {
  const auto& snapshot = start_of(c).snapshot_with_digest;
  Outcome out;
  if (c.node.zookeeper.misreads_digests && !snapshot.empty()) {
    out.add(refuse_if(c.node.zookeeper.command_is_known), snapshot,
            "This snapshot ends with a digest. "
            "With digest.enabled=false, ZooKeeper 3.9 treats every such snapshot as corrupt.");
  }
  return out;
}

constexpr Rule digests_turned_off_rule{
    .id = "zookeeper.digests-turned-off",
    .nodes = zookeeper_nodes,
    .needs = {Need::service, Need::database},
    .check = digests_turned_off,
    .summary = "Digests are turned off, but the snapshots still contain them.",
    .why =
        "From ZooKeeper 3.9, a snapshot has the last zxid after the digest. "
        "With digests turned off, ZooKeeper reads the digest as if it were that zxid, and rejects the snapshot.",
    .example =
        "You add digest.enabled=false to a ZooKeeper 3.9.4 server and restart it. "
        "The server rejects all its snapshots and exits, although the files are intact.",
    .remedy =
        "Do not move any file. "
        "Either remove digest.enabled=false, or keep it and also set serializeLastProcessedZxid.enabled=false in the config.",
    .source = "FileSnap.deserialize",
    .cause = Cause::corruption,
};

Outcome doubtful_config(const Context& c) {
  Outcome out;
  for (const auto& problem : c.node.zookeeper.doubtful) {
    out.warn(
        c.node.config_subject(),
        as_sentence(problem) +
            " The server's release or JVM options are not known here, so the server may exit because of this.");
  }
  return out;
}

constexpr Rule doubtful_config_rule{
    .id = "zookeeper.doubtful-config",
    .nodes = zookeeper_nodes,
    .needs = {Need::service},
    .check = doubtful_config,
    .summary = "The ZooKeeper server may reject its config.",
    .why =
        "Newer releases reject more values, and some settings need a JVM option. "
        "The release and the options were not found. "
        "They can be read from the server's process, its systemd unit or its start command.",
    .example =
        "zoo.cfg has electionAlg=1. ZooKeeper 3.5 accepts this value, but ZooKeeper 3.6 and later exit.",
    .remedy =
        "Correct the setting. "
        "Or put the server's start command after -- on the command line, so that the gate can see the release and the JVM options.",
    .source = "QuorumPeerConfig.parseProperties",
};

}  // namespace

Rules zookeeper_start_rules() {
  return {jute_maxbuffer_rule, digest_mismatch_rule, digests_turned_off_rule, doubtful_config_rule};
}

}  // namespace preflight
