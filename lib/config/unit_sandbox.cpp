// What a unit does to the paths that its service sees, and which of them it needs.
#include "preflight/base/paths.hpp"
#include "preflight/config/systemd_unit.hpp"

namespace preflight {
namespace {

bool is_on(std::string_view value) {
  return has(name_list("1", "yes", "y", "true", "t", "on"), lower_case(value));
}

/// A path without the marks in front of it, or "" where it is not absolute.
std::string bare(std::string_view word) {
  word.remove_prefix(std::min(word.size(), word.find_first_not_of("-+")));
  return word.starts_with('/') ? absolute_path(word, "/") : "";
}

constexpr auto path_lists = std::to_array<std::pair<const char*, Reach>>({
    {"ReadWritePaths", Reach::writable},
    {"ReadWriteDirectories", Reach::writable},
    {"ReadOnlyPaths", Reach::read_only},
    {"ReadOnlyDirectories", Reach::read_only},
    {"InaccessiblePaths", Reach::hidden},
    {"InaccessibleDirectories", Reach::hidden},
});

class Sandbox {
 public:
  explicit Sandbox(const ServiceUnit& unit)
      : unit_(unit), is_dynamic_(is_on(unit.last("DynamicUser"))) {}

  std::vector<SandboxEntry> entries() && {
    add_made_directories();
    for (const char* key : {"LoadCredential", "LoadCredentialEncrypted", "SetCredential",
                            "SetCredentialEncrypted", "ImportCredential"}) {
      if (!unit_.all(key).empty())
        add({"/run/credentials"}, Reach::elsewhere, fmt::format("{}=", key));
    }
    // That mark lifts the rest.
    if (contains(unit_.exec_marks, "+")) return std::move(entries_);
    protect_system();
    protect_home();
    if (const auto value = unit_.last("PrivateTmp");
        is_on(value) || value == "disconnected" || is_dynamic_)
      add({"/tmp", "/var/tmp"}, Reach::scratch, named("PrivateTmp"));
    for (const auto& [key, reach] : path_lists) {
      for (const auto& word : unit_.all(key))
        add({bare(word)}, reach, fmt::format("{}={}", key, word));
    }
    add_mounts();
    return std::move(entries_);
  }

 private:
  [[nodiscard]] std::string named(const char* key) const {
    const auto value = unit_.last(key);
    return value.empty() ? "DynamicUser=yes" : fmt::format("{}={}", key, value);
  }

  void add(const Strings& paths, Reach reach, const std::string& setting) {
    for (const auto& path : paths) {
      if (!path.empty()) entries_.push_back({path, reach, setting});
    }
  }

  void protect_system() {
    const auto level = is_dynamic_ ? "strict" : unit_.last("ProtectSystem");
    const auto setting = named("ProtectSystem");
    if (is_on(level) || level == "full") add({"/usr", "/boot", "/efi"}, Reach::read_only, setting);
    if (level == "full") add({"/etc"}, Reach::read_only, setting);
    if (level != "strict") return;
    add({"/"}, Reach::read_only, setting);
    add({"/dev", "/home", "/root", "/run/user"}, Reach::writable, setting);
  }

  void protect_home() {
    const auto level = unit_.last("ProtectHome");
    const Strings homes{"/home", "/root", "/run/user"};
    if (is_on(level)) {
      add(homes, Reach::hidden, named("ProtectHome"));
    } else if (level == "tmpfs" || level == "read-only" || is_dynamic_) {
      add(homes, level == "tmpfs" ? Reach::emptied : Reach::read_only, named("ProtectHome"));
    }
  }

  void add_made_directories() {
    for (const auto& [key, parent] : {std::pair("StateDirectory", "/var/lib"),
                                      {"LogsDirectory", "/var/log"},
                                      {"CacheDirectory", "/var/cache"},
                                      {"RuntimeDirectory", "/run"}}) {
      for (const auto& word : unit_.all(key))
        add({absolute_path(cut(word, ':').first, parent)}, Reach::made,
            fmt::format("{}={}", key, word));
    }
  }

  void add_mounts() {
    for (const auto& word : unit_.all("TemporaryFileSystem")) {
      const auto [path, options] = cut(word, ':');
      add({bare(path)}, has(list_items(options), "ro") ? Reach::emptied : Reach::scratch,
          "TemporaryFileSystem=" + word);
    }
    for (const std::string key : {"BindPaths", "BindReadOnlyPaths"}) {
      for (const auto& word : unit_.all(key)) {
        const auto source = bare(cut(word, ':').first);
        const auto target = bare(cut(cut(word, ':').second, ':').first);
        const auto same = key == "BindPaths" ? Reach::bound : Reach::bound_read_only;
        add({target.empty() ? source : target},
            target.empty() || target == source ? same : Reach::elsewhere,
            fmt::format("{}={}", key, word));
      }
    }
    for (const char* key : {"RootDirectory", "RootImage"}) {
      if (!unit_.last(key).empty()) add({"/"}, Reach::elsewhere, named(key));
    }
  }

  const ServiceUnit& unit_;
  bool is_dynamic_;
  std::vector<SandboxEntry> entries_;
};

Strings awaited_paths(const ServiceUnit& unit) {
  Strings paths;
  for (const char* key :
       {"RequiresMountsFor", "ConditionPathIsMountPoint", "AssertPathIsMountPoint"}) {
    for (const auto& word : unit.all(key)) paths.push_back(bare(word));
  }
  if (unit.last("WorkingDirectory").starts_with('/')) paths.push_back(unit.working_dir());
  // With After= alone, it still starts once the mount has failed.
  for (const char* key : {"Requires", "BindsTo", "Requisite"}) {
    for (const auto& other : unit.all(key)) {
      if (other.ends_with(".mount") && has(unit.all("After"), other))
        paths.push_back(absolute_path(unescape_unit_name(UnitName{other}.stem()), "/"));
    }
  }
  return paths;
}

bool may_change_files(const std::string& command) {
  const auto program = file_name(cut(command, ' ').first);
  return !contains(command, "kafka-preflight") &&
         !has(name_list("sleep", "test", "true", "echo"), program);
}

}  // namespace

UnitFacts facts_of(const ServiceUnit& unit) {
  UnitFacts facts{.name = unit.name.full,
                  .awaited = awaited_paths(unit),
                  .sandbox = Sandbox(unit).entries(),
                  .prepares = std::ranges::any_of(unit.all("ExecStartPre"), may_change_files)};
  // systemd waits for the mounts of the directories that it makes.
  for (const auto& entry : facts.sandbox) {
    if (entry.reach == Reach::made) facts.awaited.push_back(entry.path);
  }
  return facts;
}

std::vector<NeededPath> paths_of_unit(const ServiceUnit& unit) {
  std::vector<NeededPath> paths;
  const auto add = [&](const std::string& key, const std::string& word, PathUse use) {
    if (!word.starts_with('-') && !bare(word).empty() &&
        word.find_first_of("*%") == std::string::npos)
      paths.push_back({bare(word), key + "=", use, Harm::unit_fails});
  };
  if (!unit.exec_start.empty()) add("ExecStart", unit.exec_start.front(), PathUse::run_file);
  add("WorkingDirectory", unit.last("WorkingDirectory"), PathUse::enter);
  for (const auto& word : unit.all("EnvironmentFile")) add("EnvironmentFile", word, PathUse::exist);
  // SetCredential= gives a value to fall back on.
  for (const auto& word :
       unit.all("SetCredential").empty() ? unit.all("LoadCredential") : Strings())
    add("LoadCredential", std::string(cut(word, ':').second), PathUse::exist);
  for (const auto& [key, reach] : path_lists) {
    for (const auto& word : unit.all(key)) add(key, word, PathUse::exist);
  }
  return paths;
}

}  // namespace preflight
