// What kafka-storage format rejects.
#include "preflight/rules/rule.hpp"

namespace preflight {
namespace {

Outcome format_needs_kraft(const Context& c) {
  Outcome out;
  if (c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(),
               "process.roles is not set: kafka-storage format rejects the config");
  }
  return out;
}

constexpr Rule format_needs_kraft_rule{
    .id = "meta.format-needs-kraft",
    .when = before_kafka_storage,
    .needs = {Need::config},
    .check = format_needs_kraft,
    .summary = "format is asked of a ZooKeeper-mode broker",
    .why =
        "Only KRaft nodes are formatted. "
        "A ZooKeeper-mode broker writes its own meta.properties, in version 0, at its first start.",
    .remedy = "skip the format, and ask the start gate",
    .cause = Cause::identity,
    .log_lines = {"appears to be for a legacy cluster"},
    .supersedes = {"meta.version-blocks-rollback", "meta.already-formatted"},
};

Outcome already_formatted(const Context& c) {
  if (c.request.ignore_formatted) return not_applicable();
  Outcome out;
  for (const auto& dir : c.dirs) {
    if (!dir.identity.parsed()) continue;
    out.refuse(dir.facts.path,
               "it is already formatted: kafka-storage format exits and writes nothing");
  }
  return out;
}

constexpr Rule already_formatted_rule{
    .id = "meta.already-formatted",
    .when = before_kafka_storage,
    .needs = {Need::identity},
    .check = already_formatted,
    .summary = "format meets a formatted directory",
    .why = "Without --ignore-formatted, one formatted directory makes the whole command fail.",
    .remedy = "skip the format; to add a new directory, pass -g both here and to kafka-storage",
    .cause = Cause::identity,
    .log_lines = {"is already formatted"},
    .supersedes = {"layout.lock-held", "meta.version-blocks-rollback"},
};

Outcome cluster_id_invalid(const Context& c) {
  const auto& id = c.request.cluster_id;
  if (!id) return c.cluster_id() ? not_applicable() : resting_on(Need::cluster_id);
  Outcome out;
  // A cluster that already lives under such an id has no other.
  if (Uuid::parse(*id) || id == c.node.stored_cluster_id) return out;
  out.refuse(
      *id,
      c.node.kafka.has_directory_ids
          ? "this cluster id is no Uuid: format stores it unchecked, and the node can join no cluster that has a real one"
          : "this cluster id is no Uuid: kafka-storage format exits");
  return out;
}

constexpr Rule cluster_id_invalid_rule{
    .id = "meta.cluster-id-invalid",
    .when = [](const Operation& it) { return it.formats || it.edits; },
    .needs = {Need::config},
    .check = cluster_id_invalid,
    .summary = "the cluster id to format with is no Uuid",
    .why =
        "From 3.7 kafka-storage format takes any text, so a cut or unexpanded id shows only later, when the controller turns the node away.",
    .remedy =
        "use the cluster's 22-character id; for a new cluster, make one with kafka-storage random-uuid",
    .cause = Cause::identity,
    .log_lines = {"does not appear to be a valid UUID"},
    .supersedes = {"meta.cluster-id-mismatch"},
};

Outcome format_flags(const Context& c) {
  const auto& settings = c.node.settings;
  const bool needs_choice = settings.controller && settings.static_voters.empty();
  if (!c.request.format_flags && !needs_choice) return not_applicable();
  if (!c.request.format_flags) return resting_on(Need::format_command);
  const auto given = [&](const char* flag) { return c.request.format_flags->contains(flag); };
  const bool founds = given("standalone") || given("initial-controllers");
  const auto choices = std::ranges::count_if(
      std::array{"standalone", "initial-controllers", "no-initial-controllers"}, given);
  std::string_view problem;
  if (!c.request.cluster_id) {
    problem = "it has no --cluster-id";
  } else if (choices > (c.node.kafka.has_dynamic_quorum ? 1 : 0)) {
    problem =
        "only one of --standalone, --initial-controllers and --no-initial-controllers may be given, and none before 3.9";
  } else if (given("standalone") && !settings.controller) {
    problem = "--standalone is only for a controller";
  } else if (needs_choice && choices == 0) {
    problem =
        "a controller with no static voters needs --standalone, --initial-controllers or --no-initial-controllers";
  }
  Outcome out;
  if (!problem.empty()) {
    out.refuse(c.node.config_subject(), fmt::format("{}: kafka-storage format exits", problem));
  } else if (const bool fatal = c.node.kafka.rejects_quorum_flag_with_static_voters;
             founds && !settings.static_voters.empty()) {
    out.add(
        refuse_if(fatal), c.node.config_subject(),
        fmt::format("the command founds a dynamic quorum, and controller.quorum.voters is set: {}",
                    fatal ? "kafka-storage format exits" : "that list will be ignored"));
  }
  return out;
}

constexpr Rule format_flags_rule{
    .id = "meta.format-flags",
    .when = before_kafka_storage,
    .needs = {Need::config},
    .check = format_flags,
    .summary = "the format command's flags do not fit the config",
    .why =
        "From 3.9 a controller is formatted either for a static quorum, with no flag, or for a dynamic one, with exactly one.",
    .remedy = "correct the flags; only the first voter of a new cluster takes --standalone",
    .cause = Cause::identity,
    .log_lines = {"is not set on this controller", "You can only use --standalone on a controller",
                  "You cannot specify controller.quorum.voters"},
};

}  // namespace

Rules meta_storage_tool_rules() {
  return {format_needs_kraft_rule, already_formatted_rule, cluster_id_invalid_rule,
          format_flags_rule};
}

}  // namespace preflight
