#include "evidence.hpp"

#include "option_values.hpp"
#include "preflight/base/error.hpp"
#include "preflight/config/kafka_settings.hpp"
#include "preflight/probes/facts_file.hpp"
#include "preflight/probes/file.hpp"
#include "preflight/probes/other_hosts.hpp"

namespace preflight {
namespace {

std::vector<Host> read_host_list(const std::string& path, const Patience& patience) {
  if (path.empty()) throw UsageError("--host: a file's name must follow the @");
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) { return read_text_input(path); },
                .keeps_inputs = true};
  return parse_host_list(run_job(path, job, patience), path);
}

bool is_the_node(const Host& host, const Facts& own) {
  const auto name = lower_case(host.name.substr(host.name.find('@') + 1));
  const auto own_name = lower_case(own.host);
  const bool is_advertised =
      name != "localhost" && !name.starts_with("127.") &&
      contains(lower_case(setting(own.config.values, "advertised.listeners")), "://" + name + ":");
  const bool is_here =
      name == own_name || name == cut(own_name, '.').first || cut(name, '.').first == own_name;
  return (is_here || is_advertised) && (host.config.empty() || host.config == own.config.path);
}

}  // namespace

std::vector<Host> hosts_of(const Arguments& arguments) {
  std::vector<Host> hosts;
  for (const auto& value : arguments.values("host")) {
    for (auto& host : value.starts_with('@')
                          ? read_host_list(value.substr(1), patience_of(arguments))
                          : std::vector{parse_host(value, "--host " + value)}) {
      if (!has(hosts, host)) hosts.push_back(std::move(host));
    }
  }
  if (hosts.empty() && has(arguments.given, "via")) throw UsageError("--via needs --host");
  return hosts;
}

std::string via_of(const Arguments& arguments) {
  return arguments.value("via").value_or(std::string(default_via));
}

Witnesses::Witnesses(const Arguments& arguments, Strings facts_files, const Patience& patience)
    : files_(std::move(facts_files)),
      hosts_(hosts_of(arguments)),
      via_(via_of(arguments)),
      patience_(patience),
      evidence_{.baselines = read_facts(arguments.values("baseline")),
                .absent = list_items(join(arguments.values("absent"), ","))} {}

Evidence& Witnesses::gather() {
  evidence_.hosts.clear();
  evidence_.peers.clear();
  evidence_.peers = read_facts(files_);
  for (auto& [host, facts] : ask_hosts(hosts_, via_, patience_)) {
    evidence_.hosts.push_back(std::move(host));
    if (facts) add(std::move(*facts));
  }
  return evidence_;
}

/// A node may be listed under two names, or have a file too. Its newest facts count.
void Witnesses::add(Facts facts) {
  const auto place = place_of(facts);
  std::erase_if(evidence_.peers, [&](const Facts& known) {
    return known.host == facts.host && known.machine.boot_id == facts.machine.boot_id &&
           known.config.path == facts.config.path && place_of(known) == place &&
           Node(known).id == Node(facts).id;
  });
  evidence_.peers.push_back(std::move(facts));
}

void Witnesses::excuse_host_of(const Facts& own) {
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    if (is_the_node(hosts_[index], own)) evidence_.hosts.at(index) = {hosts_[index].entry()};
  }
}

}  // namespace preflight
