#pragma once

#include <string>
#include <vector>

#include "viewer-cli/reference/comparison.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

// What `diff --reference` prints.
struct ReferenceReport {
  RawJson AsJson() const;
  std::string AsText() const;

  RunId run{};
  std::string path, argument;
  size_t float_bits = 0;  // The array's.
  ReferenceResult result;
  std::vector<std::string> caveats;
};

}  // namespace shaderlog::cli
