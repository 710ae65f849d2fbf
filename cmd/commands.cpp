#include "commands.hpp"

#include <stdexcept>

#include "preflight/model/operation.hpp"

namespace preflight {
namespace {

using Names = std::vector<std::string_view>;

Names operator+(Names left, const Names& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Names options_only_of(const Operation& gate) {
  if (gate.happens_at_boot()) return {"boot"};
  if (gate.changes_release) return {"to"};
  if (gate.retires()) return {"log-dir"};
  return gate.finalizes ? Names{"release-version"} : Names();
}

}  // namespace

Strings Arguments::values(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() ? Strings() : found->second;
}

std::optional<std::string> Arguments::value(std::string_view name) const {
  const auto all = values(name);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

const std::vector<Option>& all_options() {
  static const std::vector<Option> options{
      {"config", "c", "FILE",
       "The node's server.properties or zoo.cfg. Without it, the node is discovered."},
      {"override", "", "KEY=VALUE",
       "A setting as kafka-server-start takes it; works without a file too.", true},
      {"from-env", "", "",
       "Build the config from the environment, as the Apache, Confluent and Bitnami images do."},
      {"dir", "", "PATH", "With no config yet, judge this directory on the machine's rules alone.",
       true},
      {"sysroot", "", "DIR", "Read the host's /etc, /proc and /sys under this directory."},
      {"user", "", "USER",
       "The service's user: NAME or UID:GID[,GID...]. Default: that of the running process, the unit, the owner of meta.properties, then the caller."},
      {"kafka-version", "", "X.Y[.Z]",
       "The installed release. Default: read from its jars, else from the metadata log or the peers, else 3.9."},
      {"cluster-id", "t", "ID", "The cluster that this node must belong to."},
      {"phase", "", "PHASE",
       "Where the cluster is now: zookeeper, pre-migration, dual-write or kraft. "
       "Evidence on disk wins over it."},
      {"new-cluster", "", "",
       "This blank node founds a cluster or a migration's quorum, and replaces nothing."},
      {"ignore-formatted", "g", "",
       "As kafka-storage format takes it: formatted directories are left alone."},
      {"policy", "", "FILE",
       "A TOML file of option defaults, thresholds, expected mounts, levels and waivers."},
      {"waive", "", "RULE[:PATH]",
       "Accept a finding; it is still printed. Also from KAFKA_PREFLIGHT_WAIVE.", true},
      {"only", "", "FAMILY,...", "Run just these rule families.", true},
      {"strict", "", "", "A warning refuses, and what was not examined is unknown."},
      {"probe", "", "", "Also write and fsync an unnamed file as the service's user, and time it."},
      {"deep", "", "", "Also check every data segment, as verify does."},
      {"rate-limit", "", "BYTES", "Read at most this much a second, such as 50M."},
      {"threads", "", "N", "Threads for each directory. Default: one a core, up to 8."},
      {"boot", "", "",
       "For a unit or init container: block only a start that does irreversible harm, and report the rest. It ends within a minute."},
      {"ask-kafka", "", "",
       "Also have the release's own jars check the config, as the service's user. It needs Java, and waits up to six times --timeout."},
      {"to", "", "VERSION",
       "For upgrade, the release: X.Y, X.Y.Z, or the directory of an installation. For meta convert, 0 or 1."},
      {"release-version", "", "X.Y",
       "Ask about kafka-features upgrade to this release's levels, and not about the migration."},
      {"log-dir", "", "PATH",
       "For retire: only this directory leaves log.dirs, or gets a new disk, and the node stays."},
      {"apply", "", "", "Make the changes. Without it, they are only shown."},
      {"peer", "", "FACTS", "Another node's facts file, or a folder of them, as evidence.", true},
      {"host", "", "NAME[:CONFIG]",
       "Take that host's facts now, in place of a facts file. CONFIG is an absolute path. @FILE reads one such entry a line.",
       true},
      {"via", "", "TEMPLATE",
       "How to run this program on a host, whose name replaces {}. No shell reads it. Default: ssh -o BatchMode=yes {} sudo -n kafka-preflight."},
      {"wait", "", "SECONDS",
       "Ask again, with fresh facts, while only findings that may pass by waiting stand in the way."},
      {"nodes", "", "ID,...",
       "For stop and restart: these nodes stop together. For retire: these all leave; name one that has no facts with --absent too. A ZooKeeper server is zk1, zk2 and so on.",
       true},
      {"rack", "", "NAME", "The same for the nodes with this broker.rack."},
      {"baseline", "", "FACTS", "Earlier facts, a file or a folder, to catch what changed since.",
       true},
      {"absent", "", "ID", "A node that is known to be gone.", true},
      {"output-file", "", "FILE", "Write the result there, replacing the file atomically."},
      {"timeout", "", "SECONDS",
       "How long a filesystem may stay silent: a directory's, the config's, the policy's or the output file's. Default: 10. A host of --host has three times as long."},
      {"output", "o", "FORMAT",
       "text (the default) or json; for a verdict also markdown, html, junit, prometheus or terraform. For migrate, rollback, finalize, upgrade, retire and restart on a node, patch prints the next change to its config."},
  };
  return options;
}

const Option& option_named(std::string_view name) {
  const auto found = std::ranges::find(all_options(), name, &Option::name);
  if (found == all_options().end()) throw std::logic_error("no option " + std::string(name));
  return *found;
}

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    const Names node{"config",        "override", "from-env", "user",
                     "kafka-version", "sysroot",  "timeout",  "policy"};
    const Names looking{"dir", "probe", "deep", "ask-kafka"};
    const Names judging{"waive", "only", "strict"};
    const Names known{"cluster-id",       "phase",    "new-cluster",
                      "ignore-formatted", "baseline", "absent"};
    const Names output{"output", "output-file"};
    const Names hosts{"host", "via"};
    const Names gate =
        node + looking + known + Names{"peer"} + hosts + Names{"wait"} + judging + output;
    std::vector<Command> all;
    for (const auto& each : operations::all) {
      if (!each.is_gate() || !each.is_chosen_by_name()) continue;
      all.push_back({each.name, each.summary, each.description, "", options_only_of(each) + gate,
                     each.example, run_gate});
    }
    const std::vector<Command> others{
        {"inspect", "Show the node's facts, with no verdict",
         "Shows each directory with what it holds. "
         "With -o json it writes the facts file, which holds no secret. "
         "With --host it shows those hosts' facts instead, and --output-file names a folder that gets a facts file for each.",
         "", node + looking + hosts + output, "kafka-preflight inspect -o json > broker-4.json",
         run_inspect},
        {operations::verify.name, "Check every checksum",
         "Reads every batch, index, snapshot and transaction log under the paths (a file, a partition, a log dir), or in the config's directories. "
         "It says what the next start will do about any damage, and is safe beside a running server.",
         "[PATH...]", node + Names{"rate-limit", "threads", "waive"} + output,
         "kafka-preflight verify --rate-limit 100M /var/lib/kafka/data", run_verify},
        {"cluster", "Judge all nodes together from their facts",
         "Runs a gate's rules on every node's facts file, and the rules across nodes. "
         "Each file comes from `inspect -o json` on one node; --host takes the facts itself. "
         "Without --nodes or --rack, stop and restart judge one node at a time, and list the batches that can stop together.",
         "GATE [FACTS...]",
         known + hosts +
             Names{"wait", "nodes", "rack", "to", "release-version", "log-dir", "policy",
                   "timeout"} +
             judging + output,
         "kafka-preflight cluster rollback facts/ -o html --output-file report.html", run_cluster},
        {operations::meta_init.name, "Write rollback-safe meta.properties",
         "Writes version 0 meta.properties into each blank directory of a broker, in place of kafka-storage format. "
         "The broker then runs in KRaft mode and can still roll back. "
         "The format gate's other rules must pass.",
         "", node + Names{"cluster-id", "peer", "host", "via", "waive", "apply", "output"},
         "kafka-preflight meta init -c server.properties -t $CLUSTER_ID --user kafka --apply",
         run_meta},
        {operations::meta_convert.name, "Change the version of meta.properties",
         "Turns a stopped broker's meta.properties into version 0 or 1, keeping the cluster, node and directory ids. "
         "Each old file is kept beside the new one.",
         "", node + Names{"to", "cluster-id", "peer", "host", "via", "waive", "apply", "output"},
         "kafka-preflight meta convert --to 0 -c server.properties --apply", run_meta},
        {"diagnose", "Find storage errors in a server's log",
         "Reads logs or a journal, gzip too, and names the storage causes in them. "
         "Given a config, it says whether each cause is still there. It exits 1 when it finds one.",
         "LOG...", node + Names{"cluster-id", "deep", "probe"} + output,
         "journalctl -u kafka | kafka-preflight diagnose - -c server.properties", run_diagnose},
        {"explain", "List the rules, or show one rule's page",
         "With no operand it lists every rule. With a rule's id it says why the rule matters and what to do.",
         "[RULE]", output, "kafka-preflight explain | grep rollback", run_explain},
    };
    all.insert(all.end(), others.begin(), others.end());
    return all;
  }();
  return commands;
}

}  // namespace preflight
