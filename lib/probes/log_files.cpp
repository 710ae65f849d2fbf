#include "log_files.hpp"

#include <cerrno>

#include "preflight/base/paths.hpp"
#include "preflight/base/text.hpp"

namespace preflight {

std::string sibling(std::string_view file, std::string_view ending) {
  const auto stem = file.substr(0, file.find('.', file.rfind('/') + 1));
  std::string name;
  name.reserve(stem.size() + ending.size());
  return std::move(name.append(stem).append(ending));
}

std::vector<Segment> list_segments(const std::string& directory, const Strings& names,
                                   std::string_view ending) {
  std::vector<Segment> segments;
  segments.reserve(std::ranges::count_if(
      names, [&](const std::string& name) { return name.ends_with(ending); }));
  for (const auto& name : names) {
    const auto base = name.ends_with(ending) ? parse_integer(cut(name, '.').first) : std::nullopt;
    if (base < 0 || base > INT64_MAX / 4) continue;
    segments.push_back({.file = path_join(directory, name),
                        .base_offset = *base,
                        .has_index = std::ranges::binary_search(names, sibling(name, ".index"))});
  }
  if (!std::ranges::is_sorted(segments, {}, &Segment::base_offset))
    std::ranges::sort(segments, {}, &Segment::base_offset);
  return segments;
}

LogFiles::LogFiles(Folder log_dir, const std::string& name, const Visit& visit)
    : listing_(list_at(log_dir, name)) {
  sizes_.reserve(listing_.names.size());
  for (const auto& file : listing_.names) {
    const auto status = status_at(listing_.folder(), file);
    sizes_.push_back(status.is_regular() ? std::optional(status.size()) : std::nullopt);
    if (visit) visit(listing_.folder(), file, status);
  }
}

std::optional<std::int64_t> LogFiles::size_of(std::string_view name) const {
  const auto& names = listing_.names;
  const auto found = std::ranges::lower_bound(names, name);
  return found != names.end() && *found == name ? sizes_[found - names.begin()] : std::nullopt;
}

OpenFile LogFiles::open(const std::string& name, bool may_grow) const {
  const auto size = size_of(name);
  return size && !may_grow ? open_seen(listing_.folder(), name, *size)
                           : open_regular(listing_.folder(), name);
}

}  // namespace preflight
