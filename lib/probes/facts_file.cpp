#include "preflight/probes/facts_file.hpp"

#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

Facts read_facts_file(const std::string& path) {
  return parse_facts(read_text_input(path, largest_facts_file), path);
}

}  // namespace

std::vector<Facts> read_facts(const Strings& paths) {
  std::vector<Facts> all;
  for (const auto& path : paths) {
    if (!status_of(path).is_directory()) {
      all.push_back(read_facts_file(path));
      continue;
    }
    const auto before = all.size();
    const auto listing = list_directory(path);
    for (const auto& name : listing.names) {
      if (name.ends_with(".json") && !name.starts_with('.'))
        all.push_back(read_facts_file(path_join(path, name)));
    }
    if (all.size() == before)
      throw UsageError(
          path + ": " +
          (listing.error != 0 ? error_text(listing.error) : "no *.json file in this folder"));
  }
  return all;
}

}  // namespace preflight
