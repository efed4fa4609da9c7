// Reads a recording from the store.
#pragma once

#include <memory>
#include <vector>

#include "lib/client/runs.h"
#include "lib/debugger/recording.h"

namespace shaderlog::debugger {

constexpr size_t kMaxLoadedSteps = 16 << 20, kMaxLoadedThreads = 1 << 16;

// Whether a filter of this name looks at single records, as --site and --where do, rather than at whole
// invocations.
bool TestsRecords(const FilterTerm& term);
// Returns the filter without those terms.
std::vector<FilterTerm> WholeInvocations(std::vector<FilterTerm> filter);

enum class Neighbours : bool { kLeaveOut, kLoad };

// Loads the traced invocations that the filter selects, whole, up to the limits. It ignores the terms that
// test records. The neighbours are the other traced threads of their workgroups. The recording's caveats say
// what it has had to leave out, such as a shader whose module isn't stored. It is empty if nothing is left.
std::unique_ptr<Recording> LoadRecording(client::Client& client, const client::RunContents& run,
                                         std::vector<FilterTerm> filter, Neighbours neighbours);

}  // namespace shaderlog::debugger
