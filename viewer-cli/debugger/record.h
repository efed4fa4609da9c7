// Gets a trace that the store lacks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/base/process.h"
#include "lib/client/endpoints.h"
#include "lib/client/runs.h"
#include "lib/debugger/recording.h"
#include "lib/record/probes.h"

namespace shaderlog::cli {

// Runs a program to its end, or to Ctrl-C, with a trace of the invocations that the filter selects. Returns
// the filter with the run that has the trace. Throws an error that says why there is none.
std::vector<FilterTerm> RecordProgram(const client::Endpoints& endpoints,
                                      const std::vector<std::string>& program, std::vector<FilterTerm> filter,
                                      const Checks& checks, const SpawnOptions& streams);

// Has a running program trace the next such invocations, and then puts its probes and its filter back. Throws
// if no trace comes.
std::unique_ptr<debugger::Recording> RecordRunning(client::Client& client, const Run& run,
                                                   std::vector<FilterTerm> filter, const Checks& checks,
                                                   bool recreates_swapchain);

// Returns the command that would record them in a new run of the program.
std::string CommandToRecord(const Run& run, std::vector<FilterTerm> filter, const Checks& checks);

}  // namespace shaderlog::cli
