// Mirrors argparse4j, which takes --name V, --name=V, any prefix of the name, -xV, -x V, -x=V and
// -gs.
#include "tool_flags.hpp"

#include <array>

namespace preflight {
namespace {

using Words = std::span<const std::string>;

struct Flag {
  std::string_view name;
  char letter = 0;
  bool takes_value = true;
};

constexpr auto format_flags = std::to_array<Flag>({{"config", 'c'},
                                                   {"cluster-id", 't'},
                                                   {"ignore-formatted", 'g', false},
                                                   {"release-version", 'r'},
                                                   {"add-scram", 'S'},
                                                   {"feature", 'f'},
                                                   {"standalone", 's', false},
                                                   {"no-initial-controllers", 'N', false},
                                                   {"initial-controllers", 'I'},
                                                   {"help", 'h', false}});

constexpr auto feature_flags = std::to_array<Flag>(
    {{"metadata"}, {"release-version"}, {"feature"}, {"unsafe", 0, false}, {"dry-run", 0, false}});

class FlagReader {
 public:
  FlagReader(std::span<const Flag> flags, Words words) : flags_(flags), rest_(words) {}

  /// By long name. The values of --feature are joined with commas.
  Settings read() && {
    while (!rest_.empty()) {
      const auto word = take();
      // The word is not quoted, since it may be half of a password.
      word.starts_with('-') ? read_flags(word)
                            : note_fault("it has a word that belongs to no flag");
    }
    return std::move(found_);
  }

 private:
  std::string_view take() {
    const std::string_view word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void note_fault(std::string fault) { found_.emplace(flags_fault, std::move(fault)); }

  [[nodiscard]] const Flag* flag_called(std::string_view name, bool is_long) const {
    const auto fits = [&](const Flag& flag) {
      return is_long ? flag.name.starts_with(name) : flag.letter == name.front();
    };
    return std::ranges::count_if(flags_, fits) == 1 ? &*std::ranges::find_if(flags_, fits)
                                                    : nullptr;
  }

  void read_value(const Flag& flag, std::string_view attached) {
    const bool is_missing =
        attached.empty() &&
        (rest_.empty() || (rest_.front().starts_with('-') && !parse_integer(rest_.front())));
    if (is_missing) {
      return note_fault(
          fmt::format("--{0} has no value; one that starts with a dash must be written --{0}=VALUE",
                      flag.name));
    }
    const auto value =
        attached.empty() ? take() : attached.substr(attached.starts_with('=') ? 1 : 0);
    auto& kept = found_[std::string(flag.name)];
    kept = flag.name == "feature" && !kept.empty() ? fmt::format("{},{}", kept, value)
                                                   : std::string(value);
  }

  void read_flags(std::string_view word) {
    const bool is_long = word.starts_with("--");
    word.remove_prefix(is_long ? 2 : 1);
    while (!word.empty()) {
      const auto name = is_long ? cut(word, '=').first : word.substr(0, 1);
      const auto* flag = flag_called(name, is_long);
      if (flag == nullptr)
        return note_fault(fmt::format("there is no flag {}{}", is_long ? "--" : "-", name));
      word.remove_prefix(name.size());
      if (flag->takes_value) return read_value(*flag, word);
      found_[std::string(flag->name)];
      if (is_long) return;
    }
  }

  std::span<const Flag> flags_;
  Words rest_;
  Settings found_;
};

std::optional<std::string> take_flag(Settings& flags, const std::string& name) {
  auto flag = flags.extract(name);
  return flag ? std::optional(std::move(flag.mapped())) : std::nullopt;
}

}  // namespace

void read_storage_tool(Words words, Launch& launch) {
  if (words.empty() || words.front() != "format") return;
  launch.program = Launch::Program::storage_format;
  auto& flags = launch.format_flags = FlagReader(format_flags, words.subspan(1)).read();
  if (flags.contains("add-scram")) flags["add-scram"].clear();  // It holds a password.
  launch.config = take_flag(flags, "config").value_or("");
  launch.cluster_id = take_flag(flags, "cluster-id");
}

void read_feature_tool(Words words, Launch& launch) {
  const auto verb = std::ranges::find_first_of(words, name_list("upgrade", "downgrade", "disable"));
  if (verb == words.end()) return;
  launch.program = Launch::Program::features;
  auto flags = FlagReader(feature_flags, {std::next(verb), words.end()}).read();
  launch.feature_change = {.lowers = *verb != "upgrade",
                           .release_version = take_flag(flags, "release-version"),
                           .metadata = take_flag(flags, "metadata"),
                           .features = list_items(take_flag(flags, "feature").value_or("")),
                           .is_wrapped = true,
                           .fault = take_flag(flags, flags_fault).value_or("")};
  if (*verb != "disable") return;
  for (auto& feature : launch.feature_change.features) feature += "=0";
}

}  // namespace preflight
