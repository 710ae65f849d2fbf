#include "preflight/formats/bytes.hpp"

#include <algorithm>

namespace preflight {

std::string_view ByteSource::read(std::int64_t position, std::size_t count, std::string& spare) {
  auto bytes = window(position);
  if (bytes.size() >= count) return bytes.substr(0, count);
  spare.clear();
  while (!bytes.empty() && spare.size() < count) {
    spare += bytes.substr(0, count - spare.size());
    if (spare.size() < count) bytes = window(position + std::ssize(spare));
  }
  return spare;
}

std::int64_t ByteSource::skip_zeros(std::int64_t position) {
  for (auto bytes = window(position); !bytes.empty(); bytes = window(position)) {
    // A window that equals itself shifted by one byte is all one value; memcmp is the fast way to
    // ask.
    if (bytes.front() != 0 || bytes.substr(1) != bytes.substr(0, bytes.size() - 1)) {
      return position + static_cast<std::int64_t>(bytes.find_first_not_of('\0'));
    }
    position = skip_hole(position + std::ssize(bytes));
  }
  return position;
}

}  // namespace preflight
