#pragma once

#include <functional>

#include "preflight/base/text.hpp"
#include "preflight/formats/recovery.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

/// The segments among a directory's files, in order, with no sizes yet.
[[nodiscard]] std::vector<Segment> list_segments(const std::string& directory, const Strings& names,
                                                 std::string_view ending = ".log");
/// The file of the same segment with another ending.
[[nodiscard]] std::string sibling(std::string_view file, std::string_view ending);

/// A partition's open directory. Each file is looked up once, however many ask about it.
class LogFiles {
 public:
  using Visit = std::function<void(Folder, const std::string& name, const Status&)>;

  LogFiles(Folder log_dir, const std::string& name, const Visit& visit = {});

  [[nodiscard]] const Listing& listing() const { return listing_; }
  /// Nothing unless it is there as a regular file.
  [[nodiscard]] std::optional<std::int64_t> size_of(std::string_view name) const;
  /// `may_grow` looks its size up again.
  [[nodiscard]] OpenFile open(const std::string& name, bool may_grow = false) const;

 private:
  Listing listing_;
  std::vector<std::optional<std::int64_t>> sizes_;
};

}  // namespace preflight
