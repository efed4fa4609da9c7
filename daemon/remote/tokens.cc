#include "daemon/remote/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

namespace shaderlog::daemon {
namespace {

// Tokens differ in length, so a comparison in constant time needs their digests.
std::string DigestOf(std::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
             reinterpret_cast<unsigned char*>(digest.data())) == nullptr)
    Fail("OpenSSL can't work out a SHA-256 digest");
  return digest;
}

}  // namespace

Tokens::Tokens(const std::string& read_path, const std::string& write_path) {
  for (const std::string& token : ReadTokenFile(read_path))
    grants_.push_back({DigestOf(token), Access::kRead});
  for (const std::string& token : ReadTokenFile(write_path)) {
    if (AccessOf(DigestOf(token)) == Access::kRead)
      Fail<UsageError>("{} and {} have a token in common; reading and writing each need their own", read_path,
                       write_path);
    grants_.push_back({DigestOf(token), Access::kWrite});
  }
}

std::string Tokens::Check(std::string_view token, Access access) const {
  std::string digest = DigestOf(token);
  const std::optional<Access> granted = AccessOf(digest);
  if (!granted) Fail("the token is wrong; use the one in the server's {}", TokenFile(access));
  if (*granted != access) {
    Fail("the token is for {}, and this needs the one for {}, in the server's {}", kAccessNames[*granted],
         kAccessNames[access], TokenFile(access));
  }
  return digest;
}

std::optional<Access> Tokens::AccessOf(std::string_view digest) const {
  std::optional<Access> access;
  for (const Grant& grant : grants_) {
    if (digest.size() == grant.digest.size() &&
        CRYPTO_memcmp(digest.data(), grant.digest.data(), digest.size()) == 0)
      access = grant.access;
  }
  return access;
}

}  // namespace shaderlog::daemon
