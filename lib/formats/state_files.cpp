// Mirrors Kafka's FileQuorumStateStore and CleanShutdownFileHandler.
#include "loose_json.hpp"
#include "preflight/formats/metadata_replay.hpp"

namespace preflight {

QuorumState parse_quorum_state(std::string_view text) {
  const JsonText json(cut(text, '\n').first);
  const auto version = json["data_version"].small_number(-1);
  if (version != 0 && version != 1)
    return {.problem = text.empty() ? "it is empty" : "it is not JSON of a known data_version"};
  QuorumState state{.leader = json["leaderId"].small_number(-1),
                    .epoch = json["leaderEpoch"].small_number()};
  json["currentVoters"].each_item(
      [&](LooseJson voter) { state.voters.push_back(voter["voterId"].small_number()); });
  std::ranges::sort(state.voters);
  return state;
}

std::optional<std::int64_t> parse_shutdown_marker(std::string_view text) {
  return JsonText(text)["brokerEpoch"].number();
}

}  // namespace preflight
