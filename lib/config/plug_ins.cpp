#include "preflight/config/plug_ins.hpp"

#include "preflight/config/kafka_settings.hpp"
#include "preflight/releases/settings.hpp"

namespace preflight {

bool names_needed_classes(std::string_view key, const Settings& values) {
  const auto name = setting_behind(key);
  const auto definitions = definitions_of(Scope::broker, name);
  if (definitions.empty() || !definitions.back().is(Setting::names_class)) return false;
  if (name == key) {
    return definitions.back().is(Setting::loads_class) ||
           has(name_list("authorizer.class.name", "metric.reporters", "kafka.metrics.reporters"),
               key);
  }
  const auto start = fmt::format("{}://", split(key, '.').at(2));
  return std::ranges::any_of(
      list_items(lower_case(setting(values, "listeners"))),
      [&](const std::string& listener) { return listener.starts_with(start); });
}

}  // namespace preflight
