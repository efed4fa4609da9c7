// The outcome of a diff.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/record/analysis.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

struct Verdict {
  std::array<RunId, 2> runs{};
  std::array<const Definitions*, 2> definitions{};
  std::optional<Divergence> first;
  Comparison totals;
  std::vector<std::string> doubts;

  RawJson AsJson() const;
  // Leaves the doubts out.
  void Print(Output& out) const;
};

}  // namespace shaderlog::cli
