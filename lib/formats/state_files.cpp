// Mirrors Kafka's FileQuorumStateStore and CleanShutdownFileHandler.
#include "loose_json.hpp"
#include "preflight/formats/metadata_replay.hpp"

namespace preflight {

QuorumState parse_quorum_state(std::string_view text) {
  const auto document = LooseJson::parse(cut(text, '\n').first);
  const LooseJson json(document);
  const auto version = json["data_version"].small_number(-1);
  if (version != 0 && version != 1)
    return {.problem = text.empty() ? "it is empty" : "it is not JSON of a known data_version"};
  QuorumState state{.leader = json["leaderId"].small_number(-1),
                    .epoch = json["leaderEpoch"].small_number()};
  json["currentVoters"].each([&](const std::string& /*key*/, LooseJson voter) {
    state.voters.push_back(voter["voterId"].small_number());
  });
  std::ranges::sort(state.voters);
  return state;
}

std::optional<std::int64_t> parse_shutdown_marker(std::string_view text) {
  const auto document = LooseJson::parse(text);
  return LooseJson(document)["brokerEpoch"].number();
}

}  // namespace preflight
