#include "preflight/config/java_options.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {
namespace {

constexpr auto size_properties = name_list("jute.maxbuffer", "zookeeper.jute.maxbuffer.extrasize");
constexpr std::string_view autocreate = "zookeeper.datadir.autocreate";
constexpr auto other_properties = name_list(
    "fsync.warningthresholdms", "zookeeper.4lw.commands.whitelist", "zookeeper.digest.enabled",
    "zookeeper.forceSync", "zookeeper.fsync.warningthresholdms", "zookeeper.multiAddress.enabled",
    "zookeeper.preAllocSize", "zookeeper.serializeLastProcessedZxid.enabled",
    "zookeeper.snapshot.trust.empty");

// In the order of the java command line, where the last one wins.
constexpr auto kafka_variables =
    name_list("KAFKA_HEAP_OPTS", "KAFKA_JVM_PERFORMANCE_OPTS", "KAFKA_GC_LOG_OPTS",
              "KAFKA_JMX_OPTS", "KAFKA_LOG4J_OPTS", "KAFKA_OPTS");
constexpr auto zookeeper_variables = name_list("SERVER_JVMFLAGS", "JVMFLAGS");
constexpr auto zookeeper_env_files = name_list("zookeeper-env.sh", "java.env");

constexpr std::size_t longest_variable = 64 << 10;
constexpr std::string_view name_letters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

std::vector<std::string_view> statements(std::string_view script) {
  std::vector<std::string_view> found;
  for (const auto line : split(script, '\n')) {
    if (!trim(line).empty() && !trim(line).starts_with('#')) found.push_back(trim(line));
  }
  return found;
}

/// Sites do edit the start scripts. As they are shipped, none of their lines is like this.
bool may_add_a_property(std::string_view line) {
  const auto is_named = [&](std::string_view name) { return contains(line, name); };
  if (line.starts_with(". ") || line.starts_with("source "))
    return !is_named("zkEnv.sh") && std::ranges::none_of(zookeeper_env_files, is_named);
  return std::ranges::any_of(size_properties, is_named) ||
         std::ranges::any_of(other_properties, is_named);
}

bool is_as_shipped(const std::optional<std::string>& script) {
  return script && std::ranges::none_of(statements(*script), may_add_a_property);
}

/// Nothing for anything but $NAME and ${NAME}.
std::optional<std::string> expand(std::string_view text, const Settings& environment) {
  std::string result;
  while (contains(text, "$") && result.size() <= longest_variable) {
    auto [before, rest] = cut(text, '$');
    const bool braced = rest.starts_with('{');
    rest.remove_prefix(braced ? 1 : 0);
    const auto name = rest.substr(0, rest.find_first_not_of(name_letters));
    text = rest.substr(name.size());
    if (name.empty() || (braced && !text.starts_with('}'))) return std::nullopt;
    text.remove_prefix(braced ? 1 : 0);
    result.append(before).append(setting(environment, std::string(name)));
  }
  result += text;
  return result.size() <= longest_variable ? std::optional(result) : std::nullopt;
}

/// Returns false unless the script holds plain assignments alone.
bool apply_assignments(std::string_view script, Settings& environment) {
  constexpr std::size_t most_statements = 200;
  const auto joined = replace_all(script, "\\\n", "");
  const auto lines = statements(joined);
  if (lines.size() > most_statements) return false;
  for (const auto line : lines) {
    auto parts = split_command(line);
    if (contains(line, "`") || (contains(line, "'") && contains(line, "$"))) return false;
    if (!parts.empty() && parts.front() == "export") parts.erase(parts.begin());
    for (const auto& part : parts) {
      if (part.starts_with('#')) break;
      if (!contains(part, "=") && environment.contains(part)) continue;
      const auto [name, written] = cut(part, '=');
      const auto value = expand(written, environment);
      if (!value || !contains(part, "=") ||
          name.find_first_not_of(name_letters) != std::string::npos)
        return false;
      environment[std::string(name)] = *value;
    }
  }
  return true;
}

/// A script does not quote these variables, so quotes in them are not special.
void append_words(std::string_view text, Strings& options) {
  for (const auto word : words(text)) options.emplace_back(word);
}

std::optional<Strings> options_of_kafka_script(const std::string& script,
                                               const Settings& environment,
                                               const ScriptReader& read) {
  for (const char* name : {"kafka-run-class.sh", "kafka-run-class"}) {
    if (!is_as_shipped(read(path_join(parent_path(script), name)))) return std::nullopt;
  }
  Strings options;
  for (const auto name : kafka_variables)
    append_words(setting(environment, std::string(name)), options);
  if (!file_name(script).starts_with("kafka-run-class"))
    append_words(setting(environment, "EXTRA_ARGS"), options);
  return options;
}

std::optional<Strings> options_of_zookeeper_script(const std::string& script,
                                                   std::string config_folder, Settings& environment,
                                                   const ScriptReader& read) {
  const auto home = parent_path(parent_path(script));
  if (!is_as_shipped(read(path_join(parent_path(script), "zkEnv.sh"))) ||
      !is_as_shipped(read(path_join(home, "libexec/zkEnv.sh"))))
    return std::nullopt;
  if (config_folder.empty()) config_folder = setting(environment, "ZOOCFGDIR");
  const auto folders = config_folder.empty()
                           ? Strings{path_join(home, "etc/zookeeper"), path_join(home, "conf")}
                           : Strings{config_folder};
  for (const auto& folder : folders) {
    for (const auto name : zookeeper_env_files) {
      const auto text = read(path_join(folder, name));
      if (!text || !apply_assignments(*text, environment)) return std::nullopt;
    }
  }
  Strings options;
  if (!setting(environment, "ZOO_DATADIR_AUTOCREATE_DISABLE").empty())
    options.push_back(fmt::format("-D{}=false", autocreate));
  for (const auto name : zookeeper_variables)
    append_words(setting(environment, std::string(name)), options);
  return options;
}

std::optional<Strings> options_of_script(const Launch& launch, Settings& environment,
                                         const ScriptReader& read) {
  if (launch.script.empty()) return Strings();
  if (!is_as_shipped(read(launch.script))) return std::nullopt;
  return file_name(launch.script).starts_with("zkServer")
             ? options_of_zookeeper_script(launch.script, launch.config_folder, environment, read)
             : options_of_kafka_script(launch.script, environment, read);
}

bool brings_unseen_options(std::string_view option) {
  return option.starts_with('@') || option.starts_with('$') ||
         option.starts_with("-XX:VMOptionsFile=");
}

/// A lost space can run the next option, and its secret, into a value.
std::string public_value(std::string_view name, std::string_view value) {
  constexpr std::size_t longest = 128;
  if (const auto size = decode_java_int(value); size && has(size_properties, name))
    return std::to_string(*size);
  const bool is_plain =
      value.size() <= longest && std::ranges::all_of(value, [](char letter) {
        return contains(name_letters, {&letter, 1}) || contains("*, ", {&letter, 1});
      });
  return std::string(is_plain ? value : hidden_mark);
}

}  // namespace

std::optional<JavaCommand> java_command_of(const Invocation& invocation, const ScriptReader& read) {
  const auto& launch = invocation.launch;
  if (!invocation.environment || launch.drops_environment) return std::nullopt;
  JavaCommand command{.environment = *invocation.environment};
  auto& environment = command.environment;
  for (const auto& [name, written] : launch.assignments) {
    const auto value = expand(written, environment);
    if (!value) return std::nullopt;
    environment[name] = *value;
  }
  const auto of_script = options_of_script(launch, environment, [&](const std::string& path) {
    return read(absolute_path(path, invocation.working_dir));
  });
  if (!of_script) return std::nullopt;
  const auto of_jvm = [&](const char* name) { return split_command(setting(environment, name)); };
  for (const auto& options : {of_jvm("JAVA_TOOL_OPTIONS"), of_jvm("JDK_JAVA_OPTIONS"), *of_script,
                              launch.java_options, of_jvm("_JAVA_OPTIONS")})
    command.options.insert(command.options.end(), options.begin(), options.end());
  return command;
}

std::optional<Settings> java_properties_of(const Invocation& invocation, const ScriptReader& read) {
  const auto command = java_command_of(invocation, read);
  if (!command) return std::nullopt;
  Settings properties;
  for (const std::string_view option : command->options) {
    if (brings_unseen_options(option)) return std::nullopt;
    if (!option.starts_with("-D")) continue;
    const auto [name, value] = cut(option.substr(2), '=');
    if (!has(size_properties, name) && !has(other_properties, name) && name != autocreate) continue;
    if (contains(value, "$")) return std::nullopt;
    properties[std::string(name)] = public_value(name, value);
  }
  return properties;
}

std::optional<std::int32_t> decode_java_int(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int base = text.starts_with('0') ? 8 : 10;
  for (const std::string_view prefix : {"0x", "0X", "#"}) {
    if (base == 16 || !text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    base = 16;
  }
  const auto size =
      text.starts_with('-') || text.starts_with('+') ? std::nullopt : parse_integer(text, base);
  if (!size || *size > std::int64_t{INT32_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<std::int32_t>(negative ? -*size : *size);
}

}  // namespace preflight
