#include "preflight/view/unit.hpp"

#include "preflight/base/paths.hpp"
#include "preflight/base/unicode.hpp"

namespace preflight {
namespace {

/// Mirrors systemd's namespace.c: nothing shows below a hidden path, and only a bind mount below an
/// emptied one.
bool overrides(const SandboxEntry& inner, const SandboxEntry& outer) {
  if (outer.reach == Reach::hidden) return false;
  return outer.reach < Reach::elsewhere || inner.reach > Reach::read_only;
}

}  // namespace

const SandboxEntry* sandbox_at(const ServiceFacts& service, std::string_view path) {
  if (!service.unit) return nullptr;
  std::vector<const SandboxEntry*> above;
  for (const auto& entry : service.unit->sandbox) {
    if (is_within(path, entry.path)) above.push_back(&entry);
  }
  std::ranges::sort(above, {}, [](const SandboxEntry* entry) {
    return std::pair(entry->path.size(), entry->reach);
  });
  const SandboxEntry* deciding = nullptr;
  for (const auto* entry : above) {
    if (deciding == nullptr || overrides(*entry, *deciding)) deciding = entry;
  }
  return deciding;
}

bool is_made_by_systemd(const ServiceFacts& service, std::string_view path) {
  const auto* entry = sandbox_at(service, path);
  return entry != nullptr && entry->reach == Reach::made;
}

std::string command_to_extend(const UnitFacts& unit, std::string_view section, std::string_view key,
                              std::string_view path) {
  const auto folder = fmt::format("/etc/systemd/system/{}.d", unit.name);
  const auto value = replace_all(path, "%", "%%");
  const auto line =
      contains(path, " ") ? fmt::format("{}=\"{}\"", key, value) : fmt::format("{}={}", key, value);
  // The name sorts last, so that no other drop-in empties the list again.
  return fmt::format(R"(mkdir -p {} && printf '[{}]\n%s\n' {} >> {} && systemctl daemon-reload)",
                     shell_word(folder), section, shell_word(line),
                     shell_word(folder + "/zz-storage.conf"));
}

}  // namespace preflight
