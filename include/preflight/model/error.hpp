#pragma once

#include <stdexcept>

namespace preflight {

/// The call is wrong: a bad option, or a config, policy or facts file that cannot be used.
/// The message names the file, the line and the cause. The program exits with status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace preflight
