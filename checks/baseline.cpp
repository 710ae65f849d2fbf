#include <set>

#include "families.hpp"
#include "preflight/model/wording.hpp"

// What changed since the node's earlier facts (--baseline).
namespace preflight {
namespace {

template <class Judge>
Outcome against_baseline(const Context& c, Judge judge) {
  if (!c.cluster.has_baselines()) return not_applicable();
  const auto* before = c.cluster.baseline_of(c.node);
  if (before == nullptr) return not_examined("a node has no baseline");
  Outcome out;
  judge(*before, out);
  return out;
}

const DirFacts* same_dir(const Facts& facts, const DirFacts& wanted) {
  const auto found = std::ranges::find_if(facts.directories, [&](const DirFacts& dir) {
    return dir.path == wanted.path || (!dir.real_path.empty() && dir.real_path == wanted.real_path);
  });
  return found == facts.directories.end() ? nullptr : &*found;
}

/// The partitions that a directory had, are in no directory now, and were not moved to another
/// broker.
std::int64_t partitions_lost(const Context& c, const DirFacts& before) {
  std::set<std::pair<std::string_view, std::int32_t>> present;
  for (const auto& dir : c.node.facts.directories) {
    for (const auto& topic : dir.kafka.topics) {
      for (const auto index : topic.partitions) present.emplace(topic.name, index);
    }
  }
  std::int64_t lost = 0;
  for (const auto& topic : before.kafka.topics) {
    lost += std::ranges::count_if(topic.partitions, [&](std::int32_t index) {
      const bool moved =
          c.node.metadata() != nullptr && c.node.assignment(topic.name, index).second == nullptr;
      return !moved && !present.contains({topic.name, index});
    });
  }
  return lost;
}

Outcome dir_dropped(const Context& c) {
  return against_baseline(c, [&](const Facts& before, Outcome& out) {
    for (const auto& dir : before.directories) {
      const auto lost = same_dir(c.node.facts, dir) == nullptr ? partitions_lost(c, dir) : 0;
      if (lost > 0)
        out.refuse(dir.path,
                   fmt::format("it is no longer in the config, and held {} found nowhere else",
                               counted(lost, "partition")));
    }
  });
}

Outcome metadata_moved(const Context& c) {
  return against_baseline(c, [&](const Facts& before, Outcome& out) {
    const Node earlier(before);
    const auto* was = earlier.metadata_home();
    const auto* is = c.node.metadata_home();
    if (was == nullptr || is == nullptr || c.node.settings.zookeeper_mode ||
        same_dir(before, is->facts) == &was->facts)
      return;
    if (was->facts.kafka.metadata_bytes == 0 || is->facts.kafka.metadata_bytes > 0) return;
    out.add(refuse_if(c.node.settings.controller), is->facts.path,
            fmt::format("the metadata log was in {}, and the node would start an empty one here",
                        was->facts.path));
  });
}

Outcome dir_emptied(const Context& c) {
  return against_baseline(c, [&](const Facts& before, Outcome& out) {
    for (const auto& dir : c.node.facts.directories) {
      const auto* was = same_dir(before, dir);
      if (was == nullptr ||
          (dir.presence != Presence::present && dir.presence != Presence::missing))
        continue;
      const auto lost = dir.kafka.topics.empty() ? partitions_lost(c, *was) : 0;
      const bool lost_files = c.node.is_zookeeper() && was->file_count > 0 && dir.file_count == 0;
      if (lost == 0 && !lost_files) continue;
      // With its own meta.properties still there, it may just have been drained.
      const bool same_identity = dir.kafka.meta.presence == Presence::present &&
                                 dir.kafka.meta.values == was->kafka.meta.values;
      out.add(
          refuse_if(!same_identity && c.gate() != Gate::format), dir.path,
          fmt::format("it held {}, and is empty now",
                      lost_files ? counted(was->file_count, "file") : counted(lost, "partition")));
    }
  });
}

Outcome disk_replaced(const Context& c) {
  return against_baseline(c, [&](const Facts& before, Outcome& out) {
    for (const auto& dir : c.node.facts.directories) {
      const auto* was = same_dir(before, dir);
      if (was == nullptr || !was->space || !dir.space) continue;
      if (was->space->filesystem_id == dir.space->filesystem_id &&
          was->mount.volume_point == dir.mount.volume_point)
        continue;
      out.warn(dir.path,
               fmt::format("it was on {} at {}, and is on another filesystem now: {} at {}",
                           was->mount.source, was->mount.point, dir.mount.source, dir.mount.point));
    }
  });
}

Outcome identity_changed(const Context& c) {
  return against_baseline(c, [&](const Facts& before, Outcome& out) {
    const Node earlier(before);
    const auto compare = [&](const std::string& subject, std::string_view what,
                             const std::string& was, const std::string& is) {
      if (!was.empty() && !is.empty() && was != is)
        out.refuse(subject, fmt::format("the {} was {}, and is {} now", what, was, is));
    };
    compare(c.node.config_subject(), "node id", earlier.id ? earlier.name() : "",
            c.node.id ? c.node.name() : "");
    compare(c.node.config_subject(), "cluster id", earlier.stored_cluster_id.value_or(""),
            c.node.stored_cluster_id.value_or(""));
    for (const auto& dir : c.node.facts.directories) {
      const auto* was = same_dir(before, dir);
      if (was != nullptr)
        compare(meta_path(dir), "directory id", setting(was->kafka.meta.values, "directory.id"),
                setting(dir.kafka.meta.values, "directory.id"));
    }
  });
}

Outcome config_changed(const Context& c) {
  return against_baseline(c, [&](const Facts& before, Outcome& out) {
    const auto& now = c.node.facts.config;
    std::set<std::string> keys;
    for (const auto* values : {&before.config.values, &now.values}) {
      for (const auto& [key, value] : *values) {
        if (setting(before.config.values, key) != setting(now.values, key)) keys.insert(key);
      }
    }
    if (keys.empty() && before.config.sha256 == now.sha256) return;
    out.add(
        refuse_if(c.gate() >= Gate::migrate), c.node.config_subject(),
        "it has changed since the baseline was taken" + (keys.empty() ? "" : ": " + join(keys)));
  });
}

}  // namespace

Rules baseline_rules() {
  return {
      {.id = "layout.dir-dropped",
       .check = dir_dropped,
       .summary = "a log dir was taken out of the config while it held data",
       .why = "Kafka does not miss it, and starts those replicas empty.",
       .remedy = "put it back, and move its replicas away first"},
      {.id = "layout.metadata-dir-moved",
       .check = metadata_moved,
       .summary = "the metadata directory is another than before",
       .why = "It is the first of log.dirs unless set, so dropping or reordering entries moves it.",
       .remedy = "restore the order, or set metadata.log.dir to the old directory"},
      {.id = "layout.dir-emptied",
       .check = dir_emptied,
       .nodes = server_nodes,
       .summary = "a directory that held data is empty",
       .why = "Without a baseline it looks like a new one.",
       .remedy = "find the volume that was there; if the loss is known, take a new baseline",
       .supersedes = {"meta.unformatted", "zookeeper.empty-database", "replica.missing"}},
      {.id = "disk.replaced",
       .check = disk_replaced,
       .nodes = every_node,
       .summary = "another filesystem is under the same path",
       .why = "Device names can swap at boot. On xfs the id also changes when a disk only gets "
              "another number.",
       .remedy = "check that it is the intended disk"},
      {.id = "meta.identity-changed",
       .check = identity_changed,
       .nodes = server_nodes,
       .summary = "a node's or directory's ids are not what they were",
       .why = "The storage was formatted again, or is another node's.",
       .remedy = "attach the right disks; if the change is meant, take a new baseline"},
      {.id = "config.changed",
       .check = config_changed,
       .gates = every_gate,
       .nodes = server_nodes,
       .summary = "the config has changed since the baseline",
       .why = "A checklist that was signed for one config says nothing of another. The migration's "
              "gates refuse; the others warn.",
       .remedy = "review the change, and take a new baseline"},
  };
}

}  // namespace preflight
