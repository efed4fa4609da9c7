#pragma once

#include <optional>
#include <string>

#include "viewer-cli/outputs/stored_outputs.h"

namespace shaderlog::cli {

// Counts one run's rows, which must come in order of dispatch.
struct OutputsOverview {
  void Add(const OutputRow& row);
  // Returns text such as "12 outputs of 6 dispatches".
  std::string DescribeCounts() const;

  uint64_t outputs = 0, float_outputs = 0, dispatches = 0;
  std::optional<uint64_t> last_dispatch;
  std::optional<OutputRow> first_nan;
};

// For the end of `run --outputs`: says how many outputs the run has, and which is the first with a NaN.
void PrintOutputsOverview(client::Client& client, RunId run);

}  // namespace shaderlog::cli
