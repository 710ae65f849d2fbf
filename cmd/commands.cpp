#include "commands.hpp"

#include "patch.hpp"
#include "preflight/model/operation.hpp"

namespace preflight {
namespace {

using Names = std::vector<std::string_view>;

Names operator+(Names left, const Names& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Names only_if(bool condition, Names names) { return condition ? std::move(names) : Names(); }

Names node_options() {
  return {"config", "unit",          "override", "from-env", "image",
          "user",   "kafka-version", "sysroot",  "timeout",  "policy"};
}

Names verdict_options() { return {"waive", "output", "quiet", "all-findings"}; }

/// What a gate takes, whether it is asked of one node or of all.
Names gate_options() {
  return verdict_options() + Names{"cluster-id", "phase",  "new-cluster", "ignore-formatted",
                                   "baseline",   "absent", "host",        "via",
                                   "wait",       "only",   "strict",      "output-file"};
}

Names options_only_of(const Operation& gate) {
  if (gate.happens_at_boot()) return {"boot"};
  if (gate.changes_release) return {"to"};
  if (gate.retires()) return {"log-dir"};
  return only_if(gate.finalizes, {"release-version"});
}

Names common_options_of(const Operation& gate) {
  const bool needs_the_others =
      gate.is_about_now() || gate.is_migration_step() || gate.changes_release;
  return options_only_of(gate) + Names{"config", "unit"} +
         only_if(gate.formats, {"cluster-id", "phase", "new-cluster"}) +
         only_if(needs_the_others, {"host"}) + only_if(gate.is_about_now(), {"wait"}) +
         Names{"output", "quiet"};
}

/// Every gate takes these, so that one line of options serves all.
Names idle_options_of(const Operation& gate) {
  const bool may_be_blank = gate.expects_stopped || gate.migrates;
  return only_if(!gate.formats, {"ignore-formatted"}) +
         only_if(!may_be_blank, {"dir", "new-cluster"}) +
         only_if(!gate.starts, {"probe", "deep", "ask-kafka"}) +
         only_if(gate.follows_a_start, {"phase"});
}

Command command_for(const Operation& gate) {
  Command command{.name = gate.name,
                  .summary = gate.summary,
                  .description = gate.description,
                  .options = options_only_of(gate) + node_options() + gate_options() +
                             Names{"dir", "probe", "deep", "ask-kafka", "state", "peer"},
                  .common = common_options_of(gate),
                  .unlisted = idle_options_of(gate),
                  .example = gate.example,
                  .run = run_gate};
  if (edits_the_config(gate)) {
    command.own_help = {
        {"output",
         "The format: text (the default), json, markdown, html, junit, prometheus or terraform. The format patch prints the next change to the node's config."}};
  }
  return command;
}

std::vector<Command> other_commands() {
  constexpr OwnHelp text_or_json{"output", "The format: text (the default) or json."};
  constexpr OwnHelp local_timeout{
      "timeout", "Give up on a filesystem that does not answer for this long. The default is 10."};
  constexpr OwnHelp quiet_edit{
      "quiet",
      "Print nothing if the files were written, or need no change. Otherwise print only the plan, or what blocks."};
  const auto edit =
      node_options() + verdict_options() + Names{"cluster-id", "peer", "host", "via", "apply"};
  return {
      {.name = "inspect",
       .summary = "Show the node's facts, with no verdict",
       .description = "Shows each directory with what it holds. "
                      "With -o json it writes the facts file, which holds no secret. "
                      "With --host it shows the facts of those hosts instead.",
       .options = node_options() + Names{"dir", "probe", "deep", "ask-kafka", "host", "via",
                                         "output", "output-file"},
       .common = {"config", "unit", "host", "output", "output-file"},
       .own_help =
           {text_or_json,
            {"output-file",
             "Write the result to this file, and replace it atomically. With --host, name a folder: it gets a facts file for each host."}},
       .example = "kafka-preflight inspect -o json > broker-4.json",
       .run = run_inspect},
      {.name = operations::verify.name,
       .summary = "Check every checksum",
       .description =
           "Reads every batch, index, snapshot and transaction log under each PATH, which is a file, a partition or a log directory. "
           "With no PATH, it reads the directories in the node's config. "
           "It says what the next start will do about any damage, and is safe beside a running server.",
       .operands = "[PATH...]",
       .options =
           node_options() + verdict_options() + Names{"rate-limit", "threads", "output-file"},
       .common = {"config", "unit", "rate-limit", "output", "quiet"},
       .own_help = {local_timeout},
       .example = "kafka-preflight verify --rate-limit 100M /var/lib/kafka/data",
       .run = run_verify},
      {.name = "cluster",
       .summary = "Judge all nodes together from their facts",
       .description =
           "Runs the rules of GATE on the facts of every node, and the rules that compare the nodes. "
           "FACTS are files that inspect -o json wrote, or folders of them; --host fetches the facts instead. "
           "Without --nodes or --rack, stop and restart judge one node at a time, and list the batches that can stop together.",
       .operands = "GATE [FACTS...]",
       .options = gate_options() +
                  Names{"nodes", "rack", "to", "release-version", "log-dir", "policy", "timeout"},
       .common = {"host", "nodes", "rack", "wait", "output", "output-file", "quiet"},
       .own_help =
           {{"to",
             "For upgrade, the Kafka release to change to: X.Y, X.Y.Z, or the directory where it is installed."},
            {"release-version",
             "For finalize, ask about kafka-features upgrade to the feature levels of this release, instead of the migration."},
            {"log-dir",
             "For retire, ask about this directory of the node that --nodes names: it leaves log.dirs or gets a new disk, and the node stays."},
            {"ignore-formatted",
             "For format, leave out the directories that are already formatted, as kafka-storage format does."}},
       .example = "kafka-preflight cluster rollback facts/ -o html --output-file report.html",
       .run = run_cluster},
      {.name = operations::meta_init.name,
       .summary = "Write rollback-safe meta.properties",
       .description =
           "Writes version 0 meta.properties into each blank directory of a broker, in place of kafka-storage format. "
           "The broker then runs in KRaft mode and can still roll back. "
           "The format gate's other rules must pass.",
       .options = edit,
       .common = {"config", "unit", "cluster-id", "user", "apply"},
       .own_help = {text_or_json, quiet_edit},
       .example =
           "kafka-preflight meta init -c server.properties -t $CLUSTER_ID --user kafka --apply",
       .run = run_meta},
      {.name = operations::meta_convert.name,
       .summary = "Change the version of meta.properties",
       .description =
           "Turns a stopped broker's meta.properties into version 0 or 1, and keeps the cluster, node and directory ids. "
           "Each old file is kept beside the new one.",
       .options = edit + Names{"to"},
       .common = {"to", "config", "unit", "apply"},
       .own_help = {text_or_json, quiet_edit, {"to", "The version to write: 0 or 1."}},
       .example = "kafka-preflight meta convert --to 0 -c server.properties --apply",
       .run = run_meta},
      {.name = "diagnose",
       .summary = "Find storage errors in a server's log",
       .description =
           "Names the storage causes in a server's logs, and exits 1 if it finds one. "
           "Each LOG is a log file or a folder of them, plain or gzip, or - for standard input. "
           "It also reads the short, json and verbose output of journalctl. "
           "With -c, --unit or --from-env, it examines the node and says whether each cause is still there.",
       .operands = "LOG...",
       .options = node_options() + Names{"cluster-id", "deep", "probe", "output", "output-file"},
       .common = {"config", "unit", "output"},
       .own_help =
           {text_or_json,
            local_timeout,
            {"config",
             "The node's server.properties or zoo.cfg, to see whether each cause is still there."}},
       .example = "journalctl -u kafka | kafka-preflight diagnose - -c server.properties",
       .run = run_diagnose},
      {.name = "explain",
       .summary = "List the rules, or show one rule's page",
       .description =
           "With no RULE, it lists every rule. With a rule's id, it says why the rule matters and what to do, with an example and the rule's source.",
       .operands = "[RULE]",
       .options = {"output", "output-file"},
       .own_help = {text_or_json},
       .example = "kafka-preflight explain | grep rollback",
       .run = run_explain},
  };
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

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const auto& each : operations::all) {
      if (each.is_gate() && each.is_chosen_by_name()) all.push_back(command_for(each));
    }
    std::ranges::move(other_commands(), std::back_inserter(all));
    return all;
  }();
  return commands;
}

}  // namespace preflight
