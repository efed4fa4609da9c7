#pragma once

#include "daemon/query/query_context.h"

namespace shaderlog::daemon {

// Sends each selected run, its definitions and its matching records. For a count, it sends the runs and a
// Count. For the last few records, it leaves out the runs before theirs.
void AnswerQuery(QueryContext& context, const QueryRequest& request);

}  // namespace shaderlog::daemon
