#include "preflight/config/host_list.hpp"

#include <cctype>

#include "preflight/base/error.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/launch.hpp"

namespace preflight {
namespace {

bool is_made_of(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           marks.find(letter) != std::string_view::npos;
  });
}

/// Empty for a good one. It never quotes the entry, which may be a line of some other file.
std::string_view fault_of(const Host& host) {
  constexpr std::size_t longest_name = 255;
  constexpr std::size_t longest_path = 4096;
  if (host.name.empty()) return "the host's name is empty";
  if (host.name.size() > longest_name || host.config.size() > longest_path)
    return "the host's name or its config's path is too long";
  if (std::string_view("-.@").find(host.name.front()) != std::string_view::npos)
    return "a host's name must start with a letter or a digit";
  // An IPv6 address has at least two colons.
  if (std::ranges::count(host.name, ':') == 1)
    return "only the config's absolute path may follow the colon; a port belongs in --via";
  if (!is_made_of(host.name, "._-@:%"))
    return "a host's name may have only letters, digits and . _ - @ : %";
  if (!is_made_of(host.config, "/._-@:%+=,"))
    return "the config's path may have only letters, digits and / . _ - @ : % + = , since a shell on that host may read it";
  return {};
}

}  // namespace

Host parse_host(std::string_view entry, std::string_view origin) {
  const auto colon = entry.find(":/");
  Host host{std::string(entry.substr(0, colon)),
            colon == std::string_view::npos ? "" : std::string(entry.substr(colon + 1))};
  if (const auto fault = fault_of(host); !fault.empty())
    throw UsageError(fmt::format("{}: {}", origin, fault));
  return host;
}

std::vector<Host> parse_host_list(std::string_view text, std::string_view path) {
  std::vector<Host> hosts;
  std::size_t number = 0;
  for (const auto line : split(without_byte_order_mark(text), '\n')) {
    ++number;
    if (const auto entry = trim(cut(line, '#').first); !entry.empty())
      hosts.push_back(parse_host(entry, fmt::format("{}:{}", path, number)));
    if (hosts.size() > most_hosts)
      throw UsageError(fmt::format("{}: it lists more than {} hosts", path, most_hosts));
  }
  if (hosts.empty()) throw UsageError(fmt::format("{}: it lists no host", path));
  return hosts;
}

Strings inspect_command(std::string_view via, const Host& host) {
  if (!contains(via, "{}")) {
    throw UsageError(
        fmt::format("--via needs {{}} where the host's name goes, as in \"{}\"", default_via));
  }
  Strings command;
  for (const auto& word : split_command(via)) command.push_back(replace_all(word, "{}", host.name));
  command.insert(command.end(), {"inspect", "-o", "json"});
  if (!host.config.empty()) command.insert(command.end(), {"-c", host.config});
  return command;
}

}  // namespace preflight
