#include "help.hpp"
#include "pages.hpp"
#include "preflight/config/policy.hpp"
#include "preflight/gate/catalogue.hpp"
#include "preflight/report/render.hpp"

namespace preflight {
namespace {

std::string literal(std::string_view text) {
  return replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

/// A line that starts with a dot or a quote would be a request.
std::string prose(std::string_view text) {
  const auto wrapped = paragraph("", literal(text), {.width = 76});
  return replace_all(replace_all("\n" + wrapped, "\n.", "\n\\&."), "\n'", "\n\\&'").substr(1);
}

std::string item(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}", literal(term), prose(text));
}
std::string example(std::string_view text) { return fmt::format(".nf\n{}\n.fi\n", literal(text)); }

std::string head(const std::string& name, int section, std::string_view summary) {
  auto title = name;
  std::ranges::transform(title, title.begin(), [](char letter) {
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
  });
  return fmt::format(".TH {} {} 2026-12-25 kafka\\-preflight\n.SH NAME\n{}", title, section,
                     prose(fmt::format("{} - {}", name, summary)));
}

std::string page_name(const Command& command) {
  return "kafka-preflight-" + replace_all(command.name, " ", "-");
}

constexpr std::string_view see_also =
    ".SH SEE ALSO\n.BR kafka\\-preflight (1),\n.BR kafka\\-preflight\\-policy (5),\n.BR kafka\\-preflight\\-rules (7)\n";

std::string program_page() {
  auto out = head("kafka-preflight", 1, "is an operation safe on a Kafka node's storage?");
  out += ".SH SYNOPSIS\n" + prose("kafka-preflight COMMAND [OPTION...]") + ".SH DESCRIPTION\n";
  out += prose(
      "A gate reads the node's storage and says go, refuse or unknown. "
      "It never performs the operation that it is named for, and it needs no JVM, network or credentials. "
      "The report goes to standard output; only its JSON form is stable.");
  out += ".SH COMMANDS\n";
  for (const auto& command : all_commands())
    out += item(command.name, fmt::format("{} (see {}(1))", command.summary, page_name(command)));
  out +=
      ".SH EXIT STATUS\n" + item("0", "go, with or without warnings.") +
      item("1", "refuse. For verify, damage was found; for diagnose, a storage cause.") +
      item(
          "2",
          "The call is wrong: a bad option, or a config, policy or facts file that cannot be used. "
          "For diagnose, also a log that cannot be read.") +
      item(
          "3",
          "unknown: nothing refused, but something that decides safety could not be established.") +
      item("125",
           "The command after -- was not run. "
           "If it was, the status is its own, and the report goes to standard error.");
  out += ".SH ENVIRONMENT\n" +
         item("KAFKA_PREFLIGHT_WAIVE", "Waivers as --waive takes them, between commas or spaces.") +
         item("KAFKA_HOME", "One more place to look for Kafka's jars.") +
         item("NO_COLOR", "Turns colour off.");
  return out += see_also;
}

std::string command_page(const Command& command) {
  auto out = head(page_name(command), 1, command.summary) + ".SH SYNOPSIS\n" +
             prose(usage_of(command)) + ".SH DESCRIPTION\n" + prose(command.description) +
             ".SH OPTIONS\n";
  for (const auto& [title, options] : option_groups(command)) {
    out += fmt::format(".SS {}\n", title);
    for (const auto& option : options) out += item(spelling_of(option), option.help);
  }
  return out.append(".SH EXAMPLES\n").append(example(command.example)).append(see_also);
}

std::string policy_page() {
  auto out =
      head("kafka-preflight-policy", 5, "the policy file") + ".SH DESCRIPTION\n" +
      prose(
          "A TOML file, named with --policy. Every part is optional. An unknown key or rule is an error.");
  out += item("[options]",
              "Defaults for the long options, such as user = \"kafka\". The command line wins.");
  out += item("[thresholds]", "Whole numbers; see below.");
  out += item("[levels]",
              "A rule's id, and off, note, warn, unknown or refuse. "
              "The rules about missing facts and the point of no return cannot be changed.");
  out += item("[[mounts]]", "A volume that must be mounted: path, and optionally type and source.");
  out += item(
      "[[waivers]]",
      "A finding to accept: rule and reason, and optionally node (an id or a host name), path, and expires (a date; it holds through that day, in UTC).");
  out += ".SH THRESHOLDS\n";
  for (const auto& each : all_thresholds())
    out += item(fmt::format("{} = {}", each.key, Thresholds().*each.member), each.meaning);
  return out += see_also;
}

std::string rules_page() {
  auto out = head("kafka-preflight-rules", 7, "what the gates look for") + ".SH DESCRIPTION\n" +
             prose("A rule's id names the bad condition, and is permanent.");
  for (const auto& rule : all_rules()) {
    out += item(rule.id, fmt::format("{} {}", rule.summary, rule.why)) + ".br\n" +
           prose(fmt::format("Example: {}", rule.example)) + ".br\n" +
           prose(fmt::format("Remedy: {}", rule.remedy)) + ".br\n" +
           prose(fmt::format("Source: {}", rule.source)) + ".br\n" +
           prose("Run by: " + join(commands_of(page_of(rule))) + ".");
  }
  return out += see_also;
}

}  // namespace

Files manual_pages() {
  Files files{{"man/kafka-preflight.1", program_page()},
              {"man/kafka-preflight-policy.5", policy_page()},
              {"man/kafka-preflight-rules.7", rules_page()}};
  for (const auto& command : all_commands())
    files["man/" + page_name(command) + ".1"] = command_page(command);
  return files;
}

}  // namespace preflight
