// Formats the outcome of `shaderlog diff`.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/record/analysis.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// All the results of one diff. The definitions must outlive it.
struct DiffReport {
  std::array<RunId, 2> runs{};
  std::array<const Definitions*, 2> definitions{};
  std::vector<FrameSummary> frames;  // One of each run, or none if whole runs were compared.
  std::optional<Divergence> first;
  Comparison totals;
  std::vector<std::string> caveats;

  RawJson AsJson() const;
  // Prints everything except the caveats, which belong on stderr.
  void Print(Output& out) const;
};

}  // namespace shaderlog::cli
