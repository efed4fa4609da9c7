// Moves whole runs between the store and capture files.
#pragma once

#include <vector>

#include "daemon/query/query_context.h"

namespace shaderlog::daemon {

// Sends the bytes of one capture file that holds the selected runs, and each run as the file describes it.
void AnswerExport(QueryContext& context, const ExportRequest& request);

// Adds the file's runs to the store under new ids: all of them, or none. It checks the whole file before it
// stores anything. `owner` is this process. It sends nothing to the sink, but stops if that cancels the
// request.
std::vector<RunPointer> ImportRuns(Store& store, const UniqueFd& file, const ProcessId& owner,
                                   const ReplySink& sink);

}  // namespace shaderlog::daemon
