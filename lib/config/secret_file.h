// The one reader of files that hold tokens or a password.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace shaderlog {

struct SecretLine {
  size_t number = 0;  // From 1.
  std::string text;   // It keeps its trailing spaces, which may belong to a password.
};

// Returns the lines that are neither blank nor comments, which start with '#'. Throws if the file can't be
// read.
std::vector<SecretLine> ReadSecretFile(const std::string& path);

}  // namespace shaderlog
