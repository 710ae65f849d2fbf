// No probe can drop an errno: one that a healthy filesystem does not give is thrown.
#pragma once

#include <stdexcept>
#include <string>

#include "preflight/model/coverage.hpp"

namespace preflight {

/// Storage failed a system call.
class IoError : public std::runtime_error {
 public:
  IoError(const std::string& path, const std::string& cause)
      : std::runtime_error(path + ": " + cause), path_(path), cause_(cause) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string path_;
  std::string cause_;
};

/// Returns an errno that says something about the name: it is missing, barred, or of another type.
/// Throws std::system_error for one that says that this process lacks a resource, and IoError for
/// any other.
int expected_error(int error, const std::string& path);

void note_fault(const IoError& error, IoFaults& faults, bool beside = false);

/// Runs one step of a probe, and returns whether it came to its end.
template <class Step>
bool attempt(IoFaults& faults, Step step) {
  try {
    step();
    return true;
  } catch (const IoError& error) {
    note_fault(error, faults);
    return false;
  }
}

}  // namespace preflight
