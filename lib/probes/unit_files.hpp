// Where systemd finds a unit's files, and in which order.
#pragma once

#include <map>

#include "preflight/config/systemd_unit.hpp"

namespace preflight {

struct LoadedUnit {
  ServiceUnit unit;
  /// Otherwise a part of it is not the caller's to read.
  bool is_whole = true;
  /// Its files and drop-in folders.
  Strings sources;
};

class UnitFiles {
 public:
  /// It takes the prefix of /etc, /run and /usr: empty for this host.
  explicit UnitFiles(std::string sysroot);

  /// The services and templates that may start a server. No alias is among them.
  [[nodiscard]] Strings candidates() const;
  /// The unit that an alias stands for, or else the name itself.
  [[nodiscard]] std::string resolve(const std::string& name) const;
  /// Nothing for a unit that has no file, or is masked.
  [[nodiscard]] std::optional<LoadedUnit> load(const std::string& name) const;
  /// The same on top of the manager's defaults, and with its environment files.
  [[nodiscard]] std::optional<LoadedUnit> load_fully(const std::string& name) const;
  /// The units that some target wants, and those that have drop-ins.
  [[nodiscard]] Strings enabled() const;
  [[nodiscard]] Strings with_drop_ins() const;
  /// When systemd last read its units; nothing where it does not run.
  [[nodiscard]] std::optional<std::int64_t> reloaded_at_ms() const;

 private:
  struct UnitFolder {
    std::string path;
    Strings names;
  };

  [[nodiscard]] std::optional<LoadedUnit> load_onto(ServiceUnit defaults,
                                                    const std::string& name) const;
  [[nodiscard]] std::string file_of(const std::string& name) const;
  [[nodiscard]] Strings drop_in_folders(const std::string& name) const;

  std::string sysroot_;
  /// In rising order of precedence.
  std::vector<UnitFolder> folders_;
  /// By the name of each candidate.
  std::map<std::string, std::string> real_names_;
};

}  // namespace preflight
