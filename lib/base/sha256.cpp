// The EVP interface reads openssl.cnf and loads providers, which a static binary must not do.
#define OPENSSL_SUPPRESS_DEPRECATED
#include "preflight/base/sha256.hpp"

#include <openssl/sha.h>

#include <array>

#include "preflight/base/text.hpp"

namespace preflight {

std::string sha256_hex(std::string_view bytes) {
  SHA256_CTX state;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &state);
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace preflight
