#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace preflight {

/// The call is wrong: a bad option, or a config, policy or facts file that cannot be used.
/// The message names the file, the line and the cause. The program exits with status 2.
class UsageError : public std::runtime_error {
 public:
  /// `choices` are shown under the message, a line each.
  explicit UsageError(const std::string& message, std::vector<std::string> choices = {})
      : std::runtime_error(message), choices_(std::move(choices)) {}

  [[nodiscard]] const std::vector<std::string>& choices() const { return choices_; }

 private:
  std::vector<std::string> choices_;
};

/// The call is sound, but any verdict would be about a config that was guessed. With --boot, that
/// does not block the start.
class NothingToJudge : public UsageError {
 public:
  using UsageError::UsageError;
};

}  // namespace preflight
