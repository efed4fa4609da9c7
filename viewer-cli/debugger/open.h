// Finds what the user wants to debug.
#pragma once

#include <memory>
#include <vector>

#include "lib/client/endpoints.h"
#include "lib/debugger/recording.h"

namespace shaderlog::cli {

struct Opened {
  std::unique_ptr<debugger::Recording> recording;
  debugger::ThreadIndex thread = 0;
  debugger::Moment moment = 0;                 // 0 is the thread's start.
  const debugger::Message* message = nullptr;  // Set if it opens at a finding or a printf.
};

// Opens the first invocation that the filter selects. A filter on records, such as --site, selects a finding
// or a printf if it can, and otherwise a statement. If the store has no such trace, it asks a program that is
// still running. Failing that, it throws an error with the command that would record one. It prints the run's
// caveats.
Opened OpenRecording(const client::Endpoints& endpoints, const std::vector<FilterTerm>& filter,
                     bool recreates_swapchain = false);

}  // namespace shaderlog::cli
