#include "preflight/rules/paths.hpp"

#include "preflight/base/paths.hpp"

namespace preflight {
namespace {

// In the order of Harm.
constexpr auto consequences = name_list(
    "systemd cannot start the service", "The JVM will not start",
    "The server cannot join its ensemble", "The server will exit during its start",
    "The server will start, but it will fail on records that are compressed with snappy or zstd",
    "The server may start, but the connections that need this file will fail",
    "The server will start, but it may be unable to write its application log",
    "The server will start, but it cannot write a heap dump");
static_assert(consequences.size() == names_of(Harm{}).size());

std::string_view consequence_of(const NeededPath& needed) {
  // Its main thread dies, and the others may keep the process alive.
  if (needed.use == PathUse::unpack_into && is_fatal(needed.harm))
    return "ZooKeeper cannot read or write snappy snapshots, so it will never serve requests";
  return consequences.at(static_cast<std::size_t>(needed.harm));
}

}  // namespace

std::string folder_of(const NeededPath& needed) {
  const bool is_a_file = needed.use == PathUse::write_file || needed.use == PathUse::rotate_file;
  return is_a_file ? parent_path(needed.real_path) : needed.real_path;
}

std::vector<const NeededPath*> gravest_for_each_folder(std::span<const NeededPath> paths) {
  std::vector<const NeededPath*> found;
  for (const auto& needed : paths) found.push_back(&needed);
  const auto place = [](const NeededPath* needed) {
    return std::tuple(folder_of(*needed), writes(needed->use), needed->state);
  };
  std::ranges::stable_sort(
      found, {}, [&](const NeededPath* needed) { return std::pair(place(needed), needed->harm); });
  const auto repeats = std::ranges::unique(found, {}, place);
  found.erase(repeats.begin(), repeats.end());
  return found;
}

Finding& add_path_finding(Outcome& out, const NeededPath& needed, const std::string& subject,
                          std::string_view fault) {
  return out.add(refuse_if(is_fatal(needed.harm)), subject,
                 fmt::format("{}. The service needs {} for {}. {}.", fault,
                             subject == needed.path ? "this path" : needed.path, needed.named_by,
                             consequence_of(needed)));
}

}  // namespace preflight
