#pragma once

#include "daemon/query/query_context.h"

namespace shaderlog::daemon {

// Lists the selected runs, their commands, or their definitions and how much each was used.
void AnswerListing(QueryContext& context, const ListRequest& request);

}  // namespace shaderlog::daemon
