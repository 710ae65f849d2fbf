// Mirrors Kafka's RemoteIndexCache.init.
#include <cerrno>

#include "directory_parts.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

std::string fault_of(const Listing& cache, const std::string& name) {
  const auto stem = cut(name, '.').first;
  const auto [offset, id] = cut(stem, '_');
  if (stem == name || !parse_java_long(offset) || !Uuid::parse(id))
    return "it is not named like a cached index";
  // Kafka deletes an entry that lacks one of its three files, without a look at the others.
  const bool is_loaded = std::ranges::all_of(
      name_list(".index", ".timeindex", ".txnindex"),
      [&](auto ending) { return std::ranges::binary_search(cache.names, sibling(name, ending)); });
  const bool of_offsets = name.ends_with(".index");
  if (!is_loaded || (!of_offsets && !name.ends_with(".timeindex"))) return "";
  const auto status = status_at(cache.folder(), name);
  const bool is_cut = status.is_regular() &&
                      status.size() % (of_offsets ? offset_entry_size : time_entry_size) != 0;
  return is_cut ? "it ends in the middle of an entry" : "";
}

}  // namespace

Tally examine_remote_index_cache(Folder log_dir, Heartbeat& heartbeat) {
  const auto cache = list_at(log_dir, std::string(remote_index_cache));
  Tally found;
  if (cache.error == ENOTDIR) found.add(cache.path, "it is not a directory");
  for (const auto& name : cache.names) {
    heartbeat.beat();
    if (auto fault = fault_of(cache, name); !fault.empty())
      found.add(cache.folder().path_of(name), std::move(fault));
  }
  return found;
}

}  // namespace preflight
