// Reads the traces that `run --trace` recorded.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/client/runs.h"

namespace shaderlog::client {

// Returns the one run that the filter selects. Throws an error with a remedy if there is no such run, or if
// it wasn't traced.
RunContents FindTracedRun(Client& client, const std::vector<FilterTerm>& filter);

// Returns terms that select the sites of steps, or else all other sites. They may select a few more.
std::vector<FilterTerm> FilterForSites(const Definitions& definitions, bool steps);

// Returns a query for that run's steps, ordered by invocation and then in program order.
QueryRequest TraceRequest(const RunContents& traced, std::vector<FilterTerm> filter);

// One executed instruction. Its references are valid only during the visit.
struct TracedStep {
  const Section& section;
  uint64_t invocation;
  const Site& site;
  std::span<const uint32_t> arguments;
  std::span<const uint32_t> extra_ids;
  std::span<const uint32_t> fragment_fields;
};

// Visits the steps that the filter selects, in the order of TraceRequest.
void ForEachStep(Client& client, const RunContents& traced, const std::vector<FilterTerm>& filter,
                 const std::function<void(const TracedStep&)>& visit);
// The same for records of any kind. The filter must name sites.
void ForEachRecord(Client& client, const RunContents& traced, const std::vector<FilterTerm>& filter,
                   const std::function<void(const TracedStep&)>& visit);

}  // namespace shaderlog::client
