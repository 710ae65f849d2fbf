// A service's unit, as systemd reads it. See systemd.unit(5) and systemd.exec(5).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "preflight/base/text.hpp"
#include "preflight/model/facts.hpp"

namespace preflight {

/// Such as kafka-broker@b1.service.
struct UnitName {
  std::string full;

  [[nodiscard]] std::string_view stem() const;
  [[nodiscard]] std::string_view prefix() const { return cut(stem(), '@').first; }
  [[nodiscard]] std::string_view instance() const { return cut(stem(), '@').second; }
  [[nodiscard]] bool is_template() const { return stem().ends_with('@'); }
  /// With no instance, the name of its template.
  [[nodiscard]] std::string with_instance(std::string_view other = {}) const;
  /// The names whose drop-ins are its own too, from the least to the most specific.
  [[nodiscard]] Strings drop_in_names() const;
};

/// Undoes systemd-escape: a dash is a slash.
[[nodiscard]] std::string unescape_unit_name(std::string_view text);
/// Replaces %i, %E and so on, as the system's manager does. One that is not known stays.
[[nodiscard]] std::string expand_specifiers(std::string_view text, const UnitName& unit,
                                            std::string_view host);

struct ServiceUnit {
  UnitName name;
  /// For %H.
  std::string host;
  Strings exec_start;
  /// The prefixes of ExecStart=, such as "+".
  std::string exec_marks;
  Settings environment;
  /// One of its environment files could not be read.
  bool lacks_variables = false;
  /// The manager's own defaults, until a file says otherwise.
  std::int64_t open_files = 524288;
  /// Negative for no limit.
  std::int64_t stop_timeout_s = 90;
  /// The other settings, each with the words of all its lines.
  std::map<std::string, Strings, std::less<>> words;

  /// Applies system.conf, or one of its drop-ins.
  void merge_defaults(std::string_view text);
  /// Applies one more file of the unit; later ones win.
  void merge(std::string_view text);
  void merge_environment_file(std::string_view text);

  [[nodiscard]] Strings all(std::string_view key) const;
  /// Of a setting that has one value, or "".
  [[nodiscard]] std::string last(std::string_view key) const;
  /// ExecStart=, with the unit's variables expanded.
  [[nodiscard]] Strings command() const;
  [[nodiscard]] std::string working_dir() const;
};

/// All but `changed_file`.
[[nodiscard]] UnitFacts facts_of(const ServiceUnit& unit);
/// What systemd itself needs in order to start it.
[[nodiscard]] std::vector<NeededPath> paths_of_unit(const ServiceUnit& unit);

/// The last value of a key in one section of a unit file, or "".
[[nodiscard]] std::string unit_value(std::string_view text, std::string_view section,
                                     std::string_view key);

}  // namespace preflight
