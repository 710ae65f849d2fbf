#include "preflight/config/launch.hpp"

#include <span>

#include "preflight/base/paths.hpp"
#include "tool_flags.hpp"

namespace preflight {
namespace {

using Words = std::span<const std::string>;
using Program = Launch::Program;

std::string take(Words& words) {
  if (words.empty()) return {};
  auto word = words.front();
  words = words.subspan(1);
  return word;
}

void read_server(Words words, Program program, Launch& launch) {
  launch.program = program;
  while (!words.empty()) {
    const auto word = take(words);
    if (word == "-daemon") {
      launch.daemonizes = true;
    } else if (word == "--override") {
      launch.overrides.push_back(take(words));
    } else if (word.starts_with("--override=")) {
      launch.overrides.emplace_back(cut(word, '=').second);
    } else if (word.starts_with('>') || word.starts_with("2>") || word == "&&" || word == "|" ||
               word == "&") {
      return;
    } else if (!word.starts_with('-') && launch.config.empty()) {
      launch.config = word;
    }
  }
}

void read_zookeeper_script(Words words, Launch& launch) {
  auto& folder = launch.config_folder;
  if (!words.empty() && words.front() == "--config") {
    words = words.subspan(1);
    folder = take(words);
  }
  const auto action = take(words);
  if (!action.starts_with("start")) return;
  launch.daemonizes = action == "start";
  read_server(words, Program::zookeeper, launch);
  if (!folder.empty() && !contains(launch.config, "/")) {
    launch.config = path_join(folder, launch.config.empty() ? "zoo.cfg" : launch.config);
  }
}

/// Consumes the options of sudo or runuser, up to the command.
void read_user_switch(Words& words, Launch& launch) {
  constexpr auto with_value =
      name_list("-g", "-G", "-C", "-D", "-R", "-T", "-w", "--group", "--chdir");
  launch.user = "root";
  while (!words.empty() && words.front().starts_with('-')) {
    const auto word = take(words);
    const bool cluster_ends_in_u = !word.starts_with("--") && word.find('u') == word.size() - 1;
    if (word == "--") return;
    if (word == "--user" || cluster_ends_in_u) {
      launch.user = take(words);
    } else if (word.starts_with("--user=") || word.starts_with("-u")) {
      launch.user = word.starts_with("-u") ? word.substr(2) : cut(word, '=').second;
    } else if (has(with_value, word)) {
      take(words);
    }
  }
}

bool read_program(const std::string& word, Words rest, Launch& launch) {
  auto name = file_name(word);
  if (name.ends_with(".sh")) name.remove_suffix(3);
  if (name == "kafka-server-start" || name == "kafka.Kafka") {
    read_server(rest, Program::kafka, launch);
  } else if (name == "zookeeper-server-start" || name.ends_with(".QuorumPeerMain") ||
             name.ends_with(".ZooKeeperServerMain")) {
    read_server(rest, Program::zookeeper, launch);
  } else if (name == "zkServer") {
    read_zookeeper_script(rest, launch);
  } else if (name == "kafka-storage" || name == "kafka.tools.StorageTool") {
    read_storage_tool(rest, launch);
  } else if (name == "kafka-features" || name.ends_with(".FeatureCommand")) {
    read_feature_tool(rest, launch);
  } else {
    return false;
  }
  if (contains(word, "/")) launch.jar_hints.push_back(word);
  return true;
}

void read_class_path(std::string_view class_path, Launch& launch) {
  constexpr std::size_t most_entries = 8;
  for (const auto entry : split(class_path, ':')) {
    const auto keep = [&](std::string_view name, Strings& list) {
      if ((entry.ends_with('*') || file_name(entry).starts_with(name)) &&
          list.size() < most_entries)
        list.emplace_back(entry);
    };
    keep("kafka", launch.jar_hints);
    keep("zookeeper", launch.zookeeper_jars);
  }
}

void read_java(Words words, Launch& launch) {
  while (!words.empty()) {
    const auto word = take(words);
    if (word == "-cp" || word == "-classpath") {
      read_class_path(take(words), launch);
    } else if (!word.starts_with('-') && read_program(word, words, launch)) {
      return;
    } else {
      launch.java_options.push_back(word);
    }
  }
}

void read_command(Words words, Launch& launch, int depth) {
  constexpr int deepest = 3;
  while (!words.empty() && depth <= deepest) {
    const auto word = take(words);
    const auto name = file_name(word);
    if (name == "sudo" || name == "runuser") {
      launch.drops_environment = launch.drops_environment || name == "sudo";
      read_user_switch(words, launch);
    } else if ((name == "sh" || name == "bash") && words.size() > 1 && words.front() == "-c") {
      launch.through_shell = true;
      read_command(split_command(words[1]), launch, depth + 1);
      return;
    } else if (name == "java" || name == "kafka-run-class.sh" || name == "kafka-run-class") {
      if (name == "java" && word.starts_with('/')) launch.java = word;
      if (name != "java") launch.script = word;
      read_java(words, launch);
      return;
    } else if (contains(word, "=")) {
      launch.assignments[std::string(cut(word, '=').first)] = cut(word, '=').second;
    } else if (!has(name_list("env", "exec", "nohup", "sh", "bash"), name)) {
      launch.script = word;
      read_program(word, words, launch);
      return;
    }
  }
}

}  // namespace

Launch parse_launch(const Strings& command) {
  Launch launch;
  read_command(command, launch, 0);
  return launch;
}

Strings split_command(std::string_view text) {
  Strings found;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && static_cast<unsigned char>(letter) <= ' ') {
      in_word = false;
      continue;
    }
    if (!in_word) found.emplace_back();
    in_word = true;
    if (letter == '\\' && quote != '\'' && at + 1 < text.size()) {
      found.back() += text[++at];
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    } else {
      found.back() += letter;
    }
  }
  return found;
}

}  // namespace preflight
