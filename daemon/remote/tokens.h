#pragma once

#include <array>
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

  // Throws unless the token gives that access. The time that this takes reveals nothing about valid tokens.
  void Check(std::string_view token, Access access) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  struct Grant {
    Digest digest;
    Access access;
  };

  static Digest DigestOf(std::string_view token);
  std::optional<Access> AccessOf(std::string_view token) const;

  std::vector<Grant> grants_;
};

}  // namespace shaderlog::daemon
