#include "daemon/remote/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

namespace shaderlog::daemon {

Tokens::Tokens(const std::string& read_path, const std::string& write_path) {
  for (const std::string& token : ReadTokenFile(read_path))
    grants_.push_back({DigestOf(token), Access::kRead});
  for (const std::string& token : ReadTokenFile(write_path)) {
    if (AccessOf(token) == Access::kRead)
      Fail<UsageError>("{} and {} have a token in common; reading and writing each need their own", read_path,
                       write_path);
    grants_.push_back({DigestOf(token), Access::kWrite});
  }
}

void Tokens::Check(std::string_view token, Access access) const {
  const std::optional<Access> granted = AccessOf(token);
  if (!granted) Fail("the token is wrong; use the one in the server's {}", TokenFile(access));
  if (*granted != access) {
    Fail("the token is for {}, and this needs the one for {}, in the server's {}", kAccessNames[*granted],
         kAccessNames[access], TokenFile(access));
  }
}

// Tokens differ in length, so a comparison in constant time needs their digests.
Tokens::Digest Tokens::DigestOf(std::string_view token) {
  Digest digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data()) == nullptr)
    Fail("OpenSSL can't work out a SHA-256 digest");
  return digest;
}

std::optional<Access> Tokens::AccessOf(std::string_view token) const {
  const Digest digest = DigestOf(token);
  std::optional<Access> access;
  for (const Grant& grant : grants_) {
    if (CRYPTO_memcmp(digest.data(), grant.digest.data(), digest.size()) == 0) access = grant.access;
  }
  return access;
}

}  // namespace shaderlog::daemon
