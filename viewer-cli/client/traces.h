// Reading what `run --trace` recorded.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "viewer-cli/client/run_contents.h"

namespace shaderlog::cli {

// The one run that the filter selects. Throws an error that says what to do if it wasn't traced.
RunContents FindTracedRun(Client& client, const std::vector<FilterTerm>& filter);

// Asks for that run's traced records, by invocation and then in program order.
QueryRequest TraceRequest(const RunContents& traced, std::vector<FilterTerm> filter);

struct TracedStep {
  const Section& section;
  uint64_t invocation;
  const Site& site;  // It has a Step.
  std::span<const uint32_t> arguments;
};

void ForEachStep(Client& client, const RunContents& traced, const std::vector<FilterTerm>& filter,
                 const std::function<void(const TracedStep&)>& visit);

}  // namespace shaderlog::cli
