// The files and directories that a server's JVM and its start script need.
#include "config_parts.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/config/java_options.hpp"
#include "preflight/config/kafka_settings.hpp"

namespace preflight {
namespace {

constexpr std::size_t most_paths = 100;

class JavaPaths {
 public:
  JavaPaths(const Launch& launch, const JavaCommand& command)
      : launch_(launch), command_(command) {}

  [[nodiscard]] std::vector<NeededPath> take() { return std::move(paths_); }

  void of_options() {
    for (const std::string_view option : command_.options) {
      const auto [name, argument] = cut(option, ':');
      if (name == "-javaagent" || name == "-agentpath") of_agent(name, argument);
      if (name == "-Xlog") of_jvm_log(argument);
      if (option.starts_with('@'))
        add(option.substr(1), "an argument file", PathUse::read_file, Harm::jvm_exits);
    }
    add_option("-Xloggc:", PathUse::rotate_file, Harm::jvm_exits);
    for (const char* name :
         {"-XX:Flags=", "-XX:VMOptionsFile=", "-Dcom.sun.management.config.file="})
      add_option(name, PathUse::read_file, Harm::jvm_exits);
    if (const auto dump = last("-XX:HeapDumpPath=");
        dump && has(command_.options, "-XX:+HeapDumpOnOutOfMemoryError")) {
      const bool names_a_file = contains(file_name(*dump), ".");
      add(*dump, "-XX:HeapDumpPath", names_a_file ? PathUse::write_file : PathUse::write_into,
          Harm::no_heap_dump);
    }
    for (const char* name : {"-Dlog4j.configuration=", "-Dlog4j2.configurationFile="}) {
      const auto place = last(name).value_or("");
      if (place.starts_with("file:") || (place.starts_with('/') && contains(name, "log4j2")))
        add_option(name, PathUse::read_file, Harm::no_server_log);
    }
  }

  void of_login_file() {
    const bool replaces = last("-Djava.security.auth.login.config==").has_value();
    add_option(
        replaces ? "-Djava.security.auth.login.config==" : "-Djava.security.auth.login.config=",
        PathUse::read_file, Harm::server_exits);
  }

  /// The scripts turn authentication off unless they are given options of one's own.
  void of_jmx() {
    const auto option = [](const char* name) {
      return fmt::format("-Dcom.sun.management.jmxremote.{}=", name);
    };
    const bool of_zookeeper_script = file_name(launch_.script).starts_with("zkServer");
    const bool has_port =
        last(option("port")) || !variable(of_zookeeper_script ? "JMXPORT" : "JMX_PORT").empty();
    const bool script_turns_off =
        of_zookeeper_script ? variable("JMXAUTH") != "true" && !variable("JMXPORT").empty()
                            : !launch_.script.empty() && variable("KAFKA_JMX_OPTS").empty() &&
                                  !last(option("authenticate"));
    if (!has_port || script_turns_off || last(option("authenticate")) == "false") return;
    add_option(option("access.file"), PathUse::read_file, Harm::jvm_exits);
    if (!last(option("login.config")))
      add_option(option("password.file"), PathUse::read_private_file, Harm::jvm_exits);
  }

  /// lz4 falls back to Java, and gzip needs nothing.
  void of_native_libraries() {
    const bool zstd_is_installed = last("-DZstdNativePath=").has_value();
    const bool snappy_has_its_own = add_folder_of_snappy(Harm::compression_fails);
    const bool zstd_has_its_own =
        zstd_is_installed ||
        add_option("-DZstdTempFolder=", PathUse::unpack_into, Harm::compression_fails);
    if (!snappy_has_its_own || !zstd_has_its_own) add_temporary_folder(Harm::compression_fails);
  }

  /// The probe drops it again where the server has no snappy snapshots.
  void of_zookeepers_snappy() {
    if (!add_folder_of_snappy(Harm::server_exits)) add_temporary_folder(Harm::server_exits);
  }

  void of_java_home(const ScriptReader& read) {
    if (const auto home = variable("JAVA_HOME");
        !home.empty() && !contains(scripts(read), "JAVA_HOME="))
      add(path_join(home, "bin/java"), "JAVA_HOME", PathUse::run_file, Harm::jvm_exits);
  }

  void of_kafka_script(const ScriptReader& read) {
    of_java_home(read);
    const auto folder = log_folder(read);
    if (folder.empty()) return;
    const bool is_kafka = launch_.program == Launch::Program::kafka;
    const std::string name = is_kafka ? "kafkaServer" : "zookeeper";
    const auto script = read(launch_.script).value_or("");
    const bool overrides = command_.environment.contains("EXTRA_ARGS");
    const auto arguments = overrides ? variable("EXTRA_ARGS") : script;
    const bool logs_gc =
        (contains(arguments, "-loggc") || (!overrides && !contains(script, "EXTRA_ARGS"))) &&
        !contains(script, "KAFKA_GC_LOG_OPTS") && variable("KAFKA_GC_LOG_OPTS").empty();
    if (logs_gc)
      add(path_join(folder, name + "-gc.log"), "the GC log in LOG_DIR", PathUse::rotate_file,
          Harm::jvm_exits, true);
    if (launch_.daemonizes)
      add(path_join(folder, name + ".out"), "-daemon, with LOG_DIR", PathUse::write_file,
          Harm::jvm_exits, true);
    if (!variable("LOG_DIR").empty() || variable("KAFKA_LOG4J_OPTS").empty())
      add(folder, "LOG_DIR", PathUse::write_into, Harm::no_server_log, true);
  }

  /// A process shows only the options that kafka-run-class.sh gave it, after making LOG_DIR.
  void of_the_script_that_ran() {
    const auto folder = last("-Dkafka.logs.dir=").value_or("");
    if (folder.empty()) return;
    for (auto& each : paths_)
      each.makes_folder |= writes(each.use) && parent_path(each.path) == folder;
    if (!variable("LOG_DIR").empty() || variable("KAFKA_LOG4J_OPTS").empty())
      add(folder, "LOG_DIR", PathUse::write_into, Harm::no_server_log, true);
  }

  void of_zookeeper_script() {
    if (const auto folder = variable("ZOO_LOG_DIR"); !folder.empty() && launch_.daemonizes)
      add(folder, "ZOO_LOG_DIR", PathUse::write_into, Harm::jvm_exits, true);
  }

 private:
  [[nodiscard]] std::string variable(const char* name) const {
    return setting(command_.environment, name);
  }

  /// What follows the prefix in the last option that has it.
  [[nodiscard]] std::optional<std::string> last(std::string_view prefix) const {
    std::optional<std::string> found;
    for (const auto& option : command_.options) {
      if (option.starts_with(prefix)) found = option.substr(prefix.size());
    }
    return found;
  }

  void add(std::string_view path, std::string_view named_by, PathUse use, Harm harm,
           bool makes_folder = false) {
    if (path.empty() || paths_.size() >= most_paths) return;
    path.remove_prefix(path.starts_with("file:") ? 5 : 0);
    if (contains(path, "://")) return;
    // A shell has yet to expand it.
    paths_.push_back({contains(path, "$") ? "" : harmless_path(path), std::string(named_by), use,
                      harm, makes_folder});
  }

  /// Returns whether the option is given.
  bool add_option(std::string_view prefix, PathUse use, Harm harm, bool makes_folder = false) {
    const auto path = last(prefix);
    if (path)
      add(*path, prefix.substr(0, prefix.find_last_not_of("=:") + 1), use, harm, makes_folder);
    return path.has_value();
  }

  /// Returns whether snappy does without java.io.tmpdir.
  bool add_folder_of_snappy(Harm harm) {
    return last("-Dorg.xerial.snappy.use.systemlib=") == "true" ||
           last("-Dorg.xerial.snappy.lib.path=") ||
           add_option("-Dorg.xerial.snappy.tempdir=", PathUse::unpack_into, harm, true);
  }

  void add_temporary_folder(Harm harm) {
    add(last("-Djava.io.tmpdir=").value_or("/tmp"), "-Djava.io.tmpdir", PathUse::unpack_into, harm);
  }

  void of_agent(std::string_view name, std::string_view argument) {
    const auto [jar, options] = cut(argument, '=');
    add(jar, name, PathUse::read_file, Harm::jvm_exits);
    // The Prometheus JMX exporter takes [host:]port:FILE.
    if (contains(file_name(jar), "jmx_prometheus_javaagent") && contains(options, ":"))
      add(options.substr(options.rfind(':') + 1), "the JMX exporter's -javaagent",
          PathUse::read_file, Harm::jvm_exits);
  }

  /// -Xlog:WHAT:OUTPUT:DECORATORS:OPTIONS
  void of_jvm_log(std::string_view argument) {
    auto output = cut(argument, ':').second;
    output.remove_prefix(output.starts_with("file=") ? 5 : 0);
    output = output.starts_with('"') ? cut(output.substr(1), '"').first : cut(output, ':').first;
    if (output == "stdout" || output == "stderr" || output.starts_with('#')) return;
    add(output, "-Xlog",
        contains(argument, "filecount=0") ? PathUse::write_file : PathUse::rotate_file,
        Harm::jvm_exits);
  }

  [[nodiscard]] std::string scripts(const ScriptReader& read) const {
    const auto runner =
        path_join(parent_path(launch_.script),
                  launch_.script.ends_with(".sh") ? "kafka-run-class.sh" : "kafka-run-class");
    return read(runner).value_or("") + read(launch_.script).value_or("");
  }

  /// "" where a site has edited the scripts to choose it.
  [[nodiscard]] std::string log_folder(const ScriptReader& read) const {
    const std::string_view as_shipped = R"(LOG_DIR="$base_dir/logs")";
    const auto text = scripts(read);
    const auto edits = replace_all(replace_all(text, as_shipped, ""), "LOG_DIR=$(cygpath ", "");
    if (contains(edits, "LOG_DIR=")) return {};
    if (auto folder = variable("LOG_DIR"); !folder.empty()) return folder;
    return contains(text, as_shipped) ? path_join(parent_path(launch_.script), "../logs") : "";
  }

  const Launch& launch_;
  const JavaCommand& command_;
  std::vector<NeededPath> paths_;
};

}  // namespace

std::vector<NeededPath> paths_of_java(const Launch& launch, const JavaCommand& command,
                                      bool reads_login_file, const ScriptReader& read) {
  JavaPaths paths(launch, command);
  paths.of_options();
  paths.of_jmx();
  if (reads_login_file) paths.of_login_file();
  if (launch.program == Launch::Program::kafka) paths.of_native_libraries();
  if (launch.program == Launch::Program::zookeeper) paths.of_zookeepers_snappy();
  if (contains(file_name(launch.script), "-server-start")) paths.of_kafka_script(read);
  if (file_name(launch.script).starts_with("zkServer")) paths.of_zookeeper_script();
  if (launch.script.empty()) paths.of_the_script_that_ran();
  return paths.take();
}

}  // namespace preflight
