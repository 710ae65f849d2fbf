#include <stdexcept>

#include "commands.hpp"

namespace preflight {

const std::vector<Option>& all_options() {
  using enum Topic;
  static const std::vector<Option> options{
      {node, "config", "c", "FILE",
       "The node's server.properties or zoo.cfg. Without this option, the program finds the node by itself."},
      {node, "unit", "", "NAME",
       "Take the node that this systemd service starts, with the service's config, user, limits and sandbox."},
      {node, "override", "", "KEY=VALUE",
       "Add a setting, as kafka-server-start does. This also works without a config file.", true},
      {node, "from-env", "", "",
       "Build the config from the environment, as the Apache, Confluent and Bitnami images do."},
      {node, "image", "", "NAME",
       "With --from-env, name the image if the container does not show it: apache, confluent or bitnami."},
      {node, "dir", "", "PATH",
       "Examine this directory of a node that has no config yet. Only the rules about the machine run.",
       true},
      {node, "user", "", "USER",
       "The user that the server runs as: NAME or UID:GID[,GID...]. By default it is taken from the running process, the unit, the owner of meta.properties or the caller, in that order."},
      {node, "kafka-version", "", "X.Y[.Z]",
       "The Kafka release that is installed. By default it is read from the jars, the metadata log or the other nodes' facts. If none shows it, 3.9 is assumed."},
      {node, "sysroot", "", "DIR", "Read the host's /etc, /proc and /sys under this directory."},

      {operation, "to", "", "VERSION",
       "The Kafka release to change to: X.Y, X.Y.Z, or the directory where it is installed."},
      {operation, "release-version", "", "X.Y",
       "Ask about kafka-features upgrade to the feature levels of this release, instead of the migration."},
      {operation, "log-dir", "", "PATH",
       "Ask about this directory only: it leaves log.dirs or gets a new disk, and the node stays."},
      {operation, "nodes", "", "ID,...",
       "For stop and restart, these nodes stop together. For retire, they all leave; if one of them has no facts, name it with --absent too. ZooKeeper servers are called zk1, zk2 and so on.",
       true},
      {operation, "rack", "", "NAME", "Like --nodes, for all nodes with this broker.rack."},
      {operation, "boot", "", "",
       "For a systemd unit or an init container. Block only a start that does irreversible harm, report the rest, and end within a minute."},
      {operation, "new-cluster", "", "",
       "Say that this blank node starts a new cluster, or the quorum of a migration, and replaces no other node."},
      {operation, "ignore-formatted", "g", "",
       "Leave out the directories that are already formatted, as kafka-storage format does."},
      {operation, "apply", "", "",
       "Write the files. Without this option, the changes are only shown."},

      {cluster, "host", "", "NAME[:CONFIG]",
       "Fetch the facts of this host now, by default with ssh. CONFIG is the absolute path of its config. @FILE reads one such entry from each line of FILE.",
       true},
      {cluster, "via", "", "TEMPLATE",
       "The command that runs this program on a host of --host. The host's name replaces {}. No shell reads the command. The default is: ssh -o BatchMode=yes {} sudo -n kafka-preflight"},
      {cluster, "peer", "", "FACTS",
       "Read another node's facts from this file, or from each file in this folder. The command inspect -o json writes such a file.",
       true},
      {cluster, "absent", "", "ID",
       "Say that this node is gone, so that its facts are not expected.", true},
      {cluster, "cluster-id", "t", "ID", "The id of the cluster that the node must belong to."},
      {cluster, "phase", "", "PHASE",
       "Where the cluster is now: zookeeper, pre-migration, dual-write or kraft. If the disks show another phase, that one counts."},

      {history, "state", "", "FILE",
       "Remember the node's facts in this file, and report what was lost since the last run. Changes to the config are not reported. The file is rewritten unless there is a loss, and is created if it is missing. Keep it off the data volumes."},
      {history, "baseline", "", "FACTS",
       "Report what has changed since these earlier facts, in a file or a folder.", true},

      {depth, "deep", "", "", "Also check every data segment, as verify does."},
      {depth, "probe", "", "",
       "Also write a temporary file as the server's user, and measure how long fsync takes."},
      {depth, "ask-kafka", "", "",
       "Also let Kafka's own jars check the config, as the server's user. This needs Java, and may take six times as long as --timeout."},
      {depth, "rate-limit", "", "BYTES", "Read at most this many bytes each second, such as 50M."},
      {depth, "threads", "", "N",
       "Read each directory with this many threads. The default is one for each core, up to 8."},
      {depth, "wait", "", "SECONDS",
       "Ask again with fresh facts for up to this long, while everything that blocks may pass by waiting."},
      {depth, "timeout", "", "SECONDS",
       "Give up on a filesystem that does not answer for this long. The default is 10. A host of --host gets three times as long."},

      {policy, "policy", "", "FILE",
       "Read defaults for options, thresholds, expected mounts, levels and waivers from this TOML file."},
      {policy, "waive", "", "RULE[:PATH]",
       "Accept this rule's findings, or only those at PATH. They stay in the report. KAFKA_PREFLIGHT_WAIVE can list waivers too.",
       true},
      {policy, "only", "", "FAMILY,...",
       "Run only these families of rules. The family is the part of a rule's id before the dot.",
       true},
      {policy, "strict", "", "",
       "Refuse on a warning, and answer unknown if a rule was not examined."},

      {output, "output", "o", "FORMAT",
       "The format: text (the default), json, markdown, html, junit, prometheus or terraform."},
      {output, "quiet", "q", "",
       "Print nothing on a go. Otherwise print only what blocks, and the verdict. Formats other than text, and --output-file, stay complete."},
      {output, "all-findings", "", "",
       "Print every finding by itself. Without this option, findings of one kind are printed once, with a count and a few examples."},
      {output, "output-file", "", "FILE",
       "Write the result to this file, and replace it atomically."},
  };
  return options;
}

const Option& option_named(std::string_view name) {
  const auto found = std::ranges::find(all_options(), name, &Option::name);
  if (found == all_options().end()) throw std::logic_error("no option " + std::string(name));
  return *found;
}

}  // namespace preflight
