#include "preflight/config/config_patch.hpp"

#include <map>

#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/secrets.hpp"

namespace preflight {
namespace {

/// New settings follow the first of these that the file has.
constexpr auto anchors = name_list("node.id", "broker.id", "process.roles", "zookeeper.connect");

class Patch {
 public:
  explicit Patch(std::string_view text)
      : entries_(parse_properties(text).entries),
        lines_(split(text, '\n')),
        last_is_unended_(!lines_.back().empty()),
        carriage_return_(lines_.front().ends_with('\r') ? "\r" : "") {
    if (!last_is_unended_) lines_.pop_back();
    if (contains(replace_all(text, "\r\n", "\n"), "\r"))
      throw Unpatchable(
          "some of its lines end in a carriage return alone, which patch does not take for the end of a line");
  }

  void apply(const ConfigEdit& edit) {
    // The last one counts, so that is where the new value goes. Earlier ones must not take over.
    std::optional<std::size_t> place;
    for (const auto& entry : entries_) {
      if (entry.key != edit.key && (edit.replaces.empty() || entry.key != edit.replaces)) continue;
      if (value_without_secrets(entry, is_public_kafka_key) != entry.value)
        throw Unpatchable(
            fmt::format("another setting has run into {} in line {}, and may be a secret",
                        entry.key, entry.line));
      place = first_line(entry);
      changes_[*place].removed = line_count(entry);
    }
    if (edit.value) {
      changes_[place.value_or(place_for_new())].added.push_back(
          fmt::format("{}={}{}", edit.key, properties_value(*edit.value), carriage_return_));
    }
  }

  [[nodiscard]] std::string hunks() const {
    std::string out;
    std::ptrdiff_t shift = 0;
    for (auto each = changes_.begin(); each != changes_.end();) {
      const auto start = each->first;
      auto end = start;
      Strings added;
      for (; each != changes_.end() && each->first == end; ++each) {
        end += each->second.removed;
        added.insert(added.end(), each->second.added.begin(), each->second.added.end());
      }
      // An empty range is named by the line before it.
      out += fmt::format("@@ -{},{} +{},{} @@\n", start + (end > start ? 1 : 0), end - start,
                         static_cast<std::ptrdiff_t>(start) + shift + (added.empty() ? 0 : 1),
                         added.size());
      for (auto line = start; line < end; ++line) out += fmt::format("-{}\n", lines_[line]);
      if (end > start && end == lines_.size() && last_is_unended_)
        out += "\\ No newline at end of file\n";
      for (const auto& line : added) out += fmt::format("+{}\n", line);
      shift += std::ssize(added) - static_cast<std::ptrdiff_t>(end - start);
    }
    return out;
  }

 private:
  struct Change {
    std::size_t removed = 0;
    Strings added;
  };

  [[nodiscard]] static std::size_t first_line(const Property& entry) {
    return static_cast<std::size_t>(entry.line) - 1;
  }

  [[nodiscard]] bool is_continued(std::size_t index) const {
    auto line = lines_[index];
    if (line.ends_with('\r')) line.remove_suffix(1);
    return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
  }

  [[nodiscard]] std::size_t line_count(const Property& entry) const {
    auto last = first_line(entry);
    while (last + 1 < lines_.size() && is_continued(last)) ++last;
    return last + 1 - first_line(entry);
  }

  [[nodiscard]] std::size_t place_for_new() const {
    for (const auto key : anchors) {
      const auto entry = std::ranges::find(entries_, key, &Property::key);
      if (entry == entries_.end()) continue;
      // A last line may lack its line break, or end in a backslash.
      const auto after = first_line(*entry) + line_count(*entry);
      return after == lines_.size() ? first_line(*entry) : after;
    }
    return entries_.empty() ? 0 : first_line(entries_.front());
  }

  std::vector<Property> entries_;
  std::vector<std::string_view> lines_;
  bool last_is_unended_;
  std::string_view carriage_return_;
  /// By the index of the first line that each concerns.
  std::map<std::size_t, Change> changes_;
};

}  // namespace

std::string config_patch(std::string_view path, std::string_view text,
                         std::span<const ConfigEdit> edits) {
  Patch patch(text);
  for (const auto& edit : edits) patch.apply(edit);
  const auto hunks = patch.hunks();
  return hunks.empty() ? "" : fmt::format("--- {0}\t\n+++ {0}\t\n{1}", printable(path), hunks);
}

}  // namespace preflight
