// Runs `kafka-storage info`, which loads a config as the server does, and writes nothing.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "commands.hpp"
#include "java.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_answer.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/config/plug_ins.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {
namespace {

/// A JVM takes seconds where a filesystem takes milliseconds.
constexpr int patience_factor = 6;

struct Call {
  Strings words;
  Strings environment;
  std::string working_dir;
  std::string input;
};

/// The service's plug-ins count, but not the jars of the release that it has now.
std::string class_path(const std::string& jar_dir, const Settings& environment,
                       const Facts& facts) {
  Strings entries{path_join(jar_dir, "*")};
  const auto inherited = setting(environment, "CLASSPATH");
  for (const auto entry : split(inherited, ':')) {
    const bool is_installed = !facts.service.jar_dir.empty() &&
                              parent_path(absolute_path(entry, "/")) == facts.service.jar_dir;
    if (!entry.empty() && !is_installed) entries.emplace_back(entry);
  }
  return join(entries, ":");
}

/// Up to the main class.
Call call_for(const std::string& jar_dir, const Settings& environment, const Facts& facts) {
  Call call{
      .words = {facts.service.java->path, "-XX:-UsePerfData", "-XX:+DisableAttachMechanism",
                "-XX:+SuppressFatalErrorMessage", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
                "-Xmx256m", "-cp", class_path(jar_dir, environment, facts)},
      .working_dir = facts.config.working_dir};
  for (const auto& [name, value] : environment) {
    // These can load an agent, which may open a port or a file.
    if (!has(name_list("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"), name))
      call.environment.push_back(fmt::format("{}={}", name, value));
  }
  return call;
}

/// Runs in a worker. The config and the output are files in memory, so no secret meets a disk.
std::string output_of(Call call, const Strings& arguments) {
  call.words.insert(call.words.end(), arguments.begin(), arguments.end());
  const Descriptor input(::memfd_create("config", MFD_CLOEXEC));
  const Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  const pid_t child = output && write_all(input.get(), call.input) == 0 ? ::fork() : -1;
  if (child < 0) throw std::runtime_error("Java cannot be started: " + error_text(errno));
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(input.get(), STDIN_FILENO);
    for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(output.get(), standard);
    // Providers may name files relative to it, but the caller's own may be closed to this user.
    if (::chdir(call.working_dir.c_str()) != 0) std::ignore = ::chdir("/");
    ::execve(call.words.front().c_str(), pointers_to(call.words).data(),
             pointers_to(call.environment).data());
    ::_exit(write_all(STDERR_FILENO, "it cannot be run: " + error_text(errno)));
  }
  ::waitpid(child, nullptr, 0);
  std::string text(small_file_limit, '\0');
  text.resize(std::max<ssize_t>(::pread(output.get(), text.data(), text.size(), 0), 0));
  return text;
}

/// The config class loads only some plug-ins. --dry-run loads a class, and runs none of its code.
template <class Run>
std::string missing_plug_in(const Settings& effective, Run run) {
  for (const auto& [key, value] : effective) {
    if (!names_needed_classes(key, effective) || contains(value, "${")) continue;
    for (const auto& name : list_items(value)) {
      const bool is_an_option = name.starts_with('-') || name.starts_with('@');
      if (is_an_option ||
          contains(run({"--dry-run", name}, ""), "Could not find or load main class"))
        return fmt::format("a class in {} is not among its jars, or in the service's CLASSPATH",
                           key);
    }
  }
  return {};
}

std::string obstacle(const Installation& jars, KafkaVersion judged, const Service& service,
                     const ServiceFacts& facts) {
  const auto found =
      jars.versions.size() == 1 ? KafkaVersion::parse(jars.versions.front()) : std::nullopt;
  if (!found || (judged != *found && judged != found->line()))
    return fmt::format("the jars of Kafka {} were not found", judged.text());
  if (!facts.java) return "no Java was found in JAVA_HOME or PATH";
  if (!facts.can_become_user)
    return fmt::format("only root and {} can run Java as the service's user", facts.user.name);
  // Anyone can start a process that names any Java and any jars.
  if (service.source == Source::process && service.user && service.user->uid != facts.user.uid)
    return fmt::format("{} belongs to another user than {}", service.origin, facts.user.name);
  return {};
}

}  // namespace

KafkaAnswer ask_kafka(const NodeQuery& query, const Service& service, const Settings& effective,
                      const Facts& facts, Heartbeat& heartbeat) {
  const auto judged = query.target.value_or(version_of(facts.service));
  const auto jars = query.target_jars.jar_dir.empty()
                        ? Installation{facts.service.jar_dir, facts.service.jar_versions}
                        : query.target_jars;
  KafkaAnswer answer{.release = judged.text(),
                     .problem = obstacle(jars, judged, service, facts.service)};
  if (!answer.problem.empty()) return answer;
  auto environment = service.environment;
  environment.insert(query.environment.begin(), query.environment.end());
  const auto run = [&](const Strings& arguments, std::string input) {
    auto call = call_for(jars.jar_dir, environment, facts);
    call.input = std::move(input);
    const Job job{facts.service.user,
                  [&](Heartbeat& /*heartbeat*/) { return output_of(call, arguments); }};
    const Patience patience{query.patience.timeout * patience_factor, query.scan.deadline};
    return std::string(
        run_jobs({&job, 1}, patience, [&](auto... /*bytes*/) { heartbeat.beat(); }).front().text());
  };
  try {
    answer = parse_kafka_answer(run({"kafka.tools.StorageTool", "info", "--config", "/dev/stdin"},
                                    properties_text(effective)),
                                effective);
    if (answer.problem.empty() && answer.rejection.empty())
      answer.rejection = missing_plug_in(effective, run);
  } catch (const NoResult& error) {
    answer.problem = error.what();
  }
  if (!answer.problem.empty())
    answer.problem = fmt::format("{}: {}", facts.service.java->path, answer.problem);
  answer.release = judged.text();
  return answer;
}

}  // namespace preflight
