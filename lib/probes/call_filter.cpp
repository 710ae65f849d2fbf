#include "call_filter.hpp"

#include <sys/prctl.h>

#include <cstdlib>

namespace preflight {

bool is_in_a_filtered_unit() {
  return ::secure_getenv("INVOCATION_ID") != nullptr && ::prctl(PR_GET_SECCOMP) > 0;
}

}  // namespace preflight
