#pragma once

#include "daemon/query/query_context.h"

namespace shaderlog::daemon {

// Sends the past matches that the request asks for, and then each new match as it is committed. Returns once
// it has been told to finish, and has sent all that was committed by then.
//
// A tail has no queue that could overflow. A commit only wakes it, and it reads on in the store from its own
// position.
void AnswerTail(QueryContext& context, const TailRequest& request, TailControlSource& controls);

}  // namespace shaderlog::daemon
