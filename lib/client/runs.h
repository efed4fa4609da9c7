// Requests about whole runs.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "lib/client/client.h"

namespace shaderlog::client {

// A run with its shaders and sites. `usage` counts the commands of each shader, and the records of each site,
// that a filter selects.
struct RunContents {
  Run run;
  Definitions definitions;
  Usage usage;
};

// Visits each run that the filter selects. Only one run is in memory at a time.
void ForEachRunContents(Client& client, std::vector<FilterTerm> filter,
                        const std::function<void(const RunContents&)>& visit);

// Returns each run that the filter selects, so that the client is free for further requests about it.
std::vector<RunContents> AllRunContents(Client& client, std::vector<FilterTerm> filter);

// Visits the definitions of each run that the filter selects, newest first, until `visit` returns false. It
// reads no records.
void ForEachRunDefinitions(Client& client, std::span<const FilterTerm> filter,
                           const std::function<bool(const Definitions&)>& visit);

// Visits each batch of the answer to a query, with the definitions of its run.
void ForEachBatch(Client& client, const QueryRequest& request,
                  const std::function<void(const Records&, const Definitions&)>& visit);

// Replaces "--run last" in the filter with the id of the run that is last now, so that the filter means the
// same after a reconnection. Returns false if there is no run.
bool PinLastRun(Client& client, std::vector<FilterTerm>& filter);

// Replaces each age, such as "5m", in the terms called `name` with the moment that it means now.
void PinTimes(std::vector<FilterTerm>& filter, std::string_view name);

// Asks for a capture file of the runs that the request selects, and passes its bytes to `write` in order.
// Returns the runs as the file has them.
std::vector<Run> ExportRuns(Client& client, const ExportRequest& request,
                            const std::function<void(std::string_view)>& write);

}  // namespace shaderlog::client
