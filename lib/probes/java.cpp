#include "java.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/io_error.hpp"

namespace preflight {
namespace {

constexpr std::string_view systemds_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin";

std::string java_in(const Settings& environment, const std::string& sysroot) {
  if (const auto home = setting(environment, "JAVA_HOME"); !home.empty())
    return sysroot + path_join(home, "bin/java");
  const auto path = setting(environment, "PATH");
  for (const auto folder : split(path.empty() ? systemds_path : path, ':')) {
    auto java = sysroot + path_join(folder, "java");
    if (folder.starts_with('/') && status_of(java).is_regular()) return java;
  }
  return {};
}

/// Java 8 calls itself 1.8, and keeps its launcher one level deeper, in jre/bin.
Stated version_of_java(const std::string& java) {
  const auto home = parent_path(parent_path(real_path(java)));
  for (const auto& folder : {home, parent_path(home)}) {
    const auto release = read_file(path_join(folder, "release")).text;
    for (const auto line : split(release, '\n')) {
      if (!line.starts_with("JAVA_VERSION=\"")) continue;
      auto number = cut(line, '"').second;
      if (number.starts_with("1.")) number.remove_prefix(2);
      return Stated::if_positive(
          parse_java_int(number.substr(0, number.find_first_not_of("0123456789"))));
    }
  }
  return {};
}

}  // namespace

std::optional<JavaFacts> find_java(const NodeQuery& query, const Service& service) {
  const bool is_managed =
      !query.launch && (service.source == Source::process || service.source == Source::unit);
  JavaFacts java{.is_the_services = is_managed || query.shares_callers_limits};
  if (!java.is_the_services && !query.target && !query.ask_kafka && !query.scan.for_peers)
    return std::nullopt;
  // A Java that cannot be read is only not known; it says nothing of the node's storage.
  IoFaults ignored;
  attempt(ignored, [&] {
    java.path = service.launch.java.empty()
                    ? java_in(is_managed ? service.environment : query.environment, query.sysroot)
                    : query.sysroot + service.launch.java;
    if (!java.path.empty()) java.version = version_of_java(java.path);
  });
  return java.path.empty() ? std::nullopt : std::optional(java);
}

}  // namespace preflight
