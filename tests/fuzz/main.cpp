// libFuzzer's entry. The name that the program is called by chooses the decoder.
#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>

#include "decoders.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using preflight::Decoder;
  const auto decoders = preflight::all_decoders();
  const auto chosen =
      std::ranges::find(decoders, std::string_view(program_invocation_short_name), &Decoder::name);
  if (chosen == decoders.end()) std::abort();
  chosen->decode({reinterpret_cast<const char*>(data), size});
  return 0;
}
