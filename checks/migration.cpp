#include "families.hpp"
#include "migration_facts.hpp"

// The traps on the way to KRaft and back that one node's own facts show.
namespace preflight {
namespace {

constexpr int jbod_level = 17;  // 3.7-IV2

bool is_asked(const Context& c, std::initializer_list<Gate> gates) { return has(gates, c.gate()); }

/// A ZooKeeper-mode broker that is about to run with the flag, now or at its next step.
bool will_run_flagged(const Context& c) {
  const auto& settings = c.node.settings;
  return settings.zookeeper_mode && c.node.kafka.has_migration &&
         (settings.migration_enabled || c.gate() == Gate::migrate);
}

bool may_roll_back(const Context& c) {
  return c.node.kafka.has_zookeeper_mode && c.phase.phase.value_or(Phase::kraft) != Phase::kraft;
}

Outcome unsupported_kafka(const Context& c) {
  const bool never_left = c.gate() == Gate::rollback && c.node.settings.zookeeper_mode &&
                          c.node.kafka.has_zookeeper_mode;
  Outcome out;
  if (!c.node.kafka.has_migration && !never_left) {
    out.refuse(c.node.config_subject(),
               fmt::format("Kafka {} has no {}", c.node.version.text(),
                           c.node.kafka.has_zookeeper_mode ? "migration" : "ZooKeeper mode"));
  }
  return out;
}

Outcome old_protocol(const Context& c) {
  const auto& node = c.node;
  const bool founds_quorum =
      node.settings.controller && node.settings.migration_enabled && node.metadata() == nullptr;
  if (!will_run_flagged(c) && !founds_quorum) return not_applicable();
  const auto level = founds_quorum ? planned_level(c) : protocol_level(node);
  Outcome out;
  if (level < node.kafka.oldest_migration_level) {
    out.refuse(
        node.config_subject(),
        fmt::format("{} is {}, and a migration on Kafka {} needs at least {}",
                    founds_quorum ? "the quorum's metadata.version" : protocol_key,
                    founds_quorum ? metadata_level_name(level)
                                  : setting(node.facts.config.values, protocol_key),
                    node.version.text(), metadata_level_name(node.kafka.oldest_migration_level)));
  }
  return out;
}

Outcome protocol_mismatch(const Context& c) {
  const auto level = quorum_level(c);
  if (!will_run_flagged(c) || level == 0) return not_applicable();
  Outcome out;
  if (const auto own = protocol_level(c.node); own != level) {
    out.refuse(c.node.config_subject(),
               fmt::format("this broker's protocol is {}, and the quorum's metadata.version is {}: "
                           "the controller turns it away",
                           metadata_level_name(own), metadata_level_name(level)));
  }
  return out;
}

Outcome jbod_unsupported(const Context& c) {
  if (!will_run_flagged(c) || c.node.settings.log_dirs.size() < 2) return not_applicable();
  Outcome out;
  if (protocol_level(c.node) < jbod_level) {
    out.refuse(
        c.node.config_subject(),
        fmt::format(
            "the broker has {}, and only protocol 3.7-IV2 and later can migrate more than one",
            counted(std::ssize(c.node.settings.log_dirs), "log dir")));
  }
  return out;
}

Outcome generated_id(const Context& c) {
  if (!will_run_flagged(c) || !c.node.kafka.migration_needs_explicit_id) return not_applicable();
  Outcome out;
  if (!c.node.settings.id) {
    out.refuse(c.node.config_subject(),
               "broker.id is not set: with the migration flag, Kafka exits")
        .remedy = fmt::format("set broker.id={} and broker.id.generation.enable=false",
                              c.node.id ? std::to_string(*c.node.id) : "its id");
  }
  return out;
}

Outcome id_above_reserved(const Context& c) {
  const auto& settings = c.node.settings;
  const bool fatal = settings.zookeeper_mode || is_asked(c, {Gate::migrate, Gate::rollback});
  if (!settings.broker_only() || !c.node.kafka.has_zookeeper_mode ||
      (!fatal && !may_roll_back(c)) || c.gate() == Gate::finalize)
    return not_applicable();
  Outcome out;
  if (settings.generates_ids && settings.id > settings.highest_manual_id) {
    out.add(refuse_if(fatal), c.node.config_subject(),
            fmt::format("id {} is above reserved.broker.max.id ({}): {}", settings.id.value_or(0),
                        settings.highest_manual_id,
                        settings.zookeeper_mode
                            ? "Kafka exits"
                            : "KRaft mode accepts that, but the first rollback restart fails"));
  }
  return out;
}

Outcome id_collision(const Context& c) {
  if (!will_run_flagged(c)) return not_applicable();
  const auto voters = planned_voters(c);
  if (voters.empty())
    return not_examined("needs controller.quorum.voters, or the controllers' facts (--peer)");
  Outcome out;
  if (has(voters, c.node.id)) {
    out.refuse(c.node.config_subject(),
               fmt::format("id {} is also a controller's: the broker cannot move to KRaft mode",
                           c.node.name()));
  }
  return out;
}

Outcome listener_conflict(const Context& c) {
  const auto& values = c.node.facts.config.values;
  const auto& settings = c.node.settings;
  const auto names = list_items(lower_case(setting(values, "controller.listener.names")));
  if (names.empty() || (settings.zookeeper_mode && !settings.migration_enabled))
    return not_applicable();
  const auto mapped = listener_names(setting(values, "listener.security.protocol.map"));
  const auto own = listener_names(setting(values, "listeners"));
  Outcome out;
  for (const auto& name : names) {
    if (!mapped.empty() && !has(mapped, name)) {
      out.refuse(c.node.config_subject(), fmt::format("listener.security.protocol.map has no entry "
                                                      "for the controller listener {}: Kafka exits",
                                                      name));
    } else if (settings.broker_only() && has(own, name) &&
               (!settings.zookeeper_mode || c.gate() == Gate::migrate)) {
      out.refuse(
          c.node.config_subject(),
          fmt::format(
              "listeners includes the controller listener {}: in KRaft mode a broker exits on that",
              name));
    }
  }
  return out;
}

Outcome wrong_authorizer(const Context& c) {
  const auto& node = c.node;
  const auto name = setting(node.facts.config.values, "authorizer.class.name");
  if (name.empty()) return not_applicable();
  const bool of_zookeeper = name.ends_with(".AclAuthorizer");
  const bool of_kraft = name.ends_with(".StandardAuthorizer");
  Outcome out;
  if (will_run_flagged(c) && !node.kafka.migrates_with_authorizer) {
    out.refuse(node.config_subject(),
               "Kafka " + node.version.text() + " cannot migrate a broker that has an authorizer");
  } else if (node.settings.zookeeper_mode
                 ? of_kraft
                 : of_zookeeper && node.settings.zookeeper_connect.empty()) {
    out.refuse(node.config_subject(),
               fmt::format("{} belongs to the other mode: a {} does not come up with it", name,
                           node.role()));
  } else if (c.gate() == (node.settings.zookeeper_mode ? Gate::migrate : Gate::rollback) &&
             node.settings.broker) {
    out.warn(node.config_subject(),
             of_zookeeper || of_kraft
                 ? name + " must be swapped in the same restart that changes the mode"
                 : name + " must work in the other mode too, or be swapped with it");
  }
  return out;
}

Outcome combined_mode(const Context& c) {
  const auto& settings = c.node.settings;
  Outcome out;
  if (settings.broker && settings.controller && settings.migration_enabled &&
      c.phase.phase == Phase::pre_migration) {
    out.refuse(c.node.config_subject(),
               "this node is controller and broker: its broker half is turned away until the copy "
               "is done, and the node exits");
  }
  return out;
}

Outcome missing_topic_id(const Context& c) {
  if (!c.node.settings.zookeeper_mode || !c.node.kafka.needs_topic_ids) return not_applicable();
  const bool switch_is_next = c.node.settings.migration_enabled;
  Outcome out;
  for (const auto& dir : c.node.dirs) {
    if (const auto& partitions = dir.facts.kafka.records_without_topic_id; partitions.count > 0) {
      out.add(refuse_if(switch_is_next), partitions,
              switch_is_next
                  ? "it has no partition.metadata: in KRaft mode the broker sets it aside and "
                    "starts it empty"
                  : "it has no partition.metadata yet; the next restart should write one");
    }
  }
  return out;
}

const DirFacts* metadata_dir(const Node& node) {
  const auto found = std::ranges::find_if(node.facts.directories,
                                          [](const DirFacts& dir) { return dir.use.metadata_log; });
  return found == node.facts.directories.end() ? nullptr : &*found;
}

Outcome no_room(const Context& c) {
  constexpr std::int64_t least_bytes = 1 << 20;
  constexpr std::int64_t bytes_per_partition = 200;
  const auto* dir = metadata_dir(c.node);
  if (dir == nullptr || !dir->space || c.phase.phase > Phase::pre_migration)
    return not_applicable();
  const auto available = dir->space->available_bytes;
  std::int64_t first_copy = least_bytes;
  for (const auto& each : c.node.dirs)
    first_copy += partition_count(each.facts) * bytes_per_partition;
  Outcome out;
  if (available < std::max(first_copy, c.thresholds().metadata_room_bytes)) {
    out.add(refuse_if(available < first_copy), dir->path,
            fmt::format("{} is left where the metadata log will go, and it grows to {}",
                        byte_size(available), byte_size(c.thresholds().metadata_room_bytes)));
  }
  return out;
}

Outcome unformatted_metadata_dir(const Context& c) {
  const auto* dir = metadata_dir(c.node);
  if (!c.node.settings.zookeeper_mode || dir == nullptr || dir->use.partitions ||
      c.node.kafka.migrating_broker_formats_metadata_dir)
    return not_applicable();
  Outcome out;
  if (dir->kafka.meta.presence == Presence::missing) {
    out.refuse(dir->path,
               "Kafka " + c.node.version.text() +
                   " never formats a separate metadata.log.dir, and exits on it in KRaft mode")
        .command = c.node.command("meta init", "--apply");
  }
  return out;
}

Outcome leftover_log(const Context& c) {
  if (!c.node.settings.zookeeper_mode) return not_applicable();
  Outcome out;
  for (const auto& dir : c.node.facts.directories) {
    if (dir.kafka.metadata_log.empty()) continue;
    const auto path = path_join(dir.path, dir.kafka.metadata_log);
    if (!dir.use.metadata_log) {
      out.refuse(path,
                 "it is outside the metadata directory: in KRaft mode the broker exits on it");
    } else if (!c.node.settings.migration_enabled && !c.node.kafka.deletes_leftover_metadata_log) {
      out.warn(path, "an earlier attempt left it, and Kafka " + c.node.version.text() +
                         " does not delete it before it joins the new quorum");
    }
  }
  return out;
}

Outcome would_finalize(const Context& c) {
  const auto& node = c.node;
  if (!node.settings.controller || !node.kafka.has_migration) return not_applicable();
  Outcome out;
  if (c.phase.recorded != MigrationState::dual_write) return out;
  if (c.gate() == Gate::finalize) {
    auto& finding = out.add(
        Level::note, node.config_subject(),
        "the first controller that leads without the migration flag ends the migration for good");
    finding.remedy =
        "on a go, remove the flag and zookeeper.connect, and consent to the restart with the "
        "waiver";
    finding.command = node.command("restart", "--waive migration.would-finalize");
  } else if (!node.settings.migration_enabled) {
    auto& finding = out.refuse(
        node.config_subject(),
        fmt::format("{} is not true, and the log says dual-write: once this controller leads, the "
                    "migration is finalized and no rollback is possible",
                    migration_flag));
    finding.irreversible = true;
    finding.command = node.command("finalize");
  }
  return out;
}

Outcome unfinalized_upgrade(const Context& c) {
  if (c.node.kafka.has_zookeeper_mode) return not_applicable();
  Outcome out;
  if (c.phase.recorded == MigrationState::dual_write ||
      c.phase.recorded == MigrationState::pre_migration) {
    out.refuse(
           c.node.metadata_path(),
           fmt::format(
               "the log says {}, and Kafka {} knows no ZooKeeper: this start closes the way back",
               name_of(*c.phase.recorded), c.node.version.text()))
        .irreversible = true;
  }
  return out;
}

Outcome no_way_back(const Context& c) {
  const auto& settings = c.node.settings;
  const bool asked = is_asked(c, {Gate::migrate, Gate::rollback});
  const bool born = c.phase.recorded == MigrationState::none;
  const bool flag_is_fatal =
      settings.migration_enabled && (settings.zookeeper_mode || (born && settings.controller));
  if (!c.node.kafka.has_migration || (!asked && !flag_is_fatal)) return not_applicable();
  if (!c.phase.phase)
    return not_examined("needs the phase: this node's metadata log, --peer or --phase");
  Outcome out;
  if (c.phase.phase != Phase::kraft) return out;
  std::string_view state =
      born ? "the cluster was born in KRaft mode" : "the migration is finalized";
  if (!c.phase.recorded) state = "the cluster is in phase kraft";
  out.refuse(
      c.node.config_subject(),
      fmt::format(
          "{}: ZooKeeper does not hold its metadata, and no migration or rollback is possible",
          state));
  return out;
}

Outcome zookeeper_broker_remains(const Context& c) {
  Outcome out;
  if (c.node.settings.zookeeper_mode) {
    out.refuse(c.node.config_subject(),
               "this broker is still in ZooKeeper mode, and could not register again");
  } else if (const auto* metadata = freshest_metadata(c);
             metadata != nullptr && !metadata->zookeeper_mode_brokers.empty()) {
    out.refuse(
        c.node.config_subject(),
        fmt::format("broker {} is still registered in ZooKeeper mode, and could not register again",
                    join(metadata->zookeeper_mode_brokers)));
  }
  return out;
}

Outcome not_in_dual_write(const Context& c) {
  Outcome out;
  if (!c.phase.phase) {
    out.unknown(c.node.config_subject(), "nothing shows the phase of the migration");
  } else if (c.phase.phase < Phase::dual_write) {
    out.refuse(c.node.config_subject(),
               fmt::format("the cluster is in phase {}: KRaft does not have the metadata yet",
                           name_of(*c.phase.phase)));
  }
  return out;
}

Outcome phase_conflict(const Context& c) {
  if (!c.request.phase) return not_applicable();
  Outcome out;
  if (c.phase.phase != c.request.phase) {
    out.warn(
        c.node.config_subject(),
        fmt::format("--phase says {}, but {} shows {}, and that counts", name_of(*c.request.phase),
                    c.phase.evidence, name_of(c.phase.phase.value_or(Phase::kraft))));
  }
  return out;
}

}  // namespace

Rules migration_rules() {
  return {
      {.id = "migration.would-finalize",
       .check = would_finalize,
       .gates = before_a_start_without_format,
       .summary = "a controller's start would finalize the migration",
       .why = "Any one controller that becomes leader without the flag ends dual-write. It checks "
              "nothing, and setting the flag again is ignored.",
       .remedy = "put the flag and zookeeper.connect back; or, if you do mean to finalize, ask the "
                 "finalize gate, which prints the waiver",
       .always = true},
      {.id = "migration.unfinalized-upgrade",
       .check = unfinalized_upgrade,
       .gates = {Gate::start, Gate::restart, Gate::finalize},
       .summary = "Kafka 4 meets a migration that is not finalized",
       .why = "Kafka 4 ignores the migration's state. On a controller, dual-write just stops; a "
              "broker cannot go back.",
       .remedy = "run Kafka 3.9 until the migration is finalized",
       .always = true},
      {.id = "migration.no-way-back",
       .check = no_way_back,
       .summary = "the cluster has left ZooKeeper for good, or never used it",
       .why = "Once finalized, ZooKeeper's copy is stale. One start of a new quorum without the "
              "flag makes it born in KRaft, and it cannot migrate.",
       .remedy = "stay in KRaft mode, and remove the migration flag. A new quorum that was started "
                 "without the flag by mistake holds "
                 "nothing yet: format all its controllers again",
       .log_lines = {"created in KRaft mode"},
       .supersedes = {"meta.version-blocks-rollback", "migration.id-above-reserved",
                      "migration.protocol-mismatch"}},
      {.id = "migration.unsupported-kafka",
       .check = unsupported_kafka,
       .gates = {Gate::migrate, Gate::rollback},
       .summary = "the installed Kafka cannot migrate or roll back",
       .why = "Only 3.4 to 3.9 run both modes and the bridge between them.",
       .remedy = "install Kafka 3.9",
       .supersedes = {"migration."}},
      {.id = "migration.old-protocol",
       .check = old_protocol,
       .summary = "the protocol or metadata version is too old to migrate",
       .why = "The brokers' inter.broker.protocol.version becomes the quorum's metadata.version, "
              "and is frozen until the end.",
       .remedy = "raise inter.broker.protocol.version to the installed release on every broker, "
                 "with a rolling restart, and format the controllers for it",
       .log_lines = {"to 3.4 or higher", "does not support ZK migrations"},
       .supersedes = {"migration.protocol-mismatch", "migration.jbod-unsupported"}},
      {.id = "migration.protocol-mismatch",
       .check = protocol_mismatch,
       .summary = "a broker's protocol version is not the quorum's metadata.version",
       .why = "The two must be equal, IV included, also when a rollback brings the broker back to "
              "ZooKeeper mode.",
       .remedy = "set inter.broker.protocol.version to the quorum's metadata.version",
       .log_lines = {"does not support finalized version", "UNSUPPORTED_VERSION"}},
      {.id = "migration.jbod-unsupported",
       .check = jbod_unsupported,
       .summary = "a JBOD broker cannot migrate at this version",
       .why = "KRaft learned about directories in 3.7.",
       .remedy = "upgrade to Kafka 3.9, and raise inter.broker.protocol.version with it",
       .log_lines = {"multiple log directories (aka JBOD)"}},
      {.id = "migration.generated-id",
       .check = generated_id,
       .summary = "the broker's id is generated, not configured",
       .why = "A migrating broker needs broker.id, and a generated one lies above "
              "reserved.broker.max.id.",
       .remedy =
           "set broker.id to the id in meta.properties, and broker.id.generation.enable=false",
       .log_lines = {"broker.id generation is incompatible"}},
      {.id = "migration.id-above-reserved",
       .check = id_above_reserved,
       .summary = "the broker's id is above reserved.broker.max.id",
       .why = "Only ZooKeeper mode checks this, so a broker added in KRaft mode fails only on a "
              "rollback.",
       .remedy = "set broker.id.generation.enable=false",
       .log_lines = {"not greater than reserved.broker.max.id"}},
      {.id = "migration.id-collision",
       .check = id_collision,
       .summary = "a broker has the id of a controller",
       .why = "Brokers and controllers share one range of ids in KRaft mode. In ZooKeeper mode "
              "nothing checks it.",
       .remedy = "renumber the controllers, never the brokers"},
      {.id = "migration.listener-conflict",
       .check = listener_conflict,
       .summary = "the controller listener is not set up as KRaft needs",
       .why = "Every node needs its security protocol, and only a controller may listen on it.",
       .remedy = "add the controller listener to listener.security.protocol.map, and keep it out "
                 "of a broker's listeners",
       .log_lines = {"No security protocol defined for listener",
                     "defined in controller.listener.names not found",
                     "must not contain a value appearing in the 'listeners'"}},
      {.id = "migration.wrong-authorizer",
       .check = wrong_authorizer,
       .summary = "the authorizer does not fit the mode",
       .why = "AclAuthorizer needs ZooKeeper, and StandardAuthorizer the KRaft metadata. Kafka's "
              "rollback steps do not mention it.",
       .remedy = "use kafka.security.authorizer.AclAuthorizer in ZooKeeper mode, and "
                 "org.apache.kafka.metadata.authorizer.StandardAuthorizer in KRaft mode",
       .log_lines = {"does not yet support authorizers", "AclAuthorizer.configure"}},
      {.id = "migration.combined-mode",
       .check = combined_mode,
       .summary = "a migration's controller is also a broker",
       .why = "Nothing in the config check stops it, but no KRaft broker may register before the "
              "copy is done.",
       .remedy = "run the migration's controllers with process.roles=controller alone",
       .log_lines = {"Controller is in pre-migration mode"},
       .supersedes = {"migration.unproven-zookeeper"}},
      {.id = "migration.missing-topic-id",
       .check = missing_topic_id,
       .gates = {Gate::migrate},
       .summary = "a partition has no topic id on disk",
       .why = "ZooKeeper mode does without, and KRaft mode takes such a partition for a stray.",
       .remedy = "restart the broker once more in ZooKeeper mode, with a protocol of 2.8 or later, "
                 "and ask again"},
      {.id = "migration.no-room",
       .check = no_room,
       .gates = {Gate::migrate},
       .summary = "there is little room for the metadata log",
       .why = "Every broker gets a copy, and stops if it cannot write it. Retention acts only on "
              "whole segments of 1 GiB.",
       .remedy = "free room, or set metadata.log.dir to another disk",
       .supersedes = {"space.nearly-full", "space.low-headroom"}},
      {.id = "migration.unformatted-metadata-dir",
       .check = unformatted_metadata_dir,
       .gates = {Gate::migrate},
       .summary = "a separate metadata.log.dir would stay unformatted",
       .why = "Only from 3.8 does a migrating broker write meta.properties there.",
       .remedy = "with the broker stopped, write a version 0 meta.properties into it"},
      {.id = "migration.leftover-log",
       .check = leftover_log,
       .gates = {Gate::migrate},
       .summary = "an earlier attempt left a metadata log on the broker",
       .why =
           "From 3.7.1 a migrating broker deletes the one in its metadata directory, and no other.",
       .remedy = "with the broker stopped, move __cluster_metadata-0 out of the log dirs"},
      {.id = "migration.zookeeper-broker-remains",
       .check = zookeeper_broker_remains,
       .gates = {Gate::finalize},
       .summary = "a broker is still in ZooKeeper mode",
       .why = "Finalizing does not check, and a finalized quorum turns such brokers away.",
       .remedy = "move that broker to KRaft mode first; if it is gone for good, unregister it with "
                 "kafka-cluster",
       .log_lines = {"does not support registering ZK brokers"},
       .supersedes = {"migration.would-finalize"}},
      {.id = "migration.not-in-dual-write",
       .check = not_in_dual_write,
       .gates = {Gate::finalize},
       .summary = "the migration has not reached dual-write",
       .why = "Until the copy is done, only ZooKeeper has the metadata.",
       .remedy = "ask the migrate gate for the next step"},
      {.id = "migration.phase-conflict",
       .check = phase_conflict,
       .gates = every_gate,
       .summary = "--phase and the evidence disagree",
       .why =
           "The evidence wins. A stopped node's copy can be old; a running peer's facts are newer.",
       .remedy = "correct --phase, or pass a running controller's facts with --peer"},
  };
}

}  // namespace preflight
