#pragma once

#include <string>

namespace preflight {

/// What came of asking another host for its facts.
struct AskedHost {
  /// As --host has it.
  std::string entry;
  /// Why there are no facts; empty where there are.
  std::string failure;
  /// The host may be down or busy, as opposed to set up wrongly.
  bool may_recover = false;
  /// The release of its program, where that is older than this one.
  std::string older_release;
};

}  // namespace preflight
