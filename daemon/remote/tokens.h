#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/config/route.h"

namespace shaderlog::daemon {

// The tokens that a server accepts, for reading and for writing.
class Tokens {
 public:
  // Throws a UsageError if a file is unfit, or if a token is in both.
  Tokens(const std::string& read_path, const std::string& write_path);

  // Returns the token's SHA-256 digest, which stands for it from then on. Throws unless the token gives that
  // access. The time that this takes reveals nothing about valid tokens.
  std::string Check(std::string_view token, Access access) const;
  // Returns nothing unless `digest` is that of an accepted token.
  std::optional<Access> AccessOf(std::string_view digest) const;

 private:
  struct Grant {
    std::string digest;
    Access access;
  };

  std::vector<Grant> grants_;
};

}  // namespace shaderlog::daemon
