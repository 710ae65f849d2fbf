#include "release_options.hpp"

#include "option_values.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {
namespace {

Installation installation_in(const std::string& folder, const Patience& patience) {
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) {
    const auto found = installation_at(absolute_path(folder, current_directory()));
    if (found.versions.empty()) {
      throw UsageError(fmt::format(
          "--to is \"{}\", but must be X.Y, X.Y.Z, or a directory with Kafka's jars in it, in libs or in share/java/kafka",
          folder));
    }
    if (found.versions.size() > 1)
      throw UsageError(fmt::format("{}: the jars are of several releases ({})", found.jar_dir,
                                   join(found.versions)));
    return fmt::format("{} {}", found.versions.front(), found.jar_dir);
  }};
  const auto text = run_job(folder, job, patience);
  const auto [version, jar_dir] = cut(text, ' ');
  return {std::string(jar_dir), {std::string(version)}};
}

}  // namespace

Installation read_release_options(const Arguments& arguments, Request& request) {
  if (const auto version = arguments.value("release-version")) {
    if (!request.operation.finalizes)
      throw UsageError("only the finalize gate takes --release-version");
    request.operation = operations::finalize_features;
    request.feature_change.release_version = version;
  }
  if (!request.operation.changes_release) {
    if (has(arguments.given, "to")) throw UsageError("of the gates, only upgrade takes --to");
    return {};
  }
  const auto to = arguments.value("to").value_or("");
  if (to.empty())
    throw UsageError("upgrade needs --to, with a release such as 4.1 or the directory of one");
  request.target = KafkaVersion::parse(to);
  if (request.target) return {};
  auto jars = installation_in(to, patience_of(arguments));
  request.target = KafkaVersion::parse(jars.versions.front());
  return jars;
}

}  // namespace preflight
