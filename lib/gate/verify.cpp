#include "findings.hpp"
#include "preflight/checks/damage.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/wording.hpp"

namespace preflight {

Report judge_damage(std::span<const DirFacts> dirs, std::int64_t now_ms) {
  Report report{.gate = "verify", .judged_at_ms = now_ms, .scanned = Scanned{}};
  const auto add = [&](std::string_view id, Level level, const std::string& subject,
                       std::string message) -> Finding& {
    return report.findings.emplace_back(Finding{.rule = std::string(id),
                                                .level = level,
                                                .subject = subject,
                                                .message = std::move(message),
                                                .remedy = std::string(rule_named(id).remedy)});
  };
  for (const auto& dir : dirs) {
    const auto& scan = dir.scan;
    report.scanned->files += scan.files;
    report.scanned->bytes += scan.bytes;
    for (const auto& damage : scan.damage) {
      add(rule_for(damage).id, damage.effect == Effect::cuts_tail ? Level::note : Level::refuse,
          damage.file, describe(damage))
          .damage = damage;
    }
    if (scan.unlisted > 0)
      add("log.too-much-damage", Level::refuse, dir.path,
          counted(scan.unlisted, "more place") + " damaged");
    for (const auto& barred : scan.barred.examples) {
      add("access.not-visible", Level::unknown, barred.path,
          fmt::format("it may not be read ({} in all)", scan.barred.count));
    }
    if (dir.presence == Presence::unresponsive) {
      add("mount.unresponsive", Level::unknown, dir.path, dir.error);
    } else if (dir.presence != Presence::present) {
      add("meta.unreadable", Level::unknown, dir.path, dir.error);
    }
  }
  order_and_decide(report);
  return report;
}

}  // namespace preflight
