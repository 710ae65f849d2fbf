#include "state_file.hpp"

#include <cerrno>

#include "output_file.hpp"
#include "preflight/base/error.hpp"
#include "preflight/base/paths.hpp"
#include "preflight/gate/gate.hpp"
#include "preflight/model/json.hpp"
#include "preflight/probes/facts_file.hpp"
#include "preflight/probes/file.hpp"

namespace preflight {

void recall_state(const Arguments& arguments, const Patience& patience, Evidence& evidence) {
  const auto given = arguments.value("state");
  if (!given) return;
  if (given->empty()) throw UsageError("--state is empty");
  if (arguments.flag("baseline") || arguments.flag("dir"))
    throw UsageError(
        "--state takes the place of --baseline, and is for a node with a config; leave out --baseline and --dir");
  auto& state = evidence.state.emplace(StateFile{absolute_path(*given, current_directory())});
  const Job job{.work = [&](Heartbeat& /*heartbeat*/) {
    const bool is_first_run = status_of(state.path, AT_SYMLINK_NOFOLLOW).error == ENOENT;
    return is_first_run ? "" : " " + read_text_input(state.path, largest_facts_file);
  }};
  try {
    if (const auto text = run_job(state.path, job, patience); !text.empty())
      evidence.baselines.push_back(parse_facts(text, state.path));
  } catch (const std::runtime_error& error) {
    state.read_error = error.what();
  }
}

void renew_state(const Request& request, const Facts& facts, const Patience& patience,
                 Evidence& evidence) {
  auto& state = evidence.state;
  // A file that is not understood may be something else, or the only sign of a loss.
  if (!state || !state->read_error.empty() || !may_become_the_state(request, facts, evidence))
    return;
  try {
    write_shared_file(state->path, to_json(facts), patience);
    state->write_error.clear();
  } catch (const std::runtime_error& error) {
    state->write_error = error.what();
  }
}

}  // namespace preflight
