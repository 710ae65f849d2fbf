#include "commands.hpp"
#include "output.hpp"
#include "pages.hpp"
#include "preflight/model/request.hpp"

namespace preflight {
namespace {

/// Shell code, valid in both shells, that sets `choices` from `first`, `previous`, `current` and
/// `place`.
std::string choose() {
  Strings commands;
  Strings edits;
  Strings gates;
  std::string options;
  for (const auto& command : all_commands()) {
    const auto [first, second] = cut(command.name, ' ');
    if (!has(commands, first)) commands.emplace_back(first);
    if (!second.empty()) edits.emplace_back(second);
    if (command.run == run_gate) gates.emplace_back(command.name);
    auto offered = command.options;
    std::erase_if(offered, [&](std::string_view name) { return has(command.unlisted, name); });
    options += fmt::format("    '{}'*) choices='--{}' ;;\n",
                           second.empty() ? fmt::format("{} ", first) : command.name,
                           join(offered, " --"));
  }
  return fmt::format(R"(  case "$place $previous" in
    1\ *) choices='{}' ;;
    '2 meta') choices='{}' ;;
    '2 cluster') choices='{}' ;;
    *\ --phase) choices='{}' ;;
    *\ --output | *\ -o) choices='{}' ;;
    *\ --to) choices='0 1' ;;
    *\ --waive | '2 explain') choices=$(kafka-preflight explain | cut -d ' ' -f 1 | tr '\n' ' ') ;;
  esac
  [[ -z $choices && $current == -* ]] && case $first in
{}  esac
)",
                     join(commands, " "), join(edits, " "), join(gates, " "),
                     join(names_of(Phase{}), " "), join(names_of(Format{}), " "), options);
}

}  // namespace

Files completions() {
  return {{"share/completion/kafka-preflight.bash", R"sh(# shellcheck shell=bash
_kafka_preflight() {
  local choices='' place=$COMP_CWORD first="${COMP_WORDS[1]} ${COMP_WORDS[2]:-}"
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
)sh" + choose() + R"sh(  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _kafka_preflight kafka-preflight
)sh"},
          {"share/completion/_kafka-preflight", R"sh(#compdef kafka-preflight
() {
  local choices='' place=$((CURRENT - 1)) first="${words[2]} ${words[3]}"
  local current=${words[CURRENT]} previous=${words[CURRENT - 1]}
)sh" + choose() + R"sh(  if [[ -n $choices ]]; then compadd -- ${=choices}; else _files; fi
}
)sh"}};
}

}  // namespace preflight
