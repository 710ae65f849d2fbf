#include "preflight/probes/facts_file.hpp"

#include "preflight/base/error.hpp"
#include "preflight/base/parallel.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

Strings facts_files_at(const std::string& path) {
  if (!status_of(path).is_directory()) return {path};
  Strings files;
  const auto listing = list_directory(path);
  for (const auto& name : listing.names) {
    if (name.ends_with(".json") && !name.starts_with('.')) files.push_back(path_join(path, name));
  }
  if (files.empty())
    throw UsageError(
        path + ": " +
        (listing.error != 0 ? error_text(listing.error) : "no *.json file in this folder"));
  return files;
}

}  // namespace

std::vector<Facts> read_facts(const Strings& paths) {
  Strings files;
  for (const auto& path : paths) std::ranges::move(facts_files_at(path), std::back_inserter(files));
  std::vector<Facts> all(files.size());
  in_parallel(files.size(), usable_cores(), [&](std::size_t place) {
    all[place] = parse_facts(read_text_input(files[place], largest_facts_file), files[place]);
  });
  return all;
}

}  // namespace preflight
