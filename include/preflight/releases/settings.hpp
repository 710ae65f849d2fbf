// The broker and topic settings of each release, and the values that they take.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "preflight/releases/known_releases.hpp"

namespace preflight {

enum class Scope : std::uint8_t { broker, topic };

enum class ValueType : std::uint8_t {
  flag,
  int16,
  int32,
  int64,
  fraction,
  // Those above are scalars.
  text,
  list,
  /// The name of a release, as in inter.broker.protocol.version.
  protocol,
  password,
};

/// One setting, as a run of releases defines it.
struct Setting {
  enum Mark : std::uint8_t {
    dynamic = 1,
    any_case = 2,
    not_empty = 4,
    no_empty_item = 8,
    needs_first_word = 16,
    /// `allowed` then lists Kafka's own classes that fit; a plug-in may fit too.
    names_class = 32,
    /// The class is loaded with the config, whether or not the server will use it.
    loads_class = 64,
    no_repeat = 128,
  };

  std::string_view name;
  Scope scope = Scope::broker;
  ValueType type = ValueType::text;
  std::uint8_t marks = 0;
  std::string_view default_value;
  /// Words, or ranges such as "1:9" and "0:", between spaces. Empty for any value.
  std::string_view allowed;
  Lines lines;

  [[nodiscard]] bool is(Mark mark) const { return (marks & mark) != 0; }
};

/// In order of name and scope.
[[nodiscard]] std::span<const Setting> all_settings();
/// In any release.
[[nodiscard]] std::span<const Setting> definitions_of(Scope scope, std::string_view name);
/// Null where the release has no such setting.
[[nodiscard]] const Setting* find_setting(const KnownRelease& release, Scope scope,
                                          std::string_view name);
/// The setting that a key such as listener.name.x.plain.sasl.login.class gives one listener, or
/// else the key itself.
[[nodiscard]] std::string_view setting_behind(std::string_view key);

/// What the value should have been, such as "at least 1"; "" where the release takes it.
[[nodiscard]] std::string unmet_demand(const Setting& setting, const KnownRelease& release,
                                       std::string_view value);

/// Whether the jars of any release, or of this one, have a plug-in of that name.
[[nodiscard]] bool is_kafkas_class(std::string_view name);
[[nodiscard]] bool has_class(const KnownRelease& release, std::string_view name);
/// Whether the name lies in one of Kafka's own packages.
[[nodiscard]] bool looks_like_kafkas_class(std::string_view name);

inline constexpr std::string_view hidden_mark = "[hidden]";

/// A stand-in on which every release gives the same verdict, and which can be no secret. Numbers
/// and Kafka's own words stay; anything else becomes `hidden_mark`.
[[nodiscard]] std::string harmless_value(Scope scope, std::string_view name,
                                         std::string_view value);

}  // namespace preflight
